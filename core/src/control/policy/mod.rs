//! A policy apart from any match: its source, its saved versions, its probe and its stats.

mod built;
mod change;
mod probe;
mod source;
mod stats;
mod status;
mod versions;

pub(crate) use built::{BuiltPolicy, Origin, code_as_text};
pub use built::{artifact_hash, policy_limits};
pub(crate) use change::PolicyChange;
pub use change::{
    AwaitingApproval, ChangeKind, ChangeResult, Deployed, PolicyFailure, Proposal, Published,
};
pub(crate) use probe::{ProbeInput, detail_of, probe};
pub use source::{Base, PolicySource};
pub use stats::{PolicyStats, Rejections};
pub use status::{ActivationError, Approval, ApprovalStatus, PolicyStatus};
pub(crate) use versions::{
    Fetch, KEPT_VERSIONS, MemoryVersions, PolicyPool, Publisher, VersionStore, not_kept, stale,
};
