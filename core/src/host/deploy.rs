//! Installs a policy: load a throwaway instance, probe it once, then load a fresh one.
//!
//! The slow parts run on the pool. Between them, a poll asks the game for what they need.

use std::collections::VecDeque;
use std::sync::Arc;

use super::args::Arg;
use super::control::Answer;
use super::mandate::Autonomy;
use super::pipeline::check_intent;
use super::requests::Request;
use super::runner::Runner;
use super::{Error, ErrorCode, Event, Game, Match, Method, PolicySource, PolicyStats, Refusal, Seat, Ticket};
use crate::data::{Serde, Tape};
use crate::manifest::Manifest;
use crate::object;
use crate::process::{Lane, Task};
use crate::sandbox::{Artifact, Instance, LoadOptions, PolicyCode, PolicyError};
use crate::schema::SchemaCode;

/// Running or waiting, per seat.
const MAX_DEPLOYS: usize = 8;
const KEPT_VERSIONS: usize = 10;

/// A policy that is now installed.
#[derive(Clone, Debug)]
pub struct Deployed {
    /// Counts the seat's successful deploys, from 1.
    pub version: u32,
    /// The record of the probe's one call.
    pub probe: PolicyStats,
}

impl Deployed {
    /// `{ok: true, version, probe}`.
    pub fn to_tape(&self) -> Tape {
        object! { "ok" => true, "version" => self.version, "probe" => Serde(&self.probe) }
    }
}

/// A seat's earlier policies, and the deploys that are under way.
#[derive(Default)]
pub(super) struct Library {
    /// Oldest first.
    versions: VecDeque<(u32, Artifact)>,
    /// The front one is running.
    pub deploys: VecDeque<Deploy>,
    pub last_failed: bool,
}

pub(super) enum Change {
    New(PolicySource),
    Rollback(u32, Artifact),
}

pub(super) struct Deploy {
    pub ticket: Ticket,
    stage: Stage,
}

enum Stage {
    Waiting(Change),
    Working(u32, Task<Result<Done, Error>>),
}

pub(super) enum Done {
    Loaded(Instance),
    Probed { fresh: Instance, detail: Vec<usize>, probe: Box<PolicyStats> },
}

type Loader = Box<dyn FnOnce() -> Result<Instance, Error> + Send>;

enum Next {
    Work(Stage),
    End(Box<Deployed>),
}

impl Library {
    pub fn version_of(&self, change: &Change) -> u32 {
        match change {
            Change::New(_) => self.versions.back().map_or(1, |(last, _)| last + 1),
            Change::Rollback(version, _) => *version,
        }
    }

    pub fn running(&self) -> Option<&Task<Result<Done, Error>>> {
        match &self.deploys.front()?.stage {
            Stage::Working(_, task) => Some(task),
            Stage::Waiting(_) => None,
        }
    }
}

/// A fault of the policy is a result. One of the host or the game is an error.
pub(super) fn failure_result(error: Error) -> Result<Tape, Error> {
    match error.code {
        ErrorCode::Policy(code) if code != PolicyCode::HostError => {
            Ok(object! { "ok" => false, "error" => Serde(PolicyError { code, message: error.message }) })
        }
        _ => Err(error),
    }
}

/// The sections that `instance` sees in full when it plays `role`.
pub(super) fn detail_of(
    manifest: &Manifest,
    role: usize,
    instance: &Instance,
) -> Result<Vec<usize>, PolicyError> {
    let detail = manifest.resolve_detail(role, instance.detail());
    detail
        .ok_or_else(|| PolicyCode::BadOutput.because("detail names a section that the game does not declare"))
}

impl<G: Game> Match<G> {
    /// Queues a deploy to `seat` as its owner. It ends in an [`Event::Reply`], during a later poll or
    /// step, and plays from the next round. A failure leaves the running policy in place.
    pub fn start_deploy(&mut self, seat: Seat, source: PolicySource) -> Result<Ticket, Error> {
        let place = self.place_of(seat)?;
        self.require_not_halted()?;
        self.require_in_play(place)?;
        let ticket = self.open_as_owner(place);
        self.queue_deploy(place, ticket, Change::New(source))
            .inspect_err(|_| _ = self.requests.close(ticket))?;
        Ok(ticket)
    }

