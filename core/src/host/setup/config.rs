//! The options of a host and of a match.

use super::observer_policy::ObserverPolicy;
use super::sides::Alliances;
use crate::data::Tape;
use crate::model::{Controller, Error, ErrorCode, MAX_SAFE_INTEGER, Seat, bounded, words};
use crate::schema::Schema;

const MAX_OWNER_BYTES: usize = 256;

bounded! {
    /// The longest that a ready check lasts, at most ten minutes.
    pub struct ReadySeconds(f64) = 0.0..=600.0;
}

bounded! {
    /// How many times a second a view is pushed.
    pub struct ViewHz(f64) = 0.001..=1000.0;
}

bounded! {
    /// The ticks from one time to the next.
    pub struct TickInterval(u64) = 1..=MAX_SAFE_INTEGER;
}

bounded! {
    /// How many copies of itself a persistent match keeps.
    pub struct CheckpointCount(u64) = 2..=100;
}

bounded! {
    /// How many milliseconds a step waits for its policies.
    pub struct RoundDeadline(f64) = 0.0..=60_000.0;
}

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
    /// The game's own name for the player, of 1 to 256 bytes.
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

impl Assignment {
    /// One with no commander and no saved policy.
    pub fn new(seat: Seat, owner: impl Into<String>, kind: Controller) -> Self {
        Self {
            seat,
            owner: owner.into(),
            kind,
            owner_control: false,
            commander: None,
            policy: None,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if (1..=MAX_OWNER_BYTES).contains(&self.owner.len()) {
            return Ok(());
        }
        Err(ErrorCode::Invalid.because(format_args!(
            "an owner must be 1 to {MAX_OWNER_BYTES} bytes long"
        )))
    }
}

/// A saved policy for a seat.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PolicyChoice {
    /// One that the seat's commander keeps for the role.
    Version(u32),
    /// The id of an entry of the pool.
    Pool(String),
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
    /// How often it copies itself.
    pub checkpoint_ticks: TickInterval,
    /// How many copies it keeps.
    pub checkpoints: CheckpointCount,
}

words! {
    /// What becomes of a `policy` seat whose policy has used up its restarts, or could not be installed.
    #[derive(Default)]
    #[non_exhaustive]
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

/// How one match starts. End a literal with `..MatchConfig::default()`, since later versions add members.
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
    pub ready_seconds: Option<ReadySeconds>,
    /// How often view streams push; without it, every tick.
    pub view_hz: Option<ViewHz>,
    /// A value of `manifest.lobby`, for the agents of a held match.
    pub lobby: Option<Tape>,
    /// Without one, the match has no observers.
    pub observer_policy: Option<ObserverPolicy>,
    /// Makes a match that never ends.
    pub persistent: Option<Persistence>,
    /// Passed to the game's metrics.
    pub metric_sample_every_ticks: Option<TickInterval>,
    /// For `policy` seats.
    pub when_policy_fails: WhenPolicyFails,
    /// Whether the game steps the match on the clock, so that no tick may wait for a policy to restart.
    /// Without it, the match goes by how its game steps it.
    pub realtime: Option<bool>,
    /// A policy that is not done by then misses the round, and its intents arrive in the next.
    pub round_deadline: Option<RoundDeadline>,
    /// Whether `control.intents` also limits what the game itself sends as a seat's owner.
    pub throttle_local_humans: bool,
}
