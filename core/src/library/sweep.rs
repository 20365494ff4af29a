//! Deletes the code and the replays that a killed host wrote, and that no record names.
//!
//! It runs between transactions on a store that only this host uses, so nothing that it finds is half written.

use super::identity::is_owner_id;
use super::ledger::Ledger;
use super::records::Owner;
use super::versions::artifact_key;
use super::{Expected, Kind, Write};
use crate::host::Error;

impl Ledger {
    /// Does a short part of the sweep, and says whether there may be more.
    pub fn sweep(&mut self) -> Result<bool, Error> {
        // The cache may lack what a failed commit has written all the same.
        if self.has_doubts() {
            return Ok(false);
        }
        let Some(keys) = self.scan()? else { return Ok(false) };
        for (kind, key) in keys {
            if self.is_orphan(kind, &key)? {
                self.commit(&[Write { kind, key, value: None, expected: Expected::Anything }])?;
            }
        }
        Ok(true)
    }

    fn is_orphan(&mut self, kind: Kind, key: &str) -> Result<bool, Error> {
        let names_it = |owner: &Owner| {
            owner.commanders.iter().any(|commander| {
                key.contains(&commander.id)
                    && commander
                        .versions
                        .iter()
                        .any(|kept| artifact_key(&owner.owner, &commander.id, kept.version) == key)
            })
        };
        Ok(match (kind, key.split_once('/')) {
            (Kind::Artifact, Some((owner, _))) => {
                is_owner_id(owner) && !self.core.state.lock().owners.get(owner).is_some_and(names_it)
            }
            (Kind::PoolArtifact, _) => !self.core.state.lock().entries.contains_key(key),
            (Kind::Replay, _) => self.text(Kind::Match, key)?.is_none(),
            _ => false,
        })
    }
}
