//! The same calls in JSON, with teams and roles by name. Bindings, agents and messages come in here.
//!
//! This layer only decodes arguments into typed calls and encodes their results. A Rust game does not need it.

mod artifact;
mod config;
mod events;
mod library_arguments;
mod library_commands;
mod match_commands;
mod messages;
mod policy_call;
mod principal;
mod seat_calls;
mod series;
mod shape;
mod storage;

pub use artifact::build_artifact;
pub use config::{host_config, match_config, seat, seats_to_move};
pub use events::event;
pub use library_commands::{library_command, run_library_command};
pub use match_commands::match_command;
pub use series::{game_number, series_request};
pub use storage::storage;

pub use messages::{MESSAGE_MAX_BYTES, handle_message, refuse_message};
#[doc(hidden)]
pub use policy_call::policy_call_json;
pub use principal::{describe_principal, read_principal};
pub(crate) use seat_calls::{call_arguments, read_call, read_fields, read_skill};
pub use seat_calls::{practice_request, preview_briefing, seat_call};
#[cfg(test)]
pub(crate) use {
    artifact::BuiltArtifact,
    events::EventJson,
    messages::Op,
    policy_call::PolicyCallOutcome,
    principal::{GrantJson, PrincipalJson},
    shape::{Presence, Shape},
};

use crate::data::{Emit, Serde, Tape};

/// The shapes of each module that has any.
#[cfg(test)]
pub(crate) const SHAPES: &[&[Shape]] = &[
    artifact::SHAPES,
    config::SHAPES,
    library_arguments::SHAPES,
    match_commands::SHAPES,
    messages::SHAPES,
    policy_call::SHAPES,
    seat_calls::SHAPES,
    series::SHAPES,
    storage::SHAPES,
];

/// A typed result as JSON data.
///
/// # Panics
/// If it is beyond a tape's limits.
pub fn encode(result: &impl serde::Serialize) -> Tape {
    Serde(result).to_tape()
}
