//! A match's sides and options in a save game.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::config::{
    CheckpointCount, MatchConfig, Persistence, TickInterval, ViewHz, WhenPolicyFails,
};
use super::observer_policy::ObserverPolicy;
use super::options::merge_match_options;
use super::sides::{Sides, chosen_teams};
use crate::host::save_file::{SavedValue, saved_position, unfit_save};
use crate::manifest::Manifest;
use crate::model::{Bounded, Error, MAX_SAFE_INTEGER, check_range};

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSetup {
    seed: u64,
    options: Option<SavedValue>,
    teams: Vec<String>,
    /// Of those teams in the manifest, which the replay's checks go by.
    team_positions: Vec<usize>,
    /// A hash of the observation's schema.
    observation: String,
    alliances: Option<Vec<(String, Vec<String>)>>,
    view_hz: Option<f64>,
    lobby: Option<SavedValue>,
    observer_policy: Option<ObserverPolicy>,
    /// The ticks between checkpoints, and how many are kept.
    persistent: Option<(u64, u64)>,
    metric_sample_every_ticks: Option<u64>,
    when_policy_fails: WhenPolicyFails,
    realtime: Option<bool>,
    throttle_local_humans: bool,
}

/// What has changed in the manifest since a save, as far as its replay is concerned.
pub(crate) struct ManifestPatch {
    /// From the old positions of teams to the new ones.
    moved_teams: BTreeMap<usize, usize>,
    has_other_observations: bool,
}

impl ManifestPatch {
    pub fn position_of(&self, old_team: usize) -> usize {
        self.moved_teams.get(&old_team).copied().unwrap_or(old_team)
    }

    pub fn has_other_observations(&self) -> bool {
        self.has_other_observations
    }
}

fn observation_hash(manifest: &Manifest) -> String {
    let schema = manifest.observation.to_json().to_string();
    format!("{:x}", Sha256::digest(schema))
}

impl SavedSetup {
    pub fn new(manifest: &Manifest, sides: &Sides, config: &MatchConfig) -> Self {
        let names = |teams: &[usize]| {
            teams
                .iter()
                .map(|team| manifest.teams[*team].clone())
                .collect()
        };
        Self {
            seed: sides.seed(),
            options: sides.options().cloned().map(SavedValue),
            teams: names(sides.teams()),
            team_positions: sides.teams().into(),
            observation: observation_hash(manifest),
            alliances: sides.alliances().map(|groups| {
                groups
                    .iter()
                    .map(|(id, teams)| (id.clone(), names(teams)))
                    .collect()
            }),
            view_hz: config.view_hz.map(Bounded::get),
            lobby: config.lobby.clone().map(SavedValue),
            observer_policy: config.observer_policy,
            persistent: config
                .persistent
                .map(|kept| (kept.checkpoint_ticks.get(), kept.checkpoints.get())),
            metric_sample_every_ticks: config.metric_sample_every_ticks.map(Bounded::get),
            when_policy_fails: config.when_policy_fails,
            realtime: config.realtime,
            throttle_local_humans: config.throttle_local_humans,
        }
    }

    /// The host's default options play no part, since the game was created long ago.
    pub fn sides(&self, manifest: &Arc<Manifest>) -> Result<Sides, Error> {
        let positions = |teams: &[String]| -> Result<Vec<usize>, Error> {
            teams
                .iter()
                .map(|team| saved_position(&manifest.teams, team, "team"))
                .collect()
        };
        let read_group =
            |(id, teams): &(String, Vec<String>)| Ok::<_, Error>((id.clone(), positions(teams)?));
        let options = self.options.as_ref().map(|options| &options.0);
        Sides::new(
            manifest,
            check_range("the seed", self.seed, 0..=MAX_SAFE_INTEGER)?,
            merge_match_options(manifest.match_options.as_ref(), None, options)
                .map_err(|error| unfit_save(error.message))?,
            chosen_teams(manifest, Some(&positions(&self.teams)?))?,
            self.alliances
                .as_ref()
                .map(|groups| groups.iter().map(read_group).collect())
                .transpose()?,
        )
    }

    /// `sides` are the ones that [`Self::sides`] gave.
    pub fn patch(&self, manifest: &Manifest, sides: &Sides) -> ManifestPatch {
        let old_teams = self.team_positions.iter().copied();
        ManifestPatch {
            moved_teams: old_teams.zip(sides.teams().iter().copied()).collect(),
            has_other_observations: self.observation != observation_hash(manifest),
        }
    }

    /// The options that are not about sides or seats.
    pub fn config(&self) -> Result<MatchConfig, Error> {
        let read_persistence = |(ticks, count)| {
            Ok::<_, Error>(Persistence {
                checkpoint_ticks: TickInterval::new(ticks)?,
                checkpoints: CheckpointCount::new(count)?,
            })
        };
        Ok(MatchConfig {
            view_hz: self.view_hz.map(ViewHz::new).transpose()?,
            lobby: self.lobby.as_ref().map(|lobby| lobby.0.clone()),
            observer_policy: self.observer_policy,
            persistent: self.persistent.map(read_persistence).transpose()?,
            metric_sample_every_ticks: self
                .metric_sample_every_ticks
                .map(TickInterval::new)
                .transpose()?,
            when_policy_fails: self.when_policy_fails,
            realtime: self.realtime,
            throttle_local_humans: self.throttle_local_humans,
            ..MatchConfig::default()
        })
    }
}
