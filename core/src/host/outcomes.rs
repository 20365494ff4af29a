//! How each team stands, and the ways in which a match ends.

use std::collections::{HashMap, HashSet};

use super::args::Arg;
use super::sides::Sides;
use super::{
    Channel, Controller, Error, ErrorCode, Event, Game, Match, Outcome, Seat, Standing,
    WhenPolicyFails,
};
use crate::data::{Emit, Map, Tape, Value};
use crate::manifest::Manifest;

/// By manifest team; `None` for those that do not take part.
#[derive(Clone)]
pub(super) struct Outcomes(Vec<Option<Outcome>>);

impl Outcomes {
    pub fn new(manifest: &Manifest, teams: &[usize]) -> Self {
        let mut outcomes = vec![None; manifest.teams.len()];
        teams
            .iter()
            .for_each(|team| outcomes[*team] = Some(Outcome::Running));
        Self(outcomes)
    }

    pub fn of(&self, team: usize) -> Outcome {
        self.0[team].unwrap_or(Outcome::Running)
    }

    pub fn is_out(&self, team: usize) -> bool {
        self.0[team] != Some(Outcome::Running)
    }

    pub fn are_final(&self) -> bool {
        !self.0.contains(&Some(Outcome::Running))
    }

    /// Asks the game about the teams that still play. A final outcome sticks.
    pub fn read(&mut self, game: &mut impl Game) -> Result<(), Error> {
        for (team, outcome) in self
            .0
            .iter_mut()
            .enumerate()
            .filter(|(_, outcome)| **outcome == Some(Outcome::Running))
        {
            *outcome = Some(game.outcome(team)?);
        }
        Ok(())
    }

    /// By team name.
    pub fn to_tape(&self, manifest: &Manifest) -> Tape {
        Map(manifest.teams.iter().zip(self.0.iter().copied()).collect()).to_tape()
    }
}

/// Ranks the groups by their best score, lowest first. Ties share a rank and the next skips: 1, 2, 2, 4.
fn ranks(sides: &Sides, score: impl Fn(usize) -> u64) -> Vec<u32> {
    let best: Vec<Option<u64>> = sides
        .groups
        .iter()
        .map(|(_, members)| members.iter().map(|team| score(*team)).min())
        .collect();
    let mut sorted = best.clone();
    sorted.sort_unstable();
    let rank = |team: &usize| {
        1 + sorted.partition_point(|other| *other < best[sides.group_of(*team)]) as u32
    };
    sides.teams.iter().map(rank).collect()
}

fn standings(sides: &Sides, outcome: impl Fn(usize) -> Outcome, ranks: Vec<u32>) -> Vec<Standing> {
    sides
        .teams
        .iter()
        .zip(ranks)
        .map(|(team, rank)| Standing {
            team: *team,
            outcome: outcome(*team),
            rank,
        })
        .collect()
}

fn by_outcome(sides: &Sides, outcome: impl Fn(usize) -> Outcome) -> Vec<Standing> {
    standings(sides, &outcome, ranks(sides, |team| outcome(team) as u64))
}

fn invalid(reason: &str) -> Error {
    ErrorCode::Invalid.because(reason)
}

/// The standings that a map of teams and alliances declares.
fn declared(manifest: &Manifest, sides: &Sides, map: &Arg<'_>) -> Result<Vec<Standing>, Error> {
    const FINAL: [Outcome; 3] = [Outcome::Win, Outcome::Draw, Outcome::Loss];
    let entries = map.entries()?;
    let by_placement = entries
        .first()
        .is_some_and(|(_, given)| given.raw().and_then(Value::as_f64).is_some());
    let (mut scores, mut covered) = (vec![None; sides.groups.len()], HashSet::new());
    let groups: HashMap<&str, &[usize]> = sides
        .groups
        .iter()
        .map(|(id, members)| (id.as_str(), &members[..]))
        .collect();
    for (key, given) in entries {
        let position = manifest
            .teams
            .get_index_of(key)
            .and_then(|team| sides.teams.binary_search(&team).ok());
        let named = groups
            .get(key)
            .copied()
            .or(position.map(|position| &sides.teams[position..=position]));
        let named = named.ok_or_else(|| {
            ErrorCode::Invalid.because(format_args!("{key:?} is no team or alliance of this match"))
        })?;
        let score = if by_placement {
            given.int(1..=u32::MAX.into())?
        } else {
            given.word_among(&FINAL)? as u64
        };
        if scores[sides.group_of(named[0])]
            .replace(score)
            .is_some_and(|earlier| earlier != score)
        {
            return Err(invalid("allies must get the same result"));
        }
        covered.extend(named.iter().copied());
    }
    if !sides.teams.iter().all(|team| covered.contains(team)) {
        return Err(invalid("the result must cover every team"));
    }
    let score = |team| scores[sides.group_of(team)].unwrap_or_default();
    let best = scores.iter().flatten().min().copied();
    let shared = scores.iter().filter(|score| **score == best).count() > 1;
    let outcome = |team| match (by_placement, Some(score(team)) == best) {
        (false, _) => FINAL[score(team) as usize - Outcome::Win as usize],
        (true, true) if shared => Outcome::Draw,
        (true, true) => Outcome::Win,
        (true, false) => Outcome::Loss,
    };
    Ok(standings(sides, outcome, ranks(sides, score)))
}

