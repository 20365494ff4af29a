//! What a host and a match are made from, and how that is read from JSON.

use super::args::{Arg, MAX_SAFE_INTEGER, words};
use super::sides::read_alliances;
use super::{Alliances, Controller, Error, ErrorCode, Host, ObserverPolicy, Seat};
use crate::data::{Emit, Tape, Value};
use crate::manifest::Manifest;
use crate::schema::Schema;

pub(super) const MAX_READY_SECONDS: f64 = 600.0;
const MAX_OWNER_BYTES: usize = 256;

/// What all matches of a host have in common.
#[derive(Clone, Debug, Default)]
pub struct HostConfig {
    /// Matches that may exist at once.
    pub max_matches: Option<usize>,
    /// Counted work for each policy call, in place of the manifest's `msPerCall`.
    pub fuel: Option<u64>,
    /// The default match options.
    pub match_options: Option<Tape>,
    /// The default teams; without them, all.
    pub teams: Option<Vec<usize>>,
    /// The schema of the options that the built-in bots take.
    pub bot_options: Option<Schema>,
    /// The game runs on an event loop, whose other work cannot know that a step is under way. So
    /// changes are allowed during one, and nothing waits for a policy.
    pub event_loop: bool,
}

/// Who holds a seat.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// The seat.
    pub seat: Seat,
    /// The game's own name for the player.
    pub owner: String,
    /// Who drives the seat.
    pub kind: Controller,
    /// Whether the owner also plays the seat by hand.
    pub owner_control: bool,
    /// The id of one of the owner's commanders, whose settings and policy the seat takes over.
    pub commander: Option<String>,
    /// Without one, a commander's active version.
    pub policy: Option<PolicyChoice>,
}

/// A saved policy for a seat.
#[derive(Clone, Debug)]
pub enum PolicyChoice {
    /// One that the seat's commander keeps for the role.
    Version(u32),
    /// The id of an entry of the pool.
    Pool(String),
}

impl PolicyChoice {
    fn read(given: &Arg<'_>) -> Result<Self, Error> {
        if given.get("policyId").raw().is_some() {
            return Ok(Self::Pool(
                given.closed(&["policyId"])?.get("policyId").str()?.into(),
            ));
        }
        Ok(Self::Version(
            given
                .closed(&["version"])?
                .get("version")
                .int(1..=u32::MAX.into())? as u32,
        ))
    }
}

/// The built-in bot of one seat.
#[derive(Clone, Debug)]
pub struct BotSeat {
    /// The seat.
    pub seat: Seat,
    /// A position in `manifest.opponents`.
    pub level: usize,
    /// A value of [`HostConfig::bot_options`].
    pub options: Option<Tape>,
}

/// How a match without an end keeps its past.
#[derive(Clone, Copy, Debug)]
pub struct Persistence {
    pub(super) checkpoint_ticks: u64,
    pub(super) checkpoints: usize,
}

words! {
    /// What becomes of a `policy` seat whose policy has used up its restarts, or could not be installed.
    #[derive(Default)]
    pub enum WhenPolicyFails {
        /// Nobody plays it until the next deploy.
        #[default]
        Idle = "idle",
        /// Its built-in bot plays until the next deploy, and the match goes on nobody's record.
        Bot = "bot",
        /// Its team forfeits.
        Forfeit = "forfeit",
    }
}

/// How one match starts. [`Host::read_match_config`] reads one from JSON.
#[derive(Clone, Debug, Default)]
pub struct MatchConfig {
    /// At most 2^53 - 1; random when absent. It fixes every seat's `Math.random` too, so keep it secret
    /// until the match is over, and draw all 53 bits: a policy can find a small seed by trying them all.
    pub seed: Option<u64>,
    /// Laid over the host's defaults.
    pub options: Option<Tape>,
    /// The teams that take part; without them, the host's.
    pub teams: Option<Vec<usize>>,
    /// Without them, every team is on its own.
    pub alliances: Option<Alliances>,
    /// Seats that start with another controller than `bot`.
    pub controllers: Vec<(Seat, Controller)>,
    /// Teams, each with a position in `manifest.opponents`. The default is the second strongest.
    pub bot_levels: Vec<(usize, usize)>,
    /// Single seats' bots, which come before `bot_levels`.
    pub bot_seats: Vec<BotSeat>,
    /// The seats' occupants. Their kinds come before `controllers`.
    pub assignments: Vec<Assignment>,
    /// With assignments, holds the start for a ready check of at most this long.
    pub ready_seconds: Option<f64>,
    /// How often view streams push; without it, every tick.
    pub view_hz: Option<f64>,
    /// A value of `manifest.lobby`, for the agents of a held match.
    pub lobby: Option<Tape>,
    /// Without one, the match has no observers.
    pub observer_policy: Option<ObserverPolicy>,
    /// Makes a match that never ends.
    pub persistent: Option<Persistence>,
    /// Passed to the game's metrics.
    pub metric_sample_every_ticks: Option<u64>,
    /// For `policy` seats.
    pub when_policy_fails: WhenPolicyFails,
    /// Whether the game steps the match on the clock, so that no tick may wait for a policy to restart.
    /// Without it, the match goes by how its game steps it.
    pub realtime: Option<bool>,
}

