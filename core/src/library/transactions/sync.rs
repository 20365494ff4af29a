//! Fills the cache from the stores, and keeps it up with what other hosts write.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::failures::FailureLog;
use super::stores::Stores;
use crate::host::Error;
use crate::library::cache::CachedRecord;
use crate::library::ladder_records::{Pairing, RatingRecord};
use crate::library::records::{
    self, Format, Heartbeat, KeyRecord, MatchRecord, Owner, Publications,
};
use crate::library::state::SharedState;
use crate::library::store::{Expected, Record, RecordKind, StoreResult, Write};
use crate::model::random_bytes;

/// How often a shared store is asked for changes, and failed background writes are tried again.
pub(in crate::library) const POLL_PERIOD: Duration = Duration::from_millis(250);
const KEY_NAME: &str = "commanders";

/// How far the cache has followed one store.
struct StoreProgress {
    /// What the store holds. It is never empty.
    kinds: Vec<RecordKind>,
    /// `None` unless the store is shared.
    cursor: Option<String>,
    needs_everything: bool,
}

pub(super) struct CacheSync {
    state: Arc<SharedState>,
    progress: Vec<StoreProgress>,
    /// Records whose commit failed, and may have been made all the same.
    unconfirmed: HashSet<(RecordKind, String)>,
}

impl CacheSync {
    pub fn new(state: Arc<SharedState>, stores: &Stores) -> Self {
        let unread = |kinds: &[RecordKind]| StoreProgress {
            kinds: kinds.into(),
            cursor: None,
            needs_everything: true,
        };
        Self {
            state,
            progress: stores.kinds_by_store().map(unread).collect(),
            unconfirmed: HashSet::new(),
        }
    }

    pub fn stop(&mut self) {
        self.progress.clear();
    }

    pub fn is_shared(&self, kind: RecordKind) -> bool {
        self.progress
            .iter()
            .any(|store| store.cursor.is_some() && store.kinds.contains(&kind))
    }

    pub fn needs_refreshing(&self) -> bool {
        self.has_unconfirmed() || self.progress.iter().any(|store| store.cursor.is_some())
    }

    pub fn has_unconfirmed(&self) -> bool {
        !self.unconfirmed.is_empty()
    }

    /// Has the next refresh read this record again.
    pub fn mark_unconfirmed(&mut self, kind: RecordKind, key: &str) {
        self.unconfirmed.insert((kind, key.into()));
    }

    pub fn load(&mut self, stores: &mut Stores, failures: &mut FailureLog) -> Result<(), Error> {
        (0..self.progress.len()).try_for_each(|index| self.follow(stores, failures, index, true))
    }

    /// One store that fails does not keep the others from being followed.
    pub fn refresh(&mut self, stores: &mut Stores, failures: &mut FailureLog) -> Result<(), Error> {
        for (kind, key) in self.unconfirmed.clone() {
            let value = stores.get(kind, &key)?;
            self.unconfirmed.remove(&(kind, key.clone()));
            if let Err(fault) = self.put(stores, &Record { kind, key, value }) {
                failures.report(&self.state.context().events, &fault.into());
            }
        }
        let mut result = Ok(());
        for index in 0..self.progress.len() {
            if self.progress[index].cursor.is_some() {
                let followed = self.follow(stores, failures, index, false);
                result = result.and(followed);
            }
        }
        result
    }

    /// Caches what has changed in one store. A damaged owner or publisher keeps the store from opening.
    /// Later it is only reported, and the other records are still followed.
    fn follow(
        &mut self,
        stores: &mut Stores,
        failures: &mut FailureLog,
        index: usize,
        is_opening: bool,
    ) -> Result<(), Error> {
        let asked_at = self.state.context().timer.now();
        let progress = &self.progress[index];
        let (next_cursor, changed) =
            match stores.changes(progress.kinds[0], progress.cursor.as_deref())? {
                Some(changes) => (Some(changes.cursor), changes.records),
                None => (None, None),
            };
        let mut changed = match changed {
            Some(changed) if !progress.needs_everything => changed,
            _ => self.read_everything(stores, index)?,
        };
        changed.retain(|record| self.progress[index].kinds.contains(&record.kind));
        for record in changed {
            let is_vital =
                is_opening && matches!(record.kind, RecordKind::Owner | RecordKind::Publisher);
            match self.put(stores, &record) {
                Err(fault) if is_vital => return Err(fault.into()),
                Err(fault) => failures.report(&self.state.context().events, &fault.into()),
                Ok(()) => {}
            }
        }
        let progress = &mut self.progress[index];
        if next_cursor.is_some() {
            progress.cursor = next_cursor;
        }
        if progress.cursor.is_some() && progress.kinds.contains(&RecordKind::Owner) {
            let until = asked_at + self.state.context().lease;
            self.state.lock().trust_tokens_until(until);
        }
        Ok(())
    }

