//! A game's own store, as one function of JSON values, so that each binding has only that to translate.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::interface::{Changes, RecordKind, Store, StoreError, StoreResult, Write};
use crate::data::{Emit, Tape};
use crate::host::Word;
use crate::model::words;
use crate::object;

words! {
    /// What a game's own store is asked: its arguments, and its answer.
    #[non_exhaustive]
    pub enum StoreMethod {
        /// `{game, kinds}`.
        Open = "open",
        /// `{kind, key}`: a string or `null`.
        Get = "get",
        /// `{kind}`: `[{key, value}]`.
        List = "list",
        /// `{writes: [{kind, key, value, expected?}]}`: a boolean.
        Commit = "commit",
        /// `{cursor}`: `{cursor, records: [{kind, key, value}] | null}`, or `null` if it is not shared.
        Changes = "changes",
    }
}

/// A [`Store`] that passes everything to a function.
pub struct CallbackStore<F>(pub F);

#[derive(Deserialize)]
struct KeyAndText {
    key: String,
    value: String,
}

impl<F: FnMut(StoreMethod, Tape) -> Result<Tape, String>> CallbackStore<F> {
    fn ask<T: DeserializeOwned>(&mut self, method: StoreMethod, args: Tape) -> StoreResult<T> {
        let failed = |cause: &str| StoreError(format!("the store's {} {cause}", method.as_str()));
        let answer = self.0(method, args).map_err(|cause| failed(&format!("failed: {cause}")))?;
        // The parser's own message could quote a record.
        serde_json::from_str(&answer.root().to_json())
            .map_err(|_| failed("gave an answer that does not have the documented form"))
    }
}

impl<F: FnMut(StoreMethod, Tape) -> Result<Tape, String> + Send> Store for CallbackStore<F> {
    fn open(&mut self, game: &str, kinds: &[RecordKind]) -> StoreResult {
        self.ask::<serde::de::IgnoredAny>(
            StoreMethod::Open,
            object! { "game" => game, "kinds" => kinds.to_vec() },
        )
        .map(drop)
    }

    fn get(&mut self, kind: RecordKind, key: &str) -> StoreResult<Option<String>> {
        self.ask(StoreMethod::Get, object! { "kind" => kind, "key" => key })
    }

    fn list(&mut self, kind: RecordKind) -> StoreResult<Vec<(String, String)>> {
        let listed: Vec<KeyAndText> = self.ask(StoreMethod::List, object! { "kind" => kind })?;
        Ok(listed
            .into_iter()
            .map(|KeyAndText { key, value }| (key, value))
            .collect())
    }

    fn commit(&mut self, writes: &[Write]) -> StoreResult<bool> {
        self.ask(
            StoreMethod::Commit,
            object! { "writes" => writes.iter().collect::<Vec<_>>() },
        )
    }

    fn changes(&mut self, cursor: Option<&str>) -> StoreResult<Option<Changes>> {
        self.ask(
            StoreMethod::Changes,
            object! { "cursor" => cursor.to_tape() },
        )
    }
}
