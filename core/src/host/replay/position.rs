//! A place in a replay.

use serde::{Deserialize, Serialize};

/// The game stands at `tick`, after `entries` of the match's entries. Neither falls as a match goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Position {
    pub tick: u64,
    pub entries: u64,
}
