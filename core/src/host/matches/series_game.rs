//! One game of a series: a match of its own, played by the rules of a live one but without a clock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::{Match, Purpose};
use crate::control::events::{Channel, Event, Trace};
use crate::control::policy::{PolicyStats, detail_of};
use crate::control::settings::SeatSettings;
use crate::host::context::HostContext;
use crate::host::game::{Game, Setup};
use crate::host::journal::Journal;
use crate::host::policy::PassedPolicy;
use crate::host::series::{GameEnd, PlayedOut, SeatPlayer, SideEnd};
use crate::host::setup::{BotSeat, MatchConfig};
use crate::host::stepwise::{Progress, Stepwise};
use crate::model::{Controller, Error, ErrorCode, GameResult, Outcome, Seat};
use crate::process::{OwnerId, Task};
use crate::sandbox::{Artifact, Instance, LoadOptions, PolicyCode, PolicyError};

/// A policy has failed once so many of its calls in a row have.
const MAX_FAILURES_IN_A_ROW: u64 = 20;
/// A turn-based game may pass the turn on for ever without a tick.
const MAX_ROUNDS_IN_A_TICK: u32 = 100_000;

/// What one game is made from.
pub(super) struct GamePlan {
    /// Its seed, options and sides.
    pub config: MatchConfig,
    /// For each side, its teams, and who plays each role in them.
    pub sides: Vec<(Vec<usize>, Vec<SeatPlayer>)>,
    pub max_ticks: u64,
    pub deadline: Option<Instant>,
    pub owner: OwnerId,
    /// An intent that makes the game fail is then only refused, as in a match. Otherwise a policy could
    /// undo each game that it is losing.
    pub is_between_strangers: bool,
    pub keeps_replay: bool,
    /// Its author may look back at the game if it loses. That needs the replay.
    pub reviewed: Option<Seat>,
}

/// A seat that a policy plays.
struct PolicySeat {
    seat: Seat,
    place: usize,
    side: usize,
    is_private: bool,
    owner: OwnerId,
}

type Loaded = Vec<Result<Instance, PolicyError>>;

pub(super) struct SeriesGame<G> {
    played: Match<G>,
    seats: Vec<PolicySeat>,
    /// It gives an instance for each of `seats`.
    loading: Option<Task<Loaded>>,
    /// All calls of the round that is under way.
    thinking: Option<Task<()>>,
    /// By side, why one of its policies could not play on.
    failures: Vec<Option<PolicyError>>,
    ticks_left: u64,
    rounds_in_tick: u32,
    deadline: Option<Instant>,
    is_between_strangers: bool,
    keeps_replay: bool,
    reviewed: Option<usize>,
}

impl PolicySeat {
    fn shown(&self, mut error: PolicyError) -> PolicyError {
        if self.is_private {
            error.redact();
        }
        error
    }

    fn shown_stats(&self, stats: &PolicyStats) -> PolicyStats {
        let mut stats = stats.clone();
        stats.first_error = stats.first_error.map(|error| self.shown(error));
        stats.last_error = stats.last_error.map(|error| self.shown(error));
        if self.is_private {
            stats.logs.clear();
            stats.last_invalid = None;
        }
        stats
    }
}

impl GamePlan {
    /// Each seat with its side and its player.
    fn seats(&self) -> impl Iterator<Item = (Seat, usize, &SeatPlayer)> {
        let sides = self.sides.iter().enumerate();
        sides.flat_map(|(side, (teams, players))| {
            teams.iter().flat_map(move |&team| {
                let players = players.iter().enumerate();
                players.map(move |(role, player)| (Seat { team, role }, side, player))
            })
        })
    }

