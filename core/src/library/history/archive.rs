//! Adds and deletes matches, each with its summary, its replay and its places in the indexes.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::index::IndexScope;
use super::indexes::Indexes;
use super::session::StoredReplay;
use super::summaries::{describe_with_summary, is_match_id};
use crate::data::{Emit, Serde, Tape};
use crate::host::Error;
use crate::library::records::{MatchRecord, Position};
use crate::library::store::{Expected, RecordKind};
use crate::library::transactions::Transactions;

/// A match on its way to the store.
pub(super) struct NewMatch {
    pub id: Arc<str>,
    pub past: MatchRecord,
    /// What `past.summary` was printed from.
    pub summary: Tape,
    /// The indexes that are to list it.
    pub scopes: BTreeSet<IndexScope>,
    pub replay: Option<StoredReplay>,
}

#[derive(Clone)]
pub(super) struct Archive {
    indexes: Indexes,
}

impl Archive {
    pub fn new(indexes: Indexes) -> Self {
        Self { indexes }
    }

    /// The summary is written last, so a crash leaves at most a replay to sweep and items that name nothing.
    pub fn add(&self, tx: &mut Transactions, new: &NewMatch) -> Result<(), Error> {
        let NewMatch {
            id,
            past,
            summary,
            scopes,
            replay,
        } = new;
        self.indexes.with_repair(tx, |tx| {
            tx.update(id, |tx, record, attachments| {
                let was_saved_before = record.replace(past.clone()).is_some();
                if was_saved_before {
                    return Ok(());
                }
                if let Some(replay) = replay {
                    let record = describe_with_summary(tx.context(), id, past, summary.clone());
                    let session = replay.to_session(&Serde(record).to_tape());
                    attachments.put(
                        RecordKind::Replay,
                        id.to_string(),
                        session,
                        Expected::Anything,
                    );
                }
                for scope in scopes {
                    attachments.write_before(self.indexes.writes_to_list(tx, scope, id, past)?);
                }
                Ok(())
            })
        })
    }

    /// Says whether there was such a match.
    pub fn delete(&self, tx: &mut Transactions, id: &str) -> Result<bool, Error> {
        if !is_match_id(id) {
            return Ok(false);
        }
        self.indexes.with_repair(tx, |tx| {
            tx.update(id, |tx, record: &mut Option<MatchRecord>, attachments| {
                let Some(past) = record.take() else {
                    return Ok(false);
                };
                for scope in IndexScope::all_of(&past) {
                    let mut index = self.indexes.read(tx, &scope)?;
                    index.remove(tx, &Position::of(id, &past))?;
                    attachments.write_after(index.into_writes());
                }
                attachments.delete(RecordKind::Replay, id.into());
                Ok(true)
            })
        })
    }

    /// Keeps only the summary of a match.
    pub fn delete_replay(&self, tx: &mut Transactions, id: &str) -> Result<(), Error> {
        tx.update(id, |tx, record: &mut Option<MatchRecord>, attachments| {
            let Some(past) = record else { return Ok(()) };
            past.replay_bytes = 0;
            attachments.delete(RecordKind::Replay, id.into());
            attachments.write_after(
                self.indexes
                    .writes_to_list(tx, &IndexScope::All, id, past)?,
            );
            Ok(())
        })
    }
}
