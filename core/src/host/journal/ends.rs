//! A list by tick that keeps its first and its latest entries, within a number of bytes.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::control::calls::TickRange;

/// What an entry takes besides its text.
const ENTRY_BYTES: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
struct Entry<T> {
    tick: u64,
    /// It is needed only while the list grows.
    #[serde(skip)]
    bytes: usize,
    value: T,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ends<T> {
    first: Vec<Entry<T>>,
    latest: VecDeque<Entry<T>>,
    /// The ticks between the two that have lost entries.
    dropped: Option<TickRange>,
    #[serde(skip)]
    first_bytes: usize,
    #[serde(skip)]
    latest_bytes: usize,
}

impl<T> Default for Ends<T> {
    fn default() -> Self {
        Self {
            first: Vec::new(),
            latest: VecDeque::new(),
            dropped: None,
            first_bytes: 0,
            latest_bytes: 0,
        }
    }
}

impl<T> Ends<T> {
    /// Each end gets half of `max_bytes`. Ticks must not fall.
    pub fn push(&mut self, tick: u64, value: T, text_bytes: usize, max_bytes: usize) {
        let bytes = ENTRY_BYTES + text_bytes;
        let entry = Entry { tick, bytes, value };
        if self.latest.is_empty()
            && self.dropped.is_none()
            && self.first_bytes + bytes <= max_bytes / 2
        {
            self.first_bytes += bytes;
            return self.first.push(entry);
        }
        self.latest_bytes += bytes;
        self.latest.push_back(entry);
        while let Some(oldest) = self
            .latest
            .pop_front_if(|_| self.latest_bytes > max_bytes / 2)
        {
            self.latest_bytes -= oldest.bytes;
            self.note_dropped(oldest.tick);
        }
    }

    fn note_dropped(&mut self, tick: u64) {
        let from = self.dropped.map_or(tick, |dropped| dropped.from);
        self.dropped = Some(TickRange { from, to: tick });
    }

    /// Forgets `tick` and all after it.
    pub fn go_back_to(&mut self, tick: u64) {
        while let Some(undone) = self.latest.pop_back_if(|entry| entry.tick >= tick) {
            self.latest_bytes -= undone.bytes;
        }
        while let Some(undone) = self.first.pop_if(|entry| entry.tick >= tick) {
            self.first_bytes -= undone.bytes;
        }
        self.dropped.take_if(|dropped| dropped.from >= tick);
        if let Some(dropped) = &mut self.dropped {
            dropped.to = dropped.to.min(tick - 1);
        }
    }

    pub fn at(&self, tick: u64) -> impl Iterator<Item = &T> {
        let first = &self.first[self.first.partition_point(|entry| entry.tick < tick)..];
        let latest = self
            .latest
            .range(self.latest.partition_point(|entry| entry.tick < tick)..);
        let entries = first.iter().chain(latest);
        entries
            .take_while(move |entry| entry.tick == tick)
            .map(|entry| &entry.value)
    }

    /// The last entry before `tick`, with its own tick.
    pub fn last_before(&self, tick: u64) -> Option<(u64, &T)> {
        let is_before = |entry: &Entry<T>| entry.tick < tick;
        let mut latest = self.latest.range(..self.latest.partition_point(is_before));
        let first = &self.first[..self.first.partition_point(is_before)];
        let entry = latest.next_back().or(first.last())?;
        Some((entry.tick, &entry.value))
    }

    pub fn last_mut(&mut self) -> Option<(u64, &mut T)> {
        let entry = self.latest.back_mut().or(self.first.last_mut())?;
        Some((entry.tick, &mut entry.value))
    }

    pub fn dropped(&self) -> Option<TickRange> {
        self.dropped
    }

    pub fn bytes(&self) -> usize {
        self.first_bytes + self.latest_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(ends: &Ends<u64>) -> Vec<u64> {
        (0..100).flat_map(|tick| ends.at(tick)).copied().collect()
    }

    #[test]
    fn it_keeps_both_ends_and_names_the_ticks_between() {
        let mut ends = Ends::default();
        for tick in 0..10 {
            ends.push(tick, tick, 0, 4 * ENTRY_BYTES);
        }
        assert_eq!(kept(&ends), [0, 1, 8, 9]);
        assert_eq!(ends.dropped(), Some(TickRange { from: 2, to: 7 }));
        ends.go_back_to(5);
        assert_eq!(ends.dropped(), Some(TickRange { from: 2, to: 4 }));
        ends.go_back_to(1);
        ends.push(1, 50, 0, 4 * ENTRY_BYTES);
        assert_eq!((kept(&ends), ends.dropped()), (vec![0, 50], None));
    }
}
