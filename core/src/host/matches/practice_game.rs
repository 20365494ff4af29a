//! One policy against the built-in bots, in a match of its own.

use std::sync::Arc;
use std::time::Instant;

use super::Match;
use crate::control::calls::{
    PracticeEnd, PracticeFailure, PracticeFault, PracticePlayed, PracticePolicy, PracticeRequest,
    PracticeResult,
};
use crate::control::deploy::ProbeTarget;
use crate::control::events::{Channel, Event, Trace};
use crate::control::policy::{BuiltPolicy, PolicySource, PolicyStats, detail_of};
use crate::control::settings::Mandate;
use crate::host::context::HostContext;
use crate::host::game::{Game, Setup};
use crate::host::journal::Journal;
use crate::host::pending_source::{PendingSource, PracticeAuthor};
use crate::host::played::Reviewer;
use crate::host::policy::{PassedPolicy, SeatProbe};
use crate::host::practice::PracticeGame;
use crate::host::setup::{BotSeat, MatchConfig};
use crate::host::stepwise::{Progress, SLICE, Stepwise};
use crate::host::tick::Round;
use crate::manifest::Manifest;
use crate::model::{
    Bounded, Controller, Error, ErrorCode, False, GameResult, Seat, True, random_number,
};
use crate::process::{Lane, OwnerId, Task, Waker, Work};
use crate::sandbox::{Call, Instance};

/// What a run takes from its surroundings.
pub(crate) struct PracticeOrigin {
    pub owner: OwnerId,
    pub seat: Seat,
    pub mandate: Mandate,
    /// Its sides, and the seed and options that apply if the request has none.
    pub config: MatchConfig,
    /// The version that plays if the request brings no policy of its own.
    pub active: Option<(u32, BuiltPolicy)>,
    /// The game's own runs have none.
    pub author: Option<PracticeAuthor>,
}

/// How far the policy has come, until it is installed.
enum Loading {
    Fetching(PendingSource),
    Building(Task<Result<Instance, Error>>),
}

impl Loading {
    fn failed(error: Error) -> Self {
        Self::Building(Task::ready(Err(error)))
    }

    fn unfinished_work(&self) -> Option<Arc<dyn Work>> {
        match self {
            Self::Fetching(source) => source.unfinished_work(),
            Self::Building(task) => (!task.is_ready()).then(|| task.work()),
        }
    }
}

/// How much of a run one call may do.
#[derive(Clone, Copy)]
pub enum Pace {
    /// All of it, with the policy on this thread.
    ToTheEnd,
    /// A short slice, with the policy on a worker. An event loop waits only a moment for that.
    Slice,
}

/// One practice run.
pub struct Practice<G> {
    played: Match<G>,
    owner: OwnerId,
    seat: Seat,
    place: usize,
    ticks_left: u64,
    began: Instant,
    /// The policy's stats until it is loaded.
    unloaded: PolicyStats,
    loading: Option<Loading>,
    reviewer: Option<Reviewer>,
    is_profiled: bool,
    faults: Vec<Trace>,
}

/// `config` with the seed, the options and the bots of `request`.
fn config_for(
    host: &HostContext,
    mut config: MatchConfig,
    tested: Seat,
    request: &PracticeRequest,
) -> MatchConfig {
    let mut alliances = config.alliances.iter().flatten().map(|(_, teams)| teams);
    let allies = alliances
        .find(|teams| teams.contains(&tested.team))
        .cloned()
        .unwrap_or(vec![tested.team]);
    for &team in config.teams.as_deref().unwrap_or(host.default_teams()) {
        let level = request
            .allies
            .filter(|_| allies.contains(&team))
            .unwrap_or(request.opponent);
        let seats = (0..host.manifest().roles.len()).map(|role| Seat { team, role });
        config.bot_seats.extend(seats.map(|seat| BotSeat {
            seat,
            level,
            options: None,
        }));
    }
    // A turn-based match would wait for an agent, and none comes to a practice run.
    let controller = match host.manifest().control.turns {
        Some(_) => Controller::Policy,
        None => Controller::Agent,
    };
    config.controllers = vec![(tested, controller)];
    config.options = request.options.clone().or(config.options);
    config.seed = Some(
        request
            .seed
            .map(Bounded::get)
            .or(config.seed)
            .unwrap_or_else(random_number),
    );
    config
}

