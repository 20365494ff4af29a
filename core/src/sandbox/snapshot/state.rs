//! Reads all that a rewritten module's instance holds, and writes it into a fresh one.
//!
//! Saved state is untrusted. It goes in only through wasmtime's checked calls, so the worst that it can
//! make is a state that a policy could have made itself.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use wasmtime::{Func, Instance, Memory, Ref, Table, Val};

use super::SnapshotError;
use crate::sandbox::PolicyError;
use crate::sandbox::guest::{GuestStore, Image};
use crate::sandbox::rewrite::{DROP_AGAIN, StateNames};

/// Memory is saved in blocks, without those that are all zero.
const BLOCK_BYTES: usize = 4096;
static ZEROS: [u8; BLOCK_BYTES] = [0; BLOCK_BYTES];
const EXPORTED: &str = "the rewriter exported it";

/// An instance's state, apart from the contents of its memories. A reference to a function is saved as
/// its position in [`StateNames::functions`] counted from 1, and null as 0.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedState {
    memories: Vec<SavedMemory>,
    globals: Vec<u128>,
    tables: Vec<Vec<u32>>,
}

#[derive(Serialize, Deserialize)]
struct SavedMemory {
    pages: u32,
    /// The numbers of the saved blocks, rising.
    blocks: Vec<u32>,
}

/// Reaches an instance's state through the exports that the rewriter added to its image.
pub(super) struct StateAccess<'a> {
    pub instance: Instance,
    pub image: &'a Image,
    /// For a JS engine, whose one memory starts with many blocks that a restore need not even read.
    pub zero_at_start: Option<&'a OnceLock<Box<[bool]>>>,
}

