//! Keeps an entry whose matches cannot be played out of the next ones, so that the others go on.

use std::collections::HashMap;

use crate::model::Millis;

/// It rests twice as long for each such match in a row.
const FIRST_REST_MS: Millis = 100.0;
const LONGEST_REST_MS: Millis = 30_000.0;

struct Rest {
    length: Millis,
    until: Millis,
}

#[derive(Default)]
pub(super) struct Rests(HashMap<String, Rest>);

impl Rests {
    pub fn note_dropped_match(&mut self, entries: &[String], now: Millis) {
        // An entry may have left the pool since its rest.
        self.0.retain(|_, rest| now < rest.until + LONGEST_REST_MS);
        for id in entries {
            let doubled = self
                .0
                .get(id)
                .map(|last| LONGEST_REST_MS.min(2.0 * last.length));
            let length = doubled.unwrap_or(FIRST_REST_MS);
            self.0.insert(
                id.clone(),
                Rest {
                    length,
                    until: now + length,
                },
            );
        }
    }

    pub fn note_played_match(&mut self, entries: &[String]) {
        for id in entries {
            self.0.remove(id);
        }
    }

    pub fn resting(&self, now: Millis) -> impl Iterator<Item = &String> {
        let resting = self.0.iter().filter(move |(_, rest)| now < rest.until);
        resting.map(|(id, _)| id)
    }
}
