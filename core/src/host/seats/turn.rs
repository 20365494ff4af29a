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

/// A turn passes down this list whenever a mover makes no valid move.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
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
    stage: Stage,
    /// In this stage.
    calls: u32,
    /// Whether the match has paused for its agent since the clock ran out.
    has_paused: bool,
    /// While a round is under way: who was called, and whether that needs no other mover.
    #[serde(skip)]
    call: Option<(Mover, bool)>,
}

impl Turn {
    pub(super) fn new(now: Millis) -> Self {
        Self {
            began_at: now,
            moved_at: now,
            stage: Stage::Controller,
            calls: 0,
            has_paused: false,
            call: None,
        }
    }

    pub(super) fn stage(&self) -> Stage {
        self.stage
    }

    /// When `mover` loses the move, if it is one that the match waits for and there is a limit.
    pub(super) fn deadline(&self, mover: Mover, mode: TurnMode) -> Option<Millis> {
        match mover {
            Mover::ByHand => {
                let clock = 1000.0 * mode.seconds_per_move?;
                Some((self.moved_at + clock).min(self.began_at + MAX_CLOCKS * clock))
            }
            Mover::Deploy => Some(self.began_at + LONGEST_DEPLOY_MS),
            _ => None,
        }
    }

    /// The seat has had an intent accepted.
    pub fn note_move(&mut self, now: Millis) {
        self.moved_at = now;
        self.excuse_call();
    }

    pub fn begin_call(&mut self, mover: Mover) {
        self.call = Some((mover, false));
    }

    /// The mover that was called keeps the turn, even without an accepted intent.
    pub fn excuse_call(&mut self) {
        if let Some((_, keeps_turn)) = &mut self.call {
            *keeps_turn = true;
        }
    }

    /// For a seat that is still to move after the round.
    pub fn end_call(&mut self) {
        let Some((mover, keeps_turn)) = self.call.take() else {
            return;
        };
        self.calls = self.calls.saturating_add(1);
        if !keeps_turn || self.calls >= MAX_CALLS {
            self.pass_on_from(mover);
        }
    }

    pub fn pass_on_from(&mut self, mover: Mover) {
        self.calls = 0;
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
}
