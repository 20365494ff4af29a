//! Adds matches to the history, and deletes them.

use std::sync::Arc;

use super::index::{Index, Position, Scope};
use super::listing::is_match_id;
use super::session::StoredReplay;
use crate::host::Error;
use crate::host::keeper::Finished;
use crate::library::handle::Core;
use crate::library::ledger::Ledger;
use crate::library::records::{Format, Json, PastMatch};
use crate::library::{Expected, Kind, Write};

/// A match on its way to the store.
struct Arrival {
    id: Arc<str>,
    past: PastMatch,
    replay: Option<StoredReplay>,
}

impl Core {
    pub fn archive(
        &self,
        Finished {
            id,
            summary,
            replay,
        }: Finished,
    ) {
        if self.history_limits.is_none() {
            return;
        }
        let mut replay = replay
            .inspect_err(|error| self.trace_dropped_replay(&id, &error.message))
            .ok();
        let held_bytes = replay.as_ref().map_or(0, |replay| replay.bytes());
        let (disposed_at, mut arrival) = (self.now(), None);
        self.chore("", held_bytes, move |ledger| {
            // This is made once, so that a second try writes what the first may have written.
            let arrival = arrival.get_or_insert_with(|| {
                let replay = replay
                    .take()
                    .map(StoredReplay::of)
                    .filter(|replay| ledger.core.has_room_for(&id, replay));
                let past = PastMatch {
                    format: Format,
                    sequence: ledger.core.state.lock().history.next_sequence(),
                    disposed_at,
                    replay_bytes: replay.as_ref().map_or(0, StoredReplay::bytes),
                    summary: Json::of(&summary),
                };
                Arrival {
                    id: Arc::clone(&id),
                    past,
                    replay,
                }
            });
            ledger.add_match(arrival)
        });
    }

    /// Traces a replay that would not fit even if it were the only one.
    fn has_room_for(&self, id: &str, replay: &StoredReplay) -> bool {
        let max_bytes = self.history_limits.and_then(|limits| limits.max_bytes);
        let Some(max_bytes) = max_bytes.filter(|max_bytes| replay.bytes() > *max_bytes) else {
            return true;
        };
        self.trace_dropped_replay(
            id,
            &format!(
                "it takes {} bytes, and history.maxBytes is {max_bytes}",
                replay.bytes()
            ),
        );
        false
    }
}

impl Ledger {
    /// The summary is written last, so a crash leaves at most a replay to sweep and items that name nothing.
    fn add_match(&mut self, Arrival { id, past, replay }: &Arrival) -> Result<(), Error> {
        self.history.trimmed_at = None;
        self.with_indexes(|ledger| {
            ledger.update(id, |ledger, record, attachments| {
                if record.replace(past.clone()).is_some() {
                    return Ok(());
                }
                if let Some(replay) = replay {
                    let session = replay.to_session(&ledger.core.describe_match(id, past));
                    attachments.put(Kind::Replay, id.to_string(), session, Expected::Anything);
                }
                attachments.write_before(ledger.list_match(id, past, Scope::all_of(past))?);
                Ok(())
            })
        })?;
        // The match is saved, and the trimming is tried again by itself.
        if let Err(error) = self.trim_history() {
            self.report(&error);
        }
        Ok(())
    }

    /// The writes that put a match into the indexes of `scopes`.
    fn list_match(
        &mut self,
        id: &str,
        past: &PastMatch,
        scopes: impl IntoIterator<Item = Scope>,
    ) -> Result<Vec<Write>, Error> {
        let mut writes = Vec::new();
        for scope in scopes {
            let mut index = Index::read(self, &scope)?;
            index.insert(self, &[(Position::of(id, past), past.replay_bytes)])?;
            writes.extend(index.into_writes());
        }
        Ok(writes)
    }

    /// Says whether there was such a match.
    pub fn delete_match(&mut self, id: &str) -> Result<bool, Error> {
        if !is_match_id(id) {
            return Ok(false);
        }
        self.with_indexes(|ledger| {
            ledger.update(id, |ledger, record: &mut Option<PastMatch>, attachments| {
                let Some(past) = record.take() else {
                    return Ok(false);
                };
                for scope in Scope::all_of(&past) {
                    let mut index = Index::read(ledger, &scope)?;
                    index.remove(ledger, &Position::of(id, &past))?;
                    attachments.write_after(index.into_writes());
                }
                attachments.delete(Kind::Replay, id.into());
                Ok(true)
            })
        })
    }

    /// Keeps only the summary of a match.
    pub(super) fn delete_replay(&mut self, id: &str) -> Result<(), Error> {
        self.update(id, |ledger, record: &mut Option<PastMatch>, attachments| {
            let Some(past) = record else { return Ok(()) };
            past.replay_bytes = 0;
            attachments.delete(Kind::Replay, id.into());
            attachments.write_after(ledger.list_match(id, past, [Scope::All])?);
            Ok(())
        })
    }
}
