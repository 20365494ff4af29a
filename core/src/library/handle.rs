//! A host's library, from opening to closing. Everything here only passes on to its parts.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use super::api::{CommandersHandle, HistoryHandle, LadderHandle, PoolHandle};
use super::context::LibraryContext;
use super::parts::{HostedLibrary, Parts};
use super::pending::Pending;
use super::storage::Storage;
use super::store_thread::StoreThread;
use super::transactions::{POLL_PERIOD, StoreJob, StoreQueue, Stores};
use super::types::CommanderPrincipal;
use crate::control::calls::{CallRequest, CallResult, SeatCall};
use crate::control::mail::{Asked, Debrief, MatchPosition, PendingCall, Responder};
use crate::control::principal::{TokenHash, hash_token};
use crate::data::Tape;
use crate::host::{Error, ErrorCode, Event, Host, Ticket};

/// Another thread may take a notification first, and waits in the lobby have deadlines.
const WAIT_POLL_PERIOD: Duration = Duration::from_millis(5);

/// The commanders, pool and history of one host. Clones share it, and any thread may use one.
///
/// It stays open until its host, its matches and every clone are gone, or until [`Self::close`].
#[derive(Clone)]
pub struct Library {
    pub(super) parts: Arc<Parts>,
    last_ticket: Arc<AtomicU64>,
    pub(crate) host: Host,
}

impl Library {
    /// Gives `host` its library, and starts to open the stores. [`Self::ready`] says when that is done.
    pub fn open(host: &Host, storage: Storage) -> Result<Self, Error> {
        let opens_at_once = storage.names_no_store();
        let (queue, jobs) = StoreQueue::new();
        let parts = Arc::new(Parts::new(LibraryContext::new(host, &storage)?, queue));
        let store_thread =
            StoreThread::new(Arc::clone(&parts), Stores::new(storage, host.manifest()));
        let thread = std::thread::Builder::new()
            .name("playerthree-store".into())
            .spawn(|| store_thread.run(jobs))
            .map_err(|error| {
                ErrorCode::StoreFailed.because(format_args!("no thread for the store: {error}"))
            })?;
        // An event loop may be what the store is waiting for, so it must never wait for the store.
        let thread_to_join = if host.context().config().event_loop {
            None
        } else {
            Some(thread)
        };
        host.context().set_library(Box::new(HostedLibrary::new(
            Arc::clone(&parts),
            thread_to_join,
        )))?;
        let library = Self {
            parts,
            last_ticket: Arc::default(),
            host: host.clone(),
        };
        if opens_at_once {
            library.ready().wait()?;
        }
        Ok(library)
    }

    /// Whether a write that nobody waits for, such as a result, is still on its way to the store.
    pub fn is_writing(&self) -> bool {
        self.parts.queue.has_background_writes()
    }

