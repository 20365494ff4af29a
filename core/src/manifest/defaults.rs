//! What a member is when the game leaves it out. A policy's limits are `PolicyLimits::default`.

use super::{MAX_SAY_CHARS, MAX_TELL_CHARS, TICK_MAX};
use crate::schema::{Field, Fields, Kind, Schema};

pub(super) const VERSION: &str = "1";
pub(super) const ROLE: &str = "player";
pub(super) const ERROR: &str = "illegal";
pub(crate) const OPPONENT: &str = "default";

/// A turn-based game has no pace, so a tick counts as a second of game time. Its policies and
/// streams have this rate too, and so skip no tick.
pub(super) const TURN_RATE: f64 = 1.0;

/// An agent that makes a move with each of its calls stays well below these.
pub(super) const INTENTS_PER_SECOND: f64 = 100.0;
pub(super) const INTENT_BURST: u32 = 100;

pub(super) const SEQUENCE_STEPS: u32 = 64;
pub(super) const SEQUENCE_TICKS_AHEAD: u32 = 10_000;
pub(super) const SEQUENCE_SPACING_TICKS: u32 = 1;
pub(super) const STREAM_INTENTS_PER_TICK: u32 = 64;
pub(super) const PRACTICE_TICKS: u32 = 100_000;
pub(super) const PRACTICE_CONCURRENT: u32 = 1;
pub(super) const PRACTICE_GAMES: u32 = 400;
pub(super) const PUBLISHED_PER_PRINCIPAL: u32 = 10;
pub(super) const TELL_CHARS: usize = MAX_TELL_CHARS;
pub(super) const SAY_CHARS: usize = MAX_SAY_CHARS;

/// The view, the report and the directive of a game that has none.
pub(super) fn empty_object() -> Schema {
    object(Fields::new())
}

/// The event of a game that has none. It lists no kind, so no value fits it.
pub(super) fn no_event() -> Schema {
    let tick = Kind::Int {
        min: 0,
        max: TICK_MAX.into(),
    };
    let kind = Kind::Enum {
        values: Default::default(),
    };
    let required = |(name, kind): (&str, Kind)| {
        let field = Field {
            schema: Schema { kind, doc: None },
            optional: false,
        };
        (name.to_owned(), field)
    };
    object([("tick", tick), ("kind", kind)].map(required).into())
}

fn object(fields: Fields) -> Schema {
    let kind = Kind::Obj {
        fields,
        replace: false,
    };
    Schema { kind, doc: None }
}
