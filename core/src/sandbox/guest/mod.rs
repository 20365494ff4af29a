//! One wasmtime store and its limits: budget, hang guard, memory cap and logs, for both runtimes.

mod budget;
mod footprint;
mod image;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use wasmtime::{
    AsContext, Caller, Engine, Extern, Memory, ResourceLimiter, Store, StoreContext, UpdateDeadline,
};

use budget::Budget;
pub(super) use budget::{Allowance, Spent};
pub(super) use footprint::{Admission, CodeFootprint, Footprint, Needs};
pub(super) use image::Image;

use super::engine::ticker::{self, keep_ticking};
use super::{PolicyCode, PolicyError};
use crate::limits::PolicyLimits;
use crate::process::platform::{TrapsGoToWasmtime, threads_are_lost};
use crate::process::stack;

const HAS_FUEL: &str = "limits with fuel choose an engine that counts it";
const COMPILER_ROOM_BYTES: usize = 256 << 20;

/// A failure, and whether the instance survives it.
pub(super) enum Failure {
    Usable(PolicyError),
    Fatal(PolicyError),
}

impl Failure {
    pub fn into_error(self) -> PolicyError {
        let (Self::Usable(error) | Self::Fatal(error)) = self;
        error
    }

    pub fn error_mut(&mut self) -> &mut PolicyError {
        let (Self::Usable(error) | Self::Fatal(error)) = self;
        error
    }
}

/// What the last load or call has left, from which its author's error is made.
#[derive(Default)]
pub(super) struct Evidence {
    /// The last line that was logged while loading.
    pub last_line: Option<String>,
    /// For a wasm policy that was stopped: the functions that were running, the innermost first.
    pub wasm_functions: Vec<u32>,
    /// How often a JS policy has asked for the time.
    pub clock_reads: u32,
    /// The first rejected promise that nothing has handled.
    pub rejection: Option<PolicyError>,
}

pub(super) struct GuestState {
    budget: Budget,
    pub counts_fuel: bool,
    pub logs: Vec<String>,
    /// Zero while loading, when lines are discarded.
    pub max_log_lines: usize,
    max_log_line_bytes: usize,
    pub evidence: Evidence,
    pub max_memory_bytes: u64,
    pub footprint: Footprint,
    /// Empty until the instance is made.
    pub memories: Vec<Memory>,
}

pub(super) type GuestStore = Store<GuestState>;

/// A store whose memories may each grow to `max_memory_bytes`.
pub(super) fn new_store(
    engine: &Engine,
    limits: &PolicyLimits,
    max_memory_bytes: u64,
    footprint: Footprint,
) -> Result<GuestStore, PolicyError> {
    let state = GuestState {
        budget: Budget::starting_now(Allowance::Unlimited),
        counts_fuel: limits.fuel.is_some(),
        logs: Vec::new(),
        max_log_lines: 0,
        max_log_line_bytes: limits.max_log_line_bytes as usize,
        evidence: Evidence::default(),
        max_memory_bytes,
        footprint,
        memories: Vec::new(),
    };
    let mut store = Store::try_new(engine, state).map_err(PolicyError::host)?;
    store.limiter(|state| state);
    store.epoch_deadline_callback(|store| check_limits(store.as_context()));
    Ok(store)
}

/// Running code calls this at each tick.
pub(super) fn check_limits(
    store: StoreContext<'_, GuestState>,
) -> wasmtime::Result<UpdateDeadline> {
    store.data().budget.check_while_running()?;
    count_memory(store, ticker::period())?;
    Ok(UpdateDeadline::Continue(1))
}

/// Code can touch pages without growing its memory, so they are counted at each tick and after each call.
fn count_memory(store: StoreContext<'_, GuestState>, ran: Duration) -> Result<(), PolicyError> {
    let GuestState {
        footprint,
        memories,
        ..
    } = store.data();
    if memories.is_empty() {
        return Ok(());
    }
    footprint.count(memories.iter().map(|memory| memory.data(&store)), ran)
}

impl ResourceLimiter for GuestState {
    fn memory_growing(
        &mut self,
        _: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired
            <= maximum
                .unwrap_or(usize::MAX)
                .min(self.max_memory_bytes as usize))
    }

    /// Growth that was allowed can only fail for the host's reasons.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(PolicyError::host(error).into())
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        // The static rules bound every table.
        Ok(true)
    }
}

