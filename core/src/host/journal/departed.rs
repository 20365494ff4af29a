//! The journals of commanders who have left their seats before the end of a match.

use std::collections::VecDeque;

use super::Journal;
use crate::model::Seat;

/// For one match. The oldest go first.
const MAX_BYTES: usize = 16 << 20;
const MAX_JOURNALS: usize = 1024;

/// A commander's time in one seat.
#[derive(Clone, Copy)]
pub(crate) struct CommanderJournal<'a> {
    pub commander: &'a str,
    pub seat: Seat,
    pub journal: &'a Journal,
}

struct Kept {
    commander: String,
    seat: Seat,
    journal: Journal,
}

/// It has the last one of each commander and role. The latest is at the back.
#[derive(Default)]
pub(crate) struct DepartedJournals(VecDeque<Kept>);

impl DepartedJournals {
    pub fn add(&mut self, commander: String, seat: Seat, journal: Journal) {
        self.0
            .retain(|kept| kept.commander != commander || kept.seat.role != seat.role);
        self.0.push_back(Kept {
            commander,
            seat,
            journal,
        });
        let mut bytes: usize = self.0.iter().map(|kept| kept.journal.bytes()).sum();
        while (bytes > MAX_BYTES || self.0.len() > MAX_JOURNALS)
            && let Some(oldest) = self.0.pop_front()
        {
            bytes -= oldest.journal.bytes();
        }
    }

    /// After a restore, `tick` is played again.
    pub fn go_back_to(&mut self, tick: u64) {
        self.0.retain(|kept| kept.journal.start().tick < tick);
        for kept in &mut self.0 {
            kept.journal.go_back_to(tick);
        }
    }

    /// The oldest comes first.
    pub fn iter(&self) -> impl Iterator<Item = CommanderJournal<'_>> {
        self.0.iter().map(|kept| CommanderJournal {
            commander: &kept.commander,
            seat: kept.seat,
            journal: &kept.journal,
        })
    }
}
