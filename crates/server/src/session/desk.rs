//! Where a session's episode is kept: open, packed without its market, or on a contest's disk.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use stocker_contest::Entrant;
use stocker_env::{Footprint, JsonEnv, PackedEnv};
use tokio::time::Instant;

use crate::budget::{Budget, Hold};
use crate::lanes::discard;
use crate::memory::Memory;

/// What a session takes besides its episode.
pub(super) const SESSION_BYTES: u64 = 4096;

pub(crate) struct Desk {
    /// Held while a request waits for its lane too, which keeps a session's requests in order.
    pub(super) queue: tokio::sync::Mutex<()>,
    /// Held only while a request is at work, so that a waiting one's market can still be dropped.
    pub(super) contents: Mutex<Contents>,
    pub(super) has_finished: AtomicBool,
    /// With the count of its large replies that are unread.
    entrant: Option<Box<(Entrant, Arc<Budget>)>>,
}

pub(super) struct Contents {
    pub held: Held,
    pub footprint: Footprint,
    pub reserved: Hold,
    /// As much as `reserved` once the episode has ended, and nothing until then.
    pub finished: Hold,
    /// Nothing unless the episode is open.
    pub market: Hold,
    pub last_used: Instant,
    /// It is in the list of open markets.
    pub is_listed: bool,
}

pub(super) enum Held {
    Open(JsonEnv),
    Packed(PackedEnv),
    /// An entrant's, which its contest has.
    Stored,
}

impl Desk {
    pub(super) fn new(
        memory: &Memory,
        held: Held,
        footprint: Footprint,
        entrant: Option<Entrant>,
    ) -> Self {
        let contents = Contents {
            held,
            footprint,
            reserved: memory.sessions.hold(SESSION_BYTES),
            finished: memory.finished.hold(0),
            market: memory.markets.hold(0),
            last_used: Instant::now(),
            is_listed: false,
        };
        let entrant = entrant.map(|entrant| Box::new((entrant, Budget::new(u64::MAX))));
        let (queue, has_finished) = Default::default();
        Self { queue, contents: Mutex::new(contents), has_finished, entrant }
    }

    pub fn entrant(&self) -> Option<&Entrant> {
        self.entrant.as_deref().map(|(entrant, _)| entrant)
    }

    pub(super) fn unread(&self) -> Option<&Arc<Budget>> {
        self.entrant.as_deref().map(|(_, unread)| unread)
    }

    /// Drops the market of `contents`, which are its own.
    pub(super) fn pack(&self, contents: &mut Contents) {
        match &contents.held {
            Held::Open(_) if self.entrant.is_some() => contents.replace(Held::Stored),
            Held::Open(env) => {
                if let Ok(packed) = env.pack() {
                    contents.replace(Held::Packed(packed));
                }
            }
            Held::Packed(_) | Held::Stored => {}
        }
    }
}

impl Contents {
    /// The new episode's market is yet to be counted.
    pub fn replace(&mut self, held: Held) {
        let bytes = self.market.bytes() + self.footprint.kept;
        self.market.resize(0);
        discard(mem::replace(&mut self.held, held), bytes);
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        self.replace(Held::Stored);
    }
}
