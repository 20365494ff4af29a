//! How a turn-based match follows its game's turns, and plays a round of them.

use super::Match;
use crate::control::intents::IntentBatch;
use crate::host::game::Game;
use crate::host::reports::SeatToMove;
use crate::host::seats::{Mover, SeatState};
use crate::host::tick::Round;
use crate::model::{Error, ErrorCode, Seat, Source};

impl<G: Game> Match<G> {
    /// The seats that the game waits for, in seat order. It is `invalid` unless the game has turns.
    pub fn to_move(&mut self) -> Result<Vec<SeatToMove>, Error> {
        let mode = self.manifest().control.turns;
        let mode =
            mode.ok_or_else(|| ErrorCode::Invalid.because("the manifest has no control.turns"))?;
        self.change_freely(|_| ());
        if let Some(fault) = self.turn_list.fault() {
            return Err(fault.clone());
        }
        let row = |state: &SeatState| {
            Some(SeatToMove {
                by_hand: state.mover()? == Mover::ByHand,
                seat: state.seat().with_names(self.manifest()),
                deadline: state.move_deadline(mode),
            })
        };
        Ok(self.seats.iter().filter_map(row).collect())
    }

    /// Whether the game waits for the human or the agent of `seat` to move.
    pub fn waits_for(&mut self, seat: Seat) -> Result<bool, Error> {
        self.sides.place_of(seat)?;
        Ok(self
            .to_move()?
            .iter()
            .any(|row| row.by_hand && row.seat.seat() == seat))
    }

    /// In a turn-based game, whether the round that was just finished led to no tick, and another can follow.
    pub fn step_goes_on(&self) -> bool {
        self.turn_rounds.is_within_step() && self.can_tick()
    }

    pub(super) fn is_turn_based(&self) -> bool {
        self.manifest().control.turns.is_some()
    }

    fn waits_for_nobody(&self) -> bool {
        !self.seats.iter().any(SeatState::is_to_move)
    }

    /// Whether a step could do nothing until somebody moves.
    pub(super) fn waits_for_move(&self) -> bool {
        let has_work = |state: &SeatState| {
            state.mover().is_some_and(Mover::is_at_hand) || state.has_due_step(self.tick())
        };
        self.is_turn_based()
            && self.turn_list.fault().is_none()
            && !self.waits_for_nobody()
            && !self.seats.iter().any(has_work)
    }

    /// A fault is kept for the next step, whose caller can be told.
    pub(super) fn update_turns(&mut self) {
        if self.is_turn_based() && !self.is_locked_by_step() {
            let followed = self.follow_turns();
            self.turn_list.set_fault(followed.err());
        }
    }

    /// Begins and ends turns as the game's list says, and draws the consequences of any new move.
    fn follow_turns(&mut self) -> Result<(), Error> {
        if !self.is_running() || self.start.is_held() {
            self.seats.iter_mut().for_each(SeatState::end_turn);
            return Ok(());
        }
        self.turn_list
            .refresh(&mut self.guard, &self.sides, &self.outcomes)?;
        for place in self.seats.places() {
            let has_finished =
                self.turn_list.take_finished(place) || !self.turn_list.is_listed(place);
            if self.seats[place].is_to_move() && has_finished {
                self.records
                    .note_round(place, &self.seats[place], self.guard.tick());
                self.seats[place].end_turn();
            }
        }
        if self.turn_list.take_new_move() {
            // With nobody to move a step follows, which may have work to do before the end.
            if !self.turn_list.is_empty() {
                self.read_outcomes()?;
            }
            self.show_change();
        }
        for place in self.seats.places() {
            let state = &mut self.seats[place];
            if self.turn_list.is_listed(place)
                && !state.is_to_move()
                && !self.outcomes.is_out(state.seat().team)
            {
                state.begin_turn(self.host.clock().now());
                if state.mover() == Some(Mover::ByHand) {
                    self.emit_status(place);
                }
            }
        }
        Ok(())
    }

