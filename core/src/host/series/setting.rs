//! What all games of a series have in common.

use super::request::{GameSetting, Scenario, TickLimit};
use super::schedule::Fixture;
use super::tally::Names;
use crate::control::settings::default_bot_level;
use crate::data::Tape;
use crate::host::context::HostContext;
use crate::host::setup::{Alliances, MatchConfig, Sides, chosen_teams, merge_match_options};
use crate::model::{Bounded, Error, check_range};

/// A checked [`GameSetting`].
#[derive(Clone)]
pub(crate) struct Setting {
    teams: Vec<usize>,
    alliances: Option<Alliances>,
    /// The alliances, or without any each team under its own name.
    sides: Alliances,
    /// For a series without scenarios.
    options: Option<Tape>,
    scenarios: Vec<Scenario>,
    allies: usize,
    max_ticks: TickLimit,
    fuel: Option<u64>,
}

impl Setting {
    pub fn of(host: &HostContext, request: &GameSetting) -> Result<Self, Error> {
        let manifest = host.manifest();
        request.check()?;
        let check_options = |options: &Option<Tape>| {
            let defaults = host.config().match_options.as_ref();
            merge_match_options(manifest.match_options.as_ref(), defaults, options.as_ref())
        };
        check_options(&request.options)?;
        for Scenario { name, options } in &request.scenarios {
            check_options(options)
                .map_err(|error| error.within(format_args!("the scenario {name:?}")))?;
        }
        let teams = request.teams.as_deref().unwrap_or(host.default_teams());
        let teams = chosen_teams(manifest, Some(teams))?;
        let sides = Sides::new(manifest, 0, None, teams.clone(), request.alliances.clone())?;
        let allies = request.allies.unwrap_or(default_bot_level(manifest));
        Ok(Self {
            teams,
            alliances: request.alliances.clone(),
            sides: sides.groups().clone(),
            options: request.options.clone(),
            scenarios: request.scenarios.clone(),
            allies: check_range("allies", allies, 0..=manifest.opponents.len() - 1)?,
            max_ticks: request.max_ticks,
            fuel: request.fuel.or(host.config().fuel),
        })
    }

    /// The teams of each side.
    pub fn sides(&self) -> impl ExactSizeIterator<Item = &Vec<usize>> {
        self.sides.iter().map(|(_, teams)| teams)
    }

    pub fn scenario_count(&self) -> usize {
        self.scenarios.len().max(1)
    }

    /// The level of the bots in the roles that an entrant leaves open.
    pub fn allies(&self) -> usize {
        self.allies
    }

    pub fn max_ticks(&self) -> u64 {
        self.max_ticks.get()
    }

    pub fn fuel(&self) -> Option<u64> {
        self.fuel
    }

    /// It says nothing of who plays.
    pub fn config_of(&self, fixture: &Fixture) -> MatchConfig {
        let scenario = self.scenarios.get(fixture.scenario);
        MatchConfig {
            seed: Some(fixture.seed),
            options: scenario
                .map_or(&self.options, |scenario| &scenario.options)
                .clone(),
            teams: Some(self.teams.clone()),
            alliances: self.alliances.clone(),
            ..MatchConfig::default()
        }
    }

    pub fn names(&self, host: &HostContext, entrants: Vec<String>) -> Names {
        let side = |(name, teams): &(String, Vec<usize>)| {
            let teams = teams
                .iter()
                .map(|team| host.manifest().teams[*team].clone());
            (name.clone(), teams.collect())
        };
        Names {
            entrants,
            sides: self.sides.iter().map(side).collect(),
            scenarios: self
                .scenarios
                .iter()
                .map(|each| each.name.clone())
                .collect(),
        }
    }
}
