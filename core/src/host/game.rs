//! What a game implements, and the terms that it shares with the host.

use serde::{Deserialize, Serialize};

use crate::data::{Value, Writer};

/// A team and a role, each by its position in the manifest. The order is seat order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Seat {
    /// Position in `manifest.teams`.
    pub team: usize,
    /// Position in `manifest.roles`.
    pub role: usize,
}

/// Who drives a seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Controller {
    /// The owner's client.
    Human,
    /// The installed policy, or the built-in bot while there is none.
    Agent,
    /// The installed policy, or nobody while there is none.
    Policy,
    /// The built-in bot.
    Bot,
    /// Nobody.
    None,
}

/// Who submitted an intent. The host sets it, so a game can trust it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The seat's owner.
    Owner,
    /// The seat's policy.
    Policy,
    /// The built-in bot of a seat whose controller is `bot`.
    Bot,
    /// The built-in bot, standing in for a policy.
    Fallback,
}

impl Source {
    /// The source as bindings spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Owner => "owner",
            Self::Policy => "policy",
            Self::Bot => "bot",
            Self::Fallback => "fallback",
        }
    }
}

/// How a team stands. Final outcomes are declared from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Outcome {
    Running,
    Win,
    Draw,
    Loss,
}

/// What a new game is made from.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    /// The same seed must give the same game.
    pub seed: u64,
    /// The teams that take part, in manifest order.
    pub teams: &'a [usize],
    /// The merged and checked match options, if any were given.
    pub options: Option<Value<'a>>,
}

/// Who drives a seat, and under which mandate.
#[derive(Clone, Copy, Debug)]
pub struct SeatInfo<'a> {
    /// Who drives it.
    pub controller: Controller,
    /// `{autonomy, directive, whenAbsent}`.
    pub mandate: Value<'a>,
}

/// The game's answer to an intent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Applied {
    /// It took effect.
    Accepted,
    /// It did not, for one of the reasons in `manifest.errors`.
    Refused(String),
}

/// Why a callback failed. Only the game's developer sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameError(pub String);

/// What a callback returns.
pub type GameResult<T = ()> = Result<T, GameError>;

/// One running game: the adapter and its built-in bots. Everything that it writes is checked
/// against the manifest before anyone sees it.
pub trait Game {
    /// The current tick.
    fn tick(&mut self) -> GameResult<u64>;

    /// Advances the game by one tick.
    fn step(&mut self) -> GameResult;

    /// How `team` stands. Its first final outcome sticks.
    fn outcome(&mut self, team: usize) -> GameResult<Outcome>;

    /// The final placement of `team`, from 1. Without one, teams rank by outcome.
    fn rank(&mut self, _team: usize) -> GameResult<Option<u32>> {
        Ok(None)
    }

    /// Writes what `seat` sees, with the events after `since_tick` and the sections `detail` in full.
    fn observe(&mut self, seat: Seat, since_tick: u64, detail: &[usize], out: &mut Writer) -> GameResult;

    /// Writes what `seat` knows from the start. Called only if the manifest declares `matchData`.
    fn match_data(&mut self, _seat: Seat, _out: &mut Writer) -> GameResult {
        Err(GameError("the manifest declares matchData, but the game does not provide it".into()))
    }

    /// Carries out an intent that fits its schema and the seat's role.
    fn apply(&mut self, seat: Seat, intent: Value<'_>, source: Source) -> GameResult<Applied>;

    /// Writes what the human clients of `team` see.
    fn view(&mut self, team: usize, out: &mut Writer) -> GameResult;

    /// Writes the after-action report of `team`.
    fn report(&mut self, team: usize, out: &mut Writer) -> GameResult;

    /// Tells the game who drives `seat`, at creation and on each change.
    fn set_seat_info(&mut self, _seat: Seat, _info: SeatInfo<'_>) -> GameResult {
        Ok(())
    }

    /// Gives `seat` a new built-in bot, at a position in `manifest.opponents`.
    fn create_bot(&mut self, seat: Seat, level: usize) -> GameResult;

    /// Hands the new bot of `seat` its match data, or `null`.
    fn init_bot(&mut self, _seat: Seat, _match_data: Value<'_>) -> GameResult {
        Ok(())
    }

    /// Writes the intents of the bot of `seat`, as an array.
    fn think_bot(&mut self, seat: Seat, observation: Value<'_>, intents: &mut Writer) -> GameResult;
}
