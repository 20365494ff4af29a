//! Published policies, which play in other people's matches. Their code never leaves the library.

use std::sync::Arc;

use super::artifacts::CodeRef;
use super::cache::RecordCache;
use super::errors::{not_own_entry, unknown_entry};
use super::records::{self, ArtifactRecord, Format, PoolRecord, Publications, publisher_key};
use super::state::SharedState;
use super::store::{Expected, RecordKind};
use super::transactions::{Attachments, StoreQueue, Transactions};
use super::types::{PoolEntry, PoolEntryDetails, PoolPublisher};
use crate::control::policy::{Fetch, Publisher, not_kept};
use crate::host::{BuiltPolicy, Error, ErrorCode, Outcome};
use crate::model::random_number;

use crate::process::Task;

const OWNER_PREFIX: &str = "commander:";
const KEPT_COUNTS: usize = 32;

/// Saves that the entry's code, which is `artifact`, plays the game as it is now.
fn confirm_entry(entry: &mut PoolRecord, artifact: &ArtifactRecord, attachments: &mut Attachments) {
    entry.surface_hash = artifact.surface_hash.clone();
    attachments.put(
        RecordKind::PoolArtifact,
        entry.id.clone(),
        records::print(artifact),
        Expected::Anything,
    );
}

/// Whose quota it is, as a record names that.
pub(super) fn quota_of(publisher: &Publisher) -> String {
    match publisher {
        Publisher::Owner(owner) => format!("{OWNER_PREFIX}{owner}"),
        Publisher::Team { match_id, team } => format!("{match_id}/{team}"),
    }
}

pub(super) fn publisher_of(Publications { owner, .. }: &Publications) -> PoolPublisher {
    match (owner.strip_prefix(OWNER_PREFIX), owner.split_once('/')) {
        (None, Some((session, team))) => PoolPublisher::Session {
            session: session.into(),
            team: team.into(),
        },
        (unprefixed, _) => PoolPublisher::Commander {
            owner: unprefixed.unwrap_or(owner).into(),
        },
    }
}

#[derive(Clone)]
pub(super) struct PublishedPolicies {
    state: Arc<SharedState>,
    queue: StoreQueue,
}

impl PublishedPolicies {
    pub fn new(state: Arc<SharedState>, queue: StoreQueue) -> Self {
        Self { state, queue }
    }

    /// Checks that the entry `id` may play `role`.
    pub fn check_choice(&self, cache: &RecordCache, role: usize, id: &str) -> Result<(), Error> {
        if self.is_offered(cache.pool_entry(id)?, role) {
            Ok(())
        } else {
            Err(ErrorCode::Invalid.because("the pool policy is disabled, or for another role"))
        }
    }

    fn is_offered(&self, entry: &PoolRecord, role: usize) -> bool {
        !entry.disabled && entry.role == self.state.context().manifest.roles[role]
    }

    /// Checks the entry `named`, or else picks one at random. A stale one could not play, so chance never picks it.
    pub fn pick(&self, role: usize, named: Option<&str>) -> Result<Option<String>, Error> {
        let locked = self.state.lock();
        let cache = locked.cache();
        cache.require_ready()?;
        if let Some(id) = named {
            self.check_choice(cache, role, id)?;
            return Ok(Some(id.into()));
        }
        let surfaces = &self.state.context().surfaces;
        let able: Vec<_> = cache
            .pool()
            .entries()
            .map(|(_, entry)| entry)
            .filter(|entry| self.is_offered(entry, role) && surfaces.fits(&entry.surface_hash))
            .collect();
        if able.is_empty() {
            return Ok(None);
        }
        Ok(Some(able[random_number() as usize % able.len()].id.clone()))
    }

    fn read_code(&self, tx: &mut Transactions, id: &str) -> Result<Option<BuiltPolicy>, Error> {
        let entry = self.state.lock().cache().pool_entry(id).cloned();
        let entry = entry.map_err(|_| not_kept())?;
        let code = CodeRef {
            kind: RecordKind::PoolArtifact,
            key: id,
            hash: &entry.artifact_hash,
        };
        code.read_if_fitting(tx, &entry.surface_hash)
    }

    /// Reads an entry's code for a seat, and counts the draft.
    pub fn draft(&self, id: &str) -> Fetch {
        let (pool, id) = (self.clone(), id.to_owned());
        self.queue.task(move |tx| {
            let source = pool.read_code(tx, &id)?;
            pool.count(&id, |entry| entry.drafts += 1);
            Ok(source)
        })
    }

    /// Reads an enabled entry's code for a series. `None` if it is for another role.
    pub fn fetch(&self, id: &str, role: usize) -> Result<Option<Fetch>, Error> {
        let entry = self.state.lock().cache().pool_entry(id)?.clone();
        if entry.disabled {
            return Err(ErrorCode::Invalid.because("the pool policy is disabled"));
        }
        let (pool, id) = (self.clone(), id.to_owned());
        let fetch = || self.queue.task(move |tx| pool.read_code(tx, &id));
        Ok(self.is_offered(&entry, role).then(fetch))
    }

