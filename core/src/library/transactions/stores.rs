//! A library's stores as one: each request goes to the store that holds its kind of record.

use serde::de::DeserializeOwned;

use crate::library::records::{self, ListedRecord};
use crate::library::storage::Storage;
use crate::library::store::{
    Changes, MemoryStore, RecordKind, Store, StoreError, StoreResult, Write,
};
use crate::manifest::Manifest;

const COMMANDER_KINDS: &[RecordKind] = &[
    RecordKind::Key,
    RecordKind::Host,
    RecordKind::Owner,
    RecordKind::Artifact,
    RecordKind::Surface,
];
const POOL_KINDS: &[RecordKind] = &[
    RecordKind::Publisher,
    RecordKind::PoolArtifact,
    RecordKind::PoolSurface,
];
/// They are with the pool. A game without a ladder never asks its store for them.
const LADDER_KINDS: &[RecordKind] = &[
    RecordKind::Rating,
    RecordKind::Pairing,
    RecordKind::LadderMatch,
];
const HISTORY_KINDS: &[RecordKind] = &[RecordKind::Match, RecordKind::Replay, RecordKind::Index];

struct StoreWithKinds {
    store: Box<dyn Store>,
    kinds: Vec<RecordKind>,
}

pub(in crate::library) struct Stores(Vec<StoreWithKinds>);

impl Stores {
    pub fn new(storage: Storage, manifest: &Manifest) -> Self {
        let ladder_kinds = manifest.control.ladder.map_or(&[][..], |_| LADDER_KINDS);
        let fallback = storage
            .store
            .unwrap_or_else(|| Box::new(MemoryStore::default()));
        let mut stores = vec![StoreWithKinds {
            store: fallback,
            kinds: Vec::new(),
        }];
        for (store, kinds) in [
            (storage.commanders, COMMANDER_KINDS),
            (storage.pool, &[POOL_KINDS, ladder_kinds].concat()),
            (storage.history, HISTORY_KINDS),
        ] {
            match store {
                Some(store) => stores.push(StoreWithKinds {
                    store,
                    kinds: kinds.into(),
                }),
                None => stores[0].kinds.extend(kinds),
            }
        }
        stores.retain(|held| !held.kinds.is_empty());
        Self(stores)
    }

    pub(super) fn open(&mut self, game: &str) -> StoreResult {
        self.0
            .iter_mut()
            .try_for_each(|held| held.store.open(game, &held.kinds))
    }

    /// Releases the stores' locks and connections. Nothing may be asked of them afterwards.
    pub(super) fn close(&mut self) {
        self.0.clear();
    }

    /// For each store, the kinds that it holds.
    pub(super) fn kinds_by_store(&self) -> impl Iterator<Item = &[RecordKind]> {
        self.0.iter().map(|held| &held.kinds[..])
    }

    fn holding(&mut self, kind: RecordKind) -> &mut dyn Store {
        let held = self.0.iter_mut().find(|held| held.kinds.contains(&kind));
        &mut *held.expect("every kind has a store").store
    }

    pub fn get(&mut self, kind: RecordKind, key: &str) -> StoreResult<Option<String>> {
        self.holding(kind).get(kind, key)
    }

    pub fn get_many(
        &mut self,
        kind: RecordKind,
        keys: &[&str],
    ) -> StoreResult<Vec<Option<String>>> {
        self.holding(kind).get_many(kind, keys)
    }

    pub fn contains(&mut self, kind: RecordKind, key: &str) -> StoreResult<bool> {
        self.holding(kind).contains(kind, key)
    }

    pub fn list(&mut self, kind: RecordKind) -> StoreResult<Vec<(String, String)>> {
        self.holding(kind).list(kind)
    }

    /// [`Store::changes`] of the store that holds `kind`.
    pub(super) fn changes(
        &mut self,
        kind: RecordKind,
        cursor: Option<&str>,
    ) -> StoreResult<Option<Changes>> {
        self.holding(kind).changes(cursor)
    }

    /// Commits writes to one store, and leaves the cache as it is. `false` if an expectation was not met.
    pub fn commit(&mut self, writes: &[Write]) -> StoreResult<bool> {
        match writes.first() {
            Some(first) => self.holding(first.kind).commit(writes),
            None => Ok(true),
        }
    }

    pub fn set_aside(&mut self, kind: RecordKind, key: &str) -> StoreResult<bool> {
        self.holding(kind).set_aside(kind, key)
    }

    /// The next keys of [`Store::scan`], from every store that has any.
    pub fn scan(&mut self) -> StoreResult<Option<Vec<(RecordKind, String)>>> {
        let mut all = None;
        for held in &mut self.0 {
            if let Some(keys) = held.store.scan()? {
                all.get_or_insert_with(Vec::new).extend(keys);
            }
        }
        Ok(all)
    }

    pub fn locate(&mut self, kind: RecordKind, key: &str) -> String {
        self.holding(kind).locate(kind, key)
    }

    /// An error that says where the record is, followed by `problem`.
    pub fn fault(&mut self, kind: RecordKind, key: &str, problem: &str) -> StoreError {
        StoreError(format!("{} {problem}", self.locate(kind, key)))
    }

    pub fn parse<R: DeserializeOwned>(
        &mut self,
        kind: RecordKind,
        key: &str,
        text: &str,
    ) -> StoreResult<R> {
        records::parse(text).map_err(|problem| self.fault(kind, key, &problem))
    }

    /// Parses a record, if there is one, and checks that it is sound.
    pub fn parse_listed<R: ListedRecord>(
        &mut self,
        key: &str,
        text: Option<&str>,
    ) -> StoreResult<Option<R>> {
        let Some(text) = text else { return Ok(None) };
        let record: R = self.parse(R::KIND, key, text)?;
        if !record.is_sound(key) {
            return Err(self.fault(
                R::KIND,
                key,
                "is damaged: it contradicts itself or its name",
            ));
        }
        Ok(Some(record))
    }
}
