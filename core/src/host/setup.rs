//! A host, and how it creates a match.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::guard::Guarded;
use super::outcomes::Outcomes;
use super::seats::SeatState;
use super::{Controller, Error, ErrorCode, Game, GameResult, Invalid, Match, Seat, Setup};
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::schema::{Schema, SchemaCode, Segment, Violation};

/// Seeds must survive a trip through JSON.
const MAX_SEED: u64 = (1 << 53) - 1;

/// What all matches of a host have in common.
#[derive(Clone, Debug, Default)]
pub struct HostConfig {
    /// Matches that may exist at once.
    pub max_matches: Option<usize>,
    /// The default match options.
    pub match_options: Option<Tape>,
    /// The default teams; without them, all.
    pub teams: Option<Vec<usize>>,
}

/// How one match starts.
#[derive(Clone, Debug, Default)]
pub struct MatchConfig {
    /// At most 2^53 - 1; random when absent.
    pub seed: Option<u64>,
    /// Laid over the host's defaults.
    pub options: Option<Tape>,
    /// The teams that take part; without them, the host's.
    pub teams: Option<Vec<usize>>,
    /// Seats that start with another controller than `bot`.
    pub controllers: Vec<(Seat, Controller)>,
    /// Teams, each with a position in `manifest.opponents`. The default is the second strongest.
    pub bot_levels: Vec<(usize, usize)>,
}

/// One game's matches.
pub struct Host {
    manifest: Arc<Manifest>,
    config: HostConfig,
    default_mandate: Arc<Tape>,
    matches: Arc<AtomicUsize>,
}

/// Counts a match against [`HostConfig::max_matches`] for as long as it exists.
pub(super) struct Slot(Arc<AtomicUsize>);

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Host {
    /// Checks `config` against `manifest`.
    pub fn new(manifest: Arc<Manifest>, config: HostConfig) -> Result<Self, Error> {
        if manifest.signals.is_some() {
            return Err(ErrorCode::ModeUnavailable
                .because("the host cannot run a manifest that declares team signals"));
        }
        merge_match_options(manifest.match_options.as_ref(), config.match_options.as_ref(), None)?;
        sides(&manifest, config.teams.as_deref())?;
        let directive = manifest.directive.default_value().map_err(|fault| {
            ErrorCode::Invalid.because(format_args!("the manifest's directive has no default: {fault}"))
        })?;
        let mandate = json!({ "autonomy": "autonomous", "directive": directive, "whenAbsent": "policy" });
        Ok(Self { manifest, config, default_mandate: Arc::new(Tape::of(&mandate)), matches: Arc::default() })
    }

    /// The game's manifest.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    /// Checks `config`, has `create` make the game, and fills the seats.
    pub fn create_match<G: Game>(
        &self,
        config: &MatchConfig,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Match<G>, Error> {
        let manifest = &self.manifest;
        let slot = self.take_slot()?;
        let seed = config.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 33);
        if seed > MAX_SEED {
            return Err(ErrorCode::Invalid.because("the seed must be below 2^53"));
        }
        let options = merge_match_options(
            manifest.match_options.as_ref(),
            self.config.match_options.as_ref(),
            config.options.as_ref(),
        )?;
        let teams = sides(manifest, config.teams.as_deref().or(self.config.teams.as_deref()))?;
        let seats = seats(manifest, &teams, config)?;

        let mut game = create(Setup { seed, teams: &teams, options: options.as_ref().map(Tape::root) })?;
        let mut created = Match {
            tick: game.tick()?,
            guarded: Guarded { game, manifest: Arc::clone(manifest), events: Default::default() },
            seed,
            policy_seed: policy_seed(seed),
            outcomes: Outcomes::new(manifest.teams.len(), &teams),
            teams,
            options,
            mandate: Arc::clone(&self.default_mandate),
            all_sections: (0..manifest.observation_sections().len()).collect(),
            seats,
            round: None,
            deploys_made: 0,
            _slot: slot,
        };
        for place in 0..created.seats.len() {
            created.seat_controller(place, created.seats[place].controller)?;
        }
        Ok(created)
    }

    fn take_slot(&self) -> Result<Slot, Error> {
        let max = self.config.max_matches.unwrap_or(usize::MAX);
        match self.matches.fetch_update(Relaxed, Relaxed, |count| (count < max).then(|| count + 1)) {
            Ok(_) => Ok(Slot(Arc::clone(&self.matches))),
            Err(_) => Err(ErrorCode::Busy.because(format_args!("the host has its limit of {max} matches"))),
        }
    }
}

