//! A result with which the game ends a match early.

use std::collections::{HashMap, HashSet};

use super::ranks::{ranks, standings, standings_by_outcome};
use crate::host::setup::Sides;
use crate::model::{Bounded, Error, ErrorCode, Outcome, Standing, bounded};

bounded! {
    /// Where a side finished, from 1.
    pub struct Placement(u64) = 1..=u32::MAX as u64;
}

/// A team, or all the teams of an alliance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Side {
    /// A position in `manifest.teams`.
    Team(usize),
    /// An alliance's id.
    Alliance(String),
}

/// How a match ends. A list must cover every team, and agree between allies and with final outcomes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum MatchResult {
    /// The teams that still play draw.
    Draw,
    /// Each side wins, draws or loses.
    Outcomes(Vec<(Side, Outcome)>),
    /// The best placement wins, or draws if it is shared. The others lose.
    Placements(Vec<(Side, Placement)>),
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    ErrorCode::Invalid.because(reason)
}

/// The value of each of [`Sides::groups`].
fn by_group<T: Copy + PartialEq>(sides: &Sides, given: &[(Side, T)]) -> Result<Vec<T>, Error> {
    let alliances: HashMap<&str, &[usize]> = sides
        .groups()
        .iter()
        .map(|(id, teams)| (id.as_str(), teams.as_slice()))
        .collect();
    let mut values = vec![None; sides.groups().len()];
    let mut covered = HashSet::<usize>::new();
    for (side, value) in given {
        let teams = match side {
            Side::Team(team) => sides
                .position_of(*team)
                .map(|_| std::slice::from_ref(team))?,
            Side::Alliance(id) => alliances.get(id.as_str()).ok_or_else(|| {
                invalid(format_args!("{id:?} is no team or alliance of this match"))
            })?,
        };
        let earlier = values[sides.group_of(teams[0])].replace(*value);
        if earlier.is_some_and(|earlier| earlier != *value) {
            return Err(invalid("allies must get the same result"));
        }
        covered.extend(teams);
    }
    if sides.teams().iter().any(|team| !covered.contains(team)) {
        return Err(invalid("the result must cover every team"));
    }
    Ok(values.into_iter().flatten().collect())
}

impl MatchResult {
    /// `so_far` gives each team's outcome before this result.
    pub(super) fn standings(
        &self,
        sides: &Sides,
        so_far: impl Fn(usize) -> Outcome,
    ) -> Result<Vec<Standing>, Error> {
        match self {
            Self::Draw => Ok(standings_by_outcome(sides, |team| match so_far(team) {
                Outcome::Running => Outcome::Draw,
                outcome => outcome,
            })),
            Self::Outcomes(given) => {
                if given
                    .iter()
                    .any(|(_, outcome)| *outcome == Outcome::Running)
                {
                    return Err(invalid("an outcome must be win, draw or loss"));
                }
                let outcomes = by_group(sides, given)?;
                Ok(standings_by_outcome(sides, |team| {
                    outcomes[sides.group_of(team)]
                }))
            }
            Self::Placements(given) => Ok(standings_by_placement(sides, &by_group(sides, given)?)),
        }
    }
}

fn standings_by_placement(sides: &Sides, placements: &[Placement]) -> Vec<Standing> {
    let placement = |team| placements[sides.group_of(team)].get();
    let best = placements.iter().map(|placement| placement.get()).min();
    let is_shared = placements
        .iter()
        .filter(|placement| Some(placement.get()) == best)
        .count()
        > 1;
    let of_the_best = if is_shared {
        Outcome::Draw
    } else {
        Outcome::Win
    };
    let outcome = |team| {
        if Some(placement(team)) == best {
            of_the_best
        } else {
            Outcome::Loss
        }
    };
    standings(sides, outcome, ranks(sides, placement))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::arena;
    use Outcome::{Draw, Loss, Running, Win};

    /// Red and green are allied against blue.
    fn allied() -> Sides {
        let alliances = vec![("pact".into(), vec![0, 2]), ("blue".into(), vec![1])];
        Sides::new(&arena(), 1, None, vec![0, 1, 2], Some(alliances)).unwrap()
    }

    fn ends(result: MatchResult, sides: &Sides) -> Result<Vec<(Outcome, u32)>, String> {
        let standings = result
            .standings(sides, |_| Running)
            .map_err(|error| error.message)?;
        Ok(standings
            .iter()
            .map(|standing| (standing.outcome, standing.rank))
            .collect())
    }

    #[test]
    fn a_shared_best_placement_is_a_draw_and_the_next_rank_skips() {
        let sides = Sides::new(&arena(), 1, None, vec![0, 1, 2], None).unwrap();
        let placed = [(0, 5), (1, 9), (2, 5)]
            .map(|(team, at)| (Side::Team(team), Placement::new(at).unwrap()));
        assert_eq!(
            ends(MatchResult::Placements(placed.into()), &sides).unwrap(),
            [(Draw, 1), (Loss, 3), (Draw, 1)]
        );
    }

    #[test]
    fn outcomes_cover_every_team_and_agree_between_allies() {
        let end = |given: &[(Side, Outcome)]| ends(MatchResult::Outcomes(given.into()), &allied());
        let (pact, blue) = (Side::Alliance("pact".into()), (Side::Team(1), Loss));
        assert_eq!(
            end(&[(pact.clone(), Win), blue.clone()]).unwrap(),
            [(Win, 1), (Loss, 2), (Win, 1)]
        );
        assert_eq!(
            end(&[(Side::Team(0), Win), blue.clone()]).unwrap_err(),
            "the result must cover every team"
        );
        assert_eq!(
            end(&[(pact.clone(), Win), (Side::Team(2), Draw)]).unwrap_err(),
            "allies must get the same result"
        );
        assert!(end(&[(pact, Running), blue]).is_err());
    }
}
