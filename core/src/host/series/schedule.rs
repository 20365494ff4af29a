//! Says from a game's number alone who plays it, on which seed and in which scenario.
//!
//! A *set* is the games of one seed, in which each of a group of entrants plays each side once. A *round* is
//! the sets in which every entrant plays equally often, in every scenario.

use twox_hash::XxHash3_64;

use crate::model::MAX_SAFE_INTEGER;

#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    seed: u64,
    entrants: u64,
    sides: u64,
    scenarios: u64,
}

/// One game to play.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fixture {
    /// From 0.
    pub number: u64,
    pub seed: u64,
    pub scenario: usize,
    /// For each side, its entrant.
    pub lineup: Vec<usize>,
}

impl Schedule {
    /// There is at least one of each, and more than one entrant unless there is just one side.
    pub fn new(seed: u64, entrants: usize, sides: usize, scenarios: usize) -> Self {
        Self {
            seed,
            entrants: entrants as u64,
            sides: sides as u64,
            scenarios: scenarios as u64,
        }
    }

    pub fn seed(self) -> u64 {
        self.seed
    }

    /// It is also the size of a group. With one side, all entrants play the same seed in turn.
    pub fn games_per_set(self) -> u64 {
        match self.sides {
            1 => self.entrants,
            sides => sides.min(self.entrants),
        }
    }

    fn groups(self) -> u64 {
        match self.games_per_set() {
            size if size == self.entrants => 1,
            2 => self.entrants * (self.entrants - 1) / 2,
            // There are too many possible groups to play them all.
            _ => self.entrants,
        }
    }

    pub fn games_per_round(self) -> u64 {
        self.games_per_set() * self.groups() * self.scenarios
    }

    fn hash(self, words: &[u64]) -> u64 {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        XxHash3_64::oneshot_with_seed(self.seed, &bytes)
    }

    fn members_of(self, round: u64, group: u64) -> Vec<u64> {
        let size = self.games_per_set() as usize;
        if size == 2 {
            let pairs = (0..self.entrants)
                .flat_map(|first| (first + 1..self.entrants).map(move |second| [first, second]));
            return pairs.skip(group as usize).take(1).flatten().collect();
        }
        // Each round has another order, so that nobody always sits next to the same opponents.
        let mut order: Vec<u64> = (0..self.entrants).collect();
        order.sort_by_cached_key(|entrant| self.hash(&[round, *entrant]));
        let around = order.into_iter().cycle();
        around.skip(group as usize).take(size).collect()
    }

    pub fn fixture(self, number: u64) -> Fixture {
        let size = self.games_per_set();
        let (set, turn) = (number / size, number % size);
        let round = number / self.games_per_round();
        let members = self.members_of(round, set / self.scenarios % self.groups());
        Fixture {
            number,
            seed: self.hash(&[set]) & MAX_SAFE_INTEGER,
            scenario: (set % self.scenarios) as usize,
            lineup: (0..self.sides)
                .map(|side| members[((side + turn) % size) as usize] as usize)
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};

    use super::*;

    #[test]
    fn in_each_round_every_entrant_plays_every_side_of_every_scenario_equally_often() {
        for (entrants, sides) in
            (2..8).flat_map(|entrants| (1..7).map(move |sides| (entrants, sides)))
        {
            let schedule = Schedule::new(7, entrants, sides, 2);
            let games = schedule.games_per_round();
            let mut counts = HashMap::<_, u32>::new();
            for fixture in (games..2 * games).map(|number| schedule.fixture(number)) {
                for (side, entrant) in fixture.lineup.into_iter().enumerate() {
                    *counts.entry((fixture.scenario, side, entrant)).or_default() += 1;
                }
            }
            assert_eq!(counts.len(), 2 * sides * entrants);
            assert_eq!(counts.values().collect::<HashSet<_>>().len(), 1);
        }
    }

    #[test]
    fn a_set_has_one_seed_that_no_other_has() {
        let schedule = Schedule::new(1, 3, 2, 1);
        let seeds: Vec<u64> = (0..600)
            .map(|number| schedule.fixture(number).seed)
            .collect();
        assert!(seeds.chunks(2).all(|set| set[0] == set[1]));
        assert_eq!(seeds.iter().collect::<HashSet<_>>().len(), 300);
        assert_ne!(Schedule::new(2, 3, 2, 1).fixture(0).seed, seeds[0]);
    }
}
