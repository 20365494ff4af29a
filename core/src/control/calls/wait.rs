//! A wait, which lets an agent sleep until something needs its attention.

use serde::Serialize;

use crate::control::chat::OwnerMessage;
use crate::control::game_events::{EventKinds, KeptEvents};
use crate::control::inbox::Wake;
use crate::data::Tape;
use crate::model::{Bounded, Error, ErrorCode, Millis, Outcome, RoleName, bounded};

const MAX_OPEN_WAITS: usize = 4;
/// The official MCP clients give up on a call after 60 seconds.
pub(crate) const LONGEST_WAIT_MS: Millis = 48_000.0;

bounded! {
    /// How much game time a wait lets pass, at most a minute.
    pub struct WaitSeconds(f64) = 0.0..=60.0;
}

/// How long to wait, and for what.
#[derive(Clone, Debug)]
pub struct WaitRequest {
    /// The longest that it lasts.
    pub seconds: WaitSeconds,
    /// An event of one of these kinds ends it early.
    pub until: EventKinds,
}

impl WaitRequest {
    /// When it ends on the wall clock, if it begins `now`.
    pub(crate) fn ends_at(&self, now: Millis) -> Millis {
        now + LONGEST_WAIT_MS.min(1000.0 * self.seconds.get())
    }
}

/// Refuses one more wait for a caller that has too many `open`.
pub(crate) fn admit_wait(open: usize) -> Result<(), Error> {
    if open >= MAX_OPEN_WAITS {
        return Err(
            ErrorCode::Busy.because(format_args!("the caller has {MAX_OPEN_WAITS} waits open"))
        );
    }
    Ok(())
}

/// How a wait in a match ended.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "phase", rename = "match", rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct WaitResult {
    /// The game's tick.
    pub tick: u64,
    /// How the seat's team stands.
    pub outcome: Outcome,
    /// Those since the caller's last wait or observation, oldest first. It holds at most 100.
    #[cfg_attr(test, ts(type = "EventOf<M>[]"))]
    pub events: Vec<Tape>,
    /// How many more there were. Those of the awaited kinds are the last to go, and the newest after them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events_dropped: Option<usize>,
    /// The game waits for the caller's move.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, ts(optional, as = "Option<crate::model::True>"))]
    pub to_move: bool,
    /// The time that is left for that move, if the game has a clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_left: Option<f64>,
    /// Other roles of the caller's commander whose turns have begun. Each turn is named once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub roles_to_move: Vec<RoleName>,
    /// What the owner has told the agent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub messages: Vec<OwnerMessage>,
    /// The seat's `{inbox, sent}`, if that has changed since the agent last saw it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "SeatSignals"))]
    pub signals: Option<Tape>,
    /// Why it ended early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake: Option<Wake>,
    /// The first observation when a held match has started, or the one to move on.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "ObservationOf<M>"))]
    pub observation: Option<Tape>,
    /// Says that the match has started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<&'static str>,
}

impl WaitResult {
    /// One with no news but `events`, and how the team stands.
    pub(crate) fn at(tick: u64, outcome: Outcome, kept: KeptEvents) -> Self {
        Self {
            tick,
            outcome,
            events_dropped: kept.dropped(),
            events: kept.into_events(),
            to_move: false,
            seconds_left: None,
            roles_to_move: Vec::new(),
            messages: Vec::new(),
            signals: None,
            wake: None,
            observation: None,
            instruction: None,
        }
    }
}
