//! A look back at some ticks of a practice run or of a finished match, from one seat.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::data::Tape;
use crate::limits::Detail;
use crate::model::{Source, bounded, words};
use crate::sandbox::PolicyError;

words! {
    /// What a review can show of a tick, besides the policy's errors.
    #[non_exhaustive]
    pub enum ReviewPart {
        /// What the policy logged.
        Logs = "logs",
        /// The seat's intents, with their acks.
        Intents = "intents",
        /// The seat's events.
        Events = "events",
        /// What the seat saw.
        Observation = "observation",
    }
}

bounded! {
    /// The ticks from one observation of a review to the next.
    pub struct ReviewInterval(u64) = 1..=i32::MAX as u64;
}

/// Which ticks to show, and what of them.
#[derive(Clone, Debug, Default)]
pub struct ReviewRequest {
    /// A practice result's `run`, or a match's id. The default is whichever ended last.
    pub run: Option<String>,
    /// The first tick. The default is the start.
    pub from: Option<u64>,
    /// The last tick. The default is the end.
    pub to: Option<u64>,
    /// Only the ticks in which the policy failed.
    pub only_errors: bool,
    /// The default is everything for one tick or for errors, and else all but the observation.
    pub show: Option<Vec<ReviewPart>>,
    /// The default is the policy's own period.
    pub every: Option<ReviewInterval>,
    /// Only these top-level fields of each observation.
    pub fields: Option<Vec<String>>,
    /// Sections of the observation to show in full. The default is those that the policy had.
    pub detail: Option<Detail>,
}

/// Some ticks of one game.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Review {
    /// The practice run, or the match.
    pub run: String,
    /// The game's last tick.
    pub ticks: u64,
    /// One for each tick of the window that has anything to show.
    pub rows: Vec<ReviewRow>,
    /// The window did not fit. This is the `from` with which to read on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_from: Option<u64>,
    /// The policy logged too much, so the logs of these ticks were not kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logs_dropped: Option<TickRange>,
    /// The same for its errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub errors_dropped: Option<TickRange>,
    /// The same for its intents that did not reach the game.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusals_dropped: Option<TickRange>,
}

/// Both ends are in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TickRange {
    /// The first tick.
    pub from: u64,
    /// The last tick.
    pub to: u64,
}

impl TickRange {
    pub(crate) fn meets(self, window: &RangeInclusive<u64>) -> bool {
        self.from <= *window.end() && *window.start() <= self.to
    }
}

/// One tick.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ReviewRow {
    /// The game's tick.
    pub tick: u64,
    /// What happened since the tick before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, type = "EventOf<M>[]"))]
    pub events: Vec<Tape>,
    /// What the policy was given: in a tick with several calls, the first that failed, or else the first.
    /// Without a call, it is what the seat saw before it acted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Partial<ObservationOf<M>>"))]
    pub observation: Option<Tape>,
    /// What the policy logged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub logs: Vec<String>,
    /// The policy's failures and unhandled rejections.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub errors: Vec<PolicyError>,
    /// In their order. Of those that did not reach the game, it has only the policy's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub intents: Vec<ReviewedIntent>,
}

impl ReviewRow {
    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
            && self.observation.is_none()
            && self.logs.is_empty()
            && self.errors.is_empty()
            && self.intents.is_empty()
    }
}

/// An intent, and what became of it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ReviewedIntent {
    /// As it was sent. Of a long one that was refused, it is the start of the JSON, as a string.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub intent: Tape,
    /// Who sent it. The policy's intents and all signals have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// An [`Ack`](crate::host::Ack).
    #[cfg_attr(test, ts(as = "crate::control::intents::Ack"))]
    pub ack: Tape,
}
