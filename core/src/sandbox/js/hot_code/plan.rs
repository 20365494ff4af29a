//! What the engine has recorded about a policy's hot functions, from which it can make a module.

use crate::sandbox::protocol::PLAN_MAX_BYTES;

/// A store cannot free a module that it has linked, so there is an end to replacing them.
pub(super) const MAX_GENERATIONS: u32 = 12;

/// Only the engine can read a plan, apart from the generation with which it begins.
#[derive(Clone)]
pub(super) struct Plan {
    generation: u32,
    bytes: Box<[u8]>,
}

impl Plan {
    /// `None` if no plan can have this length.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let generation = u32::from_le_bytes(*bytes.first_chunk()?);
        (bytes.len() <= PLAN_MAX_BYTES).then(|| Self {
            generation,
            bytes: bytes.into(),
        })
    }

    pub fn generation(&self) -> u32 {
        self.generation
    }

    /// Whether its code may replace that of `generation`, which is 0 if there is no code yet.
    pub fn may_follow(&self, generation: u32) -> bool {
        generation < self.generation && self.generation <= MAX_GENERATIONS
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
