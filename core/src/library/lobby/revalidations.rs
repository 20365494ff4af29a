//! Probes stale policies again, a few at a time, through the same steps as a deploy.

use std::collections::VecDeque;
use std::sync::Arc;

use super::deploy::{CreateGame, LobbyDeploy};
use crate::control::deploy::{Deploy, DeployContext};
use crate::control::policy::{MemoryVersions, PolicyChange, Publisher};
use crate::library::types::Revalidated;

use crate::control::mail::Responder;
use crate::host::{BuiltPolicy, Error, Game, Host};
use crate::library::revalidation::{Revalidation, Revalidator, StalePolicy};
use crate::library::state::SharedState;
use crate::process::{OwnerId, Task};

/// Each holds a game and a policy's code.
const PROBES_AT_ONCE: usize = 8;

/// A request that the lobby has taken up.
struct RevalidationRun<G> {
    responder: Responder<Vec<Revalidated>>,
    /// Each with its position in `rows`.
    waiting: VecDeque<(usize, StalePolicy)>,
    running: Vec<(usize, StalePolicy, RecheckStage<G>)>,
    rows: Vec<Option<Revalidated>>,
}

enum RecheckStage<G> {
    Fetching(Task<Result<BuiltPolicy, Error>>),
    Probing(BuiltPolicy, Box<LobbyDeploy<G>>),
    Saving(Task<Result<(), Error>>),
    Passed,
}

pub(super) struct RevalidationRuns<G> {
    host: Host,
    state: Arc<SharedState>,
    revalidator: Arc<Revalidator>,
    /// They are served one after another.
    requests: VecDeque<RevalidationRun<G>>,
}

impl<G> RevalidationRuns<G> {
    pub fn new(host: Host, state: Arc<SharedState>, revalidator: Arc<Revalidator>) -> Self {
        Self {
            host,
            state,
            revalidator,
            requests: VecDeque::new(),
        }
    }

    pub fn responders(&self) -> impl Iterator<Item = &Responder<Vec<Revalidated>>> {
        self.requests.iter().map(|request| &request.responder)
    }
}

impl<G: Game> RevalidationRuns<G> {
    /// Takes up new requests, and moves the first on.
    pub fn advance(&mut self, create: CreateGame<'_, G>) {
        for Revalidation { stale, responder } in self.revalidator.take_requests() {
            self.requests.push_back(RevalidationRun {
                responder,
                rows: vec![None; stale.len()],
                waiting: stale.into_iter().enumerate().collect(),
                running: Vec::new(),
            });
        }
        while let Some(mut request) = self.requests.pop_front() {
            match self.advance_request(&mut request, create) {
                Ok(()) if request.running.is_empty() => {
                    request
                        .responder
                        .respond(Ok(request.rows.into_iter().flatten().collect()))
                }
                Ok(()) => return self.requests.push_front(request),
                Err(error) => request.responder.respond(Err(error)),
            }
        }
    }

    /// An error is the host's, the store's or the game's, and ends the request.
    fn advance_request(
        &self,
        request: &mut RevalidationRun<G>,
        create: CreateGame<'_, G>,
    ) -> Result<(), Error> {
        for (row, policy, stage) in std::mem::take(&mut request.running) {
            match self.advance_stage(&policy, stage, create) {
                Ok(RecheckStage::Passed) => {
                    request.rows[row] = Some(self.revalidator.describe(&policy, None))
                }
                Ok(stage) => request.running.push((row, policy, stage)),
                Err(error) => {
                    let failure = error.into_policy_fault()?;
                    request.rows[row] = Some(self.revalidator.describe(&policy, Some(failure)));
                }
            }
        }
        while request.running.len() < PROBES_AT_ONCE
            && let Some((row, policy)) = request.waiting.pop_front()
        {
            let fetch = self.revalidator.fetch(&policy);
            fetch.on_ready(self.state.context().events.waker());
            request
                .running
                .push((row, policy, RecheckStage::Fetching(fetch)));
        }
        Ok(())
    }

    /// Goes on as far as it can without waiting.
    fn advance_stage(
        &self,
        policy: &StalePolicy,
        mut stage: RecheckStage<G>,
        create: CreateGame<'_, G>,
    ) -> Result<RecheckStage<G>, Error> {
        let events = &self.state.context().events;
        loop {
            stage = match stage {
                RecheckStage::Fetching(fetch) if fetch.is_ready() => {
                    let source = fetch.wait()?;
                    RecheckStage::Probing(source.clone(), Box::new(self.trial_of(policy, source)))
                }
                RecheckStage::Probing(source, mut trial) if trial.is_ready() => {
                    match trial.advance(&self.host, events, create) {
                        None => RecheckStage::Probing(source, trial),
                        Some(ended) => {
                            ended?;
                            let saving = self.revalidator.confirm(policy, &source);
                            saving.on_ready(events.waker());
                            RecheckStage::Saving(saving)
                        }
                    }
                }
                RecheckStage::Saving(saving) if saving.is_ready() => {
                    saving.wait()?;
                    RecheckStage::Passed
                }
                waiting => return Ok(waiting),
            };
        }
    }

    /// A deploy whose saved version is thrown away.
    fn trial_of(&self, policy: &StalePolicy, source: BuiltPolicy) -> LobbyDeploy<G> {
        let context = DeployContext {
            manifest: Arc::clone(self.host.manifest()),
            fuel: self.host.context().config().fuel,
            pool: self.host.context().clone(),
            role: policy.role,
            versions: Arc::new(MemoryVersions::default()),
            publisher: Publisher::Owner(String::new()),
            owner: OwnerId::default(),
            is_seated: false,
        };
        let deploy = Deploy::new(context, PolicyChange::deploy(source.into()));
        LobbyDeploy::new(deploy, policy.role, policy.mandate.clone())
    }
}