impl StateAccess<'_> {
    /// The state, and the contents of the memory blocks that it lists. The `untouched` addresses are taken to
    /// hold zeros, since reading a page for the first time costs a fault.
    pub fn read<'s>(
        &self,
        store: &'s mut GuestStore,
        untouched: &Range<usize>,
    ) -> (SavedState, Vec<&'s [u8]>) {
        let functions = self.functions(store);
        let numbers: HashMap<_, u32> = functions
            .iter()
            .map(|function| function.to_raw(&mut *store))
            .zip(1..)
            .collect();
        // A function of another module is compiled JS, which is saved as null and linked again after a restore.
        let number = |store: &mut GuestStore, function: Option<Func>| {
            let own = function.and_then(|function| numbers.get(&function.to_raw(store)));
            own.copied().unwrap_or(0)
        };
        let globals = self.image.names.globals.iter().map(|name| {
            match self
                .instance
                .get_global(&mut *store, name)
                .expect(EXPORTED)
                .get(&mut *store)
            {
                Val::I32(value) => value.cast_unsigned().into(),
                Val::I64(value) => value.cast_unsigned().into(),
                Val::F32(bits) => bits.into(),
                Val::F64(bits) => bits.into(),
                Val::V128(bits) => bits.as_u128(),
                reference => number(store, reference.unwrap_funcref().copied()).into(),
            }
        });
        let globals = globals.collect();
        let tables = self.tables(store).into_iter().map(|table| {
            let size = table.size(&*store);
            let entry = |index| {
                let function = table
                    .get(&mut *store, index)
                    .and_then(|entry| entry.unwrap_func().copied());
                number(store, function)
            };
            (0..size).map(entry).collect()
        });
        let tables = tables.collect();

        let mut memories = Vec::new();
        let mut data = Vec::new();
        let exported = self.image.memories(store, self.instance);
        let store = &*store;
        for memory in exported {
            let mut blocks = Vec::new();
            let numbered = (0..).zip(memory.data(store).chunks(BLOCK_BYTES));
            for (number, block) in numbered.skip(self.image.scratch_bytes / BLOCK_BYTES) {
                let start = number as usize * BLOCK_BYTES;
                let is_untouched = untouched.start <= start && start + BLOCK_BYTES <= untouched.end;
                if !is_untouched && block != ZEROS {
                    blocks.push(number);
                    data.push(block);
                }
            }
            let pages = memory.size(store) as u32;
            memories.push(SavedMemory { pages, blocks });
        }
        let state = SavedState {
            memories,
            globals,
            tables,
        };
        (state, data)
    }

    /// The instance must be fresh, since memories and tables cannot shrink.
    pub fn write(
        &self,
        store: &mut GuestStore,
        state: &SavedState,
        data: &[u8],
    ) -> Result<(), SnapshotError> {
        let StateNames {
            memories,
            globals,
            tables,
            ..
        } = &self.image.names;
        let blocks: usize = state
            .memories
            .iter()
            .map(|memory| memory.blocks.len())
            .sum();
        let found = [
            state.memories.len(),
            state.globals.len(),
            state.tables.len(),
            blocks * BLOCK_BYTES,
        ];
        require(found == [memories.len(), globals.len(), tables.len(), data.len()])?;
        let mut data = data.chunks(BLOCK_BYTES);
        for (memory, saved) in self
            .image
            .memories(store, self.instance)
            .into_iter()
            .zip(&state.memories)
        {
            self.write_memory(store, memory, saved, &mut data)?;
        }
        let functions: Vec<_> = std::iter::once(None)
            .chain(self.functions(store).into_iter().map(Some))
            .collect();
        let function = |number: u32| {
            functions
                .get(number as usize)
                .copied()
                .ok_or_else(SnapshotError::damaged)
        };
        for (name, bits) in globals.iter().zip(state.globals.iter().copied()) {
            let global = self.instance.get_global(&mut *store, name).expect(EXPORTED);
            let value = match global.get(&mut *store) {
                Val::I32(_) => Val::I32(bits as i32),
                Val::I64(_) => Val::I64(bits as i64),
                Val::F32(_) => Val::F32(bits as u32),
                Val::F64(_) => Val::F64(bits as u64),
                Val::V128(_) => Val::V128(bits.into()),
                _ => Val::FuncRef(function(bits as u32)?),
            };
            global.set(&mut *store, value).map_err(refusal)?;
        }
        for (table, entries) in self.tables(store).into_iter().zip(&state.tables) {
            let growth = (entries.len() as u64)
                .checked_sub(table.size(&*store))
                .ok_or_else(SnapshotError::damaged)?;
            table
                .grow(&mut *store, growth, Ref::Func(None))
                .map_err(refusal)?;
            for (index, number) in (0..).zip(entries) {
                table
                    .set(&mut *store, index, Ref::Func(function(*number)?))
                    .map_err(refusal)?;
            }
        }
        match self.instance.get_func(&mut *store, DROP_AGAIN) {
            Some(drop_again) => drop_again.call(store, &[], &mut []).map_err(refusal),
            None => Ok(()),
        }
    }

    fn write_memory<'d>(
        &self,
        store: &mut GuestStore,
        memory: Memory,
        saved: &SavedMemory,
        data: &mut impl Iterator<Item = &'d [u8]>,
    ) -> Result<(), SnapshotError> {
        let initial_blocks = memory.data_size(&*store) / BLOCK_BYTES;
        let find_zeros = || {
            let blocks = memory.data(&*store).chunks(BLOCK_BYTES);
            blocks.map(|block| block == ZEROS).collect()
        };
        let zeros = self
            .zero_at_start
            .map(|known| known.get_or_init(find_zeros));
        let growth = u64::from(saved.pages)
            .checked_sub(memory.size(&*store))
            .ok_or_else(SnapshotError::damaged)?;
        require(
            u64::from(saved.pages) * memory.page_size(&*store) <= store.data().max_memory_bytes,
        )?;
        memory.grow(&mut *store, growth).map_err(refusal)?;
        let mut listed = saved
            .blocks
            .iter()
            .map(|number| *number as usize)
            .peekable();
        let blocks = memory.data_mut(store).chunks_mut(BLOCK_BYTES).enumerate();
        for (number, block) in blocks.skip(self.image.scratch_bytes / BLOCK_BYTES) {
            let wanted = listed.next_if_eq(&number).and_then(|_| data.next());
            let may_hold_data =
                number < initial_blocks && !zeros.is_some_and(|zeros| zeros[number]);
            // A block that is not written stays shared with the module's image, or unmapped.
            match wanted {
                Some(wanted) if may_hold_data && block == wanted => {}
                Some(wanted) => block.copy_from_slice(wanted),
                None if may_hold_data && block != ZEROS => block.fill(0),
                None => {}
            }
        }
        require(listed.next().is_none())
    }

    fn tables(&self, store: &mut GuestStore) -> Vec<Table> {
        self.image
            .names
            .tables
            .iter()
            .map(|name| self.instance.get_table(&mut *store, name).expect(EXPORTED))
            .collect()
    }

    fn functions(&self, store: &mut GuestStore) -> Vec<Func> {
        self.image
            .names
            .functions
            .iter()
            .map(|name| self.instance.get_func(&mut *store, name).expect(EXPORTED))
            .collect()
    }
}

fn require(is_sound: bool) -> Result<(), SnapshotError> {
    if is_sound {
        Ok(())
    } else {
        Err(SnapshotError::damaged())
    }
}

/// Our limiter names the host's own failures. Any other is a size that the module does not allow.
fn refusal(error: wasmtime::Error) -> SnapshotError {
    error
        .downcast::<PolicyError>()
        .map_or_else(|_| SnapshotError::damaged(), SnapshotError::Host)
}
