//! An occupant's policy and its versions in a save game. Changes that are under way are not in it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::SeatPolicy;
use crate::control::deploy::Blame;
use crate::control::policy::{
    ActivationError, BuiltPolicy, KEPT_VERSIONS, MemoryVersions, PolicyChange,
};
use crate::host::journal::Journal;
use crate::host::policy::runner::{Runner, SavedRunner};
use crate::host::replay::Moment;
use crate::host::save_file::{SaveReader, SaveWriter, SavedSource, damaged_save};
use crate::manifest::Manifest;
use crate::model::Error;
use crate::process::OwnerId;

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSeatPolicy {
    runner: Option<SavedRunner>,
    /// Oldest first. A commander's are in the library.
    versions: Vec<(u32, SavedSource)>,
    active_version: Option<u32>,
    own: Option<(u32, SavedSource)>,
    drafted: Option<String>,
    draft_source: Option<SavedSource>,
    error: Option<ActivationError>,
    activation_failure: Option<Blame>,
    retry: Option<SavedRetry>,
    /// When the occupant came. Its logs are not saved.
    #[serde(default)]
    since: Moment,
}

#[derive(Serialize, Deserialize)]
enum SavedRetry {
    Version(u32),
    Draft(String),
}

impl SeatPolicy {
    fn installed_source(&self) -> Option<&BuiltPolicy> {
        match self.drafted {
            Some(_) => self.draft_source.as_ref(),
            None => self.own.as_ref().map(|(_, source)| source),
        }
    }

    fn save_versions(&self, out: &mut SaveWriter) -> Result<Vec<(u32, SavedSource)>, Error> {
        let next = self.versions.next_version();
        let mut saved = Vec::new();
        for version in next.saturating_sub(KEPT_VERSIONS as u32)..next {
            if self.versions.runtime_of(version).is_some()
                && let Some(source) = self.versions.fetch(version).wait()?
            {
                saved.push((version, out.add_source(&source)));
            }
        }
        Ok(saved)
    }

    pub fn save(
        &mut self,
        manifest: &Manifest,
        has_commander: bool,
        out: &mut SaveWriter,
    ) -> Result<SavedSeatPolicy, Error> {
        let retry = match &self.retry {
            Some((_, PolicyChange::Restore(version))) => Some(SavedRetry::Version(*version)),
            Some((_, PolicyChange::Draft(id))) => Some(SavedRetry::Draft(id.clone())),
            _ => None,
        };
        Ok(SavedSeatPolicy {
            runner: self
                .runner
                .as_mut()
                .map(|runner| runner.save(manifest, out))
                .transpose()?,
            versions: if has_commander {
                Vec::new()
            } else {
                self.save_versions(out)?
            },
            active_version: self.versions.active().filter(|_| !has_commander),
            own: self
                .own
                .as_ref()
                .map(|(version, source)| (*version, out.add_source(source))),
            drafted: self.drafted.clone(),
            draft_source: self
                .draft_source
                .as_ref()
                .map(|source| out.add_source(source)),
            error: self.error,
            activation_failure: self.activation_failure,
            retry,
            since: self.journal.start(),
        })
    }

    pub fn from_saved(
        saved: SavedSeatPolicy,
        owner: OwnerId,
        save: &mut SaveReader<'_>,
    ) -> Result<Self, Error> {
        if saved.versions.len() > KEPT_VERSIONS {
            return Err(damaged_save("a seat has too many versions"));
        }
        let mut read_version = |(version, source)| Ok::<_, Error>((version, save.source(source)?));
        let kept = saved
            .versions
            .into_iter()
            .map(&mut read_version)
            .collect::<Result<_, _>>()?;
        let retry = saved.retry.map(|retry| match retry {
            SavedRetry::Version(version) => PolicyChange::Restore(version),
            SavedRetry::Draft(id) => PolicyChange::Draft(id),
        });
        let mut policy = Self {
            versions: Arc::new(MemoryVersions::holding(kept, saved.active_version)),
            own: saved.own.map(read_version).transpose()?,
            drafted: saved.drafted,
            draft_source: saved
                .draft_source
                .map(|source| save.source(source))
                .transpose()?,
            error: saved.error,
            activation_failure: saved.activation_failure,
            retry: retry.map(|change| (0.0, change)),
            journal: Box::new(Journal::since(saved.since)),
            ..Self::default()
        };
        if let Some(runner) = saved.runner {
            let source = policy
                .installed_source()
                .ok_or_else(|| damaged_save("a policy has no code"))?;
            let is_private = policy.drafted.is_some();
            let runner = Runner::from_saved(runner, source, owner, is_private, save)?;
            policy.runner = Some(Box::new(runner));
        }
        Ok(policy)
    }
}
