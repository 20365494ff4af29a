//! Where a library keeps what, and for how long.

use super::store::Store;
use crate::model::bounded;

bounded! {
    /// How long a host may be silent, from a second to an hour.
    pub struct LeaseSeconds(f64) = 1.0..=3600.0;
}

const DAY_MS: u64 = 86_400_000;

/// What [`super::Library::open`] takes. The default keeps everything in memory.
pub struct Storage {
    /// For whichever of the next three has no store of its own.
    pub store: Option<Box<dyn Store>>,
    /// For commanders and their policies.
    pub commanders: Option<Box<dyn Store>>,
    /// For the pool.
    pub pool: Option<Box<dyn Store>>,
    /// For past matches.
    pub history: Option<Box<dyn Store>>,
    /// `None` keeps no history.
    pub history_limits: Option<HistoryLimits>,
    /// How long a commander is told of its last match.
    pub receipt_ms: u64,
    /// How long this host may be silent before others take its seatings as interrupted.
    pub lease: LeaseSeconds,
}

/// Beyond any of these, the oldest matches go. A durable store has only those that are given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HistoryLimits {
    /// The number of matches. In memory, the default is 50.
    pub max_matches: Option<u64>,
    /// The time since a match was disposed. In memory, the default is a day.
    pub max_age_ms: Option<u64>,
    /// All replays together, as they are stored. In memory, the default is 64 MiB.
    pub max_bytes: Option<u64>,
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            store: None,
            commanders: None,
            pool: None,
            history: None,
            history_limits: Some(HistoryLimits::default()),
            receipt_ms: DAY_MS,
            lease: LeaseSeconds(30.0),
        }
    }
}

impl Storage {
    /// Whether everything goes into the default store, in memory.
    pub(super) fn names_no_store(&self) -> bool {
        [&self.store, &self.commanders, &self.pool, &self.history]
            .iter()
            .all(|store| store.is_none())
    }

    /// The limits that apply, which for a history in memory are never missing.
    pub(super) fn limits_of_history(&self) -> Option<HistoryLimits> {
        let given = self.history_limits?;
        if self
            .history
            .as_ref()
            .or(self.store.as_ref())
            .is_some_and(|store| store.is_durable())
        {
            return Some(given);
        }
        Some(HistoryLimits {
            max_matches: given.max_matches.or(Some(50)),
            max_age_ms: given.max_age_ms.or(Some(DAY_MS)),
            max_bytes: given.max_bytes.or(Some(64 << 20)),
        })
    }
}
