//! Turns scores into ranks. Allies share theirs.

use crate::host::setup::Sides;
use crate::model::{Outcome, Standing};

/// Ranks the groups by their best score, lowest first, and gives each team's rank. Ties share a rank and
/// the next skips: 1, 2, 2, 4.
pub(super) fn ranks(sides: &Sides, score: impl Fn(usize) -> u64) -> Vec<u32> {
    let best_of =
        |(_, members): &(String, Vec<usize>)| members.iter().map(|team| score(*team)).min();
    let best: Vec<Option<u64>> = sides.groups().iter().map(best_of).collect();
    let mut sorted = best.clone();
    sorted.sort_unstable();
    let rank = |team: &usize| {
        1 + sorted.partition_point(|other| *other < best[sides.group_of(*team)]) as u32
    };
    sides.teams().iter().map(rank).collect()
}

pub(super) fn standings(
    sides: &Sides,
    outcome: impl Fn(usize) -> Outcome,
    ranks: Vec<u32>,
) -> Vec<Standing> {
    let standing = |(&team, rank)| Standing {
        team,
        outcome: outcome(team),
        rank,
    };
    sides.teams().iter().zip(ranks).map(standing).collect()
}

pub(super) fn standings_by_outcome(
    sides: &Sides,
    outcome: impl Fn(usize) -> Outcome,
) -> Vec<Standing> {
    standings(sides, &outcome, ranks(sides, |team| outcome(team) as u64))
}

/// Whether ranks that the game gave, one for each team, are what [`ranks`] would make of them.
pub(super) fn keep_the_rules(sides: &Sides, given: &[u32]) -> bool {
    let given_to = |team| given[sides.teams().partition_point(|other| *other < team)].into();
    given == ranks(sides, given_to)
}
