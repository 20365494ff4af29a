//! What the game tells the ladder, and is told of it.

use serde::{Deserialize, Serialize};

use super::pool::PoolPublisher;
use crate::control::calls::LadderStanding;
use crate::model::{Outcome, bounded};
use crate::sandbox::PolicyCode;
use crate::series::GameSetting;

bounded! {
    /// How many of the ladder's matches a host plays at once.
    pub struct MatchesAtOnce(u64) = 1..=256;
}

bounded! {
    /// The most matches that a host starts in a minute.
    pub struct MatchesPerMinute(f64) = 0.001..=1e9;
}

/// How a host plays the ladder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LadderConfig {
    /// The default is one more than the threads for practice.
    pub matches_at_once: Option<MatchesAtOnce>,
    /// Without it, a match starts whenever there is room.
    pub matches_per_minute: Option<MatchesPerMinute>,
    /// Each match plays all of its scenarios. Hosts that share a ladder should agree on it.
    pub setting: GameSetting,
}

/// What this host is doing for the ladder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LadderActivity {
    /// Whether it starts new matches.
    pub playing: bool,
    /// The matches that it is playing or saving.
    pub under_way: u64,
    /// The matches that it has counted since its library opened.
    pub counted: u64,
}

/// Part of one role's leaderboard.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Leaderboard {
    /// How many entries have a rank.
    pub size: u64,
    /// Best first.
    pub entries: Vec<LeaderboardRow>,
}

/// An entry's place, as the game sees it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LeaderboardRow {
    /// What anyone may see.
    #[serde(flatten)]
    pub standing: LadderStanding,
    /// Who published it.
    pub publisher: PoolPublisher,
}

/// Some of an entry's matches.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LadderMatches {
    /// Newest first.
    pub matches: Vec<LadderMatch>,
    /// The `before` of the next page, if there is one.
    pub next: Option<u64>,
}

/// A match of the ladder: one seed for each scenario, played from every side.
// It is stored in this form, so a change needs a migration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LadderMatch {
    /// A random name.
    pub id: String,
    /// When it was counted, in milliseconds since the Unix epoch.
    pub at: u64,
    /// A series of these entries, in this order and with this seed, plays the same games.
    pub seed: u64,
    /// How many games it had.
    pub games: u64,
    /// Who played.
    pub entries: Vec<LadderMatchEntry>,
}

/// How one entry did in a match.
// It is stored in this form, so a change needs a migration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct LadderMatchEntry {
    /// The entry's id.
    pub policy_id: String,
    /// Over all games and opponents: 1 for ranking above one, and a half for ranking level.
    pub points: f64,
    /// The most points win, and draw if they are shared.
    pub outcome: Outcome,
    /// Whether it lost a game because its policy failed.
    pub failed: bool,
    /// The kind of its policy's first fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<PolicyCode>,
    /// Its rating afterwards.
    pub rating: f64,
    /// Its skill afterwards.
    pub skill: f64,
    /// Its uncertainty afterwards.
    pub uncertainty: f64,
}