impl<G: Game> Practice<G> {
    pub(crate) fn new(
        host: &Arc<HostContext>,
        origin: PracticeOrigin,
        request: &PracticeRequest,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let PracticeOrigin {
            owner,
            seat,
            mandate,
            config,
            active,
            author,
        } = origin;
        request.check(host.manifest())?;
        let unloaded = match (&request.policy, &active) {
            (PracticePolicy::Source(source), _) => PolicyStats::new(0, source.runtime()),
            (PracticePolicy::Refused(runtime, _), _) => PolicyStats::new(0, *runtime),
            (PracticePolicy::Active, Some((version, built))) => {
                PolicyStats::new(*version, built.runtime())
            }
            (PracticePolicy::Active, None) => return Err(PracticeRequest::no_policy("Arguments")),
        };
        let mut played = Match::create_for_practice(
            host,
            &config_for(host, config, seat, request),
            seat,
            mandate,
            create,
        )?;
        let place = played.sides.place_of(seat)?;
        *played.seats[place].policy_mut().journal_mut() =
            Journal::for_practice(request.keep_logs_from);
        if author.is_none() {
            played.recorder.turn_off();
        }
        let mut practice = Self {
            place,
            played,
            owner,
            seat,
            ticks_left: request.ticks,
            began: Instant::now(),
            unloaded,
            loading: None,
            reviewer: author.as_ref().map(|author| author.reviewer.clone()),
            is_profiled: request.profile,
            faults: Vec::new(),
        };
        practice.loading = match (&request.policy, active) {
            (PracticePolicy::Source(source), _) => Some(practice.complete(source, author.as_ref())),
            (PracticePolicy::Refused(_, error), _) => Some(Loading::failed(error.clone().into())),
            (PracticePolicy::Active, active) => {
                active.map(|(_, built)| practice.load(|_| Ok(built)))
            }
        };
        Ok(practice)
    }

    /// Finds the files that `source` leaves out.
    fn complete(&mut self, source: &PolicySource, author: Option<&PracticeAuthor>) -> Loading {
        let source = match author {
            Some(author) => PendingSource::of_author(&self.played.host, source, author),
            None => PendingSource::given(Ok(source.clone())),
        };
        match source.unfinished_work() {
            Some(_) => Loading::Fetching(source),
            None => self.build(source),
        }
    }

    fn build(&mut self, source: PendingSource) -> Loading {
        match source.finish(&self.played.host) {
            Ok(source) => self.load(move |manifest| source.build(manifest)),
            Err(error) => Loading::failed(error),
        }
    }

    fn load(
        &mut self,
        build: impl FnOnce(&Manifest) -> Result<BuiltPolicy, Error> + Send + 'static,
    ) -> Loading {
        let mut seat = SeatProbe {
            seed: self.played.seed(),
            guard: &mut self.played.guard,
            seat: self.seat,
        };
        let options = match seat.load_options() {
            Ok(options) => options,
            Err(error) => return Loading::failed(error),
        };
        let (manifest, fuel) = (
            Arc::clone(self.played.manifest()),
            self.played.host.config().fuel,
        );
        let (owner, is_profiled) = (self.owner, self.is_profiled);
        Loading::Building(Task::deferred(move || {
            let mut artifact = build(&manifest)?.compile(&manifest, fuel)?;
            if is_profiled {
                artifact = artifact.profiled();
            }
            Ok(artifact.load_for(owner, &options)?)
        }))
    }

    /// The seed that its game was created with.
    pub fn seed(&self) -> u64 {
        self.played.seed()
    }

    /// Goes on, and gives the result once there is one.
    pub fn advance(&mut self, pace: Pace) -> Option<Result<PracticeResult, Error>> {
        if let Pace::Slice = pace {
            return self.play_until(Instant::now() + SLICE);
        }
        loop {
            match self.proceed() {
                Progress::Played => {}
                Progress::Needs(work) => work.run(),
                Progress::Ended(result) => return Some(*result),
            }
        }
    }

    /// Calls `waker` when [`Self::advance`] has something to do.
    pub fn on_progress(&self, waker: Waker) {
        match self.loading.as_ref().map(Loading::unfinished_work) {
            Some(Some(work)) => {
                Arc::clone(&work).offer(Lane::Practice, self.owner);
                work.on_ready(waker);
            }
            Some(None) => waker(),
            None => self.played.on_step_progress(waker),
        }
    }

    /// The game's first fault on each channel, for its developer.
    pub fn take_faults(&mut self) -> Vec<Trace> {
        self.keep_faults();
        std::mem::take(&mut self.faults)
    }

    fn keep_faults(&mut self) {
        let traces = self
            .played
            .take_events()
            .into_iter()
            .filter_map(Event::into_trace);
        self.faults.extend(traces.filter(Trace::is_new_game_fault));
    }

    /// Whether the game has failed in a way that makes the result worthless.
    fn is_spoilt(&mut self) -> bool {
        let events = self.played.guard.events();
        [Channel::Observation, Channel::MatchData, Channel::GameError]
            .into_iter()
            .any(|channel| events.has_had_fault(channel))
    }

