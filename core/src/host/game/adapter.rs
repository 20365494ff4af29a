//! What a game implements.

use crate::data::{Value, Writer};
use crate::model::{Controller, GameError, GameResult, Outcome, Seat, Source, Standing};

/// Writes one value, on any thread and any number of times.
#[doc(hidden)]
pub type RecordedValue = Box<dyn Fn(&mut Writer) + Send>;

/// What a new game is made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setup<'a> {
    /// The same seed must give the same game.
    pub seed: u64,
    /// The teams that take part, in manifest order.
    pub teams: &'a [usize],
    /// If the match has alliances, the names of each one's teams, by its id.
    pub alliances: Option<Value<'a>>,
    /// The merged and checked match options, if any were given.
    pub options: Option<Value<'a>>,
}

/// Who drives a seat, and under which mandate.
#[derive(Clone, Copy, Debug)]
pub struct SeatInfo<'a> {
    /// Who drives it.
    pub controller: Controller,
    /// `{autonomy, directive, limits?, whenAbsent}`.
    pub mandate: Value<'a>,
}

/// Where an intent came from.
#[derive(Clone, Copy, Debug)]
pub struct IntentContext<'a> {
    /// Who submitted it.
    pub source: Source,
    /// For an owner's intent, the team's roles that this owner holds. Otherwise empty.
    pub owner_roles: &'a [usize],
}

/// One submitted intent, for the metrics.
#[derive(Clone, Copy, Debug)]
pub struct IntentRow<'a> {
    /// Whose it was.
    pub seat: Seat,
    /// `owner`, `agent`, `stream`, `policy` or `bot`.
    pub source: &'a str,
    /// `ok`, or why it was rejected.
    pub code: &'a str,
}

/// A built-in bot as a save game has it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ResumedBot<'a> {
    /// A position in `manifest.opponents`.
    pub level: usize,
    /// What it was created with.
    pub options: Option<Value<'a>>,
    /// Its seat's match data, or `null`.
    pub match_data: Value<'a>,
    /// What [`Game::save_bot`] wrote.
    pub state: Value<'a>,
}

/// The game's answer to an intent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Applied {
    /// It took effect.
    Accepted,
    /// It did not, for one of the reasons in `manifest.errors`.
    Refused(String),
}

fn missing<T>(hook: &str) -> GameResult<T> {
    Err(GameError(format!("the game does not provide {hook}")))
}

/// One running game: the adapter, its built-in bots and its metrics. Everything that it writes is
/// checked against the manifest before anyone sees it. Replays need all that changes it to be
/// deterministic.
pub trait Game: Sized {
    /// The current tick.
    fn tick(&mut self) -> GameResult<u64>;

    /// Advances the game by one tick.
    fn step(&mut self) -> GameResult;

    /// How `team` stands. Its first final outcome sticks.
    fn outcome(&mut self, team: usize) -> GameResult<Outcome>;

    /// Writes what `seat` sees, with the events after `since_tick` and the sections `detail` in full.
    fn observe(
        &mut self,
        seat: Seat,
        since_tick: u64,
        detail: &[usize],
        out: &mut Writer,
    ) -> GameResult;

    /// As [`Self::observe`], for a binding that first records the observation in a form of its own. A series
    /// then has its workers write and check that. With `None`, it calls [`Self::observe`].
    #[doc(hidden)]
    fn record_observation(
        &mut self,
        _seat: Seat,
        _since_tick: u64,
        _detail: &[usize],
    ) -> GameResult<Option<RecordedValue>> {
        Ok(None)
    }

    /// Writes an array of the events after `since_tick` that `seat` can see, oldest first.
    /// Called only if the manifest declares `event`.
    fn events(&mut self, _seat: Seat, _since_tick: u64, _out: &mut Writer) -> GameResult {
        missing("events")
    }

