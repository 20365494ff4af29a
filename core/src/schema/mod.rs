//! Closed schemas: what a game may say to an agent, and an agent to a game.

mod check;
pub(crate) mod cursor;
pub(crate) mod default;
pub(crate) mod expected;
pub(crate) mod explain;
pub(crate) mod export;
mod fault;
pub(crate) mod grammar;
mod merge;
pub(crate) mod names;
mod node;
pub(crate) mod parse;
mod pattern;
mod reach;
pub(crate) mod read;
mod report;

pub use check::id_number;
pub use fault::{SchemaCode, Segment, Violation};
pub use node::{Field, Fields, Kind, Schema};
pub use pattern::{Pattern, PatternError};
pub use reach::Reach;
pub use read::{SCHEMA_DEPTH_MAX, builder_faults};
pub use report::{FAULTS_MAX, Fault, Faults};
