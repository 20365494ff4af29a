//! Deploys, rollbacks and publications in the lobby, one at a time for each commander.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::caller::Caller;
use super::deploy::{CreateGame, LobbyDeploy};
use crate::host::{CallResult, Error, Game, Host};

use crate::control::calls::Answer;
use crate::control::deploy::{Changed, Deploy, DeployContext};
use crate::control::inbox::{ApprovalInProgress, random_approval_id};
use crate::control::policy::{PolicyChange, Publisher};
use crate::control::settings::Autonomy;
use crate::library::state::SharedState;

struct LobbyChange<G> {
    caller: Arc<Caller>,
    deploy: LobbyDeploy<G>,
}

pub(super) struct ChangeQueues<G> {
    host: Host,
    state: Arc<SharedState>,
    /// The front one of each queue is running.
    by_commander: HashMap<Arc<str>, VecDeque<LobbyChange<G>>>,
}

impl<G> ChangeQueues<G> {
    pub fn new(host: Host, state: Arc<SharedState>) -> Self {
        Self {
            host,
            state,
            by_commander: HashMap::new(),
        }
    }

    pub fn callers(&self) -> impl Iterator<Item = &Arc<Caller>> {
        self.by_commander
            .values()
            .flatten()
            .map(|change| &change.caller)
    }

    /// How many changes the caller's commander has under way.
    pub fn count_for(&self, caller: &Caller) -> usize {
        self.by_commander
            .get(&caller.address.id)
            .map_or(0, VecDeque::len)
    }
}

impl<G: Game> ChangeQueues<G> {
    /// Queues a change, or for a supervised agent proposes it to the owner.
    pub fn request(&mut self, caller: &Arc<Caller>, change: PolicyChange) -> Answer {
        let needs_approval =
            caller.call.from_agent && caller.settings.mandate.autonomy() == Autonomy::Supervised;
        if !needs_approval {
            self.add(caller, change, None)?;
            return Ok(None);
        }
        let is_busy = self.count_for(caller) > 0;
        let proposed =
            caller
                .inbox
                .propose(random_approval_id(), change, &caller.versions, is_busy)?;
        caller.address.announce(self.state.context());
        Ok(Some(proposed.into()))
    }

    /// Queues a change that needs no approval, or has it in `approval`.
    pub fn add(
        &mut self,
        caller: &Arc<Caller>,
        change: PolicyChange,
        approval: Option<ApprovalInProgress>,
    ) -> Result<(), Error> {
        let address = &caller.address;
        let context = DeployContext {
            manifest: Arc::clone(self.host.manifest()),
            fuel: self.host.context().config().fuel,
            pool: self.host.context().clone(),
            role: address.role,
            versions: Arc::new(caller.versions.clone()),
            publisher: Publisher::Owner(address.owner.to_string()),
            owner: caller.owner_id(),
            is_seated: false,
        };
        let deploy = Deploy::requested(context, change, approval, self.count_for(caller))?;
        let queue = self
            .by_commander
            .entry(Arc::clone(&address.id))
            .or_default();
        queue.push_back(LobbyChange {
            caller: Arc::clone(caller),
            deploy: LobbyDeploy::new(deploy, address.role, caller.settings.mandate.clone()),
        });
        Ok(())
    }

    pub fn advance(&mut self, create: CreateGame<'_, G>) {
        self.by_commander.retain(|_, queue| {
            queue.retain(|change| change.caller.is_open() || change.deploy.is_committed());
            while let Some(mut change) = queue.pop_front_if(|change| change.deploy.is_ready()) {
                match change
                    .deploy
                    .advance(&self.host, &self.state.context().events, create)
                {
                    Some(ended) => change.conclude(&self.state, &ended),
                    None => queue.push_front(change),
                }
            }
            !queue.is_empty()
        });
    }
}

impl<G: Game> LobbyChange<G> {
    fn conclude(self, state: &SharedState, ended: &Result<Changed, Error>) {
        let address = &self.caller.address;
        if let Ok(Changed::Passed(probed)) = ended
            && let Ok(route) = state.lock().route_of(address)
        {
            route.set_stats(probed.deployed.probe.clone());
        }
        let result = self.deploy.into_deploy().conclude(ended);
        // The role may have been seated since, with a wait open for this approval.
        if let Ok(route) = state.lock().route_of(address) {
            route.wake_seat();
        }
        address.announce(state.context());
        self.caller.answer(result.map(CallResult::from));
    }
}
