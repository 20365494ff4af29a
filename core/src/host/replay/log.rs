//! The entries of a running match, and how far a restore may undo them.

use serde::{Deserialize, Serialize};

use super::entries::Entries;
use crate::model::MAX_SAFE_INTEGER;

#[derive(Default)]
pub(super) struct Log {
    entries: Entries,
    /// Entries that have left the window.
    dropped: u64,
    /// The entries up to and including the last that a restore cannot undo, such as a seating.
    lasting: u64,
    rewinds: u64,
    /// Each rewind's number and the entries that it kept. One that a later rewind went behind is left out.
    cuts: Vec<(u64, u64)>,
}

/// How far a log had come.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Mark {
    entries: u64,
    rewinds: u64,
}

/// A log without its entries, as a save holds it.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedLog {
    dropped: u64,
    lasting: u64,
    rewinds: u64,
    cuts: Vec<(u64, u64)>,
}

impl Log {
    /// Entries that the save does not keep count as dropped.
    pub fn save(&self, keeps_entries: bool) -> SavedLog {
        SavedLog {
            dropped: if keeps_entries {
                self.dropped
            } else {
                self.recorded()
            },
            lasting: self.lasting,
            rewinds: self.rewinds,
            cuts: self.cuts.clone(),
        }
    }

    /// `None` if no log can have come to these numbers.
    pub fn from_saved(saved: SavedLog, entries: Entries) -> Option<Self> {
        let SavedLog {
            dropped,
            lasting,
            rewinds,
            cuts,
        } = saved;
        let recorded = dropped.checked_add(entries.len() as u64)?;
        let is_possible = recorded.max(rewinds) <= MAX_SAFE_INTEGER
            && lasting <= recorded
            && cuts.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1)
            && cuts
                .last()
                .is_none_or(|(number, kept)| *number <= rewinds && *kept <= recorded);
        is_possible.then_some(Self {
            entries,
            dropped,
            lasting,
            rewinds,
            cuts,
        })
    }

    pub fn entries(&self) -> &Entries {
        &self.entries
    }

    pub fn take_entries(&mut self) -> Entries {
        std::mem::take(&mut self.entries)
    }

    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// The number of entries since the match began.
    pub fn recorded(&self) -> u64 {
        self.dropped + self.entries.len() as u64
    }

    /// Adds the entry that `write` appends.
    pub fn push(&mut self, write: impl FnOnce(&mut String)) {
        self.entries.push(write);
    }

    /// No restore may undo the entries so far.
    pub fn make_lasting(&mut self) {
        self.lasting = self.recorded();
    }

    /// Drops the entries before the one with this number.
    pub fn start_window_at(&mut self, first: u64) {
        self.entries.remove_first((first - self.dropped) as usize);
        self.dropped = first;
    }

    /// Empties the log, in such a way that no earlier mark lies in it.
    pub fn start_again(&mut self) {
        let rewinds = self.rewinds + 1;
        *self = Self {
            dropped: self.recorded() + 1,
            rewinds,
            cuts: vec![(rewinds, 0)],
            ..Self::default()
        };
    }

    pub fn mark(&self) -> Mark {
        Mark {
            entries: self.recorded(),
            rewinds: self.rewinds,
        }
    }

    /// Goes back to `mark`, and gives the entries that are left. It does nothing if the entries before the
    /// mark have changed, or if one after it cannot be undone.
    pub fn rewind(&mut self, mark: Mark) -> Option<u64> {
        let first_later_cut = self
            .cuts
            .partition_point(|(number, _)| *number <= mark.rewinds);
        let unchanged = self
            .cuts
            .get(first_later_cut)
            .map_or(self.recorded(), |(_, kept)| *kept);
        let kept = mark.entries;
        if kept < self.dropped.max(self.lasting) || kept > unchanged {
            return None;
        }
        self.entries.truncate((kept - self.dropped) as usize);
        self.rewinds += 1;
        self.cuts
            .truncate(self.cuts.partition_point(|(_, earlier)| *earlier < kept));
        self.cuts.push((self.rewinds, kept));
        Some(kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(log: &mut Log, count: usize) -> Mark {
        for _ in 0..count {
            log.push(|entry| entry.push_str("[]"));
        }
        log.mark()
    }

    #[test]
    fn a_mark_is_lost_once_a_rewind_has_gone_behind_it() {
        let mut log = Log::default();
        let (early, late) = (add(&mut log, 2), add(&mut log, 3));
        assert_eq!(log.rewind(early), Some(2));
        add(&mut log, 9);
        assert_eq!([log.rewind(late), log.rewind(early)], [None, Some(2)]);
    }

    #[test]
    fn a_lasting_entry_is_not_undone() {
        let mut log = Log::default();
        let (before, after) = (add(&mut log, 1), add(&mut log, 1));
        log.make_lasting();
        assert_eq!([log.rewind(before), log.rewind(after)], [None, Some(2)]);
    }
}
