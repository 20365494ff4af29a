//! Where a library keeps what, and for how long.

use std::time::Duration;

use super::store::{JsonStore, Store, postgres_store};
use crate::data::Value;
use crate::host::args::Arg;
use crate::host::{Error, ErrorCode};
use crate::schema::SchemaCode;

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
    pub lease: Duration,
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
            lease: Duration::from_secs(30),
        }
    }
}

/// Fills `place` with the store that the text of `given` names, if there is any.
fn choose(
    place: &mut Option<Box<dyn Store>>,
    given: &Arg<'_>,
    name: &str,
    make: impl FnOnce(&str) -> Result<Box<dyn Store>, Error>,
) -> Result<(), Error> {
    match given.optional(Arg::str)? {
        None => Ok(()),
        Some("") => Err(given.fault(SchemaCode::Range, "string (not empty)")),
        Some(_) if place.is_some() => Err(ErrorCode::Invalid.because(format_args!(
            "{name} conflicts with another store for the same records"
        ))),
        Some(text) => make(text).map(|store| *place = Some(store)),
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

    /// Adds `{dataDir?, poolDir?, databaseUrl?, history?, receiptMs?, leaseSeconds?}`, where `history` is
    /// `false` or `{dir?, maxMatches?, maxAgeMs?, maxBytes?}`.
    pub fn with_options(mut self, given: Option<Value<'_>>) -> Result<Self, Error> {
        let given = Arg::from_game("Storage", given);
        given.closed(&[
            "dataDir",
            "poolDir",
            "databaseUrl",
            "history",
            "receiptMs",
            "leaseSeconds",
        ])?;
        choose(
            &mut self.store,
            &given.get("databaseUrl"),
            "databaseUrl",
            postgres_store,
        )?;
        choose(&mut self.store, &given.get("dataDir"), "dataDir", |dir| {
            Ok(Box::new(JsonStore::in_data_dir(dir)))
        })?;
        choose(&mut self.pool, &given.get("poolDir"), "poolDir", |dir| {
            Ok(Box::new(JsonStore::at(dir)))
        })?;
        let history = given.get("history");
        if history.bool() == Ok(false) {
            self.history_limits = None;
        } else if history.raw().is_some() && history.bool().is_err() {
            history.closed(&["dir", "maxMatches", "maxAgeMs", "maxBytes"])?;
            choose(
                &mut self.history,
                &history.get("dir"),
                "history.dir",
                |dir| Ok(Box::new(JsonStore::at(dir))),
            )?;
            let limit = |key| history.get(key).optional(Arg::count);
            self.history_limits = Some(HistoryLimits {
                max_matches: limit("maxMatches")?,
                max_age_ms: limit("maxAgeMs")?,
                max_bytes: limit("maxBytes")?,
            });
        }
        self.receipt_ms = given
            .get("receiptMs")
            .optional(Arg::count)?
            .unwrap_or(self.receipt_ms);
        let lease = given
            .get("leaseSeconds")
            .optional(|seconds| seconds.number(1.0..=3600.0))?;
        self.lease = lease.map_or(self.lease, Duration::from_secs_f64);
        Ok(self)
    }
}
