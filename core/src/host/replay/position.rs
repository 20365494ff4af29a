//! A place in a replay.

use serde::{Deserialize, Serialize};

/// The game stands at `tick`, after `entries` of the match's entries. Neither falls as a match goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Position {
    pub tick: u64,
    pub entries: u64,
}

/// A place within a tick. Unlike a [`Position`], it is mostly the same in every round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub tick: u64,
    /// How many of that tick's entries come before it.
    pub entries: u64,
}
