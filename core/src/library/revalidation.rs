//! Finds the saved policies that a change of the game has made stale, and keeps those that still pass.
//!
//! The probes need the game, so the lobby runs them.

use super::handle::{Core, closed};
use super::records::{self, Artifact, Commander};
use super::versions::artifact_key;
use super::{Expected, Kind};
use crate::data::{Emit, Serde, Tape};
use crate::host::args::Arg;
use crate::host::mandate::Mandate;
use crate::host::{Error, ErrorCode, PolicySource, Responder};
use crate::object;
use crate::process::Task;
use crate::sandbox::PolicyError;

/// One request of the game's.
pub(super) struct Revalidation {
    pub stale: Vec<StalePolicy>,
    pub responder: Responder,
}

#[derive(Clone)]
pub(super) struct StalePolicy {
    place: Place,
    artifact_hash: String,
    pub role: usize,
    /// What its probe's seat gets.
    pub mandate: Mandate,
}

#[derive(Clone)]
enum Place {
    Version {
        owner: String,
        id: String,
        version: u32,
        is_active: bool,
    },
    Pool(String),
}

impl Core {
    /// By `{owner?, id?}`. With neither, it covers every commander and the pool.
    pub fn revalidate(&self, args: &Arg<'_>, responder: Responder) -> Result<(), Error> {
        let (owner, id) = (
            args.get("owner").optional(Arg::str)?,
            args.get("id").optional(Arg::str)?,
        );
        let mut state = self.state.lock();
        state.require_ready()?;
        if state.is_lobby_gone {
            return Err(closed());
        }
        let owners = match owner {
            Some(owner) => vec![state.owner(owner)?],
            None if id.is_some() => return Err(ErrorCode::Invalid.because("an id needs its owner")),
            None => state.owners.values().collect(),
        };
        let mut stale = Vec::new();
        for record in owners {
            match id {
                Some(id) => stale.extend(
                    self.stale_versions(&record.owner, state.commander(&record.owner, id)?),
                ),
                None => stale.extend(
                    record
                        .commanders
                        .iter()
                        .flat_map(|commander| self.stale_versions(&record.owner, commander)),
                ),
            }
        }
        for (_, entry) in state.all_entries().filter(|_| owner.is_none()) {
            if let Some(role) = self.stale_role(Some(&entry.role), &entry.surface_hash) {
                let (place, mandate) =
                    (Place::Pool(entry.id.clone()), self.defaults.mandate.clone());
                stale.push(StalePolicy {
                    place,
                    artifact_hash: entry.artifact_hash.clone(),
                    role,
                    mandate,
                });
            }
        }
        // What matches need comes first, and what only a rollback needs last.
        stale.sort_by_key(|policy| {
            matches!(
                policy.place,
                Place::Version {
                    is_active: false,
                    ..
                }
            )
        });
        state.revalidations.push(Revalidation { stale, responder });
        self.bell.ring(None);
        Ok(())
    }

    /// The role of a policy that is stale. One for a role that the game no longer has cannot be probed.
    fn stale_role(&self, role: Option<&String>, surface_hash: &str) -> Option<usize> {
        self.manifest
            .roles
            .get_index_of(role?)
            .filter(|_| !self.surfaces.fits(surface_hash))
    }

    fn stale_versions(&self, owner: &str, commander: &Commander) -> Vec<StalePolicy> {
        let mut stale = Vec::new();
        for kept in &commander.versions {
            let Some(role) = self.stale_role(kept.role.as_ref(), &kept.surface_hash) else {
                continue;
            };
            let is_active = commander.active_version(&self.manifest.roles[role]) == Some(kept);
            stale.push(StalePolicy {
                place: Place::Version {
                    owner: owner.into(),
                    id: commander.id.clone(),
                    version: kept.version,
                    is_active,
                },
                artifact_hash: kept.artifact_hash.clone(),
                role,
                mandate: self.settings(commander).mandate,
            });
        }
        stale
    }
}

impl StalePolicy {
    pub fn fetch(&self, core: &Core) -> Task<Result<PolicySource, Error>> {
        let (kind, key) = match &self.place {
            Place::Version {
                owner, id, version, ..
            } => (Kind::Artifact, artifact_key(owner, id, *version)),
            Place::Pool(id) => (Kind::PoolArtifact, id.clone()),
        };
        let hash = self.artifact_hash.clone();
        core.task(move |ledger| ledger.read_source(kind, &key, &hash))
    }

    /// Saves that it plays the game as it is now.
    pub fn confirm(&self, core: &Core, source: &PolicySource) -> Task<Result<(), Error>> {
        let (place, artifact) = (
            self.place.clone(),
            Artifact::of(source, core.surfaces.current()),
        );
        core.task(move |ledger| {
            let saved = match &place {
                Place::Pool(id) => ledger.update_entry(id, |published, index, attachments| {
                    published.entries[index].confirm(&artifact, attachments);
                }),
                Place::Version {
                    owner, id, version, ..
                } => ledger.update_commander(owner, id, |_, commander, attachments| {
                    if let Some(kept) = commander
                        .versions
                        .iter_mut()
                        .find(|kept| kept.version == *version)
                    {
                        kept.surface_hash = artifact.surface_hash.clone();
                        let (key, text) =
                            (artifact_key(owner, id, *version), records::print(&artifact));
                        attachments.put(Kind::Artifact, key, text, Expected::Anything);
                    }
                    Ok(())
                }),
            };
            match saved {
                // It has been deleted during its probe, so there is nothing to save.
                Err(error) if error.code == ErrorCode::Invalid => Ok(()),
                saved => saved,
            }
        })
    }

    /// `{owner, id, version}` or `{policyId}`, with `role`, `ok` and any `error`.
    pub fn describe(&self, core: &Core, mut failure: Option<PolicyError>) -> Tape {
        let named = match &self.place {
            Place::Version {
                owner, id, version, ..
            } => {
                object! { "owner" => owner, "id" => id, "version" => version }
            }
            Place::Pool(id) => {
                // Nobody gets the text of a pool's policy.
                failure.iter_mut().for_each(|error| error.message.clear());
                object! { "policyId" => id }
            }
        };
        let error = failure.map(|error| Serde(error).to_tape());
        let result = object! { "role" => core.manifest.roles[self.role], "ok" => error.is_none(), "error" => error };
        Tape::overlay(named.root(), result.root())
    }
}
