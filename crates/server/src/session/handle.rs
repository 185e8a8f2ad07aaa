use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use tokio::sync::OwnedSemaphorePermit;

use super::desk::Desk;
use crate::memory::{SMALL_MESSAGE_BYTES, socket_bytes};

/// A way to an episode. An entrant may have several, which all lead to its one desk.
pub(crate) struct Session {
    pub(super) desk: Arc<Desk>,
    /// Made by MCP's `initialize`, whose clients have no reset and so need a tool for it.
    pub speaks_standard_mcp: AtomicBool,
    /// Someone other than the agent has chosen an episode here.
    has_trainer: AtomicBool,
    /// The longest message that its socket has had room for; 0 without a socket.
    longest_message: AtomicU64,
    _slot: Option<OwnedSemaphorePermit>,
}

impl Session {
    pub(super) fn new(desk: Arc<Desk>, slot: Option<OwnedSemaphorePermit>) -> Arc<Self> {
        let (speaks_standard_mcp, has_trainer, longest_message) = Default::default();
        Arc::new(Self { desk, speaks_standard_mcp, has_trainer, longest_message, _slot: slot })
    }

    /// Its desk, if that is an entrant's.
    pub fn entrant(&self) -> Option<&Arc<Desk>> {
        self.desk.entrant().is_some().then_some(&self.desk)
    }

    /// Where a trainer does the resetting, the agent gets no way to choose its own episode.
    pub fn agent_may_reset(&self) -> bool {
        self.speaks_standard_mcp.load(Relaxed) && !self.has_trainer.load(Relaxed)
    }

    pub fn note_message(&self, bytes: u64) {
        self.longest_message.fetch_max(bytes, Relaxed);
    }

    /// What a reply of `bytes` would add to its socket's buffers, if that is worth asking room for.
    pub(super) fn growth_of_socket(&self, bytes: u64) -> u64 {
        match self.longest_message.load(Relaxed) {
            longest if longest == 0 || bytes <= SMALL_MESSAGE_BYTES => 0,
            longest => socket_bytes(bytes).saturating_sub(socket_bytes(longest)),
        }
    }

    pub fn note_trainer(&self) {
        self.has_trainer.store(true, Relaxed);
    }
}
