//! The limits on how long a turn may take.

use super::{Match, Purpose};
use crate::control::events::Warning;
use crate::host::game::Game;
use crate::host::seats::Mover;
use crate::model::Millis;

impl<G: Game> Match<G> {
    /// When seats lose their moves. One that pauses the match does not.
    pub(super) fn move_deadlines(&self) -> impl Iterator<Item = Millis> {
        let mode = self.manifest().control.turns;
        self.seats
            .places()
            .filter(|place| self.pauses.of(*place).is_none())
            .filter_map(move |place| self.seats[place].move_deadline(mode?))
    }

    /// Takes the move from those whose time is up.
    pub(super) fn run_move_clocks(&mut self) {
        let Some(mode) = self.manifest().control.turns else {
            return;
        };
        let now = self.host.clock().now();
        let is_paused = self.pauses.is_paused();
        for place in self.seats.places() {
            let state = &mut self.seats[place];
            let Some(mover) = state.mover() else {
                continue;
            };
            let is_out_of_time = state.is_out_of_time(mode, now);
            if let Some(turn) = state.turn_mut() {
                turn.set_stopped(is_paused && !is_out_of_time, now);
                if mover == Mover::Deploy {
                    turn.note_deploy(now);
                }
            }
            // Nobody comes to move in a determinism check.
            let is_hopeless = matches!(self.purpose, Purpose::Check) && !mover.is_at_hand();
            if !is_hopeless && !is_out_of_time {
                continue;
            }
            self.warn_of_long_turn(place);
            let is_pausing = self.pauses.of(place).is_some();
            let is_present = self.seats.agent_is_present(place, &self.calls);
            if let Some(turn) = self.seats[place].turn_mut() {
                turn.run_out(mover, is_pausing, is_present, now);
            }
        }
    }

    /// The game may have meant these moves as many turns.
    pub(super) fn warn_of_long_turn(&mut self, place: usize) {
        let (mode, now) = (self.manifest().control.turns, self.host.clock().now());
        let turn = self.seats[place].turn_mut();
        let is_overlong = turn
            .zip(mode)
            .is_some_and(|(turn, mode)| turn.is_overlong(mode, now));
        if is_overlong || self.turn_rounds.has_outlasted(place) {
            self.guard.events().warn_once(Warning::LongTurn, || {
                "a seat has lost its move, since its turn went on for too long; if its moves were separate turns, let toMove be empty between them".into()
            });
        }
    }
}
