//! Serves the calls of commanders that have no seat, on the game's thread.
//!
//! This file checks each call. What cannot be answered at once goes to the part that carries it on.

mod caller;
mod changes;
mod deploy;
mod ladder;
mod practice;
mod revalidations;
mod waits;

use std::sync::Arc;

use self::caller::Caller;
use self::changes::ChangeQueues;
use self::deploy::CreateGame;
use self::ladder::LadderGames;
use self::practice::LobbyPractice;
use self::revalidations::RevalidationRuns;
use self::waits::LobbyWaits;
use super::errors::host_disposed;
use super::handle::Library;
use super::routing::RoleAddress;
use crate::control::briefing::brief_unseated;
use crate::control::calls::{
    Answer, CallRequest, CallResult, LadderCall, LobbyState, Method, SayResult, SeatCall,
    admit_wait, resolve_detail,
};
use crate::control::chat::{AgentText, Said};
use crate::control::inbox::ApprovalDecision;
use crate::control::mail::{Asked, PendingCall};
use crate::control::policy::{PolicyChange, PolicyStats, PolicyStatus, Publisher, VersionStore};
use crate::host::{Game, PRACTICE_SLICE, ProbeGame, ReviewSource, Reviews, Setup};
use crate::model::{Error, ErrorCode, GameResult, Millis, RoleName, True};

/// The part of a [`Library`] that needs the game. Dropping it fails the calls that it has begun.
pub struct Lobby<G> {
    library: Library,
    waits: LobbyWaits,
    changes: ChangeQueues<G>,
    practice: LobbyPractice<G>,
    ladder: LadderGames<G>,
    reviews: Reviews<G, Arc<Caller>>,
    revalidations: RevalidationRuns<G>,
}

impl<G> Drop for Lobby<G> {
    fn drop(&mut self) {
        self.library.parts.state.close_lobby();
        self.library.parts.revalidator.close();
        let callers = self
            .waits
            .callers()
            .chain(self.changes.callers())
            .chain(self.practice.callers())
            .chain(self.reviews.callers());
        for responder in self.revalidations.responders() {
            responder.respond(Err(host_disposed()));
        }
        for caller in callers {
            caller.call.responder.respond(Err(host_disposed()));
        }
    }
}

impl<G: Game> Lobby<G> {
    /// A library has one lobby.
    pub fn new(library: &Library) -> Self {
        let Library { parts, host, .. } = library;
        Self {
            library: library.clone(),
            waits: LobbyWaits::new(parts.state.clone()),
            changes: ChangeQueues::new(host.clone(), parts.state.clone()),
            practice: LobbyPractice::new(host.clone(), parts.state.clone(), parts.queue.clone()),
            ladder: LadderGames::new(
                host.clone(),
                parts.state.clone(),
                parts.claims.clone(),
                parts.matchmaker.clone(),
            ),
            reviews: Reviews::default(),
            revalidations: RevalidationRuns::new(
                host.clone(),
                parts.state.clone(),
                parts.revalidator.clone(),
            ),
        }
    }

    /// Declares that the game's instances share nothing, so that practice runs may leave the game's thread.
    pub fn run_practice_on_workers(&mut self)
    where
        G: Send + 'static,
    {
        self.practice.use_workers();
        self.ladder.use_workers();
    }

