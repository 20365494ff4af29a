//! Deploys, rollbacks and publications in the lobby, one at a time for each commander.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Caller, Create, Lobby};
use crate::data::Emit;
use crate::host::args::Arg;
use crate::host::control::Answer;
use crate::host::deploy::{Author, Change, Deploy, Done, failure_result};
use crate::host::desk::Resolution;
use crate::host::keeper::Publisher;
use crate::host::mandate::{Autonomy, Mandate};
use crate::host::policies::random_approval_id;
use crate::host::shelf::Shelf;
use crate::host::{Error, Event, Game, Match, Method};

pub(super) struct Errand<G> {
    pub caller: Arc<Caller>,
    change: LobbyDeploy<G>,
}

/// A deploy outside any match, with what its probe needs.
pub(super) struct LobbyDeploy<G> {
    deploy: Deploy,
    role: usize,
    mandate: Mandate,
    /// The throwaway game of its probe, and the seat's place in it.
    ground: Option<(Match<G>, usize)>,
}

impl<G> LobbyDeploy<G> {
    pub fn new(deploy: Deploy, role: usize, mandate: Mandate) -> Self {
        Self {
            deploy,
            role,
            mandate,
            ground: None,
        }
    }

    pub fn is_ready(&self) -> bool {
        self.deploy.is_ready()
    }
}

impl<G: Game> Lobby<G> {
    fn queued(&self, caller: &Caller) -> usize {
        self.errands
            .get(&caller.address.id)
            .map_or(0, VecDeque::len)
    }

    pub(super) fn request_change(
        &mut self,
        caller: &Arc<Caller>,
        method: Method,
        args: &Arg<'_>,
    ) -> Answer {
        let (core, shelf) = (&self.library.core, &caller.shelf);
        let change = match Change::read(&core.manifest, method, args, shelf, shelf.active()) {
            Ok(change) => change,
            Err(error) => return failure_result(error).map(Some),
        };
        if !caller.letter.from_agent || caller.settings.mandate.autonomy != Autonomy::Supervised {
            return self.queue(caller, change, None);
        }
        let proposed =
            caller
                .desk
                .propose(random_approval_id(), change, shelf, self.queued(caller) > 0)?;
        core.emit_status(&caller.address);
        Ok(Some(proposed))
    }

    pub(super) fn resolve_approval(&mut self, caller: &Arc<Caller>) -> Answer {
        let args = Arg::from_game("Arguments", caller.letter.args());
        let decided = caller
            .desk
            .decide(&args, &caller.shelf, self.queued(caller) > 0);
        self.library.core.emit_status(&caller.address);
        let Some((change, resolution)) = decided? else {
            return Ok(Some(().to_tape()));
        };
        self.queue(caller, change, Some(resolution))
    }

    fn queue(
        &mut self,
        caller: &Arc<Caller>,
        change: Change,
        resolution: Option<Resolution>,
    ) -> Answer {
        let author = Author {
            host: self.library.host.clone(),
            role: caller.address.role,
            shelf: Arc::new(caller.shelf.clone()),
            publisher: Publisher::Owner(caller.address.owner.to_string()),
            owner: caller.owner_id(),
            is_seated: false,
        };
        let deploy = Deploy::new(author, change, resolution, self.queued(caller))?;
        let change = LobbyDeploy::new(deploy, caller.address.role, caller.settings.mandate.clone());
        let errand = Errand {
            caller: Arc::clone(caller),
            change,
        };
        self.errands
            .entry(Arc::clone(&caller.address.id))
            .or_default()
            .push_back(errand);
        Ok(None)
    }

    pub(super) fn advance_errands(&mut self, create: Create<'_, G>) {
        let mut errands = std::mem::take(&mut self.errands);
        errands.retain(|_, queue| {
            queue.retain(|errand| {
                errand.caller.letter.responder.is_open() || errand.change.deploy.is_committed()
            });
            while let Some(mut errand) = queue.pop_front_if(|errand| errand.change.is_ready()) {
                match self.advance_deploy(&mut errand.change, create) {
                    Some(ended) => self.conclude(errand, ended),
                    None => queue.push_front(errand),
                }
            }
            !queue.is_empty()
        });
        self.errands = errands;
    }

    /// Takes it to its next stage, and gives its end if it has come to that.
    pub(super) fn advance_deploy(
        &self,
        LobbyDeploy {
            deploy,
            role,
            mandate,
            ground,
        }: &mut LobbyDeploy<G>,
        create: Create<'_, G>,
    ) -> Option<Result<Done, Error>> {
        let slot = &mut *ground;
        let lend_ground = || {
            let made = slot.take().map_or_else(
                || {
                    self.library
                        .host
                        .proving_ground(*role, mandate.clone(), create)
                },
                Ok,
            )?;
            let (played, place) = Option::insert(std::convert::identity(slot), made);
            Ok((played, *place))
        };
        let ended = deploy.advance(lend_ground, self.waker())?;
        let events = ground
            .take()
            .into_iter()
            .flat_map(|(mut played, _)| played.take_events());
        events
            .filter(|event| matches!(event, Event::Trace(_)))
            .for_each(|trace| self.library.core.emit(trace));
        Some(ended)
    }

    fn conclude(&self, Errand { caller, change }: Errand<G>, ended: Result<Done, Error>) {
        let core = &self.library.core;
        if let Ok(Done::Passed(probed)) = &ended
            && let Ok(lane) = core.lane(&mut core.state.lock(), &caller.address)
        {
            lane.note_probe(&probed.deployed.probe);
        }
        let result = change.deploy.conclude(&ended);
        // The lane may have been seated since, with a wait open for this approval.
        if let Ok(lane) = core.lane(&mut core.state.lock(), &caller.address) {
            lane.seating
                .iter()
                .for_each(|seating| seating.mailbox.ring());
        }
        core.emit_status(&caller.address);
        caller.answer(result);
    }
}
