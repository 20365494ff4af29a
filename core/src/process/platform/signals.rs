//! Keeps a policy's traps going to wasmtime when the game installs a crash handler after it.
//!
//! Wasmtime installs its handlers once. We keep a relay in front, which gives a policy's faults to
//! wasmtime and all others to the handler that it displaced, as the kernel would have. Each relay is a
//! function of its own, so a handler that chains to the one before it never comes back to itself.
//!
//! The first relay is installed before wasmtime's handler. So wasmtime hands a fault that is not a
//! policy's back to a relay, and it can go on to the game's newest handler.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::{transmute, zeroed};
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};
use std::sync::{Mutex, Once, OnceLock, PoisonError};

use libc::{sigaction, siginfo_t, sigset_t};

type SignalHandler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// The signals that wasmtime handles.
const SIGNALS: &[c_int] = &[
    libc::SIGSEGV,
    libc::SIGILL,
    #[cfg(target_arch = "x86_64")]
    libc::SIGFPE,
];
const LEVELS: usize = 8;
/// Two for each level: relay `n` belongs to level `n / 2`.
#[rustfmt::skip]
static RELAYS: [SignalHandler; 2 * LEVELS] = [
    relay::<0>, relay::<1>, relay::<2>, relay::<3>, relay::<4>, relay::<5>, relay::<6>, relay::<7>,
    relay::<8>, relay::<9>, relay::<10>, relay::<11>, relay::<12>, relay::<13>, relay::<14>, relay::<15>,
];
const NO_RELAY: usize = usize::MAX;

/// The handlers of one signal, oldest first.
struct Chain {
    /// The relay that was last seen in front.
    front: AtomicUsize,
    levels: [Level; LEVELS],
}

/// A handler that we displaced. If it installs itself again, it may save its own relay as the one to
/// chain to. So the level's two relays then swap, and the saved one leads further down.
struct Level {
    handler: AtomicUsize,
    flags: AtomicI32,
    /// The relay that leads to `handler`.
    relay: AtomicUsize,
    /// Where the other relay leads.
    below: AtomicUsize,
}

static CHAINS: [Chain; SIGNALS.len()] = [const { Chain::new() }; _];
/// Wasmtime has one handler for all of the signals.
static WASMTIME: OnceLock<sigaction> = OnceLock::new();

thread_local! {
    static RUNS_POLICY: Cell<bool> = const { Cell::new(false) };
    /// The fault that wasmtime is looking at. It is cleared if wasmtime hands it back.
    static OFFERED: Cell<*mut siginfo_t> = const { Cell::new(null_mut()) };
}

/// Call it right before making an engine that uses signals.
pub(crate) fn note_game_handlers() {
    static NOTED: Once = Once::new();
    NOTED.call_once(|| {
        for (chain, signal) in CHAINS.iter().zip(SIGNALS) {
            let mut action = action_of(*signal);
            action.sa_sigaction = chain.relay_to(&action);
            action.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER | libc::SA_ONSTACK;
            // SAFETY: a relay takes the three arguments that SA_SIGINFO asks for, and our code is pinned.
            unsafe { sigaction(*signal, &action, null_mut()) };
        }
    });
}

/// Call it right after making an engine that uses signals.
pub(crate) fn note_wasmtime_handlers() {
    keep_relays_in_front(WASMTIME.get_or_init(|| action_of(libc::SIGSEGV)));
}

fn keep_relays_in_front(wasmtime: &sigaction) {
    for (index, chain) in CHAINS.iter().enumerate() {
        let front = action_of(SIGNALS[index]);
        // A relay that was put back through `signal()` has lost its flags.
        if !chain.is_relay(&front) || front.sa_flags & wasmtime.sa_flags != wasmtime.sa_flags {
            take_front(index, wasmtime);
        }
    }
}

#[cold]
fn take_front(index: usize, wasmtime: &sigaction) {
    static CHANGING: Mutex<()> = Mutex::new(());
    let _changing = CHANGING.lock().unwrap_or_else(PoisonError::into_inner);
    let chain = &CHAINS[index];
    let front = action_of(SIGNALS[index]);
    let handler = if chain.is_relay(&front) {
        front.sa_sigaction
    } else if front.sa_sigaction == wasmtime.sa_sigaction {
        RELAYS[chain.front.load(SeqCst)] as usize
    } else {
        chain.relay_to(&front)
    };
    // SAFETY: the handler takes the three arguments that wasmtime's flags ask for, and our code is pinned.
    unsafe {
        sigaction(
            SIGNALS[index],
            &sigaction {
                sa_sigaction: handler,
                ..*wasmtime
            },
            null_mut(),
        )
    };
}

/// While it lives, a fault of this thread goes to wasmtime first.
pub(crate) struct TrapsGoToWasmtime {
    /// The thread's signal mask, if we had to change it.
    mask: Option<sigset_t>,
}

impl TrapsGoToWasmtime {
    pub fn enter() -> Self {
        let Some(wasmtime) = WASMTIME.get() else {
            return Self { mask: None };
        };
        keep_relays_in_front(wasmtime);
        RUNS_POLICY.set(true);
        Self {
            mask: unblock_signals(),
        }
    }
}

impl Drop for TrapsGoToWasmtime {
    fn drop(&mut self) {
        RUNS_POLICY.set(false);
        if let Some(mask) = &self.mask {
            // SAFETY: the mask is the one that this thread had.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, mask, null_mut()) };
        }
    }
}

