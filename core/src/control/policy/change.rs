//! The ways in which a role's policy can change, and what their callers are told.

use serde::Serialize;

use super::source::PolicySource;
use super::stats::PolicyStats;
use super::versions::VersionStore;
use crate::model::{ArgPath, Error, ErrorCode, False, True, words};
use crate::sandbox::PolicyError;
use crate::schema::SchemaCode;

words! {
    /// A change of policy that an agent or an owner can ask for.
    #[non_exhaustive]
    pub enum ChangeKind {
        /// New code.
        Deploy = "policyDeploy",
        /// An earlier version.
        Rollback = "policyRollback",
        /// A copy for the pool.
        Publish = "publish",
    }
}

#[derive(Clone)]
pub(crate) enum PolicyChange {
    New {
        source: PolicySource,
        /// The number that it must get, if it was approved under one.
        approved_as: Option<u32>,
    },
    Rollback(u32),
    Publish(u32),
    /// Seats a kept version, without making it the active one.
    Restore(u32),
    /// Seats the pool entry with this id.
    Draft(String),
}

impl PolicyChange {
    pub fn deploy(source: PolicySource) -> Self {
        Self::New {
            source,
            approved_as: None,
        }
    }

    pub fn rollback(version: u32, versions: &dyn VersionStore) -> Result<Self, Error> {
        match versions.runtime_of(version) {
            Some(_) => Ok(Self::Rollback(version)),
            None => Err(ArgPath::argument("version")
                .fault(SchemaCode::Range, "one of the last ten versions")),
        }
    }

    pub fn publish(active: Option<u32>) -> Result<Self, Error> {
        active
            .map(Self::Publish)
            .ok_or_else(|| ErrorCode::Invalid.because("no policy is deployed"))
    }

    pub fn kind(&self) -> ChangeKind {
        match self {
            Self::New { .. } => ChangeKind::Deploy,
            Self::Publish(_) => ChangeKind::Publish,
            Self::Rollback(_) | Self::Restore(_) | Self::Draft(_) => ChangeKind::Rollback,
        }
    }

    pub fn version(&self, versions: &dyn VersionStore) -> u32 {
        match self {
            Self::New { .. } => versions.next_version(),
            Self::Rollback(version) | Self::Publish(version) | Self::Restore(version) => *version,
            Self::Draft(_) => 0,
        }
    }

    /// Whether it seats a saved policy, which nobody has just asked for.
    pub fn is_activation(&self) -> bool {
        matches!(self, Self::Restore(_) | Self::Draft(_))
    }
}

/// How a deploy, a rollback or a publication ended.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum ChangeResult {
    /// The policy is installed.
    Deployed(Deployed),
    /// The policy is in the pool.
    Published(Published),
    /// The policy's own code failed. The one that was running stays.
    Failed(PolicyFailure),
    /// The agent is supervised, so nothing has happened yet.
    AwaitingApproval(AwaitingApproval),
}

impl ChangeResult {
    /// A fault of the policy is a result. One of the host or the game stays an error.
    pub(crate) fn of_failure(error: Error) -> Result<Self, Error> {
        error
            .into_policy_fault()
            .map(|error| Self::Failed(PolicyFailure { ok: False, error }))
    }
}

/// A policy that is now installed.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Deployed {
    pub(crate) ok: True,
    /// Counts the deploys of the seat or of its commander, from 1.
    pub version: u32,
    /// The record of the probe's one call.
    pub probe: PolicyStats,
}

/// A new entry of the pool.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Published {
    /// The entry's id.
    pub policy_id: String,
}

/// A policy that did not load, or did not pass its probe.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PolicyFailure {
    pub(crate) ok: False,
    /// Why.
    pub error: PolicyError,
}

/// A change that the owner has yet to decide on.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AwaitingApproval {
    pub(crate) ok: False,
    /// What the owner is asked.
    pub approval: Proposal,
}

/// A supervised agent's request for a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Proposal {
    /// What the owner's decision names.
    pub id: String,
    /// What the agent asked for.
    pub kind: ChangeKind,
    /// The next number for a deploy, otherwise the version concerned.
    pub version: u32,
}