    fn create_match<G: Game>(
        &self,
        host: &Arc<HostContext>,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Match<G>, Error> {
        let (mut config, mut settings) = (self.config.clone(), BTreeMap::new());
        for (seat, _, player) in self.seats() {
            match player {
                SeatPlayer::Bot(level) => config.bot_seats.push(BotSeat {
                    seat,
                    level: *level,
                    options: None,
                }),
                SeatPlayer::Policy { mandate, .. } => {
                    config.controllers.push((seat, Controller::Policy));
                    settings.extend(mandate.clone().map(|mandate| {
                        let defaults = host.default_settings().clone();
                        (
                            seat,
                            SeatSettings {
                                mandate,
                                ..defaults
                            },
                        )
                    }));
                }
            }
        }
        let purpose = Purpose::Series { host_fault: None };
        Match::assemble(host, &config, purpose, settings, create)
    }
}

impl<G: Game> SeriesGame<G> {
    pub fn new(
        host: &Arc<HostContext>,
        plan: &GamePlan,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let mut played = plan.create_match(host, create)?;
        played.guard.leave_checks_to_workers();
        if !plan.keeps_replay {
            played.recorder.turn_off();
        }
        let mut seats = Vec::new();
        let mut loads: Vec<(Result<Artifact, PolicyError>, OwnerId, LoadOptions)> = Vec::new();
        for (seat, side, player) in plan.seats() {
            let &SeatPlayer::Policy {
                ref artifact,
                is_private,
                ..
            } = player
            else {
                continue;
            };
            let place = played.sides.place_of(seat)?;
            let kept_from = if plan.reviewed == Some(seat) {
                0
            } else {
                u64::MAX
            };
            *played.seats[place].policy_mut().journal_mut() = Journal::for_practice(kept_from);
            // A stranger's memory must not count against whoever plays against it.
            let owner = OwnerId::of(("pool", plan.owner));
            let owner = if is_private { owner } else { plan.owner };
            let options = LoadOptions {
                seed: played.policy_seed(place),
                match_data: Some(played.guard.match_data(seat)?),
            };
            loads.push((artifact.clone(), owner, options));
            seats.push(PolicySeat {
                seat,
                place,
                side,
                is_private,
                owner,
            });
        }
        let load_all = move || {
            let loads = loads.into_iter();
            loads
                .map(|(artifact, owner, options)| artifact?.load_for(owner, &options))
                .collect()
        };
        Ok(Self {
            reviewed: plan
                .reviewed
                .map(|seat| played.sides.place_of(seat))
                .transpose()?,
            played,
            loading: (!seats.is_empty()).then(|| Task::deferred(load_all)),
            seats,
            thinking: None,
            failures: vec![None; plan.sides.len()],
            ticks_left: plan.max_ticks,
            rounds_in_tick: 0,
            deadline: plan.deadline,
            is_between_strangers: plan.is_between_strangers,
            keeps_replay: plan.keeps_replay,
        })
    }

    fn install(&mut self, loaded: Loaded) {
        for (own, instance) in self.seats.iter().zip(loaded) {
            let passed = instance.and_then(|instance| {
                Ok(PassedPolicy {
                    version: 0,
                    detail: detail_of(self.played.manifest(), own.seat.role, &instance)?,
                    instance,
                    is_requested: false,
                })
            });
            match passed {
                Ok(passed) => self.played.install(own.place, passed, own.owner),
                Err(error) => {
                    let error = own.shown(error);
                    self.played.purpose.note_policy_error(&error);
                    self.failures[own.side].get_or_insert(error);
                }
            }
        }
    }

    fn note_failures(&mut self, has_failed: impl Fn(&PolicyStats) -> bool) {
        for own in &self.seats {
            let stats = self.played.seats[own.place].policy().stats();
            if let Some(stats) = stats.filter(|stats| has_failed(stats)) {
                let last = stats.last_error.clone();
                let error = last.unwrap_or_else(|| PolicyCode::Threw.because("it kept failing"));
                self.failures[own.side].get_or_insert(own.shown(error));
            }
        }
    }

    /// Whether the sides that have failed leave nothing to play for.
    fn is_decided_by_failures(&self) -> bool {
        let left = self
            .failures
            .iter()
            .filter(|failure| failure.is_none())
            .count();
        left < self.failures.len() && left <= 1
    }

    /// The others play on without them, where the game can do that.
    fn take_out_failed(&mut self) -> Result<(), Error> {
        for side in (0..self.failures.len()).filter(|side| self.failures[*side].is_some()) {
            for team in self.played.sides.groups()[side].1.clone() {
                if !self.played.outcomes.has_left(team) && self.played.guard.game().can_forfeit() {
                    self.played.take_out(team)?;
                }
            }
        }
        Ok(())
    }

    /// A game in which the game itself has failed would be no fair result.
    fn require_no_game_fault(&mut self) -> Result<(), Error> {
        let events = self.played.guard.events().take().into_iter();
        let is_fault = |trace: &Trace| match trace {
            Trace::GuardDrop { channel, .. } | Trace::CallbackFailed { channel, .. } => {
                !(self.is_between_strangers && *channel == Channel::GameError)
            }
            _ => false,
        };
        match events.filter_map(Event::into_trace).find(is_fault) {
            Some(fault) => {
                Err(ErrorCode::GameFailed.because(fault.message(self.played.manifest())))
            }
            None => Ok(()),
        }
    }

