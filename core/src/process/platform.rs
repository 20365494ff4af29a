//! The code that depends on the operating system or the processor.

use std::arch::asm;
use std::cell::Cell;
use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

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
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    let used = Duration::new(time.tv_sec as u64, time.tv_nsec as u32);
    LAST_READING.set(Some((now, used)));
    used
}

static FORKED: AtomicBool = AtomicBool::new(false);

/// Call it before starting a thread, so that [`threads_are_lost`] can tell.
pub(crate) fn watch_for_fork() {
    unsafe extern "C" {
        safe fn pthread_atfork(
            prepare: Option<extern "C" fn()>,
            parent: Option<extern "C" fn()>,
            child: Option<extern "C" fn()>,
        ) -> i32;
    }
    extern "C" fn in_child() {
        FORKED.store(true, Relaxed);
    }
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| _ = pthread_atfork(None, None, Some(in_child)));
}

/// Whether this process is a fork of one in which we had started threads. A child has none of them.
pub(crate) fn threads_are_lost() -> bool {
    FORKED.load(Relaxed)
}

/// Opens a file for writing that, if it is new, only its owner may read.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}

pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Makes the names in a directory durable.
pub(crate) fn sync_dir(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Holds the thread in IEEE floating-point mode. Engines often set flush-to-zero.
pub(crate) struct DefaultFloatMode {
    previous: Mode,
}

impl DefaultFloatMode {
    pub fn enter() -> Self {
        Self { previous: swap_mode(DEFAULT_MODE) }
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        swap_mode(self.previous);
    }
}

#[cfg(target_arch = "x86_64")]
type Mode = u32;
/// Round to nearest, denormals kept, every exception masked.
#[cfg(target_arch = "x86_64")]
const DEFAULT_MODE: Mode = 0x1f80;

#[cfg(target_arch = "x86_64")]
fn swap_mode(mode: Mode) -> Mode {
    let mut previous = 0;
    // SAFETY: both pointers are to locals, and `mode` is the default or one read from the register.
    unsafe {
        asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut previous, in(reg) &raw const mode, options(nostack))
    };
    previous
}

#[cfg(target_arch = "aarch64")]
type Mode = u64;
#[cfg(target_arch = "aarch64")]
const DEFAULT_MODE: Mode = 0;

#[cfg(target_arch = "aarch64")]
fn swap_mode(mode: Mode) -> Mode {
    let previous;
    // SAFETY: `mode` is the default or one read from the register.
    unsafe { asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) previous, in(reg) mode, options(nostack)) };
    previous
}
