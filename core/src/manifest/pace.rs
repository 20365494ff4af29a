//! The tick rate, and the rates that it bounds.

use std::ops::RangeInclusive;

use super::defaults::TURN_RATE;
use crate::limits::HZ;
use crate::schema::cursor::Cursor;

const TICK_RATES: RangeInclusive<f64> = 1.0..=1000.0;

/// What makes a game's ticks pass.
#[derive(Clone, Copy)]
pub(super) enum Pace {
    /// The clock does, this many times a second.
    RealTime(f64),
    /// The seats' moves do.
    Turns,
    /// A fault hides it.
    Unknown,
}

/// Reads `tickRate`. `has_turns` is `None` if a fault in `control` hides that.
pub(super) fn read_pace(at: &Cursor<'_>, has_turns: Option<bool>) -> Pace {
    at.require(
        at.is_written() || has_turns != Some(false),
        "is required, unless the manifest has control.turns",
    );
    let rate = at.optional(|at| at.number(TICK_RATES)).flatten();
    match (has_turns, rate) {
        (Some(true), _) => Pace::Turns,
        (Some(false), Some(rate)) => Pace::RealTime(rate),
        _ => Pace::Unknown,
    }
}

impl Pace {
    pub fn tick_rate(self) -> Option<f64> {
        match self {
            Self::RealTime(rate) => Some(rate),
            Self::Turns => Some(TURN_RATE),
            Self::Unknown => None,
        }
    }

    /// Reads how often something happens, which is at most once a tick. So is its `default`.
    pub fn read_rate(self, at: &Cursor<'_>, default: f64) -> Option<f64> {
        match self {
            Self::RealTime(most) => at.or(default.min(most), |at| at.number(*HZ.start()..=most)),
            Self::Turns => at.optional(|at| at.number(HZ)).map(|_| TURN_RATE),
            Self::Unknown => at.or(default, |at| at.number(HZ)),
        }
    }
}
