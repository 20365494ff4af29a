//! The one thread that makes running code check its budget. It sleeps while nothing runs.

use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::increment_epochs;

const TICK: Duration = Duration::from_millis(1);
/// While a policy is profiled, since each tick gives one sample.
const SAMPLING_TICK: Duration = Duration::from_micros(100);
/// A tick that took longer is taken for a pause of the whole process, as in a debugger.
const LONGEST_TICK: Duration = Duration::from_millis(25);
/// The ticker stays up between calls that follow each other closely, since waking it costs more.
const IDLE_TIME_BEFORE_SLEEP: Duration = Duration::from_millis(8);

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);
static PROFILERS: AtomicUsize = AtomicUsize::new(0);
static IS_AWAKE: AtomicBool = AtomicBool::new(false);
static TICKED_NANOS: AtomicU64 = AtomicU64::new(0);
static TICKER: Mutex<TickerThread> = Mutex::new(TickerThread {
    thread: None,
    is_alive: false,
    is_stopping: false,
});
static WAKE: Condvar = Condvar::new();

struct TickerThread {
    thread: Option<JoinHandle<()>>,
    is_alive: bool,
    is_stopping: bool,
}

/// A wall clock that runs while calls do, and stands still while the process is paused.
pub(in crate::sandbox) fn unpaused_time() -> Duration {
    Duration::from_nanos(TICKED_NANOS.load(Relaxed))
}

/// The time from one tick to the next.
pub(in crate::sandbox) fn period() -> Duration {
    if PROFILERS.load(Relaxed) > 0 {
        SAMPLING_TICK
    } else {
        TICK
    }
}

/// Makes the ticks follow each other closely, for as long as it lives.
pub(in crate::sandbox) struct Sampling(());

impl Sampling {
    pub fn start() -> Self {
        PROFILERS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Sampling {
    fn drop(&mut self) {
        PROFILERS.fetch_sub(1, Relaxed);
    }
}

/// Keeps the ticker running.
pub(in crate::sandbox) struct Ticking(());

pub(in crate::sandbox) fn keep_ticking() -> io::Result<Ticking> {
    RUNNING_CALLS.fetch_add(1, SeqCst);
    let ticking = Ticking(());
    if !IS_AWAKE.load(SeqCst) {
        let mut ticker = TICKER.lock();
        if !ticker.is_alive {
            let thread = thread::Builder::new()
                .name("playerthree-tick".into())
                .spawn(tick)?;
            *ticker = TickerThread {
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
pub(in crate::sandbox) fn stop() {
    let mut ticker = TICKER.lock();
    ticker.is_stopping = true;
    let thread = ticker.thread.take();
    drop(ticker);
    WAKE.notify_one();
    if let Some(thread) = thread {
        _ = thread.join();
    }
}

fn tick() {
    let is_idle = || RUNNING_CALLS.load(SeqCst) == 0;
    loop {
        IS_AWAKE.store(true, SeqCst);
        let mut idle_time = Duration::ZERO;
        while idle_time < IDLE_TIME_BEFORE_SLEEP {
            let start = Instant::now();
            thread::sleep(period());
            TICKED_NANOS.fetch_add(start.elapsed().min(LONGEST_TICK).as_nanos() as u64, Relaxed);
            increment_epochs();
            idle_time = if is_idle() {
                idle_time + period()
            } else {
                Duration::ZERO
            };
            if !idle_time.is_zero() && TICKER.lock().is_stopping {
                break;
            }
        }
        let mut ticker = TICKER.lock();
        // A call that starts now is either counted below, or sees this flag and wakes the thread.
        IS_AWAKE.store(false, SeqCst);
        if is_idle() && !ticker.is_stopping {
            WAKE.wait(&mut ticker);
        }
        if is_idle() && ticker.is_stopping {
            ticker.is_alive = false;
            return;
        }
    }
}
