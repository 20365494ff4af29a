//! The versions that a commander keeps for one role.

use std::sync::Arc;

use crate::building::Modules;
use crate::control::inbox::overtaken;
use crate::control::policy::{Fetch, KEPT_VERSIONS, VersionStore, not_kept};
use crate::host::{BuiltPolicy, Error};
use crate::library::artifacts::CodeRef;
use crate::library::records::{self, ArtifactRecord, Commander, artifact_key};
use crate::library::routing::RoleAddress;
use crate::library::state::SharedState;
use crate::library::store::{Expected, RecordKind};
use crate::library::transactions::{Attachments, StoreQueue};
use crate::library::types::PolicyVersion;
use crate::limits::Runtime;
use crate::process::Task;

#[derive(Clone)]
pub(in crate::library) struct RoleVersions {
    state: Arc<SharedState>,
    queue: StoreQueue,
    address: RoleAddress,
}

impl RoleVersions {
    pub fn new(state: Arc<SharedState>, queue: StoreQueue, address: RoleAddress) -> Self {
        Self {
            state,
            queue,
            address,
        }
    }

    fn role(&self) -> &String {
        &self.state.context().manifest.roles[self.address.role]
    }

    fn key(&self, version: u32) -> String {
        artifact_key(&self.address.owner, &self.address.id, version)
    }

    /// Reads from the cached commander. `None` if that has been deleted.
    fn read<T>(&self, read: impl FnOnce(&Commander) -> Option<T>) -> Option<T> {
        let locked = self.state.lock();
        let cache = locked.cache();
        read(
            cache
                .commander(&self.address.owner, &self.address.id)
                .ok()?,
        )
    }

    /// Edits the commander on the store's thread. `edit` gives the number of the version concerned.
    fn write(
        &self,
        mut edit: impl FnMut(&Self, &mut Commander, &mut Attachments) -> Result<u32, Error>
        + Send
        + 'static,
    ) -> Task<Result<u32, Error>> {
        let versions = self.clone();
        self.queue.task(move |tx| {
            let RoleAddress { owner, id, .. } = &versions.address;
            tx.update_commander(owner, id, |_, commander, attachments| {
                edit(&versions, commander, attachments)
            })
        })
    }

    fn delete_surplus(&self, commander: &mut Commander, attachments: &mut Attachments) {
        let is_of_role = |kept: &PolicyVersion| kept.role.as_ref() == Some(self.role());
        let count = commander
            .versions
            .iter()
            .filter(|kept| is_of_role(kept))
            .count();
        let oldest_first = commander.versions.extract_if(.., |kept| is_of_role(kept));
        for old in oldest_first.take(count.saturating_sub(KEPT_VERSIONS)) {
            attachments.delete(RecordKind::Artifact, self.key(old.version));
        }
    }
}

fn take_number(commander: &mut Commander) -> u32 {
    let number = commander.next_version;
    commander.next_version += 1;
    number
}

impl VersionStore for RoleVersions {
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
        self.read(|commander| Some(commander.versions.iter().any(|kept| kept.role.is_none())))
            .unwrap_or(false)
    }

    fn fetch(&self, version: u32) -> Fetch {
        let versions = self.clone();
        self.queue.task(move |tx| {
            let kept = versions
                .read(|commander| commander.version(versions.role(), version).cloned())
                .ok_or_else(not_kept)?;
            let code = CodeRef {
                kind: RecordKind::Artifact,
                key: &versions.key(version),
                hash: &kept.artifact_hash,
            };
            code.read_if_fitting(tx, &kept.surface_hash)
        })
    }

    fn fetch_modules(&self, version: u32) -> Task<Result<Option<Modules>, Error>> {
        let versions = self.clone();
        self.queue.task(move |tx| {
            let Some(kept) =
                versions.read(|commander| commander.version(versions.role(), version).cloned())
            else {
                return Ok(None);
            };
            let code = CodeRef {
                kind: RecordKind::Artifact,
                key: &versions.key(version),
                hash: &kept.artifact_hash,
            };
            Ok(code.read_record(tx)?.origin.into_modules())
        })
    }

    fn keep(&self, source: BuiltPolicy, pinned: Option<u32>) -> Task<Result<u32, Error>> {
        self.write(move |versions, commander, attachments| {
            let context = versions.state.context();
            let version = take_number(commander);
            if pinned.is_some_and(|pinned| pinned != version) {
                return Err(overtaken());
            }
            let artifact = ArtifactRecord::of(&source, context.surfaces.current());
            // Whatever has this number is from a deploy that was never acknowledged.
            attachments.put(
                RecordKind::Artifact,
                versions.key(version),
                records::print(&artifact),
                Expected::Anything,
            );
            commander.versions.push(PolicyVersion {
                version,
                role: Some(versions.role().clone()),
                runtime: artifact.runtime,
                surface_hash: artifact.surface_hash,
                artifact_hash: artifact.artifact_hash,
                bytes: source.bytes().len(),
                created_at: context.now(),
            });
            commander
                .active_by_role
                .insert(versions.role().clone(), version);
            versions.delete_surplus(commander, attachments);
            Ok(version)
        })
    }

    fn activate(&self, version: u32) -> Task<Result<u32, Error>> {
        self.write(move |versions, commander, _| {
            commander
                .version(versions.role(), version)
                .ok_or_else(not_kept)?;
            commander
                .active_by_role
                .insert(versions.role().clone(), version);
            Ok(version)
        })
    }

    fn spend_number(&self) -> Task<Result<u32, Error>> {
        self.write(|_, commander, _| Ok(take_number(commander)))
    }
}
