//! A host, and how it creates a match.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};

use super::args::{Arg, MAX_SAFE_INTEGER};
use super::clock::Clock;
use super::guard::Guarded;
use super::holds::Hold;
use super::keeper::Keeper;
use super::mailbox::Mailbox;
use super::mandate::{Mandate, Settings};
use super::metrics::Metrics;
use super::observers::Observers;
use super::outcomes::Outcomes;
use super::owners::Owners;
use super::pacing::Pacing;
use super::poll_warning::PollWarning;
use super::replay::Checkpoints;
use super::seats::SeatState;
use super::seeds::random_match_seed;
use super::sides::{Sides, chosen_teams};
use super::tokens::{Registry, Tokens, hash, random_bytes};
use super::views::Views;
use super::{
    Assignment, Bell, BotSeat, Controller, Error, ErrorCode, Game, GameResult, HostConfig, Match,
    MatchConfig, Millis, Principal, PrincipalKind, Seat, Setup, WhenPolicyFails,
    merge_match_options,
};
use crate::data::{Map, Tape};
use crate::guide::Guide;
use crate::manifest::Manifest;
use crate::object;
use crate::process::stack;

/// One game's matches.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Shared>);

/// What a host's matches share with it.
pub(crate) struct Shared {
    manifest: Arc<Manifest>,
    pub config: HostConfig,
    teams: Vec<usize>,
    pub defaults: Settings,
    pub policy_period: u64,
    /// The detail that bots observe with.
    pub all_sections: Vec<usize>,
    pub clock: Arc<Clock>,
    pub bell: Arc<Bell>,
    /// Set when a library is opened for the host.
    pub library: OnceLock<Box<dyn Keeper>>,
    guide: OnceLock<Guide>,
    /// Agents may be calling tools.
    pub has_gateway: AtomicBool,
    pub tokens: Registry,
    pub poll_warning: PollWarning,
    live_matches: AtomicUsize,
}

impl Shared {
    /// It is generated when it is first needed.
    pub fn guide(&self) -> Result<&Guide, Error> {
        match self.guide.get() {
            Some(guide) => Ok(guide),
            None => stack::run(|| {
                self.guide
                    .get_or_init(|| Guide::with_fuel(&self.manifest, self.config.fuel))
            })
            .map_err(|error| ErrorCode::Internal.because(error)),
        }
    }

    pub fn keeper(&self) -> Result<&dyn Keeper, Error> {
        self.library
            .get()
            .map(|keeper| &**keeper)
            .ok_or_else(|| invalid("the host has no library"))
    }

    /// Checks `assignments`, and gives the settings of each one's commander.
    pub(super) fn vet(
        &self,
        match_id: &str,
        assignments: &[Assignment],
    ) -> Result<Vec<Option<Settings>>, Error> {
        assignments.iter().try_for_each(Assignment::check)?;
        if assignments
            .iter()
            .all(|given| given.commander.is_none() && given.policy.is_none())
        {
            return Ok(vec![None; assignments.len()]);
        }
        self.keeper()?.vet(match_id, assignments)
    }
}

/// Why a match is made.
pub(super) enum Purpose {
    Live,
    Check,
    /// For this seat, under this mandate.
    Practice(Seat, Mandate),
}

/// Counts a match against [`HostConfig::max_matches`] for as long as it exists.
pub(super) struct Slot(Arc<Shared>);

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.live_matches.fetch_sub(1, Relaxed);
    }
}

fn invalid(reason: &str) -> Error {
    ErrorCode::Invalid.because(reason)
}

impl Host {
    /// Checks `config` against `manifest`.
    pub fn new(manifest: Arc<Manifest>, config: HostConfig) -> Result<Self, Error> {
        merge_match_options(
            manifest.match_options.as_ref(),
            config.match_options.as_ref(),
            None,
        )?;
        crate::limits::check_fuel(config.fuel)
            .map_err(|reason| ErrorCode::Invalid.because(reason))?;
        Ok(Self(Arc::new(Shared {
            teams: chosen_teams(&manifest, config.teams.as_deref())?,
            defaults: Settings::default_for(&manifest)?,
            policy_period: manifest.policy_period(),
            all_sections: (0..manifest.observation_sections().len()).collect(),
            clock: Arc::new(Clock::system()),
            bell: Arc::default(),
            library: OnceLock::new(),
            guide: OnceLock::new(),
            has_gateway: AtomicBool::new(false),
            tokens: Registry::default(),
            poll_warning: PollWarning::default(),
            live_matches: AtomicUsize::new(0),
            manifest,
            config,
        })))
    }