    /// For a game between two steps.
    fn end_if_due(&mut self) -> Result<Option<GameEnd>, Error> {
        self.require_no_game_fault()?;
        if let Some(fault) = self.played.purpose.take_host_fault() {
            return Ok(Some(GameEnd::HostFault(fault)));
        }
        self.note_failures(|stats| {
            stats.spent || stats.consecutive_failures >= MAX_FAILURES_IN_A_ROW
        });
        if !self.is_decided_by_failures() {
            self.take_out_failed()?;
        }
        let is_finished = self.played.is_over() || self.is_decided_by_failures();
        if is_finished || self.ticks_left == 0 || self.rounds_in_tick >= MAX_ROUNDS_IN_A_TICK {
            return Ok(Some(GameEnd::Played(Box::new(self.conclude(is_finished)?))));
        }
        let is_late = self
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline);
        Ok(is_late.then_some(GameEnd::OutOfTime))
    }

    fn conclude(&mut self, finished: bool) -> Result<PlayedOut, Error> {
        self.note_failures(|stats| stats.calls > 0 && stats.successful_calls == 0);
        if !self.played.is_over() {
            self.played.stop_for_good();
        }
        self.require_no_game_fault()?;
        let sides = self.side_ends();
        let replay = self.keeps_replay.then(|| self.played.recorded_replay());
        let replay = replay.transpose()?.map(Arc::new);
        let has_lost = |place: &usize| {
            let side = self
                .played
                .sides
                .group_of(self.played.seats[*place].seat().team);
            sides[side].outcome == Outcome::Loss
        };
        let review = self.reviewed.filter(has_lost).zip(replay.clone());
        Ok(PlayedOut {
            ticks: self.played.tick(),
            finished,
            metrics: self.played.metrics()?,
            review: review.map(|(place, replay)| {
                self.played
                    .played_game(place, self.played.run_name(), replay)
            }),
            replay,
            sides,
        })
    }

    fn side_ends(&self) -> Vec<SideEnd> {
        let standings = self.played.outcomes.standings_so_far(&self.played.sides);
        let side_end = |(side, (_, teams)): (usize, &(String, Vec<usize>))| {
            let own = standings
                .iter()
                .filter(|standing| teams.contains(&standing.team));
            let best = own
                .min_by_key(|standing| standing.outcome as u8)
                .expect("a side has a team");
            let seats = self.seats.iter().filter(|own| own.side == side);
            let with_stats = |own: &PolicySeat| {
                let stats = self.played.seats[own.place].policy().stats()?;
                Some((own.seat, own.shown_stats(stats)))
            };
            SideEnd {
                outcome: best.outcome,
                rank: best.rank,
                failure: self.failures[side].clone(),
                policies: seats.filter_map(with_stats).collect(),
            }
        };
        let groups = self.played.sides.groups().iter().enumerate();
        let mut sides: Vec<SideEnd> = groups.map(side_end).collect();
        SideEnd::demote_failed(&mut sides);
        sides
    }

    fn play(&mut self) -> Result<Progress<GameEnd>, Error> {
        if let Some(loading) = self.loading.take_if(|loading| loading.is_ready()) {
            self.install(loading.wait());
        }
        if let Some(loading) = &self.loading {
            return Ok(Progress::Needs(loading.work()));
        }
        if !self.played.steps.is_under_way() {
            if let Some(end) = self.end_if_due()? {
                return Ok(Progress::Ended(Box::new(Ok(end))));
            }
            self.played.begin(usize::MAX)?;
            self.thinking = self
                .played
                .steps
                .round()
                .and_then(|round| round.as_one_task());
        }
        if let Some(thinking) = self.thinking.as_ref().filter(|task| !task.is_ready()) {
            return Ok(Progress::Needs(thinking.work()));
        }
        let tick = self.played.tick();
        self.played.finish_step(true)?;
        if self.played.is_turn_based() && self.played.tick() == tick {
            self.rounds_in_tick += 1;
        } else {
            (self.ticks_left, self.rounds_in_tick) = (self.ticks_left - 1, 0);
        }
        Ok(Progress::Played)
    }
}

impl<G: Game> Stepwise<GameEnd> for SeriesGame<G> {
    fn proceed(&mut self) -> Progress<GameEnd> {
        self.play()
            .unwrap_or_else(|error| Progress::Ended(Box::new(Err(error))))
    }
}
