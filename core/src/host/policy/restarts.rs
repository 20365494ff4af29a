//! Bounds how often a policy that has died is loaded again.

use serde::{Deserialize, Serialize};

const MAX_IN_A_ROW: u32 = 3;
const MAX_IN_ALL: u32 = 10;
/// This many good calls in a row earn one restart back, so that a rare overrun never ends a long match.
const CALLS_TO_EARN_ONE: u32 = 1000;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Restarts {
    deaths_in_a_row: u32,
    /// Less those that have been earned back.
    deaths_in_all: u32,
    /// Since the last death, or the last restart that was earned back.
    good_calls: u32,
}

impl Restarts {
    /// For a policy of which only its latest run of deaths is known.
    pub fn after(deaths_in_a_row: u32) -> Self {
        Self {
            deaths_in_a_row,
            deaths_in_all: deaths_in_a_row,
            good_calls: 0,
        }
    }

    pub fn note_success(&mut self) {
        self.deaths_in_a_row = 0;
        self.good_calls = self.good_calls.saturating_add(1);
        if self.good_calls >= CALLS_TO_EARN_ONE {
            self.deaths_in_all = self.deaths_in_all.saturating_sub(1);
            self.good_calls = 0;
        }
    }

    pub fn note_death(&mut self) {
        self.deaths_in_a_row = self.deaths_in_a_row.saturating_add(1);
        self.deaths_in_all = self.deaths_in_all.saturating_add(1);
        self.good_calls = 0;
    }

    pub fn are_used_up(&self) -> bool {
        self.deaths_in_a_row > MAX_IN_A_ROW || self.deaths_in_all > MAX_IN_ALL
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The death that uses up the restarts, if one of the first hundred does.
    fn last_death(good_calls_between: u32) -> Option<u32> {
        let mut restarts = Restarts::default();
        (1..=100).find(|_| {
            (0..good_calls_between).for_each(|_| restarts.note_success());
            restarts.note_death();
            restarts.are_used_up()
        })
    }

    #[test]
    fn only_a_policy_that_rarely_dies_is_restarted_for_ever() {
        assert_eq!(
            [0, 1, 999, 1000].map(last_death),
            [Some(4), Some(11), Some(11), None]
        );
    }
}
