//! The one thread that makes running code check its budget. It sleeps while nothing runs.

use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::engines;

pub(super) const TICK: Duration = Duration::from_millis(1);
/// A tick that took longer is taken for a pause of the whole process, as in a debugger.
const LONGEST_TICK: Duration = Duration::from_millis(25);
/// The ticker stays up between calls that follow each other closely, since waking it costs more.
const IDLE_TICKS_BEFORE_SLEEP: u32 = 8;

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);
static IS_AWAKE: AtomicBool = AtomicBool::new(false);
static TICKED_NANOS: AtomicU64 = AtomicU64::new(0);
static LIFE: Mutex<Life> = Mutex::new(Life {
    thread: None,
    is_alive: false,
    is_stopping: false,
});
static WAKE: Condvar = Condvar::new();

struct Life {
    thread: Option<JoinHandle<()>>,
    is_alive: bool,
    is_stopping: bool,
}

/// A wall clock that runs while calls do, and stands still while the process is paused.
pub(super) fn unpaused_time() -> Duration {
    Duration::from_nanos(TICKED_NANOS.load(Relaxed))
}

/// Keeps the ticker running.
pub(super) struct Ticking(());

pub(super) fn keep_ticking() -> io::Result<Ticking> {
    RUNNING_CALLS.fetch_add(1, SeqCst);
    let ticking = Ticking(());
    if !IS_AWAKE.load(SeqCst) {
        let mut life = LIFE.lock();
        if !life.is_alive {
            let thread = thread::Builder::new()
                .name("playerthree-tick".into())
                .spawn(tick)?;
            *life = Life {
                thread: Some(thread),
                is_alive: true,
                is_stopping: false,
            };
        }
        WAKE.notify_one();
    }
    Ok(ticking)
}

impl Drop for Ticking {
    fn drop(&mut self) {
        RUNNING_CALLS.fetch_sub(1, SeqCst);
    }
}

/// Ends the thread at its first tick with no call running. The next call starts another.
pub(super) fn stop() {
    let mut life = LIFE.lock();
    life.is_stopping = true;
    let thread = life.thread.take();
    drop(life);
    WAKE.notify_one();
    _ = thread.map(JoinHandle::join);
}

fn tick() {
    let is_idle = || RUNNING_CALLS.load(SeqCst) == 0;
    loop {
        IS_AWAKE.store(true, SeqCst);
        let mut idle_ticks = 0;
        while idle_ticks < IDLE_TICKS_BEFORE_SLEEP {
            let start = Instant::now();
            thread::sleep(TICK);
            TICKED_NANOS.fetch_add(start.elapsed().min(LONGEST_TICK).as_nanos() as u64, Relaxed);
            engines::increment_epochs();
            idle_ticks = if is_idle() { idle_ticks + 1 } else { 0 };
            if idle_ticks > 0 && LIFE.lock().is_stopping {
                break;
            }
        }
        let mut life = LIFE.lock();
        // A call that starts now either is seen here or sees the flag.
        IS_AWAKE.store(false, SeqCst);
        if is_idle() && !life.is_stopping {
            WAKE.wait(&mut life);
        }
        if is_idle() && life.is_stopping {
            life.is_alive = false;
            return;
        }
    }
}
