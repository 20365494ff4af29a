//! Who makes a seat's move in a turn-based game.

use super::SeatState;
use crate::control::settings::WhenAbsent;
use crate::host::seats::turn::{Mover, Stage, Turn};
use crate::manifest::TurnMode;
use crate::model::{Controller, Millis, Source};

impl SeatState {
    pub fn turn_mut(&mut self) -> Option<&mut Turn> {
        self.occupant.turn.as_deref_mut()
    }

    pub fn is_to_move(&self) -> bool {
        self.occupant.turn.is_some()
    }

    pub fn begin_turn(&mut self, now: Millis) {
        self.occupant.turn = Some(Box::new(Turn::new(now)));
    }

    /// Takes note that its agent is told of its turn, and says whether that is news.
    pub fn announce_turn(&mut self) -> bool {
        self.turn_mut().is_some_and(Turn::announce)
    }

    pub fn end_turn(&mut self) {
        self.occupant.turn = None;
    }

    /// `None` unless a turn-based game waits for the seat.
    pub fn mover(&self) -> Option<Mover> {
        let mover = match self.occupant.turn.as_ref()?.stage() {
            Stage::Controller => self.own_mover().or(self.stand_in()),
            Stage::StandIn => self.stand_in(),
            Stage::DefaultMove => None,
            Stage::Lost => Some(Mover::Nobody),
        };
        Some(mover.unwrap_or(Mover::Game))
    }

    fn own_mover(&self) -> Option<Mover> {
        match self.controller {
            Controller::Agent | Controller::Policy if self.policy().can_play() => {
                Some(Mover::Policy)
            }
            Controller::Agent | Controller::Human => Some(Mover::ByHand),
            Controller::Policy if self.policy().may_change() => Some(Mover::Deploy),
            Controller::Bot => Some(Mover::Bot(Source::Bot)),
            Controller::Policy | Controller::None => None,
        }
    }

    /// The bot never covers for a policy by default, or an empty one would play as well as the bot.
    fn stand_in(&self) -> Option<Mover> {
        let bot_plays = match (self.controller, self.mandate.when_absent()) {
            (Controller::Bot | Controller::None, _) => false,
            (_, WhenAbsent::Bot) => true,
            (Controller::Agent, WhenAbsent::Policy | WhenAbsent::Pause) => {
                !self.policy().can_play()
            }
            (Controller::Policy, _) => self.bot_replaces_policy(),
            (Controller::Agent | Controller::Human, _) => false,
        };
        bot_plays.then_some(Mover::Bot(Source::Fallback))
    }

    /// When the seat loses its move, if the match waits for it and there is a limit.
    pub fn move_deadline(&self, mode: TurnMode) -> Option<Millis> {
        self.occupant.turn.as_ref()?.deadline(self.mover()?, mode)
    }

    pub fn is_out_of_time(&self, mode: TurnMode, now: Millis) -> bool {
        self.move_deadline(mode)
            .is_some_and(|deadline| now >= deadline)
    }
}