    /// Owners and their commanders.
    pub fn commanders(&self) -> CommandersHandle<'_> {
        CommandersHandle::new(&self.parts)
    }

    /// Published policies.
    pub fn pool(&self) -> PoolHandle<'_> {
        PoolHandle::new(&self.parts)
    }

    /// The ladder, on which the pool's entries play each other.
    pub fn ladder(&self) -> LadderHandle<'_> {
        LadderHandle::new(&self.parts, &self.host)
    }

    /// Disposed matches.
    pub fn history(&self) -> HistoryHandle<'_> {
        HistoryHandle::new(&self.parts)
    }

    /// Ends once the stores are open. Until then, what reads from the cache is `busy`.
    pub fn ready(&self) -> Pending<()> {
        self.parts.on_store(|_, _| Ok(()))
    }

    /// Ends once results, and other writes that nobody waits for, are durable.
    pub fn flush(&self) -> Pending<()> {
        let (pending, responder) = Pending::with_responder();
        self.parts.queue.submit(StoreJob::Flush(responder));
        pending
    }

    /// Flushes, and lets go of the stores for good.
    pub fn close(&self) -> Pending<()> {
        let (pending, responder) = Pending::with_responder();
        self.parts.queue.submit(StoreJob::Close(responder));
        pending
    }

    /// Waits for a result on the game's thread, and meanwhile has `poll` poll the lobby or the match
    /// that it needs. After `timeout` it is `busy`, and the call may still take effect.
    pub fn wait_for<T: Send + 'static>(
        &self,
        pending: Pending<T>,
        timeout: Duration,
        poll: impl FnMut(),
    ) -> Result<T, Error> {
        self.wait_for_named("the call", pending, timeout, poll)
    }

    /// As [`Self::wait_for`]. `name` is what the error of a timeout calls it.
    pub(crate) fn wait_for_named<T: Send + 'static>(
        &self,
        name: &str,
        pending: Pending<T>,
        timeout: Duration,
        mut poll: impl FnMut(),
    ) -> Result<T, Error> {
        let began = Instant::now();
        let fail = pending.failer();
        let (sender, receiver) = channel();
        let notifier = Arc::clone(self.host.notifier());
        pending.then(move |result| {
            _ = sender.send(result);
            notifier.notify(None);
        });
        loop {
            poll();
            if began.elapsed() >= timeout {
                fail(ErrorCode::Busy.because(format_args!("{name} had no answer in time")));
            }
            if let Ok(result) = receiver.try_recv() {
                // A notification that this has taken may have been meant for a match.
                self.host.notifier().notify(None);
                return result;
            }
            self.host.notifier().wait(WAIT_POLL_PERIOD);
        }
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
            self.ready().wait()?;
            self.ready().wait()?;
            left -= step;
            if left.is_zero() {
                return Ok(());
            }
        }
    }

    /// The replies, the news of commanders and the traces since the last time.
    pub fn take_events(&self) -> Vec<Event> {
        let mut events = self.parts.context().events.take();
        events.extend(self.host.context().poll_warning().take().map(Event::Trace));
        events
    }

    /// The commander that `token` stands for, if it holds.
    pub fn authenticate(&self, token: &str) -> Option<CommanderPrincipal> {
        self.describe_token(&hash_token(token))
    }

    /// Makes a call as the agent that holds a commander's `token`: of the seat that its `role` has, or
    /// else of the lobby. A commander with one role needs no `role`.
    pub fn call(
        &self,
        token: &str,
        role: Option<usize>,
        call: SeatCall,
    ) -> Result<Pending<CallResult>, Error> {
        self.call_with(token, role, CallRequest::Valid(call))
    }
}

/// For the wire layer.
impl Library {
    pub(crate) fn call_with(
        &self,
        token: &str,
        role: Option<usize>,
        request: CallRequest,
    ) -> Result<Pending<CallResult>, Error> {
        let (pending, responder) = Pending::with_responder();
        self.send(&hash_token(token), role, request, responder)?;
        Ok(pending)
    }

    /// Fails in turn with the store's other work, or with the store's own error if that is not open.
    pub(crate) fn fail_later<T: Send + 'static>(&self, error: Error) -> Pending<T> {
        self.parts.on_store(|_, _| Err(error))
    }

    /// Has the result come as an [`Event::Reply`] with the ticket that this gives.
    pub(crate) fn reply_later(&self, pending: Pending<Tape>) -> Ticket {
        let ticket = Ticket(self.last_ticket.fetch_add(1, Relaxed) + 1);
        let state = Arc::clone(&self.parts.state);
        pending.then(move |result| {
            state
                .context()
                .events
                .emit(Event::Reply(ticket, result.map(CallResult::Json)))
        });
        ticket
    }
}

/// For the agents' gateway, which knows a commander by the hash of its token.
impl Library {
    pub(crate) fn knows_token(&self, token: &TokenHash) -> bool {
        self.parts.agents.knows_token(token)
    }

    pub(crate) fn cannot_verify_tokens(&self) -> bool {
        !self.parts.agents.trusts_tokens()
    }

    pub(crate) fn describe_token(&self, token: &TokenHash) -> Option<CommanderPrincipal> {
        self.parts.agents.describe_token(token)
    }

    /// Each of the commander's roles, with its seat on this host if it has one.
    pub(crate) fn roles_of(&self, token: &TokenHash) -> Vec<(usize, Option<MatchPosition>)> {
        self.parts.agents.roles(token).unwrap_or_default()
    }

    pub(crate) fn debrief(&self, token: &TokenHash, role: usize) -> Option<Debrief> {
        self.parts.agents.debrief(token, role)
    }

    pub(crate) fn send(
        &self,
        token: &TokenHash,
        role: Option<usize>,
        request: CallRequest,
        responder: Responder,
    ) -> Result<(), Error> {
        let call = PendingCall {
            asked: Asked::Call(Arc::new(request)),
            from_agent: true,
            responder,
        };
        self.parts.agents.send(token, role, call)
    }

    pub(crate) fn emit(&self, event: Event) {
        self.parts.context().events.emit(event);
    }
}
