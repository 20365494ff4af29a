//! A token bucket. The time is an input, so that tests need no clock.

use std::time::Duration;

pub(super) struct Bucket {
    per_second: f64,
    burst: f64,
    tokens: f64,
    refilled_at: Duration,
}

impl Bucket {
    pub fn full(per_second: f64, burst: u32) -> Self {
        Self { per_second, burst: burst.into(), tokens: burst.into(), refilled_at: Duration::ZERO }
    }

    pub fn take(&mut self, now: Duration) -> bool {
        let elapsed = now.saturating_sub(self.refilled_at);
        self.refilled_at += elapsed;
        self.tokens = self.burst.min(self.tokens + elapsed.as_secs_f64() * self.per_second);
        let has_token = self.tokens >= 1.0;
        if has_token {
            self.tokens -= 1.0;
        }
        has_token
    }
}
