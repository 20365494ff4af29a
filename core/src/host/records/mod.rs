//! Decides whether a result goes on a record. It does only if the entrants played the match themselves.

mod incident;
mod judge;
mod owners;

pub(crate) use incident::Incident;
pub use incident::{Uncounted, UncountedReason};
pub(crate) use judge::{Records, SavedRecords};
pub(crate) use owners::Owners;
