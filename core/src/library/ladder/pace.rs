//! When this host asks for its next match.

use std::sync::Arc;

use super::claims::Rules;
use crate::model::Millis;

/// With nothing to play, it looks again after this long.
const IDLE_MS: Millis = 250.0;
/// After a failure it pauses, twice as long for each one in a row. That is half of an entry's rest, so
/// the entries of a match that failed still rest when the next is paired.
const FIRST_PAUSE_MS: Millis = 50.0;
const LONGEST_PAUSE_MS: Millis = 30_000.0;

pub(in crate::library) struct Pace {
    rules: Option<Arc<Rules>>,
    not_before: Millis,
    next_pause: Millis,
    /// With nothing to play it waits until then, or until the number of matches `under_way` changes.
    idle_until: Millis,
    under_way: u64,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            rules: None,
            not_before: f64::MIN,
            next_pause: FIRST_PAUSE_MS,
            idle_until: f64::MIN,
            under_way: 0,
        }
    }
}

impl Pace {
    pub fn next_at(&self) -> Millis {
        self.not_before.max(self.idle_until)
    }

    /// Call it before each search. A new start of the ladder does not wait for the pace of the last one.
    pub fn follow(&mut self, rules: &Arc<Rules>, under_way: u64) {
        let known = self.rules.as_ref();
        if !known.is_some_and(|known| Arc::ptr_eq(known, rules)) {
            *self = Self {
                rules: Some(Arc::clone(rules)),
                ..Self::default()
            };
        }
        if under_way != self.under_way {
            self.under_way = under_way;
            self.idle_until = f64::MIN;
        }
    }

    pub fn note_nothing_to_play(&mut self, now: Millis) {
        self.idle_until = now + IDLE_MS;
    }

    pub fn note_start(&mut self, now: Millis) {
        let interval = self.rules.as_ref().map_or(0.0, |rules| rules.interval);
        self.not_before = self.not_before.max(now + interval);
    }

    pub fn note_success(&mut self) {
        self.next_pause = FIRST_PAUSE_MS;
    }

    pub fn note_failure(&mut self, now: Millis) {
        self.not_before = self.not_before.max(now + self.next_pause);
        self.next_pause = LONGEST_PAUSE_MS.min(2.0 * self.next_pause);
    }
}
