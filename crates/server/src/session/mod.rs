//! The one session layer. A session is an environment that HTTP, a socket or MCP can reach.

mod desk;
mod error;
mod expected_step;
mod handle;
mod named;
mod open_markets;
mod turn;
mod work;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use stocker_contest::{ContestError, Entrant};
use stocker_env::{Catalog, Footprint};
use stocker_schema::Invalid;
use tokio::sync::Semaphore;
use tokio::time::Instant;

pub(crate) use self::desk::Desk;
use self::desk::{Contents, Held, SESSION_BYTES};
pub(crate) use self::error::SessionError;
pub(crate) use self::handle::Session;
use self::named::Named;
pub(crate) use self::named::{AttachError, Attachment, Closed};
use self::open_markets::OpenMarkets;
use self::turn::Shared;
pub(crate) use self::turn::Turn;
pub(crate) use self::work::{Work, micros_to_replay};
use crate::budget::Hold;
use crate::config::Limits;
use crate::lanes::Lanes;
use crate::memory::{Full, Memory, SMALL_REPLY_BYTES};
use crate::metrics::EpisodeCounters;

/// An entrant's sessions need no memory, and so outlive a restart. Their ids say only their dialect.
const ENTRANTS_ID: &str = "contest";
const ENTRANTS_STANDARD_MCP_ID: &str = "contest-mcp";

/// Which session a request means. Whatever id an entrant gives, it gets its own.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    pub entrant: Option<&'a Arc<Desk>>,
    /// `None` for the default session.
    pub id: Option<&'a str>,
}

pub(crate) struct Sessions {
    pub memory: Memory,
    pub lanes: Lanes,
    shared: Shared,
    limits: Limits,
    slots: Arc<Semaphore>,
    /// Shared by the HTTP requests that name no session.
    default: Arc<Session>,
    named: Named,
}

impl Sessions {
    pub fn new(
        catalog: Arc<Catalog>,
        mut limits: Limits,
        memory: Memory,
        lanes: Lanes,
        counters: EpisodeCounters,
    ) -> Self {
        limits.max_sessions = limits.max_sessions.min(Semaphore::MAX_PERMITS);
        let slots = Arc::new(Semaphore::new(limits.max_sessions));
        let open_markets = OpenMarkets::new(Arc::clone(&memory.markets));
        let shared = Shared { catalog, counters, open_markets };
        let default = Session::new(blank_desk(&shared, &memory), None);
        Self { memory, lanes, shared, limits, slots, default, named: Named::default() }
    }

    pub fn active(&self) -> usize {
        self.limits.max_sessions - self.slots.available_permits()
    }

    /// It reads the contest's disk.
    pub fn desk_for(&self, entrant: Entrant) -> Result<Arc<Desk>, ContestError> {
        Ok(Arc::new(Desk::new(&self.memory, Held::Stored, entrant.footprint()?, Some(entrant))))
    }

    /// A session without a name, which lasts as long as it is held.
    pub fn open(&self, entrant: Option<&Arc<Desk>>) -> Result<Arc<Session>, Full> {
        if let Some(desk) = entrant {
            return Ok(Session::new(Arc::clone(desk), None));
        }
        let slot = self.claim(|| Arc::clone(&self.slots).try_acquire_owned().ok());
        let slot = slot.ok_or(Full::Sessions { max_sessions: self.limits.max_sessions })?;
        let _room = self.reserve(SESSION_BYTES)?;
        Ok(Session::new(blank_desk(&self.shared, &self.memory), Some(slot)))
    }

    /// A session under a name that cannot be guessed.
    pub fn create(
        &self,
        entrant: Option<&Arc<Desk>>,
        is_standard_mcp: bool,
    ) -> Result<(String, Arc<Session>), Full> {
        let session = self.open(entrant)?;
        session.speaks_standard_mcp.store(is_standard_mcp, Relaxed);
        if entrant.is_some() {
            let id = if is_standard_mcp { ENTRANTS_STANDARD_MCP_ID } else { ENTRANTS_ID };
            return Ok((id.to_owned(), session));
        }
        let id = format!("{:032x}", rand::random::<u128>());
        let session = self.named.insert(&id, session);
        Ok((id, session))
    }

