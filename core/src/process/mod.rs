//! What all policies of one process share: threads, stacks, address space and memory.

mod address_space;
mod fair_queue;
mod helpers;
mod memory;
mod memory_use;
pub(crate) mod platform;
mod pool;
mod spin;
pub(crate) mod stack;
mod task;
pub(crate) mod traps;

pub(crate) use address_space::AddressSpace;
pub(crate) use fair_queue::OwnerId;
pub(crate) use helpers::join_helpers;
pub(crate) use memory::CapReservation;
pub(crate) use memory_use::{MemoryUse, default_cap_is_nearly_full};
pub use pool::Lane;
pub(crate) use pool::join_workers;
pub use stack::never_switch_stacks;
pub(crate) use task::Work;
pub use task::{Task, Waker};

/// Settings for the whole process. They apply to work started later.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Threads for policy calls, and as many for a series; loads and practice each get half as many, and compiling hot JS a quarter.
    /// Each of the five has one spare, so that no owner waits for another. With 0, everything runs on the
    /// calling thread, and hot JS is compiled only with fuel.
    /// The default is one per core.
    pub workers: Option<usize>,
    /// The most memory that all instances together may come to use. An instance counts with its
    /// worst case from the start, so that one policy can never starve another. Without it, what they
    /// really use is capped at half of the machine's or the container's memory.
    pub memory_cap: Option<u64>,
    /// Installs no signal handlers, and checks each memory access in code instead. That is slower, and
    /// turns off wasmtime's Spectre mitigations. It cannot change after the first load or warm-up.
    pub no_signal_handlers: bool,
}

/// The most workers that [`Settings`] may ask for.
pub const MAX_WORKERS: usize = 256;

/// Applies `settings`, or names the one that is out of range.
pub fn configure(settings: Settings) -> Result<(), String> {
    if settings
        .workers
        .is_some_and(|workers| workers > MAX_WORKERS)
    {
        return Err(format!("workers must be at most {MAX_WORKERS}"));
    }
    traps::choose(!settings.no_signal_handlers)?;
    pool::set_workers(settings.workers);
    memory::set_cap(settings.memory_cap);
    Ok(())
}
