//! Builds the parts of a library, and offers them to the host's matches.

use std::sync::Arc;
use std::thread::JoinHandle;

use super::commanders::{AgentAccess, OwnerAccess, Roster};
use super::context::LibraryContext;
use super::errors::host_disposed;
use super::history::History;
use super::leases::Leases;
use super::pending::Pending;
use super::pool::PublishedPolicies;
use super::revalidation::Revalidator;
use super::seating::Seating;
use super::state::SharedState;
use super::transactions::{StoreJob, StoreQueue, Transactions};
use crate::control::mail::{Mailbox, Responder};
use crate::control::policy::{Fetch, Publisher};
use crate::control::settings::SeatSettings;
use crate::host::{
    Assignment, BuiltPolicy, Error, FinishedMatch, LibraryLink, OnPlayedGame, Outcome,
    SeatedCommander,
};
use crate::process::Task;

/// Only the wiring has this. Each part is given just the others that it needs.
pub(super) struct Parts {
    pub state: Arc<SharedState>,
    pub queue: StoreQueue,
    pub roster: Roster,
    pub agents: AgentAccess,
    pub owners: OwnerAccess,
    pub seating: Seating,
    pub leases: Leases,
    pub pool: PublishedPolicies,
    pub history: Arc<History>,
    pub revalidator: Arc<Revalidator>,
}

impl Parts {
    pub fn new(context: LibraryContext, queue: StoreQueue) -> Self {
        let refusals = queue.clone();
        let refuse_later = move |responder| refusals.answer(responder, |_| Err(host_disposed()));
        let state = Arc::new(SharedState::new(Arc::new(context), Box::new(refuse_later)));
        let leases = Leases::new(state.clone(), queue.clone());
        let pool = PublishedPolicies::new(state.clone(), queue.clone());
        Self {
            roster: Roster::new(state.clone()),
            agents: AgentAccess::new(state.clone(), queue.clone()),
            owners: OwnerAccess::new(state.clone()),
            seating: Seating::new(state.clone(), queue.clone(), pool.clone(), leases.clone()),
            history: Arc::new(History::new(state.clone(), queue.clone())),
            revalidator: Arc::new(Revalidator::new(state.clone(), queue.clone(), pool.clone())),
            leases,
            pool,
            state,
            queue,
        }
    }

    pub fn context(&self) -> &LibraryContext {
        self.state.context()
    }

    /// Runs `work` on the store's thread.
    pub fn on_store<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self, &mut Transactions) -> Result<T, Error> + Send + 'static,
    ) -> Pending<T> {
        let (pending, responder) = Pending::with_responder();
        let parts = Arc::clone(self);
        self.queue.answer(responder, move |tx| work(&parts, tx));
        pending
    }
}

/// The library as its host and matches hold it. When the last of them goes, it finishes its writes.
pub(super) struct HostedLibrary {
    parts: Arc<Parts>,
    /// The store's thread, if dropping this is to wait for its end.
    thread: Option<JoinHandle<()>>,
}

impl HostedLibrary {
    pub fn new(parts: Arc<Parts>, thread: Option<JoinHandle<()>>) -> Self {
        Self { parts, thread }
    }
}

impl Drop for HostedLibrary {
    fn drop(&mut self) {
        self.parts
            .queue
            .submit(StoreJob::Close(Responder::new(drop)));
        if self.parts.queue.is_thread_lost() {
            // Dropping the handle would detach whichever thread of the child has been given its id.
            std::mem::forget(self.thread.take());
        } else if let Some(thread) = self.thread.take()
            && thread.thread().id() != std::thread::current().id()
        {
            _ = thread.join();
        }
    }
}

impl LibraryLink for HostedLibrary {
    fn check_assignments(
        &self,
        match_id: &str,
        assignments: &[Assignment],
    ) -> Result<Vec<Option<SeatSettings>>, Error> {
        self.parts.seating.check(match_id, assignments)
    }

    fn seat(
        &self,
        mailbox: &Arc<Mailbox>,
        assignments: &[Assignment],
    ) -> Result<Vec<SeatedCommander>, Error> {
        self.parts.seating.seat(mailbox, assignments)
    }

    fn pick(&self, role: usize, named: Option<&str>) -> Result<Option<String>, Error> {
        self.parts.pool.pick(role, named)
    }

    fn draft(&self, policy_id: &str) -> Fetch {
        self.parts.pool.draft(policy_id)
    }

    fn count_outcome(&self, policy_id: &str, outcome: Outcome) {
        self.parts.pool.count_outcome(policy_id, outcome);
    }

    fn publish(
        &self,
        publisher: &Publisher,
        role: usize,
        source: BuiltPolicy,
    ) -> Task<Result<String, Error>> {
        self.parts.pool.publish(publisher, role, source)
    }

    fn archive(&self, finished: FinishedMatch) {
        self.parts.history.add(finished);
    }

    fn read_played(&self, commander: &str, role: usize, match_id: &str, then: OnPlayedGame) {
        self.parts
            .history
            .read_played(commander, role, match_id, then);
    }
}