    /// Carries out an intent that fits its schema and the seat's role.
    fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        context: IntentContext<'_>,
    ) -> GameResult<Applied>;

    /// Writes what the human clients of `team` see. Only a `snapshot` needs the parts that never change.
    /// Called only if the manifest declares `view`.
    fn view(&mut self, _team: usize, _snapshot: bool, _out: &mut Writer) -> GameResult {
        missing("view")
    }

    /// Writes the after-action report of `team`. Called only if the manifest declares `report`.
    fn report(&mut self, _team: usize, _out: &mut Writer) -> GameResult {
        missing("report")
    }

    /// The seats that the game waits for. The host steps the game whenever there are none. Called only if
    /// the manifest has `control.turns`.
    fn to_move(&mut self) -> GameResult<Vec<Seat>> {
        missing("toMove")
    }

    /// Writes an array of the intents to play for a seat that has lost its move. With none, its team forfeits.
    fn default_move(&mut self, _seat: Seat, intents: &mut Writer) -> GameResult {
        intents.json("[]");
        Ok(())
    }

    /// Gives `seat` a new built-in bot, at a position in `manifest.opponents`.
    fn create_bot(
        &mut self,
        _seat: Seat,
        _level: usize,
        _options: Option<Value<'_>>,
    ) -> GameResult {
        Ok(())
    }

    /// Hands the new bot of `seat` its match data, or `null`.
    fn init_bot(&mut self, _seat: Seat, _match_data: Value<'_>) -> GameResult {
        Ok(())
    }

    /// Writes the intents of the bot of `seat`, as an array. By default bots do nothing.
    fn think_bot(
        &mut self,
        _seat: Seat,
        _observation: Value<'_>,
        intents: &mut Writer,
    ) -> GameResult {
        intents.json("[]");
        Ok(())
    }

    /// For a save game, writes what the bot of `seat` remembers. A game whose own saved state has its bots
    /// needs neither this nor [`Self::resume_bot`].
    fn save_bot(&mut self, _seat: Seat, out: &mut Writer) -> GameResult {
        out.null();
        Ok(())
    }

    /// Gives `seat` the bot that it had when its match was saved.
    fn resume_bot(&mut self, _seat: Seat, _bot: ResumedBot<'_>) -> GameResult {
        Ok(())
    }

    /// Writes what `seat` knows from the start. Called only if the manifest declares `matchData`.
    fn match_data(&mut self, _seat: Seat, _out: &mut Writer) -> GameResult {
        missing("matchData")
    }

    /// Tells the game who drives `seat`, at creation and on each change.
    fn set_seat_info(&mut self, _seat: Seat, _info: SeatInfo<'_>) -> GameResult {
        Ok(())
    }

    /// The final placement of `team`, from 1. Without one, teams rank by outcome.
    fn rank(&mut self, _team: usize) -> GameResult<Option<u32>> {
        Ok(None)
    }

    /// Adopts the result with which the host ends the match early.
    fn end(&mut self, _standings: &[Standing]) -> GameResult {
        Ok(())
    }

    /// Whether [`Self::forfeit`] is provided.
    fn can_forfeit(&mut self) -> bool {
        false
    }

    /// Takes a team that concedes out of play.
    fn forfeit(&mut self, _team: usize) -> GameResult {
        missing("forfeit")
    }

    /// Writes the whole battlefield, for omniscient observers.
    fn observer_view(&mut self, _out: &mut Writer) -> GameResult {
        missing("observerView")
    }

    /// Writes the state without fog, for the game's developer.
    fn debug_view(&mut self, out: &mut Writer) -> GameResult {
        out.null();
        Ok(())
    }

    /// Writes this match's signal limits, at most those `declared`, or `null` to turn signals off.
    fn signal_limits(&mut self, declared: Value<'_>, out: &mut Writer) -> GameResult {
        out.value(declared);
        Ok(())
    }

    /// A copy that shares no mutable state, for the checkpoints of a persistent match.
    fn duplicate(&mut self) -> GameResult<Self> {
        missing("clone")
    }

    /// Another game of this kind, for practice and for seeking back in a replay.
    fn spawn(&mut self, _setup: Setup<'_>) -> GameResult<Self> {
        missing("a way to create more games")
    }

    /// Starts the metrics recorder, and says whether there is one. It must not change the game.
    fn start_metrics(&mut self, _sample_every_ticks: Option<u64>) -> GameResult<bool> {
        Ok(false)
    }

    /// Runs after every tick.
    fn collect_metrics(&mut self) -> GameResult {
        Ok(())
    }

    /// Runs for every submitted intent.
    fn record_intent(&mut self, _row: IntentRow<'_>) -> GameResult {
        Ok(())
    }

    /// Writes `{match: {name: number}, sides: {team: {name: number}}}`, once, at the end.
    fn finish_metrics(&mut self, _out: &mut Writer) -> GameResult {
        missing("the metrics' finish")
    }

    /// Writes rows for the game's own accounting.
    fn metric_rows(&mut self, _match_id: &str, out: &mut Writer) -> GameResult {
        out.json("{}");
        Ok(())
    }
}
