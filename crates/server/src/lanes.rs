//! Keeps long work off the threads that answer everyone else.

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Semaphore;

/// Work of up to this many microseconds is done at once, and of up to the next after others' turns.
const TRIVIAL: u64 = 40;
const QUICK: u64 = 250;
/// The longest work in the first two lanes. The third has the rest, so no work waits behind far longer work.
const LIGHT: u64 = 2_000;
pub(crate) const MEDIUM: u64 = 20_000;

/// What one piece of slow work may take while it runs, beyond what the budgets count.
const SLOW_WORK_BYTES: u64 = 1_000_000_000;
/// Those who wait for the disk together share one write.
const DISK_SLOTS: usize = 64;

pub(crate) struct Lanes {
    light: Semaphore,
    medium: Semaphore,
    slow: Semaphore,
    disk: Semaphore,
}

impl Lanes {
    pub fn new(cores: usize, memory_bytes: u64) -> Self {
        let slots = cores.div_ceil(2);
        let slow = usize::try_from(memory_bytes / SLOW_WORK_BYTES).unwrap_or(slots).clamp(1, slots);
        let [light, medium, slow, disk] = [slots, slots, slow, DISK_SLOTS].map(Semaphore::new);
        Self { light, medium, slow, disk }
    }

    /// Does `work`, which takes about `micros`, in its turn. Once begun, it is never cancelled.
    pub async fn run<T>(&self, micros: u64, work: impl FnOnce() -> T) -> T {
        let lane = if micros > MEDIUM {
            &self.slow
        } else if micros > LIGHT {
            &self.medium
        } else if micros > QUICK {
            &self.light
        } else {
            if micros > TRIVIAL {
                tokio::task::yield_now().await;
            }
            return work();
        };
        run_in(lane, work).await
    }

    /// The same for work that also waits for the disk.
    pub async fn run_with_disk<T>(&self, micros: u64, work: impl FnOnce() -> T) -> T {
        run_in(if micros > MEDIUM { &self.slow } else { &self.disk }, work).await
    }
}

async fn run_in<T>(lane: &Semaphore, work: impl FnOnce() -> T) -> T {
    let _slot = lane.acquire().await;
    match Handle::current().runtime_flavor() {
        RuntimeFlavor::MultiThread => tokio::task::block_in_place(work),
        _ => work(),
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
