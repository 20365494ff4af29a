//! Serves the calls of commanders that have no seat, on the game's thread.
//!
//! This file decodes each call. What cannot be answered at once goes to the part that carries it on.

mod caller;
mod changes;
mod deploy;
mod practice;
mod revalidations;
mod waits;

use std::sync::Arc;

use self::caller::Caller;
use self::changes::ChangeQueues;
use self::deploy::CreateGame;
use self::practice::PracticeRuns;
use self::revalidations::RevalidationRuns;
use self::waits::LobbyWaits;
use super::errors::closed;
use super::handle::Library;
use super::routing::RoleAddress;
use crate::data::{Emit, Tape};
use crate::host::args::Arg;
use crate::host::briefing::{brief_unseated, read_skill};
use crate::host::chat::read_said;
use crate::host::control::{Answer, read_observe};
use crate::host::deploy::{Change, failure_result};
use crate::host::mailbox::Letter;
use crate::host::policies::policy_status;
use crate::host::shelf::Shelf;
use crate::host::waits::read_wait;
use crate::host::{Error, ErrorCode, Game, GameResult, Method, Millis, PolicyStats, Setup};
use crate::object;

/// The part of a [`Library`] that needs the game. Dropping it fails the calls that it has begun.
pub struct Lobby<G> {
    library: Library,
    waits: LobbyWaits,
    changes: ChangeQueues<G>,
    practice: PracticeRuns<G>,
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
            .chain(self.practice.callers());
        let calls = callers.map(|caller| &caller.letter.responder);
        for responder in self.revalidations.responders().chain(calls) {
            responder.respond(Err(closed()));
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
            practice: PracticeRuns::new(host.clone(), parts.state.clone(), parts.queue.clone()),
            revalidations: RevalidationRuns::new(
                host.clone(),
                parts.state.clone(),
                parts.revalidator.clone(),
            ),
        }
    }

    /// Serves the calls that have come in, moves deploys on and spends a slice on practice, with games
    /// from `create`. The host's [`crate::host::Bell`] says when this is due.
    pub fn poll(&mut self, mut create: impl FnMut(Setup<'_>) -> GameResult<G>) {
        let calls = self.library.parts.state.lock().routing.take_lobby_calls();
        for (address, letter) in calls {
            if letter.responder.is_open() {
                self.serve(address, letter, &mut create);
            }
        }
        self.changes.advance(&mut create);
        self.revalidations.advance(&mut create);
        self.practice.advance(&mut create);
        self.waits.resolve();
    }

    /// In how many milliseconds a wait needs a [`Self::poll`], if one does.
    pub fn next_deadline(&self) -> Option<Millis> {
        let ends_at = self.waits.earliest_end()?;
        Some((ends_at - self.library.parts.context().clock.now()).max(0.0))
    }

    fn serve(&mut self, address: RoleAddress, letter: Letter, create: CreateGame<'_, G>) {
        let parts = &self.library.parts;
        let responder = letter.responder.clone();
        let caller = match Caller::admit(&parts.state, &parts.queue, address, letter) {
            Ok(Some(caller)) => Arc::new(caller),
            Ok(None) => return,
            Err(error) => return responder.respond(Err(error)),
        };
        responder.mark_read();
        if let Some(result) = self.dispatch(&caller, create).transpose() {
            caller.answer(result);
        }
    }

    fn dispatch(&mut self, caller: &Arc<Caller>, create: CreateGame<'_, G>) -> Answer {
        let Caller {
            address,
            letter,
            settings,
            versions,
            ..
        } = &**caller;
        let Some(method) = letter.method else {
            return self.resolve_approval(caller);
        };
        let host = &self.library.host;
        let state = &self.library.parts.state;
        let context = state.context();
        let manifest = &context.manifest;
        method.require_allowed(manifest, letter.from_agent.then_some(&settings.scopes))?;
        let args = method.args(letter.args());
        match method {
            Method::Act | Method::Sequence => {
                Err(ErrorCode::NotInMatch.because("no match seats this role"))
            }
            Method::Briefing => {
                let team = state
                    .lock()
                    .route_of(address)?
                    .offer()
                    .map(|offer| offer.team);
                brief_unseated(host.0.guide()?, &args, team, address.role, settings).map(Some)
            }
            Method::Skill => read_skill(host.0.guide()?, &args).map(Some),
            Method::Observe => {
                read_observe(manifest, address.role, &args)?;
                Ok(Some(state.lock().describe_lobby(context, address)))
            }
            Method::Ready => {
                args.closed(&[])?;
                self.mark_ready(address).map(Some)
            }
            Method::Say => {
                let text = read_said(manifest, &args, letter.from_agent)?;
                self.say(address, &text).map(Some)
            }
            Method::PolicyStatus => {
                args.closed(&[])?;
                self.policy_status(caller).map(Some)
            }
            Method::Wait => {
                let (seconds, _) = read_wait(manifest, &args, self.waits.open_for(caller))?;
                self.waits.add(caller, seconds);
                Ok(None)
            }
            Method::PolicyDeploy | Method::PolicyRollback | Method::Publish => {
                match Change::read(manifest, method, &args, versions, versions.active()) {
                    Ok(change) => self.changes.request(caller, change),
                    Err(error) => failure_result(error).map(Some),
                }
            }
            Method::Practice => {
                self.practice.add(caller, create)?;
                Ok(None)
            }
        }
    }

    fn resolve_approval(&mut self, caller: &Arc<Caller>) -> Answer {
        let args = Arg::from_game("Arguments", caller.letter.args());
        let is_busy = self.changes.count_for(caller) > 0;
        let decided = caller.desk.decide(&args, &caller.versions, is_busy);
        caller.address.announce(self.library.parts.context());
        let Some((change, resolution)) = decided? else {
            return Ok(Some(().to_tape()));
        };
        self.changes.add(caller, change, Some(resolution))?;
        Ok(None)
    }

    fn mark_ready(&self, address: &RoleAddress) -> Result<Tape, Error> {
        let context = self.library.parts.context();
        let mut state = self.library.parts.state.lock();
        state.route_of(address)?.mark_ready();
        address.announce(context);
        Ok(state.describe_lobby(context, address))
    }

    fn say(&self, address: &RoleAddress, text: &str) -> Result<Tape, Error> {
        let context = self.library.parts.context();
        let mut state = self.library.parts.state.lock();
        state.route_of(address)?.spend_say(context.clock.now())?;
        let said = object! { "role" => context.manifest.roles[address.role], "tick" => 0u32, "text" => text };
        state.add_said(address, said.root());
        Ok(object! { "ok" => true, "tick" => 0u32 })
    }

    fn policy_status(&self, caller: &Caller) -> Result<Tape, Error> {
        let active = caller.versions.active();
        let measured = {
            let mut state = self.library.parts.state.lock();
            let route = state.route_of(&caller.address)?;
            active.and_then(|version| route.stats_of(version).cloned())
        };
        let stats = measured.or_else(|| {
            let version = active?;
            Some(Tape::of(&PolicyStats::new(
                version,
                caller.versions.runtime_of(version)?,
            )))
        });
        Ok(policy_status(
            stats,
            caller.desk.approval(),
            None,
            &caller.versions,
        ))
    }
}
