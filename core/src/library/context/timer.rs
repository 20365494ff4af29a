//! The monotonic time by which leases and retries are measured.
//!
//! It is apart from the host's wall clock, so that a game that sets that clock cannot end a lease.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

const RUNNING: u64 = u64::MAX;

pub(in crate::library) struct Timer {
    start: Instant,
    /// Nanoseconds after `start`, or `RUNNING` while it follows the system.
    stopped_at: AtomicU64,
}

impl Timer {
    pub fn new() -> Self {
        Self {
            start: Instant::now(),
            stopped_at: AtomicU64::new(RUNNING),
        }
    }

    pub fn now(&self) -> Instant {
        match self.stopped_at.load(SeqCst) {
            RUNNING => Instant::now(),
            nanos => self.start + Duration::from_nanos(nanos),
        }
    }

    pub fn since(&self, earlier: Instant) -> Duration {
        self.now().saturating_duration_since(earlier)
    }

    /// Moves the time on. From then on, it moves only by this call.
    pub fn advance(&self, by: Duration) {
        let elapsed = self.since(self.start) + by;
        self.stopped_at.store(elapsed.as_nanos() as u64, SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn once_advanced_it_moves_only_when_told() {
        let timer = Timer::new();
        timer.advance(Duration::ZERO);
        let before = timer.now();
        timer.advance(Duration::from_secs(5));
        assert_eq!(timer.since(before), Duration::from_secs(5));
    }
}
