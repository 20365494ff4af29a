//! What the stores hold, as far as this host knows.
//!
//! The cache does no I/O and tells nobody anything. It gives back what has changed as a value.

mod hosts;
mod ladder;
mod owners;
mod pool;
mod recent;

use std::collections::HashSet;
use std::time::Instant;

pub(super) use self::hosts::Heartbeats;
pub(super) use self::ladder::LadderCache;
pub(super) use self::owners::{ChangeKind, OwnerCache, OwnerChange};
pub(super) use self::pool::PoolCache;
pub(super) use self::recent::{RECENT_MATCHES, RecentMatches};
use super::errors::{unknown_commander, unknown_entry, unknown_owner};
use super::ladder_records::{Pairing, RatingRecord};
use super::records::{
    Commander, Heartbeat, ListedRecord, MatchRecord, Owner, PoolRecord, Publications,
};
use super::store::RecordKind;
use crate::host::{Error, ErrorCode};
use crate::manifest::Manifest;

pub(super) struct RecordCache {
    /// `None` while the stores are opening, and an error if that failed or they have been closed.
    opened: Option<Result<(), Error>>,
    owners: OwnerCache,
    hosts: Heartbeats,
    pool: PoolCache,
    ladder: LadderCache,
    recent: RecentMatches,
}

impl RecordCache {
    pub fn new(manifest: &Manifest, host_id: &str, now: Instant) -> Self {
        Self {
            opened: None,
            owners: OwnerCache::new(&manifest.id),
            hosts: Heartbeats::new(host_id, now),
            pool: PoolCache::default(),
            ladder: LadderCache::new(manifest.control.ladder.is_some()),
            recent: RecentMatches::default(),
        }
    }

    pub fn is_opening(&self) -> bool {
        self.opened.is_none()
    }

    /// Sets what [`Self::require_ready`] gives from now on.
    pub fn set_opened(&mut self, result: Result<(), Error>) {
        self.opened = Some(result);
    }

    pub fn require_ready(&self) -> Result<(), Error> {
        match &self.opened {
            Some(result) => result.clone(),
            None => {
                Err(ErrorCode::Busy.because("the store is not loaded yet; wait until it is ready"))
            }
        }
    }

    pub fn owner(&self, owner: &str) -> Result<&Owner, Error> {
        self.require_ready()?;
        self.owners.get(owner).ok_or_else(unknown_owner)
    }

    pub fn commander(&self, owner: &str, id: &str) -> Result<&Commander, Error> {
        self.owner(owner)?
            .commander(id)
            .ok_or_else(unknown_commander)
    }

    pub fn pool_entry(&self, id: &str) -> Result<&PoolRecord, Error> {
        self.require_ready()?;
        self.pool.entry(id).ok_or_else(unknown_entry)
    }

    pub fn owners(&self) -> &OwnerCache {
        &self.owners
    }

    pub fn hosts(&self) -> &Heartbeats {
        &self.hosts
    }

    pub fn hosts_mut(&mut self) -> &mut Heartbeats {
        &mut self.hosts
    }

    pub fn pool(&self) -> &PoolCache {
        &self.pool
    }

    pub fn ladder(&self) -> &LadderCache {
        &self.ladder
    }

    pub fn ladder_mut(&mut self) -> &mut LadderCache {
        &mut self.ladder
    }

    pub fn recent(&self) -> &RecentMatches {
        &self.recent
    }

    pub fn recent_mut(&mut self) -> &mut RecentMatches {
        &mut self.recent
    }

    /// See [`OwnerCache::set_key`].
    pub fn set_token_key(&mut self, key: [u8; 32]) -> Vec<OwnerChange> {
        self.owners.set_key(key)
    }

    pub fn trust_tokens_until(&mut self, until: Instant) {
        self.owners.trust_tokens_until(until);
    }

    /// The keys of the cached records of a kind that is cached whole.
    pub fn keys_of(&self, kind: RecordKind) -> HashSet<String> {
        match kind {
            RecordKind::Owner => self.owners.ids().cloned().collect(),
            RecordKind::Host => self.hosts.ids().cloned().collect(),
            RecordKind::Publisher => self.pool.publisher_keys().cloned().collect(),
            RecordKind::Rating => self.ladder.rated_entries().cloned().collect(),
            RecordKind::Pairing => self.ladder.pairings().keys().cloned().collect(),
            _ => HashSet::new(),
        }
    }
}

/// A record that every host keeps in memory.
pub(super) trait CachedRecord: ListedRecord {
    /// Puts in the record as its store has it `now`; `None` deletes it. Only a change of an owner
    /// concerns anything outside the cache.
    fn put(
        cache: &mut RecordCache,
        key: &str,
        record: Option<Self>,
        now: Instant,
    ) -> Option<OwnerChange>;
}

impl CachedRecord for Owner {
    fn put(
        cache: &mut RecordCache,
        key: &str,
        record: Option<Self>,
        _: Instant,
    ) -> Option<OwnerChange> {
        Some(cache.owners.set(key, record))
    }
}

impl CachedRecord for Heartbeat {
    fn put(
        cache: &mut RecordCache,
        key: &str,
        record: Option<Self>,
        now: Instant,
    ) -> Option<OwnerChange> {
        cache.hosts.set(key, record, now);
        None
    }
}

impl CachedRecord for Publications {
    fn put(
        cache: &mut RecordCache,
        key: &str,
        record: Option<Self>,
        _: Instant,
    ) -> Option<OwnerChange> {
        let old = cache.pool.publications(key);
        if old != record.as_ref() {
            for entry in old
                .into_iter()
                .chain(&record)
                .flat_map(|published| &published.entries)
            {
                cache.ladder.note_change(&entry.id);
            }
        }
        cache.pool.set(key, record);
        None
    }
}

impl CachedRecord for RatingRecord {
    fn put(
        cache: &mut RecordCache,
        key: &str,
        record: Option<Self>,
        _: Instant,
    ) -> Option<OwnerChange> {
        cache.ladder.set_rating(key, record);
        None
    }
}

impl CachedRecord for Pairing {
    fn put(
        cache: &mut RecordCache,
        key: &str,
        record: Option<Self>,
        _: Instant,
    ) -> Option<OwnerChange> {
        cache.ladder.set_pairing(key, record);
        None
    }
}

impl CachedRecord for MatchRecord {
    fn put(
        cache: &mut RecordCache,
        key: &str,
        record: Option<Self>,
        _: Instant,
    ) -> Option<OwnerChange> {
        cache.recent.set(key, record);
        None
    }
}
