//! The manifest: everything that a game declares to agents, read from JSON and checked once.

mod add_signals;
mod caps;
mod complete;
mod compose;
mod control;
mod defaults;
mod definition;
mod frontmatter;
mod intents;
mod json_schema;
mod pace;
mod read;
mod roles;
mod scope;
mod signal_limits;
mod signals;
mod skills;
mod topics;

pub use caps::*;
pub use compose::{ComposeError, Composed, compose_policy};
pub use control::{
    ChatMode, Control, IntentMode, LadderMode, PauseMode, PoolMode, PracticeLimits, SequenceMode,
    StreamMode, TurnMode,
};
pub(crate) use defaults::OPPONENT as DEFAULT_OPPONENT;
pub use definition::{Manifest, Names};
pub use intents::{IntentDef, Sendable};
pub use json_schema::manifest_json_schema;
pub use scope::ObservationScope;
pub use signal_limits::{SIGNAL_LIMIT_BOUNDS, SignalLimitBounds, SignalLimits};
pub use signals::{
    SIGNAL_CODES, SIGNAL_ENTRY_FIELDS, SIGNAL_ID_PREFIX, SIGNAL_INTENT, SIGNAL_ROUTES_MAX,
    SIGNAL_STATES, SIGNAL_TEAM, SIGNAL_UPDATE_INTENT, SIGNAL_UPDATES, SIGNALS_FIELD, SignalCard,
    SignalFilter, Signals, signal_schemas,
};
pub use skills::Skill;
pub use topics::Topic;

pub use crate::limits::{MATCH_DATA_MAX_BYTES, POLICY_RUNTIMES};
pub use crate::schema::parse::MANIFEST_MAX_BYTES;