    pub fn count_outcome(&self, id: &str, outcome: Outcome) {
        self.count(id, move |entry| entry.record.count(outcome));
    }

    /// Adds to an entry's figures in the background. A random mark in the record keeps a retry from adding twice.
    fn count(&self, id: &str, add: impl Fn(&mut PoolRecord) + Send + 'static) {
        let pool = self.clone();
        let entry_id = id.to_owned();
        let mark = (random_number() << 21) ^ random_number();
        self.queue.write_in_background(id, 0, move |tx| {
            pool.update_entry(tx, &entry_id, |published, index, _| {
                if !published.counted.contains(&mark) {
                    add(&mut published.entries[index]);
                    published.counted.push_back(mark);
                    let surplus = published.counted.len().saturating_sub(KEPT_COUNTS);
                    published.counted.drain(..surplus);
                }
            })
        });
    }

    /// Gives the id of the entry, which is new unless the publisher has the same code for the role already.
    pub fn publish(
        &self,
        publisher: &Publisher,
        role: usize,
        source: BuiltPolicy,
    ) -> Task<Result<String, Error>> {
        let quota = quota_of(publisher);
        let pool = self.clone();
        self.queue.task(move |tx| {
            tx.update(&publisher_key(&quota), |_, record, attachments| {
                let published = record.get_or_insert_with(|| Publications {
                    format: Format,
                    owner: quota.clone(),
                    entries: Vec::new(),
                    counted: Default::default(),
                });
                pool.add_entry(&mut published.entries, role, &source, attachments)
            })
        })
    }

    fn add_entry(
        &self,
        entries: &mut Vec<PoolRecord>,
        role: usize,
        source: &BuiltPolicy,
        attachments: &mut Attachments,
    ) -> Result<String, Error> {
        let context = self.state.context();
        let role = &context.manifest.roles[role];
        let artifact = ArtifactRecord::of(source, context.surfaces.current()).without_origin();
        let same = entries
            .iter_mut()
            .find(|entry| entry.role == *role && entry.artifact_hash == artifact.artifact_hash);
        if let Some(same) = same {
            // The code has passed a probe of the game as it is now, so its entry is good again.
            if !context.surfaces.fits(&same.surface_hash) {
                confirm_entry(same, &artifact, attachments);
            }
            return Ok(same.id.clone());
        }
        let limit = context
            .manifest
            .control
            .pool
            .map_or(0, |pool| pool.max_published_per_principal) as usize;
        if entries.len() >= limit {
            return Err(ErrorCode::Forbidden.because(format_args!(
                "the publisher has its limit of {limit} policies in the pool"
            )));
        }
        // If the id is taken, the commit fails and this runs again.
        let id = format!("pol_{}", 100_000_000 + random_number() % 900_000_000);
        attachments.put(
            RecordKind::PoolArtifact,
            id.clone(),
            records::print(&artifact),
            Expected::Exactly(None),
        );
        entries.push(PoolRecord {
            id: id.clone(),
            role: role.clone(),
            runtime: artifact.runtime,
            surface_hash: artifact.surface_hash,
            artifact_hash: artifact.artifact_hash,
            record: Default::default(),
            created_at: context.now(),
            drafts: 0,
            disabled: false,
        });
        Ok(id)
    }

    fn describe(&self, entry: &PoolRecord) -> PoolEntry {
        PoolEntry {
            id: entry.id.clone(),
            game: self.state.context().manifest.id.clone(),
            role: entry.role.clone(),
            runtime: entry.runtime,
            surface_hash: entry.surface_hash.clone(),
            record: entry.record,
            created_at: entry.created_at,
            drafts: entry.drafts,
        }
    }

    /// What `describe` gives for each entry, oldest first.
    fn list_with<T>(
        &self,
        describe: impl Fn(&Publications, &PoolRecord) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let locked = self.state.lock();
        let cache = locked.cache();
        cache.require_ready()?;
        let mut entries: Vec<_> = cache.pool().entries().collect();
        // The sort is stable, so a publisher's entries of one moment keep their order.
        entries.sort_by_key(|(published, entry)| (entry.created_at, &published.owner));
        let described = entries
            .into_iter()
            .filter_map(|(published, entry)| describe(published, entry));
        Ok(described.collect())
    }

    /// The enabled entries, with nothing of who published them.
    pub fn list_enabled(&self, role: Option<usize>) -> Result<Vec<PoolEntry>, Error> {
        self.list_with(|_, entry| {
            let is_wanted = role.map_or(!entry.disabled, |role| self.is_offered(entry, role));
            is_wanted.then(|| self.describe(entry))
        })
    }

