//! What the unit tests share.

use std::sync::Arc;

use crate::data::Tape;
use crate::manifest::Manifest;

/// The teams red, blue and green, each with a captain, a scout and a medic, and every mode.
pub fn arena() -> Arc<Manifest> {
    Arc::new(Manifest::parse_adding_signals(include_str!("../../tests/cases/arena.json")).unwrap())
}

pub fn tape(json: &str) -> Tape {
    Tape::parse(json).unwrap()
}
