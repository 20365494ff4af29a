//! A copy of a persistent match.

use super::position::Position;
use crate::host::game::{Game, Guard};
use crate::host::setup::Sides;
use crate::model::GameResult;

/// A place from which a replay can be played on.
pub struct Checkpoint<G> {
    /// How many entries lie before it.
    entries: u64,
    sides: Sides,
    guard: Guard<G>,
}

impl<G: Game> Checkpoint<G> {
    pub(super) fn take(guard: &mut Guard<G>, sides: &Sides, entries: u64) -> GameResult<Self> {
        Ok(Self {
            entries,
            sides: sides.clone(),
            guard: guard.duplicate()?,
        })
    }

    /// The game's tick.
    pub fn tick(&self) -> u64 {
        self.guard.tick()
    }

    pub(super) fn entries(&self) -> u64 {
        self.entries
    }

    pub(super) fn position(&self) -> Position {
        Position {
            tick: self.tick(),
            entries: self.entries,
        }
    }

    pub(super) fn is_of(&self, sides: &Sides) -> bool {
        self.sides.setup() == sides.setup()
    }

    pub(super) fn copy_game(&mut self) -> GameResult<Guard<G>> {
        self.guard.duplicate()
    }

    pub(crate) fn duplicate(&mut self) -> GameResult<Self> {
        Self::take(&mut self.guard, &self.sides, self.entries)
    }
}
