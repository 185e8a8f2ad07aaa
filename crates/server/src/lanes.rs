//! Keeps long work off the threads that answer everyone else.

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Semaphore;

/// Work of up to this many microseconds is done at once, and of up to the next after others' turns.
const TRIVIAL: u64 = 40;
const QUICK: u64 = 250;
/// Longer work has a lane of its own, so that it does not hold up what is only not quick.
pub(crate) const MEDIUM: u64 = 20_000;

/// What one piece of slow work may take while it runs, beyond what the budgets count.
const SLOW_WORK_BYTES: u64 = 1_000_000_000;

pub(crate) struct Lanes {
    medium: Semaphore,
    slow: Semaphore,
}

impl Lanes {
    pub fn new(cores: usize, memory_bytes: u64) -> Self {
        let slots = cores.div_ceil(2);
        let slow = usize::try_from(memory_bytes / SLOW_WORK_BYTES).unwrap_or(slots).clamp(1, slots);
        Self { medium: Semaphore::new(slots), slow: Semaphore::new(slow) }
    }

    /// Does `work`, which takes about `micros`, in its turn. Once begun, it is never cancelled.
    pub async fn run<T>(&self, micros: u64, work: impl FnOnce() -> T) -> T {
        if micros <= QUICK {
            if micros > TRIVIAL {
                tokio::task::yield_now().await;
            }
            return work();
        }
        let _slot = if micros <= MEDIUM { &self.medium } else { &self.slow }.acquire().await;
        match Handle::current().runtime_flavor() {
            RuntimeFlavor::MultiThread => tokio::task::block_in_place(work),
            _ => work(),
        }
    }
}

/// Freeing a large value of many small parts takes nearly as long as making it.
pub(crate) fn discard(value: impl Send + 'static, bytes: u64) {
    if bytes > 1 << 20
        && let Ok(runtime) = Handle::try_current()
    {
        runtime.spawn_blocking(move || drop(value));
    }
}
