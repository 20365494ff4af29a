//! Decides which game starts next, and gives back those that have ended in their order.
//!
//! Games end in any order. Counting them in theirs makes a result the same with any number of workers.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Games may run this many times their number at once ahead of the oldest one, which bounds those that wait for it.
const LEAD: u64 = 16;
/// A game is given up once the host has failed it so often with no other beside it.
const MAX_LONE_FAULTS: u32 = 3;
/// After a fault of the host, each so many good games let one more run at once.
const GAMES_TO_GROW: usize = 8;

pub(crate) struct GameQueue<T> {
    /// The numbers of the games that have never started.
    unstarted: Range<u64>,
    to_repeat: BTreeSet<u64>,
    /// The first game that has not been given back.
    oldest: u64,
    set_size: u64,
    ended: BTreeMap<u64, T>,
    /// How many may run at once after a fault of the host, times [`GAMES_TO_GROW`].
    allowance: usize,
    lone_faults: u32,
    repeats: u64,
}

impl<T> GameQueue<T> {
    /// `games` is a whole number of sets.
    pub fn new(games: Range<u64>, set_size: u64) -> Self {
        Self {
            oldest: games.start,
            unstarted: games,
            to_repeat: BTreeSet::new(),
            set_size,
            ended: BTreeMap::new(),
            allowance: usize::MAX,
            lone_faults: 0,
            repeats: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.oldest == self.unstarted.end
    }

    /// How often a game has been put back.
    pub fn repeats(&self) -> u64 {
        self.repeats
    }

    /// The next game, if one may start beside `running` others of at most `capacity`.
    pub fn start(&mut self, running: usize, capacity: usize) -> Option<u64> {
        if running >= capacity.min(self.allowance / GAMES_TO_GROW) {
            return None;
        }
        let limit = self.oldest + self.set_size + LEAD * capacity as u64;
        let is_near = self.unstarted.start < limit;
        let repeat = self.to_repeat.pop_first();
        repeat.or_else(|| is_near.then(|| self.unstarted.next()).flatten())
    }

    pub fn end(&mut self, number: u64, result: T) {
        self.ended.insert(number, result);
        self.allowance = self.allowance.saturating_add(1);
        self.lone_faults = 0;
    }

    /// For a game that the host has failed, with `others` still running. Says whether it will be played again.
    pub fn put_back(&mut self, number: u64, others: usize) -> bool {
        // The games themselves may be what uses up the host's memory or time.
        self.allowance = GAMES_TO_GROW * others.div_ceil(2).max(1);
        self.lone_faults += u32::from(others == 0);
        if self.lone_faults > MAX_LONE_FAULTS {
            return false;
        }
        self.to_repeat.insert(number);
        self.repeats += 1;
        true
    }

    /// The oldest set, once all its games have ended.
    pub fn take_set(&mut self) -> Option<Vec<T>> {
        let numbers = self.oldest..self.oldest + self.set_size;
        if !numbers
            .clone()
            .all(|number| self.ended.contains_key(&number))
        {
            return None;
        }
        self.oldest = numbers.end;
        numbers.map(|number| self.ended.remove(&number)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn games_wait_for_a_slow_one_within_a_bound_and_come_back_in_order() {
        let mut queue = GameQueue::new(0..1000, 2);
        assert_eq!(queue.start(0, 2), Some(0));
        let mut started = 0;
        while let Some(number) = queue.start(1, 2) {
            queue.end(number, number);
            started += 1;
        }
        assert_eq!((started, queue.take_set()), (33, None));
        queue.end(0, 0);
        assert_eq!(queue.take_set(), Some(vec![0, 1]));
        assert_eq!(queue.take_set(), Some(vec![2, 3]));
    }

    #[test]
    fn a_fault_of_the_host_lets_fewer_run_and_is_given_up_if_it_lasts() {
        let mut queue = GameQueue::<()>::new(0..10, 1);
        assert_eq!(queue.start(0, 16), Some(0));
        assert!(queue.put_back(0, 7));
        assert_eq!(queue.start(4, 16), None);
        for _ in 0..MAX_LONE_FAULTS {
            assert_eq!(queue.start(0, 16), Some(0));
            assert!(queue.put_back(0, 0));
        }
        assert!(!queue.put_back(0, 0));
    }
}
