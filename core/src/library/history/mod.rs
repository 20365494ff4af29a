//! The summaries and replays of disposed matches.
//!
//! A summary is the authority on its match. Indexes list the summaries in order, so that neither starting
//! nor reading a page depends on how many there are.

mod archive;
mod index;
mod indexes;
mod listing;
mod session;
mod summaries;
mod trim;

use std::sync::Arc;

use self::archive::{Archive, NewMatch};
use self::index::IndexScope;
use self::indexes::Indexes;
pub(super) use self::listing::Listing;
use self::session::StoredReplay;
use self::summaries::warn_of_dropped_replay;
use self::trim::Trimmer;
use super::records::{Format, Json, MatchRecord};
use super::state::SharedState;
use super::transactions::{StoreQueue, Transactions};
use crate::data::{Emit, Serde};
use crate::host::{
    Error, FinishedMatch, OnPlayedGame, PlayedGame, RecordedReplay, ReplayReader, Seat, SeatJournal,
};
use crate::process::Lane;

pub(super) struct History {
    state: Arc<SharedState>,
    queue: StoreQueue,
    indexes: Indexes,
    archive: Archive,
    trimmer: Trimmer,
    listing: Listing,
}

impl History {
    pub fn new(state: Arc<SharedState>, queue: StoreQueue) -> Self {
        let indexes = Indexes::default();
        let archive = Archive::new(indexes.clone());
        Self {
            trimmer: Trimmer::new(indexes.clone(), archive.clone()),
            listing: Listing::new(Arc::clone(&state), indexes.clone()),
            state,
            queue,
            indexes,
            archive,
        }
    }

    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    /// Saves a match in the background.
    pub fn add(self: &Arc<Self>, finished: FinishedMatch) {
        let context = self.state.context();
        if context.history_limits.is_none() {
            return;
        }
        let FinishedMatch {
            id,
            summary,
            replay,
            journals,
        } = finished;
        let mut replay = replay
            .inspect_err(|error| warn_of_dropped_replay(context, &id, &error.message))
            .ok();
        let payload_bytes = replay.as_ref().map_or(0, |replay| replay.bytes());
        let disposed_at = context.now();
        let history = Arc::clone(self);
        let mut prepared = None;
        // All matches have one subject, so that they are saved in order.
        self.queue
            .write_in_background("", payload_bytes, move |tx| {
                // This is made once, so that a second try writes what the first may have written.
                let new = prepared.get_or_insert_with(|| {
                    let replay = replay
                        .take()
                        .map(|replay| StoredReplay::of(replay).with_journals(&journals))
                        .filter(|replay| history.has_room_for(&id, replay));
                    let past = MatchRecord {
                        format: Format,
                        sequence: history.state.lock().cache().recent().next_sequence(),
                        disposed_at,
                        replay_bytes: replay.as_ref().map_or(0, StoredReplay::bytes),
                        summary: Json::of(&summary),
                    };
                    NewMatch {
                        id: Arc::clone(&id),
                        past,
                        summary: Serde(&summary).to_tape(),
                        scopes: IndexScope::all_for(&summary),
                        replay,
                    }
                });
                history.trimmer.mark_due();
                history.archive.add(tx, new)?;
                // The match is saved, and the trimming is tried again by itself.
                if let Err(error) = history.trim(tx) {
                    tx.report(&error);
                }
                Ok(())
            });
    }

    /// False for a replay that would not fit even if it were the only one, which is traced.
    fn has_room_for(&self, id: &str, replay: &StoredReplay) -> bool {
        let context = self.state.context();
        let bytes = replay.bytes();
        match context.history_limits.and_then(|limits| limits.max_bytes) {
            Some(max_bytes) if bytes > max_bytes => {
                let cause = format!("it takes {bytes} bytes, and history.maxBytes is {max_bytes}");
                warn_of_dropped_replay(context, id, &cause);
                false
            }
            _ => true,
        }
    }

    /// Says whether there was such a match.
    pub fn delete(&self, tx: &mut Transactions, id: &str) -> Result<bool, Error> {
        let was_there = self.archive.delete(tx, id)?;
        self.listing.load_recent(tx)?;
        Ok(was_there)
    }

