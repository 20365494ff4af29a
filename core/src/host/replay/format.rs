//! The words and the head of the replay format.

use serde::Serialize;

use super::checks::ChecksJson;
use crate::data::Tape;
use crate::host::setup::NamedAlliances;
use crate::model::{ByTeam, Outcome, TeamName, words};

pub(super) const FORMAT: &str = "playerthree.replay";
pub(super) const VERSION: u64 = 2;

words! {
    /// The fourth item of an entry.
    pub(super) enum EntryKind {
        Intent = "intent",
        Seat = "seat",
        Signal = "signal",
        Forfeit = "forfeit",
        Pause = "pause",
        Resume = "resume",
    }
}

/// One thing that a seat did, or that was done to it.
#[cfg(test)]
#[derive(ts_rs::TS)]
#[ts(
    rename = "ReplayEntry",
    type = "[tick: number, team: string, role: string, ...action:
    | [kind: 'intent', intent: unknown, source: IntentSource, ownerRoles?: string[]]
    | [kind: 'seat', controller: Controller, mandate: Mandate]
    | [kind: 'signal', intent: unknown]
    | [kind: 'forfeit']
    | [kind: 'pause', reason: PauseReason]
    | [kind: 'resume', reason: ResumeReason]
]"
)]
pub(crate) struct ReplayEntryJson;

words! {
    /// Why a seat pauses its match.
    #[non_exhaustive]
    pub enum PauseReason {
        /// Its agent is away, and its mandate says `pause`.
        AgentAbsent = "agent_absent",
    }
}

words! {
    pub(crate) enum ResumeReason {
        Present = "present",
        Owner = "owner",
        Timeout = "timeout",
    }
}

/// Every member of a replay but its entries.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct ReplayHead<'a> {
    #[cfg_attr(test, ts(type = "'playerthree.replay'"))]
    pub format: &'static str,
    #[cfg_attr(test, ts(type = "2"))]
    pub version: u64,
    pub game: &'a str,
    pub game_version: &'a str,
    pub seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    pub options: Option<&'a Tape>,
    pub ticks: u64,
    pub teams: Vec<TeamName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alliances: Option<NamedAlliances>,
    pub outcomes: ByTeam<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranks: Option<ByTeam<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<ReplayWindow>,
    /// What playback compares the game with. Replays from 0.1.0 have none.
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    pub checks: Option<ChecksJson>,
}

/// The part of a persistent match that its replay holds.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ReplayWindow {
    /// The oldest checkpoint's tick.
    pub from: u64,
    /// How many entries came before that.
    pub dropped: u64,
}
