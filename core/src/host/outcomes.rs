//! How each team stands, and the ranks at the end.

use super::{Error, Event, Game, Match, Outcome};

pub(super) struct Outcomes {
    /// By manifest team; `None` for those that do not take part.
    standings: Vec<Option<Outcome>>,
    /// In the order of the teams that take part, once the match is over.
    ranks: Option<Vec<u32>>,
}

impl Outcomes {
    pub fn new(manifest_teams: usize, teams: &[usize]) -> Self {
        let standings = (0..manifest_teams).map(|team| teams.contains(&team).then_some(Outcome::Running));
        Self { standings: standings.collect(), ranks: None }
    }

    pub fn is_out(&self, team: usize) -> bool {
        self.standings[team] != Some(Outcome::Running)
    }
}

/// 1 is best, ties share a rank, and the next rank skips: 1, 2, 2, 4.
fn standard_ranks(scores: &[u32]) -> Vec<u32> {
    scores.iter().map(|score| 1 + scores.iter().filter(|other| *other < score).count() as u32).collect()
}

impl<G: Game> Match<G> {
    /// How `team` stands.
    pub fn outcome(&self, team: usize) -> Result<Outcome, Error> {
        self.team_place(team)?;
        Ok(self.outcomes.standings[team].unwrap_or(Outcome::Running))
    }

    /// The placement of `team`, from 1; `None` until the match is over.
    pub fn rank(&self, team: usize) -> Result<Option<u32>, Error> {
        let place = self.team_place(team)?;
        Ok(self.outcomes.ranks.as_ref().map(|ranks| ranks[place]))
    }

    /// Whether every team's outcome is final.
    pub fn is_over(&self) -> bool {
        self.outcomes.ranks.is_some()
    }

    pub(super) fn read_outcomes(&mut self) -> Result<(), Error> {
        for index in 0..self.teams.len() {
            let team = self.teams[index];
            if !self.outcomes.is_out(team) {
                self.outcomes.standings[team] = Some(self.guarded.game.outcome(team)?);
                if self.outcomes.is_out(team) {
                    self.retire(team);
                }
            }
        }
        if self.teams.iter().all(|team| self.outcomes.is_out(*team)) {
            self.outcomes.ranks = Some(self.final_ranks()?);
            self.guarded.events.push(Event::Ended);
        }
        Ok(())
    }

    fn retire(&mut self, team: usize) {
        for place in 0..self.seats.len() {
            if self.seats[place].seat.team == team {
                self.cancel_deploys(place, "the team is out");
                self.seats[place].policy.iter_mut().for_each(|runner| runner.retire());
            }
        }
    }

    fn final_ranks(&mut self) -> Result<Vec<u32>, Error> {
        let declared: Option<Vec<u32>> =
            self.teams.iter().map(|team| self.guarded.game.rank(*team)).collect::<Result<_, _>>()?;
        let by_outcome =
            self.teams.iter().flat_map(|team| self.outcomes.standings[*team]).map(|outcome| outcome as u32);
        Ok(declared
            .filter(|ranks| *ranks == standard_ranks(ranks))
            .unwrap_or_else(|| standard_ranks(&by_outcome.collect::<Vec<_>>())))
    }
}
