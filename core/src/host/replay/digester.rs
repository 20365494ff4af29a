//! Takes a running match's digests.
//!
//! A turn-based game gets one of all seats after every step and every move. A real-time game gets one of
//! a single seat now and then.

use super::digest::hash_observations;
use super::digest_list::{Digest, DigestList};
use super::position::Position;
use super::schedule::Schedule;
use crate::host::game::{Game, Guard};
use crate::host::setup::Sides;
use crate::manifest::Manifest;

#[derive(Default)]
pub(super) struct Digester {
    schedule: Schedule,
    /// The game has accepted an intent since the last digest.
    has_moved: bool,
}

impl Digester {
    pub fn new(schedule: Schedule) -> Self {
        Self {
            schedule,
            has_moved: false,
        }
    }

    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    pub fn schedule_mut(&mut self) -> &mut Schedule {
        &mut self.schedule
    }

    pub fn note_move(&mut self) {
        self.has_moved = true;
    }

    pub fn forget_move(&mut self) {
        self.has_moved = false;
    }

    /// Whether a move in a turn-based game has no digest yet.
    #[inline]
    pub fn has_undigested_turn(&self, manifest: &Manifest) -> bool {
        self.has_moved && manifest.control.turns.is_some()
    }

    /// Whether the step to `tick` gets a digest. Playback makes no step that stays at tick 0.
    #[inline]
    pub fn is_due(digests: &DigestList, tick: u64) -> bool {
        let due = |last: Digest| last.at.tick + u64::from(last.wait);
        tick >= digests.last().map_or(1, due)
    }

    /// Adds a digest of the game, which stands `at` this place, unless there is one from there or later.
    pub fn take<G: Game>(
        &mut self,
        digests: &mut DigestList,
        at: Position,
        guard: &mut Guard<G>,
        sides: &Sides,
    ) {
        self.has_moved = false;
        let last = digests.last();
        if last.is_some_and(|last| last.at >= at) {
            return;
        }
        let is_turn_based = guard.manifest().control.turns.is_some();
        let seat = if is_turn_based {
            None
        } else {
            let last = last.and_then(|last| last.seat);
            self.schedule
                .seat_after(last, at.tick, guard.manifest(), sides)
        };
        // A failure is traced when someone asks for that observation, and not here.
        let hashed = hash_observations(guard, sides, seat).ok();
        let wait = if is_turn_based {
            1
        } else {
            let size = hashed.as_ref().map_or(0, |hashed| hashed.size);
            self.schedule
                .wait_after(size, at.tick, guard.manifest(), sides)
        };
        digests.push(Digest {
            at,
            seat,
            hash: hashed.map(|hashed| hashed.hash),
            wait,
        });
    }
}
