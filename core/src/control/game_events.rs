//! Picks among a game's events: by their kinds, and by how many a result holds.

use std::collections::HashMap;

use crate::data::{Tape, Value};
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode};

const MAX_EVENTS: usize = 100;

/// Some of the kinds of event that the manifest declares.
#[derive(Clone, Debug, Default)]
pub struct EventKinds(Vec<usize>);

impl EventKinds {
    /// It is `invalid` if the manifest lacks one of `names`.
    pub fn named(manifest: &Manifest, names: &[&str]) -> Result<Self, Error> {
        let position = |name: &&str| {
            let found = manifest.event_kinds().get_index_of(*name);
            found.ok_or_else(|| {
                ErrorCode::Invalid
                    .because(format_args!("the manifest has no event of the kind {name}"))
            })
        };
        names
            .iter()
            .map(position)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// From positions among the manifest's kinds.
    pub(crate) fn at(positions: Vec<usize>) -> Self {
        Self(positions)
    }

    pub(crate) fn names(&self, manifest: &Manifest) -> Vec<String> {
        self.0
            .iter()
            .map(|kind| manifest.event_kinds()[*kind].clone())
            .collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn includes(&self, manifest: &Manifest, event: &Tape) -> bool {
        kind_of(manifest, event).is_some_and(|kind| self.0.contains(&kind))
    }
}

/// The position of an event's kind among the manifest's.
fn kind_of(manifest: &Manifest, event: &Tape) -> Option<usize> {
    let kind = event.root().get("kind").and_then(Value::as_str)?;
    manifest.event_kinds().get_index_of(kind)
}

/// Unread events, with a count of those that were left out.
#[derive(Clone, Debug, Default)]
pub(crate) struct KeptEvents {
    events: Vec<Tape>,
    dropped: usize,
}

impl KeptEvents {
    pub fn all(events: Vec<Tape>) -> Self {
        Self { events, dropped: 0 }
    }

    /// For a wait that has yet to name its kinds: the newest of each kind, as many as a result holds.
    pub fn newest_of_each_kind(mut events: Vec<Tape>, manifest: &Manifest) -> Self {
        let total = events.len();
        let mut counts = HashMap::new();
        events.reverse();
        events.retain(|event| {
            let count = counts.entry(kind_of(manifest, event)).or_insert(0);
            *count += 1;
            *count <= MAX_EVENTS
        });
        events.reverse();
        let dropped = total - events.len();
        Self { events, dropped }
    }

    /// As many as one result holds. The oldest go first, and the awaited ones last.
    pub fn for_result(mut self, until: &EventKinds, manifest: &Manifest) -> Self {
        let mut left = self.events.len().saturating_sub(MAX_EVENTS);
        self.dropped += left;
        self.events.retain(|event| {
            let goes = left > 0 && !until.includes(manifest, event);
            left -= usize::from(goes);
            !goes
        });
        self.events.drain(..left);
        self
    }

    /// How many were left out, if any were.
    pub fn dropped(&self) -> Option<usize> {
        (self.dropped > 0).then_some(self.dropped)
    }

    pub fn into_events(self) -> Vec<Tape> {
        self.events
    }
}
