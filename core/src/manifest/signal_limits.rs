//! `control.signals`: how many signals a seat may send, and how long they last.

use std::ops::RangeInclusive;

use super::TICK_MAX;
use crate::schema::cursor::Cursor;

/// The limits of each team's board.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SignalLimits {
    /// The refill of a seat's send bucket, per second of game time.
    pub per_second: f64,
    /// The size of that bucket.
    pub burst: u32,
    /// The most entries that one sender may have on the board.
    pub max_open: u32,
    /// How long an entry stays open.
    pub ttl_ticks: u32,
    /// How long a closed entry stays listed.
    pub keep_ticks: u32,
}

/// The range of each of the [`SignalLimits`].
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the members are those of `SignalLimits`")]
pub struct SignalLimitBounds {
    pub per_second: RangeInclusive<f64>,
    pub burst: RangeInclusive<u32>,
    pub max_open: RangeInclusive<u32>,
    pub ttl_ticks: RangeInclusive<u32>,
    pub keep_ticks: RangeInclusive<u32>,
}

/// The ranges within which a manifest may set its [`SignalLimits`].
pub const SIGNAL_LIMIT_BOUNDS: SignalLimitBounds = SignalLimitBounds {
    per_second: 0.01..=100.0,
    burst: 1..=100,
    max_open: 1..=32,
    ttl_ticks: 1..=TICK_MAX,
    keep_ticks: 0..=TICK_MAX,
};

pub(super) fn read_signal_limits(at: &Cursor<'_>) -> Option<SignalLimits> {
    let members = at.members(&["perSecond", "burst", "maxOpen", "ttlTicks", "keepTicks"])?;
    let per_second = members
        .get("perSecond")
        .number(SIGNAL_LIMIT_BOUNDS.per_second);
    let burst = members.get("burst").integer(SIGNAL_LIMIT_BOUNDS.burst);
    let max_open = members.get("maxOpen").integer(SIGNAL_LIMIT_BOUNDS.max_open);
    let ttl_ticks = members
        .get("ttlTicks")
        .integer(SIGNAL_LIMIT_BOUNDS.ttl_ticks);
    let keep_ticks = members
        .get("keepTicks")
        .integer(SIGNAL_LIMIT_BOUNDS.keep_ticks);
    Some(SignalLimits {
        per_second: per_second?,
        burst: burst?,
        max_open: max_open?,
        ttl_ticks: ttl_ticks?,
        keep_ticks: keep_ticks?,
    })
}
