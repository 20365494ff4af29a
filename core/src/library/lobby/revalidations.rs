//! Probes stale policies again, a few at a time, through the same steps as a deploy.

use std::collections::VecDeque;
use std::sync::Arc;

use super::changes::LobbyDeploy;
use super::{Create, Lobby};
use crate::data::{Emit, Tape};
use crate::host::deploy::{Author, Change, Deploy};
use crate::host::keeper::Publisher;
use crate::host::shelf::SeatShelf;
use crate::host::{Error, ErrorCode, Game, PolicySource, Responder};
use crate::library::revalidation::{Revalidation, StalePolicy};
use crate::process::{OwnerId, Task};
use crate::sandbox::PolicyError;

/// Each holds a game and a policy's code.
const PROBES_AT_ONCE: usize = 8;

/// A request that the lobby has taken up.
pub(super) struct Revalidating<G> {
    pub responder: Responder,
    /// Each with its position in `rows`.
    waiting: VecDeque<(usize, StalePolicy)>,
    running: Vec<(usize, StalePolicy, Stage<G>)>,
    rows: Vec<Option<Tape>>,
}

enum Stage<G> {
    Fetching(Task<Result<PolicySource, Error>>),
    Probing(PolicySource, Box<LobbyDeploy<G>>),
    Saving(Task<Result<(), Error>>),
    Passed,
}

impl<G> From<Revalidation> for Revalidating<G> {
    fn from(Revalidation { stale, responder }: Revalidation) -> Self {
        let rows = vec![None; stale.len()];
        Self {
            responder,
            waiting: stale.into_iter().enumerate().collect(),
            running: Vec::new(),
            rows,
        }
    }
}

impl<G: Game> Lobby<G> {
    /// Requests are served one after another.
    pub(super) fn advance_revalidations(&mut self, create: Create<'_, G>) {
        while let Some(mut request) = self.revalidations.pop_front() {
            match self.advance_request(&mut request, create) {
                Ok(()) if request.running.is_empty() => {
                    request.responder.respond(Ok(request.rows.to_tape()))
                }
                Ok(()) => return self.revalidations.push_front(request),
                Err(error) => request.responder.respond(Err(error)),
            }
        }
    }

    /// An error is the host's, the store's or the game's, and ends the request.
    fn advance_request(
        &self,
        request: &mut Revalidating<G>,
        create: Create<'_, G>,
    ) -> Result<(), Error> {
        let core = &self.library.core;
        for (row, policy, stage) in std::mem::take(&mut request.running) {
            match self.advance_stage(&policy, stage, create) {
                Ok(Stage::Passed) => request.rows[row] = Some(policy.describe(core, None)),
                Ok(stage) => request.running.push((row, policy, stage)),
                Err(error) => match error.code {
                    ErrorCode::Policy(code) if error.is_policy_fault() => {
                        request.rows[row] = Some(policy.describe(
                            core,
                            Some(PolicyError {
                                code,
                                message: error.message,
                            }),
                        ));
                    }
                    _ => return Err(error),
                },
            }
        }
        while request.running.len() < PROBES_AT_ONCE
            && let Some((row, policy)) = request.waiting.pop_front()
        {
            let fetch = policy.fetch(core);
            fetch.on_ready(self.waker());
            request.running.push((row, policy, Stage::Fetching(fetch)));
        }
        Ok(())
    }

    /// Goes on as far as it can without waiting.
    fn advance_stage(
        &self,
        policy: &StalePolicy,
        mut stage: Stage<G>,
        create: Create<'_, G>,
    ) -> Result<Stage<G>, Error> {
        loop {
            stage = match stage {
                Stage::Fetching(fetch) if fetch.is_ready() => {
                    let source = fetch.wait()?;
                    Stage::Probing(source.clone(), Box::new(self.trial_of(policy, source)?))
                }
                Stage::Probing(source, mut trial) if trial.is_ready() => {
                    match self.advance_deploy(&mut trial, create) {
                        None => Stage::Probing(source, trial),
                        Some(ended) => {
                            ended?;
                            let saving = policy.confirm(&self.library.core, &source);
                            saving.on_ready(self.waker());
                            Stage::Saving(saving)
                        }
                    }
                }
                Stage::Saving(saving) if saving.is_ready() => {
                    saving.wait().map(|()| Stage::Passed)?
                }
                waiting => return Ok(waiting),
            };
        }
    }

    /// A deploy to a shelf that is thrown away.
    fn trial_of(
        &self,
        policy: &StalePolicy,
        source: PolicySource,
    ) -> Result<LobbyDeploy<G>, Error> {
        let author = Author {
            host: self.library.host.clone(),
            role: policy.role,
            shelf: Arc::new(SeatShelf::default()),
            publisher: Publisher::Owner(String::new()),
            owner: OwnerId::default(),
            is_seated: false,
        };
        let deploy = Deploy::new(author, Change::New(source, None), None, 0)?;
        Ok(LobbyDeploy::new(
            deploy,
            policy.role,
            policy.mandate.clone(),
        ))
    }
}
