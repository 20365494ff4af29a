//! A database in memory that several hosts share, each through a connection that can be made to fail.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use playerthree::library::{Changes, Record, RecordKind, Store, StoreError, StoreResult, Write};

#[derive(Clone, Default)]
pub struct Database(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    records: HashMap<(RecordKind, String), String>,
    /// Every write of a listed record, in order. A cursor is a position here.
    log: Vec<(RecordKind, String)>,
}

impl Database {
    pub fn connect(&self) -> FaultyStore {
        FaultyStore {
            database: self.clone(),
            faults: Arc::default(),
        }
    }

    pub fn records(&self, kind: RecordKind) -> Vec<(String, String)> {
        let contents = self.0.lock().unwrap();
        let of_kind = contents.records.iter().filter(|((its, _), _)| *its == kind);
        of_kind
            .map(|((_, key), text)| (key.clone(), text.clone()))
            .collect()
    }

    fn get(&self, kind: RecordKind, key: &str) -> Option<String> {
        self.0
            .lock()
            .unwrap()
            .records
            .get(&(kind, key.into()))
            .cloned()
    }

    fn commit(&self, writes: &[Write]) -> StoreResult<bool> {
        let mut contents = self.0.lock().unwrap();
        for write in writes {
            let current = contents.records.get(&(write.kind, write.key.clone()));
            if !write.expected.is_met(|| Ok(current.cloned()))? {
                return Ok(false);
            }
        }
        for write in writes {
            let name = (write.kind, write.key.clone());
            match &write.value {
                Some(text) => contents.records.insert(name.clone(), text.clone()),
                None => contents.records.remove(&name),
            };
            if write.kind.is_listed() {
                contents.log.push(name);
            }
        }
        Ok(true)
    }

    fn changes_since(&self, cursor: Option<&str>) -> Changes {
        let contents = self.0.lock().unwrap();
        let as_it_is_now = |name: &(RecordKind, String)| Record {
            kind: name.0,
            key: name.1.clone(),
            value: contents.records.get(name).cloned(),
        };
        let start = cursor.map(|cursor| cursor.parse::<usize>().unwrap());
        Changes {
            cursor: contents.log.len().to_string(),
            records: start.map(|start| contents.log[start..].iter().map(as_it_is_now).collect()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum CommitFault {
    /// Nothing is written, and the host gets an error.
    Failed,
    /// Nothing is written, and the host is told that another was faster.
    Conflict,
    /// Everything is written, and the host gets an error.
    Unanswered,
}

#[derive(Default)]
pub struct Faults {
    /// Every call fails.
    pub is_down: bool,
    /// Reads of this kind fail.
    pub unreadable: Option<RecordKind>,
    /// What becomes of the next commits that write each kind.
    commits: HashMap<RecordKind, VecDeque<CommitFault>>,
}

/// One host's connection. Clones share their faults.
#[derive(Clone)]
pub struct FaultyStore {
    database: Database,
    faults: Arc<Mutex<Faults>>,
}

fn failure(cause: &str) -> StoreError {
    StoreError(cause.into())
}

impl FaultyStore {
    pub fn faults(&self) -> MutexGuard<'_, Faults> {
        self.faults.lock().unwrap()
    }

    /// Replaces what is planned for the next commits that write a record of `kind`.
    pub fn plan_commits(&self, kind: RecordKind, faults: &[CommitFault]) {
        self.faults()
            .commits
            .insert(kind, faults.iter().copied().collect());
    }

    /// How many planned faults have not happened yet.
    pub fn unused_faults(&self) -> usize {
        self.faults().commits.values().map(VecDeque::len).sum()
    }

    fn reach(&self) -> StoreResult {
        if self.faults().is_down {
            return Err(failure("the database is down"));
        }
        Ok(())
    }

    fn reach_to_read(&self, kind: RecordKind) -> StoreResult {
        if self.faults().unreadable == Some(kind) {
            return Err(failure("the read failed"));
        }
        self.reach()
    }
}

impl Store for FaultyStore {
    fn open(&mut self, _: &str, _: &[RecordKind]) -> StoreResult {
        self.reach()
    }

    fn get(&mut self, kind: RecordKind, key: &str) -> StoreResult<Option<String>> {
        self.reach_to_read(kind)?;
        Ok(self.database.get(kind, key))
    }

    fn list(&mut self, kind: RecordKind) -> StoreResult<Vec<(String, String)>> {
        self.reach_to_read(kind)?;
        Ok(self.database.records(kind))
    }

    fn commit(&mut self, writes: &[Write]) -> StoreResult<bool> {
        self.reach()?;
        let planned = writes
            .iter()
            .find_map(|write| self.faults().commits.get_mut(&write.kind)?.pop_front());
        match planned {
            None => self.database.commit(writes),
            Some(CommitFault::Failed) => Err(failure("the disk is full")),
            Some(CommitFault::Conflict) => Ok(false),
            Some(CommitFault::Unanswered) => {
                self.database.commit(writes)?;
                Err(failure("the answer was lost"))
            }
        }
    }

    fn changes(&mut self, cursor: Option<&str>) -> StoreResult<Option<Changes>> {
        self.reach()?;
        Ok(Some(self.database.changes_since(cursor)))
    }
}
