//! One turn of one seat: whose move it is, and how long they have.

use serde::{Deserialize, Serialize};

use crate::manifest::TurnMode;
use crate::model::{Millis, Source};

/// Some actions cost nothing, and whoever repeats one must not keep the turn for ever.
const MAX_CALLS: u32 = 256;
/// For the same reason, a whole turn lasts at most as long as this many moves may.
const MAX_CLOCKS: f64 = 10.0;
const LONGEST_DEPLOY_MS: Millis = 30_000.0;

/// Who is to make a seat's move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mover {
    /// Its human or its agent.
    ByHand,
    /// The policy that is being deployed to it.
    Deploy,
    Policy,
    Bot(Source),
    /// The game, with its default move.
    Game,
    /// Nobody is left, so its team forfeits.
    Nobody,
}

impl Mover {
    /// Whether a step can get the move without waiting.
    pub fn is_at_hand(self) -> bool {
        !matches!(self, Self::ByHand | Self::Deploy)
    }
}

/// A move passes down this list whenever a mover makes no valid one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Stage {
    Controller,
    StandIn,
    DefaultMove,
    Lost,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Turn {
    began_at: Millis,
    /// When the clock last started.
    moved_at: Millis,
    /// Since when its clock has stood still, because another seat pauses the match.
    stopped_at: Option<Millis>,
    stage: Stage,
    /// Of all its movers together.
    calls: u32,
    /// Whether the match has paused for its agent since the clock ran out.
    has_paused: bool,
    /// When it first had to wait for a deploy.
    #[serde(skip)]
    deploy_began_at: Option<Millis>,
    /// Whether a wait has told its agent of it.
    #[serde(skip)]
    is_announced: bool,
    /// While a round is under way: who was called, and what has come of that.
    #[serde(skip)]
    call: Option<(Mover, CallOutcome)>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum CallOutcome {
    NoMove,
    /// There was no move, through no fault of the mover.
    Excused,
    Moved,
}

impl Turn {
    pub(super) fn new(now: Millis) -> Self {
        Self {
            began_at: now,
            moved_at: now,
            stopped_at: None,
            stage: Stage::Controller,
            calls: 0,
            has_paused: false,
            deploy_began_at: None,
            is_announced: false,
            call: None,
        }
    }

    pub(super) fn stage(&self) -> Stage {
        self.stage
    }

    /// When `mover` loses the move, if it is one that the match waits for and there is a limit.
    pub(super) fn deadline(&self, mover: Mover, mode: TurnMode) -> Option<Millis> {
        match mover {
            Mover::ByHand if self.stopped_at.is_none() => {
                let clock = 1000.0 * mode.seconds_per_move?;
                Some((self.moved_at + clock).min(self.began_at + MAX_CLOCKS * clock))
            }
            Mover::Deploy => Some(self.deploy_began_at? + LONGEST_DEPLOY_MS),
            _ => None,
        }
    }

    pub fn note_deploy(&mut self, now: Millis) {
        self.deploy_began_at.get_or_insert(now);
    }

    /// Stops its clock, or lets it go on from where it stood.
    pub fn set_stopped(&mut self, is_stopped: bool, now: Millis) {
        if is_stopped {
            self.stopped_at.get_or_insert(now);
        } else if let Some(since) = self.stopped_at.take() {
            *self = self.shifted(now - since);
        }
    }

    /// Says whether this is the first time.
    pub fn announce(&mut self) -> bool {
        !std::mem::replace(&mut self.is_announced, true)
    }

    /// The seat has had an intent accepted.
    pub fn note_move(&mut self, now: Millis) {
        self.moved_at = self.stopped_at.unwrap_or(now);
        self.note_call(CallOutcome::Moved);
    }

    pub fn begin_call(&mut self, mover: Mover) {
        self.call = Some((mover, CallOutcome::NoMove));
    }

    /// The mover that was called keeps the move, even without an accepted intent.
    pub fn excuse_call(&mut self) {
        self.note_call(CallOutcome::Excused);
    }

    fn note_call(&mut self, new: CallOutcome) {
        if let Some((_, outcome)) = &mut self.call
            && new > *outcome
        {
            *outcome = new;
        }
    }

    /// For a seat that is still to move after the round.
    pub fn end_call(&mut self) {
        let Some((mover, outcome)) = self.call.take() else {
            return;
        };
        self.calls = self.calls.saturating_add(1);
        match outcome {
            CallOutcome::NoMove => self.pass_on_from(mover),
            CallOutcome::Excused => {}
            // One lost move costs no more than that move.
            CallOutcome::Moved => (self.stage, self.has_paused) = (Stage::Controller, false),
        }
        let first_stage_with_calls_left = match self.calls / MAX_CALLS {
            0 => Stage::Controller,
            1 => Stage::StandIn,
            2 => Stage::DefaultMove,
            _ => Stage::Lost,
        };
        self.stage = self.stage.max(first_stage_with_calls_left);
    }

    /// Whether it has gone on for so long that its controller gets no more moves.
    pub fn is_overlong(&self, mode: TurnMode, now: Millis) -> bool {
        let longest = mode
            .seconds_per_move
            .map(|seconds| 1000.0 * seconds * MAX_CLOCKS);
        let has_moved = self.moved_at > self.began_at;
        self.calls >= MAX_CALLS
            || (has_moved && longest.is_some_and(|longest| now >= self.began_at + longest))
    }

    pub fn pass_on_from(&mut self, mover: Mover) {
        self.stage = match mover {
            Mover::ByHand | Mover::Deploy | Mover::Policy => Stage::StandIn,
            Mover::Bot(_) => Stage::DefaultMove,
            Mover::Game | Mover::Nobody => Stage::Lost,
        };
    }

    /// For a clock that has run out. An agent that ends a pause by coming back gets a new one.
    pub fn run_out(&mut self, mover: Mover, is_pausing: bool, is_present: bool, now: Millis) {
        if is_pausing {
            self.has_paused = true;
        } else if self.has_paused && is_present {
            *self = Self::new(now);
        } else {
            self.pass_on_from(mover);
        }
    }

    /// The same turn on a clock that is `offset` further on.
    pub fn shifted(self, offset: Millis) -> Self {
        Self {
            began_at: self.began_at + offset,
            moved_at: self.moved_at + offset,
            stopped_at: self.stopped_at.map(|since| since + offset),
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_move_restarts_the_clock_but_a_turn_has_at_most_ten() {
        let mode = TurnMode {
            seconds_per_move: Some(5.0),
        };
        let mut turn = Turn::new(1000.0);
        assert_eq!(turn.deadline(Mover::ByHand, mode), Some(6000.0));
        turn.note_move(4000.0);
        assert_eq!(turn.deadline(Mover::ByHand, mode), Some(9000.0));
        turn.note_move(50_000.0);
        assert_eq!(turn.deadline(Mover::ByHand, mode), Some(51_000.0));
    }

    #[test]
    fn a_mover_that_never_ends_its_turn_loses_it() {
        let mut turn = Turn::new(0.0);
        let mut calls = 0;
        while turn.stage() == Stage::Controller {
            turn.begin_call(Mover::Policy);
            turn.note_move(0.0);
            turn.end_call();
            calls += 1;
        }
        assert_eq!(calls, 256);
    }

    #[test]
    fn a_default_move_gives_the_turn_back_but_not_for_ever() {
        let mut turn = Turn::new(0.0);
        turn.pass_on_from(Mover::ByHand);
        let stages = [1, 255, 512].map(|calls| {
            for _ in 0..calls {
                turn.begin_call(Mover::Game);
                turn.note_move(0.0);
                turn.end_call();
            }
            turn.stage()
        });
        assert_eq!(stages, [Stage::Controller, Stage::StandIn, Stage::Lost]);
    }
}
