use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::lanes::Lanes;

/// Something that anyone can ask to have read from disk. An answer is never older than its question,
/// but those who wait together share one, so the reading takes only a small part of the time.
pub(crate) struct Fresh<T>(Mutex<Option<Reading<T>>>);

struct Reading<T> {
    value: T,
    begun: Instant,
    next_allowed: Instant,
}

const LEAST_REST: Duration = Duration::from_millis(20);
/// A reading may have been slow only because it waited for a lock.
const MOST_REST: Duration = Duration::from_secs(1);
/// As a multiple of the time that a reading took.
const REST: u32 = 9;

impl<T> Default for Fresh<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Fresh<T> {
    pub async fn get<E>(&self, lanes: &Lanes, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let asked = Instant::now();
        let mut latest = self.0.lock().await;
        if let Some(reading) = &*latest {
            if reading.begun > asked {
                return Ok(reading.value.clone());
            }
            sleep_until(reading.next_allowed).await;
        }
        let (begun, value) = lanes.run_with_disk(0, || (Instant::now(), read())).await;
        let next_allowed = Instant::now() + (begun.elapsed() * REST).clamp(LEAST_REST, MOST_REST);
        Ok(latest.insert(Reading { value: value?, begun, next_allowed }).value.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_stalled_reading_does_not_put_off_the_next_for_long() {
        let (fresh, lanes) = (Fresh::default(), Lanes::new(1, 0));
        let stall = || {
            std::thread::sleep(MOST_REST / 4);
            Ok::<_, ()>(())
        };
        fresh.get(&lanes, stall).await.unwrap();
        let next_allowed = fresh.0.lock().await.as_ref().unwrap().next_allowed;
        assert!(next_allowed <= Instant::now() + MOST_REST);
    }
}
