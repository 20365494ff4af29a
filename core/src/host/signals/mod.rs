//! The boards on which the seats of a team make typed requests of each other.
//!
//! All timing is in ticks, so a board replays exactly.

mod addressing;
mod board;
mod signal;
mod team_board;

pub(crate) use board::SavedBoards;
pub use board::{SignalBoard, is_signal_intent};
#[cfg(test)]
pub(crate) use signal::SignalEntry;
