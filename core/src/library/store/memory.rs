//! The default store, which lasts as long as the process.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::{ArcMutexGuard, Mutex, RawMutex};

use super::interface::{HANDOVER, RecordKind, Store, StoreError, StoreResult, Write};

type Table = HashMap<String, String>;
type Tables = HashMap<(String, RecordKind), Arc<Mutex<Table>>>;

/// Records in memory. A clone holds the same records, for a host that opens after this one has closed.
#[derive(Default)]
pub struct MemoryStore {
    tables: Arc<Mutex<Tables>>,
    held: HashMap<RecordKind, ArcMutexGuard<RawMutex, Table>>,
}

impl Clone for MemoryStore {
    fn clone(&self) -> Self {
        Self {
            tables: Arc::clone(&self.tables),
            held: HashMap::new(),
        }
    }
}

impl MemoryStore {
    fn table(&mut self, kind: RecordKind) -> StoreResult<&mut Table> {
        self.held
            .get_mut(&kind)
            .map(|table| &mut **table)
            .ok_or_else(|| StoreError("the store is not open".into()))
    }
}

impl Store for MemoryStore {
    fn open(&mut self, game: &str, kinds: &[RecordKind]) -> StoreResult {
        for kind in kinds {
            let table = Arc::clone(self.tables.lock().entry((game.into(), *kind)).or_default());
            let in_use = || StoreError("another host is using this memory store".into());
            self.held
                .insert(*kind, table.try_lock_arc_for(HANDOVER).ok_or_else(in_use)?);
        }
        Ok(())
    }

    fn get(&mut self, kind: RecordKind, key: &str) -> StoreResult<Option<String>> {
        Ok(self.table(kind)?.get(key).cloned())
    }

    fn list(&mut self, kind: RecordKind) -> StoreResult<Vec<(String, String)>> {
        Ok(self.table(kind)?.clone().into_iter().collect())
    }

    fn commit(&mut self, writes: &[Write]) -> StoreResult<bool> {
        for write in writes {
            if !write.expected.is_met(|| self.get(write.kind, &write.key))? {
                return Ok(false);
            }
        }
        for Write {
            kind, key, value, ..
        } in writes
        {
            match value {
                Some(value) => self.table(*kind)?.insert(key.clone(), value.clone()),
                None => self.table(*kind)?.remove(key),
            };
        }
        Ok(true)
    }

    fn is_durable(&self) -> bool {
        false
    }
}
