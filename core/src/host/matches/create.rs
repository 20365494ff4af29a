//! Makes a match from its config.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Match, Purpose};
use crate::control::mail::Mailbox;
use crate::control::settings::{Mandate, SeatSettings};
use crate::data::Tape;
use crate::host::auth::Tokens;
use crate::host::context::HostContext;
use crate::host::game::{Game, Guard, Metrics, Setup};
use crate::host::holds::{Pauses, StartHold};
use crate::host::intents::Allowances;
use crate::host::journal::DepartedJournals;
use crate::host::outcomes::Outcomes;
use crate::host::records::Records;
use crate::host::replay::Recorder;
use crate::host::seats::Seats;
use crate::host::setup::{MatchConfig, Sides, WhenPolicyFails, chosen_teams, merge_match_options};
use crate::host::tick::Steps;
use crate::host::turns::{TurnList, TurnRounds};
use crate::host::watch::{Observers, Views};
use crate::model::{
    Arg, Bounded, Error, ErrorCode, GameResult, MAX_SAFE_INTEGER, Seat, random_bytes,
    random_safe_integer,
};

fn sides_of(host: &HostContext, config: &MatchConfig) -> Result<Sides, Error> {
    let manifest = host.manifest();
    // Whoever knows a match's seed knows every seat's random numbers, so all 53 bits are drawn.
    let seed = config.seed.map_or_else(random_safe_integer, Ok)?;
    if seed > MAX_SAFE_INTEGER {
        return Err(ErrorCode::Invalid.because("the seed must be below 2^53"));
    }
    let options = merge_match_options(
        manifest.match_options.as_ref(),
        host.config().match_options.as_ref(),
        config.options.as_ref(),
    )?;
    let teams = chosen_teams(
        manifest,
        Some(config.teams.as_deref().unwrap_or(host.default_teams())),
    )?;
    Sides::new(manifest, seed, options, teams, config.alliances.clone())
}

/// `own_settings` are for seats that take neither the defaults nor a commander's.
fn seats_of(
    host: &HostContext,
    sides: &Sides,
    config: &MatchConfig,
    mut own_settings: BTreeMap<Seat, SeatSettings>,
) -> Result<Seats, Error> {
    Seats::check_config(host.manifest(), sides, config)?;
    let of_commanders = host.check_assignments("", &config.assignments)?;
    for (assignment, settings) in config.assignments.iter().zip(of_commanders) {
        if let Some(settings) = settings {
            own_settings.insert(assignment.seat, settings);
        }
    }
    for bot in &config.bot_seats {
        check_bot_options(host, bot.options.as_ref())?;
    }
    Ok(Seats::new(
        host.manifest(),
        sides,
        config,
        host.default_settings(),
        own_settings,
        host.clock(),
    ))
}

/// For those that are not about sides or seats.
pub(super) fn check_options(host: &HostContext, config: &MatchConfig) -> Result<(), Error> {
    if let Some(policy) = &config.observer_policy {
        policy.check(host.manifest())?;
    }
    Arg::from_game("Lobby", config.lobby.as_ref().map(Tape::root))
        .fitting_declared(host.manifest().lobby.as_ref())?;
    Ok(())
}

pub(super) fn check_bot_options(host: &HostContext, options: Option<&Tape>) -> Result<(), Error> {
    Arg::from_game("BotOptions", options.map(Tape::root))
        .fitting_declared(host.config().bot_options.as_ref())?;
    Ok(())
}

pub(super) fn new_match_id() -> Result<Arc<str>, Error> {
    Ok(format!("m_{:016x}", u64::from_le_bytes(random_bytes()?)).into())
}

impl<G: Game> Match<G> {
    pub(crate) fn create_live(
        host: &Arc<HostContext>,
        config: &MatchConfig,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let purpose = Purpose::Live {
            _slot: host.take_slot()?,
        };
        let mut created = Self::assemble(host, config, purpose, BTreeMap::new(), create)?;
        created.set_round_deadline(config.round_deadline)?;
        created
            .tokens
            .mint_first(host.manifest(), created.sides.teams())?;
        if let Some(seconds) = config
            .ready_seconds
            .filter(|_| !config.assignments.is_empty())
        {
            created.start.begin_ready_check(seconds, host.clock().now());
        }
        created.take_seats(&config.assignments)?;
        created.draft_for_open_seats()?;
        created.go_live();
        Ok(created)
    }

    pub(super) fn go_live(&mut self) {
        self.advance_deploys();
        self.observers.record(&mut self.guard, &self.outcomes);
        // No pause is decided yet, so that the game can still hold the start.
        self.update_muted();
        self.publish_position();
    }

