//! Work that a pool thread or the waiting thread runs, whichever gets to it first.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::spin::spin_until;
use super::{Lane, OwnerId};

/// Tells an event loop that it can go on. It may run on any thread, and must not panic.
pub type Waker = Box<dyn FnOnce() + Send>;

/// The result of some work, now or later. Dropping it cancels work that has not started.
pub struct Task<T>(Arc<SharedTask<T>>);

struct SharedTask<T> {
    state: Mutex<TaskState<T>>,
    finished: Condvar,
}

struct TaskState<T> {
    work: Option<Box<dyn FnOnce() -> T + Send>>,
    result: Option<std::thread::Result<T>>,
    wakers: Vec<Waker>,
    offered: bool,
}

impl<T: Send + 'static> Task<T> {
    /// Starts `work` on the pool.
    #[doc(hidden)]
    pub fn spawn(lane: Lane, work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self::spawn_for(lane, OwnerId::default(), work)
    }

    /// As [`Self::spawn`], in turn with the work of other owners.
    pub(crate) fn spawn_for(
        lane: Lane,
        owner: OwnerId,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Self {
        let task = Self::deferred(work);
        task.offer(lane, owner);
        task
    }

    /// Work that starts only once it is offered, run or waited for.
    pub(crate) fn deferred(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let state = TaskState {
            work: Some(Box::new(work)),
            result: None,
            wakers: Vec::new(),
            offered: false,
        };
        Self(Arc::new(SharedTask {
            state: Mutex::new(state),
            finished: Condvar::new(),
        }))
    }

    /// A task that another part of the library ends, by calling the function once.
    pub(crate) fn promised() -> (Self, impl FnOnce(T) + Send) {
        let state = TaskState {
            work: None,
            result: None,
            wakers: Vec::new(),
            offered: true,
        };
        let shared = Arc::new(SharedTask {
            state: Mutex::new(state),
            finished: Condvar::new(),
        });
        (Self(Arc::clone(&shared)), move |result| {
            shared.finish(Ok(result))
        })
    }

    pub(crate) fn ready(result: T) -> Self {
        let (task, fulfil) = Self::promised();
        fulfil(result);
        task
    }

    /// A handle through which it can be run or waited for, without borrowing the task.
    pub(crate) fn work(&self) -> Arc<dyn Work> {
        self.0.clone()
    }

    pub(crate) fn offer(&self, lane: Lane, owner: OwnerId) {
        self.work().offer(lane, owner);
    }

    pub(crate) fn run_here(&self) {
        self.0.run();
    }

    /// Whether [`Self::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        self.0.is_ready()
    }

    /// Calls `waker` once the task is ready or cancelled, which may be at once.
    pub fn on_ready(&self, waker: Waker) {
        self.0.on_ready(waker);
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

/// A task, whatever its result.
pub(crate) trait Work: Send + Sync {
    fn is_ready(&self) -> bool;
    fn on_ready(&self, waker: Waker);
    /// Runs it on this thread, unless another has taken it.
    fn run(&self);
    /// Hands it to the pool, unless that has been done.
    fn offer(self: Arc<Self>, lane: Lane, owner: OwnerId);
    /// Waits until it is done or `deadline` has come, and says whether it is done.
    fn sleep_until(&self, deadline: Instant) -> bool;
    /// As [`Self::sleep_until`], for work that is likely to end in a moment.
    fn wait_until(&self, deadline: Instant) -> bool {
        spin_until(|| self.is_ready());
        self.sleep_until(deadline)
    }
}

impl<T: Send + 'static> Work for SharedTask<T> {
    fn is_ready(&self) -> bool {
        self.state.lock().result.is_some()
    }

    fn on_ready(&self, waker: Waker) {
        let mut state = self.state.lock();
        if state.result.is_none() {
            state.wakers.push(waker);
            return;
        }
        drop(state);
        waker();
    }

    fn offer(self: Arc<Self>, lane: Lane, owner: OwnerId) {
        if !std::mem::replace(&mut self.state.lock().offered, true) {
            lane.submit_for(owner, move || self.run());
        }
    }

    fn sleep_until(&self, deadline: Instant) -> bool {
        let mut state = self.state.lock();
        self.finished
            .wait_while_until(&mut state, |state| state.result.is_none(), deadline);
        state.result.is_some()
    }

    fn run(&self) {
        let Some(work) = self.state.lock().work.take() else {
            return;
        };
        self.finish(catch_unwind(AssertUnwindSafe(work)));
    }
}

impl<T> SharedTask<T> {
    fn finish(&self, result: std::thread::Result<T>) {
        self.state.lock().result = Some(result);
        self.finished.notify_all();
        self.wake();
    }

    fn wake(&self) {
        let wakers = std::mem::take(&mut self.state.lock().wakers);
        for waker in wakers {
            waker();
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.state.lock().work = None;
        self.0.wake();
    }
}
