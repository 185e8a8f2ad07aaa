//! Bounds the calls in flight. A rate limit halves the bound, and successes slowly raise it again.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

/// The bound grows by one after this many successes, or as many as the bound if that is more.
const SUCCESSES_TO_GROW: usize = 16;

#[derive(Debug)]
pub(crate) struct Throttle {
    permits: Semaphore,
    most: usize,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    bound: usize,
    /// Permits in use that are beyond the bound, and so will not be given back.
    surplus: usize,
    successes: usize,
    /// How often the bound has been lowered.
    lowerings: u64,
    paused_until: Instant,
}

/// The right to have one call in flight.
pub(crate) struct Slot<'a> {
    throttle: &'a Throttle,
    permit: Option<SemaphorePermit<'a>>,
    lowerings: u64,
}

impl Throttle {
    pub fn new(most: usize) -> Self {
        let most = most.clamp(1, Semaphore::MAX_PERMITS);
        let paused_until = Instant::now();
        let state = State { bound: most, surplus: 0, successes: 0, lowerings: 0, paused_until };
        Self { permits: Semaphore::new(most), most, state: Mutex::new(state) }
    }

    pub async fn slot(&self) -> Slot<'_> {
        loop {
            let permit = self.permits.acquire().await.ok();
            let (lowerings, paused_until) = {
                let state = self.state.lock();
                (state.lowerings, state.paused_until)
            };
            let slot = Slot { throttle: self, permit, lowerings };
            if paused_until <= Instant::now() {
                return slot;
            }
            drop(slot);
            sleep_until(paused_until).await;
        }
    }

    pub fn allows_several(&self) -> bool {
        self.state.lock().bound > 1
    }

    /// No call starts for this long.
    pub fn pause(&self, wait: Duration) {
        let mut state = self.state.lock();
        state.paused_until = state.paused_until.max(Instant::now() + wait);
    }
}

impl Slot<'_> {
    pub fn succeeded(self) {
        let mut state = self.throttle.state.lock();
        state.successes += 1;
        if state.bound < self.throttle.most && state.successes >= state.bound.max(SUCCESSES_TO_GROW)
        {
            (state.bound, state.successes) = (state.bound + 1, 0);
            self.throttle.permits.add_permits(1);
        }
    }

    /// The calls that were in flight together meet the same limit, which counts once.
    pub fn rate_limited(self) {
        let (mut state, permits) = (self.throttle.state.lock(), &self.throttle.permits);
        if state.lowerings == self.lowerings {
            let in_flight =
                (state.bound + state.surplus).saturating_sub(permits.available_permits());
            let fewer = state.bound - (in_flight.min(state.bound) / 2).max(1);
            state.surplus += fewer - permits.forget_permits(fewer);
            (state.bound, state.successes) = (state.bound - fewer, 0);
            state.lowerings += 1;
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut state = self.throttle.state.lock();
        if let Some(permit) = self.permit.take().filter(|_| state.surplus > 0) {
            state.surplus -= 1;
            permit.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_burst_of_refusals_halves_the_calls_in_flight_once_and_successes_restore_them() {
        let (throttle, mut slots) = (Throttle::new(10), Vec::new());
        for _ in 0..8 {
            slots.push(throttle.slot().await);
        }
        slots.into_iter().for_each(Slot::rate_limited);
        assert_eq!(throttle.permits.available_permits(), 4);
        for _ in 0..3 {
            throttle.slot().await.rate_limited();
        }
        assert_eq!(throttle.permits.available_permits(), 1);
        for (successes, bound) in [(16, 2), (999, 10)] {
            for _ in 0..successes {
                throttle.slot().await.succeeded();
            }
            assert_eq!(throttle.permits.available_permits(), bound);
        }
    }
}
