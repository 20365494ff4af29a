//! Headless practice: one policy against built-in bots, in a game of its own.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::args::Arg;
use super::config::{BotSeat, MatchConfig};
use super::mandate::Mandate;
use super::probe::detail_of;
use super::seeds::random_number;
use super::setup::Purpose;
use super::{
    Channel, Controller, Error, ErrorCode, Event, Game, GameResult, Host, Match, PolicySource,
    PolicyStats, Seat, Setup, Trace,
};
use crate::data::{Emit, Serde, Tape, Value};
use crate::object;
use crate::process::{Lane, OwnerId, Task, Waker, Work};
use crate::sandbox::{Call, Instance, PolicyCode, PolicyError};
use crate::schema::SchemaCode;

/// The most that one poll spends on practice, besides one tick of the game.
pub(crate) const SLICE: Duration = Duration::from_millis(2);

/// What a run takes from its surroundings.
pub(crate) struct Origin {
    pub owner: OwnerId,
    pub seat: Seat,
    pub mandate: Mandate,
    /// Its sides, and the seed and options that apply if the request has none.
    pub config: MatchConfig,
    /// The version that plays if the request has no artifact.
    pub active: Option<(u32, PolicySource)>,
}

/// How much of a run one call may do.
#[derive(Clone, Copy)]
pub enum Pace {
    /// All of it, with the policy on this thread.
    ToTheEnd,
    /// A short slice, with the policy on a worker. An event loop waits only a moment for that.
    Slice,
}

pub(super) enum Progress {
    Played,
    Needs(Arc<dyn Work>),
    Ended(Result<Tape, Error>),
}

/// One practice run.
pub struct Practice<G> {
    pub(super) played: Match<G>,
    owner: OwnerId,
    place: usize,
    ticks_left: u64,
    began: Instant,
    /// The policy's stats until it is loaded.
    unloaded: PolicyStats,
    /// `Err` when it failed before it could start.
    loading: Option<Result<Task<Result<Instance, Error>>, Error>>,
    faults: Vec<Trace>,
}

impl Host {
    /// Sets up the run of `request` for `seat`, outside any match. The seed defaults to 1.
    pub fn practice<G: Game>(
        &self,
        request: Value<'_>,
        seat: Option<Seat>,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Practice<G>, Error> {
        let seat = seat.unwrap_or(Seat {
            team: self.default_teams()[0],
            role: 0,
        });
        let config = MatchConfig {
            seed: Some(1),
            teams: Some(self.default_teams().into()),
            ..MatchConfig::default()
        };
        let origin = Origin {
            owner: OwnerId::default(),
            seat,
            mandate: self.0.defaults.mandate.clone(),
            config,
            active: None,
        };
        Practice::new(
            self,
            origin,
            &Arg::from_game("Practice", Some(request)),
            create,
        )
    }
}

impl<G: Game> Practice<G> {
    pub(crate) fn new(
        host: &Host,
        origin: Origin,
        args: &Arg<'_>,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let (
            manifest,
            Origin {
                owner,
                seat,
                mandate,
                mut config,
                active,
            },
        ) = (host.manifest(), origin);
        let limits = manifest.control.practice.ok_or_else(|| {
            ErrorCode::ModeUnavailable.because("this game does not offer practice")
        })?;
        let opponent = args
            .closed(&["opponent", "ticks", "seed", "allies", "artifact", "options"])?
            .get("opponent")
            .name_in(&manifest.opponents)?;
        let ticks_left = args.get("ticks").int(1..=limits.max_ticks.into())?;
        let seed = args
            .get("seed")
            .optional(|seed| seed.int(0..=i32::MAX as u64))?
            .or(config.seed)
            .unwrap_or_else(random_number);
        let allies = args
            .get("allies")
            .optional(|allies| allies.name_in(&manifest.opponents))?
            .unwrap_or(opponent);
        let (artifact, inline) = (
            args.get("artifact"),
            args.get("artifact")
                .optional(|artifact| Ok(PolicySource::read(manifest, artifact)))?,
        );
        let (unloaded, source) = match (inline, active) {
            (Some(Err(error)), _) if !matches!(error.code, ErrorCode::Policy(_)) => {
                return Err(error);
            }
            (Some(source), _) => (
                PolicyStats::new(
                    0,
                    artifact
                        .get("runtime")
                        .str()?
                        .parse()
                        .unwrap_or(crate::limits::Runtime::Js),
                ),
                source,
            ),
            (None, Some((version, source))) => {
                (PolicyStats::new(version, source.runtime()), Ok(source))
            }
            (None, None) => {
                return Err(artifact.fault(
                    SchemaCode::MissingField,
                    "an artifact, since the seat has no usable policy",
                ));
            }
        };

        let allied = config
            .alliances
            .iter()
            .flatten()
            .find(|(_, teams)| teams.contains(&seat.team))
            .map_or(vec![seat.team], |(_, teams)| teams.clone());
        let seats = config
            .teams
            .iter()
            .flatten()
            .flat_map(|team| (0..manifest.roles.len()).map(|role| Seat { team: *team, role }));
        config.bot_seats = seats
            .map(|seat| BotSeat {
                seat,
                level: if allied.contains(&seat.team) {
                    allies
                } else {
                    opponent
                },
                options: None,
            })
            .collect();
        config.controllers = vec![(seat, Controller::Agent)];
        config.options = args
            .get("options")
            .raw()
            .map(|options| options.to_tape())
            .or(config.options);
        config.seed = Some(seed);
        let mut played = host.assemble(&config, Purpose::Practice(seat, mandate), create)?;
        let place = played.place_of(seat)?;
        let loading = source
            .and_then(|source| played.loader(place, source))
            .map(Task::deferred);
        Ok(Self {
            played,
            owner,
            place,
            ticks_left,
            began: Instant::now(),
            unloaded,
            loading: Some(loading),
            faults: Vec::new(),
        })
    }