    /// Deploys to `seat` as its owner, and waits for the result.
    pub fn deploy(&mut self, seat: Seat, source: PolicySource) -> Result<Deployed, Error> {
        let place = self.changeable(seat)?;
        let ticket = self.start_deploy(seat, source)?;
        loop {
            match self.advance_deploy(place) {
                Some((ended, result)) if ended == ticket => {
                    self.requests.close(ticket);
                    return result;
                }
                Some((ended, result)) => self.answer_deploy(place, ended, result),
                None => {}
            }
        }
    }

    pub(super) fn request_deploy(&mut self, request: Request, method: Method, args: &Arg<'_>) -> Answer {
        let state = &self.seats[request.place];
        let change = if method == Method::PolicyDeploy {
            match PolicySource::read(&self.guarded.manifest, args) {
                Ok(source) => Change::New(source),
                Err(error) => return failure_result(error).map(Some),
            }
        } else {
            let wanted = args.closed(&["version"])?.get("version");
            let version = wanted.int(1..=u32::MAX.into())? as u32;
            let kept = state.occupant.library.versions.iter().find(|(kept, _)| *kept == version);
            Change::Rollback(
                version,
                kept.ok_or_else(|| wanted.fault(SchemaCode::Range, "one of the last ten versions"))?
                    .1
                    .clone(),
            )
        };
        if request.principal.is_agent() && state.mandate.autonomy == Autonomy::Supervised {
            return self.propose(request, method, change).map(Some);
        }
        self.queue_deploy(request.place, request.ticket, change).map(|()| None)
    }

    pub(super) fn queue_deploy(&mut self, place: usize, ticket: Ticket, change: Change) -> Result<(), Error> {
        let deploys = &mut self.seats[place].occupant.library.deploys;
        if deploys.len() == MAX_DEPLOYS {
            return Err(ErrorCode::Busy
                .because(format_args!("the seat has {MAX_DEPLOYS} deploys running or waiting")));
        }
        deploys.push_back(Deploy { ticket, stage: Stage::Waiting(change) });
        Ok(())
    }

    /// Moves deploys on as far as they go without waiting.
    pub(super) fn advance_deploys(&mut self) {
        if self.round_refuses_changes() {
            return;
        }
        for place in 0..self.seats.len() {
            while let library = &self.seats[place].occupant.library
                && !library.deploys.is_empty()
                && library.running().is_none_or(Task::is_ready)
            {
                if let Some((ticket, result)) = self.advance_deploy(place) {
                    self.answer_deploy(place, ticket, result);
                }
            }
        }
    }

    pub(super) fn cancel_deploys(&mut self, place: usize, reason: &str) {
        for Deploy { ticket, .. } in std::mem::take(&mut self.seats[place].occupant.library.deploys) {
            self.answer_deploy(place, ticket, Err(ErrorCode::Forbidden.because(reason)));
        }
    }

    fn answer_deploy(&mut self, place: usize, ticket: Ticket, result: Result<Deployed, Error>) {
        let approval = self.seats[place].occupant.approval.as_mut();
        let was_approved = approval.is_some_and(|approval| approval.note_deploy(ticket, result.is_ok()));
        let result = result.map(|deployed| deployed.to_tape()).or_else(failure_result);
        self.reply(
            ticket,
            result
                .map_err(|error| if was_approved { ErrorCode::ApprovalFailed.because(error) } else { error }),
        );
    }

    /// Takes the seat's front deploy to its next stage, waiting for the current one.
    fn advance_deploy(&mut self, place: usize) -> Option<(Ticket, Result<Deployed, Error>)> {
        let Deploy { ticket, stage } = self.seats[place].occupant.library.deploys.pop_front()?;
        let next = match stage {
            Stage::Waiting(change) => self.start_load(place, change),
            Stage::Working(version, task) => task.wait().and_then(|done| match done {
                Done::Loaded(instance) => self.start_probe(place, version, instance),
                Done::Probed { fresh, detail, probe } => {
                    self.install(place, version, fresh, detail);
                    Ok(Next::End(Box::new(Deployed { version, probe: *probe })))
                }
            }),
        };
        let state = &mut self.seats[place];
        let result = match next {
            Ok(Next::Work(stage)) => {
                state.occupant.library.deploys.push_front(Deploy { ticket, stage });
                return None;
            }
            Ok(Next::End(deployed)) => Ok(*deployed),
            Err(error) => Err(error),
        };
        if !result.as_ref().is_err_and(|error| error.code == ErrorCode::Policy(PolicyCode::HostError)) {
            state.occupant.library.last_failed = result.is_err();
        }
        self.guarded.events.push(Event::Status(state.seat));
        Some((ticket, result))
    }