/// Derived by hashing, so that a policy's random numbers do not give away the game's.
fn policy_seed(match_seed: u64) -> u64 {
    let digest = Sha256::digest(format!("playerthree/policy:{match_seed}"));
    digest[..6].iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte))
}

fn sides(manifest: &Manifest, chosen: Option<&[usize]>) -> Result<Vec<usize>, Error> {
    let all = 0..manifest.teams.len();
    let Some(chosen) = chosen else { return Ok(all.collect()) };
    let teams: Vec<usize> = all.filter(|team| chosen.contains(team)).collect();
    if teams.is_empty() || teams.len() != chosen.len() {
        return Err(
            ErrorCode::Invalid.because("teams must be one or more of the manifest's teams, each once")
        );
    }
    Ok(teams)
}

fn seats(manifest: &Manifest, teams: &[usize], config: &MatchConfig) -> Result<Vec<SeatState>, Error> {
    let (roles, levels) = (manifest.roles.len(), manifest.opponents.len());
    if config.controllers.iter().any(|(seat, _)| !teams.contains(&seat.team) || seat.role >= roles) {
        return Err(ErrorCode::Invalid.because("a controller is given for a seat that is not in the match"));
    }
    if config.bot_levels.iter().any(|(team, level)| !teams.contains(team) || *level >= levels) {
        return Err(ErrorCode::Invalid
            .because("a bot level needs a team of the match and one of the manifest's opponents"));
    }
    let state = |seat: Seat| {
        let controller =
            config.controllers.iter().rfind(|given| given.0 == seat).map_or(Controller::Bot, |given| given.1);
        let level = config.bot_levels.iter().rfind(|given| given.0 == seat.team).map(|given| given.1);
        SeatState::new(seat, controller, level.unwrap_or(levels.saturating_sub(2)), manifest)
    };
    Ok(teams.iter().flat_map(|team| (0..roles).map(|role| Seat { team: *team, role })).map(state).collect())
}

/// Checks each layer of match options, lays `overrides` over `defaults`, and checks the result.
pub fn merge_match_options(
    schema: Option<&Schema>,
    defaults: Option<&Tape>,
    overrides: Option<&Tape>,
) -> Result<Option<Tape>, Error> {
    let Some(schema) = schema else {
        let undeclared = Violation { code: SchemaCode::UnknownField, path: vec![Segment::Field("?".into())] };
        return match defaults.or(overrides) {
            Some(_) => Err(Invalid::new(undeclared, |_| "MatchOptions: never".into()).into()),
            None => Ok(None),
        };
    };
    for layer in defaults.iter().chain(&overrides) {
        schema
            .check(layer.root())
            .map_err(|found| Invalid::new(found, |path| schema.expected("MatchOptions", path)))?;
    }
    let (Some(defaults), Some(overrides)) = (defaults, overrides) else {
        return Ok(defaults.or(overrides).cloned());
    };
    let unmergeable = |cause: &dyn std::fmt::Display| {
        ErrorCode::Invalid.because(format_args!("the merged options: {cause}"))
    };
    let merged = schema.merge(defaults.root(), overrides.root()).map_err(|fault| unmergeable(&fault))?;
    schema.check(merged.root()).map_err(|violation| unmergeable(&violation))?;
    Ok(Some(merged))
}
