//! The sessions that outlive a connection, by their names.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::handle::Session;

/// Why a socket cannot join a named session.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum AttachError {
    #[error("unknown session_id: it was never made, or has expired")]
    Unknown,
    #[error("the session already has a socket")]
    Taken,
}

/// What came of closing a named session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Closed {
    Now,
    WithItsSocket,
    Unknown,
}

#[derive(Default)]
pub(super) struct Named {
    entries: Mutex<HashMap<String, Entry>>,
    /// What the latest search for finished sessions found. These two spare a full server a search at every request.
    finished: Mutex<BinaryHeap<Reverse<(Instant, String)>>>,
    may_have_finished: AtomicBool,
}

struct Entry {
    session: Arc<Session>,
    last_used: Instant,
    socket: SocketState,
}

#[derive(Clone, Copy, PartialEq)]
enum SocketState {
    Absent,
    Attached,
    /// The session was closed under its socket, and goes when the socket does.
    Closing,
}

/// A socket's hold on a named session, which keeps it from expiring.
pub(crate) struct Attachment<'a> {
    named: &'a Named,
    id: String,
}

impl Named {
    pub fn find(&self, id: &str) -> Option<Arc<Session>> {
        let mut entries = self.entries.lock();
        let entry = entries.get_mut(id)?;
        entry.last_used = Instant::now();
        Some(Arc::clone(&entry.session))
    }

    /// The session that holds the name afterwards.
    pub fn insert(&self, id: &str, session: Arc<Session>) -> Arc<Session> {
        let entry = Entry { session, last_used: Instant::now(), socket: SocketState::Absent };
        let kept = Arc::clone(&self.entries.lock().entry(id.to_owned()).or_insert(entry).session);
        if kept.desk.has_finished.load(SeqCst) {
            self.note_finished();
        }
        kept
    }

    pub fn attach(&self, id: &str) -> Result<(Arc<Session>, Attachment<'_>), AttachError> {
        let mut entries = self.entries.lock();
        let entry = entries.get_mut(id).ok_or(AttachError::Unknown)?;
        if entry.socket != SocketState::Absent {
            return Err(AttachError::Taken);
        }
        entry.socket = SocketState::Attached;
        Ok((Arc::clone(&entry.session), Attachment { named: self, id: id.to_owned() }))
    }

    pub fn close(&self, id: &str) -> Closed {
        let mut entries = self.entries.lock();
        match entries.get_mut(id) {
            None => Closed::Unknown,
            Some(Entry { socket: SocketState::Absent, .. }) => {
                entries.remove(id);
                Closed::Now
            }
            Some(entry) => {
                entry.socket = SocketState::Closing;
                Closed::WithItsSocket
            }
        }
    }

    pub fn drop_idle(&self, limit: Duration) {
        let now = Instant::now();
        self.entries.lock().retain(|_, entry| entry.is_in_use() || now - entry.last_used < limit);
    }

    pub fn note_finished(&self) {
        self.may_have_finished.store(true, SeqCst);
    }

    /// Drops the longest unused of those whose episodes have ended. False if there is none.
    pub fn drop_finished(&self) -> bool {
        // The first try may use up a list that is out of date.
        self.drop_listed() || self.drop_listed()
    }

    fn drop_listed(&self) -> bool {
        let (mut entries, mut finished) = (self.entries.lock(), self.finished.lock());
        if finished.is_empty() && self.may_have_finished.swap(false, SeqCst) {
            let found = entries.iter().filter(|(_, entry)| entry.has_finished());
            finished.extend(found.map(|(id, entry)| Reverse((entry.last_used, id.clone()))));
        }
        while let Some(Reverse((last_used, id))) = finished.pop() {
            match entries.get(&id).filter(|entry| entry.has_finished()) {
                Some(entry) if entry.is_in_use() => self.note_finished(),
                Some(entry) if entry.last_used > last_used => {
                    finished.push(Reverse((entry.last_used, id)))
                }
                Some(_) => return entries.remove(&id).is_some(),
                None => {}
            }
        }
        false
    }
}

impl Entry {
    fn has_finished(&self) -> bool {
        self.socket == SocketState::Absent && self.session.desk.has_finished.load(SeqCst)
    }

    fn is_in_use(&self) -> bool {
        self.socket != SocketState::Absent || Arc::strong_count(&self.session) > 1
    }
}

impl Drop for Attachment<'_> {
    fn drop(&mut self) {
        let mut entries = self.named.entries.lock();
        match entries.get_mut(&self.id) {
            Some(entry) if entry.socket == SocketState::Attached => {
                (entry.socket, entry.last_used) = (SocketState::Absent, Instant::now());
                self.named.note_finished();
            }
            _ => drop(entries.remove(&self.id)),
        }
    }
}