    pub fn find(&self, name: Name<'_>) -> Option<Arc<Session>> {
        match (name.entrant, name.id) {
            (Some(_), id) => {
                Some(self.create(name.entrant, id == Some(ENTRANTS_STANDARD_MCP_ID)).ok()?.1)
            }
            (None, Some(id)) => self.named.find(id),
            (None, None) => Some(Arc::clone(&self.default)),
        }
    }

    pub fn attach(
        &self,
        entrant: Option<&Arc<Desk>>,
        id: &str,
    ) -> Result<(Arc<Session>, Option<Attachment<'_>>), AttachError> {
        if entrant.is_some() {
            return Ok((
                self.find(Name { entrant, id: Some(id) }).ok_or(AttachError::Unknown)?,
                None,
            ));
        }
        self.named.attach(id).map(|(session, attachment)| (session, Some(attachment)))
    }

    /// An entrant's episode waits for it.
    pub fn close(&self, name: Name<'_>) -> Closed {
        match (name.entrant, name.id) {
            (Some(_), _) => Closed::Now,
            (None, Some(id)) => self.named.close(id),
            (None, None) => Closed::Unknown,
        }
    }

    pub fn sweep(&self) {
        self.named.drop_idle(self.limits.idle_timeout);
        self.shared.open_markets.sweep();
    }

