//! The one session layer. A session is an environment that HTTP, a socket or MCP can reach.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use serde_json::Value;
use stocker_env::{Catalog, EnvError, JsonEnv, Reply, Step, TRADE_TOOL, ToolError};
use stocker_schema::ResetOptions;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

use crate::config::Limits;
use crate::metrics::EpisodeCounters;

/// Every slot is taken. No live session is dropped to make room.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("the server is at capacity, with all {max_sessions} sessions in use; try again later")]
pub(crate) struct Full {
    pub max_sessions: usize,
}

/// Why a socket cannot join a named session.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum AttachError {
    #[error("unknown session_id: it was never made, or has expired")]
    Unknown,
    #[error("the session already has a socket")]
    Taken,
}

pub(crate) struct Session {
    env: Mutex<JsonEnv>,
    counters: EpisodeCounters,
    /// Made by MCP's `initialize`, whose clients have no reset and so need a tool for it.
    pub speaks_standard_mcp: AtomicBool,
    /// Someone other than the agent has chosen an episode here.
    has_trainer: AtomicBool,
    _slot: Option<OwnedSemaphorePermit>,
}

impl Session {
    /// Where a trainer does the resetting, the agent gets no way to choose its own episode.
    pub fn agent_may_reset(&self) -> bool {
        self.speaks_standard_mcp.load(Relaxed) && !self.has_trainer.load(Relaxed)
    }

    pub fn reset(&self, options: &ResetOptions) -> Result<Box<dyn Reply>, EnvError> {
        self.reset_by_agent(options).inspect(|_| self.has_trainer.store(true, Relaxed))
    }

    pub fn reset_by_agent(&self, options: &ResetOptions) -> Result<Box<dyn Reply>, EnvError> {
        let reply = self.env.lock().reset(options)?;
        self.counters.resets.inc();
        Ok(reply)
    }

    pub fn step(&self, step: Step<'_>) -> Result<Box<dyn Reply>, EnvError> {
        let reply = self.env.lock().step(step)?;
        self.counters.steps.inc();
        Ok(reply)
    }

    pub fn call_tool(&self, name: &str, arguments: &Value) -> Result<Value, ToolError> {
        let result = self.env.lock().call_tool(name, arguments)?;
        self.counters.steps.inc_by((name == TRADE_TOOL).into());
        Ok(result)
    }

    pub fn restore(&self, snapshot: &Value) -> Result<(), EnvError> {
        self.env.lock().restore(snapshot).inspect(|()| self.has_trainer.store(true, Relaxed))
    }

    pub fn read<T>(&self, look: impl FnOnce(&JsonEnv) -> T) -> T {
        look(&self.env.lock())
    }
}

fn new_episode_id() -> String {
    format!("{:08x}", rand::random::<u32>())
}

struct NamedSession {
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

/// What came of closing a named session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Closed {
    Now,
    WithItsSocket,
    Unknown,
}

pub(crate) struct Sessions {
    catalog: Arc<Catalog>,
    limits: Limits,
    counters: EpisodeCounters,
    slots: Arc<Semaphore>,
    /// Shared by the HTTP requests that name no session.
    default: Arc<Session>,
    named: Mutex<HashMap<String, NamedSession>>,
}

/// A socket's hold on a named session, which keeps it from expiring.
pub(crate) struct Attachment<'a> {
    sessions: &'a Sessions,
    id: String,
    pub session: Arc<Session>,
}

impl Sessions {
    pub fn new(catalog: Arc<Catalog>, mut limits: Limits, counters: EpisodeCounters) -> Self {
        limits.max_sessions = limits.max_sessions.min(Semaphore::MAX_PERMITS);
        let slots = Arc::new(Semaphore::new(limits.max_sessions));
        let default = blank(&catalog, &counters, None);
        Self { catalog, limits, counters, slots, default, named: Mutex::default() }
    }

    pub fn active(&self) -> usize {
        self.limits.max_sessions - self.slots.available_permits()
    }

    /// A session without a name, which lasts as long as it is held.
    pub fn open(&self) -> Result<Arc<Session>, Full> {
        let full = Full { max_sessions: self.limits.max_sessions };
        let slot = Arc::clone(&self.slots).try_acquire_owned().map_err(|_| full)?;
        Ok(blank(&self.catalog, &self.counters, Some(slot)))
    }