/// Runs `work` on our own stack, and turns a panic into a host error.
pub(super) fn isolated<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, PolicyError> {
    if threads_are_lost() {
        return Err(PolicyError::host(
            "no budget can be enforced after a fork: fork before the first load or warm-up",
        ));
    }
    catch_unwind(AssertUnwindSafe(|| stack::run(work)))
        .map_err(|panic| PolicyError::host(crate::panic_message(&*panic)))?
        .map_err(PolicyError::host)
}

/// The compiler aborts when an allocation fails. An instance needs more address space than this anyway.
pub(super) fn require_room_to_compile() -> wasmtime::Result<()> {
    std::hint::black_box(&mut Vec::<u8>::new())
        .try_reserve_exact(COMPILER_ROOM_BYTES)
        .map_err(|_| wasmtime::format_err!("too little address space is left to compile a policy"))
}

/// Runs guest code within `allowance`. Work that ends over it is a timeout too.
pub(super) fn metered<T>(
    store: &mut GuestStore,
    allowance: Allowance,
    work: impl FnOnce(&mut GuestStore) -> Result<T, Failure>,
) -> (Result<T, Failure>, Spent) {
    let _ticking = match keep_ticking() {
        Ok(ticking) => ticking,
        Err(error) => {
            return (
                Err(Failure::Fatal(PolicyError::host(error))),
                Spent::default(),
            );
        }
    };
    let _traps = TrapsGoToWasmtime::enter();
    let counts_fuel = store.data().counts_fuel;
    if counts_fuel {
        store.set_fuel(allowance.starting_fuel()).expect(HAS_FUEL);
    }
    let budget = Budget::starting_now(allowance);
    store.data_mut().budget = budget;
    store.set_epoch_deadline(1);
    let result = work(store);
    let spent = budget.spent(counts_fuel.then(|| store.get_fuel().expect(HAS_FUEL)));
    if matches!(result, Err(Failure::Fatal(_))) {
        return (result, spent);
    }
    match budget
        .check(spent)
        .and_then(|()| count_memory(store.as_context(), spent.cpu))
    {
        Ok(()) => (result, spent),
        Err(error) => (Err(Failure::Fatal(error)), spent),
    }
}

/// The part of `memory` that a guest's address and length name, if it lies inside.
pub(super) fn region(memory: &[u8], address: u32, len: usize) -> Option<Range<usize>> {
    let end = (address as usize).checked_add(len)?;
    (end <= memory.len()).then_some(address as usize..end)
}

/// The `log` import of both runtimes.
pub(super) fn log(
    mut caller: Caller<'_, GuestState>,
    address: u32,
    len: u32,
) -> wasmtime::Result<()> {
    let memory: Option<Memory> = caller.get_export("memory").and_then(Extern::into_memory);
    let (memory, state) = memory
        .ok_or(wasmtime::Trap::MemoryOutOfBounds)?
        .data_and_store_mut(&mut caller);
    let text =
        &memory[region(memory, address, len as usize).ok_or(wasmtime::Trap::MemoryOutOfBounds)?];
    if state.logs.len() < state.max_log_lines {
        state.logs.push(log_line(text, state.max_log_line_bytes));
    } else if state.max_log_lines == 0 {
        state.evidence.last_line = Some(log_line(text, state.max_log_line_bytes));
    }
    Ok(())
}

fn log_line(text: &[u8], max_bytes: usize) -> String {
    // Three more bytes complete any character that starts inside the limit.
    let line = String::from_utf8_lossy(&text[..text.len().min(max_bytes + 3)]);
    line[..line.floor_char_boundary(max_bytes)].into()
}

/// Tells apart what stopped guest code: one of our limits, a trap, or the host.
pub(super) fn stopped(
    error: wasmtime::Error,
    on_trap: impl FnOnce(wasmtime::Trap) -> Failure,
) -> Failure {
    match error.downcast_ref() {
        // `metered` replaces this with a fatal error that names the budget.
        Some(wasmtime::Trap::OutOfFuel) => {
            Failure::Usable(PolicyCode::Timeout.because("out of fuel"))
        }
        Some(trap) => on_trap(*trap),
        None => Failure::Fatal(error.downcast().unwrap_or_else(PolicyError::host)),
    }
}

pub(super) fn trap_text(trap: wasmtime::Trap) -> String {
    match trap {
        wasmtime::Trap::UnreachableCodeReached => "unreachable".into(),
        _ => trap.to_string().trim_start_matches("wasm trap: ").into(),
    }
}
