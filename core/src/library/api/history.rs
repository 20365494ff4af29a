//! Disposed matches.

use std::sync::Arc;

use crate::data::Tape;
use crate::host::ReplayReader;
use crate::library::parts::Parts;
use crate::library::pending::Pending;
use crate::library::records::Position;
use crate::library::types::{HistoryPage, HistoryQuery, PastMatch};
use crate::model::{ArgPath, Error};
use crate::schema::SchemaCode;

fn read_cursor(cursor: &str) -> Result<Position, Error> {
    Position::from_cursor(cursor).ok_or_else(|| {
        ArgPath::argument("before").fault(SchemaCode::Pattern, "the `next` of an earlier page")
    })
}

/// Disposed matches. One is here a moment after it is disposed, and certainly after a flush.
#[derive(Clone, Copy)]
pub struct HistoryHandle<'a> {
    parts: &'a Arc<Parts>,
}

impl<'a> HistoryHandle<'a> {
    pub(in crate::library) fn new(parts: &'a Arc<Parts>) -> Self {
        Self { parts }
    }

    /// The newest 1,000 matches, newest first.
    pub fn list(self) -> Result<Vec<PastMatch>, Error> {
        self.parts.history.listing().recent()
    }

    /// The match `id`, if it is among the newest 1,000.
    pub fn get(self, id: &str) -> Result<Option<PastMatch>, Error> {
        self.parts.history.listing().find_recent(id)
    }

    /// One page of all the matches.
    pub fn page(self, query: HistoryQuery) -> Result<Pending<HistoryPage>, Error> {
        let before = query.before.as_deref().map(read_cursor).transpose()?;
        Ok(self
            .parts
            .on_store(move |parts, tx| parts.history.listing().page(tx, &query, before.as_ref())))
    }

    /// The match `id`, however old it is.
    pub fn find(self, id: &str) -> Pending<Option<PastMatch>> {
        let id = id.to_owned();
        self.parts
            .on_store(move |parts, tx| parts.history.listing().find(tx, &id))
    }

    /// The match's replay, if one is kept.
    pub fn replay(self, id: &str) -> Pending<Option<Tape>> {
        let (pending, responder) = Pending::with_responder();
        self.parts.history.read_replay(id, move |reader| {
            responder
                .respond(reader.and_then(|reader| reader.map(ReplayReader::into_tape).transpose()));
        });
        pending
    }

    /// As [`Self::replay`], for a replay that may be too large to hold as one value.
    pub fn replay_reader(self, id: &str) -> Pending<Option<ReplayReader>> {
        let (pending, responder) = Pending::with_responder();
        self.parts
            .history
            .read_replay(id, move |reader| responder.respond(reader));
        pending
    }

    /// Deletes a match, and says whether it was there.
    pub fn delete(self, id: &str) -> Pending<bool> {
        let id = id.to_owned();
        self.parts
            .on_store(move |parts, tx| parts.history.delete(tx, &id))
    }
}