    /// Gives `act` a turn at the session's episode. It should write its reply too, which may be most of the `work`.
    pub async fn run<T>(
        &self,
        session: &Session,
        work: Work<'_>,
        act: impl FnOnce(&mut Turn<'_>) -> Result<T, SessionError>,
    ) -> Result<T, SessionError> {
        let desk = &session.desk;
        let _place = desk.queue.lock().await;
        let (present, is_open) = {
            let contents = desk.contents.lock();
            (contents.footprint, matches!(contents.held, Held::Open(_)))
        };
        let next = self.footprint_after(desk, work)?.unwrap_or(present);
        let (is_entrants, reply_bytes) = (desk.entrant().is_some(), work.reply_bytes(next));
        // An entrant's terms were held to the memory when the server started.
        let growth = next.kept.saturating_sub(present.kept) + session.growth_of_socket(reply_bytes);
        let _room = (growth > 0 && !is_entrants).then(|| self.reserve(growth)).transpose()?;
        // An entrant's reset may play the last episode to its end, and then the benchmark's.
        let abandons =
            is_entrants && matches!(work, Work::Reset(_)) && !desk.has_finished.load(Relaxed);
        let replays = u64::from(!is_open) + 2 * u64::from(abandons);
        let micros = work.micros(next) + replays * micros_to_replay(present);
        let take_turn = || {
            self.check_reply(Some(desk), reply_bytes)?;
            let contents = &mut *desk.contents.lock();
            let outcome = act(&mut Turn { shared: &self.shared, desk, contents, next });
            contents.last_used = Instant::now();
            if let Held::Open(env) = &contents.held {
                let has_finished = env.status().is_ok_and(|status| status.done);
                self.note_progress(desk, contents, has_finished);
            }
            outcome
        };
        match is_entrants {
            true => self.lanes.run_with_disk(micros, take_turn).await,
            false => self.lanes.run(micros, take_turn).await,
        }
    }

    /// To be asked before a reply of about `bytes` is made, since a refusal must change nothing.
    /// An entrant that has read all its own is not refused for other people's.
    pub fn check_reply(&self, desk: Option<&Arc<Desk>>, bytes: u64) -> Result<(), Full> {
        let is_up_to_date =
            || desk.and_then(|desk| desk.unread()).is_some_and(|unread| unread.used() == 0);
        let is_refused =
            bytes > SMALL_REPLY_BYTES && self.memory.replies.is_spent() && !is_up_to_date();
        if is_refused { Err(Full::Replies) } else { Ok(()) }
    }

    /// Counts a reply for as long as the result is held.
    pub fn count_reply(&self, desk: Option<&Arc<Desk>>, bytes: u64) -> [Option<Hold>; 2] {
        let budgets = [Some(&self.memory.replies), desk.and_then(|desk| desk.unread())];
        budgets.map(|budget| {
            budget.filter(|_| bytes > SMALL_REPLY_BYTES).map(|budget| budget.hold(bytes))
        })
    }

    /// The same by name. An unknown one reads as a session before its first reset, and takes no slot.
    pub async fn run_named<T>(
        &self,
        name: Name<'_>,
        work: Work<'_>,
        act: impl FnOnce(&mut Turn<'_>) -> Result<T, SessionError>,
    ) -> Result<T, SessionError> {
        let blank = || Session::new(blank_desk(&self.shared, &self.memory), None);
        self.run(&self.find(name).unwrap_or_else(blank), work, act).await
    }

    /// The same for a trainer who begins an episode. A new name is kept only if `act` succeeds.
    pub async fn begin<T>(
        &self,
        name: Name<'_>,
        work: Work<'_>,
        act: impl Fn(&mut Turn<'_>) -> Result<T, SessionError>,
    ) -> Result<T, SessionError> {
        let session = match self.find(name) {
            Some(session) => session,
            None => {
                // No session gives way to a request that is plainly wrong.
                self.footprint_after(&self.default.desk, work)?;
                let fresh = self.open(None)?;
                let outcome = self.run(&fresh, work, &act).await?;
                fresh.note_trainer();
                let kept = self.named.insert(name.id.unwrap_or_default(), Arc::clone(&fresh));
                if Arc::ptr_eq(&kept, &fresh) {
                    return Ok(outcome);
                }
                // Another request has made the session in the meantime.
                kept
            }
        };
        self.run(&session, work, &act).await.inspect(|_| session.note_trainer())
    }

    /// `None` unless the work begins an episode.
    fn footprint_after(
        &self,
        desk: &Desk,
        work: Work<'_>,
    ) -> Result<Option<Footprint>, SessionError> {
        let footprint = match (work, desk.entrant()) {
            (Work::Step | Work::Report | Work::History | Work::Replay, _) => return Ok(None),
            (Work::Reset(options), Some(entrant)) => entrant.footprint_of(options)?,
            (Work::Reset(options), None) => self.shared.catalog.footprint(options)?,
            (Work::Restore(snapshot), _) => self.shared.catalog.footprint_of_snapshot(snapshot)?,
        };
        let refusal = |msg| Invalid::field("steps", msg, footprint.steps);
        Ok(Some(self.memory.check_episode(footprint).map(|()| footprint).map_err(refusal)?))
    }

    fn note_progress(&self, desk: &Desk, contents: &mut Contents, has_finished: bool) {
        let finished = if has_finished { contents.reserved.bytes() } else { 0 };
        if contents.finished.bytes() != finished {
            contents.finished.resize(finished);
            desk.has_finished.store(has_finished, SeqCst);
            self.named.note_finished();
        }
    }

    pub fn reserve(&self, bytes: u64) -> Result<Hold, Full> {
        if !self.memory.could_reserve(bytes) {
            return Err(Full::Memory);
        }
        self.claim(|| self.memory.reserve(bytes)).ok_or(Full::Memory)
    }

    /// Finished sessions give way until `take` succeeds.
    fn claim<T>(&self, take: impl Fn() -> Option<T>) -> Option<T> {
        loop {
            let taken = take();
            if taken.is_some() || !self.named.drop_finished() {
                return taken;
            }
        }
    }
}

fn blank_desk(shared: &Shared, memory: &Memory) -> Arc<Desk> {
    Arc::new(Desk::new(memory, Held::Open(shared.blank_env()), Footprint::default(), None))
}
