//! Follows the game's list of seats to move.

use crate::host::game::{Game, Guard};
use crate::host::outcomes::Outcomes;
use crate::host::setup::Sides;
use crate::model::{Error, ErrorCode};

pub(crate) struct TurnList {
    /// An intent has been accepted since the list was last followed.
    has_new_move: bool,
    /// By place, as the list was last read: the game waits for the seat, and its team still plays.
    listed: Vec<bool>,
    /// By place: the seat has ended a turn since the list was last followed, even if it is to move again.
    finished: Vec<bool>,
    /// Why the list could not be followed the last time.
    fault: Option<Error>,
    /// The list has a seat whose team is out or has conceded.
    lists_team_that_left: bool,
    /// In a row, the game's steps after which it had not moved on.
    fruitless_steps: usize,
}

impl TurnList {
    pub fn new(seats: usize) -> Self {
        Self {
            has_new_move: false,
            listed: vec![false; seats],
            finished: vec![false; seats],
            fault: None,
            lists_team_that_left: false,
            fruitless_steps: 0,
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
        self.has_new_move = true;
        let before = self.listed.clone();
        // A fault shows again when the list is followed.
        if self.refresh(guard, sides, outcomes).is_ok() {
            let mut places = before.iter().zip(&self.listed);
            let has_passed_turn = places.any(|(was, is)| *was && !is);
            self.finished[place] |= has_passed_turn || !self.listed[place];
        }
    }

    pub fn take_finished(&mut self, place: usize) -> bool {
        std::mem::take(&mut self.finished[place])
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

    pub fn is_listed(&self, place: usize) -> bool {
        self.listed[place]
    }

    pub fn is_empty(&self) -> bool {
        !self.listed.contains(&true)
    }

    /// Asks the game for its list. After a failure, the last list stays.
    pub fn refresh<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        sides: &Sides,
        outcomes: &Outcomes,
    ) -> Result<(), Error> {
        let mut listed = vec![false; self.listed.len()];
        self.lists_team_that_left = false;
        for seat in guard.game().to_move()? {
            let place = sides.place_of(seat).map_err(|error| {
                ErrorCode::GameFailed.because(format_args!(
                    "toMove names an unknown seat: {}",
                    error.message
                ))
            })?;
            if outcomes.has_left(seat.team) {
                self.lists_team_that_left = true;
            } else {
                listed[place] = true;
            }
        }
        self.listed = listed;
        Ok(())
    }

    /// For a game that has stepped. It may take one step to pass over each seat, but no more.
    pub fn note_step(&mut self, has_ticked: bool, waits_for_nobody: bool) -> Result<(), Error> {
        let is_fruitless = waits_for_nobody && (self.lists_team_that_left || !has_ticked);
        self.fruitless_steps = if is_fruitless {
            self.fruitless_steps + 1
        } else {
            0
        };
        if self.fruitless_steps <= self.listed.len() {
            return Ok(());
        }
        Err(ErrorCode::GameFailed.because(if self.lists_team_that_left {
            "toMove keeps naming only seats whose teams are out"
        } else {
            "toMove stays empty, and the game's tick does not rise"
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_that_steps_to_no_effect_fails_after_one_step_for_each_seat() {
        let mut list = TurnList::new(2);
        let results = [false, false, true, false, false, false]
            .map(|has_ticked| list.note_step(has_ticked, true).is_ok());
        assert_eq!(results, [true, true, true, true, true, false]);
    }
}
