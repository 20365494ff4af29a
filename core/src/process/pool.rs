//! The bounded worker pool. Threads start when there is work for them.

use std::num::NonZero;
use std::sync::LazyLock;
use std::thread::{self, JoinHandle};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::fair_queue::{FairQueue, OwnerId};
use super::platform::{note_shared_threads, threads_are_lost};
use super::spin::spin_until;

type PoolJob = Box<dyn FnOnce() + Send>;

/// Loads, practice and compiles have threads of their own, so that none delays a tick.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
#[non_exhaustive]
pub enum Lane {
    /// Policy calls.
    Calls,
    /// Compiling, loading and probing.
    Loads,
    /// Practice runs.
    Practice,
    /// Compiling hot JS. Nothing depends on these jobs, so they may be dropped.
    Compiles,
    /// The games of a series that the game itself has started.
    Series,
}

struct Pool {
    name: &'static str,
    state: Mutex<PoolState>,
    work_arrived: Condvar,
}

#[derive(Default)]
struct PoolState {
    jobs: FairQueue<PoolJob>,
    threads: usize,
    idle: usize,
    max_threads: usize,
    handles: Vec<JoinHandle<()>>,
    /// How many callers wait for the threads to end.
    joining: usize,
}

impl PoolState {
    /// The jobs that may run at once. It is at least 1, so that a queue is finished after the workers
    /// have been set to none.
    fn job_limit(&self) -> usize {
        self.max_threads.max(1)
    }

    /// The queue lets one more job run when that keeps an owner from waiting for another.
    fn max_threads_with_spare(&self) -> usize {
        if self.max_threads == 0 {
            0
        } else {
            self.max_threads + 1
        }
    }
}

static POOLS: LazyLock<[Pool; 5]> = LazyLock::new(|| {
    let [calls, loads, practice, compiles, series] = thread_limits(None);
    [
        ("playerthree-call", calls),
        ("playerthree-load", loads),
        ("playerthree-spar", practice),
        ("playerthree-jit", compiles),
        ("playerthree-series", series),
    ]
    .map(|(name, max_threads)| Pool {
        name,
        state: Mutex::new(PoolState {
            max_threads,
            ..PoolState::default()
        }),
        work_arrived: Condvar::new(),
    })
});

fn thread_limits(workers: Option<usize>) -> [usize; 5] {
    let workers =
        workers.unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZero::get));
    [
        workers,
        workers.div_ceil(2),
        workers.div_ceil(2),
        workers.div_ceil(4),
        workers,
    ]
}

pub(super) fn set_workers(workers: Option<usize>) {
    for (pool, max_threads) in POOLS.iter().zip(thread_limits(workers)) {
        pool.state.lock().max_threads = max_threads;
        pool.work_arrived.notify_all();
    }
}

/// Lets the workers finish what is queued, apart from compiles, and ends them. Later work starts new ones.
pub(crate) fn join_workers() {
    // The calls that are still to run could queue more compiles, so none is taken until the end.
    let compiles = &POOLS[Lane::Compiles as usize].state;
    let mut state = compiles.lock();
    state.joining += 1;
    let cancelled = state.jobs.take_waiting();
    drop(state);
    drop(cancelled);
    // Practice hands calls to the first pool, so that one goes last.
    for pool in POOLS.iter().rev() {
        let mut state = pool.state.lock();
        state.joining += 1;
        let others = std::mem::take(&mut state.handles)
            .into_iter()
            .filter(|other| other.thread().id() != thread::current().id());
        pool.work_arrived.notify_all();
        MutexGuard::unlocked(&mut state, || {
            for other in others {
                _ = other.join();
            }
        });
        state.joining -= 1;
    }
    compiles.lock().joining -= 1;
}

impl Lane {
    /// Runs `job`, which must not panic, on a worker; with no worker, here and now.
    pub fn submit(self, job: impl FnOnce() + Send + 'static) {
        self.submit_for(OwnerId::default(), job);
    }

    /// As [`Self::submit`], in turn with the jobs of other owners.
    pub(crate) fn submit_for(self, owner: OwnerId, job: impl FnOnce() + Send + 'static) {
        if threads_are_lost() {
            return job();
        }
        let pool = &POOLS[self as usize];
        let mut state = pool.state.lock();
        if !pool.find_worker(&mut state, owner) {
            drop(state);
            return job();
        }
        state.jobs.push(owner, Box::new(job));
        drop(state);
        pool.work_arrived.notify_one();
    }

    /// As [`Self::submit_for`], but `job` is dropped if no worker can take it, or the workers are being ended.
    pub(crate) fn submit_if_possible(self, owner: OwnerId, job: impl FnOnce() + Send + 'static) {
        if threads_are_lost() {
            return;
        }
        let pool = &POOLS[self as usize];
        let mut state = pool.state.lock();
        if state.joining == 0 && pool.find_worker(&mut state, owner) {
            state.jobs.push(owner, Box::new(job));
            drop(state);
            pool.work_arrived.notify_one();
        }
    }

    /// How many jobs it runs at once, besides the spare one.
    pub(crate) fn workers(self) -> usize {
        POOLS[self as usize].state.lock().max_threads
    }

    pub(crate) fn has_workers(self) -> bool {
        self.workers() > 0
    }

    pub(crate) fn start_all_threads(self) {
        let pool = &POOLS[self as usize];
        let mut state = pool.state.lock();
        let most = state.max_threads;
        while pool.add_thread(&mut state, most) {}
    }
}

impl Pool {
    /// Starts a thread if one more job of `owner` needs it, and says whether the job would have a worker.
    fn find_worker(&'static self, state: &mut PoolState, owner: OwnerId) -> bool {
        if state.jobs.waiting() >= state.idle {
            let most = if state.jobs.has_other_than(owner) {
                state.max_threads_with_spare()
            } else {
                state.max_threads
            };
            self.add_thread(state, most);
        }
        state.threads > 0 && state.max_threads > 0
    }

    /// When the system refuses a thread, the work goes to those that exist, or to the caller.
    fn add_thread(&'static self, state: &mut PoolState, most: usize) -> bool {
        note_shared_threads();
        if state.threads >= most || state.joining > 0 {
            return false;
        }
        let Ok(handle) = thread::Builder::new()
            .name(self.name.into())
            .spawn(|| self.work())
        else {
            return false;
        };
        state.handles.retain(|handle| !handle.is_finished());
        state.handles.push(handle);
        state.threads += 1;
        true
    }

    fn work(&'static self) {
        // Maps this thread's sandbox stack now; a failure is reported by the call that needs it.
        let _ = super::stack::run(|| ());
        let mut state = self.state.lock();
        loop {
            let limit = state.job_limit();
            if let Some((owner, job)) = state.jobs.start(limit) {
                // The end of one job can let two start: its owner's next, and another owner's.
                if state.jobs.can_start(limit) {
                    if state.idle == 0 {
                        let most = state.max_threads_with_spare();
                        self.add_thread(&mut state, most);
                    }
                    self.work_arrived.notify_one();
                }
                MutexGuard::unlocked(&mut state, job);
                state.jobs.finish(owner);
                // Jobs come back to back: the calls of a round, the loads of a match, the ticks of a practice run.
                state.idle += 1;
                MutexGuard::unlocked(&mut state, || {
                    spin_until(|| self.state.lock().jobs.can_start(limit))
                });
                state.idle -= 1;
            } else if state.threads > state.max_threads_with_spare() || state.joining > 0 {
                state.threads -= 1;
                return;
            } else {
                state.idle += 1;
                self.work_arrived.wait(&mut state);
                state.idle -= 1;
            }
        }
    }
}
