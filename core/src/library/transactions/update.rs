//! Changes a record by reading it, editing it and committing on the condition that it is as it was read.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::attachments::Attachments;
use super::failures::FailureLog;
use super::stores::Stores;
use super::sync::CacheSync;
use crate::host::{Error, ErrorCode};
use crate::library::cache::CachedRecord;
use crate::library::context::LibraryContext;
use crate::library::errors::{unknown_commander, unknown_owner};
use crate::library::records::{self, Commander, Owner};
use crate::library::state::SharedState;
use crate::library::store::{Expected, Record, RecordKind, Write};
use crate::model::random_number;

/// Each conflict means that another host's write went through.
const MAX_ATTEMPTS: u64 = 64;

pub(in crate::library) struct Transactions {
    state: Arc<SharedState>,
    stores: Stores,
    sync: CacheSync,
    failures: FailureLog,
}

impl Transactions {
    pub fn new(state: Arc<SharedState>, stores: Stores) -> Self {
        Self {
            sync: CacheSync::new(Arc::clone(&state), &stores),
            state,
            stores,
            failures: FailureLog::default(),
        }
    }

    pub fn context(&self) -> &LibraryContext {
        self.state.context()
    }

    /// For reads, and for writes of records that are not cached.
    pub fn stores(&mut self) -> &mut Stores {
        &mut self.stores
    }

    /// Opens the stores and fills the cache.
    pub fn open(&mut self) -> Result<(), Error> {
        self.stores.open(&self.state.context().manifest.id)?;
        self.sync.load(&mut self.stores, &mut self.failures)
    }

    /// Releases the stores' locks and connections. Nothing may be asked of them afterwards.
    pub fn close(&mut self) {
        self.sync.stop();
        self.stores.close();
    }

    /// Brings into the cache what other hosts, and commits that went unanswered, have written.
    pub fn refresh(&mut self) -> Result<(), Error> {
        self.sync.refresh(&mut self.stores, &mut self.failures)
    }

    /// Whether the stores may come to differ from the cache.
    pub fn needs_refreshing(&self) -> bool {
        self.sync.needs_refreshing()
    }

    /// Whether the cache may lack what a failed commit has written all the same.
    pub fn has_unconfirmed_writes(&self) -> bool {
        self.sync.has_unconfirmed()
    }

    /// Whether other hosts may write records of this kind.
    pub fn is_shared(&self, kind: RecordKind) -> bool {
        self.sync.is_shared(kind)
    }

    /// Traces a failure of the store, unless it repeats the last one.
    pub fn report(&mut self, error: &Error) {
        self.failures.report(&self.state.context().events, error);
    }

    /// Runs `work` and reports its failure. A panic counts as one, so that the store's thread lives on.
    pub fn run_reported<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        catch_unwind(AssertUnwindSafe(|| work(self)))
            .unwrap_or_else(|panic| {
                Err(ErrorCode::StoreFailed.because(crate::panic_message(&*panic)))
            })
            .inspect_err(|error| self.report(error))
    }

    /// Reads a record from its store, lets `edit` change it, and writes it unless another host was faster.
    /// Then it starts again, so `edit` decides on what is true at the commit.
    pub fn update<R: CachedRecord, T>(
        &mut self,
        key: &str,
        mut edit: impl FnMut(&mut Self, &mut Option<R>, &mut Attachments) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.until_committed(R::KIND, key, |tx| {
            let text = tx.stores.get(R::KIND, key)?;
            let before = tx.stores.parse_listed::<R>(key, text.as_deref())?;
            let mut record = before.clone();
            let mut attachments = Attachments::default();
            let result = edit(tx, &mut record, &mut attachments);
            if result.is_err() || (record == before && attachments.is_empty()) {
                tx.state.put(key, before);
                return result.map(Some);
            }
            let writes = attachments.around(Write {
                kind: R::KIND,
                key: key.into(),
                value: record.as_ref().map(records::print),
                expected: Expected::Exactly(text),
            });
            match tx.stores.commit(&writes) {
                Ok(true) => {
                    tx.failures.reset();
                    tx.state.put(key, record);
                    result.map(Some)
                }
                Ok(false) => Ok(None),
                Err(fault) => {
                    tx.sync.mark_unconfirmed(R::KIND, key);
                    Err(fault.into())
                }
            }
        })
    }

    /// For writes to several cached records. `false` if an expectation was not met.
    pub fn commit_and_cache(&mut self, writes: &[Write]) -> Result<bool, Error> {
        let committed = self.stores.commit(writes);
        for Write {
            kind, key, value, ..
        } in writes
            .iter()
            .filter(|write| write.kind.is_listed())
            .cloned()
        {
            match committed {
                Ok(true) => self
                    .sync
                    .put(&mut self.stores, &Record { kind, key, value })?,
                Ok(false) => {}
                Err(_) => self.sync.mark_unconfirmed(kind, &key),
            }
        }
        if committed == Ok(true) {
            self.failures.reset();
        }
        Ok(committed?)
    }

    /// As [`Self::update`], for one commander in its owner's record.
    pub fn update_commander<T>(
        &mut self,
        owner: &str,
        id: &str,
        mut edit: impl FnMut(&mut Self, &mut Commander, &mut Attachments) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.update(owner, |tx, record: &mut Option<Owner>, attachments| {
            let record = record.as_mut().ok_or_else(unknown_owner)?;
            let commander = record
                .commanders
                .iter_mut()
                .find(|commander| commander.id == id);
            edit(tx, commander.ok_or_else(unknown_commander)?, attachments)
        })
    }

    /// Repeats `attempt` for as long as it gives `None`, which means that another host wrote the record first.
    pub fn until_committed<T>(
        &mut self,
        kind: RecordKind,
        key: &str,
        mut attempt: impl FnMut(&mut Self) -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        for number in 1..=MAX_ATTEMPTS {
            if let Some(result) = attempt(self)? {
                return Ok(result);
            }
            // A random pause keeps two hosts from colliding again and again.
            std::thread::sleep(Duration::from_micros(random_number() % (500 * number)));
        }
        let problem = "changed before each of many attempts to write it";
        Err(self.stores.fault(kind, key, problem).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{OWNER, OpenStore};

    #[test]
    fn a_refused_edit_changes_neither_the_store_nor_the_cache() {
        let OpenStore { state, mut tx, .. } = OpenStore::with_ada();
        let stored = tx.stores().get(RecordKind::Owner, OWNER);
        let refused = tx.update_commander(OWNER, "ada", |_, commander, _| {
            commander.generation += 1;
            Err::<(), _>(ErrorCode::Busy.because("refused"))
        });
        assert_eq!(refused.unwrap_err().code, ErrorCode::Busy);
        assert_eq!(tx.stores().get(RecordKind::Owner, OWNER), stored);
        assert_eq!(
            state
                .lock()
                .cache()
                .commander(OWNER, "ada")
                .unwrap()
                .generation,
            1
        );
    }
}
