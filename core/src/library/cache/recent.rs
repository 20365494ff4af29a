//! The newest summaries, which a host keeps in memory so that it can list them at once.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::library::records::{MatchRecord, Position};

/// How many are kept.
pub(in crate::library) const RECENT_MATCHES: usize = 1000;

#[derive(Default)]
pub(in crate::library) struct RecentMatches {
    matches: BTreeMap<Position, MatchRecord>,
    positions: HashMap<String, Position>,
    /// The store holds matches that are too old to be here.
    has_older: bool,
    /// They are to be read from the store again.
    is_outdated: bool,
}

impl RecentMatches {
    /// Puts in a summary as its store has it now.
    pub fn set(&mut self, id: &str, past: Option<MatchRecord>) {
        if let Some(position) = self.positions.remove(id) {
            self.matches.remove(&position);
            self.is_outdated |= past.is_none() && self.has_older;
        }
        let Some(past) = past else { return };
        self.positions.insert(id.into(), Position::of(id, &past));
        self.matches.insert(Position::of(id, &past), past);
        if self.matches.len() > RECENT_MATCHES
            && let Some((oldest, _)) = self.matches.pop_first()
        {
            self.positions.remove(oldest.id());
            self.has_older = true;
        }
    }

    /// Replaces them all with what has just been read from the store.
    pub fn reload(&mut self, newest: Vec<(Position, MatchRecord)>, has_older: bool) {
        let wanted: HashSet<_> = newest.iter().map(|(position, _)| position).collect();
        self.matches.retain(|position, _| wanted.contains(position));
        self.positions
            .retain(|_, position| wanted.contains(position));
        for (position, past) in newest {
            self.set(position.id(), Some(past));
        }
        self.has_older = has_older;
        self.is_outdated = false;
    }

    pub fn is_outdated(&self) -> bool {
        self.is_outdated
    }

    pub fn mark_outdated(&mut self) {
        self.is_outdated = true;
    }

    pub fn get(&self, id: &str) -> Option<&MatchRecord> {
        self.positions
            .get(id)
            .map(|position| &self.matches[position])
    }

    pub fn newest_first(&self) -> impl Iterator<Item = (&Position, &MatchRecord)> {
        self.matches.iter().rev()
    }

    /// Matches that are disposed within one millisecond keep their order by this number.
    pub fn next_sequence(&self) -> u64 {
        let last = self.matches.values().map(|past| past.sequence).max();
        last.unwrap_or(0) + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::past_match;

    #[test]
    fn a_deletion_asks_for_a_reload_once_older_matches_were_dropped() {
        let mut recent = RecentMatches::default();
        for number in 0..=RECENT_MATCHES as u64 {
            recent.set(&format!("m{number}"), Some(past_match(number)));
        }
        assert!(recent.get("m0").is_none() && !recent.is_outdated());
        recent.set("m5", None);
        assert!(recent.is_outdated());
    }
}
