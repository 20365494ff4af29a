//! What a host and a match are made from.

mod config;
mod observer_policy;
mod options;
mod saved;
mod sides;

pub use config::{
    Assignment, BotSeat, CheckpointCount, HostConfig, MatchConfig, Persistence, PolicyChoice,
    ReadySeconds, RoundDeadline, TickInterval, ViewHz, WhenPolicyFails,
};
pub use observer_policy::{ObserverGrant, ObserverPolicy};
pub use options::merge_match_options;
pub(crate) use saved::{ManifestPatch, SavedSetup};
pub use sides::{Alliances, NamedAlliances};
pub(crate) use sides::{Sides, chosen_teams, read_alliances};
