//! Limits the time that goes on tokens which turn out to be wrong, since anyone can send those.

use std::time::{Duration, Instant};

/// They get one part in so many of the thread's time.
const PARTS: u32 = 10;
/// Time that they have not used is saved up for this long.
const SAVED_TIME: Duration = Duration::from_millis(500);

pub(super) struct FailureBudget {
    /// When the failures so far will have been made up for.
    paid_at: Instant,
}

impl FailureBudget {
    pub fn new(now: Instant) -> Self {
        Self { paid_at: now }
    }

    pub fn is_spent(&self, now: Instant) -> bool {
        self.paid_at > now + SAVED_TIME
    }

    pub fn note_failure(&mut self, began: Instant, took: Duration) {
        self.paid_at = self.paid_at.max(began) + PARTS * took;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_a_tenth_of_the_time_after_a_burst() {
        let (start, step) = (Instant::now(), Duration::from_millis(1));
        let (mut budget, mut checked) = (FailureBudget::new(start), 0);
        for now in (0..10_000).map(|count| start + count * step) {
            if !budget.is_spent(now) {
                budget.note_failure(now, step);
                checked += 1;
            }
        }
        assert_eq!(checked, 1050);
    }
}