    pub fn put(&self, stores: &mut Stores, record: &Record) -> StoreResult {
        match record.kind {
            RecordKind::Owner => self.put_as::<Owner>(stores, record),
            RecordKind::Host => self.put_as::<Heartbeat>(stores, record),
            RecordKind::Publisher => self.put_as::<Publications>(stores, record),
            RecordKind::Match => self.put_as::<MatchRecord>(stores, record),
            RecordKind::Rating => self.put_as::<RatingRecord>(stores, record),
            RecordKind::Pairing => self.put_as::<Pairing>(stores, record),
            _ => Ok(()),
        }
    }

    fn put_as<R: CachedRecord>(&self, stores: &mut Stores, record: &Record) -> StoreResult {
        let parsed = stores.parse_listed::<R>(&record.key, record.value.as_deref())?;
        self.state.put(&record.key, parsed);
        Ok(())
    }

    /// Every listed record of one store but the matches, and as deleted those that only the cache has.
    fn read_everything(&mut self, stores: &mut Stores, index: usize) -> Result<Vec<Record>, Error> {
        // Until this has succeeded, the changes since any cursor are not enough.
        self.progress[index].needs_everything = true;
        let mut all = Vec::new();
        for &kind in self.progress[index]
            .kinds
            .iter()
            .filter(|kind| kind.is_listed())
        {
            // There may be millions, so only the newest are read, through the index.
            if kind == RecordKind::Match {
                self.state.lock().recent_mut().mark_outdated();
                continue;
            }
            let listed = stores.list(kind)?;
            let mut gone = self.state.lock().cache().keys_of(kind);
            if kind == RecordKind::Owner {
                self.state
                    .set_token_key(read_token_key(stores, listed.is_empty())?);
            }
            for (key, _) in &listed {
                gone.remove(key);
            }
            all.extend(gone.into_iter().map(|key| Record {
                kind,
                key,
                value: None,
            }));
            all.extend(listed.into_iter().map(|(key, text)| Record {
                kind,
                key,
                value: Some(text),
            }));
        }
        self.progress[index].needs_everything = false;
        Ok(all)
    }
}

/// Of hosts that start together on an empty store, the first makes the key.
fn read_token_key(stores: &mut Stores, may_create: bool) -> Result<[u8; 32], Error> {
    let mut text = stores.get(RecordKind::Key, KEY_NAME)?;
    if text.is_none() && may_create {
        let record = KeyRecord {
            format: Format,
            key: BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<32>()?),
        };
        stores.commit(&[Write {
            kind: RecordKind::Key,
            key: KEY_NAME.into(),
            value: Some(records::print(&record)),
            expected: Expected::Exactly(None),
        }])?;
        text = stores.get(RecordKind::Key, KEY_NAME)?;
    }
    let Some(text) = text else {
        let problem = "is missing, and a new key would change every commander's token";
        return Err(stores.fault(RecordKind::Key, KEY_NAME, problem).into());
    };
    let record: KeyRecord = stores.parse(RecordKind::Key, KEY_NAME, &text)?;
    let bytes = BASE64_URL_SAFE_NO_PAD
        .decode(record.key)
        .unwrap_or_default();
    bytes.try_into().map_err(|_| {
        let problem = "is damaged: its key is not 32 bytes in base64url";
        stores.fault(RecordKind::Key, KEY_NAME, problem).into()
    })
}
