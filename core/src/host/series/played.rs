//! What one game of a series leaves, and the rules that make a result of it.

use std::sync::Arc;

use crate::control::policy::PolicyStats;
use crate::data::Tape;
use crate::host::played::PlayedGame;
use crate::host::replay::RecordedReplay;
use crate::model::{Outcome, Seat};
use crate::sandbox::PolicyError;

pub(crate) enum GameEnd {
    Played(Box<PlayedOut>),
    /// The host failed a policy, so the game says nothing about its entrants.
    HostFault(PolicyError),
    /// The series had no more time for it.
    OutOfTime,
}

pub(crate) struct PlayedOut {
    pub ticks: u64,
    /// It was not stopped at the limit on ticks.
    pub finished: bool,
    pub sides: Vec<SideEnd>,
    /// `{match, sides}`, as the game's recorder gave it.
    pub metrics: Tape,
    /// Only if it was asked for.
    pub replay: Option<Arc<RecordedReplay>>,
    /// The reviewed seat's side of the game, if there is such a seat.
    pub review: Option<PlayedGame>,
}

pub(crate) struct SideEnd {
    /// Never `Running`.
    pub outcome: Outcome,
    /// From 1.
    pub rank: u32,
    /// Why one of its policies could not play on.
    pub failure: Option<PolicyError>,
    pub policies: Vec<(Seat, PolicyStats)>,
}

impl SideEnd {
    /// Puts the sides that have failed behind all others, whatever the game made of them.
    pub fn demote_failed(sides: &mut [Self]) {
        if sides.iter().all(|side| side.failure.is_none()) {
            return;
        }
        let key = |side: &Self| side.failure.as_ref().map_or(side.rank, |_| u32::MAX);
        let keys: Vec<u32> = sides.iter().map(key).collect();
        let count_of = |is_counted: &dyn Fn(u32) -> bool| {
            keys.iter().filter(|key| is_counted(**key)).count() as u32
        };
        for (side, &own) in sides.iter_mut().zip(&keys) {
            side.rank = 1 + count_of(&|other| other < own);
            side.outcome = match side.outcome {
                _ if side.failure.is_some() => Outcome::Loss,
                _ if side.rank == 1 && count_of(&|other| other == own) == 1 => Outcome::Win,
                Outcome::Loss if side.rank == 1 => Outcome::Draw,
                outcome => outcome,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Outcome::{Draw, Loss, Win};
    use crate::sandbox::PolicyCode;

    fn demoted(given: &[(Outcome, u32, bool)]) -> Vec<(Outcome, u32)> {
        let side = |&(outcome, rank, has_failed): &(Outcome, u32, bool)| SideEnd {
            outcome,
            rank,
            failure: has_failed.then(|| PolicyCode::Threw.because("no")),
            policies: Vec::new(),
        };
        let mut sides: Vec<_> = given.iter().map(side).collect();
        SideEnd::demote_failed(&mut sides);
        sides.iter().map(|side| (side.outcome, side.rank)).collect()
    }

    #[test]
    fn a_side_that_fails_loses_and_the_best_of_the_rest_wins() {
        let lone_winner = [(Win, 1, true), (Loss, 2, false), (Loss, 3, false)];
        assert_eq!(demoted(&lone_winner), [(Loss, 3), (Win, 1), (Loss, 2)]);
        let tie = [(Win, 1, true), (Loss, 2, false), (Loss, 2, false)];
        assert_eq!(demoted(&tie), [(Loss, 3), (Draw, 1), (Draw, 1)]);
        assert_eq!(demoted(&[(Win, 1, true), (Loss, 2, true)]), [(Loss, 1); 2]);
        assert_eq!(demoted(&[(Loss, 1, false)]), [(Loss, 1)]);
    }
}