    pub(super) fn install(&mut self, place: usize, version: u32, instance: Instance, detail: Vec<usize>) {
        let occupant = &mut self.seats[place].occupant;
        let versions = &mut occupant.library.versions;
        if versions.back().is_none_or(|(last, _)| *last < version) {
            versions.push_back((version, instance.artifact().clone()));
            versions.drain(..versions.len().saturating_sub(KEPT_VERSIONS));
        }
        occupant.policy = Some(Runner::new(self.requests.ticket(), version, instance, detail, self.tick));
    }

    pub(super) fn load_options(&mut self, place: usize) -> Result<LoadOptions, Error> {
        Ok(LoadOptions {
            seed: self.policy_seed,
            match_data: Some(self.guarded.match_data(self.seats[place].seat)?),
        })
    }

    /// The work of compiling and loading `change` for a seat.
    pub(super) fn loader(&mut self, place: usize, change: Change) -> Result<Loader, Error> {
        let (options, manifest) = (self.load_options(place)?, Arc::clone(&self.guarded.manifest));
        Ok(Box::new(move || match change {
            Change::New(source) => {
                Ok(source.compile(&manifest)?.load(&options).map_err(|error| source.locate(error))?)
            }
            Change::Rollback(_, artifact) => Ok(artifact.load(&options)?),
        }))
    }

    fn start_load(&mut self, place: usize, change: Change) -> Result<Next, Error> {
        let version = self.seats[place].occupant.library.version_of(&change);
        let load = self.loader(place, change)?;
        Ok(Next::Work(Stage::Working(version, Task::spawn(Lane::Loads, move || load().map(Done::Loaded)))))
    }

    fn start_probe(&mut self, place: usize, version: u32, instance: Instance) -> Result<Next, Error> {
        let (seat, manifest) = (self.seats[place].seat, Arc::clone(&self.guarded.manifest));
        let detail = detail_of(&manifest, seat.role, &instance)?;
        let observation = self.guarded.observe(seat, self.tick, &detail)?;
        let options = self.load_options(place)?;
        let task = Task::spawn(Lane::Loads, move || {
            let artifact = instance.artifact().clone();
            let probe = Box::new(probe(&manifest, seat.role, version, instance, &observation)?);
            Ok(Done::Probed { fresh: artifact.load(&options)?, detail, probe })
        });
        Ok(Next::Work(Stage::Working(version, task)))
    }
}

/// One call whose intents are checked and not applied.
fn probe(
    manifest: &Manifest,
    role: usize,
    version: u32,
    mut instance: Instance,
    observation: &Tape,
) -> Result<PolicyStats, PolicyError> {
    let mut call = instance.call(observation);
    let limits = instance.artifact().limits();
    let mut stats = PolicyStats::new(version, instance.runtime());
    stats.record_call(&mut call, limits.max_log_lines as usize);
    let decision = call.result?;
    let refuse = |reason: String| Err(PolicyCode::BadOutput.because(reason));
    if decision.dropped > 0 {
        return refuse(format!("the probe returned more than {} intents", limits.max_intents_per_call));
    }
    for (index, intent) in decision.intents.root().items().enumerate() {
        match check_intent(manifest, role, intent) {
            Ok(()) => {}
            Err(Refusal::Invalid(invalid)) => {
                return refuse(format!("the probe's intent {index} is invalid: {invalid}"));
            }
            Err(_) => {
                return refuse(format!(
                    "the probe's intent {index} is of a kind that this role may not send"
                ));
            }
        }
    }
    Ok(stats)
}