/// Job systems often block every signal, and a fault whose signal is blocked kills the process.
fn unblock_signals() -> Option<sigset_t> {
    // SAFETY: the sets are plain data, and the pointers are to locals.
    unsafe {
        let mut needed = zeroed();
        let mut before = zeroed();
        for signal in SIGNALS {
            libc::sigaddset(&mut needed, *signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &needed, &mut before);
        SIGNALS
            .iter()
            .any(|signal| libc::sigismember(&before, *signal) == 1)
            .then_some(before)
    }
}

fn action_of(signal: c_int) -> sigaction {
    // SAFETY: the struct is plain data, and this call only reads the action.
    unsafe {
        let mut action = zeroed();
        sigaction(signal, null(), &mut action);
        action
    }
}

impl Chain {
    const fn new() -> Self {
        let levels = [const {
            Level {
                handler: AtomicUsize::new(libc::SIG_DFL),
                flags: AtomicI32::new(0),
                relay: AtomicUsize::new(0),
                below: AtomicUsize::new(libc::SIG_DFL),
            }
        }; _];
        Self {
            front: AtomicUsize::new(NO_RELAY),
            levels,
        }
    }

    /// Whether `front` is a relay, which is then remembered.
    fn is_relay(&self, front: &sigaction) -> bool {
        let Some(relay) = RELAYS
            .iter()
            .position(|relay| *relay as usize == front.sa_sigaction)
        else {
            return false;
        };
        if self.front.load(SeqCst) != relay {
            self.front.store(relay, SeqCst);
        }
        true
    }

    /// A handler that installs itself again keeps its level. With none left, the last is taken over.
    fn relay_to(&self, displaced: &sigaction) -> usize {
        let front = self.front.load(SeqCst);
        let depth = if front == NO_RELAY { 0 } else { front / 2 + 1 };
        let known = self.levels[..depth]
            .iter()
            .position(|level| level.handler.load(SeqCst) == displaced.sa_sigaction);
        let index = known.unwrap_or(depth.min(LEVELS - 1));
        let level = &self.levels[index];
        if index == depth && front != NO_RELAY {
            level.below.store(RELAYS[front] as usize, SeqCst);
        }
        let saved = if front / 2 == index {
            front
        } else {
            level.relay.load(SeqCst)
        };
        let relay = 2 * index + (saved + 1) % 2;
        level.handler.store(displaced.sa_sigaction, SeqCst);
        level.flags.store(displaced.sa_flags, SeqCst);
        level.relay.store(relay, SeqCst);
        self.front.store(relay, SeqCst);
        RELAYS[relay] as usize
    }

    /// The handler that `relay` leads to, and its flags.
    fn behind(&self, relay: usize) -> (usize, c_int) {
        let level = &self.levels[relay / 2];
        if level.relay.load(SeqCst) == relay {
            (level.handler.load(SeqCst), level.flags.load(SeqCst))
        } else {
            (level.below.load(SeqCst), libc::SA_SIGINFO)
        }
    }
}

/// Whether wasmtime took the fault for a policy's trap. A fault in host code during a call is not one.
///
/// # Safety
/// The arguments are those that the kernel gave to a signal handler.
unsafe fn wasmtime_takes(signal: c_int, info: *mut siginfo_t, context: *mut c_void) -> bool {
    let Some(wasmtime) = WASMTIME.get().filter(|_| RUNS_POLICY.get()) else {
        return false;
    };
    OFFERED.set(info);
    // SAFETY: wasmtime installs its handler with SA_SIGINFO, so it takes these arguments.
    unsafe {
        let handler = transmute::<usize, SignalHandler>(wasmtime.sa_sigaction);
        handler(signal, info, context);
    }
    !OFFERED.replace(null_mut()).is_null()
}

/// Gives a policy's fault to wasmtime, and any other signal to the handler that relay `INDEX` displaced.
///
/// # Safety
/// The arguments are those that a signal handler was given. `info` may be null.
unsafe extern "C" fn relay<const INDEX: usize>(
    signal: c_int,
    info: *mut siginfo_t,
    context: *mut c_void,
) {
    let is_handed_back = !info.is_null() && OFFERED.get() == info;
    if is_handed_back {
        OFFERED.set(null_mut());
        return;
    }
    let Some(chain) = SIGNALS.iter().position(|known| *known == signal) else {
        return;
    };
    // SAFETY: the kernel gave `info`, and each handler is called in the form that its flags name.
    unsafe {
        let was_sent = !info.is_null() && (*info).si_code <= 0;
        if !was_sent && !info.is_null() && wasmtime_takes(signal, info, context) {
            return;
        }
        let (handler, flags) = CHAINS[chain].behind(INDEX);
        if handler == libc::SIG_IGN && was_sent {
            return;
        } else if handler == libc::SIG_DFL || handler == libc::SIG_IGN {
            // A fault comes again when we return, and then ends the process at the right instruction.
            libc::signal(signal, libc::SIG_DFL);
            if was_sent {
                libc::raise(signal);
            }
            return;
        } else if flags & libc::SA_RESETHAND != 0 {
            libc::signal(signal, libc::SIG_DFL);
        }
        if flags & libc::SA_SIGINFO == 0 {
            transmute::<usize, extern "C" fn(c_int)>(handler)(signal);
        } else {
            transmute::<usize, SignalHandler>(handler)(signal, info, context);
        }
    }
}