    /// A game that sleeps until the host needs it has to learn that there is something to step.
    pub(super) fn announce_turn_work(&mut self, has_just_stepped: bool) {
        if !self.is_turn_based() || !self.is_live() || self.host.config().event_loop {
            return;
        }
        let can_tick = self.can_tick();
        if self.turn_rounds.stops_waiting(!can_tick) || (has_just_stepped && can_tick) {
            self.mailbox.request_poll();
        }
    }

    /// Calls the movers that need no waiting for. As in any round, all observe before any acts.
    pub(super) fn begin_turn_round(&mut self, kept_here: usize) -> Round {
        let (mut called, mut defaulted) = (Vec::new(), Vec::new());
        for place in self
            .seats
            .places()
            .filter(|_| self.turn_list.fault().is_none())
        {
            let state = &mut self.seats[place];
            state.warn_of_unused_policy(&mut self.guard);
            if state.mover() == Some(Mover::Policy)
                && self.turn_rounds.has_outlasted(place)
                && let Some(turn) = state.turn_mut()
            {
                turn.pass_on_from(Mover::Policy);
            }
            let Some(mover) = state.mover().filter(|mover| mover.is_at_hand()) else {
                continue;
            };
            if let Some(turn) = state.turn_mut() {
                turn.begin_call(mover);
            }
            called.push(place);
            if mover == Mover::Game
                && let Ok(intents) = self.guard.default_move(state.seat())
            {
                defaulted.push((place, IntentBatch::of_any_length(intents)));
            }
        }
        let calls_policy = called.iter().any(|place| self.seats[*place].policy_plays());
        self.turn_rounds.begin_round(&called, calls_policy);
        let round = self.start_policies(&called, kept_here, None);
        self.play_bots(&called);
        for (place, intents) in defaulted {
            self.submit(place, &intents, Source::Fallback);
        }
        round
    }

    /// Passes on the turns in which no valid move was made. Says whether the game is to step now.
    pub(super) fn finish_turn_round(&mut self) -> Result<bool, Error> {
        self.follow_turns()?;
        self.forfeit_failed_policies()?;
        let mut losers = Vec::new();
        let mut is_anyone_trying = false;
        for place in self.seats.places() {
            if let Some(turn) = self.seats[place].turn_mut() {
                turn.end_call();
                self.warn_of_long_turn(place);
            }
            match self.seats[place].mover() {
                Some(Mover::Nobody) => losers.push(self.seats[place].seat().team),
                Some(mover) => is_anyone_trying |= mover.is_at_hand(),
                None => {}
            }
        }
        // Those who fail in the same turn fail together, so that drawing it out wins nothing.
        if !losers.is_empty() && !is_anyone_trying {
            self.concede_for(&losers)?;
        }
        self.follow_turns()?;
        self.turn_rounds.end_round();
        Ok(self.is_running() && self.waits_for_nobody())
    }

    /// For a game that has stepped from the tick `before`.
    pub(super) fn follow_step(&mut self, before: u64) -> Result<(), Error> {
        self.follow_turns()?;
        let waits_for_nobody = self.is_running() && self.waits_for_nobody();
        self.turn_rounds.end_tick();
        self.turn_list
            .note_step(self.tick() > before, waits_for_nobody)
    }

    /// Takes out teams for which nobody could move. Where the game cannot, the match ends.
    fn concede_for(&mut self, losers: &[usize]) -> Result<(), Error> {
        if self.recorder.is_persistent() {
            return Err(ErrorCode::GameFailed.because(
                "a seat has made no valid move, and a persistent match needs defaultMove for that",
            ));
        }
        // If everyone has failed, seat order must not make a winner of the last to forfeit.
        let is_anyone_left = self
            .sides
            .teams()
            .iter()
            .any(|team| !losers.contains(team) && !self.outcomes.has_left(*team));
        let is_alone = self.sides.groups().len() == 1;
        if self.guard.game().can_forfeit() && (is_anyone_left || is_alone) {
            return losers.iter().try_for_each(|team| self.take_out(*team));
        }
        self.outcomes
            .end_against(self.guard.game(), &self.sides, losers)?;
        self.conclude_early();
        Ok(())
    }
}
