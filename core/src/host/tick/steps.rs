//! The state of a match's stepping.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::pacing::Pacing;
use super::round::Round;
use crate::control::events::{Channel, Warning};
use crate::host::game::{Game, Guard};
use crate::host::setup::RoundDeadline;
use crate::model::{Bounded, Error, ErrorCode};

/// After this many in a row, a match that is declared to be on the clock is halted.
const MAX_FAILED_STEPS: u32 = 10;

pub(crate) struct Steps {
    /// While a step has begun and is not finished.
    round: Option<Round>,
    has_begun_any: bool,
    /// The game's own step failed, so this tick has had its round already.
    must_repeat: bool,
    /// Since the last step that went well.
    failures: u32,
    /// The game's tick did not rise in the last step.
    is_stuck: bool,
    is_halted: bool,
    pacing: Pacing,
    round_deadline: Option<RoundDeadline>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSteps {
    has_begun_any: bool,
    must_repeat: bool,
    round_deadline_ms: Option<f64>,
}

impl Steps {
    /// `is_on_clock` is what the game has declared, if anything.
    pub fn new(is_on_clock: Option<bool>) -> Self {
        Self {
            round: None,
            has_begun_any: false,
            must_repeat: false,
            failures: 0,
            is_stuck: false,
            is_halted: false,
            pacing: Pacing::new(is_on_clock),
            round_deadline: None,
        }
    }

    pub fn save(&self) -> SavedSteps {
        SavedSteps {
            has_begun_any: self.has_begun_any,
            must_repeat: self.must_repeat,
            round_deadline_ms: self.round_deadline.map(Bounded::get),
        }
    }

    pub fn put_back(&mut self, saved: &SavedSteps) -> Result<(), Error> {
        self.has_begun_any = saved.has_begun_any;
        self.must_repeat = saved.must_repeat;
        self.round_deadline = saved
            .round_deadline_ms
            .map(RoundDeadline::new)
            .transpose()?;
        Ok(())
    }

    pub fn pacing(&mut self) -> &mut Pacing {
        &mut self.pacing
    }

    /// `is_lockstep` says that the results must not depend on the machine, unless the game declares otherwise.
    pub fn is_on_clock(&self, is_lockstep: bool, tick_rate: f64) -> bool {
        let seems_so = || !is_lockstep && self.pacing.rests_between_steps(tick_rate);
        self.round_deadline.is_some() || self.pacing.declared().unwrap_or_else(seems_so)
    }

    pub fn set_round_deadline(&mut self, deadline: Option<RoundDeadline>) {
        self.round_deadline = deadline;
    }

    /// The deadline of a step that begins now, if the game has set one.
    pub fn deadline_from_now(&self) -> Option<Instant> {
        let millis = self.round_deadline?.get();
        Some(Instant::now() + Duration::from_secs_f64(millis / 1000.0))
    }

    pub fn round(&self) -> Option<&Round> {
        self.round.as_ref()
    }

    pub fn is_under_way(&self) -> bool {
        self.round.is_some()
    }

    pub fn has_begun_any(&self) -> bool {
        self.has_begun_any
    }

    /// Takes note that a tick is played, and says whether it has a round. One comes every `period` ticks.
    pub fn begin_tick(&mut self, tick: u64, period: u64) -> bool {
        self.has_begun_any = true;
        tick.is_multiple_of(period) && !self.must_repeat
    }

    pub fn set_round(&mut self, round: Round) {
        self.round = Some(round);
    }

    pub fn take_round(&mut self) -> Result<Round, Error> {
        self.round
            .take()
            .ok_or_else(|| ErrorCode::Invalid.because("no step has begun"))
    }

    pub fn step_game<G: Game>(&mut self, guard: &mut Guard<G>) -> Result<(), Error> {
        let before = guard.tick();
        let stepped = guard.step();
        self.must_repeat = stepped.is_err();
        stepped?;
        let after = guard.tick();
        self.is_stuck = after <= before;
        if self.is_stuck {
            guard.events().warn_once(Warning::TickStuck, || {
                format!("the game's tick was {before} before a step and is {after} after it; rounds, waits and replays need it to rise")
            });
        }
        Ok(())
    }

    /// For a step that went well, and for a restore.
    pub fn forget_failures(&mut self) {
        self.failures = 0;
        self.must_repeat = false;
    }

    /// Traces the failure, and says whether the match must be halted. On the clock the caller is a
    /// timer, which would try again for ever and tell nobody.
    pub fn note_failure<G: Game>(&mut self, guard: &mut Guard<G>, error: &Error) -> bool {
        guard.trace_error(Channel::Step, error.clone());
        self.failures = self.failures.saturating_add(1);
        let must_halt = self.failures >= MAX_FAILED_STEPS && self.pacing.declared() == Some(true);
        if must_halt {
            guard.events().warn_once(Warning::MatchHalted, || {
                format!(
                    "the match was halted, since {MAX_FAILED_STEPS} steps in a row failed: {}",
                    error.message
                )
            });
        }
        must_halt
    }

    /// Whether the last step did not move the game on.
    pub fn is_stalled(&self) -> bool {
        self.failures > 0 || self.is_stuck
    }

    pub fn halt(&mut self) {
        self.is_halted = true;
    }

    pub fn is_halted(&self) -> bool {
        self.is_halted
    }

    pub fn require_not_halted(&self) -> Result<(), Error> {
        if self.is_halted {
            Err(ErrorCode::Forbidden.because("the match was halted"))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::fixtures::Duel;

    #[test]
    fn a_tick_whose_step_failed_has_no_second_round() {
        let (mut guard, mut steps) = (Duel::new().guard, Steps::new(None));
        assert!(steps.begin_tick(0, 2));
        guard.game().fails_to_step = true;
        assert!(steps.step_game(&mut guard).is_err());
        assert!(!steps.begin_tick(0, 2));

        guard.game().fails_to_step = false;
        steps.step_game(&mut guard).unwrap();
        assert!(!steps.begin_tick(1, 2));
        assert!(steps.begin_tick(2, 2));
    }

    #[test]
    fn ten_failures_in_a_row_halt_only_a_match_that_is_declared_on_the_clock() {
        let mut guard = Duel::new().guard;
        let error = ErrorCode::Internal.because("the step failed");
        for (declared, halts) in [(Some(true), true), (Some(false), false), (None, false)] {
            let mut steps = Steps::new(declared);
            steps.note_failure(&mut guard, &error);
            steps.forget_failures();
            for _ in 0..9 {
                assert!(!steps.note_failure(&mut guard, &error));
            }
            assert_eq!(steps.note_failure(&mut guard, &error), halts);
        }
    }
}