    pub(crate) fn create_for_check(
        host: &Arc<HostContext>,
        config: &MatchConfig,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        Self::assemble(host, config, Purpose::Check, BTreeMap::new(), create)
    }

    /// For a policy that is tried in the seat `tested`, under `mandate`.
    pub(super) fn create_for_practice(
        host: &Arc<HostContext>,
        config: &MatchConfig,
        tested: Seat,
        mandate: Mandate,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let settings = SeatSettings {
            mandate,
            ..host.default_settings().clone()
        };
        Self::assemble(
            host,
            config,
            Purpose::Practice,
            BTreeMap::from([(tested, settings)]),
            create,
        )
    }

    /// Everything in `config` is checked before the game is created.
    pub(super) fn assemble(
        host: &Arc<HostContext>,
        config: &MatchConfig,
        purpose: Purpose,
        own_settings: BTreeMap<Seat, SeatSettings>,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let sides = sides_of(host, config)?;
        let seats = seats_of(host, &sides, config, own_settings)?;
        check_options(host, config)?;
        let guard = Guard::new(create(sides.setup())?, host.manifest(), sides.teams())?;
        let mut created =
            Self::from_parts(host, config, purpose, new_match_id()?, sides, seats, guard)?;
        for place in created.seats.places() {
            created
                .records
                .note_new_occupant(place, &created.seats[place]);
            match created.hand_to(place, created.seats[place].controller()) {
                // A fault that the guard has caught is the practice run's result.
                Err(error) if created.is_practice() && error.code == ErrorCode::Internal => {
                    return Ok(created);
                }
                handed => handed?,
            }
        }
        // Nobody can have subscribed to the seats' first status.
        created.guard.events().take();
        Ok(created)
    }

    /// The game has not been told of its seats.
    pub(super) fn from_parts(
        host: &Arc<HostContext>,
        config: &MatchConfig,
        purpose: Purpose,
        id: Arc<str>,
        sides: Sides,
        seats: Seats,
        mut guard: Guard<G>,
    ) -> Result<Self, Error> {
        let (manifest, clock) = (host.manifest(), host.clock());
        if config.when_policy_fails == WhenPolicyFails::Forfeit
            && (config.persistent.is_some() || !guard.game().can_forfeit())
        {
            return Err(ErrorCode::Invalid.because("whenPolicyFails can be forfeit only if the game has forfeit and the match is not persistent"));
        }
        let (metrics, is_on_clock) = match purpose {
            Purpose::Live { .. } => (
                Metrics::start(
                    &mut guard,
                    config.metric_sample_every_ticks.map(Bounded::get),
                )?,
                config.realtime,
            ),
            Purpose::Series { .. } => (Metrics::start(&mut guard, None)?, Some(false)),
            Purpose::Check | Purpose::Practice => (Metrics::default(), Some(false)),
        };
        let mut recorder = Recorder::new(manifest, config.persistent);
        recorder
            .take_checkpoint(&mut guard, &sides)
            .map_err(|cause| {
                ErrorCode::Invalid
                    .because(format_args!("a persistent match needs clone: {}", cause.0))
            })?;
        let mailbox = match purpose {
            // Nobody polls it, so it has no reason to wake the game.
            Purpose::Series { .. } => Mailbox::new(id, &Arc::default()),
            _ => Mailbox::new(id, host.notifier()),
        };
        Ok(Self {
            config: Box::new(config.clone()),
            host: Arc::clone(host),
            purpose,
            created_at: clock.now(),
            guard,
            metrics,
            recorder,
            steps: Steps::new(is_on_clock),
            turn_list: TurnList::new(seats.places().len()),
            turn_rounds: TurnRounds::default(),
            start: StartHold::new(config.lobby.clone()),
            pauses: Pauses::new(&seats),
            outcomes: Outcomes::new(manifest, sides.teams()),
            records: Records::new(&seats),
            allowances: Allowances::new(
                manifest,
                seats.places().len(),
                config.throttle_local_humans,
                clock,
            ),
            muted_at: (0, 0),
            tokens: Tokens::new(host.tokens(), &mailbox, clock),
            calls: Default::default(),
            deferred: Default::default(),
            limits: Default::default(),
            waits: Default::default(),
            practice: Default::default(),
            comparisons: Default::default(),
            reviews: Default::default(),
            awaited: Default::default(),
            departed: DepartedJournals::default(),
            is_kept_for_review: false,
            probe_games: BTreeMap::new(),
            views: Views::new(
                manifest.teams.len(),
                config.view_hz.map_or(1, |hz| manifest.period_of(hz.get())),
            ),
            observers: Observers::new(config.observer_policy, sides.teams(), clock),
            streams: Default::default(),
            mailbox,
            sides,
            seats,
        })
    }
}
