//! One role's entries that can play, in the orders that the leaderboard and the pairing need.
//!
//! Each order finds a position, and what is at a position, in logarithmic time.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use indexset::BTreeSet;

use super::rating::Rating;

pub(super) struct Row {
    /// The key of its publisher's record.
    pub publisher: String,
    pub rating: Rating,
    /// Its matches, and those of its matches that this host could not play.
    pub tries: u64,
}

/// Entries with the same number are in the order of their ids.
type Order = BTreeSet<(i64, Arc<str>)>;

#[derive(Default)]
pub(super) struct Table {
    rows: HashMap<Arc<str>, Row>,
    best_first: Order,
    by_skill: Order,
    by_tries: Order,
}

fn in_order(number: f64) -> i64 {
    (number * 1e9) as i64
}

impl Row {
    /// For the three orders.
    fn keys(&self) -> [i64; 3] {
        [
            in_order(-self.rating.assured()),
            in_order(self.rating.skill()),
            self.tries as i64,
        ]
    }
}

impl Table {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    fn orders(&mut self) -> [&mut Order; 3] {
        [&mut self.best_first, &mut self.by_skill, &mut self.by_tries]
    }

    pub fn remove(&mut self, id: &str) -> Option<Row> {
        let (id, row) = self.rows.remove_entry(id)?;
        for (order, key) in self.orders().into_iter().zip(row.keys()) {
            order.remove(&(key, Arc::clone(&id)));
        }
        Some(row)
    }

    /// It must not have the entry yet.
    pub fn insert(&mut self, id: &str, row: Row) {
        let id: Arc<str> = id.into();
        for (order, key) in self.orders().into_iter().zip(row.keys()) {
            order.insert((key, Arc::clone(&id)));
        }
        self.rows.insert(id, row);
    }

    /// From 1.
    pub fn rank_of(&self, id: &str) -> Option<u64> {
        let (id, row) = self.rows.get_key_value(id)?;
        Some(1 + self.best_first.rank(&(row.keys()[0], Arc::clone(id))) as u64)
    }

    fn at<'a>(&'a self, order: &'a Order, position: usize) -> Option<(&'a Arc<str>, &'a Row)> {
        let (_, id) = order.get_index(position)?;
        Some((id, &self.rows[id]))
    }

    pub fn nth_best(&self, position: usize) -> Option<&Arc<str>> {
        self.best_first.get_index(position).map(|(_, id)| id)
    }

    pub fn nth_by_skill(&self, position: usize) -> Option<(&Arc<str>, &Row)> {
        self.at(&self.by_skill, position)
    }

    pub fn nth_by_tries(&self, position: usize) -> Option<(&Arc<str>, &Row)> {
        self.at(&self.by_tries, position)
    }

    /// The positions by skill of the entries whose skill is within `skills`.
    pub fn positions_of(&self, skills: Range<f64>) -> Range<usize> {
        let position = |skill| self.by_skill.rank(&(in_order(skill), Arc::default()));
        position(skills.start)..position(skills.end)
    }
}
