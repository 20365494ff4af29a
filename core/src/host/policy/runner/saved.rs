//! A running policy in a save game.

use serde::{Deserialize, Serialize};

use super::Runner;
use crate::control::policy::{BuiltPolicy, PolicyStats};
use crate::host::policy::restarts::Restarts;
use crate::host::save_file::{SaveReader, SaveWriter, SavedValue, Span};
use crate::manifest::Manifest;
use crate::model::Error;
use crate::process::OwnerId;

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedRunner {
    number: u64,
    /// A dead policy has none.
    instance: Option<Span>,
    late_intents: Option<SavedValue>,
    restarts: Restarts,
    host_restarts: Restarts,
    seed: u64,
    detail: Vec<String>,
    since_tick: u64,
    stats: PolicyStats,
}

impl Runner {
    /// No round and no late call may have the instance.
    pub fn save(
        &mut self,
        manifest: &Manifest,
        out: &mut SaveWriter,
    ) -> Result<SavedRunner, Error> {
        let alive = self
            .instance
            .as_mut()
            .filter(|instance| !instance.is_dead());
        let sections = manifest.observation_sections();
        Ok(SavedRunner {
            number: self.number,
            instance: alive
                .map(|instance| out.add_instance(instance))
                .transpose()?,
            late_intents: self.late_intents.clone().map(SavedValue),
            restarts: self.restarts,
            host_restarts: self.host_restarts,
            seed: self.seed_before_reload(),
            detail: self
                .detail
                .iter()
                .map(|section| sections[*section].clone())
                .collect(),
            since_tick: self.since_tick,
            stats: self.stats.clone(),
        })
    }

    pub fn from_saved(
        saved: SavedRunner,
        source: &BuiltPolicy,
        owner: OwnerId,
        is_private: bool,
        save: &SaveReader<'_>,
    ) -> Result<Self, Error> {
        let artifact = save.compile(source)?;
        let instance = saved
            .instance
            .map(|span| save.instance(&artifact, span))
            .transpose()?;
        if let Some(instance) = &instance {
            instance.set_owner(owner);
        }
        // A section that a patch has removed is simply not there to be seen.
        let sections = save.manifest().observation_sections();
        let detail =
            (0..sections.len()).filter(|section| saved.detail.contains(&sections[*section]));
        Ok(Self {
            number: saved.number,
            artifact,
            instance,
            reload: None,
            late_call: None,
            late_intents: saved.late_intents.map(|intents| intents.0),
            recent_cpu_ms: 0.0,
            restarts: saved.restarts,
            host_restarts: saved.host_restarts,
            owner,
            seed: saved.seed,
            detail: detail.collect(),
            since_tick: saved.since_tick,
            stats: saved.stats,
            is_private,
        })
    }
}
