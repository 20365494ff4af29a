//! Tells whether a match runs on the clock, or as fast as it can.
//!
//! Only the second kind waits for a policy to restart, which keeps its result the same on every run.

use std::time::{Duration, Instant};

/// A game that rests between steps for this share of the game time is following a clock.
const LEAST_RESTING_SHARE: f64 = 0.25;

pub(crate) struct Pacing {
    /// What the game has said, if anything.
    declared: Option<bool>,
    /// When a step last gave control back to the game.
    left_at: Option<Instant>,
    /// All the time that has passed outside steps since the first.
    rested: Duration,
    steps: u64,
}

impl Pacing {
    pub fn new(declared: Option<bool>) -> Self {
        Self {
            declared,
            left_at: None,
            rested: Duration::ZERO,
            steps: 0,
        }
    }

    pub fn declared(&self) -> Option<bool> {
        self.declared
    }

    pub fn declare(&mut self, is_on_clock: bool) {
        self.declared = Some(is_on_clock);
    }

    /// The game has called to begin or to finish a step.
    pub fn enter(&mut self) {
        if let Some(left_at) = self.left_at.take() {
            self.rested += left_at.elapsed();
        }
    }

    /// The game gets control back.
    pub fn leave(&mut self) {
        if self.declared.is_none() {
            self.left_at = Some(Instant::now());
        }
    }

    pub fn count_step(&mut self) {
        self.steps += 1;
    }

    pub fn rests_between_steps(&self, tick_rate: f64) -> bool {
        self.rested.as_secs_f64() > LEAST_RESTING_SHARE * self.steps as f64 / tick_rate
    }
}
