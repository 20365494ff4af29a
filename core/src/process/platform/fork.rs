//! Knows which of our threads a fork has taken away. A child has only the thread that called `fork`.

use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use super::system;

/// How long a fork waits for busy threads. One that takes longer is waiting for its store, with no lock held.
const LONGEST_DELAY: Duration = Duration::from_millis(200);
const CHECK_PERIOD: Duration = Duration::from_micros(100);

/// The forks that lie between this process and the one that first used the library.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static HAS_SHARED_THREADS: AtomicBool = AtomicBool::new(false);
static HAS_LOST_SHARED_THREADS: AtomicBool = AtomicBool::new(false);
static FORKS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static BUSY_THREADS: AtomicUsize = AtomicUsize::new(0);

/// Call it before making an engine or starting a thread that all policies share. In the child of any
/// later fork, [`threads_are_lost`] is then true.
pub(crate) fn note_shared_threads() {
    watch_forks();
    HAS_SHARED_THREADS.store(true, SeqCst);
}

/// Whether this process is a fork of one in which policies had been used, and so cannot run any.
pub(crate) fn threads_are_lost() -> bool {
    HAS_LOST_SHARED_THREADS.load(SeqCst)
}

/// The process in which a host started a thread of its own. Policies can do without such a thread.
#[derive(Clone, Copy)]
pub(crate) struct ThreadOrigin {
    generation: usize,
}

impl ThreadOrigin {
    /// Call it before starting the thread.
    pub fn this_process() -> Self {
        watch_forks();
        Self {
            generation: GENERATION.load(SeqCst),
        }
    }

    /// Whether this process is a later fork, which lacks the thread.
    pub fn is_lost(self) -> bool {
        self.generation != GENERATION.load(SeqCst)
    }
}

/// A host's thread holds this while it works, so that no child inherits a lock that the thread has taken.
pub(crate) struct DelaysFork(());

impl DelaysFork {
    pub fn enter() -> Self {
        loop {
            // A fork that starts now either sees this count or is seen here.
            BUSY_THREADS.fetch_add(1, SeqCst);
            let busy = Self(());
            if FORKS_UNDER_WAY.load(SeqCst) == 0 {
                return busy;
            }
            drop(busy);
            thread::sleep(CHECK_PERIOD);
        }
    }
}

impl Drop for DelaysFork {
    fn drop(&mut self) {
        BUSY_THREADS.fetch_sub(1, SeqCst);
    }
}

/// Threads and handlers outlive a `dlclose`, so this also pins our code.
fn watch_forks() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        system::pin_module_of(in_child as *const _);
        system::around_fork(before_fork, in_parent, in_child);
    });
}

extern "C" fn before_fork() {
    FORKS_UNDER_WAY.fetch_add(1, SeqCst);
    // Such a child cannot run policies anyway, so a game that only starts another program need not wait.
    if HAS_SHARED_THREADS.load(SeqCst) {
        return;
    }
    let began = Instant::now();
    while BUSY_THREADS.load(SeqCst) > 0 && began.elapsed() < LONGEST_DELAY {
        thread::sleep(CHECK_PERIOD);
    }
}

extern "C" fn in_parent() {
    FORKS_UNDER_WAY.fetch_sub(1, SeqCst);
}

extern "C" fn in_child() {
    GENERATION.fetch_add(1, SeqCst);
    HAS_LOST_SHARED_THREADS.store(HAS_SHARED_THREADS.load(SeqCst), SeqCst);
    FORKS_UNDER_WAY.store(0, SeqCst);
    BUSY_THREADS.store(0, SeqCst);
}
