//! What a game asks for when it starts a series.

use std::collections::HashSet;

use crate::control::policy::PolicySource;
use crate::data::Tape;
use crate::host::setup::Alliances;
use crate::model::{Error, ErrorCode, MAX_SAFE_INTEGER, bounded, check_range};
use crate::sandbox::PolicyError;
use crate::statistics::Margin;

pub(crate) const MAX_ENTRANTS: usize = 64;
pub(crate) const MAX_SCENARIOS: usize = 256;
const MAX_NAME_BYTES: usize = 256;

bounded! {
    /// How many games a series has.
    pub struct GameCount(u64) = 1..=1_000_000_000;
}

bounded! {
    /// The ticks after which a game that has not ended is stopped.
    pub struct TickLimit(u64) = 1..=1_000_000_000;
}

impl Default for TickLimit {
    fn default() -> Self {
        Self(100_000)
    }
}

/// Who plays a role.
#[derive(Clone)]
#[non_exhaustive]
pub enum Player {
    /// This policy.
    Source(PolicySource),
    /// The built-in bot, at a position in `manifest.opponents`.
    Bot(usize),
    /// A policy that a commander keeps.
    Commander {
        /// The id of its owner.
        owner: String,
        /// Its own id.
        id: String,
        /// Without one, the active version of each of its roles plays.
        version: Option<u32>,
    },
    /// The pool's entry with this id.
    Pool(String),
    /// Code that was refused before it became a source. It fails in every game.
    #[doc(hidden)]
    Refused(PolicyError),
}

/// One competitor, which takes a whole side in each of its games.
#[derive(Clone)]
#[non_exhaustive]
pub struct Entrant {
    /// 1 to 256 bytes, and unlike the others'.
    pub name: String,
    /// It plays every role that it can. A stored policy can play only its own.
    pub player: Option<Player>,
    /// Positions in `manifest.roles`, each with who plays it in place of `player`.
    pub roles: Vec<(usize, Player)>,
}

impl Entrant {
    /// One that `player` plays.
    pub fn new(name: impl Into<String>, player: Player) -> Self {
        Self {
            name: name.into(),
            player: Some(player),
            roles: Vec::new(),
        }
    }

    /// One with a player for each of some roles.
    pub fn by_role(name: impl Into<String>, roles: Vec<(usize, Player)>) -> Self {
        Self {
            name: name.into(),
            player: None,
            roles,
        }
    }
}

/// Match options under a name.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// 1 to 256 bytes, and unlike the others'.
    pub name: String,
    /// Laid over the host's defaults.
    pub options: Option<Tape>,
}

/// What all games of a series or of a ladder have in common.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GameSetting {
    /// Laid over the host's default options. Give this or `scenarios`.
    pub options: Option<Tape>,
    /// Up to 256, which are played equally often.
    pub scenarios: Vec<Scenario>,
    /// The teams that take part; without them, the host's.
    pub teams: Option<Vec<usize>>,
    /// Each is one side. Without them, each team is.
    pub alliances: Option<Alliances>,
    /// The level of the bots in the roles that an entrant leaves open. The default is the second strongest.
    pub allies: Option<usize>,
    /// The teams that still play then draw. The default is 100,000.
    pub max_ticks: TickLimit,
    /// Counted work for each policy call. The default is the host's.
    pub fuel: Option<u64>,
}

/// A series to play.
#[derive(Clone)]
#[non_exhaustive]
pub struct SeriesRequest {
    /// 2 to 64, or from 1 if the game has one side.
    pub entrants: Vec<Entrant>,
    /// In all. It is rounded up, so that every entrant plays every side and scenario equally often.
    pub games: GameCount,
    /// It decides the seeds of all games. The default is 1.
    pub seed: u64,
    /// What its games have in common.
    pub setting: GameSetting,
    /// Stops as soon as it is clear how the second of two entrants compares with the first.
    pub compare: Option<Margin>,
}

fn check_names<'a>(what: &str, names: impl Iterator<Item = &'a String>) -> Result<(), Error> {
    let mut seen = HashSet::new();
    for name in names {
        let length = format!("the bytes in the name of each {what}");
        check_range(&length, name.len(), 1..=MAX_NAME_BYTES)?;
        if !seen.insert(name) {
            return Err(ErrorCode::Invalid.because(format_args!("two {what}s are named {name:?}")));
        }
    }
    Ok(())
}

impl SeriesRequest {
    /// With the defaults for everything else.
    pub fn new(entrants: Vec<Entrant>, games: GameCount) -> Self {
        Self {
            entrants,
            games,
            seed: 1,
            setting: GameSetting::default(),
            compare: None,
        }
    }

    /// Checks all but the setting, which has so many `sides`.
    pub(crate) fn check(&self, sides: usize) -> Result<(), Error> {
        check_range("seed", self.seed, 0..=MAX_SAFE_INTEGER)?;
        if self.compare.is_some() && self.entrants.len() != 2 {
            return Err(ErrorCode::Invalid.because("a comparison needs exactly two entrants"));
        }
        let allowed = sides.min(2)..=MAX_ENTRANTS;
        check_range("the number of entrants", self.entrants.len(), allowed)?;
        check_names("entrant", self.entrants.iter().map(|each| &each.name))
    }
}

impl GameSetting {
    /// Checks what needs no manifest.
    pub(super) fn check(&self) -> Result<(), Error> {
        check_range(
            "the number of scenarios",
            self.scenarios.len(),
            0..=MAX_SCENARIOS,
        )?;
        if self.options.is_some() && !self.scenarios.is_empty() {
            return Err(ErrorCode::Invalid.because("give options or scenarios, and not both"));
        }
        check_names("scenario", self.scenarios.iter().map(|each| &each.name))?;
        crate::limits::check_fuel(self.fuel).map_err(|reason| ErrorCode::Invalid.because(reason))
    }
}
