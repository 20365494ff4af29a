//! Closed schemas: what a game may say to an agent, and an agent to a game.

mod fault;
mod node;
mod pattern;

pub use fault::{SchemaCode, Segment, Violation};
pub use node::{Field, Fields, Kind, Schema};
pub use pattern::Pattern;
