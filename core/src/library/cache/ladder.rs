//! The ladder's ratings and pairings, and which entries have changed since the ladder last looked.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::library::ladder_records::{Pairing, RatingRecord};

#[derive(Default)]
pub(in crate::library) struct LadderCache {
    ratings: HashMap<String, RatingRecord>,
    pairings: BTreeMap<String, Pairing>,
    /// `None` in a game without a ladder, where nobody would take them.
    changed: Option<BTreeSet<String>>,
}

impl LadderCache {
    pub fn new(has_ladder: bool) -> Self {
        Self {
            changed: has_ladder.then(BTreeSet::new),
            ..Self::default()
        }
    }

    pub fn rating(&self, entry: &str) -> Option<&RatingRecord> {
        self.ratings.get(entry)
    }

    pub fn rated_entries(&self) -> impl Iterator<Item = &String> {
        self.ratings.keys()
    }

    /// By their keys.
    pub fn pairings(&self) -> &BTreeMap<String, Pairing> {
        &self.pairings
    }

    pub(super) fn set_rating(&mut self, entry: &str, rating: Option<RatingRecord>) {
        if self.rating(entry) != rating.as_ref() {
            self.note_change(entry);
        }
        match rating {
            Some(rating) => self.ratings.insert(entry.into(), rating),
            None => self.ratings.remove(entry),
        };
    }

    pub(super) fn set_pairing(&mut self, key: &str, pairing: Option<Pairing>) {
        match pairing {
            Some(pairing) => self.pairings.insert(key.into(), pairing),
            None => self.pairings.remove(key),
        };
    }

    pub(super) fn note_change(&mut self, entry: &str) {
        if let Some(changed) = &mut self.changed {
            changed.insert(entry.into());
        }
    }

    /// The id of an entry that has come, gone or changed, or whose rating has.
    pub fn take_changed(&mut self) -> Option<String> {
        self.changed.as_mut()?.pop_first()
    }
}
