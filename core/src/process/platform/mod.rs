//! The code that depends on the operating system or the processor.
//!
//! It uses nothing else of this crate, so that `tests/platforms` can type-check it for other targets.

mod float;
#[cfg(all(unix, not(target_vendor = "apple")))]
mod signals;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub(crate) use float::DefaultFloatMode;
#[cfg(all(unix, not(target_vendor = "apple")))]
pub(crate) use signals::{TrapsGoToWasmtime, note_game_handlers, note_wasmtime_handlers};
pub(crate) use system::{create_private_dir, create_private_file, sync_dir};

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
    let used = system::thread_cpu_time();
    LAST_READING.set(Some((now, used)));
    used
}

static FORKED: AtomicBool = AtomicBool::new(false);

/// Call it before starting a thread or installing a handler. Both outlive a `dlclose`, so our code is
/// pinned; and threads do not outlive a fork, which [`threads_are_lost`] can then tell.
pub(crate) fn take_root() {
    extern "C" fn in_child() {
        FORKED.store(true, Relaxed);
    }
    static ROOTED: Once = Once::new();
    ROOTED.call_once(|| {
        system::pin_module_of(in_child as *const _);
        system::after_fork(in_child);
    });
}

/// Whether this process is a fork of one in which we had started threads. A child has none of them.
pub(crate) fn threads_are_lost() -> bool {
    FORKED.load(Relaxed)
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
