//! The trait that a store implements, and the values that pass through it.

use std::time::Duration;

use serde::Deserialize;

use crate::data::{Emit, Writer};
use crate::host::{Error, ErrorCode, Word};
use crate::model::words;
use crate::object;

/// How long a store that serves one host at a time waits for one that is closing.
pub(super) const HANDOVER: Duration = Duration::from_secs(1);

words! {
    /// What a record is.
    #[derive(Hash)]
    #[non_exhaustive]
    pub enum RecordKind {
        /// The secret from which commanders' tokens are derived.
        Key = "key",
        /// An owner, with its commanders.
        Owner = "owner",
        /// The code of one version of a commander's policy.
        Artifact = "artifact",
        /// The sign of life of a host that shares the store.
        Host = "host",
        /// The pool entries that count against one quota.
        Publisher = "publisher",
        /// The code of one pool entry.
        PoolArtifact = "poolArtifact",
        /// The summary of a past match.
        Match = "match",
        /// The replay of one.
        Replay = "replay",
        /// A part of the lists through which past matches are found.
        Index = "index",
        /// What a surface hash of the first kind stands for, among commanders' policies.
        Surface = "surface",
        /// The same among the pool's.
        PoolSurface = "poolSurface",
        /// One pool entry's rating on the ladder.
        Rating = "rating",
        /// A match of the ladder that has not been counted yet.
        Pairing = "pairing",
        /// One of an entry's latest matches on the ladder.
        LadderMatch = "ladderMatch",
    }
}

impl RecordKind {
    /// Whether hosts cache these records, and so list them and need to hear of their changes.
    pub fn is_listed(self) -> bool {
        matches!(
            self,
            Self::Owner | Self::Host | Self::Publisher | Self::Match | Self::Rating | Self::Pairing
        )
    }
}

/// Why a store failed. It is shown to the game's developer, so it must hold no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreError(pub String);

/// What a store returns.
pub type StoreResult<T = ()> = Result<T, StoreError>;

impl From<StoreError> for Error {
    fn from(StoreError(cause): StoreError) -> Self {
        ErrorCode::StoreFailed.because(cause)
    }
}

/// What a record must hold for a commit to go ahead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
    /// Whatever it holds.
    Anything,
    /// This text, as [`Store::get`] gave it; or with `None`, there must be no such record.
    Exactly(Option<String>),
}

impl Expected {
    /// Whether the record that `current` reads is as expected.
    pub fn is_met(
        &self,
        current: impl FnOnce() -> StoreResult<Option<String>>,
    ) -> StoreResult<bool> {
        match self {
            Self::Anything => Ok(true),
            Self::Exactly(expected) => Ok(*expected == current()?),
        }
    }
}

/// One change of one record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    /// What it is.
    pub kind: RecordKind,
    /// Its name among those of its kind: ASCII letters, digits, `_`, `-` and `/`.
    pub key: String,
    /// Its new text; `None` deletes it.
    pub value: Option<String>,
    /// What it must hold now.
    pub expected: Expected,
}

impl Emit for Write {
    fn emit(&self, out: &mut Writer) {
        let expected = if let Expected::Exactly(text) = &self.expected {
            Some(text.to_tape())
        } else {
            None
        };
        object! { "kind" => self.kind, "key" => self.key, "value" => self.value.to_tape(), "expected" => expected }.emit(out);
    }
}

/// A record as it is now.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Record {
    /// What it is.
    pub kind: RecordKind,
    /// Its name.
    pub key: String,
    /// `None` if it was deleted.
    pub value: Option<String>,
}

/// What has been written to a shared store.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Changes {
    /// Stands for this moment in the next call.
    pub cursor: String,
    /// The listed records that changed since the given cursor. `None` has the host read everything again.
    pub records: Option<Vec<Record>>,
}

/// Holds one game's records. The library calls it from one thread, which is never the game's.
pub trait Store: Send {
    /// Runs once, before anything else, with the game's id and the kinds that this store will hold.
    fn open(&mut self, _game: &str, _kinds: &[RecordKind]) -> StoreResult {
        Ok(())
    }

    /// The text of a record.
    fn get(&mut self, kind: RecordKind, key: &str) -> StoreResult<Option<String>>;

    /// The texts of several records, in the order of `keys`.
    fn get_many(&mut self, kind: RecordKind, keys: &[&str]) -> StoreResult<Vec<Option<String>>> {
        keys.iter().map(|key| self.get(kind, key)).collect()
    }

    /// Whether there is such a record. A store need only have its own if that is cheaper than reading the text.
    fn contains(&mut self, kind: RecordKind, key: &str) -> StoreResult<bool> {
        Ok(self.get(kind, key)?.is_some())
    }

    /// Every record of a listed kind, as its key and its text.
    fn list(&mut self, kind: RecordKind) -> StoreResult<Vec<(String, String)>>;

    /// If every expectation is met, makes the writes durable and gives `true`; otherwise changes nothing.
    ///
    /// A shared store does this atomically. Any other need only keep their order.
    fn commit(&mut self, writes: &[Write]) -> StoreResult<bool>;

    /// `None` for a store that only this host uses. A shared one is asked four times a second.
    fn changes(&mut self, _cursor: Option<&str>) -> StoreResult<Option<Changes>> {
        Ok(None)
    }

    /// Whether its records outlast the process. Only a store whose records do not has default limits on its history.
    fn is_durable(&self) -> bool {
        true
    }

    /// For a store whose commits a crash can cut short. Each call clears away some of its own leftovers and
    /// gives some more keys of artifacts, replays and matches, so that the host can check what names them.
    /// `None` once it has given them all.
    fn scan(&mut self) -> StoreResult<Option<Vec<(RecordKind, String)>>> {
        Ok(None)
    }

    /// For a key from [`Self::scan`] that no record names. An operator may only have moved that record away
    /// for a while, so the store keeps it readable for some time before it deletes it. Says whether it has
    /// only now been set aside.
    fn set_aside(&mut self, _kind: RecordKind, _key: &str) -> StoreResult<bool> {
        Ok(false)
    }

    /// Where an operator finds a record.
    fn locate(&self, kind: RecordKind, key: &str) -> String {
        format!("the {} record {key}", kind.as_str())
    }
}
