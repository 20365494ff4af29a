//! Commanders: an owner's roster, the versions that each keeps, and the calls and messages that reach them.

mod agents;
mod owners;
mod roster;
mod status;
mod versions;

pub(super) use self::agents::AgentAccess;
pub(super) use self::owners::OwnerAccess;
pub(super) use self::roster::Roster;
pub(super) use self::versions::RoleVersions;
