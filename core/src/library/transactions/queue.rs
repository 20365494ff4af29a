//! Sends work to the store's thread, which does it in order.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, SendError, Sender, channel};

use super::backlog::BackgroundWrite;
use super::update::Transactions;

use crate::control::mail::Responder;
use crate::host::{Error, ErrorCode};
use crate::library::errors::host_disposed;
use crate::library::records::Commander;
use crate::library::routing::RoleAddress;
use crate::process::Task;
use crate::process::platform::ThreadOrigin;

/// It gets the transactions, or the reason why it cannot run.
type AwaitedWork = Box<dyn FnOnce(Result<&mut Transactions, Error>) + Send>;

pub(in crate::library) enum StoreJob {
    Awaited(AwaitedWork),
    Background(BackgroundWrite),
    /// Answer once all earlier writes are durable.
    Flush(Responder<()>),
    /// As `Flush`, and close the stores before the answer.
    Close(Responder<()>),
}

impl StoreJob {
    /// Tells whoever waits for the job that it will never run.
    fn refuse(self, error: Error) {
        match self {
            Self::Awaited(work) => work(Err(error)),
            Self::Background(_) => {}
            Self::Flush(responder) => responder.respond(Err(error)),
            // There is nothing left to close.
            Self::Close(responder) => responder.respond(Ok(())),
        }
    }
}

/// A job in the queue. If the store's thread ends before taking it, the job is refused.
pub(in crate::library) struct QueuedJob(Option<StoreJob>);

impl QueuedJob {
    pub fn into_job(mut self) -> StoreJob {
        self.0.take().expect("only this and `drop` take the job")
    }
}

impl Drop for QueuedJob {
    fn drop(&mut self) {
        if let Some(job) = self.0.take() {
            job.refuse(host_disposed());
        }
    }
}

/// Clones send to the same thread. A job that cannot be sent is refused at once, on the sender's thread.
#[derive(Clone)]
pub(in crate::library) struct StoreQueue {
    jobs: Sender<QueuedJob>,
    thread: ThreadOrigin,
    unfinished_writes: Arc<AtomicUsize>,
}

impl StoreQueue {
    /// Call it before starting the thread that takes from the receiver.
    pub fn new() -> (Self, Receiver<QueuedJob>) {
        let (jobs, receiver) = channel();
        (
            Self {
                jobs,
                thread: ThreadOrigin::this_process(),
                unfinished_writes: Arc::default(),
            },
            receiver,
        )
    }

    /// Whether this process is the child of a fork, and so lacks the store's thread.
    pub fn is_thread_lost(&self) -> bool {
        self.thread.is_lost()
    }

    pub fn has_background_writes(&self) -> bool {
        self.unfinished_writes.load(SeqCst) > 0
    }

    pub fn submit(&self, job: StoreJob) {
        if self.is_thread_lost() {
            job.refuse(ErrorCode::StoreFailed.because("the store cannot be used after a fork"));
        } else if let Err(SendError(unsent)) = self.jobs.send(QueuedJob(Some(job))) {
            unsent.into_job().refuse(host_disposed());
        }
    }

    /// Runs `work` on the store's thread, and gives `finish` its result.
    pub fn then<T>(
        &self,
        work: impl FnOnce(&mut Transactions) -> Result<T, Error> + Send + 'static,
        finish: impl FnOnce(Result<T, Error>) + Send + 'static,
    ) {
        self.submit(StoreJob::Awaited(Box::new(|tx| {
            finish(tx.and_then(|tx| tx.run_reported(work)))
        })));
    }

    pub fn task<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Transactions) -> Result<T, Error> + Send + 'static,
    ) -> Task<Result<T, Error>> {
        let (task, finish) = Task::promised();
        self.then(work, finish);
        task
    }

    pub fn answer<T: 'static>(
        &self,
        responder: Responder<T>,
        work: impl FnOnce(&mut Transactions) -> Result<T, Error> + Send + 'static,
    ) {
        self.then(work, move |result| responder.respond(result));
    }

    /// Repeats `write` until the store takes it, so a repeat must do no harm. Writes of one `subject`
    /// keep their order. `payload_bytes` is what `write` holds on to.
    pub fn write_in_background(
        &self,
        subject: &str,
        payload_bytes: usize,
        write: impl FnMut(&mut Transactions) -> Result<(), Error> + Send + 'static,
    ) {
        let unfinished = Arc::clone(&self.unfinished_writes);
        self.submit(StoreJob::Background(BackgroundWrite::new(
            subject,
            payload_bytes,
            Box::new(write),
            unfinished,
        )));
    }

    /// As [`Self::write_in_background`], for an edit of the commander at `address`.
    pub fn edit_commander_in_background(
        &self,
        address: &RoleAddress,
        mut edit: impl FnMut(&mut Commander) + Send + 'static,
    ) {
        let RoleAddress { owner, id, .. } = address.clone();
        self.write_in_background(&address.owner, 0, move |tx| {
            tx.update_commander(&owner, &id, |_, commander, _| {
                edit(commander);
                Ok(())
            })
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_are_refused_once_the_thread_has_ended() {
        let (queue, receiver) = StoreQueue::new();
        let queued = queue.task(|_| Ok(()));
        queue.write_in_background("a", 0, |_| Ok(()));
        assert!(queue.has_background_writes());
        drop(receiver);
        assert!(!queue.has_background_writes());
        assert_eq!(queued.wait(), Err(host_disposed()));
        assert_eq!(queue.task(|_| Ok(())).wait(), Err(host_disposed()));
    }
}