    /// Every entry with its publisher, for the game's operator.
    pub fn list_all(&self) -> Result<Vec<PoolEntryDetails>, Error> {
        self.list_with(|published, entry| {
            Some(PoolEntryDetails {
                entry: self.describe(entry),
                publisher: publisher_of(published),
                disabled: entry.disabled,
            })
        })
    }

    /// `edit` gets the record of the entry's publisher, and the entry's position there.
    fn update_entry(
        &self,
        tx: &mut Transactions,
        id: &str,
        mut edit: impl FnMut(&mut Publications, usize, &mut Attachments),
    ) -> Result<(), Error> {
        let find_publisher = || self.state.lock().cache().pool().publisher_of(id).cloned();
        if find_publisher().is_none() {
            // Another host may have published it a moment ago.
            tx.refresh()?;
        }
        let key = find_publisher().ok_or_else(unknown_entry)?;
        tx.update(&key, |_, record: &mut Option<Publications>, attachments| {
            let published = record.as_mut().ok_or_else(unknown_entry)?;
            let index = published.entries.iter().position(|entry| entry.id == id);
            edit(published, index.ok_or_else(unknown_entry)?, attachments);
            if published.entries.is_empty() {
                *record = None;
            }
            Ok(())
        })
    }

    /// Picks an entry as a seat would, counts the draft and describes the entry. `None` if the role has none.
    pub fn draft_any(
        &self,
        tx: &mut Transactions,
        role: usize,
    ) -> Result<Option<PoolEntry>, Error> {
        let Some(id) = self.pick(role, None)? else {
            return Ok(None);
        };
        self.update_entry(tx, &id, |published, index, _| {
            published.entries[index].drafts += 1
        })?;
        Ok(Some(
            self.describe(self.state.lock().cache().pool_entry(&id)?),
        ))
    }

    pub fn set_disabled(
        &self,
        tx: &mut Transactions,
        id: &str,
        disabled: bool,
    ) -> Result<(), Error> {
        self.update_entry(tx, id, |published, index, _| {
            published.entries[index].disabled = disabled
        })
    }

    pub fn unpublish(&self, tx: &mut Transactions, id: &str) -> Result<(), Error> {
        self.update_entry(tx, id, |published, index, attachments| {
            attachments.delete(RecordKind::PoolArtifact, published.entries.remove(index).id);
        })
    }

    /// Deletes an entry of the publisher whose record has the key `publisher`.
    pub fn withdraw(&self, tx: &mut Transactions, publisher: &str, id: &str) -> Result<(), Error> {
        tx.update(
            publisher,
            |_, record: &mut Option<Publications>, attachments| {
                let published = record.as_mut().ok_or_else(not_own_entry)?;
                let index = published.entries.iter().position(|entry| entry.id == id);
                let entry = published.entries.remove(index.ok_or_else(not_own_entry)?);
                // Its publisher could otherwise undo the operator's decision, by publishing the same code again.
                if entry.disabled {
                    return Err(ErrorCode::Forbidden.because("the game has disabled this entry"));
                }
                attachments.delete(RecordKind::PoolArtifact, entry.id);
                record.take_if(|published| published.entries.is_empty());
                Ok(())
            },
        )
    }

    /// Saves that the entry's code, which is `artifact`, plays the game as it is now.
    pub fn confirm(
        &self,
        tx: &mut Transactions,
        id: &str,
        artifact: &ArtifactRecord,
    ) -> Result<(), Error> {
        self.update_entry(tx, id, |published, index, attachments| {
            confirm_entry(&mut published.entries[index], artifact, attachments);
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{OpenStore, with_pool_entry};

    #[test]
    fn a_stale_entry_plays_only_when_it_is_named() {
        let OpenStore {
            state,
            queue,
            mut tx,
        } = with_pool_entry("an older surface");
        let pool = PublishedPolicies::new(state, queue);
        assert_eq!(pool.pick(0, None), Ok(None));
        assert_eq!(pool.pick(0, Some("pol_1")), Ok(Some("pol_1".into())));
        assert!(pool.pick(1, Some("pol_1")).is_err());
        pool.set_disabled(&mut tx, "pol_1", true).unwrap();
        assert!(pool.pick(0, Some("pol_1")).is_err());
    }

    #[test]
    fn a_publisher_goes_with_its_last_entry() {
        let OpenStore {
            state,
            queue,
            mut tx,
        } = with_pool_entry("any");
        let pool = PublishedPolicies::new(state, queue);
        pool.unpublish(&mut tx, "pol_1").unwrap();
        assert_eq!(tx.stores().list(RecordKind::Publisher), Ok(Vec::new()));
        assert_eq!(pool.unpublish(&mut tx, "pol_1"), Err(unknown_entry()));
    }
}
