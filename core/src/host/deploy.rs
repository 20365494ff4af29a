//! Installs a policy: load a throwaway instance, probe it once, then load a fresh one.
//!
//! The slow parts run on the pool. Between them, [`Match::poll`] asks the game for what they need.

use std::sync::Arc;

use serde::Serialize;

use super::pipeline::check_intent;
use super::runner::Runner;
use super::{Error, ErrorCode, Event, Game, Match, PolicySource, PolicyStats, Refusal, Seat};
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::process::{Lane, Task, Waker};
use crate::sandbox::{Instance, LoadOptions, PolicyCode, PolicyError};

/// Running or waiting, per seat.
const MAX_DEPLOYS: usize = 8;

/// Tells one match's deploys apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct DeployId(pub u64);

/// A policy that is now installed.
#[derive(Clone, Debug, Serialize)]
pub struct Deployed {
    /// Counts the seat's successful deploys, from 1.
    pub version: u32,
    /// The record of the probe's one call.
    pub probe: PolicyStats,
}

pub(super) struct Deploy {
    id: DeployId,
    stage: Stage,
}

enum Stage {
    Waiting(PolicySource),
    Working(Task<Result<Done, Error>>),
}

enum Done {
    Loaded(Instance),
    Probed { fresh: Instance, detail: Vec<usize>, probe: Box<PolicyStats> },
}

enum Next {
    Work(Task<Result<Done, Error>>),
    End(Box<Deployed>),
}

impl<G: Game> Match<G> {
    /// Queues a deploy to `seat`. It ends in an [`Event::Deployed`], during a later poll or step,
    /// and plays from the next round. A failure leaves the running policy in place.
    pub fn start_deploy(&mut self, seat: Seat, source: PolicySource) -> Result<DeployId, Error> {
        let place = self.place_in_play(seat)?;
        let deploys = &mut self.seats[place].deploys;
        if deploys.len() == MAX_DEPLOYS {
            return Err(ErrorCode::Busy
                .because(format_args!("the seat has {MAX_DEPLOYS} deploys running or waiting")));
        }
        self.deploys_made += 1;
        let id = DeployId(self.deploys_made);
        deploys.push_back(Deploy { id, stage: Stage::Waiting(source) });
        self.poll();
        Ok(id)
    }

    /// Deploys to `seat` and waits for the result.
    pub fn deploy(&mut self, seat: Seat, source: PolicySource) -> Result<Deployed, Error> {
        self.allow_change()?;
        let (id, place) = (self.start_deploy(seat, source)?, self.place_of(seat)?);
        loop {
            match self.guarded.events.take_deployed(id) {
                Some(result) => return result.map(|deployed| *deployed),
                None => self.advance_deploy(place),
            }
        }
    }

    /// Moves deploys on as far as they go without waiting. Each step does this too.
    pub fn poll(&mut self) {
        if self.allow_change().is_err() {
            return;
        }
        for place in 0..self.seats.len() {
            while !self.seats[place].deploys.is_empty()
                && self.running_deploy(place).is_none_or(Task::is_ready)
            {
                self.advance_deploy(place);
            }
        }
    }

    /// Calls `waker` when [`Self::poll`] has something to do for `seat`.
    pub fn on_deploy_progress(&self, seat: Seat, waker: Waker) {
        match self.place_of(seat).ok().and_then(|place| self.running_deploy(place)) {
            Some(task) => task.on_ready(waker),
            None => waker(),
        }
    }

    pub(super) fn cancel_deploys(&mut self, place: usize, reason: &str) {
        for Deploy { id, .. } in self.seats[place].deploys.drain(..) {
            self.guarded.events.push(Event::Deployed(id, Err(ErrorCode::Forbidden.because(reason))));
        }
    }

    fn running_deploy(&self, place: usize) -> Option<&Task<Result<Done, Error>>> {
        match &self.seats[place].deploys.front()?.stage {
            Stage::Working(task) => Some(task),
            Stage::Waiting(_) => None,
        }
    }

    /// Takes the seat's front deploy to its next stage, waiting for the current one.
    fn advance_deploy(&mut self, place: usize) {
        let Some(Deploy { id, stage }) = self.seats[place].deploys.pop_front() else { return };
        let next = match stage {
            Stage::Waiting(source) => self.start_load(place, source),
            Stage::Working(task) => task.wait().and_then(|done| match done {
                Done::Loaded(instance) => self.start_probe(place, instance),
                Done::Probed { fresh, detail, probe } => {
                    self.seats[place].policy = Some(Runner::new(probe.version, fresh, detail, self.tick));
                    Ok(Next::End(Box::new(Deployed { version: probe.version, probe: *probe })))
                }
            }),
        };
        let state = &mut self.seats[place];
        let result = match next {
            Ok(Next::Work(task)) => {
                return state.deploys.push_front(Deploy { id, stage: Stage::Working(task) });
            }
            Ok(Next::End(deployed)) => Ok(deployed),
            Err(error) => Err(error),
        };
        if !result.as_ref().is_err_and(|error| error.code == ErrorCode::Policy(PolicyCode::HostError)) {
            state.deploy_failed = result.is_err();
        }
        self.guarded.events.push(Event::Deployed(id, result));
    }

    fn load_options(&mut self, place: usize) -> Result<LoadOptions, Error> {
        Ok(LoadOptions {
            seed: self.policy_seed,
            match_data: Some(self.guarded.match_data(self.seats[place].seat)?),
        })
    }

    fn start_load(&mut self, place: usize, source: PolicySource) -> Result<Next, Error> {
        let (options, manifest) = (self.load_options(place)?, Arc::clone(&self.guarded.manifest));
        Ok(Next::Work(Task::spawn(Lane::Loads, move || {
            Ok(Done::Loaded(source.compile(&manifest)?.load(&options).map_err(|error| source.locate(error))?))
        })))
    }

    fn start_probe(&mut self, place: usize, instance: Instance) -> Result<Next, Error> {
        let (seat, manifest) = (self.seats[place].seat, Arc::clone(&self.guarded.manifest));
        let detail = manifest.resolve_detail(seat.role, instance.detail()).ok_or_else(|| {
            PolicyCode::BadOutput.because("detail names a section that the game does not declare")
        })?;
        let observation = self
            .guarded
            .observe(seat, self.tick, &detail)
            .map_err(|dropped| PolicyError::host(dropped.message))?;
        let options = self.load_options(place)?;
        let version = self.seats[place].version().unwrap_or(0) + 1;
        Ok(Next::Work(Task::spawn(Lane::Loads, move || {
            let artifact = instance.artifact().clone();
            let probe = Box::new(probe(&manifest, seat.role, version, instance, &observation)?);
            Ok(Done::Probed { fresh: artifact.load(&options)?, detail, probe })
        })))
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
    for (index, intent) in
        decision.intents.root().as_array().into_iter().flat_map(|intents| intents.iter()).enumerate()
    {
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
