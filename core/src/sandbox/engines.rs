//! The process's wasmtime engines, and the one thread that makes running code check its budget.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};
use std::time::Duration;

use parking_lot::Mutex;
use wasmtime::{Config, Engine, WasmFeatures};

use super::PolicyError;
use crate::process::platform::watch_for_fork;
use crate::process::stack::GUEST_STACK_BYTES;

/// The proposals that a module may use. Without `GC_TYPES`, the only references are `funcref`s.
pub(super) const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::GC_TYPES)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXTENDED_CONST);

/// Small enough that runaway recursion traps well inside the shortest budget.
const WASM_STACK_BYTES: usize = 512 << 10;
const TICK: Duration = Duration::from_millis(1);
/// The ticker stays up between calls that follow each other closely, since waking it costs more.
const IDLE_TICKS_BEFORE_SLEEP: u32 = 8;

pub(super) struct Engines {
    pub js: Engine,
    pub wasm: Engine,
    ticker: Thread,
}

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);
static TICKER_ASLEEP: AtomicBool = AtomicBool::new(false);

/// Like `OnceLock::get_or_init`, but a failure, such as a lack of memory, is tried again next time.
pub(super) struct Lazy<T> {
    value: OnceLock<T>,
    building: Mutex<()>,
}

impl<T> Lazy<T> {
    pub const fn new() -> Self {
        Self { value: OnceLock::new(), building: Mutex::new(()) }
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

pub(super) fn engines() -> Result<&'static Engines, PolicyError> {
    static ENGINES: Lazy<Engines> = Lazy::new();
    ENGINES.get(|| {
        let js = Engine::new(config(GUEST_STACK_BYTES).memory_init_cow(true))?;
        // An image would hold one of the game's file descriptors for each module.
        let wasm = Engine::new(config(WASM_STACK_BYTES).memory_init_cow(false))?;
        watch_for_fork();
        let ticked = [js.clone(), wasm.clone()];
        let ticker = thread::Builder::new().name("playerthree-tick".into()).spawn(move || tick(&ticked))?;
        Ok(Engines { js, wasm, ticker: ticker.thread().clone() })
    })
}

fn config(stack_bytes: usize) -> Config {
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(FEATURES, true)
        .epoch_interruption(true)
        .max_wasm_stack(stack_bytes)
        .async_stack_size(stack_bytes)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false);
    config
}

fn tick(engines: &[Engine]) {
    let mut idle_ticks = 0;
    loop {
        thread::sleep(TICK);
        engines.iter().for_each(Engine::increment_epoch);
        idle_ticks = if RUNNING_CALLS.load(SeqCst) == 0 { idle_ticks + 1 } else { 0 };
        if idle_ticks == IDLE_TICKS_BEFORE_SLEEP {
            // A call that starts now either is seen here or sees the flag.
            TICKER_ASLEEP.store(true, SeqCst);
            if RUNNING_CALLS.load(SeqCst) == 0 {
                thread::park();
            }
            TICKER_ASLEEP.store(false, SeqCst);
            idle_ticks = 0;
        }
    }
}

/// Keeps the ticker running.
pub(super) struct Ticking(());

impl Engines {
    pub fn keep_ticking(&self) -> Ticking {
        RUNNING_CALLS.fetch_add(1, SeqCst);
        if TICKER_ASLEEP.load(SeqCst) {
            self.ticker.unpark();
        }
        Ticking(())
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        RUNNING_CALLS.fetch_sub(1, SeqCst);
    }
}
