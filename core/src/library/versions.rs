//! The versions that a commander keeps for one role.

use std::sync::Arc;

use super::handle::Core;
use super::lanes::Address;
use super::ledger::{Attachments, Ledger};
use super::records::{self, Artifact, Commander, Version};
use super::{Expected, Kind};
use crate::data::{Emit, Tape};
use crate::host::desk::overtaken;
use crate::host::shelf::{Fetch, KEPT_VERSIONS, Shelf, not_kept};
use crate::host::{Error, ErrorCode, PolicySource};
use crate::limits::Runtime;
use crate::object;
use crate::process::Task;

pub(super) fn artifact_key(owner: &str, id: &str, version: u32) -> String {
    format!("{owner}/{id}/{version}")
}

#[derive(Clone)]
pub(super) struct LaneShelf {
    pub core: Arc<Core>,
    pub address: Address,
}

impl LaneShelf {
    fn role(&self) -> &String {
        &self.core.manifest.roles[self.address.role]
    }

    fn read<T>(&self, read: impl FnOnce(&Commander) -> Option<T>) -> Option<T> {
        read(
            self.core
                .state
                .lock()
                .commander(&self.address.owner, &self.address.id)
                .ok()?,
        )
    }

    fn write(
        &self,
        mut edit: impl FnMut(&Self, &mut Commander, &mut Attachments) -> Result<u32, Error>
        + Send
        + 'static,
    ) -> Task<Result<u32, Error>> {
        let shelf = self.clone();
        self.core.task(move |ledger| {
            let Address { owner, id, .. } = &shelf.address;
            ledger.update_commander(owner, id, |_, commander, attachments| {
                edit(&shelf, commander, attachments)
            })
        })
    }

    fn key(&self, version: u32) -> String {
        artifact_key(&self.address.owner, &self.address.id, version)
    }
}

impl Ledger {
    /// `{version, role, runtime, code, surfaceHash, artifactHash}` of a version that is kept, stale or not.
    pub fn source(&mut self, owner: &str, id: &str, version: u32) -> Result<Tape, Error> {
        let state = self.core.state.lock();
        let kept = state
            .commander(owner, id)?
            .versions
            .iter()
            .find(|kept| kept.version == version)
            .cloned();
        drop(state);
        let kept =
            kept.ok_or_else(|| ErrorCode::Invalid.because("the commander keeps no such version"))?;
        let (artifact, _) = self.read_code(
            Kind::Artifact,
            &artifact_key(owner, id, version),
            &kept.artifact_hash,
        )??;
        Ok(object! {
            "version" => version,
            "role" => kept.role.to_tape(),
            "runtime" => artifact.runtime.as_str(),
            "code" => artifact.code,
            "surfaceHash" => kept.surface_hash,
            "artifactHash" => kept.artifact_hash,
        })
    }
}

fn take_number(commander: &mut Commander) -> u32 {
    commander.next_version += 1;
    commander.next_version - 1
}

impl Shelf for LaneShelf {
    fn next_version(&self) -> u32 {
        self.read(|commander| Some(commander.next_version))
            .unwrap_or(1)
    }

    fn active(&self) -> Option<u32> {
        self.read(|commander| commander.active_by_role.get(self.role()).copied())
    }

    fn runtime_of(&self, version: u32) -> Option<Runtime> {
        self.read(|commander| Some(commander.version(self.role(), version)?.runtime))
    }

    fn has_roleless(&self) -> bool {
        self.read(|commander| {
            commander
                .versions
                .iter()
                .find(|kept| kept.role.is_none())
                .map(drop)
        })
        .is_some()
    }

    fn fetch(&self, version: u32) -> Fetch {
        let shelf = self.clone();
        self.core.task(move |ledger: &mut Ledger| {
            let kept = shelf
                .read(|commander| commander.version(shelf.role(), version).cloned())
                .ok_or_else(not_kept)?;
            ledger.read_artifact(
                Kind::Artifact,
                &shelf.key(version),
                [&kept.surface_hash, &kept.artifact_hash],
            )
        })
    }

    fn keep(&self, source: PolicySource, pinned: Option<u32>) -> Task<Result<u32, Error>> {
        self.write(move |shelf, commander, attachments| {
            let (version, role) = (take_number(commander), shelf.role());
            if pinned.is_some_and(|pinned| pinned != version) {
                return Err(overtaken());
            }
            let artifact = Artifact::of(&source, shelf.core.surfaces.current());
            // Whatever has this number is from a deploy that was never acknowledged.
            attachments.put(
                Kind::Artifact,
                shelf.key(version),
                records::print(&artifact),
                Expected::Anything,
            );
            let Artifact {
                runtime,
                surface_hash,
                artifact_hash,
                ..
            } = artifact;
            let (bytes, created_at) = (source.bytes().len(), shelf.core.now());
            commander.versions.push(Version {
                version,
                role: Some(role.clone()),
                runtime,
                surface_hash,
                artifact_hash,
                bytes,
                created_at,
            });
            commander.active_by_role.insert(role.clone(), version);

            let is_own = |kept: &Version| kept.role.as_ref() == Some(role);
            let surplus = commander
                .versions
                .iter()
                .filter(|kept| is_own(kept))
                .count()
                .saturating_sub(KEPT_VERSIONS);
            for old in commander
                .versions
                .extract_if(.., |kept| is_own(kept))
                .take(surplus)
            {
                attachments.delete(Kind::Artifact, shelf.key(old.version));
            }
            Ok(version)
        })
    }

    fn activate(&self, version: u32) -> Task<Result<u32, Error>> {
        self.write(move |shelf, commander, _| {
            commander
                .version(shelf.role(), version)
                .ok_or_else(not_kept)?;
            commander
                .active_by_role
                .insert(shelf.role().clone(), version);
            Ok(version)
        })
    }

    fn spend_number(&self) -> Task<Result<u32, Error>> {
        self.write(|_, commander, _| Ok(take_number(commander)))
    }
}
