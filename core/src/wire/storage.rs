//! Decodes the options that say where a library keeps what.

use super::shape::shapes;
use crate::data::Value;
use crate::library::{HistoryLimits, JsonStore, Storage, Store, postgres_store};
use crate::model::{Arg, Error, ErrorCode};
use crate::schema::SchemaCode;

shapes! {
    /// Without any of these, everything is kept in memory.
    const STORAGE_OPTIONS = StorageOptions {
        /// Keeps everything in JSON files under this directory, for one host at a time.
        Optional dataDir: "string",
        /// Keeps the pool apart, in JSON files under this directory.
        Optional poolDir: "string",
        /// Keeps everything in PostgreSQL, which any number of hosts may share.
        Optional databaseUrl: "string",
        Optional history: "false | HistoryOptions",
        /// How long a commander is told of its last match. The default is 24 hours.
        Optional receiptMs: "number",
        /// How long this host may be silent before others take its seatings as interrupted. The
        /// default is 30.
        Optional leaseSeconds: "number",
    }

    /// A durable store has only the limits that you give. In memory, the defaults are 50 matches,
    /// 24 hours and 64 MiB of replays.
    const HISTORY_OPTIONS = HistoryOptions {
        Optional dir: "string",
        Optional maxMatches: "number",
        Optional maxAgeMs: "number",
        Optional maxBytes: "number",
    }
}

fn json_store_at(dir: &str) -> Result<Box<dyn Store>, Error> {
    Ok(Box::new(JsonStore::at(dir)))
}

/// Fills `place` with the store that the text of `given` names, if there is any.
fn choose(
    place: &mut Option<Box<dyn Store>>,
    given: &Arg<'_>,
    name: &str,
    make: impl FnOnce(&str) -> Result<Box<dyn Store>, Error>,
) -> Result<(), Error> {
    let Some(text) = given.optional(Arg::str)? else {
        return Ok(());
    };
    if text.is_empty() {
        return Err(given.fault(SchemaCode::Range, "string (not empty)"));
    }
    if place.is_some() {
        return Err(ErrorCode::Invalid.because(format_args!(
            "{name} conflicts with another store for the same records"
        )));
    }
    *place = Some(make(text)?);
    Ok(())
}

/// Adds `{dataDir?, poolDir?, databaseUrl?, history?, receiptMs?, leaseSeconds?}` to `storage`, where
/// `history` is `false` or `{dir?, maxMatches?, maxAgeMs?, maxBytes?}`.
pub fn storage(mut storage: Storage, given: Option<Value<'_>>) -> Result<Storage, Error> {
    let given = Arg::from_game("Storage", given);
    given.closed(STORAGE_OPTIONS.members)?;
    choose(
        &mut storage.store,
        &given.get("databaseUrl"),
        "databaseUrl",
        postgres_store,
    )?;
    choose(
        &mut storage.store,
        &given.get("dataDir"),
        "dataDir",
        |dir| Ok(Box::new(JsonStore::in_data_dir(dir))),
    )?;
    choose(
        &mut storage.pool,
        &given.get("poolDir"),
        "poolDir",
        json_store_at,
    )?;
    let history = given.get("history");
    match history.optional(Arg::bool) {
        Ok(None | Some(true)) => {}
        Ok(Some(false)) => storage.history_limits = None,
        Err(_) => {
            history.closed(HISTORY_OPTIONS.members)?;
            choose(
                &mut storage.history,
                &history.get("dir"),
                "history.dir",
                json_store_at,
            )?;
            let limit = |key| history.get(key).optional(Arg::count);
            storage.history_limits = Some(HistoryLimits {
                max_matches: limit("maxMatches")?,
                max_age_ms: limit("maxAgeMs")?,
                max_bytes: limit("maxBytes")?,
            });
        }
    }
    if let Some(receipt_ms) = given.get("receiptMs").optional(Arg::count)? {
        storage.receipt_ms = receipt_ms;
    }
    if let Some(lease) = given.get("leaseSeconds").optional(Arg::bounded)? {
        storage.lease = lease;
    }
    Ok(storage)
}
