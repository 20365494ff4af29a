//! The library's thread, on which all store I/O runs.

use std::collections::{HashSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::handle::{Core, closed};
use super::ledger::Ledger;
use crate::data::{Emit, Tape};
use crate::host::{Error, ErrorCode, Responder};
use crate::process::Task;
use crate::process::platform::DelaysFork;

/// How often a shared store is asked for changes, and failed chores are tried again.
pub(super) const BEAT: Duration = Duration::from_millis(250);
const IDLE_BEAT: Duration = Duration::from_secs(60);
/// What the chores that wait for the store may hold. Beyond it the heaviest goes, which is a replay.
const MAX_BACKLOG_BYTES: usize = 128 << 20;
const CHORE_BYTES: usize = 1024;

type Work = Box<dyn FnOnce(Result<&mut Worker, Error>) + Send>;

/// It is told if it will never run.
pub(super) struct Job(Option<Work>);

impl Drop for Job {
    fn drop(&mut self) {
        self.0
            .take()
            .into_iter()
            .for_each(|work| work(Err(closed())));
    }
}

type ChoreWork = Box<dyn FnMut(&mut Ledger) -> Result<(), Error> + Send>;

/// A write that nobody waits for, such as a result. It is tried until the store takes it.
struct Chore {
    /// Chores of one subject keep their order.
    subject: String,
    bytes: usize,
    work: ChoreWork,
    _counted: Arc<()>,
}

pub(super) struct Worker {
    ledger: Ledger,
    backlog: VecDeque<Chore>,
    /// There may be trimming or sweeping to do while no job waits.
    has_upkeep: bool,
    is_closing: bool,
}

fn guarded<T>(
    ledger: &mut Ledger,
    work: impl FnOnce(&mut Ledger) -> Result<T, Error>,
) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(|| work(ledger)))
        .unwrap_or_else(|panic| Err(ErrorCode::StoreFailed.because(crate::panic_message(&*panic))))
        .inspect_err(|error| ledger.report(error))
}

impl Core {
    fn submit(&self, work: impl FnOnce(Result<&mut Worker, Error>) + Send + 'static) {
        if self.store_thread.is_lost() {
            return work(Err(
                ErrorCode::StoreFailed.because("the store cannot be used after a fork")
            ));
        }
        _ = self.jobs.send(Job(Some(Box::new(work))));
    }

    /// Runs `work` on the store's thread, and gives `finish` its result.
    pub fn then<T>(
        &self,
        work: impl FnOnce(&mut Ledger) -> Result<T, Error> + Send + 'static,
        finish: impl FnOnce(Result<T, Error>) + Send + 'static,
    ) {
        self.submit(|worker| {
            finish(worker.and_then(|worker| {
                worker.ledger.core.state.lock().require_ready()?;
                guarded(&mut worker.ledger, work)
            }));
        });
    }

    pub fn task<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Ledger) -> Result<T, Error> + Send + 'static,
    ) -> Task<Result<T, Error>> {
        let (task, finish) = Task::promised();
        self.then(work, finish);
        task
    }

    pub fn answer(
        &self,
        responder: Responder,
        work: impl FnOnce(&mut Ledger) -> Result<Tape, Error> + Send + 'static,
    ) {
        self.then(work, move |result| responder.respond(result));
    }

    /// `bytes` is what `work` holds on to.
    pub fn chore(
        &self,
        subject: &str,
        bytes: usize,
        work: impl FnMut(&mut Ledger) -> Result<(), Error> + Send + 'static,
    ) {
        let chore = Chore {
            subject: subject.into(),
            bytes: CHORE_BYTES + bytes,
            work: Box::new(work),
            _counted: Arc::clone(&self.chores),
        };
        self.submit(|worker| {
            worker
                .into_iter()
                .zip([chore])
                .for_each(|(worker, chore)| worker.take_on(chore))
        });
    }

    /// Answers once all earlier writes are durable. With `and_close`, the stores have been let go by then.
    pub fn flush(&self, responder: Responder, and_close: bool) {
        self.submit(move |worker| {
            let worker = match worker {
                Ok(worker) => worker,
                Err(_) if and_close => return responder.respond(Ok(().to_tape())),
                Err(error) => return responder.respond(Err(error)),
            };
            let mut flushed = worker.retry();
            while worker.is_open() && guarded(&mut worker.ledger, Ledger::trim_history) == Ok(true)
            {
            }
            if and_close {
                let lost = worker.backlog.len();
                flushed = flushed.map_err(|error| {
                    ErrorCode::StoreFailed
                        .because(format_args!("{lost} writes are lost: {}", error.message))
                });
                _ = flushed
                    .as_ref()
                    .inspect_err(|error| worker.ledger.report(error));
                worker.close();
            }
            responder.respond(flushed.map(|()| ().to_tape()));
        });
    }
}

