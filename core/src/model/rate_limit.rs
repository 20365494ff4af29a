//! A token bucket, on the wall clock or on ticks.

use super::clock::Millis;

#[derive(Clone)]
pub(crate) struct RateLimit {
    per_second: f64,
    burst: f64,
    tokens: f64,
    refilled_at: f64,
}

impl RateLimit {
    /// It starts with a whole burst.
    pub fn new(per_second: f64, burst: u32) -> Self {
        Self {
            per_second,
            burst: burst.into(),
            tokens: burst.into(),
            refilled_at: 0.0,
        }
    }

    /// Its tokens, and when they were counted.
    pub fn level(&self) -> [f64; 2] {
        [self.tokens, self.refilled_at]
    }

    pub fn set_level(&mut self, level: [f64; 2]) {
        [self.tokens, self.refilled_at] = level;
    }

    /// Spends a token, and says whether there was one.
    pub fn take(&mut self, now: Millis) -> bool {
        self.take_at(now, 1000.0)
    }

    /// As [`Self::take`], for a time in other units, such as ticks.
    pub fn take_at(&mut self, now: f64, units_per_second: f64) -> bool {
        let elapsed = (now - self.refilled_at).max(0.0);
        self.refilled_at = now;
        self.tokens = self
            .burst
            .min(self.tokens + elapsed * self.per_second / units_per_second);
        let has_token = self.tokens >= 1.0;
        if has_token {
            self.tokens -= 1.0;
        }
        has_token
    }
}
