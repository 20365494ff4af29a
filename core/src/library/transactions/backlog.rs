//! Writes that nobody waits for, such as results. Each is tried until the store takes it.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::update::Transactions;
use crate::host::{Error, ErrorCode};

/// What the waiting writes may hold. Beyond it the largest is dropped, which is a replay.
const MAX_BACKLOG_BYTES: usize = 128 << 20;
/// What a write is taken to hold besides its payload.
const OVERHEAD_BYTES: usize = 1024;

type RepeatableWrite = Box<dyn FnMut(&mut Transactions) -> Result<(), Error> + Send>;

pub(in crate::library) struct BackgroundWrite {
    /// Writes of one subject keep their order.
    subject: String,
    bytes: usize,
    write: RepeatableWrite,
    /// The count of unfinished writes, which includes this one until it is dropped.
    unfinished: Arc<AtomicUsize>,
}

impl Drop for BackgroundWrite {
    fn drop(&mut self) {
        self.unfinished.fetch_sub(1, SeqCst);
    }
}

impl BackgroundWrite {
    pub(super) fn new(
        subject: &str,
        payload_bytes: usize,
        write: RepeatableWrite,
        unfinished: Arc<AtomicUsize>,
    ) -> Self {
        unfinished.fetch_add(1, SeqCst);
        Self {
            subject: subject.into(),
            bytes: OVERHEAD_BYTES + payload_bytes,
            write,
            unfinished,
        }
    }

    /// Fails only if the store did. A refusal, as for a deleted commander, is final and so counts as done.
    fn attempt(&mut self, tx: &mut Transactions) -> Result<(), Error> {
        match tx.run_reported(&mut self.write) {
            Err(error) if error.code == ErrorCode::StoreFailed => Err(error),
            _ => Ok(()),
        }
    }
}

/// The background writes that the store has not taken yet, oldest first.
#[derive(Default)]
pub(in crate::library) struct Backlog(VecDeque<BackgroundWrite>);

impl Backlog {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes the write now if it can, and otherwise keeps it.
    pub fn add(&mut self, tx: &mut Transactions, mut write: BackgroundWrite) {
        let must_wait = self
            .0
            .iter()
            .any(|earlier| earlier.subject == write.subject);
        if !must_wait && write.attempt(tx).is_ok() {
            return;
        }
        self.0.push_back(write);
        while self.0.iter().map(|write| write.bytes).sum::<usize>() > MAX_BACKLOG_BYTES {
            let oldest_of_largest =
                (0..self.0.len()).min_by_key(|index| Reverse(self.0[*index].bytes));
            self.0
                .remove(oldest_of_largest.expect("the backlog is not empty"));
            // Each loss is traced, while `Transactions::report` would pass over a repeated one.
            let cause = "too many writes wait for the store, so the largest was dropped";
            tx.context()
                .events
                .trace_failure(&ErrorCode::StoreFailed.because(cause));
        }
    }

    /// Tries each write again, and gives the last failure.
    pub fn retry(&mut self, tx: &mut Transactions) -> Result<(), Error> {
        let mut result = Ok(());
        let mut failed_subjects = HashSet::new();
        for mut write in std::mem::take(&mut self.0) {
            if failed_subjects.contains(&write.subject) {
                self.0.push_back(write);
            } else if let Err(error) = write.attempt(tx) {
                result = Err(error);
                failed_subjects.insert(write.subject.clone());
                self.0.push_back(write);
            }
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::library::fixtures::OpenStore;

    /// Fails `failures` times, and then sends `name`.
    fn write(
        subject: &str,
        bytes: usize,
        mut failures: u32,
        name: u32,
        done: &Sender<u32>,
    ) -> BackgroundWrite {
        let done = done.clone();
        let attempt = move |_: &mut Transactions| {
            if failures > 0 {
                failures -= 1;
                return Err(ErrorCode::StoreFailed.because("down"));
            }
            done.send(name).unwrap();
            Ok(())
        };
        BackgroundWrite::new(subject, bytes, Box::new(attempt), Arc::default())
    }

    #[test]
    fn a_failed_write_holds_up_only_its_own_subject() {
        let OpenStore { mut tx, .. } = OpenStore::with_ada();
        let (done, order) = channel();
        let mut backlog = Backlog::default();
        backlog.add(&mut tx, write("a", 0, 2, 1, &done));
        backlog.add(&mut tx, write("a", 0, 0, 2, &done));
        backlog.add(&mut tx, write("b", 0, 0, 3, &done));
        assert!(backlog.retry(&mut tx).is_err());
        assert_eq!(backlog.retry(&mut tx), Ok(()));
        assert_eq!(order.try_iter().collect::<Vec<_>>(), [3, 1, 2]);
    }

    #[test]
    fn a_full_backlog_drops_its_largest_write() {
        let OpenStore { mut tx, .. } = OpenStore::with_ada();
        let (done, order) = channel();
        let mut backlog = Backlog::default();
        backlog.add(&mut tx, write("a", 0, 1, 1, &done));
        backlog.add(&mut tx, write("b", MAX_BACKLOG_BYTES, 1, 2, &done));
        assert_eq!(backlog.retry(&mut tx), Ok(()));
        assert_eq!(order.try_iter().collect::<Vec<_>>(), [1]);
    }
}
