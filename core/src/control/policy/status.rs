//! What an agent or an owner is told of a role's policy.

use serde::{Serialize, Serializer};

use super::change::Proposal;
use super::stats::PolicyStats;
use super::versions::VersionStore;
use crate::model::words;

words! {
    /// Why a seat does not have the policy that it should.
    #[non_exhaustive]
    pub enum ActivationError {
        /// It was saved for a game that differs from this one.
        StalePolicy = "stale_policy",
        /// It did not load, or did not pass its probe.
        PolicyFailed = "policy_failed",
        /// The commander's versions are for no known role.
        NeedsRoleDeploy = "needs_role_deploy",
    }
}

words! {
    /// What has become of a proposal.
    pub enum ApprovalStatus {
        /// The owner has not decided, or the change is under way.
        Pending = "pending",
        /// The change was carried out.
        Approved = "approved",
        /// The owner said no.
        Rejected = "rejected",
        /// The change could not be carried out.
        Failed = "failed",
    }
}

/// A supervised agent's latest proposal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Approval {
    /// What it asked for.
    #[serde(flatten)]
    pub proposal: Proposal,
    /// What has become of it.
    pub status: ApprovalStatus,
}

/// How a role's policy stands.
#[derive(Clone, Debug)]
#[cfg_attr(test, derive(ts_rs::TS), ts(as = "PolicyStatusJson<'static>"))]
#[non_exhaustive]
pub struct PolicyStatus {
    /// `None` without a policy, which JSON has as `version: null`.
    pub stats: Option<PolicyStats>,
    /// The agent's latest proposal.
    pub approval: Option<Approval>,
    /// Why the last attempt to install a policy failed.
    pub activation_error: Option<ActivationError>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct PolicyStatusJson<'a> {
    #[serde(flatten)]
    stats: StatsJson<'a>,
    /// The agent's latest proposal.
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<&'a Approval>,
    /// Why the last attempt to install a policy failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    activation_error: Option<ActivationError>,
}

#[derive(Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
enum StatsJson<'a> {
    Policy(&'a PolicyStats),
    NoPolicy { version: () },
}

impl Serialize for PolicyStatus {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json = PolicyStatusJson {
            stats: match &self.stats {
                Some(stats) => StatsJson::Policy(stats),
                None => StatsJson::NoPolicy { version: () },
            },
            approval: self.approval.as_ref(),
            activation_error: self.activation_error,
        };
        json.serialize(out)
    }
}

impl PolicyStatus {
    /// `None` if there is nothing to tell.
    pub(crate) fn new(
        stats: Option<PolicyStats>,
        approval: Option<Approval>,
        error: Option<ActivationError>,
        versions: &dyn VersionStore,
    ) -> Option<Self> {
        let is_roleless = stats.is_none() && versions.active().is_none() && versions.has_roleless();
        let activation_error = error.or(is_roleless.then_some(ActivationError::NeedsRoleDeploy));
        if stats.is_none() && approval.is_none() && activation_error.is_none() {
            return None;
        }
        Some(Self {
            stats,
            approval,
            activation_error,
        })
    }
}
