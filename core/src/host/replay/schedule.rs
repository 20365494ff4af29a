//! Chooses which seat of a real-time match gets the next digest, and when.
//!
//! Digests may add about 2% to the ticks. Their cost is estimated and never measured, so that the same
//! match has the same replay on every machine.

use std::collections::BTreeSet;

use super::digest::seats_of;
use crate::host::setup::Sides;
use crate::manifest::Manifest;
use crate::model::{Controller, Seat};

/// A digest costs about as much as one of the observations that a round takes anyway.
const ROUNDS_PER_DIGEST: u64 = 40;
// Where no round observes, a digest is spread over enough idle ticks for its size.
const IDLE_TICKS_PER_DIGEST: u64 = 160;
const IDLE_TICKS_PER_VALUE: u64 = 12;

#[derive(Default)]
pub(super) struct Schedule {
    /// The seats for which a bot or a policy can play, so that rounds observe them.
    played: BTreeSet<Seat>,
}

impl Schedule {
    pub fn new(played: BTreeSet<Seat>) -> Self {
        Self { played }
    }

    pub fn played(&self) -> &BTreeSet<Seat> {
        &self.played
    }

    pub fn note_controller(&mut self, seat: Seat, controller: Controller) {
        if matches!(controller, Controller::Human | Controller::None) {
            self.played.remove(&seat);
        } else {
            self.played.insert(seat);
        }
    }

    pub fn note_out(&mut self, team: usize) {
        self.played.retain(|seat| seat.team != team);
    }

    /// Seats take turns. After the opening only those that rounds observe do, if there are any.
    pub fn seat_after(
        &self,
        last: Option<Seat>,
        tick: u64,
        manifest: &Manifest,
        sides: &Sides,
    ) -> Option<Seat> {
        let takes_all = self.played.is_empty() || tick <= opening_ticks(manifest, sides);
        let mut seats = seats_of(sides, manifest.roles.len())
            .filter(|seat| takes_all || self.played.contains(seat));
        let next = seats.clone().find(|seat| Some(*seat) > last);
        next.or_else(|| seats.next())
    }

    /// The ticks to wait after a digest of `size` values.
    pub fn wait_after(&self, size: u64, tick: u64, manifest: &Manifest, sides: &Sides) -> u32 {
        let idle = IDLE_TICKS_PER_DIGEST + IDLE_TICKS_PER_VALUE * size;
        let wait = match self.played.len() as u64 {
            0 => idle,
            _ if tick < opening_ticks(manifest, sides) => 1,
            played => {
                let cycle = ROUNDS_PER_DIGEST.saturating_mul(manifest.policy_period());
                idle.min(cycle.div_ceil(played))
            }
        };
        wait.try_into().unwrap_or(u32::MAX)
    }
}

/// A change to a game often shows from its start, so the first ticks take one seat each.
fn opening_ticks(manifest: &Manifest, sides: &Sides) -> u64 {
    (sides.teams().len() * manifest.roles.len()) as u64
}
