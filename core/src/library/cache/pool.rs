//! The pool's entries, by publisher and by id.

use std::collections::HashMap;

use crate::library::records::{PoolRecord, Publications};

#[derive(Default)]
pub(in crate::library) struct PoolCache {
    publishers: HashMap<String, Publications>,
    /// For each entry's id, the key of its publisher.
    publisher_by_entry: HashMap<String, String>,
}

impl PoolCache {
    pub fn set(&mut self, key: &str, record: Option<Publications>) {
        if let Some(old) = self.publishers.remove(key) {
            for entry in &old.entries {
                self.publisher_by_entry.remove(&entry.id);
            }
        }
        if let Some(record) = record {
            for entry in &record.entries {
                self.publisher_by_entry.insert(entry.id.clone(), key.into());
            }
            self.publishers.insert(key.into(), record);
        }
    }

    pub fn publisher_keys(&self) -> impl Iterator<Item = &String> {
        self.publishers.keys()
    }

    /// The key of the record that holds the entry `id`.
    pub fn publisher_of(&self, id: &str) -> Option<&String> {
        self.publisher_by_entry.get(id)
    }

    pub fn publications(&self, key: &str) -> Option<&Publications> {
        self.publishers.get(key)
    }

    /// The record that holds the entry `id`.
    pub fn publications_of(&self, id: &str) -> Option<&Publications> {
        self.publications(self.publisher_of(id)?)
    }

    pub fn entry(&self, id: &str) -> Option<&PoolRecord> {
        let published = self.publications_of(id)?;
        published.entries.iter().find(|entry| entry.id == id)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Publications, &PoolRecord)> {
        self.publishers.values().flat_map(|published| {
            published
                .entries
                .iter()
                .map(move |entry| (published, entry))
        })
    }
}