impl Assignment {
    pub(super) fn read(manifest: &Manifest, given: &Arg<'_>) -> Result<Self, Error> {
        Ok(Self {
            seat: given
                .closed(&[
                    "team",
                    "role",
                    "owner",
                    "kind",
                    "ownerControl",
                    "commander",
                    "policy",
                ])?
                .seat(manifest)?,
            owner: given.get("owner").exact_str()?.into(),
            kind: given.get("kind").word()?,
            owner_control: given
                .get("ownerControl")
                .optional(Arg::bool)?
                .unwrap_or(false),
            commander: given
                .get("commander")
                .optional(|named| Ok(named.closed(&["id"])?.get("id").str()?.into()))?,
            policy: given.get("policy").optional(PolicyChoice::read)?,
        })
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if (1..=MAX_OWNER_BYTES).contains(&self.owner.len()) {
            return Ok(());
        }
        Err(ErrorCode::Invalid.because(format_args!(
            "an owner must be 1 to {MAX_OWNER_BYTES} bytes long"
        )))
    }
}

impl HostConfig {
    /// Reads `{maxMatches?, fuel?, matchOptions?, teams?}`.
    pub fn read(manifest: &Manifest, given: Value<'_>) -> Result<Self, Error> {
        let given = Arg::from_game("HostOptions", Some(given));
        given.closed(&["maxMatches", "fuel", "matchOptions", "teams"])?;
        Ok(Self {
            max_matches: given
                .get("maxMatches")
                .optional(Arg::count)?
                .map(|count| count as usize),
            fuel: given
                .get("fuel")
                .optional(|fuel| fuel.int(crate::limits::FUEL))?,
            match_options: given
                .get("matchOptions")
                .raw()
                .map(|options| options.to_tape()),
            teams: given
                .get("teams")
                .optional(|teams| teams.names_in(&manifest.teams))?,
            ..Self::default()
        })
    }
}

impl Host {
    /// Reads the options of `createMatch`, with teams, roles and levels by name.
    pub fn read_match_config(&self, given: Value<'_>) -> Result<MatchConfig, Error> {
        let (manifest, given) = (
            &**self.manifest(),
            Arg::from_game("MatchOptions", Some(given)),
        );
        given.closed(&[
            "seed",
            "options",
            "teams",
            "alliances",
            "controllers",
            "botLevel",
            "botSeats",
            "assignments",
            "readySeconds",
            "viewHz",
            "lobby",
            "observerPolicy",
            "persistent",
            "metricSampleEveryTicks",
            "whenPolicyFails",
            "realtime",
        ])?;
        let by_team = |key| {
            given
                .get(key)
                .optional(|map| map.by_name(&manifest.teams))
                .map(Option::unwrap_or_default)
        };
        let mut controllers = Vec::new();
        for (team, roles) in by_team("controllers")? {
            for (role, controller) in roles.by_name(&manifest.roles)? {
                controllers.push((Seat { team, role }, controller.word()?));
            }
        }
        let bot_seat = |bot: &Arg<'_>| {
            let seat = bot
                .closed(&["team", "role", "level", "options"])?
                .seat(manifest)?;
            Ok(BotSeat {
                seat,
                level: bot.get("level").name_in(&manifest.opponents)?,
                options: bot.get("options").raw().map(|options| options.to_tape()),
            })
        };
        let persistence = |given: &Arg<'_>| {
            let checkpoint_ticks = given
                .closed(&["checkpointTicks", "checkpoints"])?
                .get("checkpointTicks")
                .int(1..=MAX_SAFE_INTEGER)?;
            Ok(Persistence {
                checkpoint_ticks,
                checkpoints: given.get("checkpoints").int(2..=100)? as usize,
            })
        };
        let seats = manifest.teams.len() * manifest.roles.len();
        Ok(MatchConfig {
            seed: given.get("seed").optional(Arg::count)?,
            options: given.get("options").raw().map(|options| options.to_tape()),
            teams: given
                .get("teams")
                .optional(|teams| teams.names_in(&manifest.teams))?,
            alliances: given
                .get("alliances")
                .optional(|alliances| read_alliances(manifest, alliances))?,
            controllers,
            bot_levels: by_team("botLevel")?
                .iter()
                .map(|(team, level)| Ok((*team, level.name_in(&manifest.opponents)?)))
                .collect::<Result<_, Error>>()?,
            bot_seats: given
                .get("botSeats")
                .optional(|bots| bots.list(seats, bot_seat))?
                .unwrap_or_default(),
            assignments: given
                .get("assignments")
                .optional(|all| all.list(seats, |one| Assignment::read(manifest, one)))?
                .unwrap_or_default(),
            ready_seconds: given
                .get("readySeconds")
                .optional(|seconds| seconds.number(0.0..=MAX_READY_SECONDS))?,
            view_hz: given
                .get("viewHz")
                .optional(|hz| hz.number(0.001..=1000.0))?,
            lobby: given.get("lobby").raw().map(|lobby| lobby.to_tape()),
            observer_policy: given
                .get("observerPolicy")
                .optional(|policy| ObserverPolicy::read(manifest, policy))?,
            persistent: given.get("persistent").optional(persistence)?,
            when_policy_fails: given
                .get("whenPolicyFails")
                .optional(Arg::word)?
                .unwrap_or_default(),
            realtime: given.get("realtime").optional(Arg::bool)?,
            metric_sample_every_ticks: given
                .get("metricSampleEveryTicks")
                .optional(|ticks| ticks.int(1..=MAX_SAFE_INTEGER))?,
        })
    }
}
