use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// A server that asks for a longer wait has a spent quota, not a passing rush.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// The waits between the attempts at one request. They double, with jitter.
#[derive(Debug)]
pub struct Backoff {
    retries_left: usize,
    first_failure: Option<Instant>,
    waits: ExponentialBackoff,
}

impl Backoff {
    pub fn new(retries: usize) -> Self {
        let waits = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(250))
            .with_max_delay(Duration::from_secs(10))
            .without_max_times()
            .with_jitter();
        Self { retries_left: retries, first_failure: None, waits: waits.build() }
    }

    /// The wait after a failure, which is at least what the server `asked` for. It is `None` once
    /// the retries are used up and the request has been failing for as long as `patience`.
    pub fn next_wait(&mut self, asked: Duration, patience: Duration) -> Option<Duration> {
        let failing_for = self.first_failure.get_or_insert_with(Instant::now).elapsed();
        if asked > LONGEST_WAIT.max(patience) || self.retries_left == 0 && failing_for >= patience {
            return None;
        }
        self.retries_left = self.retries_left.saturating_sub(1);
        Some(self.waits.next()?.max(asked))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn patience_outlasts_the_retries() {
        let mut backoff = Backoff::new(2);
        let waits = [(); 3].map(|()| backoff.next_wait(Duration::ZERO, Duration::ZERO));
        assert_eq!(waits.map(|wait| wait.is_some()), [true, true, false]);
        assert!(backoff.next_wait(Duration::ZERO, HOUR) >= Some(Duration::from_secs(1)));
    }

    #[test]
    fn a_very_long_wait_needs_as_much_patience() {
        assert_eq!(Backoff::new(9).next_wait(HOUR, Duration::ZERO), None);
        assert_eq!(Backoff::new(0).next_wait(HOUR, HOUR), Some(HOUR));
    }
}
