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

    /// Whether the step to `tick` gets a digest.
    #[inline]
    pub fn is_due(digests: &DigestList, tick: u64) -> bool {
        let due = |last: Digest| last.at.tick + u64::from(last.wait);
        tick >= digests.last().map_or(0, due)
    }

    /// Adds a digest of the game, which stands `at` this place, unless it has one of this state.
    pub fn take<G: Game>(
        &mut self,
        digests: &mut DigestList,
        at: Position,
        follows_step_within_tick: bool,
        guard: &mut Guard<G>,
        sides: &Sides,
    ) {
        self.has_moved = false;
        let last = digests.last();
        let is_turn_based = guard.manifest().control.turns.is_some();
        let is_wanted = if follows_step_within_tick {
            // A real-time game must raise its tick, so playback does not make such a step.
            is_turn_based && last.is_none_or(|last| last.at <= at)
        } else {
            last.is_none_or(|last| last.at < at)
        };
        if !is_wanted {
            return;
        }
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
            0
        } else {
            let size = hashed.as_ref().map_or(0, |hashed| hashed.size);
            self.schedule
                .wait_after(size, at.tick, guard.manifest(), sides)
        };
        digests.push(Digest {
            at,
            seat,
            follows_step_within_tick,
            hash: hashed.map(|hashed| hashed.hash),
            wait,
        });
    }
}
