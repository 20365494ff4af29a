//! A host's library, from opening to closing. Everything here only passes on to its parts.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::context::LibraryContext;
use super::parts::{HostedLibrary, Parts};
use super::storage::Storage;
use super::store_thread::StoreThread;
use super::transactions::{POLL_PERIOD, StoreQueue, Stores};
use crate::data::Tape;
use crate::host::mailbox::{Letter, Whereabouts};
use crate::host::tokens::{Hash, hash};
use crate::host::{Error, ErrorCode, Event, Host, Method, ReplayReader, Responder, Ticket};

/// The commanders, pool and history of one host. Clones share it, and any thread may use one.
///
/// It stays open until its host, its matches and every clone are gone, or until the command `close`.
#[derive(Clone)]
pub struct Library {
    pub(super) parts: Arc<Parts>,
    last_ticket: Arc<AtomicU64>,
    pub(crate) host: Host,
}

impl Library {
    /// Gives `host` its library, and starts to open the stores. The command `ready` says when that is done.
    pub fn open(host: &Host, storage: Storage) -> Result<Self, Error> {
        let opens_at_once = storage.names_no_store();
        let (queue, jobs) = StoreQueue::new();
        let parts = Arc::new(Parts::new(LibraryContext::new(host, &storage)?, queue));
        let store_thread = StoreThread::new(Arc::clone(&parts), Stores::new(storage));
        let thread = std::thread::Builder::new()
            .name("playerthree-store".into())
            .spawn(|| store_thread.run(jobs))
            .map_err(|error| {
                ErrorCode::StoreFailed.because(format_args!("no thread for the store: {error}"))
            })?;
        // An event loop may be what the store is waiting for, so it must never wait for the store.
        let thread_to_join = if host.0.config.event_loop {
            None
        } else {
            Some(thread)
        };
        host.0
            .library
            .set(Box::new(HostedLibrary::new(
                Arc::clone(&parts),
                thread_to_join,
            )))
            .map_err(|_| ErrorCode::Invalid.because("the host has a library already"))?;
        let library = Self {
            parts,
            last_ticket: Arc::default(),
            host: host.clone(),
        };
        if opens_at_once {
            library.wait_until_ready()?;
        }
        Ok(library)
    }

    /// Whether a write that nobody waits for, such as a result, is still on its way to the store.
    pub fn is_writing(&self) -> bool {
        self.parts.queue.has_background_writes()
    }

    /// Blocks until the stores are open and the cache is filled.
    pub fn wait_until_ready(&self) -> Result<(), Error> {
        self.parts.queue.task(|_| Ok(())).wait()
    }

    /// For tests: takes over the time by which leases and retries are measured, which
    /// [`Host::set_time`] leaves alone, and moves it on. It returns once what fell due has been done.
    #[doc(hidden)]
    pub fn advance_timers(&self, by: Duration) -> Result<(), Error> {
        let mut left = by;
        loop {
            // A longer step would look like a stalled store, which ends no lease.
            let step = left.min(POLL_PERIOD);
            self.parts.context().timer.advance(step);
            // The store's thread looks at the time between two jobs.
            self.wait_until_ready()?;
            self.wait_until_ready()?;
            left -= step;
            if left.is_zero() {
                return Ok(());
            }
        }
    }

    /// The replies, the news of commanders and the traces since the last time.
    pub fn take_events(&self) -> Vec<Event> {
        let mut events = self.parts.context().events.take();
        events.extend(self.host.0.poll_warning.take().map(Event::Trace));
        events
    }

    /// Asks `method` for the agent that holds a commander's `token`, of the seat that its `role` has, or
    /// else of the lobby. `responder` is answered during a poll of that one, unless this fails.
    pub fn call(
        &self,
        token: &str,
        role: Option<usize>,
        method: Method,
        args: Option<Tape>,
        responder: Responder,
    ) -> Result<(), Error> {
        let letter = Letter {
            method: Some(method),
            args: args.map(Arc::new),
            from_agent: true,
            responder,
        };
        self.send(&hash(token), role, letter)
    }

    /// Gives `then` a reader of a past match's replay, or `None` if none is kept. It runs on a worker, may
    /// take its time, and must not panic.
    pub fn read_replay(
        &self,
        id: &str,
        then: impl FnOnce(Result<Option<ReplayReader>, Error>) + Send + 'static,
    ) {
        self.parts.history.read_replay(id, then);
    }

    /// A ticket, and the responder that emits its [`Event::Reply`].
    pub(super) fn new_ticket(&self) -> (Ticket, Responder) {
        let ticket = Ticket(self.last_ticket.fetch_add(1, Relaxed) + 1);
        let state = Arc::clone(&self.parts.state);
        let responder =
            Responder::new(move |result| state.context().events.emit(Event::Reply(ticket, result)));
        (ticket, responder)
    }
}

/// For the agents' gateway, which knows a commander by the hash of its token.
impl Library {
    pub(crate) fn knows_token(&self, token: &Hash) -> bool {
        self.parts.agents.knows_token(token)
    }

    pub(crate) fn cannot_verify_tokens(&self) -> bool {
        !self.parts.agents.trusts_tokens()
    }

    /// `{kind: "commander", owner, id, roles}`.
    pub(crate) fn describe_token(&self, token: &Hash) -> Option<Tape> {
        self.parts.agents.describe_token(token)
    }

    /// Each of the commander's roles, with its seat on this host if it has one.
    pub(crate) fn lanes_of(&self, token: &Hash) -> Vec<(usize, Option<Whereabouts>)> {
        self.parts.agents.roles(token).unwrap_or_default()
    }

    pub(crate) fn debrief(&self, token: &Hash, role: usize) -> Option<Tape> {
        self.parts.agents.debrief(token, role)
    }

    pub(crate) fn send(
        &self,
        token: &Hash,
        role: Option<usize>,
        letter: Letter,
    ) -> Result<(), Error> {
        self.parts.agents.send(token, role, letter)
    }

    pub(crate) fn emit(&self, event: Event) {
        self.parts.context().events.emit(event);
    }
}
