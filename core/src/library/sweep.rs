//! Clears away the code and the replays that a killed host wrote, and that no record names.
//!
//! It runs between transactions on a store that only this host uses, so nothing that it finds is half written.

use std::sync::Arc;

use super::history::History;
use super::state::SharedState;
use super::store::{Expected, RecordKind, Write};
use super::transactions::Transactions;
use crate::host::{Error, Warning};

#[derive(Debug, PartialEq)]
enum SweepAction {
    /// A record names it.
    Keep,
    /// The record that would name it is there, and does not.
    Delete,
    /// The record that would name it is missing: after a crash, or because an operator has moved it.
    SetAside,
}

pub(super) struct Sweep {
    state: Arc<SharedState>,
    summaries_found: u64,
    files_set_aside: u64,
}

impl Sweep {
    pub fn new(state: Arc<SharedState>) -> Self {
        Self {
            state,
            summaries_found: 0,
            files_set_aside: 0,
        }
    }

    /// Does a short part of the sweep, and says whether there may be more.
    pub fn step(&mut self, tx: &mut Transactions, history: &History) -> Result<bool, Error> {
        // The cache may lack what a failed commit has written all the same.
        if tx.has_unconfirmed_writes() {
            return Ok(false);
        }
        let Some(keys) = tx.stores().scan()? else {
            self.finish(tx, history)?;
            return Ok(false);
        };
        for (kind, key) in keys {
            if kind == RecordKind::Match {
                self.summaries_found += 1;
            }
            match self.action_for(tx, kind, &key)? {
                SweepAction::Keep => {}
                SweepAction::Delete => {
                    tx.stores().commit(&[Write {
                        kind,
                        key,
                        value: None,
                        expected: Expected::Anything,
                    }])?;
                }
                SweepAction::SetAside => {
                    if tx.stores().set_aside(kind, &key)? {
                        self.files_set_aside += 1;
                    }
                }
            }
        }
        Ok(true)
    }

    fn finish(&mut self, tx: &mut Transactions, history: &History) -> Result<(), Error> {
        let summaries = std::mem::take(&mut self.summaries_found);
        let set_aside = std::mem::take(&mut self.files_set_aside);
        if set_aside > 0 {
            let text = format!(
                "no record names {set_aside} files of code or replays, so they now end in .orphan; \
                 they are deleted after 30 days unless their records come back"
            );
            self.state
                .context()
                .events
                .warn(Warning::OrphansSetAside, text);
        }
        if summaries > 0 {
            history.index_added_summaries(tx, summaries)?;
        }
        Ok(())
    }

    fn action_for(
        &self,
        tx: &mut Transactions,
        kind: RecordKind,
        key: &str,
    ) -> Result<SweepAction, Error> {
        let is_named = match kind {
            RecordKind::Artifact => return Ok(self.action_for_version(key)),
            RecordKind::PoolArtifact => {
                self.state.lock().cache().pool().publisher_of(key).is_some()
            }
            RecordKind::Replay => tx.stores().contains(RecordKind::Match, key)?,
            _ => true,
        };
        Ok(if is_named {
            SweepAction::Keep
        } else {
            SweepAction::SetAside
        })
    }

    fn action_for_version(&self, key: &str) -> SweepAction {
        let [owner, id, version] = key.split('/').collect::<Vec<_>>()[..] else {
            return SweepAction::Keep;
        };
        let locked = self.state.lock();
        let cache = locked.cache();
        let owners = cache.owners();
        // Where file names ignore case, owners who differ only in that share a folder.
        let commander = owners
            .get(owner)
            .and_then(|record| record.commander(id))
            .or_else(|| {
                let namesakes = owners
                    .ids()
                    .filter(|other| other.eq_ignore_ascii_case(owner));
                namesakes
                    .filter_map(|other| owners.get(other))
                    .find_map(|record| record.commander(id))
            });
        let Some(commander) = commander else {
            return SweepAction::SetAside;
        };
        if commander
            .versions
            .iter()
            .any(|kept| kept.version.to_string() == version)
        {
            SweepAction::Keep
        } else {
            SweepAction::Delete
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{OWNER, OpenStore};

    #[test]
    fn code_is_deleted_only_if_its_commander_is_there_to_disown_it() {
        let sweep = Sweep::new(OpenStore::with_ada().state);
        let action = |owner: &str, id| sweep.action_for_version(&format!("{owner}/{id}/1"));
        assert_eq!(action(OWNER, "ada"), SweepAction::Delete);
        assert_eq!(action(&OWNER.to_uppercase(), "ada"), SweepAction::Delete);
        assert_eq!(action(OWNER, "bob"), SweepAction::SetAside);
    }
}
