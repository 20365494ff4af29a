//! Makes, changes and describes owners and their commanders.

use std::sync::Arc;

use super::status::describe;
use crate::host::{Error, ErrorCode};
use crate::library::artifacts::CodeRef;
use crate::library::context::SettingsChange;
use crate::library::errors::{unknown_commander, unknown_owner};
use crate::library::leases::check_foreign_leases;
use crate::library::records::{Commander, Format, Json, Owner, artifact_key};
use crate::library::state::SharedState;
use crate::library::store::RecordKind;
use crate::library::transactions::{Attachments, Transactions};
use crate::library::types::{CommanderIdentity, CommanderStatus, StoredSource};
use crate::model::random_bytes;

const MAX_COMMANDERS: usize = 64;

fn delete_artifacts(owner: &str, commander: &Commander, attachments: &mut Attachments) {
    for kept in &commander.versions {
        attachments.delete(
            RecordKind::Artifact,
            artifact_key(owner, &commander.id, kept.version),
        );
    }
}

pub(in crate::library) struct Roster {
    state: Arc<SharedState>,
}

impl Roster {
    pub fn new(state: Arc<SharedState>) -> Self {
        Self { state }
    }

    pub fn owner_ids(&self) -> Result<Vec<String>, Error> {
        let locked = self.state.lock();
        let cache = locked.cache();
        cache.require_ready()?;
        Ok(cache.owners().ids().cloned().collect())
    }

    pub fn has_owner(&self, owner: &str) -> Result<bool, Error> {
        let locked = self.state.lock();
        let cache = locked.cache();
        cache.require_ready()?;
        Ok(cache.owners().get(owner).is_some())
    }

    pub fn commander_ids(&self, owner: &str) -> Result<Vec<String>, Error> {
        let locked = self.state.lock();
        let cache = locked.cache();
        Ok(cache
            .owner(owner)?
            .commanders
            .iter()
            .map(|commander| commander.id.clone())
            .collect())
    }

    pub fn roles(&self, owner: &str, id: &str) -> Result<Vec<usize>, Error> {
        let locked = self.state.lock();
        let cache = locked.cache();
        Ok(self.state.context().roles_of(cache.commander(owner, id)?))
    }

    pub fn token(&self, owner: &str, id: &str) -> Result<String, Error> {
        let locked = self.state.lock();
        let cache = locked.cache();
        Ok(cache.owners().token(owner, cache.commander(owner, id)?))
    }

    /// The status of each of the owner's commanders.
    pub fn statuses(&self, owner: &str) -> Result<Vec<CommanderStatus>, Error> {
        let state = self.state.lock();
        let commanders = state.cache().owner(owner)?.commanders.iter();
        Ok(commanders
            .map(|commander| describe(self.state.context(), &state, commander))
            .collect())
    }

    pub fn status(&self, owner: &str, id: &str) -> Result<CommanderStatus, Error> {
        let state = self.state.lock();
        Ok(describe(
            self.state.context(),
            &state,
            state.cache().commander(owner, id)?,
        ))
    }

    /// Makes the owner unless it exists, and gives its commanders' statuses.
    pub fn ensure_owner(
        &self,
        tx: &mut Transactions,
        owner: &str,
    ) -> Result<Vec<CommanderStatus>, Error> {
        let created_at = self.state.context().now();
        tx.update(owner, |_, record, _| {
            record.get_or_insert_with(|| Owner {
                format: Format,
                owner: owner.into(),
                created_at,
                commanders: Vec::new(),
            });
            Ok(())
        })?;
        self.statuses(owner)
    }

    /// Deletes an owner. Its seated commanders lose their seats to the built-in bots.
    pub fn remove_owner(&self, tx: &mut Transactions, owner: &str) -> Result<(), Error> {
        tx.update(owner, |_, record: &mut Option<Owner>, attachments| {
            for commander in &record.take().ok_or_else(unknown_owner)?.commanders {
                delete_artifacts(owner, commander, attachments);
            }
            Ok(())
        })
    }