    /// The game's manifest.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.0.manifest
    }

    /// Says when the host's lobby or one of its matches needs a poll.
    pub fn bell(&self) -> &Arc<Bell> {
        &self.0.bell
    }

    pub(super) fn keeper(&self) -> Result<&dyn Keeper, Error> {
        self.0.keeper()
    }

    /// A game at tick 0 in which only the first team's `role` is filled, for a probe outside any match.
    pub(crate) fn proving_ground<G: Game>(
        &self,
        role: usize,
        mandate: Mandate,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<(Match<G>, usize), Error> {
        let (tested, roles) = (
            Seat {
                team: self.0.teams[0],
                role,
            },
            0..self.0.manifest.roles.len(),
        );
        let seats = self
            .0
            .teams
            .iter()
            .flat_map(|team| roles.clone().map(|role| Seat { team: *team, role }));
        let controller = |seat| {
            (
                seat,
                if seat == tested {
                    Controller::Policy
                } else {
                    Controller::None
                },
            )
        };
        let config = MatchConfig {
            controllers: seats.map(controller).collect(),
            ..MatchConfig::default()
        };
        Ok((
            self.assemble(&config, Purpose::Practice(tested, mandate), create)?,
            role,
        ))
    }

    pub(crate) fn default_teams(&self) -> &[usize] {
        &self.0.teams
    }

    /// Takes over the wall clock of this host's matches, which then moves only by this call.
    pub fn set_time(&self, now: Millis) -> Result<(), Error> {
        now.is_finite()
            .then(|| self.0.clock.set(now))
            .ok_or_else(|| invalid("the time must be finite"))
    }

    /// The id of the match that minted `token`. Only [`Match::authenticate`] says whether it still holds.
    pub fn match_of(&self, token: &str) -> Option<Arc<str>> {
        self.0
            .tokens
            .lock()
            .get(&hash(token))
            .map(|credential| Arc::clone(&credential.mailbox.match_id))
    }

    /// Checks `config`, has `create` make the game, and fills the seats.
    pub fn create_match<G: Game>(
        &self,
        config: &MatchConfig,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Match<G>, Error> {
        let max = self.0.config.max_matches.unwrap_or(usize::MAX);
        let counted = self
            .0
            .live_matches
            .fetch_update(Relaxed, Relaxed, |count| (count < max).then(|| count + 1));
        counted.map_err(|_| {
            ErrorCode::Busy.because(format_args!("the host has its limit of {max} matches"))
        })?;
        let slot = Slot(Arc::clone(&self.0));
        let mut created = self.assemble(config, Purpose::Live, create)?;
        created.slot = Some(slot);
        for assignment in &config.assignments {
            created
                .owners
                .note_holder(&assignment.owner, assignment.seat.team);
        }

        let mut teams = Vec::new();
        for team in created.sides.teams.clone() {
            teams.push((
                &self.0.manifest.teams[team],
                created.mint(Principal::owner(team), None, None)?,
            ));
        }
        let spectator = created.mint(Principal::watcher(PrincipalKind::Spectator), None, None)?;
        created.first_tokens = Some(object! { "teams" => Map(teams), "spectator" => spectator });
        let ready_seconds = config
            .ready_seconds
            .filter(|_| !config.assignments.is_empty());
        created.hold = ready_seconds.map(|seconds| Hold::ReadyCheck {
            deadline: self.0.clock.now() + 1000.0 * seconds,
        });
        created.take_seats(&config.assignments)?;
        created.draft_for_open_seats()?;
        created.advance_deploys();
        created.record_frames();
        created.publish_whereabouts();
        Ok(created)
    }

    pub(super) fn assemble<G: Game>(
        &self,
        config: &MatchConfig,
        purpose: Purpose,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Match<G>, Error> {
        let (host, manifest) = (&self.0, &self.0.manifest);
        let seed = config.seed.map_or_else(random_match_seed, Ok)?;
        if seed > MAX_SAFE_INTEGER {
            return Err(invalid("the seed must be below 2^53"));
        }
        let options = merge_match_options(
            manifest.match_options.as_ref(),
            host.config.match_options.as_ref(),
            config.options.as_ref(),
        )?;
        let teams = chosen_teams(manifest, config.teams.as_deref().or(Some(&host.teams)))?;
        let sides = Sides::new(manifest, seed, options, teams, config.alliances.clone())?;
        let seats = self.seats(&sides.teams, config, &purpose)?;
        let lobby = Arg::from_game("Lobby", config.lobby.as_ref().map(Tape::root))
            .fitting_declared(manifest.lobby.as_ref())?;
        let view_period = config.view_hz.map_or(1, |hz| manifest.period_of(hz));

        let mut guarded = Guarded::new(create(sides.setup())?, manifest, &sides.teams)?;
        if config.when_policy_fails == WhenPolicyFails::Forfeit
            && (config.persistent.is_some() || !guarded.game.can_forfeit())
        {
            return Err(invalid(
                "whenPolicyFails can be forfeit only if the game has forfeit and the match is not persistent",
            ));
        }
        let has_recorder = matches!(purpose, Purpose::Live)
            && guarded
                .game
                .start_metrics(config.metric_sample_every_ticks)?;
        let is_practice = matches!(purpose, Purpose::Practice(..));
        let id = format!("m_{:016x}", u64::from_le_bytes(random_bytes()?)).into();
        let mut created = Match {
            mailbox: Mailbox::new(&id, &host.bell),
            id,
            created_at: host.clock.now(),
            host: Arc::clone(host),
            slot: None,
            is_practice,
            tick: guarded.game.tick()?,
            guarded,
            seats,
            round: None,
            has_stepped: false,
            step_failed: false,
            failed_steps: 0,
            is_tick_stuck: false,
            pacing: Pacing::new(if matches!(purpose, Purpose::Live) {
                config.realtime
            } else {
                Some(false)
            }),
            halted: false,
            hold: None,
            lobby,
            lobby_start: None,
            outcomes: Outcomes::new(manifest, &sides.teams),
            standings: None,
            forfeited: Vec::new(),
            owners: Owners::default(),
            incidents: Default::default(),
            tokens: Tokens::new(&host.tokens),
            first_tokens: None,
            requests: Default::default(),
            deferred: Vec::new(),
            waits: Vec::new(),
            streams: Vec::new(),
            practices: VecDeque::new(),
            message_buckets: HashMap::new(),
            tell_buckets: HashMap::new(),
            views: Views::new(manifest.teams.len(), view_period),
            observers: config
                .observer_policy
                .map(|policy| Observers::new(policy, &sides.teams)),
            log: Default::default(),
            checkpoints: config.persistent.map(|persistence| Checkpoints {
                persistence,
                kept: VecDeque::new(),
            }),
            metrics: if has_recorder {
                Metrics::Recording
            } else {
                Metrics::NoRecorder
            },
            sides,
        };
        created.take_checkpoint().map_err(|cause| {
            ErrorCode::Invalid.because(format_args!("a persistent match needs clone: {}", cause.0))
        })?;
        for place in 0..created.seats.len() {
            match created.seat_controller(place, created.seats[place].controller) {
                // A guard drop is the run's result.
                Err(error) if is_practice && error.code == ErrorCode::Internal => {
                    return Ok(created);
                }
                seated => seated?,
            }
        }
        // Nobody can have subscribed to the seats' first status.
        created.take_events();
        Ok(created)
    }

    fn seats(
        &self,
        teams: &[usize],
        config: &MatchConfig,
        purpose: &Purpose,
    ) -> Result<Vec<SeatState>, Error> {
        let manifest = &self.0.manifest;
        let (roles, levels) = (manifest.roles.len(), manifest.opponents.len());
        let assigned: BTreeMap<Seat, usize> = config
            .assignments
            .iter()
            .enumerate()
            .map(|(index, assignment)| (assignment.seat, index))
            .collect();
        let mut named = config
            .controllers
            .iter()
            .map(|given| &given.0)
            .chain(config.bot_seats.iter().map(|bot| &bot.seat))
            .chain(assigned.keys());
        if named.any(|seat| teams.binary_search(&seat.team).is_err() || seat.role >= roles) {
            return Err(invalid(
                "a controller, bot or assignment is given for a seat that is not in the match",
            ));
        } else if config
            .bot_levels
            .iter()
            .any(|(team, level)| !teams.contains(team) || *level >= levels)
            || config.bot_seats.iter().any(|bot| bot.level >= levels)
        {
            return Err(invalid(
                "a bot level needs a team of the match and one of the manifest's opponents",
            ));
        } else if assigned.len() < config.assignments.len() {
            return Err(invalid("a seat is assigned twice"));
        }
        let commanders = self.0.vet("", &config.assignments)?;
        for bot in &config.bot_seats {
            Arg::from_game("BotOptions", bot.options.as_ref().map(Tape::root))
                .fitting_declared(self.0.config.bot_options.as_ref())?;
        }

        let state = |seat: Seat| {
            let index = assigned.get(&seat).copied();
            let assignment = index.map(|index| config.assignments[index].clone());
            let commander = index.and_then(|index| commanders[index].clone());
            let controller = config
                .controllers
                .iter()
                .rfind(|given| given.0 == seat)
                .map(|given| given.1);
            let controller = assignment
                .as_ref()
                .map(|given| given.kind)
                .or(controller)
                .unwrap_or(Controller::Bot);
            let level = config
                .bot_levels
                .iter()
                .rfind(|given| given.0 == seat.team)
                .map(|given| given.1);
            let level = level.filter(|_| commander.is_none());
            let mut settings = commander.unwrap_or_else(|| self.0.defaults.clone());
            let level = level.unwrap_or(settings.bot_level);
            let bot = config
                .bot_seats
                .iter()
                .rfind(|bot| bot.seat == seat)
                .cloned()
                .unwrap_or(BotSeat {
                    seat,
                    level,
                    options: None,
                });
            if let Purpose::Practice(tested, mandate) = purpose
                && *tested == seat
            {
                settings.mandate = mandate.clone();
            }
            let mut state = SeatState::new(bot, controller, settings, manifest);
            state.occupant.assignment = assignment;
            state.when_policy_fails = config.when_policy_fails;
            state
        };
        Ok(teams
            .iter()
            .flat_map(|team| (0..roles).map(|role| Seat { team: *team, role }))
            .map(state)
            .collect())
    }
}
