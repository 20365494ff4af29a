//! Finds the saved policies that a change of the game has made stale, and keeps those that still pass.
//!
//! The probes need the game, so the lobby takes the requests from here and runs them.

use std::sync::Arc;

use parking_lot::Mutex;

use super::artifacts::CodeRef;
use super::cache::RecordCache;
use super::errors::host_disposed;
use super::pool::PublishedPolicies;
use super::records::{self, ArtifactRecord, Commander, artifact_key};
use super::state::SharedState;
use super::store::{Expected, RecordKind};
use super::transactions::{StoreQueue, Transactions};
use super::types::{Revalidated, RevalidatedPolicy};
use crate::control::mail::Responder;
use crate::control::settings::Mandate;
use crate::host::{BuiltPolicy, Error, ErrorCode};
use crate::model::RoleName;
use crate::process::Task;
use crate::sandbox::PolicyError;

/// One request of the game's.
pub(super) struct Revalidation {
    pub stale: Vec<StalePolicy>,
    pub responder: Responder<Vec<Revalidated>>,
}

#[derive(Clone)]
pub(super) struct StalePolicy {
    saved_as: SavedAs,
    artifact_hash: String,
    pub role: usize,
    /// What the seat of its probe gets.
    pub mandate: Mandate,
}

#[derive(Clone)]
enum SavedAs {
    Version {
        owner: String,
        id: String,
        version: u32,
        is_active: bool,
    },
    PoolEntry(String),
}

pub(super) struct Revalidator {
    state: Arc<SharedState>,
    queue: StoreQueue,
    pool: PublishedPolicies,
    /// The requests that wait for a poll of the lobby. `None` once the lobby or the library has closed.
    waiting: Mutex<Option<Vec<Revalidation>>>,
}

impl Revalidator {
    pub fn new(state: Arc<SharedState>, queue: StoreQueue, pool: PublishedPolicies) -> Self {
        Self {
            state,
            queue,
            pool,
            waiting: Mutex::new(Some(Vec::new())),
        }
    }

    /// Asks for the probes of one commander, of one owner, or with neither of every commander and the pool.
    pub fn request(
        &self,
        owner: Option<&str>,
        id: Option<&str>,
        responder: Responder<Vec<Revalidated>>,
    ) -> Result<(), Error> {
        let locked = self.state.lock();
        let cache = locked.cache();
        cache.require_ready()?;
        let mut waiting = self.waiting.lock();
        let waiting = waiting.as_mut().ok_or_else(host_disposed)?;
        let mut stale = self.find_stale(cache, owner, id)?;
        // What matches need comes first, and what only a rollback needs last.
        stale.sort_by_key(|policy| {
            matches!(
                policy.saved_as,
                SavedAs::Version {
                    is_active: false,
                    ..
                }
            )
        });
        waiting.push(Revalidation { stale, responder });
        self.state.context().events.request_poll();
        Ok(())
    }

    pub fn take_requests(&self) -> Vec<Revalidation> {
        self.waiting
            .lock()
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default()
    }

    /// Fails the requests that wait, and refuses later ones.
    pub fn close(&self) {
        let unserved = self.waiting.lock().take();
        for request in unserved.unwrap_or_default() {
            request.responder.respond(Err(host_disposed()));
        }
    }

    fn find_stale(
        &self,
        cache: &RecordCache,
        owner: Option<&str>,
        id: Option<&str>,
    ) -> Result<Vec<StalePolicy>, Error> {
        match (owner, id) {
            (Some(owner), Some(id)) => Ok(self.stale_versions(owner, cache.commander(owner, id)?)),
            (Some(owner), None) => {
                let commanders = cache.owner(owner)?.commanders.iter();
                Ok(commanders
                    .flat_map(|commander| self.stale_versions(owner, commander))
                    .collect())
            }
            (None, Some(_)) => Err(ErrorCode::Invalid.because("an id needs its owner")),
            (None, None) => {
                let commanders = cache.owners().commanders();
                let versions =
                    commanders.flat_map(|(owner, commander)| self.stale_versions(owner, commander));
                Ok(versions.chain(self.stale_entries(cache)).collect())
            }
        }
    }

    /// The role of a policy that is stale. One for a role that the game no longer has cannot be probed.
    fn stale_role(&self, role: Option<&String>, surface_hash: &str) -> Option<usize> {
        let context = self.state.context();
        if context.surfaces.fits(surface_hash) {
            return None;
        }
        context.manifest.roles.get_index_of(role?)
    }

