//! Prefers theft to work: an empty-handed unit hunts any carrier that it can catch before it banks.

use crate::intents::Intent;
use crate::observation::{MatchData, Observation, Point, Unit};

const TEAM_SIZE: usize = 3;
const MAX_LOAD: u32 = 3;
const EMPTY_PACE: u32 = 2;
const LOADED_PACE: u32 = 3;
const TICK_LIMIT: u32 = 300;
/// How far a hunt may go, for each crystal that the prey carries.
const CHASE_PER_CRYSTAL: u32 = 3;
/// How far a loaded unit strays from its way home for one more crystal.
const DETOUR: u32 = 8;
/// The corners of the midfield, in columns that never have walls.
const PATROL: [Point; 4] = [
    Point { x: 8, y: 2 },
    Point { x: 15, y: 2 },
    Point { x: 15, y: 9 },
    Point { x: 8, y: 9 },
];

pub struct Raider {
    pub map: MatchData,
    patrol_legs: [usize; TEAM_SIZE],
}

impl Raider {
    pub const fn new() -> Self {
        Self {
            map: MatchData::EMPTY,
            patrol_legs: [0; TEAM_SIZE],
        }
    }

    pub fn decide(&mut self, obs: &Observation) -> impl Iterator<Item = Intent> {
        let mut claimed = [None; TEAM_SIZE];
        obs.units()
            .enumerate()
            .filter(|(_, unit)| unit.stun == 0)
            .map(move |(slot, unit)| {
                let is_free = |at: Point| !claimed.contains(&Some(at));
                let to = match self.prey(obs, unit, is_free) {
                    Some(prey) if unit.at.distance(prey.at) <= 1 => {
                        return Intent::Tag {
                            unit: unit.id,
                            target: prey.id,
                        };
                    }
                    Some(prey) => prey.at,
                    None => match self.crystal(obs, unit, is_free) {
                        Some(crystal) => crystal,
                        None if unit.load > 0 => self.map.home,
                        None => self.patrol(slot, unit.at),
                    },
                };
                claimed[slot] = Some(to);
                Intent::Move { unit: unit.id, to }
            })
    }

    fn prey(
        &self,
        obs: &Observation,
        hunter: Unit,
        is_free: impl Fn(Point) -> bool,
    ) -> Option<Unit> {
        let bank = self.map.enemy_home;
        let is_worth_hunting = |prey: &Unit| {
            let gap = hunter.at.distance(prey.at);
            let is_catchable =
                hunter.at.distance(bank) * EMPTY_PACE < prey.at.distance(bank) * LOADED_PACE;
            gap <= 1 || (gap <= prey.load * CHASE_PER_CRYSTAL && is_catchable && is_free(prey.at))
        };
        obs.enemies()
            .filter(|prey| hunter.load == 0 && prey.load > 0 && is_worth_hunting(prey))
            .min_by_key(|prey| hunter.at.distance(prey.at))
    }

    fn crystal(
        &self,
        obs: &Observation,
        unit: Unit,
        is_free: impl Fn(Point) -> bool,
    ) -> Option<Point> {
        let home = self.map.home;
        let is_worth_fetching = |at: Point| {
            let trip = unit.at.distance(at) + at.distance(home);
            let is_on_the_way = unit.load == 0 || trip <= unit.at.distance(home) + DETOUR;
            is_on_the_way && obs.tick + trip * LOADED_PACE < TICK_LIMIT
        };
        obs.crystals()
            .filter(|&at| unit.load < MAX_LOAD && is_free(at) && is_worth_fetching(at))
            .min_by_key(|&at| unit.at.distance(at))
    }

    fn patrol(&mut self, slot: usize, at: Point) -> Point {
        // Units start at different corners, and from the right the circuit is half a lap on.
        let start = slot
            + if self.map.home.x < self.map.enemy_home.x {
                0
            } else {
                PATROL.len() / 2
            };
        let corner = PATROL[(start + self.patrol_legs[slot]) % PATROL.len()];
        self.patrol_legs[slot] += usize::from(at.distance(corner) <= 1);
        corner
    }
}
