//! Threads that do a piece of work for another thread, which waits. They never run the game's code.

use std::cell::Cell;
use std::io;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

use super::platform::ThreadOrigin;
use super::spin::spin_until;

type Job<'a> = &'a mut (dyn FnMut() + Send);

/// There are as many helpers as threads have ever waited at once.
static IDLE: Mutex<Vec<Helper>> = Mutex::new(Vec::new());

thread_local! {
    static IS_HELPER: Cell<bool> = const { Cell::new(false) };
}

struct Helper {
    jobs: Sender<Job<'static>>,
    finished: Receiver<()>,
    thread: JoinHandle<()>,
    origin: ThreadOrigin,
}

impl Helper {
    fn start() -> io::Result<Self> {
        let origin = ThreadOrigin::this_process();
        let (jobs, waiting) = mpsc::channel::<Job<'static>>();
        let (report, finished) = mpsc::channel();
        let serve = move || {
            IS_HELPER.set(true);
            while let Some(job) = receive(&waiting) {
                job();
                _ = report.send(());
            }
        };
        Ok(Self {
            jobs,
            finished,
            thread: thread::Builder::new()
                .name("p3-helper".into())
                .spawn(serve)?,
            origin,
        })
    }

    fn take_idle() -> Option<Self> {
        let mut idle = IDLE.lock();
        // A fork's child has the handles, but not the threads.
        idle.extract_if(.., |helper| helper.origin.is_lost())
            .for_each(mem::forget);
        idle.pop()
    }

    fn run(&self, job: Job<'_>) {
        // SAFETY: only the lifetime changes. This function returns once the thread has finished with
        // the job, or has ended.
        let job = unsafe { mem::transmute::<Job<'_>, Job<'static>>(job) };
        _ = self.jobs.send(job);
        receive(&self.finished);
    }
}

/// `None` once the sender has gone.
fn receive<T>(receiver: &Receiver<T>) -> Option<T> {
    let mut received = None;
    spin_until(|| {
        received = receiver.try_recv().ok();
        received.is_some()
    });
    received.or_else(|| receiver.recv().ok())
}

/// Runs `work` on a helper, which is this thread if it is one. A panic goes on in this thread.
pub(super) fn run<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    if IS_HELPER.get() {
        return Ok(work());
    }
    let helper = Helper::take_idle().map_or_else(Helper::start, Ok)?;
    let mut work = Some(AssertUnwindSafe(work));
    let mut outcome = None;
    helper.run(&mut || outcome = work.take().map(catch_unwind));
    let outcome = outcome.ok_or_else(|| io::Error::other("a helper thread has ended"))?;
    IDLE.lock().push(helper);
    Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Ends the helpers that have no work.
pub(crate) fn join_helpers() {
    while let Some(Helper { jobs, thread, .. }) = Helper::take_idle() {
        drop(jobs);
        _ = thread.join();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_may_borrow_and_nest() {
        let mut threads = vec![thread::current().id()];
        let mut note = || threads.push(thread::current().id());
        run(|| {
            note();
            run(&mut note).unwrap();
        })
        .unwrap();
        assert_ne!(threads[0], threads[1]);
        assert_eq!(threads[1], threads[2]);
    }

    #[test]
    fn a_panic_reaches_the_caller() {
        let panic = catch_unwind(|| run(|| resume_unwind(Box::new(7)))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&7));
        assert_eq!(run(|| 8).unwrap(), 8);
    }
}
