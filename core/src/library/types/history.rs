//! What the game asks and is told of past matches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::stored::{Stored, optional_game_value};
use crate::data::Tape;
use crate::host::{CommanderRef, UncountedReason};
use crate::model::{Controller, Outcome, bounded};

bounded! {
    /// The most rows on one page. The default is 50.
    pub struct PageLimit(u64) = 1..=1000;
}

impl Default for PageLimit {
    fn default() -> Self {
        Self(50)
    }
}

/// Which page of the history is wanted.
#[derive(Clone, Debug, Default)]
pub struct HistoryQuery {
    /// Only matches in which a seat had this owner at the end.
    pub owner: Option<String>,
    /// Only matches in which a seat had this commander at the end.
    pub commander: Option<String>,
    /// The `next` of the page before.
    pub before: Option<String>,
    /// The most matches.
    pub limit: PageLimit,
}

/// Some past matches.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct HistoryPage {
    /// Newest first.
    pub matches: Vec<PastMatch>,
    /// The `before` of the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// A match that has been disposed.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PastMatch {
    /// The match's id.
    pub id: String,
    /// The manifest's `id`.
    pub game: String,
    /// In milliseconds since the Unix epoch.
    pub disposed_at: u64,
    /// The size of its replay as it is stored; 0 if that was not kept.
    pub replay_bytes: u64,
    /// Who played, and how it ended.
    #[serde(flatten)]
    pub summary: Stored<PastSummary>,
}

/// Who played a past match, and how it ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PastSummary {
    /// The manifest's `version` at the time.
    pub game_version: String,
    /// The seed that the game was created with.
    pub seed: u64,
    /// The merged match options, if any were given.
    #[serde(
        default,
        deserialize_with = "optional_game_value",
        skip_serializing_if = "Option::is_none"
    )]
    #[cfg_attr(test, ts(optional, type = "MatchOptionsOf<M>"))]
    pub options: Option<Tape>,
    /// The game's last tick.
    pub ticks: u64,
    /// The teams that took part.
    #[cfg_attr(test, ts(type = "TeamOf<M>[]"))]
    pub teams: Vec<String>,
    /// The teams of each alliance, if it had any.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Record<string, TeamOf<M>[]>"))]
    pub alliances: Option<BTreeMap<String, Vec<String>>>,
    /// How each team stood at the end.
    #[cfg_attr(test, ts(type = "ByTeam<M, Outcome>"))]
    pub outcomes: BTreeMap<String, Outcome>,
    /// Each team's rank, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "ByTeam<M, number>"))]
    pub ranks: Option<BTreeMap<String, u32>>,
    /// In milliseconds since the Unix epoch.
    pub created_at: f64,
    /// Whether every team's outcome was final.
    pub over: bool,
    /// Whether one owner played on two teams that were not allied.
    pub same_owner_opposed: bool,
    /// What kept its results off the records.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub uncounted: Vec<PastUncounted>,
    /// Its seats at the end.
    pub seats: Vec<PastSeat>,
}

/// A seat at the end of a past match.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PastSeat {
    /// Its team.
    #[cfg_attr(test, ts(type = "TeamOf<M>"))]
    pub team: String,
    /// Its role.
    #[cfg_attr(test, ts(type = "RoleOf<M>"))]
    pub role: String,
    /// Who drove it.
    pub controller: Controller,
    /// Whom it belonged to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The commander that it was assigned to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commander: Option<CommanderRef>,
    /// The version of its policy; 0 for one from the pool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_version: Option<u32>,
    /// The pool entry that played it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool_policy: Option<String>,
}

/// Why a past match counted for nobody; with `MostlyBot`, why it did not count for that seat's commander.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PastUncounted {
    /// The team of the seat concerned.
    #[cfg_attr(test, ts(type = "TeamOf<M>"))]
    pub team: String,
    /// Its role.
    #[cfg_attr(test, ts(type = "RoleOf<M>"))]
    pub role: String,
    /// When it first happened.
    pub tick: u64,
    /// What happened.
    pub reason: UncountedReason,
}