    fn install(&mut self, instance: Instance) -> Result<(), Error> {
        let detail = detail_of(self.played.manifest(), self.seat.role, &instance)?;
        self.played.install(
            self.place,
            PassedPolicy {
                version: self.unloaded.version,
                instance,
                detail,
                is_requested: false,
            },
            self.owner,
        );
        Ok(())
    }

    fn play(&mut self) -> Result<Progress<PracticeResult>, Error> {
        if !self.played.steps.is_under_way() {
            self.played.begin(usize::MAX)?;
        }
        if let Some(task) = self.played.steps.round().and_then(Round::unfinished_task) {
            return Ok(Progress::Needs(task.work()));
        }
        self.played.finish_step(true)?;
        if !self.played.step_goes_on() {
            self.ticks_left -= 1;
        }
        self.keep_faults();
        Ok(Progress::Played)
    }

    fn conclude(&mut self) -> PracticeResult {
        match self.played.guard.report(self.seat.team) {
            Ok(report) if !self.is_spoilt() => {
                let outcome = self.played.outcomes.of(self.seat.team);
                let end = PracticeEnd::Played(PracticePlayed {
                    ok: True,
                    outcome,
                    ticks: self.played.tick(),
                    report,
                });
                PracticeResult {
                    run: self.keep_for_review(),
                    ..self.result(end)
                }
            }
            _ => self.failure(PracticeFault::Guard),
        }
    }

    /// Gives the name under which its author finds it.
    fn keep_for_review(&self) -> Option<String> {
        let (reviewer, played) = (self.reviewer.as_ref()?, self.played.host.played());
        let replay = Arc::new(self.played.recorded_replay().ok()?);
        let run = self.played.run_name();
        played.add_game(
            reviewer,
            self.played.played_game(self.place, run.clone(), replay),
        );
        Some(run)
    }

    fn conclude_unloaded(&mut self, error: Error) -> Result<PracticeResult, Error> {
        match error.into_policy_fault() {
            Ok(fault) => {
                self.unloaded.record_call(&mut Call::refused(fault), 0);
                Ok(self.failure(PracticeFault::Policy))
            }
            Err(error) if !matches!(error.code, ErrorCode::Policy(_)) && self.is_spoilt() => {
                Ok(self.failure(PracticeFault::Guard))
            }
            Err(error) => Err(error),
        }
    }

    fn failure(&self, code: PracticeFault) -> PracticeResult {
        self.result(PracticeEnd::Failed(PracticeFailure { ok: False, code }))
    }

    fn result(&self, end: PracticeEnd) -> PracticeResult {
        let policy = self.played.seats[self.place].policy();
        PracticeResult {
            end,
            seed: self.seed(),
            run: None,
            policy: policy.stats().unwrap_or(&self.unloaded).clone(),
            profile: policy
                .runner()
                .and_then(|runner| runner.artifact().profile()),
            wall_ms: 1000.0 * self.began.elapsed().as_secs_f64(),
        }
    }
}

impl<G: Game> Stepwise<PracticeResult> for Practice<G> {
    fn proceed(&mut self) -> Progress<PracticeResult> {
        while let Some(loading) = self.loading.take() {
            if let Some(work) = loading.unfinished_work() {
                self.loading = Some(loading);
                return Progress::Needs(work);
            }
            match loading {
                Loading::Fetching(source) => self.loading = Some(self.build(source)),
                Loading::Building(task) => {
                    if let Err(error) = task.wait().and_then(|instance| self.install(instance)) {
                        return Progress::Ended(Box::new(self.conclude_unloaded(error)));
                    }
                }
            }
        }
        let is_finished =
            self.ticks_left == 0 || self.played.outcomes.is_out(self.seat.team) || self.is_spoilt();
        if is_finished && !self.played.steps.is_under_way() {
            return Progress::Ended(Box::new(Ok(self.conclude())));
        }
        self.play()
            .unwrap_or_else(|error| Progress::Ended(Box::new(Err(error))))
    }
}

impl<G: Game> PracticeGame for Practice<G> {
    fn owner(&self) -> OwnerId {
        self.owner
    }

    fn play_until(&mut self, deadline: Instant) -> Option<Result<PracticeResult, Error>> {
        let waits_until = if self.played.host.config().event_loop {
            Instant::now()
        } else {
            deadline
        };
        loop {
            let may_go_on = match self.proceed() {
                Progress::Played => Instant::now() < deadline,
                Progress::Needs(work) => {
                    Arc::clone(&work).offer(Lane::Practice, self.owner);
                    work.wait_until(waits_until)
                }
                Progress::Ended(result) => return Some(*result),
            };
            if !may_go_on {
                return None;
            }
        }
    }

    fn wake_on_progress(&self, waker: Waker) {
        self.on_progress(waker);
    }

    fn take_game_faults(&mut self) -> Vec<Trace> {
        self.take_faults()
    }
}
