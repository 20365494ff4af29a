//! Settings and start-up for the whole process.

use std::ffi::{CString, c_char, c_void};
use std::io::Write;
use std::sync::{LazyLock, PoisonError, RwLock};

use p3::host::Trace;
use p3::manifest::Manifest;
use p3::process::Settings;

use crate::abi::boundary::{ignore_panic, status};
use crate::abi::error::{c_string, p3_error, p3_status};
use crate::abi::sized::{SizedStruct, read_sized};

/// P3_LOG_ERROR or P3_LOG_WARNING.
pub type p3_log_level = i32;
/// A fault of the game, such as an observation that does not fit the manifest.
pub const P3_LOG_ERROR: p3_log_level = 1;
/// A policy failed a call, or something is not as the game probably intends.
pub const P3_LOG_WARNING: p3_log_level = 2;

/// As a worker count: one for each core, which is what applies until p3_configure is called.
pub const P3_WORKERS_PER_CORE: i32 = -1;

/// Settings for the whole process.
#[repr(C)]
pub struct p3_config {
    /// sizeof(p3_config).
    pub struct_size: u32,
    /// Threads for policy calls, at most 256. A series gets as many, loads and practice each half as many,
    /// and compiling hot JS a quarter. With 0, policies run only on the thread that calls the library, so a
    /// load or a practice call can hold up a step for its whole budget. Hot JS is then compiled only with
    /// fuel, on that thread. One more thread always times the budgets, and each kind has one spare,
    /// so that no owner waits for another.
    pub workers: i32,
    /// The most bytes that all policies together may come to use. Each counts with its worst case from
    /// the start, and a load that does not fit is P3_HOST_ERROR. With 0, what they really use is capped
    /// at half of the machine's or the container's memory.
    pub memory_cap: u64,
    /// Receives one line at a time. Without it, a match's first fault of the game on each channel
    /// goes to stderr.
    pub log:
        Option<unsafe extern "C" fn(user: *mut c_void, level: p3_log_level, line: *const c_char)>,
    /// Passed to `log`.
    pub log_user: *mut c_void,
    /// Installs no signal handlers, and checks each memory access in code instead. That is slower, and
    /// turns off wasmtime's Spectre mitigations. It cannot change after the first load or warm-up.
    pub no_signal_handlers: bool,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag, pointer or optional
// callback.
unsafe impl SizedStruct for p3_config {}

#[derive(Clone, Copy)]
struct Logger {
    log: unsafe extern "C" fn(*mut c_void, p3_log_level, *const c_char),
    user: *mut c_void,
}

// SAFETY: the header says that the callback runs on whichever thread calls the library.
unsafe impl Send for Logger {}
// SAFETY: sharing a logger only copies its pointers, and the game's callback may run on any thread.
unsafe impl Sync for Logger {}

static LOGGER: RwLock<Option<Logger>> = RwLock::new(None);

/// Gives a trace to the game's log callback. Without one, a new fault of the game goes to stderr.
pub(crate) fn log(trace: &Trace, manifest: &Manifest) {
    let logger = *LOGGER.read().unwrap_or_else(PoisonError::into_inner);
    let level = match trace {
        Trace::Rejected { .. } => return,
        Trace::PolicyError { .. } | Trace::Warning { .. } => P3_LOG_WARNING,
        _ => P3_LOG_ERROR,
    };
    if let Some(Logger { log, user }) = logger {
        let line = c_string(trace.message(manifest));
        // SAFETY: the game gave this callback and its `user` to `p3_configure`, and keeps them
        // valid until it replaces them. `line` outlives the call.
        unsafe { log(user, level, line.as_ptr()) };
    } else if trace.is_new_game_fault() {
        // `eprintln!` would panic if the game has closed stderr.
        _ = writeln!(
            std::io::stderr(),
            "playerthree: {}",
            trace.message(manifest)
        );
    }
}

/// The library's version, such as "0.1.0". It is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn p3_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Names all that decides a policy's results and its fuel. Peers with equal ids stay in step.
/// It is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn p3_engine_id() -> *const c_char {
    static ID: LazyLock<CString> = LazyLock::new(|| c_string(p3::sandbox::engine_id().to_owned()));
    ID.as_ptr()
}

/// Replaces the settings, for work started later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_configure(
    config: *const p3_config,
    err: *mut *mut p3_error,
) -> p3_status {
    let configure = || {
        // SAFETY: `config` is NULL or has as many bytes as its `struct_size` says.
        let config = unsafe { read_sized(config, "config") }?;
        let settings = Settings {
            workers: (config.workers != P3_WORKERS_PER_CORE).then_some(config.workers as usize),
            memory_cap: (config.memory_cap != 0).then_some(config.memory_cap),
            no_signal_handlers: config.no_signal_handlers,
        };
        p3::process::configure(settings).map_err(p3_error::invalid)?;
        let logger = config.log.map(|log| Logger {
            log,
            user: config.log_user,
        });
        *LOGGER.write().unwrap_or_else(PoisonError::into_inner) = logger;
        Ok(())
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, configure) }
}

/// From now on, no thread that can run your code is moved to the library's stack. It waits while a
/// thread of the library does that work. A garbage collector that scans the stacks of running threads
/// needs this, as Boehm's in Unity does. Call it before anything else.
#[unsafe(no_mangle)]
pub extern "C" fn p3_never_switch_stacks() {
    p3::process::never_switch_stacks();
}

/// Does the start-up work that the first load would otherwise do: it loads the JS engine and starts
/// the threads. Call it after p3_configure. Once a host with fuel has been made, it does all that
/// p3_warm_up_for_fuel does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_warm_up(err: *mut *mut p3_error) -> p3_status {
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, || Ok(p3::sandbox::warm_up()?)) }
}

/// As p3_warm_up, for a game whose JS policies run with fuel. Their engine is compiled here, which
/// takes seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_warm_up_for_fuel(err: *mut *mut p3_error) -> p3_status {
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, || Ok(p3::sandbox::warm_up_for_fuel()?)) }
}

/// Waits for queued work, and ends the threads that all policies share. Later use starts them again.
/// A host's and an endpoint's own threads end when they are freed.
#[unsafe(no_mangle)]
pub extern "C" fn p3_shutdown() {
    ignore_panic(p3::sandbox::shut_down);
}