    /// Serves the calls that have come in, moves deploys on and spends a slice on practice and the ladder, with games
    /// from `create`. The host's [`crate::host::PollNotifier`] says when this is due.
    pub fn poll(&mut self, mut create: impl FnMut(Setup<'_>) -> GameResult<G>) {
        let calls = self
            .library
            .parts
            .state
            .lock()
            .routing_mut()
            .take_lobby_calls();
        for (address, call) in calls {
            if call.responder.is_open() {
                self.serve(address, call, &mut create);
            }
        }
        self.changes.advance(&mut create);
        self.revalidations.advance(&mut create);
        self.practice.advance(&mut create);
        self.advance_reviews(&mut create);
        self.waits.resolve();
        self.ladder.advance(&mut create);
    }

    fn advance_reviews(&mut self, create: CreateGame<'_, G>) {
        let (host, events) = (
            self.library.host.context(),
            &self.library.parts.context().events,
        );
        self.reviews.keep_wanted(|caller| caller.is_open());
        for (caller, result) in
            self.reviews
                .advance(host, PRACTICE_SLICE, || events.waker(), create)
        {
            caller.answer(result.map(CallResult::from));
        }
    }

    /// In how many milliseconds a wait or the ladder needs a [`Self::poll`], if one does.
    pub fn next_deadline(&self) -> Option<Millis> {
        let times = [self.waits.earliest_end(), self.ladder.next_at()];
        let ends_at = times.into_iter().flatten().reduce(f64::min)?;
        Some((ends_at - self.library.parts.context().clock.now()).max(0.0))
    }

    fn serve(&mut self, address: RoleAddress, call: PendingCall, create: CreateGame<'_, G>) {
        let parts = &self.library.parts;
        let responder = call.responder.clone();
        let caller = match Caller::admit(&parts.state, &parts.queue, address, call) {
            Ok(Some(caller)) => Arc::new(caller),
            Ok(None) => return,
            Err(error) => return responder.respond(Err(error)),
        };
        responder.mark_read();
        if let Some(result) = self.dispatch(&caller, create).transpose() {
            caller.answer(result);
        }
    }

    /// The checks that every call takes, before [`Self::carry_out`].
    fn dispatch(&mut self, caller: &Arc<Caller>, create: CreateGame<'_, G>) -> Answer {
        let request = match &caller.call.asked {
            Asked::Call(request) => request,
            Asked::Decision(decision) => return self.resolve_approval(caller, decision),
        };
        let method = request.method();
        let agent_scopes = caller
            .call
            .from_agent
            .then_some(&caller.settings.scopes[..]);
        method.require_allowed(self.library.host.manifest(), agent_scopes)?;
        if method == Method::Practice {
            self.practice.admit(caller)?;
        }
        match &**request {
            CallRequest::Valid(asked) => self.carry_out(caller, asked, create),
            CallRequest::BadArguments(Method::Act | Method::Sequence, _) => Err(not_in_match()),
            CallRequest::BadArguments(_, answer) => answer.clone().map(Some),
        }
    }

    fn carry_out(
        &mut self,
        caller: &Arc<Caller>,
        asked: &SeatCall,
        create: CreateGame<'_, G>,
    ) -> Answer {
        let Caller {
            address,
            settings,
            versions,
            ..
        } = &**caller;
        let host = self.library.host.context();
        let state = &self.library.parts.state;
        let result = match asked {
            SeatCall::Act(_) | SeatCall::Sequence(_) => return Err(not_in_match()),
            SeatCall::Briefing => {
                let team = state
                    .lock()
                    .route_of(address)?
                    .offer()
                    .map(|offer| offer.team);
                CallResult::Briefing(brief_unseated(host.guide()?, team, address.role, settings))
            }
            SeatCall::Topic(topic) if topic.sample => {
                let game =
                    || ProbeGame::for_sample(host, address.role, settings.mandate.clone(), create);
                CallResult::Topic(topic.answer(host.guide()?, || game()?.match_data().map(Some))?)
            }
            SeatCall::Observe(request) if request.sample => {
                ProbeGame::for_sample(host, address.role, settings.mandate.clone(), create)?
                    .observe_sample(request)?
            }
            SeatCall::Topic(topic) => CallResult::Topic(topic.answer(host.guide()?, || Ok(None))?),
            SeatCall::Skill(skill) => CallResult::Skill(skill.answer(host.guide()?)?),
            SeatCall::Observe(request) => {
                resolve_detail(host.manifest(), address.role, request.detail.as_ref())?;
                state.lock().describe_lobby(state.context(), address).into()
            }
            SeatCall::Ready => self.mark_ready(address)?.into(),
            SeatCall::Say(text) => CallResult::Said(self.say(address, text)?),
            SeatCall::PolicyStatus => self.policy_status(caller)?.into(),
            SeatCall::Wait(request) => {
                admit_wait(self.waits.open_for(caller))?;
                self.waits.add(caller, request);
                return Ok(None);
            }
            SeatCall::PolicyDeploy(source) => {
                let source = host.with_practised_files(source, &caller.reviewer())?;
                return self.changes.request(caller, PolicyChange::deploy(source));
            }
            SeatCall::PolicyRollback(version) => {
                return self
                    .changes
                    .request(caller, PolicyChange::rollback(*version, versions)?);
            }
            SeatCall::Publish => {
                return self
                    .changes
                    .request(caller, PolicyChange::publish(versions.active())?);
            }
            SeatCall::Practice(request) => {
                self.practice.add(caller, request, create)?;
                return Ok(None);
            }
            SeatCall::Compare(request) => {
                self.practice.add_comparison(caller, request)?;
                return Ok(None);
            }
            SeatCall::Ladder(asked) => {
                self.ask_ladder(caller, asked.clone())?;
                return Ok(None);
            }
            SeatCall::Review(request) => {
                let source = ReviewSource::find(host, &caller.reviewer(), request.run.as_deref())?;
                self.reviews
                    .add(Arc::clone(caller), caller.owner_id(), source, request)?;
                return Ok(None);
            }
        };
        Ok(Some(result))
    }

    fn ask_ladder(&self, caller: &Arc<Caller>, asked: LadderCall) -> Result<(), Error> {
        asked.require_allowed(caller.call.from_agent, &caller.settings.mandate)?;
        let publisher = Publisher::Owner(caller.address.owner.to_string());
        let (parts, role, caller) = (
            Arc::clone(&self.library.parts),
            caller.address.role,
            Arc::clone(caller),
        );
        self.library.parts.queue.then(
            move |tx| parts.serve_ladder_call(tx, &publisher, role, asked),
            move |result| caller.answer(result),
        );
        Ok(())
    }

    fn resolve_approval(&mut self, caller: &Arc<Caller>, decision: &ApprovalDecision) -> Answer {
        let is_busy = self.changes.count_for(caller) > 0;
        let decided = caller.inbox.decide(decision, &caller.versions, is_busy);
        caller.address.announce(self.library.parts.context());
        let Some((change, approval)) = decided? else {
            return Ok(Some(CallResult::Nothing));
        };
        self.changes.add(caller, change, Some(approval))?;
        Ok(None)
    }

    fn mark_ready(&self, address: &RoleAddress) -> Result<LobbyState, Error> {
        let context = self.library.parts.context();
        let mut state = self.library.parts.state.lock();
        state.route_of(address)?.mark_ready();
        address.announce(context);
        Ok(state.describe_lobby(context, address))
    }

    fn say(&self, address: &RoleAddress, text: &AgentText) -> Result<SayResult, Error> {
        let context = self.library.parts.context();
        let mut state = self.library.parts.state.lock();
        state.route_of(address)?.spend_say(context.clock.now())?;
        let said = Said {
            role: RoleName::of(&context.manifest, address.role),
            tick: 0,
            text: text.clone(),
        };
        state.add_said(address, said);
        Ok(SayResult { ok: True, tick: 0 })
    }

    fn policy_status(&self, caller: &Caller) -> Result<Option<PolicyStatus>, Error> {
        let active = caller.versions.active();
        let measured = {
            let mut state = self.library.parts.state.lock();
            let route = state.route_of(&caller.address)?;
            active.and_then(|version| route.stats_of(version).cloned())
        };
        let stats = measured.or_else(|| {
            let version = active?;
            Some(PolicyStats::new(
                version,
                caller.versions.runtime_of(version)?,
            ))
        });
        Ok(PolicyStatus::new(
            stats,
            caller.inbox.approval(),
            None,
            &caller.versions,
        ))
    }
}

fn not_in_match() -> Error {
    ErrorCode::NotInMatch.because("no match seats this role")
}
