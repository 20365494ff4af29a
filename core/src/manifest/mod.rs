//! The manifest: everything that a game declares to agents, read from JSON and checked once.

mod caps;
mod compose;
mod control;
mod definition;
mod frontmatter;
mod intents;
mod json_schema;
mod read;
mod scope;
mod signals;
mod skills;
mod topics;

pub use caps::*;
pub use compose::{ComposeError, Composed, compose_policy};
pub use control::{
    ChatMode, Control, IntentMode, PauseMode, PoolMode, PracticeLimits, SequenceMode, StreamMode,
};
pub use definition::{Manifest, Names};
pub use intents::{IntentDef, Sendable};
pub use json_schema::manifest_json_schema;
pub use scope::ObservationScope;
pub use signals::*;
pub use skills::Skill;
pub use topics::Topic;

pub use crate::limits::{MATCH_DATA_MAX_BYTES, POLICY_RUNTIMES};
pub use crate::schema::parse::MANIFEST_MAX_BYTES;
