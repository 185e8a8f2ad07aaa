//! Counts bytes against a limit.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Debug)]
pub(crate) struct Budget {
    pub limit: u64,
    used: AtomicU64,
}

/// Some of a budget, which is given back when this is dropped.
#[derive(Debug)]
pub(crate) struct Hold {
    budget: Arc<Budget>,
    bytes: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicU64::new(0) })
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    pub fn is_spent(&self) -> bool {
        self.used() >= self.limit
    }

    /// `None` if that would leave less than `spare` of the limit.
    pub fn try_hold(self: &Arc<Self>, bytes: u64, spare: u64) -> Option<Hold> {
        let within = |used: u64| used.checked_add(bytes).filter(|sum| *sum <= self.limit - spare);
        self.used.try_update(Relaxed, Relaxed, within).ok()?;
        Some(Hold { budget: Arc::clone(self), bytes })
    }

    /// For bytes that are in use already, whatever the limit.
    pub fn hold(self: &Arc<Self>, bytes: u64) -> Hold {
        self.used.fetch_add(bytes, Relaxed);
        Hold { budget: Arc::clone(self), bytes }
    }
}

impl Hold {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn resize(&mut self, bytes: u64) {
        *self = self.budget.hold(bytes);
    }

    /// Fails only if the others have spent the budget, so that one alone may be larger than it.
    pub fn try_resize(&mut self, bytes: u64) -> bool {
        let has_room = self.budget.used().saturating_sub(self.bytes) < self.budget.limit;
        if has_room {
            self.resize(bytes);
        }
        has_room
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}
