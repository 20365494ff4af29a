//! The library's thread, on which all store I/O runs: jobs in order, and between them polls and upkeep.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::artifacts::load_surface_aliases;
use super::parts::Parts;
use super::sweep::Sweep;
use super::transactions::{Backlog, POLL_PERIOD, QueuedJob, StoreJob, Stores, Transactions};

use crate::host::{Error, ErrorCode};
use crate::process::platform::DelaysFork;

/// With no shared store and nothing to retry, a poll only lets old matches expire.
const IDLE_POLL_PERIOD: Duration = Duration::from_secs(60);

pub(super) struct StoreThread {
    parts: Arc<Parts>,
    tx: Transactions,
    backlog: Backlog,
    sweep: Sweep,
    last_poll: Option<Instant>,
    /// There may be trimming or sweeping to do while no job waits.
    has_upkeep: bool,
    is_closed: bool,
}

impl StoreThread {
    pub fn new(parts: Arc<Parts>, stores: Stores) -> Self {
        Self {
            tx: Transactions::new(Arc::clone(&parts.state), stores),
            backlog: Backlog::default(),
            sweep: Sweep::new(Arc::clone(&parts.state)),
            last_poll: None,
            has_upkeep: false,
            is_closed: false,
            parts,
        }
    }

    /// Opens the stores, and serves `jobs` until one closes them.
    pub fn run(mut self, jobs: Receiver<QueuedJob>) {
        let mut busy = DelaysFork::enter();
        self.open();
        while !self.is_closed {
            // However long the queue is, it cannot keep a revocation from being seen.
            if self.until_next_poll().is_zero() {
                self.poll();
                self.last_poll = Some(self.parts.context().timer.now());
            }
            let timeout = if self.has_upkeep {
                Duration::ZERO
            } else {
                self.until_next_poll()
            };
            drop(busy);
            let next = jobs.recv_timeout(timeout);
            busy = DelaysFork::enter();
            match next {
                Ok(queued) => {
                    self.serve(queued.into_job());
                    self.has_upkeep = true;
                }
                Err(RecvTimeoutError::Timeout) if self.has_upkeep => self.do_upkeep(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn open(&mut self) {
        let parts = &self.parts;
        let opened = self.tx.run_reported(|tx| {
            tx.open()?;
            load_surface_aliases(tx, &parts.state, &parts.queue)?;
            parts.rankings.catch_up();
            parts.history.listing().load_recent(tx)?;
            parts.leases.start(tx)?;
            // A small store is then swept before it is ready, and a large one in the background.
            if let Err(error) = self.sweep.step(tx, &parts.history) {
                tx.report(&error);
            }
            Ok(())
        });
        if opened.is_err() {
            self.tx.close();
        }
        parts.state.lock().set_opened(opened);
    }

    fn is_open(&self) -> bool {
        self.parts.state.require_ready().is_ok()
    }

    fn until_next_poll(&self) -> Duration {
        let Some(last_poll) = self.last_poll else {
            return Duration::ZERO;
        };
        let is_idle = !self.tx.needs_refreshing() && self.backlog.is_empty();
        let period = if is_idle {
            IDLE_POLL_PERIOD
        } else {
            POLL_PERIOD
        };
        period.saturating_sub(self.parts.context().timer.since(last_poll))
    }

    fn serve(&mut self, job: StoreJob) {
        match job {
            StoreJob::Awaited(work) => {
                work(self.parts.state.require_ready().map(|()| &mut self.tx))
            }
            StoreJob::Background(write) => {
                if self.is_open() {
                    self.backlog.add(&mut self.tx, write);
                }
            }
            StoreJob::Flush(responder) => responder.respond(self.flush()),
            StoreJob::Close(responder) => responder.respond(self.close()),
        }
    }

    /// What fails here is reported, and tried again at the next poll.
    fn poll(&mut self) {
        if !self.is_open() {
            return;
        }
        let refreshed = self.tx.run_reported(Transactions::refresh);
        _ = self
            .tx
            .run_reported(|tx| self.parts.leases.after_poll(tx, refreshed.is_ok()));
        _ = self.backlog.retry(&mut self.tx);
        self.parts.rankings.catch_up();
        // However long the queue is, the history is kept within its limits.
        self.do_upkeep();
    }

    /// Does a short part of what nobody waits for. What fails is reported, and tried again after the next job or poll.
    fn do_upkeep(&mut self) {
        self.has_upkeep = false;
        if !self.is_open() {
            return;
        }
        let history = &self.parts.history;
        _ = self.tx.run_reported(|tx| history.listing().load_recent(tx));
        let more_to_trim = self.tx.run_reported(|tx| history.trim(tx));
        let more_to_sweep = self.tx.run_reported(|tx| self.sweep.step(tx, history));
        self.has_upkeep = more_to_trim == Ok(true) || more_to_sweep == Ok(true);
    }

    fn flush(&mut self) -> Result<(), Error> {
        let flushed = self.backlog.retry(&mut self.tx);
        let mut more_to_trim = self.is_open();
        while more_to_trim {
            more_to_trim = self.tx.run_reported(|tx| self.parts.history.trim(tx)) == Ok(true);
        }
        flushed
    }

    fn close(&mut self) -> Result<(), Error> {
        let flushed = self.flush().map_err(|error| {
            let lost = self.backlog.len();
            ErrorCode::StoreFailed
                .because(format_args!("{lost} writes are lost: {}", error.message))
        });
        if let Err(error) = &flushed {
            self.tx.report(error);
        }
        if self.is_open() {
            // If this fails, the lease runs out instead.
            _ = self.tx.run_reported(|tx| self.parts.leases.resign(tx));
        }
        self.is_closed = true;
        self.backlog = Backlog::default();
        self.tx.close();
        self.parts.state.close();
        self.parts.revalidator.close();
        flushed
    }
}
