//! Closed schemas: what a game may say to an agent, and an agent to a game.

mod definition;
mod describe;
pub(crate) mod echo;
mod faults;
mod node;
mod number;
mod pattern;
mod value;
mod violation;

pub use definition::read::{SCHEMA_DEPTH_MAX, builder_faults};
pub(crate) use definition::{cursor, grammar, names, parse, read};
pub(crate) use describe::{default, expected, export};
pub use faults::{FAULTS_MAX, Fault, Faults};
pub use node::{Field, Fields, Kind, Schema};
pub use pattern::{Pattern, PatternError};
pub use value::check::id_number;
pub(crate) use value::explain;
pub use value::reach::Reach;
pub use violation::{SchemaCode, Segment, Violation};
