//! The process's wasmtime engines: one for each runtime, with fuel and without, made when first needed.

mod compiler;
pub(super) mod ticker;

use std::sync::{LazyLock, OnceLock};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use wasmtime::{Config, Engine, OperatorCost};

pub(super) use compiler::FEATURES;

use super::{PolicyError, rewrite};
use crate::limits::{MEMORY_BYTES, Runtime};
use crate::process::platform::{note_shared_threads, note_wasmtime_handlers};
use crate::process::stack::GUEST_STACK_BYTES;
use crate::process::traps;

/// QuickJS, compiled to wasm.
pub(super) static JS_ENGINE: &[u8] = include_bytes!("../js/engine.wasm");
/// A JS policy's linear memory beyond its heap: the engine's stack and image, the tape, the output text,
/// and holes in the heap.
pub(super) const JS_ENGINE_BYTES: u64 = 8 << 20;

/// Small enough that runaway recursion traps well inside the shortest budget.
const WASM_STACK_BYTES: usize = 512 << 10;

/// Raise it when the host runs the same policy to another result, as when it starts or seeds one differently.
const HOST_REVISION: u8 = 2;

/// By runtime, then by whether it counts fuel.
static ENGINES: [[Lazy<Engine>; 2]; 2] = [const { [const { Lazy::new() }; 2] }; 2];

/// Like `OnceLock::get_or_init`, but a failure, such as a lack of memory, is tried again next time.
pub(super) struct Lazy<T> {
    value: OnceLock<T>,
    building: Mutex<()>,
}

impl<T> Lazy<T> {
    pub const fn new() -> Self {
        Self {
            value: OnceLock::new(),
            building: Mutex::new(()),
        }
    }

    pub fn get(&self, build: impl FnOnce() -> wasmtime::Result<T>) -> Result<&T, PolicyError> {
        let _building = self.building.lock();
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let value = build().map_err(PolicyError::host)?;
        Ok(self.value.get_or_init(|| value))
    }
}

/// Names all that decides a policy's results and its fuel: this version, its JS engine, how it starts
/// policies and the price of each instruction. Peers with equal ids stay in step.
pub fn engine_id() -> &'static str {
    static ID: LazyLock<String> = LazyLock::new(|| {
        // Wasmtime gives its prices only through `Debug`. Peers compare the id, so these bytes must stay.
        let digest = Sha256::new_with_prefix(JS_ENGINE)
            .chain_update([rewrite::REVISION, HOST_REVISION])
            .chain_update(format!("{:?}", OperatorCost::new()));
        format!("{}+{:.16x}", env!("CARGO_PKG_VERSION"), digest.finalize())
    });
    &ID
}

pub(super) fn engine(runtime: Runtime, counts_fuel: bool) -> Result<&'static Engine, PolicyError> {
    ENGINES[runtime as usize][usize::from(counts_fuel)].get(|| {
        note_shared_threads();
        let uses_signals = traps::settle();
        let engine = Engine::new(&config(runtime, counts_fuel, uses_signals))?;
        if uses_signals {
            note_wasmtime_handlers();
        }
        Ok(engine)
    })
}

fn increment_epochs() {
    for lazy in ENGINES.as_flattened() {
        if let Some(engine) = lazy.value.get() {
            engine.increment_epoch();
        }
    }
}

fn config(runtime: Runtime, counts_fuel: bool, uses_signals: bool) -> Config {
    // QuickJS counts its own depth, and with fuel the rewriter counts a module's. Both stop first.
    let stack_bytes = if runtime == Runtime::Js || counts_fuel {
        GUEST_STACK_BYTES
    } else {
        WASM_STACK_BYTES
    };
    let mut config = compiler::config(runtime == Runtime::Js, counts_fuel);
    config
        .max_wasm_stack(stack_bytes)
        .async_stack_size(stack_bytes);
    if !uses_signals {
        // Every access is checked, so a memory needs no more address space than it can fill.
        config
            .signals_based_traps(false)
            .memory_reservation(MEMORY_BYTES.end() + JS_ENGINE_BYTES)
            .memory_may_move(false)
            .memory_guard_size(64 << 10);
    }
    config
}
