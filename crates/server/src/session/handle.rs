use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::OwnedSemaphorePermit;

use super::desk::Desk;

/// A way to an episode. An entrant may have several, which all lead to its one desk.
pub(crate) struct Session {
    pub(super) desk: Arc<Desk>,
    /// Made by MCP's `initialize`, whose clients have no reset and so need a tool for it.
    pub speaks_standard_mcp: AtomicBool,
    /// Someone other than the agent has chosen an episode here.
    has_trainer: AtomicBool,
    _slot: Option<OwnedSemaphorePermit>,
}

impl Session {
    pub(super) fn new(desk: Arc<Desk>, slot: Option<OwnedSemaphorePermit>) -> Arc<Self> {
        let (speaks_standard_mcp, has_trainer) = Default::default();
        Arc::new(Self { desk, speaks_standard_mcp, has_trainer, _slot: slot })
    }

    /// Its desk, if that is an entrant's.
    pub fn entrant(&self) -> Option<&Arc<Desk>> {
        self.desk.entrant.is_some().then_some(&self.desk)
    }

    /// Where a trainer does the resetting, the agent gets no way to choose its own episode.
    pub fn agent_may_reset(&self) -> bool {
        self.speaks_standard_mcp.load(Relaxed) && !self.has_trainer.load(Relaxed)
    }

    pub fn note_trainer(&self) {
        self.has_trainer.store(true, Relaxed);
    }
}