    pub(super) fn owner(&self) -> OwnerId {
        self.owner
    }

    pub(crate) fn seed(&self) -> u64 {
        self.played.seed()
    }

    /// Goes on, and gives the result once there is one: `{ok: true, outcome, ticks, report, policy, wallMs}`,
    /// or `{ok: false, code: "policy" | "guard", policy, wallMs}`.
    pub fn advance(&mut self, pace: Pace) -> Option<Result<Tape, Error>> {
        if let Pace::Slice = pace {
            return self.advance_until(Instant::now() + SLICE);
        }
        loop {
            match self.proceed() {
                Progress::Played => {}
                Progress::Needs(work) => work.run(),
                Progress::Ended(result) => return Some(result),
            }
        }
    }

    pub(super) fn advance_until(&mut self, deadline: Instant) -> Option<Result<Tape, Error>> {
        let patience = if self.played.host.config.event_loop {
            Instant::now()
        } else {
            deadline
        };
        loop {
            match self.proceed() {
                Progress::Played => (Instant::now() < deadline).then_some(())?,
                Progress::Needs(work) => {
                    Arc::clone(&work).offer(Lane::Practice, self.owner);
                    work.wait_until(patience).then_some(())?;
                }
                Progress::Ended(result) => return Some(result),
            }
        }
    }

    /// Plays at most one tick of the game, and leaves all of the policy's work to the caller.
    pub(super) fn proceed(&mut self) -> Progress {
        if let Some(Ok(task)) = &self.loading
            && !task.is_ready()
        {
            return Progress::Needs(task.work());
        }
        if let Some(loading) = self.loading.take()
            && let Err(error) = loading
                .and_then(Task::wait)
                .and_then(|instance| self.install(instance))
        {
            return Progress::Ended(self.failed_to_load(error));
        }
        let team = self.played.seats[self.place].seat.team;
        if self.played.round.is_none()
            && (self.ticks_left == 0 || self.played.outcomes.is_out(team) || self.guard_dropped())
        {
            return Progress::Ended(Ok(self.conclude(team)));
        }
        self.play()
            .unwrap_or_else(|error| Progress::Ended(Err(error)))
    }

    fn play(&mut self) -> Result<Progress, Error> {
        if self.played.round.is_none() {
            self.played.begin(usize::MAX)?;
        }
        if let Some(work) = self.played.unfinished_work() {
            return Ok(Progress::Needs(work));
        }
        self.played.finish_step(true)?;
        self.ticks_left -= 1;
        self.keep_faults();
        Ok(Progress::Played)
    }

    fn conclude(&mut self, team: usize) -> Tape {
        let report = self
            .played
            .guarded
            .report(team)
            .ok()
            .filter(|_| !self.guard_dropped());
        let outcome = self.played.outcomes.of(team);
        self.result(match report {
            Some(report) => object! { "ok" => true, "outcome" => outcome, "ticks" => self.played.tick, "report" => report },
            None => object! { "ok" => false, "code" => "guard" },
        })
    }

    /// Calls `waker` when [`Self::advance`] has something to do.
    pub fn on_progress(&self, waker: Waker) {
        match &self.loading {
            Some(Ok(task)) => {
                task.offer(Lane::Practice, self.owner);
                task.on_ready(waker);
            }
            _ => self.played.on_step_progress(waker),
        }
    }

    /// The game's first fault on each channel, for its developer.
    pub fn take_faults(&mut self) -> Vec<Trace> {
        self.keep_faults();
        std::mem::take(&mut self.faults)
    }

    fn keep_faults(&mut self) {
        let fault = |event| {
            if let Event::Trace(trace) = event {
                Some(trace).filter(Trace::is_new_game_fault)
            } else {
                None
            }
        };
        self.faults
            .extend(self.played.take_events().into_iter().filter_map(fault));
    }

    fn guard_dropped(&self) -> bool {
        self.played
            .guarded
            .events
            .faulty_channels
            .iter()
            .any(|channel| {
                matches!(
                    channel,
                    Channel::Observation | Channel::MatchData | Channel::GameError
                )
            })
    }

    fn install(&mut self, instance: Instance) -> Result<(), Error> {
        let detail = detail_of(
            self.played.manifest(),
            self.played.seats[self.place].seat.role,
            &instance,
        )?;
        self.played
            .install(self.place, self.unloaded.version, instance, detail);
        Ok(())
    }

    fn failed_to_load(&mut self, error: Error) -> Result<Tape, Error> {
        let ErrorCode::Policy(code) = error.code else {
            return if self.guard_dropped() {
                Ok(self.result(object! { "ok" => false, "code" => "guard" }))
            } else {
                Err(error)
            };
        };
        if code == PolicyCode::HostError {
            return Err(error);
        }
        self.unloaded.record_call(
            &mut Call::refused(PolicyError {
                code,
                message: error.message,
            }),
            0,
        );
        Ok(self.result(object! { "ok" => false, "code" => "policy" }))
    }

    fn result(&self, members: Tape) -> Tape {
        let stats = self.played.seats[self.place]
            .occupant
            .policy
            .as_ref()
            .map_or(&self.unloaded, |runner| &runner.stats);
        let added = object! { "policy" => Serde(stats), "wallMs" => 1000.0 * self.began.elapsed().as_secs_f64() };
        Tape::overlay(members.root(), added.root())
    }
}
