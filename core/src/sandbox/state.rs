//! Reads all that a rewritten module's instance holds, and writes it into a fresh one.
//!
//! Saved state is untrusted. It goes in only through wasmtime's checked calls, so the worst that it can
//! make is a state that a policy could have made itself.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use wasmtime::{Func, Instance, Memory, Ref, Table, Val};

use super::guest::GuestStore;
use super::rewrite::{DROP_AGAIN, StateNames};
use super::{PolicyError, SnapshotError};

/// Memory is saved in blocks, without those that are all zero.
const BLOCK_BYTES: usize = 4096;
static ZEROS: [u8; BLOCK_BYTES] = [0; BLOCK_BYTES];
const EXPORTED: &str = "the rewriter exported it";

/// A function is its position in [`StateNames::functions`] counted from 1, and null is 0.
#[derive(Serialize, Deserialize)]
pub(super) struct State {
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

/// Where an instance keeps its state.
pub(super) struct Holder<'a> {
    pub instance: Instance,
    pub names: &'a StateNames,
    /// The bytes at the start of each memory that hold nothing between calls.
    pub scratch_bytes: usize,
}

impl Holder<'_> {
    /// The state, and the blocks that it lists.
    pub fn read<'s>(&self, store: &'s mut GuestStore) -> (State, Vec<&'s [u8]>) {
        let functions = self.functions(store);
        let numbers: HashMap<_, u32> = functions
            .iter()
            .map(|function| function.to_raw(&mut *store))
            .zip(1..)
            .collect();
        let number = |store: &mut GuestStore, function: Option<Func>| {
            function.map_or(0, |function| numbers[&function.to_raw(store)])
        };
        let globals = self.names.globals.iter().map(|name| {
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

        let (memories, store, mut data) = (self.memories(store), &*store, Vec::new());
        let memories = memories.into_iter().map(|memory| {
            let blocks = (0..)
                .zip(memory.data(store).chunks(BLOCK_BYTES))
                .skip(self.scratch_bytes / BLOCK_BYTES);
            let blocks = blocks
                .filter(|(_, block)| *block != ZEROS)
                .inspect(|(_, block)| data.push(*block));
            SavedMemory {
                pages: memory.size(store) as u32,
                blocks: blocks.map(|(number, _)| number).collect(),
            }
        });
        (
            State {
                memories: memories.collect(),
                globals,
                tables,
            },
            data,
        )
    }

    /// The instance must be fresh, since memories and tables cannot shrink.
    pub fn write(
        &self,
        store: &mut GuestStore,
        state: &State,
        data: &[u8],
    ) -> Result<(), SnapshotError> {
        let StateNames {
            memories,
            globals,
            tables,
            ..
        } = self.names;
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
        for (memory, saved) in self.memories(store).into_iter().zip(&state.memories) {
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
        for (number, block) in blocks.skip(self.scratch_bytes / BLOCK_BYTES) {
            let wanted = listed.next_if_eq(&number).and_then(|_| data.next());
            // A block that is not written stays shared with the module's image, or unmapped.
            match (wanted, number < initial_blocks) {
                (wanted, true) if block == wanted.unwrap_or(&ZEROS) => {}
                (None, false) => {}
                (wanted, _) => block.copy_from_slice(wanted.unwrap_or(&ZEROS)),
            }
        }
        require(listed.next().is_none())
    }

    pub fn memories(&self, store: &mut GuestStore) -> Vec<Memory> {
        self.names
            .memories
            .iter()
            .map(|name| self.instance.get_memory(&mut *store, name).expect(EXPORTED))
            .collect()
    }

    fn tables(&self, store: &mut GuestStore) -> Vec<Table> {
        self.names
            .tables
            .iter()
            .map(|name| self.instance.get_table(&mut *store, name).expect(EXPORTED))
            .collect()
    }

    fn functions(&self, store: &mut GuestStore) -> Vec<Func> {
        self.names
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
