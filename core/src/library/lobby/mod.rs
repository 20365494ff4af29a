//! Serves the calls of commanders that have no seat, on the game's thread.

mod changes;
mod practice;
mod revalidations;
mod waits;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use self::changes::Errand;
use self::practice::{Run, Warming};
use self::revalidations::Revalidating;
use self::waits::Waits;
use super::Library;
use super::handle::closed;
use super::lanes::Address;
use super::versions::LaneShelf;
use crate::data::Tape;
use crate::host::briefing::{brief_unseated, read_skill};
use crate::host::chat::{read_said, spend};
use crate::host::control::{Answer, read_observe};
use crate::host::desk::Desk;
use crate::host::mailbox::Letter;
use crate::host::mandate::Settings;
use crate::host::policies::policy_status;
use crate::host::shelf::Shelf;
use crate::host::{
    Channel, Error, ErrorCode, Event, Game, GameResult, Method, Millis, PolicyStats, Setup, Trace,
};
use crate::object;
use crate::process::{OwnerId, Waker};

/// Makes a game for a probe or a practice run.
type Create<'a, G> = &'a mut dyn FnMut(Setup<'_>) -> GameResult<G>;

/// The part of a [`Library`] that needs the game. Dropping it fails the calls that it has begun.
pub struct Lobby<G> {
    library: Library,
    waits: Waits,
    /// By commander. The front one of each is running.
    errands: HashMap<Arc<str>, VecDeque<Errand<G>>>,
    warming: Vec<Warming>,
    runs: VecDeque<Run<G>>,
    revalidations: VecDeque<Revalidating<G>>,
}

/// A call that the lobby has taken up.
struct Caller {
    address: Address,
    letter: Letter,
    settings: Settings,
    desk: Desk,
    shelf: LaneShelf,
}

impl Caller {
    fn owner_id(&self) -> OwnerId {
        OwnerId::of(&*self.address.owner)
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.address == other.address && self.letter.from_agent == other.letter.from_agent
    }

    /// An agent is not told what went wrong inside the game, so its developer is.
    fn answer(&self, result: Result<Tape, Error>) {
        let core = &self.shelf.core;
        if self.letter.from_agent && self.letter.responder.is_open() {
            core.state
                .lock()
                .live
                .get_mut(&*self.address.id)
                .into_iter()
                .for_each(|live| live.seen_at = Some(core.clock.now()));
        }
        self.letter.responder.respond(result.map_err(|error| {
            if error.code == ErrorCode::GameFailed && self.letter.from_agent {
                core.emit(Event::Trace(Trace::CallbackFailed {
                    channel: Channel::Practice,
                    cause: error.message.clone(),
                    first: true,
                }));
            }
            if self.letter.from_agent {
                error.for_agent()
            } else {
                error
            }
        }));
    }
}

impl<G> Drop for Lobby<G> {
    fn drop(&mut self) {
        let mut state = self.library.core.state.lock();
        state.is_lobby_gone = true;
        let unserved = state.take_unserved();
        drop(state);
        let revalidating = self.revalidations.iter().map(|request| &request.responder);
        unserved
            .iter()
            .chain(revalidating)
            .for_each(|responder| responder.respond(Err(closed())));
        let waiting = self
            .waits
            .callers()
            .chain(self.warming.iter().map(|warming| &warming.caller));
        let working = self
            .errands
            .values()
            .flatten()
            .map(|errand| &errand.caller)
            .chain(self.runs.iter().map(|run| &run.caller.0));
        waiting
            .chain(working)
            .for_each(|caller| caller.letter.responder.respond(Err(closed())));
    }
}

impl<G: Game> Lobby<G> {
    /// A library has one lobby.
    pub fn new(library: &Library) -> Self {
        Self {
            library: library.clone(),
            waits: Waits::default(),
            errands: HashMap::new(),
            warming: Vec::new(),
            runs: VecDeque::new(),
            revalidations: VecDeque::new(),
        }
    }

    /// Serves the calls that have come in, moves deploys on and spends a slice on practice, with games
    /// from `create`. The host's [`crate::host::Bell`] says when this is due.
    pub fn poll(&mut self, mut create: impl FnMut(Setup<'_>) -> GameResult<G>) {
        let mut state = self.library.core.state.lock();
        let letters = std::mem::take(&mut state.lobby);
        self.revalidations
            .extend(state.revalidations.drain(..).map(Revalidating::from));
        drop(state);
        for (address, letter) in letters
            .into_iter()
            .filter(|(_, letter)| letter.responder.is_open())
        {
            let responder = letter.responder.clone();
            match self.admit(address, letter) {
                Ok(Some(caller)) => {
                    responder.mark_read();
                    let caller = Arc::new(caller);
                    self.dispatch(&caller, &mut create)
                        .transpose()
                        .into_iter()
                        .for_each(|result| caller.answer(result));
                }
                Ok(None) => {}
                Err(error) => responder.respond(Err(error)),
            }
        }
        self.advance_errands(&mut create);
        self.advance_revalidations(&mut create);
        self.advance_practice(&mut create);
        self.resolve_waits();
    }

    /// In how many milliseconds a wait needs a [`Self::poll`], if one does.
    pub fn next_deadline(&self) -> Option<Millis> {
        self.waits
            .earliest_end()
            .map(|ends_at| (ends_at - self.library.core.clock.now()).max(0.0))
    }

    fn waker(&self) -> Waker {
        let bell = Arc::clone(&self.library.core.bell);
        Box::new(move || bell.ring(None))
    }

    /// `None` if the lane has been seated since, and the letter has followed it.
    fn admit(&self, address: Address, letter: Letter) -> Result<Option<Caller>, Error> {
        let core = &self.library.core;
        let mut state = core.state.lock();
        let settings = core.settings(state.commander(&address.owner, &address.id)?);
        let lane = core.lane(&mut state, &address)?;
        if lane.seating.is_some() && (letter.from_agent || letter.method != Some(Method::Practice))
        {
            core.route(&mut state, address, letter);
            return Ok(None);
        }
        let shelf = LaneShelf {
            core: Arc::clone(core),
            address: address.clone(),
        };
        Ok(Some(Caller {
            address,
            letter,
            settings,
            desk: lane.desk.clone(),
            shelf,
        }))
    }

    fn dispatch(&mut self, caller: &Arc<Caller>, create: Create<'_, G>) -> Answer {
        let (
            core,
            Caller {
                address, letter, ..
            },
        ) = (Arc::clone(&self.library.core), &**caller);
        let Some(method) = letter.method else {
            return self.resolve_approval(caller);
        };
        method.require_allowed(
            &core.manifest,
            letter.from_agent.then_some(&caller.settings.scopes),
        )?;
        let args = method.args(letter.args());
        match method {
            Method::Act | Method::Sequence => {
                Err(ErrorCode::NotInMatch.because("no match seats this role"))
            }
            Method::Briefing => {
                let team = core
                    .lane(&mut core.state.lock(), address)?
                    .reservation
                    .as_ref()
                    .map(|reserved| reserved.team);
                brief_unseated(
                    self.library.host.0.guide()?,
                    &args,
                    team,
                    address.role,
                    &caller.settings,
                )
                .map(Some)
            }
            Method::Skill => read_skill(self.library.host.0.guide()?, &args).map(Some),
            Method::Observe => {
                read_observe(&core.manifest, address.role, &args)?;
                Ok(Some(core.lobby_state(&core.state.lock(), address)))
            }
            Method::Ready => {
                args.closed(&[])?;
                let mut state = core.state.lock();
                core.lane(&mut state, address)?
                    .reservation
                    .iter_mut()
                    .for_each(|reserved| reserved.is_ready = true);
                core.emit_status(address);
                Ok(Some(core.lobby_state(&state, address)))
            }
            Method::Say => {
                let (text, mut state) = (
                    read_said(&core.manifest, &args, letter.from_agent)?,
                    core.state.lock(),
                );
                spend(
                    &mut core.lane(&mut state, address)?.say_bucket,
                    core.clock.now(),
                )?;
                let said = object! { "role" => core.manifest.roles[address.role], "tick" => 0u32, "text" => text };
                core.note_said(&mut state, address, said.root());
                Ok(Some(object! { "ok" => true, "tick" => 0u32 }))
            }
            Method::PolicyStatus => args
                .closed(&[])
                .and_then(|_| self.policy_status(caller))
                .map(Some),
            Method::Wait => self.wait(caller, &args),
            Method::PolicyDeploy | Method::PolicyRollback | Method::Publish => {
                self.request_change(caller, method, &args)
            }
            Method::Practice => self.practice(caller, create),
        }
    }

    fn policy_status(
        &self,
        Caller {
            address,
            shelf,
            desk,
            ..
        }: &Caller,
    ) -> Result<Tape, Error> {
        let core = &self.library.core;
        let last = core.lane(&mut core.state.lock(), address)?.stats.clone();
        let stats = shelf.active().and_then(|active| match last {
            Some((version, stats)) if version == active => Some(stats),
            _ => Some(Tape::of(&PolicyStats::new(
                active,
                shelf.runtime_of(active)?,
            ))),
        });
        Ok(policy_status(stats, desk.approval(), None, shelf))
    }
}