impl Worker {
    pub fn run(mut ledger: Ledger, jobs: Receiver<Job>) {
        let mut busy = DelaysFork::enter();
        let opened = guarded(&mut ledger, |ledger| {
            ledger.open()?;
            ledger.start_leases()?;
            // A small store is then swept before it is ready, and a large one in the background.
            _ = ledger.sweep().inspect_err(|error| ledger.report(error));
            Ok(())
        });
        if opened.is_err() {
            ledger.let_go();
        }
        ledger.core.state.lock().opened = Some(opened);
        let mut worker = Self {
            ledger,
            backlog: VecDeque::new(),
            has_upkeep: false,
            is_closing: false,
        };
        let mut last_beat = Instant::now()
            .checked_sub(IDLE_BEAT)
            .unwrap_or_else(Instant::now);
        while !worker.is_closing {
            let period = if worker.ledger.needs_refreshing() || !worker.backlog.is_empty() {
                BEAT
            } else {
                IDLE_BEAT
            };
            // However long the queue is, it cannot keep a revocation from being seen.
            if last_beat.elapsed() >= period {
                worker.beat();
                last_beat = Instant::now();
            }

            let patience = if worker.has_upkeep {
                Duration::ZERO
            } else {
                period.saturating_sub(last_beat.elapsed())
            };
            drop(busy);
            let next = jobs.recv_timeout(patience);
            busy = DelaysFork::enter();
            match next {
                Ok(mut job) => {
                    if let Some(work) = job.0.take() {
                        work(Ok(&mut worker));
                    }
                    worker.has_upkeep = true;
                }
                Err(RecvTimeoutError::Timeout) if worker.has_upkeep => worker.do_upkeep(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn is_open(&self) -> bool {
        self.ledger.core.state.lock().require_ready().is_ok()
    }

    fn beat(&mut self) {
        if self.is_open() {
            let refreshed = guarded(&mut self.ledger, Ledger::refresh);
            _ = guarded(&mut self.ledger, |ledger| {
                ledger.tend_leases(refreshed.is_ok())
            });
            _ = self.retry();
            // However long the queue is, the history is kept within its limits.
            self.do_upkeep();
        }
    }

    /// Does a short part of what nobody waits for. What fails is reported, and tried again after the next job or beat.
    fn do_upkeep(&mut self) {
        self.has_upkeep = false;
        if self.is_open() {
            _ = guarded(&mut self.ledger, Ledger::load_recent_matches);
            self.has_upkeep |= guarded(&mut self.ledger, Ledger::trim_history) == Ok(true);
            self.has_upkeep |= guarded(&mut self.ledger, Ledger::sweep) == Ok(true);
        }
    }

    /// A refusal is final. Only a failure of the store is worth another try.
    fn attempt(&mut self, chore: &mut Chore) -> Result<(), Error> {
        guarded(&mut self.ledger, &mut chore.work).or_else(|error| {
            if error.code == ErrorCode::StoreFailed {
                Err(error)
            } else {
                Ok(())
            }
        })
    }

    fn take_on(&mut self, mut chore: Chore) {
        let must_queue = self
            .backlog
            .iter()
            .any(|earlier| earlier.subject == chore.subject);
        if !self.is_open() || (!must_queue && self.attempt(&mut chore).is_ok()) {
            return;
        }
        self.backlog.push_back(chore);
        while self.backlog.iter().map(|chore| chore.bytes).sum::<usize>() > MAX_BACKLOG_BYTES {
            let heaviest = (0..self.backlog.len())
                .min_by_key(|index| std::cmp::Reverse(self.backlog[*index].bytes));
            self.backlog
                .remove(heaviest.expect("the backlog is not empty"));
            // Each loss is traced, while a report would pass over a repeated one.
            self.ledger.core.trace_failure(
                &ErrorCode::StoreFailed
                    .because("too many writes wait for the store, so the largest was dropped"),
            );
        }
    }

    fn retry(&mut self) -> Result<(), Error> {
        let (mut result, mut stuck) = (Ok(()), HashSet::new());
        for mut chore in std::mem::take(&mut self.backlog) {
            if !stuck.contains(&chore.subject) {
                let Err(error) = self.attempt(&mut chore) else {
                    continue;
                };
                result = Err(error);
                stuck.insert(chore.subject.clone());
            }
            self.backlog.push_back(chore);
        }
        result
    }

    fn close(&mut self) {
        // If this fails, the lease runs out instead.
        _ = self
            .is_open()
            .then(|| guarded(&mut self.ledger, Ledger::resign));
        self.is_closing = true;
        self.backlog.clear();
        self.ledger.let_go();
        self.ledger.core.shut();
    }
}