impl<G: Game> Match<G> {
    /// How `team` stands.
    pub fn outcome(&self, team: usize) -> Result<Outcome, Error> {
        self.team_place(team).map(|_| self.outcomes.of(team))
    }

    /// The placement of `team`, from 1; `None` until the match is over.
    pub fn rank(&self, team: usize) -> Result<Option<u32>, Error> {
        let place = self.team_place(team)?;
        Ok(self
            .standings
            .as_ref()
            .map(|standings| standings[place].rank))
    }

    /// Whether every team's outcome is final.
    pub fn is_over(&self) -> bool {
        self.standings.is_some()
    }

    /// Has `team` concede. The game decides its outcome, now or later.
    pub fn forfeit(&mut self, team: usize) -> Result<(), Error> {
        self.team_place(team)?;
        self.require_ending_allowed()?;
        if !self.guarded.game.can_forfeit() {
            return Err(invalid("the game has no forfeit"));
        } else if self.outcomes.is_out(team) || self.forfeited.contains(&team) {
            return Ok(());
        }
        self.guarded.game.forfeit(team)?;
        self.forfeited.push(team);
        self.log(Seat { team, role: 0 }, &[&"forfeit"]);
        self.read_outcomes()?;
        self.publish_change();
        Ok(())
    }

    /// Ends the match with `"draw"`, or with a map of outcomes or placements.
    pub(super) fn end(&mut self, spec: &Arg<'_>) -> Result<(), Error> {
        self.require_ending_allowed()?;
        if self.is_over() {
            return Ok(());
        }
        let kept = &self.outcomes;
        let standings = if spec.raw().and_then(Value::as_str) == Some("draw") {
            by_outcome(&self.sides, |team| {
                if kept.is_out(team) {
                    kept.of(team)
                } else {
                    Outcome::Draw
                }
            })
        } else {
            declared(&self.guarded.manifest, &self.sides, spec)?
        };
        if standings.iter().any(|standing| {
            kept.is_out(standing.team) && kept.of(standing.team) != standing.outcome
        }) {
            return Err(invalid(
                "the result must agree with the outcomes that are already final",
            ));
        }
        self.guarded.game.end(&standings)?;
        standings
            .iter()
            .for_each(|standing| self.outcomes.0[standing.team] = Some(standing.outcome));
        self.conclude(standings);
        self.publish_change();
        Ok(())
    }

    /// Takes out the teams whose `policy` seats have lost their policies, if the game has asked for that.
    pub(super) fn forfeit_failed_policies(&mut self) -> Result<(), Error> {
        for place in 0..self.seats.len() {
            let state = &self.seats[place];
            if state.when_policy_fails == WhenPolicyFails::Forfeit
                && state.controller == Controller::Policy
                && state.policy_failure().is_some()
                && !state.occupant.policies.is_trying_again()
                && !self.outcomes.is_out(state.seat.team)
            {
                let team = state.seat.team;
                self.note_policy_failure(place);
                self.forfeit(team)?;
            }
        }
        Ok(())
    }

    fn require_ending_allowed(&self) -> Result<(), Error> {
        self.allow_change()?;
        if self.checkpoints.is_some() {
            Err(invalid("a persistent match has no outcome"))
        } else {
            Ok(())
        }
    }

    pub(super) fn read_outcomes(&mut self) -> Result<(), Error> {
        if self.checkpoints.is_some() {
            return Ok(());
        }
        let read = self.outcomes.read(&mut self.guarded.game);
        if self.outcomes.are_final() {
            let standings = self.final_standings();
            self.conclude(standings);
        } else {
            self.retire_seats();
        }
        read
    }

    fn final_standings(&mut self) -> Vec<Standing> {
        let (sides, outcome) = (&self.sides, |team| self.outcomes.of(team));
        let given: Result<Option<Vec<u32>>, _> = sides
            .teams
            .iter()
            .map(|team| self.guarded.game.rank(*team))
            .collect();
        let given = given
            .map_err(|cause| self.guarded.callback_failed(Channel::Rank, cause))
            .ok()
            .flatten();
        let keeps_the_rules = |given: &Vec<u32>| {
            *given
                == ranks(sides, |team| {
                    given[sides.teams.partition_point(|other| *other < team)].into()
                })
        };
        given.filter(keeps_the_rules).map_or_else(
            || by_outcome(sides, outcome),
            |ranks| standings(sides, outcome, ranks),
        )
    }

    fn conclude(&mut self, standings: Vec<Standing>) {
        (self.standings, self.hold) = (Some(standings.clone()), None);
        self.leave_debriefs();
        self.retire_seats();
        self.finish_metrics();
        self.revoke_at_end();
        self.guarded.events.push(Event::Ended(standings));
    }
}
