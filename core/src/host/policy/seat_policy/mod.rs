//! One occupant's policy: its queue of changes, and what each leaves when it ends.

mod saved;

use std::collections::VecDeque;
use std::sync::Arc;

pub(crate) use saved::SavedSeatPolicy;

use super::runner::{Installation, PolicyRun, Runner};
use crate::control::calls::Ticket;
use crate::control::deploy::{Blame, Changed, Deploy, DeployContext, ProbeTarget};
use crate::control::inbox::ApprovalInProgress;
use crate::control::intents::Refusal;
use crate::control::policy::{
    ActivationError, Approval, BuiltPolicy, ChangeKind, ChangeResult, Deployed, MemoryVersions,
    PolicyChange, PolicyStats, PolicyStatus, ProbeInput, VersionStore,
};
use crate::data::Value;
use crate::host::game::{Game, Guard};
use crate::host::journal::Journal;
use crate::host::replay::Moment;
use crate::model::{Clock, Error, ErrorCode, Millis, Seat};
use crate::process::Waker;
use crate::sandbox::{Call, Instance, LoadOptions, PolicyCode};

const RETRY_MS: Millis = 1000.0;

/// A seat of a running game, for a deploy to try its policy on.
pub(crate) struct SeatProbe<'a, G> {
    pub guard: &'a mut Guard<G>,
    pub seat: Seat,
    pub seed: u64,
}

impl<G: Game> SeatProbe<'_, G> {
    /// Whether the seat's policy could be called as the game now stands.
    pub fn is_playable(&mut self) -> Result<bool, Error> {
        Ok(self.guard.manifest().control.turns.is_none()
            || self.guard.game().to_move()?.contains(&self.seat))
    }
}

impl<G: Game> ProbeTarget for SeatProbe<'_, G> {
    fn load_options(&mut self) -> Result<LoadOptions, Error> {
        Ok(LoadOptions {
            seed: self.seed,
            match_data: Some(self.guard.match_data(self.seat)?),
        })
    }

    fn observe(&mut self, detail: &[usize]) -> Result<Option<ProbeInput>, Error> {
        if !self.is_playable()? {
            return Ok(None);
        }
        let tick = self.guard.tick();
        let observation = self.guard.observe(self.seat, tick, detail)?;
        Ok(Some(ProbeInput { tick, observation }))
    }
}

/// A policy that is ready to be installed.
pub(crate) struct PassedPolicy {
    pub version: u32,
    pub instance: Instance,
    /// The sections that it sees in full.
    pub detail: Vec<usize>,
    /// Somebody has just asked for it, so they expect it to run.
    pub is_requested: bool,
}

/// A change that has left the queue.
pub(crate) struct EndedChange {
    /// `None` for an activation, which has no caller.
    pub ticket: Option<Ticket>,
    pub result: Result<ChangeResult, Error>,
    /// `None` for a publication that succeeded.
    pub deployed: Option<Result<Deployed, Error>>,
    pub passed: Option<PassedPolicy>,
}

struct SeatChange {
    ticket: Option<Ticket>,
    deploy: Deploy,
}

impl SeatChange {
    /// The ticket of a caller's change that the store is already saving.
    fn saving_ticket(&self) -> Option<Ticket> {
        self.ticket.filter(|_| self.deploy.is_committed())
    }
}

pub(crate) struct SeatPolicy {
    runner: Option<Box<Runner>>,
    versions: Arc<dyn VersionStore>,
    /// The front one is running.
    queue: VecDeque<SeatChange>,
    /// The last of the occupant's own versions to be installed, even while a drafted policy plays.
    own: Option<(u32, BuiltPolicy)>,
    /// The pool entry that plays the seat, or was meant to.
    drafted: Option<String>,
    /// The code of the pool entry that was installed last.
    draft_source: Option<BuiltPolicy>,
    error: Option<ActivationError>,
    /// If the seat was given a saved policy that cannot play, whose fault that is.
    activation_failure: Option<Blame>,
    /// An activation that failed for the store's or the host's reasons, and when to try it again.
    retry: Option<(Millis, PolicyChange)>,
    /// Somebody deployed the installed policy, and no round has begun since.
    is_newly_deployed: bool,
    journal: Box<Journal>,
}