    fn stale_versions(&self, owner: &str, commander: &Commander) -> Vec<StalePolicy> {
        let context = self.state.context();
        let mut stale = Vec::new();
        for kept in &commander.versions {
            let Some(role) = self.stale_role(kept.role.as_ref(), &kept.surface_hash) else {
                continue;
            };
            stale.push(StalePolicy {
                saved_as: SavedAs::Version {
                    owner: owner.into(),
                    id: commander.id.clone(),
                    version: kept.version,
                    is_active: commander.active_version(&context.manifest.roles[role])
                        == Some(kept),
                },
                artifact_hash: kept.artifact_hash.clone(),
                role,
                mandate: context.settings.of(commander).mandate,
            });
        }
        stale
    }

    fn stale_entries(&self, cache: &RecordCache) -> impl Iterator<Item = StalePolicy> {
        cache.pool().entries().filter_map(|(_, entry)| {
            Some(StalePolicy {
                role: self.stale_role(Some(&entry.role), &entry.surface_hash)?,
                saved_as: SavedAs::PoolEntry(entry.id.clone()),
                artifact_hash: entry.artifact_hash.clone(),
                mandate: self.state.context().settings.defaults().mandate.clone(),
            })
        })
    }

    pub fn fetch(&self, policy: &StalePolicy) -> Task<Result<BuiltPolicy, Error>> {
        let (kind, key) = match &policy.saved_as {
            SavedAs::Version {
                owner, id, version, ..
            } => (RecordKind::Artifact, artifact_key(owner, id, *version)),
            SavedAs::PoolEntry(id) => (RecordKind::PoolArtifact, id.clone()),
        };
        let hash = policy.artifact_hash.clone();
        self.queue.task(move |tx| {
            CodeRef {
                kind,
                key: &key,
                hash: &hash,
            }
            .read_source(tx)
        })
    }

    /// Saves that the policy plays the game as it is now.
    pub fn confirm(&self, policy: &StalePolicy, source: &BuiltPolicy) -> Task<Result<(), Error>> {
        let pool = self.pool.clone();
        let saved_as = policy.saved_as.clone();
        let artifact = ArtifactRecord::of(source, self.state.context().surfaces.current());
        self.queue.task(move |tx| {
            let saved = match &saved_as {
                SavedAs::PoolEntry(id) => pool.confirm(tx, id, &artifact),
                SavedAs::Version {
                    owner, id, version, ..
                } => confirm_version(tx, owner, id, *version, &artifact),
            };
            match saved {
                // It has been deleted during its probe, so there is nothing to save.
                Err(error) if error.code == ErrorCode::Invalid => Ok(()),
                saved => saved,
            }
        })
    }

    /// The row that the game gets for `policy`.
    pub fn describe(&self, policy: &StalePolicy, mut failure: Option<PolicyError>) -> Revalidated {
        let named = match &policy.saved_as {
            SavedAs::Version {
                owner, id, version, ..
            } => RevalidatedPolicy::Version {
                owner: owner.clone(),
                id: id.clone(),
                version: *version,
            },
            SavedAs::PoolEntry(id) => {
                // A message could quote the code, and nobody gets that of a pool's policy.
                if let Some(error) = &mut failure {
                    error.message.clear();
                }
                RevalidatedPolicy::PoolEntry {
                    policy_id: id.clone(),
                }
            }
        };
        Revalidated {
            policy: named,
            role: RoleName::of(&self.state.context().manifest, policy.role),
            ok: failure.is_none(),
            error: failure,
        }
    }
}

fn confirm_version(
    tx: &mut Transactions,
    owner: &str,
    id: &str,
    version: u32,
    artifact: &ArtifactRecord,
) -> Result<(), Error> {
    tx.update_commander(owner, id, |_, commander, attachments| {
        if let Some(kept) = commander
            .versions
            .iter_mut()
            .find(|kept| kept.version == version)
        {
            kept.surface_hash = artifact.surface_hash.clone();
            attachments.put(
                RecordKind::Artifact,
                artifact_key(owner, id, version),
                records::print(artifact),
                Expected::Anything,
            );
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{OWNER, OpenStore, with_pool_entry};

    #[test]
    fn only_a_request_for_everyone_covers_the_pool() {
        let OpenStore { state, queue, .. } = with_pool_entry("an older surface");
        let pool = PublishedPolicies::new(Arc::clone(&state), queue.clone());
        let revalidator = Revalidator::new(state, queue, pool);
        revalidator
            .request(Some(OWNER), None, Responder::new(drop))
            .unwrap();
        revalidator
            .request(None, None, Responder::new(drop))
            .unwrap();
        let requests = revalidator.take_requests();
        assert_eq!([requests[0].stale.len(), requests[1].stale.len()], [0, 1]);

        revalidator.close();
        assert_eq!(
            revalidator.request(None, None, Responder::new(drop)),
            Err(host_disposed())
        );
    }
}
