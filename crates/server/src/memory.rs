//! How `--max-memory` is shared out, so that no kind of use can starve another.

use std::sync::Arc;

use stocker_env::Footprint;

use crate::budget::{Budget, Hold};

/// The system's buffer takes a smaller reply at once, so a slow reader holds none of it here.
pub(crate) const SMALL_REPLY_BYTES: u64 = 64 << 10;
const ORDINARY_EPISODE_BYTES: u64 = 48 << 10;

/// A socket always has room for one of this size.
pub(crate) const SMALL_MESSAGE_BYTES: u64 = 24 << 10;

/// A socket's two buffers grow to fit its longest message, and never shrink.
pub(crate) fn socket_bytes(longest_message: u64) -> u64 {
    4096 + 2 * longest_message
}

/// What the server has run out of. No live session is dropped to make room.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Full {
    #[error("the server is at capacity, with all {max_sessions} sessions in use; try again later")]
    Sessions { max_sessions: usize },
    #[error(
        "the server is at capacity: its sessions have all their share of --max-memory; try again later, or ask for a smaller episode"
    )]
    Memory,
    #[error(
        "the server is at capacity: too many large replies are still being read; try again later"
    )]
    Replies,
    #[error(
        "the server is at capacity: too many large requests are still being sent; try again later"
    )]
    Uploads,
}

pub(crate) struct Memory {
    /// What sessions cannot do without, reserved at a reset for all of the episode.
    pub sessions: Arc<Budget>,
    /// How much of that is for episodes that have ended. It has no limit of its own.
    pub finished: Arc<Budget>,
    /// What can be dropped and made again.
    pub markets: Arc<Budget>,
    pub replies: Arc<Budget>,
    pub uploads: Arc<Budget>,
}

impl Memory {
    pub fn new(bytes: u64) -> Self {
        let [sessions, markets, replies, uploads] =
            [3, 3, 1, 1].map(|eighths| Budget::new(bytes / 8 * eighths));
        Self { sessions, finished: Budget::new(u64::MAX), markets, replies, uploads }
    }

    pub fn reserve(&self, bytes: u64) -> Option<Hold> {
        self.sessions.try_hold(bytes, self.spare_beside(bytes))
    }

    /// Whether `bytes` could be reserved if every finished session gave way.
    pub fn could_reserve(&self, bytes: u64) -> bool {
        let live = self.sessions.used().saturating_sub(self.finished.used());
        live.saturating_add(bytes) <= self.sessions.limit - self.spare_beside(bytes)
    }

    /// Long episodes and large messages leave a quarter of the sessions' part, so that they cannot lock out ordinary ones.
    fn spare_beside(&self, bytes: u64) -> u64 {
        if bytes > ORDINARY_EPISODE_BYTES { self.sessions.limit / 4 } else { 0 }
    }

    /// Fails for an episode that would not fit even if it were alone.
    pub fn check_episode(&self, Footprint { market, kept, .. }: Footprint) -> Result<(), String> {
        let needed = market.max(2 * kept);
        let refusal = || {
            let megabytes = (needed / 3 * 8).div_ceil(1_000_000);
            format!(
                "is too many for this server: an episode of this size needs a --max-memory of {megabytes}"
            )
        };
        (needed <= self.markets.limit).then_some(()).ok_or_else(refusal)
    }
}
