//! What an agent is told of the ladder. Of other players it has only ids and results, and so none of their text.

use serde::Serialize;

use crate::control::settings::{Autonomy, Mandate};
use crate::model::{Error, ErrorCode, Outcome};
use crate::sandbox::PolicyCode;

/// What an agent or an owner can ask of the ladder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum LadderCall {
    /// How the owner's entries stand: `Ladder`.
    Status(LadderRequest),
    /// Deletes the owner's pool entry with this id: `Withdrawn`.
    Withdraw(String),
}

impl LadderCall {
    /// A withdrawal cannot be undone, and a supervised agent may change nothing alone.
    pub(crate) fn require_allowed(&self, is_agent: bool, mandate: &Mandate) -> Result<(), Error> {
        if matches!(self, Self::Withdraw(_))
            && is_agent
            && mandate.autonomy() == Autonomy::Supervised
        {
            return Err(ErrorCode::Forbidden
                .because("only the owner of a supervised agent may withdraw an entry"));
        }
        Ok(())
    }
}

/// Which of the caller's matches to list.
#[derive(Clone, Debug, Default)]
pub struct LadderRequest {
    /// One of the owner's entries. The default is its newest for the role.
    pub policy_id: Option<String>,
    /// Only the matches that it lost.
    pub only_losses: bool,
}

/// One pool entry's place on the ladder of its role.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LadderStanding {
    /// The entry's id.
    pub policy_id: String,
    /// From 1. An entry that is disabled or stale has none, and does not play.
    pub rank: Option<u64>,
    /// `skill` less three times `uncertainty`, so that it rises only with evidence. It starts at 0.
    pub rating: f64,
    /// The estimate of its strength, from 25.
    pub skill: f64,
    /// The standard deviation of that, from 8.33.
    pub uncertainty: f64,
    /// Matches won.
    pub wins: u64,
    /// Matches lost.
    pub losses: u64,
    /// Matches drawn.
    pub draws: u64,
}

/// The ladder of the caller's role.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct LadderStatus {
    /// How many entries have a rank.
    pub size: u64,
    /// The best of them.
    pub top: Vec<LadderStanding>,
    /// The owner's newest entries, newest first.
    pub entries: Vec<LadderStanding>,
    /// The entry whose `matches` these are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_id: Option<String>,
    /// Its latest, newest first.
    pub matches: Vec<OwnLadderMatch>,
}

/// A match of the ladder, from the side of one entry.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct OwnLadderMatch {
    /// When it was counted, in milliseconds since the Unix epoch.
    pub at: u64,
    /// Never `running`.
    pub outcome: Outcome,
    /// Its rating afterwards.
    pub rating: f64,
    /// Whether it lost a game because its policy failed.
    pub failed: bool,
    /// The kind of its policy's first fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<PolicyCode>,
    /// The ids of the best few of the others.
    pub opponents: Vec<String>,
}

/// The answer to a withdrawal.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Withdrawn {
    /// The entry that is gone.
    pub policy_id: String,
}
