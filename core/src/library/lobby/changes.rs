//! Deploys, rollbacks and publications in the lobby, one at a time for each commander.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::caller::Caller;
use super::deploy::{CreateGame, LobbyDeploy};
use crate::data::Tape;
use crate::host::control::Answer;
use crate::host::deploy::{Author, Change, Deploy, Done};
use crate::host::desk::Resolution;
use crate::host::keeper::Publisher;
use crate::host::mandate::Autonomy;
use crate::host::policies::random_approval_id;
use crate::host::{Error, Game, Host};
use crate::library::state::SharedState;

struct QueuedChange<G> {
    caller: Arc<Caller>,
    deploy: LobbyDeploy<G>,
}

pub(super) struct ChangeQueues<G> {
    host: Host,
    state: Arc<SharedState>,
    /// The front one of each queue is running.
    by_commander: HashMap<Arc<str>, VecDeque<QueuedChange<G>>>,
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
    pub fn request(&mut self, caller: &Arc<Caller>, change: Change) -> Answer {
        let needs_approval =
            caller.letter.from_agent && caller.settings.mandate.autonomy == Autonomy::Supervised;
        if !needs_approval {
            self.add(caller, change, None)?;
            return Ok(None);
        }
        let is_busy = self.count_for(caller) > 0;
        let proposed =
            caller
                .desk
                .propose(random_approval_id(), change, &caller.versions, is_busy)?;
        caller.address.announce(self.state.context());
        Ok(Some(proposed))
    }

    /// Queues a change that needs no approval, or has it in `resolution`.
    pub fn add(
        &mut self,
        caller: &Arc<Caller>,
        change: Change,
        resolution: Option<Resolution>,
    ) -> Result<(), Error> {
        let address = &caller.address;
        let author = Author {
            host: self.host.clone(),
            role: address.role,
            shelf: Arc::new(caller.versions.clone()),
            publisher: Publisher::Owner(address.owner.to_string()),
            owner: caller.owner_id(),
            is_seated: false,
        };
        let deploy = Deploy::new(author, change, resolution, self.count_for(caller))?;
        let queue = self
            .by_commander
            .entry(Arc::clone(&address.id))
            .or_default();
        queue.push_back(QueuedChange {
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

impl<G: Game> QueuedChange<G> {
    fn conclude(self, state: &SharedState, ended: &Result<Done, Error>) {
        let address = &self.caller.address;
        if let Ok(Done::Passed(probed)) = ended
            && let Ok(route) = state.lock().route_of(address)
        {
            let stats = &probed.deployed.probe;
            route.set_stats(stats.version, Tape::of(stats));
        }
        let result = self.deploy.into_deploy().conclude(ended);
        // The role may have been seated since, with a wait open for this approval.
        if let Ok(route) = state.lock().route_of(address) {
            route.wake_seat();
        }
        address.announce(state.context());
        self.caller.answer(result);
    }
}
