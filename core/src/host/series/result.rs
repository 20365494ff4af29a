//! What a series tells its game.

use indexmap::IndexMap;
use serde::Serialize;

use crate::control::calls::{PolicyTotals, WinCounts};
use crate::control::policy::PolicyStats;
use crate::data::Tape;
use crate::model::{NamedSeat, Outcome, words};
use crate::sandbox::PolicyCode;
use crate::statistics::{Interval, Verdict};

words! {
    /// How a series stands.
    #[non_exhaustive]
    pub enum SeriesEnd {
        /// It goes on.
        Running = "running",
        /// All its games have been played, or its comparison is clear.
        Complete = "complete",
        /// It was cancelled, or ran out of time.
        Cancelled = "cancelled",
        /// The game or the host failed.
        Failed = "failed",
    }
}

/// How far a series has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SeriesProgress {
    /// The games that count so far.
    pub played: u64,
    /// The most that it will play.
    pub total: u64,
}

/// The results of all games that count. Only `wallMs` and the entrants' times depend on the workers.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = "SeriesSummary"))]
pub struct SeriesResult {
    /// Whether it ran to its end.
    pub status: SeriesEnd,
    /// The request's.
    pub seed: u64,
    /// How many count. A seed counts once it has been played from every side.
    pub games: u64,
    /// How many of those were stopped at `maxTicks`.
    pub unfinished: u64,
    /// How often a game was played again after a fault of the host.
    pub replayed: u64,
    /// Best first.
    pub standings: Vec<EntrantStanding>,
    /// For each two entrants that have met, the better first.
    pub head_to_head: Vec<HeadToHead>,
    /// Only for a comparison.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// How each side has done, whoever played it.
    pub sides: Vec<SideResult>,
    /// How each entrant has done in each of the request's scenarios.
    pub scenarios: Vec<ScenarioResult>,
    /// The game's metrics of whole matches.
    #[cfg_attr(test, ts(as = "std::collections::BTreeMap<String, MetricSummary>"))]
    pub metrics: IndexMap<String, MetricSummary>,
    /// How long it has taken.
    pub wall_ms: f64,
}

/// How one entrant has done.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EntrantStanding {
    /// The entrant's.
    pub name: String,
    /// On the Elo scale, where the entrants' mean is 1500.
    pub rating: f64,
    /// Its outcomes. Where entrants share out the sides of a game, it is its worst against another.
    #[serde(flatten)]
    pub counts: WinCounts,
    /// How its policies have run.
    #[serde(flatten)]
    pub totals: PolicyTotals,
    /// The game's metrics of its teams.
    #[cfg_attr(test, ts(as = "std::collections::BTreeMap<String, MetricSummary>"))]
    pub metrics: IndexMap<String, MetricSummary>,
}

/// How one entrant has done against another. It wins a game by ranking above that one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HeadToHead {
    /// Whose results these are.
    pub entrant: String,
    /// The other.
    pub opponent: String,
    /// The results.
    #[serde(flatten)]
    pub counts: WinCounts,
    /// For the score.
    pub interval: Interval,
}

/// How the second entrant compares with the first.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    /// At most 5% of comparisons of equal entrants say `better` or `worse`.
    pub verdict: Verdict,
    /// The second entrant's results.
    #[serde(flatten)]
    pub results: HeadToHead,
}

/// How one side has done.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SideResult {
    /// A team, or an alliance.
    pub side: String,
    /// Its outcomes.
    #[serde(flatten)]
    pub counts: WinCounts,
}

/// How one entrant has done in one scenario.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ScenarioResult {
    /// The scenario's name.
    pub scenario: String,
    /// The entrant's name.
    pub entrant: String,
    /// Its outcomes.
    #[serde(flatten)]
    pub counts: WinCounts,
}

/// One of the game's metrics, over the games that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MetricSummary {
    /// How many values there were.
    pub count: u64,
    /// Their mean.
    pub mean: f64,
    /// The lowest.
    pub min: f64,
    /// The highest.
    pub max: f64,
}

/// One game of a series.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = "SeriesGame"))]
pub struct SeriesGameRecord {
    /// From 0. With the same request, it names the same game.
    pub number: u64,
    /// The seed that the game was created with.
    pub seed: u64,
    /// The name of its scenario, if the request has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The game's last tick.
    pub ticks: u64,
    /// It is false if the game was stopped at `maxTicks`.
    pub finished: bool,
    /// In the order of the teams, or of the alliances.
    pub sides: Vec<SideRecord>,
    /// What the game's recorder gave.
    #[cfg_attr(
        test,
        ts(
            type = "{ match: Record<string, number>; sides: Record<string, Record<string, number>> }"
        )
    )]
    pub metrics: Tape,
}

/// How one side of a game finished.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SideRecord {
    /// A team, or an alliance.
    pub side: String,
    /// Who played it.
    pub entrant: String,
    /// Never `running`.
    pub outcome: Outcome,
    /// From 1, as in 1, 2, 2, 4.
    pub rank: u32,
    /// If it lost because a policy failed, how that did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<PolicyCode>,
}

/// One game of a series, played again.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ReplayedGameData"))]
pub struct ReplayedGame {
    /// How it went.
    #[serde(flatten)]
    pub game: SeriesGameRecord,
    /// Each seat whose policy loaded. A pool entry has no logs and no messages.
    pub policies: Vec<ReplayedPolicy>,
    /// It can be played back like that of any match.
    pub replay: Tape,
}

/// How one policy ran in a game.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ReplayedPolicy {
    /// Its seat.
    #[serde(flatten)]
    pub seat: NamedSeat,
    /// Its entrant's name.
    pub entrant: String,
    /// With its last logs.
    pub stats: PolicyStats,
}
