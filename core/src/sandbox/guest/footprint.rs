//! What instances and compiled policies take from the process, for as long as they live.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use wasmtime::Engine;

use crate::process::platform::capacity::touched_bytes;
use crate::process::{AddressSpace, CapReservation, MemoryUse};
use crate::sandbox::PolicyError;

/// The usable part of a memory, and a guard region on each side.
const MAPPINGS_PER_MEMORY: u64 = 3;
/// Machine code, and read-only data on each side.
const MAPPINGS_PER_MODULE: u64 = 3;
/// Wasmtime's records of an instance, and the kernel's page tables for it.
const BYTES_PER_INSTANCE: u64 = 24 << 10;

/// What one instance of a program needs.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::sandbox) struct Needs {
    pub memories: u64,
    /// The most that the memories can come to hold.
    pub max_memory_bytes: u64,
    /// The most that the tables can come to hold.
    pub max_table_entries: u64,
}

/// Why an instance is made.
#[derive(Clone, Copy)]
pub(in crate::sandbox) enum Admission<'a> {
    New,
    /// It takes the place of one that has died. The default memory cap does not refuse it.
    Restart,
    /// A restore puts it in the place of the one with this footprint. Nothing refuses it.
    Replacing(&'a Footprint),
}

/// An instance's share of each limit of the process.
pub(in crate::sandbox) struct Footprint {
    /// Its share of a cap that the game has set. The instance that replaces it holds the same one.
    worst_case: Arc<CapReservation>,
    address_space: AddressSpace,
    /// Behind a lock, because it is updated while the store is borrowed to measure its memories.
    memory: Mutex<MemoryUse>,
}

impl Footprint {
    /// For a new instance. The error names the limit that leaves no room for it.
    pub fn claim(
        engine: &Engine,
        needs: Needs,
        admission: Admission<'_>,
    ) -> Result<Self, PolicyError> {
        let fixed_bytes = BYTES_PER_INSTANCE + needs.max_table_entries * size_of::<usize>() as u64;
        let memory = match admission {
            Admission::New => MemoryUse::admit(fixed_bytes),
            Admission::Restart => MemoryUse::for_restart(fixed_bytes),
            Admission::Replacing(old) => return Ok(old.for_replacement()),
        };
        let reserved = engine.get_memory_reservation() + 2 * engine.get_memory_guard_size();
        Ok(Self {
            worst_case: Arc::new(
                CapReservation::new(needs.max_memory_bytes).map_err(PolicyError::host)?,
            ),
            memory: Mutex::new(memory.map_err(PolicyError::host)?),
            address_space: AddressSpace::claim(
                needs.memories * MAPPINGS_PER_MEMORY,
                needs.memories * reserved,
            )
            .map_err(PolicyError::host)?,
        })
    }

    fn for_replacement(&self) -> Self {
        Self {
            worst_case: Arc::clone(&self.worst_case),
            address_space: self.address_space.for_replacement(),
            memory: Mutex::new(self.memory.lock().for_replacement()),
        }
    }

    /// What it counts with under the default cap.
    pub fn memory_bytes(&self) -> u64 {
        self.memory.lock().bytes()
    }

    /// Makes its growth count towards a nearly full cap, once its code has stopped running.
    pub fn settle(&self) {
        self.memory.lock().settle();
    }

    /// Counts what `memories` hold after their code has run for `ran`. After an error the instance must be freed.
    pub fn count<'a>(
        &self,
        memories: impl Iterator<Item = &'a [u8]> + Clone,
        ran: Duration,
    ) -> Result<(), PolicyError> {
        let size = memories.clone().map(|bytes| bytes.len() as u64).sum();
        // Where the system does not tell, the whole size is the safe answer.
        let touched = || {
            memories
                .map(|bytes| touched_bytes(bytes).unwrap_or(bytes.len() as u64))
                .sum()
        };
        self.memory
            .lock()
            .update(size, ran, touched)
            .map_err(PolicyError::host)
    }
}

/// A compiled policy's share of each limit of the process.
pub(in crate::sandbox) struct CodeFootprint {
    _address_space: Option<AddressSpace>,
    _memory: MemoryUse,
}

impl CodeFootprint {
    /// Call it before compiling a wasm module, and give the result to [`Self::new`].
    pub fn claim_mappings() -> Result<AddressSpace, PolicyError> {
        AddressSpace::claim(MAPPINGS_PER_MODULE, 0).map_err(PolicyError::host)
    }

    pub fn new(
        address_space: Option<AddressSpace>,
        code_bytes: usize,
    ) -> Result<Self, PolicyError> {
        let memory = MemoryUse::admit(code_bytes as u64).map_err(PolicyError::host)?;
        Ok(Self {
            _address_space: address_space,
            _memory: memory,
        })
    }

    /// For code without which a running policy would die. The default memory cap does not refuse it.
    pub fn for_running_policy(
        address_space: AddressSpace,
        code_bytes: usize,
    ) -> Result<Self, PolicyError> {
        Ok(Self {
            _address_space: Some(address_space),
            _memory: MemoryUse::for_restart(code_bytes as u64).map_err(PolicyError::host)?,
        })
    }
}