    pub fn create(
        &self,
        tx: &mut Transactions,
        owner: &str,
        identity: CommanderIdentity,
    ) -> Result<CommanderStatus, Error> {
        let id = uuid::Builder::from_random_bytes(random_bytes()?).into_uuid();
        let rules = &self.state.context().settings;
        let commander = Commander::new(
            id.to_string(),
            identity,
            Json::of(&rules.describe(rules.defaults())),
        );
        tx.update(owner, |_, record: &mut Option<Owner>, _| {
            let commanders = &mut record.as_mut().ok_or_else(unknown_owner)?.commanders;
            if commanders.len() >= MAX_COMMANDERS {
                return Err(ErrorCode::Busy.because(format_args!(
                    "the owner has its limit of {MAX_COMMANDERS} commanders"
                )));
            }
            commanders.push(commander.clone());
            Ok(())
        })?;
        self.status(owner, &commander.id)
    }

    fn require_unseated(
        &self,
        tx: &mut Transactions,
        commander: &mut Commander,
    ) -> Result<(), Error> {
        let is_seated_here = self
            .state
            .lock()
            .routing()
            .seats_of(&commander.id)
            .next()
            .is_some();
        if is_seated_here || check_foreign_leases(tx, commander)? {
            return Err(ErrorCode::Busy.because("the commander is seated"));
        }
        Ok(())
    }

    pub fn rename(
        &self,
        tx: &mut Transactions,
        owner: &str,
        id: &str,
        identity: &CommanderIdentity,
    ) -> Result<CommanderStatus, Error> {
        tx.update_commander(owner, id, |tx, commander, _| {
            commander.identity = identity.clone();
            self.require_unseated(tx, commander)
        })?;
        self.status(owner, id)
    }

    pub fn update_settings(
        &self,
        tx: &mut Transactions,
        owner: &str,
        id: &str,
        patch: &SettingsChange,
    ) -> Result<CommanderStatus, Error> {
        tx.update_commander(owner, id, |_, commander, _| {
            commander.settings = self.state.context().settings.patched(commander, patch)?;
            Ok(())
        })?;
        self.status(owner, id)
    }

    /// Gives the new token.
    pub fn rotate_token(
        &self,
        tx: &mut Transactions,
        owner: &str,
        id: &str,
    ) -> Result<String, Error> {
        tx.update_commander(owner, id, |_, commander, _| {
            commander.generation += 1;
            Ok(())
        })?;
        self.token(owner, id)
    }

    pub fn delete(&self, tx: &mut Transactions, owner: &str, id: &str) -> Result<(), Error> {
        tx.update(owner, |tx, record: &mut Option<Owner>, attachments| {
            let commanders = &mut record.as_mut().ok_or_else(unknown_owner)?.commanders;
            let index = commanders.iter().position(|commander| commander.id == id);
            let mut commander = commanders.remove(index.ok_or_else(unknown_commander)?);
            self.require_unseated(tx, &mut commander)?;
            delete_artifacts(owner, &commander, attachments);
            Ok(())
        })
    }

    /// The code of a version that is kept, stale or not.
    pub fn source(
        &self,
        tx: &mut Transactions,
        owner: &str,
        id: &str,
        version: u32,
    ) -> Result<StoredSource, Error> {
        let kept = {
            let locked = self.state.lock();
            let cache = locked.cache();
            let versions = &cache.commander(owner, id)?.versions;
            versions
                .iter()
                .find(|kept| kept.version == version)
                .cloned()
        };
        let kept =
            kept.ok_or_else(|| ErrorCode::Invalid.because("the commander keeps no such version"))?;
        let code = CodeRef {
            kind: RecordKind::Artifact,
            key: &artifact_key(owner, id, version),
            hash: &kept.artifact_hash,
        };
        let artifact = code.read_record(tx)?;
        Ok(StoredSource {
            version,
            role: kept.role,
            runtime: artifact.runtime,
            code: artifact.code,
            surface_hash: kept.surface_hash,
            artifact_hash: kept.artifact_hash,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{OWNER, OpenStore, commander};

    #[test]
    fn an_owner_has_a_limit_of_commanders() {
        let OpenStore { state, mut tx, .. } = OpenStore::with_ada();
        let roster = Roster::new(state);
        for _ in 1..MAX_COMMANDERS {
            roster
                .create(&mut tx, OWNER, commander("bob").identity)
                .unwrap();
        }
        let refused = roster.create(&mut tx, OWNER, commander("bob").identity);
        assert_eq!(refused.unwrap_err().code, ErrorCode::Busy);
        assert_eq!(roster.commander_ids(OWNER).unwrap().len(), MAX_COMMANDERS);
    }
}
