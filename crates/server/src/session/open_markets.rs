//! Chooses whose market to drop. A market is made again from its seed, so only time is lost.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::desk::{Contents, Desk};
use super::work::micros_to_replay;
use crate::budget::Budget;

/// A session has paused once it has been silent for this many times as long as its market takes to
/// make again. Until then it keeps its market for as long as there is room.
const PAUSE: u64 = 1000;
/// Paused sessions keep theirs only while the markets take less than one part in this many of their budget.
const PARTS: u64 = 4;
/// So that no request pays for many others' pauses.
const BUSY_ONES_TO_PASS: usize = 2;

pub(super) struct OpenMarkets {
    budget: Arc<Budget>,
    /// The one that was opened or passed over longest ago comes first.
    desks: Mutex<VecDeque<Weak<Desk>>>,
}

impl OpenMarkets {
    pub fn new(budget: Arc<Budget>) -> Self {
        Self { budget, desks: Mutex::default() }
    }

    /// Drops markets until one of `bytes` fits. Those at work stay, so the budget can be passed by a few.
    pub fn make_room(&self, bytes: u64) {
        if bytes > 0 {
            self.drop_markets(bytes, BUSY_ONES_TO_PASS);
        }
    }

    /// Counts the market that `contents`, which are the desk's, have just opened.
    pub fn add(&self, desk: &Arc<Desk>, contents: &mut Contents) {
        contents.market.resize(contents.footprint.market);
        if contents.footprint.market > 0 && !contents.is_listed {
            contents.is_listed = true;
            self.desks.lock().push_back(Arc::downgrade(desk));
        }
    }

    pub fn sweep(&self) {
        self.desks.lock().retain(|desk| desk.strong_count() > 0);
        self.drop_markets(0, usize::MAX);
    }

    fn drop_markets(&self, bytes: u64, mut busy_ones_to_pass: usize) {
        let listed = self.desks.lock().len();
        for _ in 0..listed {
            let wanted = self.budget.used() + bytes;
            let is_urgent = wanted > self.budget.limit;
            if !is_urgent && (wanted <= self.budget.limit / PARTS || busy_ones_to_pass == 0) {
                return;
            }
            let next = self.desks.lock().pop_front();
            let Some(desk) = next.and_then(|desk| desk.upgrade()) else { continue };
            let may_go = |contents: &Contents| is_urgent || has_paused(contents);
            match desk.contents.try_lock().filter(|contents| may_go(contents)) {
                Some(mut contents) => {
                    contents.is_listed = false;
                    if contents.market.bytes() > 0 {
                        desk.pack(&mut contents);
                    }
                }
                None => {
                    busy_ones_to_pass = busy_ones_to_pass.saturating_sub(1);
                    self.desks.lock().push_back(Arc::downgrade(&desk));
                }
            }
        }
    }
}

fn has_paused(contents: &Contents) -> bool {
    contents.last_used.elapsed()
        >= Duration::from_micros(PAUSE * micros_to_replay(contents.footprint))
}
