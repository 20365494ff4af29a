//! What the results of many games say about who is stronger.
//!
//! It uses `libm` and not the system's functions, so that every machine gives the same figures.

mod elo;
mod scores;

pub(crate) use elo::elo_ratings;
pub(crate) use scores::Scores;
pub use scores::{Interval, Margin, Verdict};
