//! How each team stands, and the ranks once all have finished.

mod declared;
mod ranks;
mod table;

pub use declared::{MatchResult, Placement, Side};
pub use table::Standings;
pub(crate) use table::{Outcomes, SavedOutcome};
