//! Work that a pool thread or the waiting thread runs, whichever gets to it first.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::Lane;

/// Tells an event loop that it can go on. It may run on any thread, and must not panic.
pub type Waker = Box<dyn FnOnce() + Send>;

/// The result of some work, now or later. Dropping it cancels work that has not started.
pub struct Task<T>(Arc<Shared<T>>);

struct Shared<T> {
    state: Mutex<State<T>>,
    finished: Condvar,
}

struct State<T> {
    work: Option<Box<dyn FnOnce() -> T + Send>>,
    result: Option<std::thread::Result<T>>,
    wakers: Vec<Waker>,
    offered: bool,
}

impl<T: Send + 'static> Task<T> {
    /// Starts `work` on the pool.
    pub fn spawn(lane: Lane, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let task = Self::deferred(work);
        task.offer(lane);
        task
    }

    /// Work that starts only once it is offered, run or waited for.
    pub(crate) fn deferred(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let state = State { work: Some(Box::new(work)), result: None, wakers: Vec::new(), offered: false };
        Self(Arc::new(Shared { state: Mutex::new(state), finished: Condvar::new() }))
    }

    /// Hands the work to the pool, unless that has been done.
    pub(crate) fn offer(&self, lane: Lane) {
        if !std::mem::replace(&mut self.0.state.lock().offered, true) {
            let shared = Arc::clone(&self.0);
            lane.submit(move || shared.run());
        }
    }

    /// Waits for a worker to finish it, but not past `deadline`.
    pub(crate) fn wait_until(&self, deadline: Instant) {
        self.0.finished.wait_while_until(&mut self.0.state.lock(), |state| state.result.is_none(), deadline);
    }

    /// Runs the work on this thread, unless a worker has taken it.
    pub(crate) fn run_here(&self) {
        self.0.run();
    }

    /// Whether [`Self::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        self.0.state.lock().result.is_some()
    }

    /// Calls `waker` once the task is ready or cancelled, which may be at once.
    pub fn on_ready(&self, waker: Waker) {
        let mut state = self.0.state.lock();
        if state.result.is_none() {
            return state.wakers.push(waker);
        }
        drop(state);
        waker();
    }

    /// The result. A panic of the work continues here.
    pub fn wait(self) -> T {
        self.run_here();
        let mut state = self.0.state.lock();
        loop {
            match state.result.take() {
                Some(result) => return result.unwrap_or_else(|panic| resume_unwind(panic)),
                None => self.0.finished.wait(&mut state),
            }
        }
    }
}

impl<T> Shared<T> {
    fn run(&self) {
        let Some(work) = self.state.lock().work.take() else { return };
        let result = catch_unwind(AssertUnwindSafe(work));
        self.state.lock().result = Some(result);
        self.finished.notify_all();
        self.wake();
    }

    fn wake(&self) {
        let wakers = std::mem::take(&mut self.state.lock().wakers);
        wakers.into_iter().for_each(|waker| waker());
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.state.lock().work = None;
        self.0.wake();
    }
}
