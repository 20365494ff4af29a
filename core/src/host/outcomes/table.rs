//! Each team's outcome. A final one sticks.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::declared::MatchResult;
use super::ranks::{keep_the_rules, standings, standings_by_outcome};
use crate::control::events::Channel;
use crate::host::game::{Game, Guard};
use crate::host::setup::Sides;
use crate::manifest::Manifest;
use crate::model::{ByTeam, Error, ErrorCode, GameResult, Outcome, Standing};

/// How every team finished.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Standings {
    /// Each is final.
    #[cfg_attr(test, ts(type = "ByTeam<M, Exclude<Outcome, 'running'>>"))]
    pub outcomes: ByTeam<Outcome>,
    /// From 1, as in 1, 2, 2, 4. Allies share theirs.
    pub ranks: ByTeam<u32>,
}

impl Standings {
    /// The standings with their teams by name.
    pub fn new(manifest: &Manifest, standings: &[Standing]) -> Self {
        Self {
            outcomes: ByTeam::new(
                manifest,
                standings
                    .iter()
                    .map(|standing| (standing.team, standing.outcome)),
            ),
            ranks: ByTeam::new(
                manifest,
                standings
                    .iter()
                    .map(|standing| (standing.team, standing.rank)),
            ),
        }
    }
}

pub(crate) struct Outcomes {
    /// By manifest team; `None` for those that do not take part.
    by_team: Vec<Option<Outcome>>,
    /// Once the match is over: one for each of its teams.
    standings: Option<Vec<Standing>>,
    forfeited: Vec<usize>,
}

/// One team of a match that is not over.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedOutcome {
    outcome: Outcome,
    has_forfeited: bool,
}

impl Outcomes {
    pub fn new(manifest: &Manifest, teams: &[usize]) -> Self {
        let mut by_team = vec![None; manifest.teams.len()];
        for team in teams {
            by_team[*team] = Some(Outcome::Running);
        }
        Self {
            by_team,
            standings: None,
            forfeited: Vec::new(),
        }
    }

    /// One for each of `teams`.
    pub fn save(&self, teams: &[usize]) -> Vec<SavedOutcome> {
        let save = |team: &usize| SavedOutcome {
            outcome: self.of(*team),
            has_forfeited: self.forfeited.contains(team),
        };
        teams.iter().map(save).collect()
    }

    pub fn put_back(&mut self, teams: &[usize], saved: Vec<SavedOutcome>) {
        for (&team, saved) in teams.iter().zip(saved) {
            self.by_team[team] = Some(saved.outcome);
            if saved.has_forfeited {
                self.forfeited.push(team);
            }
        }
    }

    pub fn of(&self, team: usize) -> Outcome {
        self.by_team[team].unwrap_or(Outcome::Running)
    }

    pub fn is_out(&self, team: usize) -> bool {
        self.by_team[team] != Some(Outcome::Running)
    }

    /// Whether `team` is out, or has conceded and waits for the game to take it out.
    pub fn has_left(&self, team: usize) -> bool {
        self.is_out(team) || self.forfeited.contains(&team)
    }

    pub fn require_in_play(&self, team: usize) -> Result<(), Error> {
        if self.is_out(team) {
            Err(ErrorCode::Forbidden.because("the team is out"))
        } else {
            Ok(())
        }
    }

    pub fn is_over(&self) -> bool {
        self.standings.is_some()
    }

    pub fn standings(&self) -> Option<&[Standing]> {
        self.standings.as_deref()
    }

    /// The final standings, or else those in which the teams that still play draw.
    pub fn standings_so_far(&self, sides: &Sides) -> Vec<Standing> {
        let outcome = |team| match self.of(team) {
            Outcome::Running if self.has_left(team) => Outcome::Loss,
            Outcome::Running => Outcome::Draw,
            outcome => outcome,
        };
        let given = self.standings.clone();
        given.unwrap_or_else(|| standings_by_outcome(sides, outcome))
    }

