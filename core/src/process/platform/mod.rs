//! The code that depends on the operating system or the processor.
//!
//! It uses nothing else of this crate, so that `tests/platforms` can type-check it for other targets.

#[cfg_attr(target_os = "linux", path = "capacity/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "capacity/other.rs")]
pub(crate) mod capacity;
#[cfg_attr(unix, path = "clock/unix.rs")]
#[cfg_attr(windows, path = "clock/windows.rs")]
mod clock;
mod float;
mod fork;
#[cfg(all(unix, not(target_vendor = "apple")))]
mod signals;
#[allow(dead_code, reason = "the features mcp and postgres may be off")]
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::cell::Cell;
use std::time::{Duration, Instant};

pub(crate) use clock::cpu_time_error;
pub(crate) use float::DefaultFloatMode;
pub(crate) use fork::{DelaysFork, ThreadOrigin, note_shared_threads, threads_are_lost};
#[cfg(all(unix, not(target_vendor = "apple")))]
pub(crate) use signals::{TrapsGoToWasmtime, note_game_handlers, note_wasmtime_handlers};
#[allow(unused_imports, reason = "the features mcp and postgres may be off")]
pub(crate) use system::{USUAL_POSTGRES_HOST, make_room_for_sockets, spare_low_descriptors};
pub(crate) use system::{create_private_dir, create_private_file, sync_dir};

/// A limit that the system sets for the process.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    pub limit: u64,
    /// What the whole process has of it, where that is known.
    pub used: Option<u64>,
}

/// The most by which [`thread_cpu_time`] can be too high.
const CPU_TIME_TOLERANCE: Duration = Duration::from_micros(50);

/// The CPU time that the calling thread has used by `now`. Asking costs a system call, which is much
/// of a small policy's call, so just after a reading the thread is taken to have kept running.
pub(crate) fn thread_cpu_time(now: Instant) -> Duration {
    thread_local! {
        static LAST_READING: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
    }
    if let Some((read_at, used)) = LAST_READING.get()
        && now - read_at < CPU_TIME_TOLERANCE
    {
        return used + (now - read_at);
    }
    let used = clock::thread_cpu_time();
    LAST_READING.set(Some((now, used)));
    used
}

/// Mach ports and vectored handlers, which wasmtime uses here, come before any crash handler.
#[cfg(any(windows, target_vendor = "apple"))]
pub(crate) struct TrapsGoToWasmtime;

#[cfg(any(windows, target_vendor = "apple"))]
impl TrapsGoToWasmtime {
    pub fn enter() -> Self {
        Self
    }
}

#[cfg(any(windows, target_vendor = "apple"))]
pub(crate) fn note_game_handlers() {}

#[cfg(any(windows, target_vendor = "apple"))]
pub(crate) fn note_wasmtime_handlers() {}
