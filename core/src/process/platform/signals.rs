//! Keeps a policy's traps going to wasmtime when the game installs a crash handler after it.
//!
//! Wasmtime installs its handlers once. When another has taken the front, we put a relay before it,
//! which gives a policy's faults to wasmtime and all others to the handler that it displaced. Each
//! relay is a function of its own, so a handler that chains to the one before it never comes back to itself.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::{transmute, zeroed};
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};
use std::sync::{Mutex, OnceLock, PoisonError};

use libc::{sigaction, siginfo_t, sigset_t};

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// Those that wasmtime handles.
const SIGNALS: &[c_int] = &[
    libc::SIGSEGV,
    libc::SIGILL,
    #[cfg(target_arch = "x86_64")]
    libc::SIGFPE,
];
const RELAYS: [Handler; 8] =
    [relay::<0>, relay::<1>, relay::<2>, relay::<3>, relay::<4>, relay::<5>, relay::<6>, relay::<7>];

struct Chain {
    /// How many relays were in the chain when one of ours was last seen in front.
    depth: AtomicUsize,
    /// For each relay, the handler that it displaced, and that handler's flags.
    displaced: [(AtomicUsize, AtomicI32); RELAYS.len()],
}

static CHAINS: [Chain; SIGNALS.len()] = [const {
    Chain { depth: AtomicUsize::new(0), displaced: [const { (AtomicUsize::new(0), AtomicI32::new(0)) }; _] }
}; _];
/// Wasmtime has one handler for all of the signals.
static WASMTIME: OnceLock<sigaction> = OnceLock::new();

thread_local! {
    static RUNS_POLICY: Cell<bool> = const { Cell::new(false) };
}

/// Call it right after making an engine that uses signals.
pub(crate) fn note_wasmtime_handlers() {
    WASMTIME.get_or_init(|| action_of(libc::SIGSEGV));
}

/// While it lives, a fault of this thread goes to wasmtime first.
pub(crate) struct TrapsGoToWasmtime {
    /// The thread's signal mask, if we had to change it.
    mask: Option<sigset_t>,
}

impl TrapsGoToWasmtime {
    pub fn enter() -> Self {
        let Some(wasmtime) = WASMTIME.get() else { return Self { mask: None } };
        for (signal, chain) in SIGNALS.iter().zip(&CHAINS) {
            if !chain.leads(&action_of(*signal), wasmtime) {
                chain.take_front(*signal, wasmtime);
            }
        }
        RUNS_POLICY.set(true);
        Self { mask: unblock_signals() }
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
        let (mut needed, mut before) = (zeroed(), zeroed());
        SIGNALS.iter().for_each(|signal| _ = libc::sigaddset(&mut needed, *signal));
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &needed, &mut before);
        SIGNALS.iter().any(|signal| libc::sigismember(&before, *signal) == 1).then_some(before)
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
    /// Whether `front` is wasmtime's or a relay. One put back through `signal()` has lost its flags.
    fn leads(&self, front: &sigaction, wasmtime: &sigaction) -> bool {
        let mut ours = std::iter::once(wasmtime.sa_sigaction).chain(RELAYS.map(|relay| relay as usize));
        let Some(depth) = ours.position(|handler| handler == front.sa_sigaction) else { return false };
        if self.depth.load(SeqCst) != depth {
            self.depth.store(depth, SeqCst);
        }
        front.sa_flags & wasmtime.sa_flags == wasmtime.sa_flags
    }

    #[cold]
    fn take_front(&self, signal: c_int, wasmtime: &sigaction) {
        static CHANGING: Mutex<()> = Mutex::new(());
        let _changing = CHANGING.lock().unwrap_or_else(PoisonError::into_inner);
        let front = action_of(signal);
        let is_ours = self.leads(&sigaction { sa_flags: wasmtime.sa_flags, ..front }, wasmtime);
        let handler = if is_ours { front.sa_sigaction } else { self.relay_to(&front) as usize };
        // SAFETY: the handler takes the three arguments that wasmtime's flags ask for, and our code is pinned.
        unsafe { sigaction(signal, &sigaction { sa_sigaction: handler, ..*wasmtime }, null_mut()) };
    }

    /// A handler that installs itself again keeps its relay. With none left, the last is taken over.
    fn relay_to(&self, front: &sigaction) -> Handler {
        let depth = self.depth.load(SeqCst);
        let known = self.displaced[..depth]
            .iter()
            .position(|(handler, _)| handler.load(SeqCst) == front.sa_sigaction);
        let index = known.unwrap_or(depth.min(RELAYS.len() - 1));
        self.displaced[index].0.store(front.sa_sigaction, SeqCst);
        self.displaced[index].1.store(front.sa_flags, SeqCst);
        self.depth.store(index + 1, SeqCst);
        RELAYS[index]
    }
}

extern "C" fn relay<const INDEX: usize>(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(chain) = SIGNALS.iter().position(|known| *known == signal) else { return };
    let (handler, flags) = &CHAINS[chain].displaced[INDEX];
    // SAFETY: the kernel gave `info`, and each handler is called in the form that its flags name.
    unsafe {
        let was_sent = !info.is_null() && (*info).si_code <= 0;
        let (handler, flags) = match WASMTIME.get() {
            Some(wasmtime) if RUNS_POLICY.get() && !was_sent => (wasmtime.sa_sigaction, wasmtime.sa_flags),
            _ => (handler.load(SeqCst), flags.load(SeqCst)),
        };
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
            transmute::<usize, Handler>(handler)(signal, info, context);
        }
    }
}