    /// Deletes some of what is beyond the limits, and says whether there may be more.
    pub fn trim(&self, tx: &mut Transactions) -> Result<bool, Error> {
        self.trimmer.step(tx)
    }

    /// Lists what an operator has copied in, if the store has more summaries than are listed.
    pub fn index_added_summaries(&self, tx: &mut Transactions, stored: u64) -> Result<(), Error> {
        if self.state.context().history_limits.is_none() || self.indexes.count_all(tx)? >= stored {
            return Ok(());
        }
        self.indexes.rebuild(tx)?;
        self.state.lock().recent_mut().mark_outdated();
        self.listing.load_recent(tx)
    }

    /// Gives `then` a reader of a match's replay on a worker, or `None` if none is kept.
    pub fn read_replay(
        &self,
        id: &str,
        then: impl FnOnce(Result<Option<ReplayReader>, Error>) + Send + 'static,
    ) {
        self.read_session(id, |session| {
            then(session.map(|found| found.map(|(replay, _)| ReplayReader::new(replay))))
        });
    }

    /// See [`crate::host::LibraryLink::read_played`].
    pub fn read_played(&self, commander: &str, role: usize, id: &str, then: OnPlayedGame) {
        let manifest = Arc::clone(&self.state.context().manifest);
        let (commander, run) = (commander.to_owned(), id.to_owned());
        let own_side = move |(replay, journals): (RecordedReplay, Vec<SeatJournal>)| {
            let is_own = |seat: &SeatJournal| {
                seat.commander == commander && seat.role == manifest.roles[role]
            };
            let own = journals.into_iter().rfind(is_own)?;
            let team = manifest.teams.get_index_of(&own.team)?;
            Some(PlayedGame {
                run,
                is_practice: false,
                seat: Seat { team, role },
                replay: Arc::new(replay),
                journal: own.journal,
            })
        };
        self.read_session(id, |session| {
            then(session.map(|found| found.and_then(own_side)))
        });
    }

    fn read_session(
        &self,
        id: &str,
        then: impl FnOnce(Result<Option<(RecordedReplay, Vec<SeatJournal>)>, Error>) + Send + 'static,
    ) {
        let id = id.to_owned();
        self.queue.then(
            move |tx| listing::read_session(tx, &id),
            // Parsing a large one would hold up everyone else who needs the store.
            |session| {
                Lane::Practice.submit(move || {
                    then(
                        session.and_then(|session| {
                            session.map(session::SessionText::open).transpose()
                        }),
                    );
                })
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{OpenStore, past_match};
    use crate::library::store::{Expected, RecordKind, Write};

    fn with_matches(count: u64) -> (History, Transactions) {
        let OpenStore {
            state,
            queue,
            mut tx,
        } = OpenStore::with_ada();
        let history = History::new(state, queue);
        for number in 0..count {
            let past = past_match(tx.context().now() + number);
            let new = NewMatch {
                id: format!("m{number}").into(),
                summary: past.summary.to_tape(),
                scopes: [IndexScope::All].into(),
                past,
                replay: None,
            };
            history.archive.add(&mut tx, &new).unwrap();
        }
        (history, tx)
    }

    #[test]
    fn trimming_keeps_the_newest() {
        let (history, mut tx) = with_matches(52);
        assert_eq!(history.trim(&mut tx), Ok(false));
        assert_eq!(history.indexes.count_all(&mut tx), Ok(50));
        assert!(history.listing.find(&mut tx, "m1").unwrap().is_none());
        assert!(history.listing.find(&mut tx, "m2").unwrap().is_some());
    }

    #[test]
    fn a_damaged_index_is_made_again() {
        let (history, mut tx) = with_matches(3);
        let damage = Write {
            kind: RecordKind::Index,
            key: IndexScope::All.key(),
            value: Some("{".into()),
            expected: Expected::Anything,
        };
        tx.stores().commit(&[damage]).unwrap();
        assert_eq!(history.indexes.count_all(&mut tx), Ok(3));
    }
}