    /// A session under a name that cannot be guessed.
    pub fn create(&self) -> Result<(String, Arc<Session>), Full> {
        let id = format!("{:032x}", rand::random::<u128>());
        let session = self.insert(&id, self.open()?);
        Ok((id, session))
    }

    /// The session of that name, or the default one for no name.
    pub fn find(&self, id: Option<&str>) -> Option<Arc<Session>> {
        let Some(id) = id else { return Some(Arc::clone(&self.default)) };
        let mut named = self.named.lock();
        let entry = named.get_mut(id)?;
        entry.last_used = Instant::now();
        Some(Arc::clone(&entry.session))
    }

    /// Like `find`, but an unknown name reads as a session before its first reset, and takes no slot.
    pub fn find_or_blank(&self, id: Option<&str>) -> Arc<Session> {
        self.find(id).unwrap_or_else(|| blank(&self.catalog, &self.counters, None))
    }

    /// Begins an episode in the session. A new name is kept only if `begin` succeeds.
    pub fn begin<T, E: From<Full> + From<EnvError>>(
        &self,
        id: Option<&str>,
        begin: impl Fn(&Session) -> Result<T, EnvError>,
    ) -> Result<T, E> {
        if let Some(session) = self.find(id) {
            return Ok(begin(&session)?);
        }
        let fresh = self.open()?;
        let outcome = begin(&fresh)?;
        let kept = self.insert(id.unwrap_or_default(), Arc::clone(&fresh));
        // Another request may have made the session in the meantime.
        Ok(if Arc::ptr_eq(&kept, &fresh) { outcome } else { begin(&kept)? })
    }

    pub fn attach(&self, id: &str) -> Result<Attachment<'_>, AttachError> {
        let mut named = self.named.lock();
        let entry = named.get_mut(id).ok_or(AttachError::Unknown)?;
        if entry.socket != SocketState::Absent {
            return Err(AttachError::Taken);
        }
        entry.socket = SocketState::Attached;
        Ok(Attachment { sessions: self, id: id.to_owned(), session: Arc::clone(&entry.session) })
    }

    pub fn close(&self, id: &str) -> Closed {
        let mut named = self.named.lock();
        match named.get_mut(id) {
            None => Closed::Unknown,
            Some(NamedSession { socket: SocketState::Absent, .. }) => {
                named.remove(id);
                Closed::Now
            }
            Some(entry) => {
                entry.socket = SocketState::Closing;
                Closed::WithItsSocket
            }
        }
    }

    pub fn drop_idle(&self) {
        let (now, limit) = (Instant::now(), self.limits.idle_timeout);
        let is_live = |entry: &NamedSession| {
            entry.socket != SocketState::Absent || now - entry.last_used < limit
        };
        self.named.lock().retain(|_, entry| is_live(entry));
    }

    /// The session that holds the name afterwards.
    fn insert(&self, id: &str, session: Arc<Session>) -> Arc<Session> {
        let entry =
            NamedSession { session, last_used: Instant::now(), socket: SocketState::Absent };
        Arc::clone(&self.named.lock().entry(id.to_owned()).or_insert(entry).session)
    }
}

impl Drop for Attachment<'_> {
    fn drop(&mut self) {
        let mut named = self.sessions.named.lock();
        match named.get_mut(&self.id) {
            Some(entry) if entry.socket == SocketState::Attached => {
                (entry.socket, entry.last_used) = (SocketState::Absent, Instant::now());
            }
            _ => drop(named.remove(&self.id)),
        }
    }
}

fn blank(
    catalog: &Arc<Catalog>,
    counters: &EpisodeCounters,
    slot: Option<OwnedSemaphorePermit>,
) -> Arc<Session> {
    Arc::new(Session {
        env: Mutex::new(JsonEnv::new(Arc::clone(catalog)).naming_episodes(new_episode_id)),
        counters: counters.clone(),
        speaks_standard_mcp: AtomicBool::new(false),
        has_trainer: AtomicBool::new(false),
        _slot: slot,
    })
}
