//! Builds the parts of a library, and offers them to the host's matches.

use std::sync::Arc;
use std::thread::JoinHandle;

use super::commanders::{AgentAccess, OwnerAccess, RoleVersions, Roster};
use super::context::LibraryContext;
use super::errors::host_disposed;
use super::history::History;
use super::ladder::{Claims, Matchmaker, Rankings, forget_entry};
use super::leases::Leases;
use super::pending::Pending;
use super::pool::{PublishedPolicies, quota_of};
use super::records::publisher_key;
use super::revalidation::Revalidator;
use super::routing::RoleAddress;
use super::seating::Seating;
use super::state::SharedState;
use super::transactions::{StoreJob, StoreQueue, Transactions};
use crate::control::mail::{Mailbox, Responder};
use crate::control::policy::{Fetch, Publisher, VersionStore};
use crate::control::settings::Mandate;
use crate::control::settings::SeatSettings;
use crate::host::{
    Assignment, BuiltPolicy, CallResult, Error, FinishedMatch, LadderCall, LaterAnswer,
    LibraryLink, OnPlayedGame, Outcome, SeatedCommander, Withdrawn,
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
    pub rankings: Arc<Rankings>,
    pub claims: Arc<Claims>,
    pub matchmaker: Arc<Matchmaker>,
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
        let rankings = Arc::new(Rankings::new(state.clone()));
        let claims = Arc::new(Claims::new(state.clone()));
        let matchmaker = Matchmaker::new(
            state.clone(),
            queue.clone(),
            claims.clone(),
            rankings.clone(),
        );
        Self {
            matchmaker: Arc::new(matchmaker),
            rankings,
            claims,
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

    /// Runs on the store's thread.
    pub fn serve_ladder_call(
        &self,
        tx: &mut Transactions,
        publisher: &Publisher,
        role: usize,
        call: LadderCall,
    ) -> Result<CallResult, Error> {
        let publisher = publisher_key(&quota_of(publisher));
        match call {
            LadderCall::Status(request) => {
                let status = self.rankings.status(tx, &publisher, role, &request)?;
                Ok(CallResult::Ladder(Box::new(status)))
            }
            LadderCall::Withdraw(policy_id) => {
                self.pool.withdraw(tx, &publisher, &policy_id)?;
                forget_entry(tx, &policy_id)?;
                Ok(CallResult::Withdrawn(Withdrawn { policy_id }))
            }
        }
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

    fn fetch_entry(&self, policy_id: &str, role: usize) -> Result<Option<Fetch>, Error> {
        self.parts.pool.fetch(policy_id, role)
    }

    fn fetch_version(
        &self,
        owner: &str,
        commander: &str,
        role: usize,
        version: Option<u32>,
    ) -> Result<Option<Fetch>, Error> {
        let Parts { state, queue, .. } = &*self.parts;
        state.lock().cache().commander(owner, commander)?;
        let address = RoleAddress::new(owner, commander, role);
        let versions = RoleVersions::new(Arc::clone(state), queue.clone(), address);
        let kept = version.or_else(|| versions.active());
        let kept = kept.filter(|version| versions.runtime_of(*version).is_some());
        Ok(kept.map(|version| versions.fetch(version)))
    }

    fn mandate_of(&self, owner: &str, commander: &str) -> Result<Mandate, Error> {
        let state = &self.parts.state;
        let locked = state.lock();
        Ok(state
            .context()
            .settings
            .of(locked.cache().commander(owner, commander)?)
            .mandate)
    }

    fn serve_ladder_call(
        &self,
        publisher: &Publisher,
        role: usize,
        call: LadderCall,
    ) -> LaterAnswer {
        let (parts, publisher) = (Arc::clone(&self.parts), publisher.clone());
        let serve =
            move |tx: &mut Transactions| parts.serve_ladder_call(tx, &publisher, role, call);
        self.parts.queue.task(serve)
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
