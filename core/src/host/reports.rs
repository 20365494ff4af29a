//! What a match tells its game, and its history, about itself and its seats.

use serde::{Deserialize, Serialize};

use crate::control::policy::PolicyStatus;
use crate::control::settings::{Mandate, Scope};
use crate::data::Tape;
use crate::host::auth::MatchTokens;
use crate::host::holds::SeatPause;
use crate::host::records::Uncounted;
use crate::host::seats::SeatState;
use crate::host::setup::NamedAlliances;
use crate::manifest::Manifest;
use crate::model::{ByTeam, Controller, Millis, NamedSeat, Outcome, TeamName};

/// How a match stands.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct MatchInfo {
    /// A random name, which tells the matches of all hosts apart.
    pub id: String,
    /// The seed that the game was created with.
    pub seed: u64,
    /// The game's tick after the last step.
    pub tick: u64,
    /// The teams that take part.
    pub teams: Vec<TeamName>,
    /// If it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alliances: Option<NamedAlliances>,
    /// The merged match options, if any were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "MatchOptionsOf<M>"))]
    pub options: Option<Tape>,
    /// Whether every team's outcome is final.
    pub over: bool,
    /// Whether it was stopped for good with no outcome.
    pub halted: bool,
    /// Whether it waits to be started.
    pub held: bool,
    /// Whether it has no end.
    pub persistent: bool,
    /// Whether one owner has played on two teams that are not allied.
    pub same_owner_opposed: bool,
    /// What keeps its results off the records, as the teams now stand.
    pub uncounted: Vec<Uncounted>,
    /// The teams' and the spectator's tokens. Only a live match has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<MatchTokens>,
}

/// Names one of an owner's commanders.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommanderRef {
    /// The commander's id.
    pub id: String,
}

fn commander_of(state: &SeatState) -> Option<CommanderRef> {
    state
        .commander_id()
        .map(|id| CommanderRef { id: id.into() })
}

/// Who drives a seat, and how.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SeatRow {
    /// The seat.
    #[serde(flatten)]
    pub seat: NamedSeat,
    /// Who drives it.
    pub controller: Controller,
    /// Its owner's standing instructions.
    pub mandate: Mandate,
    /// What its agent may do.
    pub scopes: Vec<Scope>,
    /// Whether its agent is present.
    pub agent_active: bool,
    /// The version of its policy; 0 for one from the pool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_version: Option<u32>,
    /// The pool entry that plays it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool_policy: Option<String>,
    /// The commander that it was assigned to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commander: Option<CommanderRef>,
    /// While it pauses the match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause: Option<SeatPause>,
}

impl SeatRow {
    pub(crate) fn new(
        manifest: &Manifest,
        state: &SeatState,
        agent_active: bool,
        pause: Option<SeatPause>,
    ) -> Self {
        Self {
            seat: state.seat().with_names(manifest),
            controller: state.controller(),
            mandate: state.mandate().clone(),
            scopes: state.scopes().into(),
            agent_active,
            policy_version: state.policy().stats().map(|stats| stats.version),
            pool_policy: state.policy().drafted().map(String::from),
            commander: commander_of(state),
            pause,
        }
    }
}

/// A seat that a turn-based game waits for.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SeatToMove {
    /// The seat.
    #[serde(flatten)]
    pub seat: NamedSeat,
    /// Whether its human or its agent has to make the move.
    pub by_hand: bool,
    /// When it loses the move on the host's clock, if there is a limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Millis>,
}

/// A seat with its policy's stats.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SeatStatus {
    /// Who drives it, and how.
    #[serde(flatten)]
    pub row: SeatRow,
    /// `None` if it has no policy, no approval and no failed deploy.
    pub policy: Option<PolicyStatus>,
}

/// What the history lists of a match. It is stored, so its members are part of the stores' format.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MatchSummary {
    pub game_version: String,
    pub seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Tape>,
    pub ticks: u64,
    pub teams: Vec<TeamName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alliances: Option<NamedAlliances>,
    pub outcomes: ByTeam<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranks: Option<ByTeam<u32>>,
    pub created_at: Millis,
    pub over: bool,
    pub same_owner_opposed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncounted: Vec<Uncounted>,
    pub seats: Vec<SeatSummary>,
}

/// What the history lists of a seat.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SeatSummary {
    #[serde(flatten)]
    seat: NamedSeat,
    controller: Controller,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commander: Option<CommanderRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy_version: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pool_policy: Option<String>,
}

impl SeatSummary {
    pub fn new(manifest: &Manifest, state: &SeatState) -> Self {
        Self {
            seat: state.seat().with_names(manifest),
            controller: state.controller(),
            owner: state.owner().map(String::from),
            commander: commander_of(state),
            policy_version: state.policy().stats().map(|stats| stats.version),
            pool_policy: state.policy().drafted().map(String::from),
        }
    }
}
