//! A host's library, from opening to closing.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;

use super::cache::State;
use super::lanes::News;
use super::ledger::Ledger;
use super::surface::Surfaces;
use super::worker::{Job, Worker};
use super::{HistoryLimits, Storage};
use crate::host::clock::Clock;
use crate::host::keeper::{Finished, Keeper, Publisher, Seated};
use crate::host::mailbox::Mailbox;
use crate::host::mandate::Settings;
use crate::host::shelf::Fetch;
use crate::host::tokens::random_bytes;
use crate::host::{
    Assignment, Bell, Error, ErrorCode, Event, Host, Outcome, PolicySource, Responder, Ticket,
    Trace,
};
use crate::manifest::Manifest;
use crate::process::platform::ThreadOrigin;
use crate::process::{Task, stack};

/// Bounds the queue of a game that never polls its lobby. Replies are never dropped.
const MAX_WAITING_EVENTS: usize = 4096;

/// The commanders, pool and history of one host. Clones share it, and any thread may use one.
///
/// It stays open until its host, its matches and every clone are gone, or until the command `close`.
#[derive(Clone)]
pub struct Library {
    pub(super) core: Arc<Core>,
    pub(crate) host: Host,
}

pub(super) struct Core {
    pub manifest: Arc<Manifest>,
    pub defaults: Settings,
    pub surfaces: Surfaces,
    /// This host's name in leases.
    pub host_id: String,
    pub history_limits: Option<HistoryLimits>,
    pub receipt_ms: u64,
    pub lease: Duration,
    pub clock: Arc<Clock>,
    pub bell: Arc<Bell>,
    pub jobs: Sender<Job>,
    pub store_thread: ThreadOrigin,
    /// No responder runs, and no job is submitted, while this is locked.
    pub state: Mutex<State>,
    pub events: Mutex<Vec<Event>>,
    pub news: News,
    /// Each chore that is not done holds one.
    pub chores: Arc<()>,
    tickets: AtomicU64,
}

pub(super) fn closed() -> Error {
    ErrorCode::Forbidden.because("the host was disposed")
}

impl Core {
    pub fn now(&self) -> u64 {
        self.clock.now() as u64
    }

    pub fn emit(&self, event: Event) {
        let mut events = self.events.lock();
        if events.len() < MAX_WAITING_EVENTS || matches!(event, Event::Reply(..)) {
            events.push(event);
        }
        drop(events);
        self.bell.ring(None);
    }

    pub fn trace_failure(&self, error: &Error) {
        self.emit(Event::Trace(Trace::StoreFailed {
            cause: error.message.clone(),
        }));
    }

    /// A ticket, and the way to its [`Event::Reply`].
    pub fn later(self: &Arc<Self>) -> (Ticket, Responder) {
        let (ticket, core) = (
            Ticket(self.tickets.fetch_add(1, Relaxed) + 1),
            Arc::clone(self),
        );
        (
            ticket,
            Responder::new(move |result| core.emit(Event::Reply(ticket, result))),
        )
    }
}

impl Library {
    /// Gives `host` its library, and starts to open the stores. The command `ready` says when that is done.
    pub fn open(host: &Host, storage: Storage) -> Result<Self, Error> {
        let (jobs, queue) = channel();
        let is_in_memory = [
            &storage.store,
            &storage.commanders,
            &storage.pool,
            &storage.history,
        ]
        .iter()
        .all(|store| store.is_none());
        let core = Arc::new(Core {
            manifest: Arc::clone(host.manifest()),
            defaults: host.0.defaults.clone(),
            surfaces: stack::run(|| Surfaces::new(host.manifest()))
                .map_err(|error| ErrorCode::Internal.because(error))?,
            host_id: format!("h_{:016x}", u64::from_le_bytes(random_bytes()?)),
            history_limits: storage.limits_of_history(),
            receipt_ms: storage.receipt_ms,
            lease: storage.lease,
            clock: Arc::clone(&host.0.clock),
            bell: Arc::clone(host.bell()),
            jobs,
            store_thread: ThreadOrigin::this_process(),
            state: Mutex::default(),
            events: Mutex::default(),
            news: News::default(),
            chores: Arc::default(),
            tickets: AtomicU64::new(0),
        });
        let ledger = Ledger::new(Arc::clone(&core), storage);
        let thread = std::thread::Builder::new()
            .name("playerthree-store".into())
            .spawn(|| Worker::run(ledger, queue));
        let thread = thread.map_err(|error| {
            ErrorCode::StoreFailed.because(format_args!("no thread for the store: {error}"))
        })?;
        // An event loop may be what the store is waiting for.
        let custodian = Custodian {
            core: Arc::clone(&core),
            thread: Some(thread).filter(|_| !host.0.config.event_loop),
        };
        host.0
            .library
            .set(Box::new(custodian))
            .map_err(|_| ErrorCode::Invalid.because("the host has a library already"))?;
        let library = Self {
            core,
            host: host.clone(),
        };
        if is_in_memory {
            library.wait_until_ready()?;
        }
        Ok(library)
    }

    /// Whether a write that nobody waits for, such as a result, is still on its way to the store.
    pub fn is_writing(&self) -> bool {
        Arc::strong_count(&self.core.chores) > 1
    }

    /// Blocks until the stores are open and the cache is filled.
    pub fn wait_until_ready(&self) -> Result<(), Error> {
        self.core.task(|_| Ok(())).wait()
    }
}

/// The library as its host and matches hold it. When the last of them goes, it finishes its writes.
struct Custodian {
    core: Arc<Core>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Custodian {
    fn drop(&mut self) {
        self.core.flush(Responder::new(drop), true);
        if self.core.store_thread.is_lost() {
            // Dropping the handle would detach whichever thread of the child has been given its id.
            std::mem::forget(self.thread.take());
        } else if let Some(thread) = self.thread.take()
            && thread.thread().id() != std::thread::current().id()
        {
            _ = thread.join();
        }
    }
}

impl Keeper for Custodian {
    fn vet(
        &self,
        match_id: &str,
        assignments: &[Assignment],
    ) -> Result<Vec<Option<Settings>>, Error> {
        self.core
            .vet(&self.core.state.lock(), match_id, assignments)
    }

    fn seat(
        &self,
        mailbox: &Arc<Mailbox>,
        assignments: &[Assignment],
    ) -> Result<Vec<Seated>, Error> {
        self.core.seat(mailbox, assignments)
    }

    fn pick(&self, role: usize, named: Option<&str>) -> Result<Option<String>, Error> {
        self.core.pick(&self.core.state.lock(), role, named)
    }

    fn draft(&self, policy_id: &str) -> Fetch {
        self.core.draft(policy_id)
    }

    fn count_outcome(&self, policy_id: &str, outcome: Outcome) {
        self.core
            .count(policy_id, move |entry| entry.record.count(outcome));
    }

    fn publish(
        &self,
        publisher: &Publisher,
        role: usize,
        source: PolicySource,
    ) -> Task<Result<String, Error>> {
        self.core.publish(publisher, role, source)
    }

    fn archive(&self, finished: Finished) {
        self.core.archive(finished);
    }
}
