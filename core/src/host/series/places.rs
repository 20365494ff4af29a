//! How entrants compare in one game, in which each may have played several sides.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::played::SideEnd;
use crate::model::Outcome;

/// The places of one entrant's sides. The lowest is the best.
#[derive(Default)]
pub(super) struct Places {
    places: Vec<u32>,
    /// On any of its sides.
    has_failed: bool,
}

impl Places {
    /// `lineup` has the entrant of each of `sides`.
    pub fn by_entrant(lineup: &[usize], sides: &[SideEnd]) -> BTreeMap<usize, Self> {
        let mut entrants = BTreeMap::<usize, Self>::new();
        for (entrant, side) in lineup.iter().zip(sides) {
            let own = entrants.entry(*entrant).or_default();
            own.places.push(side.rank);
            own.has_failed |= side.failure.is_some();
        }
        entrants
    }

    /// For a game with one side, where the outcome stands for a place.
    pub fn alone(side: &SideEnd) -> Self {
        Self {
            places: vec![side.outcome as u32],
            has_failed: side.failure.is_some(),
        }
    }

    /// Every side of one is held against every side of the other, since the best alone would reward luck.
    pub fn against(&self, other: &Self) -> Outcome {
        let ahead = |own: &Self, other: &Self| -> usize {
            let behind = |place: &u32| other.places.iter().filter(|theirs| place < *theirs).count();
            own.places.iter().map(behind).sum()
        };
        let order = match (self.has_failed, other.has_failed) {
            (false, false) => ahead(self, other).cmp(&ahead(other, self)),
            (own, theirs) => theirs.cmp(&own),
        };
        match order {
            Ordering::Greater => Outcome::Win,
            Ordering::Equal => Outcome::Draw,
            Ordering::Less => Outcome::Loss,
        }
    }
}

/// Each entrant's outcome. Where entrants share out the sides, it is their worst against another.
pub(super) fn outcomes_by_entrant(lineup: &[usize], sides: &[SideEnd]) -> Vec<(usize, Outcome)> {
    let entrants = Places::by_entrant(lineup, sides);
    if entrants.len() == sides.len() {
        let outcomes = sides.iter().map(|side| side.outcome);
        return lineup.iter().copied().zip(outcomes).collect();
    }
    let outcome_of = |(entrant, own): (&usize, &Places)| {
        let others = entrants.iter().filter(|(other, _)| *other != entrant);
        let outcomes = others.map(|(_, other)| own.against(other));
        let worst = outcomes.max_by_key(|outcome| *outcome as u8);
        (
            *entrant,
            worst.filter(|_| !own.has_failed).unwrap_or(Outcome::Loss),
        )
    };
    entrants.iter().map(outcome_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Outcome::{Draw, Loss, Win};
    use crate::sandbox::PolicyCode;

    /// Two entrants take the sides in turn. Those at `failed` have failed.
    fn outcomes(ranks: &[u32], failed: &[usize]) -> Vec<Outcome> {
        let side = |(position, rank): (usize, &u32)| SideEnd {
            outcome: Draw,
            rank: *rank,
            failure: failed
                .contains(&position)
                .then(|| PolicyCode::Threw.because("no")),
            policies: Vec::new(),
        };
        let sides: Vec<_> = ranks.iter().enumerate().map(side).collect();
        let lineup: Vec<_> = (0..sides.len()).map(|side| side % 2).collect();
        let outcomes = outcomes_by_entrant(&lineup, &sides).into_iter();
        outcomes.map(|(_, outcome)| outcome).collect()
    }

    #[test]
    fn all_sides_of_an_entrant_count_and_one_that_fails_loses_the_game() {
        assert_eq!(outcomes(&[1, 2, 2, 2], &[]), [Win, Loss]);
        assert_eq!(outcomes(&[1, 2, 4, 3], &[]), [Draw, Draw]);
        assert_eq!(outcomes(&[1, 2, 5, 3, 6, 4], &[]), [Loss, Win]);
        assert_eq!(outcomes(&[1, 2, 4, 2], &[2]), [Loss, Win]);
        assert_eq!(outcomes(&[1, 3, 1, 3], &[1, 3]), [Win, Loss]);
        assert_eq!(outcomes(&[1, 3, 3, 2], &[1, 2]), [Loss, Loss]);
    }
}
