//! What an owner is told of a commander.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::identity::CommanderIdentity;
use super::stored::{Stored, game_value};
use crate::control::chat::{CommanderSaid, OwnerText};
use crate::control::policy::Approval;
use crate::control::settings::{Mandate, Scope};
use crate::data::Tape;
use crate::limits::Runtime;
use crate::model::{NamedSeat, Outcome, RoleName};
use crate::sandbox::PolicyError;

/// How a commander stands.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommanderStatus {
    /// Who it is.
    #[serde(flatten)]
    pub identity: CommanderIdentity,
    /// What it brings to each of its seats.
    #[serde(flatten)]
    pub settings: CommanderSettings,
    /// Its name in calls.
    pub id: String,
    /// The versions that it keeps.
    pub policy: CommanderPolicies,
    /// Its results in the matches that counted.
    pub record: Score,
    /// Its last practice run in the lobby that was played.
    pub last_practice: Option<Stored<PracticeRecord>>,
    /// Its agent's latest proposal in each role.
    pub approvals: Vec<RoleApproval>,
    /// Whether its agent has called this host in the last 30 s.
    pub connected: bool,
    /// When its agent last called, in milliseconds since the Unix epoch.
    pub last_seen_at: Option<u64>,
    /// Where it plays, on whichever host.
    pub seated: Option<CommanderSeating>,
    /// The seats that it has been promised on this host.
    pub reservations: Vec<ReservationStatus>,
}

/// What a commander brings to each of its seats.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommanderSettings {
    /// What its agent may do.
    #[cfg_attr(test, ts(type = "readonly Scope[]"))]
    pub scopes: Vec<Scope>,
    /// Its owner's standing instructions.
    pub mandate: Mandate,
    /// The name of the built-in bot's level that stands in for it.
    #[cfg_attr(test, ts(type = "OpponentOf<M>"))]
    pub bot_level: String,
}

/// The policies that a commander keeps.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommanderPolicies {
    /// The number of each role's active version, by the role's name.
    #[cfg_attr(test, ts(type = "Partial<Record<RoleOf<M>, number>>"))]
    pub active_by_role: BTreeMap<String, u32>,
    /// Oldest first.
    pub versions: Vec<PolicyVersion>,
}

/// One saved policy of a commander.
// It is stored in this form, so a change needs a migration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PolicyVersion {
    /// Counts the commander's deploys, from 1.
    pub version: u32,
    /// A version without a role is kept, and never run.
    #[cfg_attr(test, ts(type = "RoleOf<M> | null"))]
    pub role: Option<String>,
    /// The code's format.
    pub runtime: Runtime,
    /// Stands for the game that it was saved for.
    pub surface_hash: String,
    /// The SHA-256 of its code.
    pub artifact_hash: String,
    /// The size of its code.
    pub bytes: usize,
    /// When it was saved, in milliseconds since the Unix epoch.
    pub created_at: u64,
}

/// The results of a commander or of a pool entry.
// It is stored in this form, so a change needs a migration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Score {
    /// Matches won.
    pub wins: u64,
    /// Matches lost.
    pub losses: u64,
    /// Matches drawn.
    pub draws: u64,
}

impl Score {
    pub(in crate::library) fn count(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Win => self.wins += 1,
            Outcome::Loss => self.losses += 1,
            Outcome::Draw => self.draws += 1,
            Outcome::Running => {}
        }
    }
}

/// A practice run in the lobby.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PracticeRecord {
    /// When it ended, in milliseconds since the Unix epoch.
    pub at: u64,
    /// The role that the policy played.
    #[cfg_attr(test, ts(type = "RoleOf<M>"))]
    pub role: String,
    /// The level of the other teams' bots.
    #[cfg_attr(test, ts(type = "OpponentOf<M>"))]
    pub opponent: String,
    /// The level of the own team's bots.
    #[cfg_attr(test, ts(type = "OpponentOf<M>"))]
    pub allies: String,
    /// The game's last tick.
    pub ticks: u64,
    /// The seed that the game was created with.
    pub seed: u64,
    /// The version that played; 0 for code that came with the request.
    pub version: u32,
    /// How the policy's team stood at the end.
    pub outcome: Outcome,
    /// A value of `manifest.report`.
    #[serde(deserialize_with = "game_value")]
    #[cfg_attr(test, ts(type = "ReportOf<M>"))]
    pub report: Tape,
}

/// An agent's latest proposal in one role.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RoleApproval {
    /// The role.
    pub role: RoleName,
    /// The proposal, and what has become of it.
    pub approval: Approval,
}

/// Where a commander plays.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommanderSeating {
    /// The match's id.
    #[serde(rename = "match")]
    pub match_id: String,
    /// The team that it plays for.
    #[cfg_attr(test, ts(type = "TeamOf<M>"))]
    pub team: String,
    /// The roles in which it is seated.
    #[cfg_attr(test, ts(type = "RoleOf<M>[]"))]
    pub roles: Vec<String>,
}

/// A seat that a commander has been promised.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ReservationStatus {
    /// The seat.
    #[serde(flatten)]
    pub seat: NamedSeat,
    /// Whether its agent has said that it is ready.
    pub ready: bool,
}

/// The commander that a token stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename = "commander")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommanderPrincipal {
    /// Its owner.
    pub owner: String,
    /// Its id.
    pub id: String,
    /// The roles that it commands.
    pub roles: Vec<RoleName>,
}

/// The code of a version that a commander keeps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StoredSource {
    /// The version's number.
    pub version: u32,
    /// A version without a role is kept, and never run.
    #[cfg_attr(test, ts(type = "RoleOf<M> | null"))]
    pub role: Option<String>,
    /// The code's format.
    pub runtime: Runtime,
    /// JS source with its includes in place, or a wasm module in base64.
    pub code: String,
    /// Stands for the game that it was saved for.
    pub surface_hash: String,
    /// The SHA-256 of its code.
    pub artifact_hash: String,
}

/// A stale policy that was probed again.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Revalidated {
    /// Which one.
    #[serde(flatten)]
    pub policy: RevalidatedPolicy,
    /// The role that it plays.
    pub role: RoleName,
    /// Whether it passed, and so is no longer stale.
    pub ok: bool,
    /// Why it failed. That of a pool entry has no message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<PolicyError>,
}

/// Names a policy that was probed again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum RevalidatedPolicy {
    /// A version of a commander.
    Version {
        /// The commander's owner.
        owner: String,
        /// The commander's id.
        id: String,
        /// The version's number.
        version: u32,
    },
    /// An entry of the pool.
    PoolEntry {
        /// The entry's id.
        policy_id: String,
    },
}

/// One message between an owner and their commanders.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ChatEntry {
    /// An agent wrote it.
    Agent(CommanderSaid),
    /// The owner wrote it.
    Owner(OwnerSaid),
}

/// What an owner has told some of their commanders.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "from", rename = "owner")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OwnerSaid {
    /// The ids of those commanders.
    pub commanders: Vec<String>,
    /// In milliseconds since the Unix epoch.
    pub at: u64,
    /// What the owner said.
    #[serde(flatten)]
    pub content: OwnerText,
}