impl Default for SeatPolicy {
    fn default() -> Self {
        Self {
            runner: None,
            versions: Arc::new(MemoryVersions::default()),
            queue: VecDeque::new(),
            own: None,
            drafted: None,
            draft_source: None,
            error: None,
            activation_failure: None,
            retry: None,
            is_newly_deployed: false,
            journal: Box::default(),
        }
    }
}

impl SeatPolicy {
    pub fn runner(&self) -> Option<&Runner> {
        self.runner.as_deref()
    }

    pub fn runner_mut(&mut self) -> Option<&mut Runner> {
        self.runner.as_deref_mut()
    }

    pub fn runner_and_journal(&mut self) -> Option<(&mut Runner, &mut Journal)> {
        Some((self.runner.as_deref_mut()?, &mut self.journal))
    }

    /// Gives a call that has ended back to the installed policy, if there is one.
    pub fn settle(&mut self, run: PolicyRun) -> Option<Call> {
        Some(self.runner.as_mut()?.settle(run, &mut self.journal))
    }

    pub fn note_refusal(&mut self, intent: Value<'_>, refusal: Refusal, at: Moment) {
        if let Some(runner) = &mut self.runner {
            runner.note_refusal(intent, refusal, at, &mut self.journal);
        }
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    pub fn journal_mut(&mut self) -> &mut Journal {
        &mut self.journal
    }

    pub fn stats(&self) -> Option<&PolicyStats> {
        self.runner().map(Runner::stats)
    }

    pub fn versions(&self) -> &Arc<dyn VersionStore> {
        &self.versions
    }

    /// For a commander, whose versions the library keeps.
    pub fn use_versions(&mut self, versions: Arc<dyn VersionStore>) {
        self.versions = versions;
    }

    pub fn drafted(&self) -> Option<&str> {
        self.drafted.as_deref()
    }

    pub fn error(&self) -> Option<ActivationError> {
        self.error
    }

    /// The last of the occupant's own versions to be installed.
    pub fn own_version(&self) -> Option<u32> {
        self.own.as_ref().map(|(version, _)| *version)
    }

    /// The occupant's own policy, unless that has used up its restarts.
    pub fn own_for_practice(&self) -> Option<(u32, BuiltPolicy)> {
        let is_spent = self.drafted.is_none() && self.runner().is_some_and(Runner::is_spent);
        self.own.clone().filter(|_| !is_spent)
    }

    pub fn can_play(&self) -> bool {
        self.runner().is_some_and(|runner| !runner.is_spent())
    }

    /// If the seat should have a policy and has none that can play, whose fault that is.
    pub fn failure(&self) -> Option<Blame> {
        match &self.runner {
            Some(runner) => runner.is_spent().then_some(Blame::Policy),
            None => self.activation_failure,
        }
    }

    pub fn has_failed_to_activate(&self) -> bool {
        self.activation_failure.is_some()
    }

    /// Whether a saved policy is loading.
    pub fn is_activating(&self) -> bool {
        self.queue
            .iter()
            .any(|queued| queued.deploy.change().is_activation())
    }

    /// Whether an activation that failed may yet succeed.
    pub fn is_trying_again(&self) -> bool {
        self.retry.is_some() || self.is_activating()
    }

    pub fn has_queued_changes(&self) -> bool {
        !self.queue.is_empty()
    }

    /// The queued changes that have a caller.
    pub fn requested_changes(&self) -> usize {
        self.queue
            .iter()
            .filter(|queued| queued.ticket.is_some())
            .count()
    }

    /// Whether a change is queued, or will be tried again.
    pub fn may_change(&self) -> bool {
        !self.queue.is_empty() || self.retry.is_some()
    }

    /// Whether [`Self::advance`] has something to do without waiting.
    pub fn can_advance(&self) -> bool {
        self.queue
            .front()
            .is_some_and(|queued| queued.deploy.is_ready())
    }

    /// When a failed activation is tried again. It waits for any other change.
    pub fn retry_at(&self) -> Option<Millis> {
        self.retry
            .as_ref()
            .filter(|_| self.queue.is_empty())
            .map(|(due, _)| *due)
    }

    pub fn status(&self, approval: Option<Approval>, bot_plays: bool) -> Option<PolicyStatus> {
        let mut status =
            PolicyStatus::new(self.stats().cloned(), approval, self.error, &*self.versions)?;
        if let Some(stats) = &mut status.stats {
            stats.replaced_by_bot = bot_plays && self.runner().is_some_and(Runner::is_spent);
        }
        Some(status)
    }

    /// The own version that a seat without a policy should load. `assigned` is the one that the game chose.
    pub fn version_to_restore(&self, assigned: Option<u32>) -> Option<u32> {
        if self.runner.is_some() {
            return None;
        }
        self.own_version()
            .or(assigned)
            .or_else(|| self.versions.active())
    }

    /// The commander's active version, if the seat should change to it. It does not while it plays a pool
    /// policy, or while a deploy of its own is on its way.
    pub fn version_to_follow(&self) -> Option<u32> {
        let is_deploy = |queued: &SeatChange| {
            queued.ticket.is_some() && queued.deploy.change().kind() != ChangeKind::Publish
        };
        if self.drafted.is_some() || self.queue.iter().any(is_deploy) {
            return None;
        }
        let active = self.versions.active()?;
        let is_installed = self.own_version() == Some(active) && !self.is_activating();
        (!is_installed).then_some(active)
    }

    /// Queues a change for the caller with `ticket`.
    pub fn request(
        &mut self,
        ticket: Ticket,
        context: DeployContext,
        change: PolicyChange,
        approval: Option<ApprovalInProgress>,
    ) -> Result<(), Error> {
        let deploy = Deploy::requested(context, change, approval, self.requested_changes())?;
        self.queue.push_back(SeatChange {
            ticket: Some(ticket),
            deploy,
        });
        Ok(())
    }

    /// Starts to load a saved policy, and forgets earlier failures.
    pub fn activate(&mut self, context: DeployContext, change: PolicyChange) {
        if let PolicyChange::Draft(id) = &change {
            self.drafted = Some(id.clone());
            self.runner = None;
        }
        self.forget_failure();
        self.queue.push_back(SeatChange {
            ticket: None,
            deploy: Deploy::new(context, change),
        });
    }

    pub fn retry_is_due(&self, clock: &Clock) -> bool {
        self.retry_at().is_some_and(|due| clock.now() >= due)
    }

    /// Queues the activation that failed. The failure stands until that has succeeded.
    pub fn try_again(&mut self, context: DeployContext) {
        if let Some((_, change)) = self.retry.take() {
            self.queue.push_back(SeatChange {
                ticket: None,
                deploy: Deploy::new(context, change),
            });
        }
    }

    fn forget_failure(&mut self) {
        self.error = None;
        self.activation_failure = None;
        self.retry = None;
    }

    /// Takes away a pool policy, if that is what plays.
    pub fn drop_draft(&mut self) {
        if self.drafted.take().is_some() {
            self.runner = None;
            self.forget_failure();
        }
    }

    /// Takes the front change to its next stage, waiting for the current one. Gives it if that ends it.
    pub fn advance(
        &mut self,
        target: &mut dyn ProbeTarget,
        waker: Waker,
        clock: &Clock,
    ) -> Option<EndedChange> {
        let ended = self.queue.front_mut()?.deploy.advance(target, waker)?;
        let SeatChange { ticket, deploy } = self.queue.pop_front()?;
        let (change, blame) = (deploy.change().clone(), deploy.blame());
        let result = deploy.conclude(&ended);
        let mut passed = None;
        let deployed = match ended {
            Ok(Changed::Published(_)) => None,
            Ok(Changed::Passed(probed)) => {
                let version = probed.deployed.version;
                self.note_success(&change, version, probed.source);
                let (detail, is_requested) = (probed.detail, !change.is_activation());
                passed = probed.fresh.map(|instance| PassedPolicy {
                    version,
                    instance,
                    detail,
                    is_requested,
                });
                Some(Ok(probed.deployed))
            }
            Err(error) => {
                self.note_failure(change, blame, &error, clock);
                Some(Err(error))
            }
        };
        Some(EndedChange {
            ticket,
            result,
            deployed,
            passed,
        })
    }

    fn note_success(&mut self, change: &PolicyChange, version: u32, source: BuiltPolicy) {
        self.forget_failure();
        if let PolicyChange::Draft(id) = change {
            self.drafted = Some(id.clone());
            self.draft_source = Some(source);
        } else {
            self.drafted = None;
            self.own = Some((version, source));
        }
    }

    fn note_failure(&mut self, change: PolicyChange, blame: Blame, error: &Error, clock: &Clock) {
        let is_the_hosts = matches!(
            error.code,
            ErrorCode::StoreFailed | ErrorCode::Policy(PolicyCode::HostError)
        );
        // The caller hears of these, and they say nothing about the seat's policy.
        if !change.is_activation() && (is_the_hosts || change.kind() == ChangeKind::Publish) {
            return;
        }
        self.error = Some(if blame == Blame::Stale {
            ActivationError::StalePolicy
        } else {
            ActivationError::PolicyFailed
        });
        if change.is_activation() {
            self.activation_failure = Some(blame);
        }
        if is_the_hosts {
            self.retry = Some((clock.now() + RETRY_MS, change));
        }
    }

    pub fn install(&mut self, passed: PassedPolicy, installation: Installation) {
        let is_private = self.drafted.is_some();
        self.runner = Some(Box::new(Runner::new(
            installation,
            passed.version,
            passed.instance,
            passed.detail,
            is_private,
        )));
        self.is_newly_deployed = passed.is_requested;
    }

    /// Whether somebody has deployed the installed policy since this was last asked.
    pub fn take_newly_deployed(&mut self) -> bool {
        std::mem::take(&mut self.is_newly_deployed) && self.runner.is_some()
    }

    /// Ends every change but one that the store is already saving. Gives the callers' results.
    pub fn cancel_changes(&mut self, reason: &str) -> Vec<(Ticket, Result<ChangeResult, Error>)> {
        // The seat may be given the policy again, and then starts afresh.
        if self.retry.take().is_some() {
            self.activation_failure = None;
        }
        let kept = if self.saving_ticket().is_some() { 1 } else { 0 };
        let mut results = Vec::new();
        for SeatChange { ticket, deploy } in self.queue.split_off(kept) {
            let result = deploy.conclude(&Err(ErrorCode::Forbidden.because(reason)));
            if let Some(ticket) = ticket {
                results.push((ticket, result));
            }
        }
        results
    }

    /// Drops the changes whose callers have gone. One that the store is saving goes on, so that the seat
    /// plays what was saved.
    pub fn keep_wanted(&mut self, is_open: impl Fn(Ticket) -> bool) {
        self.queue
            .retain(|queued| queued.ticket.is_none_or(&is_open) || queued.deploy.is_committed());
    }

    /// The ticket of a caller's change that the store is already saving.
    pub fn saving_ticket(&self) -> Option<Ticket> {
        self.queue.front()?.saving_ticket()
    }

    /// Lets that change end without this seat. `then` gets its result, on any thread.
    pub fn detach_saving(
        &mut self,
        then: impl FnOnce(Result<ChangeResult, Error>) + Send + 'static,
    ) {
        if let Some(queued) = self
            .queue
            .pop_front_if(|queued| queued.saving_ticket().is_some())
        {
            queued.deploy.finish_alone(then);
        }
    }
}
