//! Remembers for which teams each owner has held a seat, even after they have left it.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::host::save_file::saved_position;
use crate::manifest::Manifest;
use crate::model::Error;

#[derive(Default)]
pub(crate) struct Owners {
    teams_held: HashMap<String, Vec<usize>>,
    /// The alliance for which each owner first played.
    first_groups: HashMap<String, usize>,
    has_opposed: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedOwners {
    teams_held: BTreeMap<String, Vec<String>>,
    first_groups: BTreeMap<String, usize>,
    has_opposed: bool,
}

impl Owners {
    pub(super) fn save(&self, manifest: &Manifest) -> SavedOwners {
        let names = |teams: &[usize]| {
            teams
                .iter()
                .map(|team| manifest.teams[*team].clone())
                .collect()
        };
        SavedOwners {
            teams_held: self
                .teams_held
                .iter()
                .map(|(owner, teams)| (owner.clone(), names(teams)))
                .collect(),
            first_groups: self.first_groups.clone().into_iter().collect(),
            has_opposed: self.has_opposed,
        }
    }

    pub(super) fn from_saved(saved: SavedOwners, manifest: &Manifest) -> Result<Self, Error> {
        let mut owners = Self {
            teams_held: HashMap::new(),
            first_groups: saved.first_groups.into_iter().collect(),
            has_opposed: saved.has_opposed,
        };
        for (owner, teams) in saved.teams_held {
            for team in teams {
                owners.note_holder(&owner, saved_position(&manifest.teams, &team, "team")?);
            }
        }
        Ok(owners)
    }

    pub(super) fn note_holder(&mut self, owner: &str, team: usize) {
        let teams = self.teams_held.entry(owner.into()).or_default();
        if !teams.contains(&team) {
            teams.push(team);
        }
    }

    /// For an owner whose seat is driven by themselves, their agent or their policy.
    pub(super) fn note_player(&mut self, owner: &str, group: usize) {
        let first_group = *self.first_groups.entry(owner.into()).or_insert(group);
        if first_group != group {
            self.has_opposed = true;
        }
    }

    pub fn teams_of(&self, owner: &str) -> &[usize] {
        self.teams_held.get(owner).map_or(&[], Vec::as_slice)
    }

    /// Whether one owner has played on two teams that are not allied.
    pub fn has_opposed(&self) -> bool {
        self.has_opposed
    }
}
