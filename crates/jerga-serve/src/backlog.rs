//! How much work is waiting, how fast it is done, and so whether more would be done in time.

use std::num::NonZeroUsize;
use std::time::Duration;

/// A request with at most this many bytes of text is small. It waits only for other small ones.
const SMALL_BYTES: usize = 4 << 10;
/// A request is admitted if it should be tagged within this fraction of its time. The rest is for error, and for its JSON.
const TIME_FRACTION: f64 = 0.5;
/// A request that would take this many times its time with nothing else waiting is refused even then.
const HOPELESS: f64 = 2.0;
/// A batch counts for less in the pace as other work follows it: by a factor of e after this many seconds.
const MEMORY: f64 = 2.0;
/// A batch of fewer bytes says little of the pace.
const MEASURED_BYTES: usize = 512;
/// A batch should take about this many seconds, which is how long a small request may wait for one.
const BATCH_SECONDS: f64 = 0.05;
const MAX_BATCH_BYTES: usize = 32 << 10;

/// Which line a request waits in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lane {
    Small,
    Bulk,
}

impl Lane {
    pub(crate) fn of(bytes: usize) -> Self {
        if bytes <= SMALL_BYTES { Self::Small } else { Self::Bulk }
    }
}

/// Why a request could not be done in time.
#[derive(Debug, PartialEq)]
pub(crate) enum TooSlow {
    /// Other work comes first. It should take about this long.
    Waiting(Duration),
    /// It is too much work by itself, and would take about this long.
    Alone(Duration),
}

pub(crate) struct Backlog {
    threads: f64,
    timeout: f64,
    /// The bytes of text that are waiting or being tagged, for each [`Lane`].
    bytes: [usize; 2],
    /// The time that one thread has lately taken, and the bytes that it has tagged in that time.
    recent_seconds: f64,
    recent_bytes: f64,
}

impl Backlog {
    pub(crate) fn new(threads: NonZeroUsize, timeout: Duration) -> Self {
        Self {
            threads: threads.get() as f64,
            timeout: timeout.as_secs_f64(),
            bytes: [0; 2],
            recent_seconds: 0.0,
            recent_bytes: 0.0,
        }
    }

    /// How long all the threads would take for that many `bytes`. Before any batch, it is taken to be no time.
    fn seconds(&self, bytes: usize) -> f64 {
        bytes as f64 * self.recent_seconds / self.recent_bytes.max(1.0) / self.threads
    }

    /// Refuses a request with that many `bytes` of text if it would not be done in time.
    pub(crate) fn check(&self, bytes: usize) -> Result<(), TooSlow> {
        let lane = Lane::of(bytes);
        let [small, bulk] = self.bytes;
        let ahead = if lane == Lane::Small { small } else { small + bulk };
        let duration = |bytes| Duration::from_secs_f64(self.seconds(bytes));
        let is_pace_sure = self.recent_seconds >= MEMORY / 4.0;
        if is_pace_sure && lane == Lane::Bulk && self.seconds(bytes) > HOPELESS * self.timeout {
            return Err(TooSlow::Alone(duration(bytes)));
        }
        if self.bytes[lane as usize] > 0 && self.seconds(ahead + bytes) > TIME_FRACTION * self.timeout {
            return Err(TooSlow::Waiting(duration(ahead)));
        }
        Ok(())
    }

    pub(crate) fn add(&mut self, lane: Lane, bytes: usize) {
        self.bytes[lane as usize] += bytes;
    }

    pub(crate) fn remove(&mut self, lane: Lane, bytes: usize) {
        self.bytes[lane as usize] -= bytes;
    }

    /// Notes that a thread has tagged that many `bytes` in that `time`.
    pub(crate) fn measure(&mut self, bytes: usize, time: Duration) {
        if bytes >= MEASURED_BYTES {
            let kept = (-time.as_secs_f64() / MEMORY).exp();
            self.recent_seconds = kept * self.recent_seconds + time.as_secs_f64();
            self.recent_bytes = kept * self.recent_bytes + bytes as f64;
        }
    }

    /// How much text makes a batch. Until the pace is known, it is little.
    pub(crate) fn batch_bytes(&self) -> usize {
        let bytes = BATCH_SECONDS * self.recent_bytes / self.recent_seconds.max(f64::MIN_POSITIVE);
        (bytes as usize).clamp(MEASURED_BYTES, MAX_BATCH_BYTES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One thread that tags a megabyte a second, and has 4 seconds for a request.
    fn backlog() -> Backlog {
        let mut backlog = Backlog::new(NonZeroUsize::MIN, Duration::from_secs(4));
        backlog.measure(1_000_000, Duration::from_secs(1));
        backlog
    }

    #[test]
    fn bulk_requests_are_admitted_while_they_would_be_done_in_time_and_small_ones_after_that() {
        let mut backlog = backlog();
        backlog.add(Lane::Bulk, 1_500_000);
        assert_eq!(backlog.check(400_000), Ok(()));
        assert_eq!(backlog.check(600_000), Err(TooSlow::Waiting(Duration::from_secs_f64(1.5))));
        backlog.add(Lane::Bulk, 5_000_000);
        assert_eq!(backlog.check(100), Ok(()));
    }

    #[test]
    fn an_idle_service_tries_any_request_that_is_not_hopeless() {
        assert_eq!(backlog().check(5_000_000), Ok(()));
        assert_eq!(backlog().check(9_000_000), Err(TooSlow::Alone(Duration::from_secs(9))));
    }

    #[test]
    fn a_slow_model_has_small_batches() {
        let mut slow = backlog();
        slow.measure(100_000, Duration::from_secs(10));
        assert!(slow.batch_bytes() < 1000 && backlog().batch_bytes() == MAX_BATCH_BYTES);
    }
}