    pub fn by_team(&self, manifest: &Manifest) -> ByTeam<Outcome> {
        let playing = self
            .by_team
            .iter()
            .enumerate()
            .filter_map(|(team, outcome)| Some((team, (*outcome)?)));
        ByTeam::new(manifest, playing)
    }

    /// Asks the game about the teams that still play.
    pub fn read(&mut self, game: &mut impl Game) -> Result<(), Error> {
        for (team, outcome) in self.by_team.iter_mut().enumerate() {
            if *outcome == Some(Outcome::Running) {
                *outcome = Some(game.outcome(team)?);
            }
        }
        Ok(())
    }

    /// Ranks the teams if none plays any more, and says whether that is so.
    pub fn rank_if_final<G: Game>(&mut self, guard: &mut Guard<G>, sides: &Sides) -> bool {
        if self.by_team.contains(&Some(Outcome::Running)) {
            return false;
        }
        let given: GameResult<Option<Vec<u32>>> = sides
            .teams()
            .iter()
            .map(|team| guard.game().rank(*team))
            .collect();
        let given = given.unwrap_or_else(|cause| {
            guard.callback_failed(Channel::Rank, cause);
            None
        });
        let outcome = |team| self.of(team);
        self.standings = Some(match given {
            Some(ranks) if keep_the_rules(sides, &ranks) => standings(sides, outcome, ranks),
            _ => standings_by_outcome(sides, outcome),
        });
        true
    }

    /// Has the game take `team` out. Says `false` if it is out or has conceded already.
    pub fn forfeit(&mut self, game: &mut impl Game, team: usize) -> Result<bool, Error> {
        if !game.can_forfeit() {
            return Err(ErrorCode::Invalid.because("the game has no forfeit"));
        }
        if self.has_left(team) {
            return Ok(false);
        }
        game.forfeit(team)?;
        self.forfeited.push(team);
        Ok(true)
    }

    /// Ends the match with `result`, once the game has adopted it.
    pub fn end(
        &mut self,
        game: &mut impl Game,
        sides: &Sides,
        result: &MatchResult,
    ) -> Result<(), Error> {
        let standings = result.standings(sides, |team| self.of(team))?;
        let contradicts = |standing: &Standing| {
            self.is_out(standing.team) && self.of(standing.team) != standing.outcome
        };
        if standings.iter().any(contradicts) {
            return Err(ErrorCode::Invalid
                .because("the result must agree with the outcomes that are already final"));
        }
        self.adopt(game, standings)
    }

    /// Ends the match at the cost of `losers` and their allies. If one side is left it wins, and if more are they
    /// draw. If all of several sides are losers, they draw.
    pub fn end_against(
        &mut self,
        game: &mut impl Game,
        sides: &Sides,
        losers: &[usize],
    ) -> Result<(), Error> {
        let has_lost = |team: usize| {
            sides
                .allies_of(team)
                .iter()
                .any(|ally| losers.contains(ally))
        };
        let teams_left = sides
            .teams()
            .iter()
            .filter(|team| !self.has_left(**team) && !has_lost(**team));
        let sides_left: HashSet<usize> = teams_left.map(|team| sides.group_of(*team)).collect();
        let standings =
            standings_by_outcome(sides, |team| match (has_lost(team), sides_left.len()) {
                _ if self.is_out(team) => self.of(team),
                _ if self.has_left(team) => Outcome::Loss,
                (true, 1..) => Outcome::Loss,
                (true, 0) if sides.groups().len() == 1 => Outcome::Loss,
                (false, 1) => Outcome::Win,
                _ => Outcome::Draw,
            });
        self.adopt(game, standings)
    }

    fn adopt(&mut self, game: &mut impl Game, standings: Vec<Standing>) -> Result<(), Error> {
        game.end(&standings)?;
        for standing in &standings {
            self.by_team[standing.team] = Some(standing.outcome);
        }
        self.standings = Some(standings);
        Ok(())
    }
}
