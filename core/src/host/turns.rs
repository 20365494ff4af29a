//! What a turn-based match knows of its game's list of seats to move. Each seat keeps its own turn.

use crate::host::game::{Game, Guard};
use crate::host::outcomes::Outcomes;
use crate::host::setup::Sides;
use crate::model::{Error, ErrorCode};

/// A game may pass the turn on for ever without a tick, and a step still has to end.
const MAX_ROUNDS_PER_STEP: u32 = 1024;
/// Policies may hand the turn to and fro for ever, as with an offer that is always declined.
const MAX_POLICY_ROUNDS_PER_TICK: u32 = 4096;

#[derive(Default)]
pub(crate) struct Turns {
    /// An intent has been accepted since the list was last followed.
    has_new_move: bool,
    /// One has been accepted in the round that is under way.
    has_move_in_round: bool,
    /// By place, as the list was last read.
    listed: Vec<bool>,
    /// By place: the seat has ended a turn since the list was last followed, even if it is to move again.
    finished: Vec<bool>,
    /// The places that were called in the first round of this tick.
    openers: Vec<usize>,
    /// The rounds of this tick in which a policy was called.
    policy_rounds: u32,
    /// Why the list could not be followed the last time.
    fault: Option<Error>,
    /// The list has a seat whose team is out or has conceded.
    lists_absent_seat: bool,
    /// In a row, the game's steps after which it had not moved on.
    fruitless_steps: usize,
    /// Since the last step ended.
    rounds: u32,
    was_waiting: bool,
}

impl Turns {
    pub fn new(seats: usize) -> Self {
        Self {
            listed: vec![false; seats],
            finished: vec![false; seats],
            ..Self::default()
        }
    }

    /// For a seat that has had an intent accepted. The list is read at once, since a game that passes the turn
    /// in `apply` may list the same seats again by the end of the round.
    pub fn note_move<G: Game>(
        &mut self,
        place: usize,
        guard: &mut Guard<G>,
        sides: &Sides,
        outcomes: &Outcomes,
    ) {
        (self.has_new_move, self.has_move_in_round) = (true, true);
        let before = self.listed.clone();
        // A fault shows again when the list is followed.
        if let Ok(after) = self.read(guard, sides, outcomes) {
            let has_passed_turn = before.iter().zip(&after).any(|(was, is)| *is && !was);
            self.finished[place] |= has_passed_turn || !after[place];
        }
    }

    pub fn take_finished(&mut self, place: usize) -> bool {
        std::mem::take(&mut self.finished[place])
    }

    pub fn has_move_in_round(&self) -> bool {
        self.has_move_in_round
    }

    pub fn begin_round(&mut self, called: &[usize], calls_policy: bool) {
        self.has_move_in_round = false;
        self.policy_rounds = self.policy_rounds.saturating_add(calls_policy.into());
        if self.openers.is_empty() {
            self.openers = called.into();
        }
    }

    /// Whether this tick has gone on for too long for the policy at `place`. Those who began it are stopped
    /// first, so that a seat does not lose by answering them.
    pub fn has_outlasted(&self, place: usize) -> bool {
        let share = if self.openers.contains(&place) { 1 } else { 2 };
        self.policy_rounds >= share * MAX_POLICY_ROUNDS_PER_TICK
    }

    pub fn take_new_move(&mut self) -> bool {
        std::mem::take(&mut self.has_new_move)
    }

    pub fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    pub fn set_fault(&mut self, fault: Option<Error>) {
        self.fault = fault;
    }

    /// For each place, whether the game waits for it and it still plays.
    pub fn read<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        sides: &Sides,
        outcomes: &Outcomes,
    ) -> Result<Vec<bool>, Error> {
        let mut is_to_move = vec![false; sides.seats().count()];
        self.lists_absent_seat = false;
        for seat in guard.game().to_move()? {
            let place = sides.place_of(seat).map_err(|error| {
                ErrorCode::GameFailed.because(format_args!(
                    "toMove names an unknown seat: {}",
                    error.message
                ))
            })?;
            if outcomes.has_left(seat.team) {
                self.lists_absent_seat = true;
            } else {
                is_to_move[place] = true;
            }
        }
        self.listed.clone_from(&is_to_move);
        Ok(is_to_move)
    }

    /// For a game that has stepped. It may take one step to pass over each of its `seats`, but no more.
    pub fn note_step(
        &mut self,
        has_ticked: bool,
        waits_for_nobody: bool,
        seats: usize,
    ) -> Result<(), Error> {
        (self.rounds, self.policy_rounds) = (0, 0);
        self.openers.clear();
        let is_fruitless = waits_for_nobody && (self.lists_absent_seat || !has_ticked);
        self.fruitless_steps = if is_fruitless {
            self.fruitless_steps + 1
        } else {
            0
        };
        if self.fruitless_steps <= seats {
            return Ok(());
        }
        Err(ErrorCode::GameFailed.because(if self.lists_absent_seat {
            "toMove keeps naming only seats whose teams are out"
        } else {
            "toMove stays empty, and the game's tick does not rise"
        }))
    }

    /// For a round after which somebody is still to move.
    pub fn note_round(&mut self) {
        self.rounds = (self.rounds + 1) % MAX_ROUNDS_PER_STEP;
    }

    /// Whether the last round left its step unfinished.
    pub fn is_within_step(&self) -> bool {
        self.rounds > 0
    }

    /// Takes note of whether the match waits, and says whether it has just stopped doing so.
    pub fn stops_waiting(&mut self, is_waiting: bool) -> bool {
        std::mem::replace(&mut self.was_waiting, is_waiting) && !is_waiting
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_that_steps_to_no_effect_fails_after_one_step_for_each_seat() {
        let mut turns = Turns::new(2);
        let results = [false, false, true, false, false, false]
            .map(|has_ticked| turns.note_step(has_ticked, true, 2).is_ok());
        assert_eq!(results, [true, true, true, true, true, false]);
    }
}
