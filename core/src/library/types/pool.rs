//! What the game is told of published policies.

use serde::Serialize;

use super::commander::Score;
use crate::limits::Runtime;

/// A published policy, with nothing of who published it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PoolEntry {
    /// Its name in calls.
    pub id: String,
    /// The manifest's `id`.
    pub game: String,
    /// The role that it plays.
    #[cfg_attr(test, ts(type = "RoleOf<M>"))]
    pub role: String,
    /// The code's format.
    pub runtime: Runtime,
    /// Stands for the game that it was saved for.
    pub surface_hash: String,
    /// Its results in the matches that counted.
    #[serde(flatten)]
    pub record: Score,
    /// When it was published, in milliseconds since the Unix epoch.
    pub created_at: u64,
    /// How often it has been picked.
    pub drafts: u64,
}

/// A published policy, as the game's operator sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PoolEntryDetails {
    /// What anyone may see.
    #[serde(flatten)]
    pub entry: PoolEntry,
    /// Whose quota it counts against.
    pub publisher: PoolPublisher,
    /// Whether it is kept from new seats.
    pub disabled: bool,
}

/// Who published a policy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Publisher"))]
pub enum PoolPublisher {
    /// An owner, through a commander or a seat.
    Commander {
        /// The owner's id.
        owner: String,
    },
    /// A seat that had no owner.
    Session {
        /// The id of its match.
        session: String,
        /// Its team.
        team: String,
    },
}
