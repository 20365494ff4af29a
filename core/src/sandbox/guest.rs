//! One wasmtime store and its limits: budget, hang guard, memory cap and logs, for both runtimes.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use wasmtime::{Caller, Engine, Extern, Memory, ResourceLimiter, Store, UpdateDeadline};

use super::engines::Engines;
use super::{PolicyCode, PolicyError};
use crate::limits::PolicyLimits;
use crate::process::platform::{thread_cpu_time, threads_are_lost};
use crate::process::{Reservation, stack};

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
}

/// The time that a call or load took.
#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    pub cpu: Duration,
    pub wall: Duration,
}

#[derive(Clone, Copy)]
struct Budget {
    cpu: Duration,
    cpu_start: Duration,
    wall_start: Instant,
}

impl Budget {
    fn starting_now(cpu: Duration) -> Self {
        let now = Instant::now();
        Self { cpu, wall_start: now, cpu_start: thread_cpu_time(now) }
    }

    fn spent(&self) -> Spent {
        let now = Instant::now();
        let wall = now - self.wall_start;
        Spent { cpu: thread_cpu_time(now).saturating_sub(self.cpu_start).min(wall), wall }
    }

    fn check_cpu(&self, spent: Spent) -> Result<(), PolicyError> {
        if spent.cpu <= self.cpu {
            return Ok(());
        }
        Err(PolicyCode::Timeout
            .because(format_args!("over the budget of {} ms of CPU time", self.cpu.as_millis())))
    }

    fn check_while_running(&self) -> Result<(), PolicyError> {
        let (spent, guard) = (self.spent(), 4 * self.cpu + Duration::from_millis(100));
        self.check_cpu(spent)?;
        if spent.wall <= guard {
            return Ok(());
        }
        Err(PolicyCode::Timeout
            .because(format_args!("over the hang guard of {} ms of wall time", guard.as_millis())))
    }
}

pub(super) struct GuestState {
    budget: Budget,
    pub logs: Vec<String>,
    /// Zero while loading, when lines are discarded.
    pub max_log_lines: usize,
    max_log_line_bytes: usize,
    max_memory_bytes: usize,
    _reservation: Reservation,
}

pub(super) type GuestStore = Store<GuestState>;

/// A store whose memories may each grow to `max_memory_bytes`, which also counts against the total cap.
pub(super) fn new_store(
    engine: &Engine,
    limits: &PolicyLimits,
    max_memory_bytes: u64,
) -> Result<GuestStore, PolicyError> {
    let state = GuestState {
        budget: Budget::starting_now(Duration::ZERO),
        logs: Vec::new(),
        max_log_lines: 0,
        max_log_line_bytes: limits.max_log_line_bytes as usize,
        max_memory_bytes: max_memory_bytes as usize,
        _reservation: Reservation::new(max_memory_bytes).map_err(PolicyError::host)?,
    };
    let mut store = Store::try_new(engine, state).map_err(PolicyError::host)?;
    store.limiter(|state| state);
    store.epoch_deadline_callback(|store| {
        store.data().budget.check_while_running()?;
        Ok(UpdateDeadline::Continue(1))
    });
    Ok(store)
}

impl ResourceLimiter for GuestState {
    fn memory_growing(&mut self, _: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= maximum.unwrap_or(usize::MAX).min(self.max_memory_bytes))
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
pub(super) fn isolated<T>(work: impl FnOnce() -> T) -> Result<T, PolicyError> {
    if threads_are_lost() {
        return Err(PolicyError::host(
            "no budget can be enforced after a fork: fork before the first load or warm-up",
        ));
    }
    catch_unwind(AssertUnwindSafe(|| stack::run(work)))
        .map_err(|panic| PolicyError::host(crate::panic_message(&*panic)))?
        .map_err(PolicyError::host)
}

/// Runs guest code within `cpu` of this thread's time. Work that ends over budget is a timeout too.
pub(super) fn metered<T>(
    engines: &Engines,
    store: &mut GuestStore,
    cpu: Duration,
    work: impl FnOnce(&mut GuestStore) -> Result<T, Failure>,
) -> (Result<T, Failure>, Spent) {
    let _ticking = engines.keep_ticking();
    let budget = Budget::starting_now(cpu);
    store.data_mut().budget = budget;
    store.set_epoch_deadline(1);
    let result = work(store);
    let spent = budget.spent();
    match (result, budget.check_cpu(spent)) {
        (Ok(_) | Err(Failure::Usable(_)), Err(timeout)) => (Err(Failure::Fatal(timeout)), spent),
        (result, _) => (result, spent),
    }
}

/// The part of `memory` that a guest's address and length name, if it lies inside.
pub(super) fn region(memory: &[u8], address: u32, len: usize) -> Option<Range<usize>> {
    let end = (address as usize).checked_add(len)?;
    (end <= memory.len()).then_some(address as usize..end)
}

/// The `log` import of both runtimes.
pub(super) fn log(mut caller: Caller<'_, GuestState>, address: u32, len: u32) -> wasmtime::Result<()> {
    let memory: Option<Memory> = caller.get_export("memory").and_then(Extern::into_memory);
    let (memory, state) = memory.ok_or(wasmtime::Trap::MemoryOutOfBounds)?.data_and_store_mut(&mut caller);
    let text = &memory[region(memory, address, len as usize).ok_or(wasmtime::Trap::MemoryOutOfBounds)?];
    if state.logs.len() < state.max_log_lines {
        // Three more bytes complete any character that starts inside the limit.
        let line = String::from_utf8_lossy(&text[..text.len().min(state.max_log_line_bytes + 3)]);
        state.logs.push(line[..line.floor_char_boundary(state.max_log_line_bytes)].into());
    }
    Ok(())
}

/// Sorts what stopped guest code: one of our limits, a trap, or the host.
pub(super) fn stopped(error: wasmtime::Error, on_trap: fn(wasmtime::Trap) -> Failure) -> Failure {
    match error.downcast_ref() {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// A call that began `ago`, on a thread that has not run since.
    fn starved(ago: Duration) -> Result<(), PolicyError> {
        Budget { wall_start: Instant::now() - ago, ..Budget::starting_now(Duration::from_secs(1)) }
            .check_while_running()
    }

    #[test]
    fn time_off_the_cpu_counts_only_against_the_hang_guard() {
        assert_eq!(starved(Duration::from_millis(1500)), Ok(()));
        let guard = PolicyCode::Timeout.because("over the hang guard of 4100 ms of wall time");
        assert_eq!(starved(Duration::from_millis(4101)), Err(guard));
    }
}
