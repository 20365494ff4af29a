//! The game's callbacks, as the core's `Game`.

use std::ffi::{c_char, c_void};

use p3::data::{Value, Writer};
use p3::host::{Applied, Controller, Game, GameError, GameResult, Outcome, Seat, SeatInfo, Setup, Source};

use crate::boundary::{Result, c_text, required};
use crate::error::{P3_OK, p3_error, p3_status};
use crate::value::p3_value;
use crate::writer::{lend, p3_writer};

/// A team and a role, each by its position in the manifest.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct p3_seat {
    /// Position in P3_TEAMS.
    pub team: u32,
    /// Position in P3_ROLES.
    pub role: u32,
}

impl From<Seat> for p3_seat {
    fn from(seat: Seat) -> Self {
        Self { team: seat.team as u32, role: seat.role as u32 }
    }
}

impl From<p3_seat> for Seat {
    fn from(seat: p3_seat) -> Self {
        Self { team: seat.team as usize, role: seat.role as usize }
    }
}

/// How a team stands.
pub type p3_outcome = i32;
/// Still playing.
pub const P3_RUNNING: p3_outcome = 0;
/// Won.
pub const P3_WIN: p3_outcome = 1;
/// Drawn.
pub const P3_DRAW: p3_outcome = 2;
/// Lost.
pub const P3_LOSS: p3_outcome = 3;

/// Who drives a seat.
pub type p3_controller = i32;
/// The built-in bot.
pub const P3_CONTROLLER_BOT: p3_controller = 0;
/// The owner, through p3_match_act.
pub const P3_CONTROLLER_HUMAN: p3_controller = 1;
/// The deployed policy, or the built-in bot while there is none.
pub const P3_CONTROLLER_AGENT: p3_controller = 2;
/// The deployed policy, or nobody while there is none.
pub const P3_CONTROLLER_POLICY: p3_controller = 3;
/// Nobody.
pub const P3_CONTROLLER_NONE: p3_controller = 4;

/// Who submitted an intent. The host sets it, so the game can trust it.
pub type p3_source = i32;
/// The seat's owner.
pub const P3_SOURCE_OWNER: p3_source = 0;
/// The seat's policy.
pub const P3_SOURCE_POLICY: p3_source = 1;
/// The built-in bot of a seat whose controller is the bot.
pub const P3_SOURCE_BOT: p3_source = 2;
/// The built-in bot, standing in for a policy.
pub const P3_SOURCE_FALLBACK: p3_source = 3;

/// A core enum and its C constants.
pub(crate) struct Constants<T: 'static>(&'static str, &'static [(i32, T)]);

impl<T: Copy + PartialEq> Constants<T> {
    pub fn to_c(&self, value: T) -> i32 {
        self.1.iter().find(|(_, known)| *known == value).map_or(-1, |(constant, _)| *constant)
    }

    pub fn read(&self, constant: i32) -> Result<T> {
        let known = self.1.iter().find(|(known, _)| *known == constant);
        Ok(known.ok_or_else(|| p3_error::invalid(format_args!("{constant} is not a {}", self.0)))?.1)
    }
}

pub(crate) static OUTCOMES: Constants<Outcome> = Constants(
    "p3_outcome",
    &[
        (P3_RUNNING, Outcome::Running),
        (P3_WIN, Outcome::Win),
        (P3_DRAW, Outcome::Draw),
        (P3_LOSS, Outcome::Loss),
    ],
);

pub(crate) static CONTROLLERS: Constants<Controller> = Constants(
    "p3_controller",
    &[
        (P3_CONTROLLER_BOT, Controller::Bot),
        (P3_CONTROLLER_HUMAN, Controller::Human),
        (P3_CONTROLLER_AGENT, Controller::Agent),
        (P3_CONTROLLER_POLICY, Controller::Policy),
        (P3_CONTROLLER_NONE, Controller::None),
    ],
);

static SOURCES: Constants<Source> = Constants(
    "p3_source",
    &[
        (P3_SOURCE_OWNER, Source::Owner),
        (P3_SOURCE_POLICY, Source::Policy),
        (P3_SOURCE_BOT, Source::Bot),
        (P3_SOURCE_FALLBACK, Source::Fallback),
    ],
);

/// What a new game is made from.
#[repr(C)]
pub struct p3_setup {
    /// The same seed must give the same game.
    pub seed: u64,
    /// The teams that take part, in manifest order.
    pub teams: *const u32,
    /// The number of `teams`.
    pub team_count: usize,
    /// The merged and checked match options; absent if none were given.
    pub options: p3_value,
}

/// What to observe.
#[repr(C)]
pub struct p3_observe {
    /// Whose view it is.
    pub seat: p3_seat,
    /// Include the events after this tick.
    pub since_tick: u64,
    /// The positions in P3_SECTIONS to write in full, rising. Summarise the others.
    pub detail: *const u32,
    /// The number of `detail`.
    pub detail_count: usize,
}

/// An intent that fits its schema and the seat's role.
#[repr(C)]
pub struct p3_intent {
    /// Whose it is.
    pub seat: p3_seat,
    /// Who submitted it.
    pub source: p3_source,
    /// An object: `kind` and that kind's params.
    pub value: p3_value,
}

/// The game: its adapter and built-in bots. A callback that returns a status returns P3_OK, or any
/// other code to fail. What it writes is checked against the manifest before anyone sees it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct p3_game {
    /// sizeof(p3_game).
    pub struct_size: u32,
    /// Passed to `create`. It must outlive the host and its matches.
    pub user: *mut c_void,
    /// Makes the state of one match, which the other callbacks receive. If NULL, they get `user`.
    pub create: Option<
        unsafe extern "C" fn(user: *mut c_void, setup: *const p3_setup, state: *mut *mut c_void) -> p3_status,
    >,
    /// Frees the state. Optional.
    pub destroy: Option<unsafe extern "C" fn(state: *mut c_void)>,
    /// The current tick. Required.
    pub tick: Option<unsafe extern "C" fn(state: *mut c_void) -> u64>,
    /// Advances the game by one tick. Required.
    pub step: Option<unsafe extern "C" fn(state: *mut c_void) -> p3_status>,
    /// How a team stands. Its first final outcome sticks. Required.
    pub outcome: Option<unsafe extern "C" fn(state: *mut c_void, team: u32) -> p3_outcome>,
    /// A team's final placement, as in 1, 2, 2, 4. If NULL, teams rank by outcome.
    pub rank: Option<unsafe extern "C" fn(state: *mut c_void, team: u32) -> u32>,
    /// Writes what a seat sees. Required.
    pub observe: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            request: *const p3_observe,
            out: *mut p3_writer,
        ) -> p3_status,
    >,
    /// Writes what a seat knows from the start. Required if the manifest declares matchData.
    pub match_data:
        Option<unsafe extern "C" fn(state: *mut c_void, seat: p3_seat, out: *mut p3_writer) -> p3_status>,
    /// Carries out an intent. Returns NULL, or to refuse it a name from the manifest's `errors`
    /// that outlives the call, such as a literal. Required.
    pub apply: Option<unsafe extern "C" fn(state: *mut c_void, intent: *const p3_intent) -> *const c_char>,
    /// Writes what a team's human clients see. Required only for p3_match_view.
    pub view: Option<unsafe extern "C" fn(state: *mut c_void, team: u32, out: *mut p3_writer) -> p3_status>,
    /// Writes a team's after-action report. Required only for p3_match_report.
    pub report: Option<unsafe extern "C" fn(state: *mut c_void, team: u32, out: *mut p3_writer) -> p3_status>,
    /// Is told who drives a seat, at creation and on each change. Optional.
    pub set_seat_info: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            seat: p3_seat,
            controller: p3_controller,
            mandate: p3_value,
        ) -> p3_status,
    >,
    /// Gives a seat a new built-in bot, at a position in P3_OPPONENTS. Optional.
    pub create_bot: Option<unsafe extern "C" fn(state: *mut c_void, seat: p3_seat, level: u32) -> p3_status>,
    /// Hands the seat's new bot its match data, or null. Optional.
    pub init_bot:
        Option<unsafe extern "C" fn(state: *mut c_void, seat: p3_seat, match_data: p3_value) -> p3_status>,
    /// Writes the intents of the seat's bot into an array that is already open. If NULL, bots idle.
    pub think_bot: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            seat: p3_seat,
            observation: p3_value,
            intents: *mut p3_writer,
        ) -> p3_status,
    >,
}

impl p3_game {
    pub(crate) fn check(&self, needs_match_data: bool) -> Result {
        required(self.tick, "game->tick")?;
        required(self.step, "game->step")?;
        required(self.outcome, "game->outcome")?;
        required(self.observe, "game->observe")?;
        required(self.apply, "game->apply")?;
        required((!needs_match_data || self.match_data.is_some()).then_some(()), "game->match_data")
    }
}

/// One match's state. Each `unsafe` block below calls the game as the header's rules allow.
pub(crate) struct CGame {
    calls: p3_game,
    pub state: *mut c_void,
}

fn callback<F>(function: Option<F>, name: &str) -> GameResult<F> {
    function.ok_or_else(|| GameError(format!("the {name} callback is NULL")))
}

fn returned(name: &str, status: Option<p3_status>) -> GameResult {
    match status {
        None | Some(P3_OK) => Ok(()),
        Some(status) => Err(GameError(format!("the {name} callback returned {status}"))),
    }
}

fn positions(positions: &[usize]) -> Vec<u32> {
    positions.iter().map(|position| *position as u32).collect()
}

impl CGame {
    pub fn create(calls: p3_game, setup: Setup<'_>) -> GameResult<Self> {
        let teams = positions(setup.teams);
        let setup = p3_setup {
            seed: setup.seed,
            teams: teams.as_ptr(),
            team_count: teams.len(),
            options: setup.options.into(),
        };
        let mut state = calls.user;
        // SAFETY: the header's rules.
        returned("create", calls.create.map(|create| unsafe { create(calls.user, &setup, &mut state) }))?;
        Ok(Self { calls, state })
    }
}

impl Drop for CGame {
    fn drop(&mut self) {
        if let Some(destroy) = self.calls.destroy {
            // SAFETY: the header's rules.
            unsafe { destroy(self.state) }
        }
    }
}

impl Game for CGame {
    fn tick(&mut self) -> GameResult<u64> {
        // SAFETY: the header's rules.
        Ok(unsafe { callback(self.calls.tick, "tick")?(self.state) })
    }

    fn step(&mut self) -> GameResult {
        // SAFETY: the header's rules.
        returned("step", Some(unsafe { callback(self.calls.step, "step")?(self.state) }))
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        // SAFETY: the header's rules.
        let outcome = unsafe { callback(self.calls.outcome, "outcome")?(self.state, team as u32) };
        OUTCOMES.read(outcome).map_err(|error| GameError(error.into_message()))
    }

    fn rank(&mut self, team: usize) -> GameResult<Option<u32>> {
        // SAFETY: the header's rules.
        Ok(self.calls.rank.map(|rank| unsafe { rank(self.state, team as u32) }))
    }

    fn observe(&mut self, seat: Seat, since_tick: u64, detail: &[usize], out: &mut Writer) -> GameResult {
        let detail = positions(detail);
        let request =
            p3_observe { seat: seat.into(), since_tick, detail: detail.as_ptr(), detail_count: detail.len() };
        // SAFETY: the header's rules.
        returned(
            "observe",
            Some(unsafe { callback(self.calls.observe, "observe")?(self.state, &request, lend(out)) }),
        )
    }

    fn match_data(&mut self, seat: Seat, out: &mut Writer) -> GameResult {
        let match_data = callback(self.calls.match_data, "match_data")?;
        // SAFETY: the header's rules.
        returned("match_data", Some(unsafe { match_data(self.state, seat.into(), lend(out)) }))
    }

    fn apply(&mut self, seat: Seat, intent: Value<'_>, source: Source) -> GameResult<Applied> {
        let intent = p3_intent { seat: seat.into(), source: SOURCES.to_c(source), value: intent.into() };
        // SAFETY: the header's rules.
        let refusal = unsafe { callback(self.calls.apply, "apply")?(self.state, &intent) };
        if refusal.is_null() {
            return Ok(Applied::Accepted);
        }
        // SAFETY: the header's rules.
        let code =
            unsafe { c_text(refusal, "the refusal") }.map_err(|error| GameError(error.into_message()))?;
        Ok(Applied::Refused(code.into()))
    }

    fn view(&mut self, team: usize, out: &mut Writer) -> GameResult {
        // SAFETY: the header's rules.
        returned(
            "view",
            Some(unsafe { callback(self.calls.view, "view")?(self.state, team as u32, lend(out)) }),
        )
    }

    fn report(&mut self, team: usize, out: &mut Writer) -> GameResult {
        // SAFETY: the header's rules.
        returned(
            "report",
            Some(unsafe { callback(self.calls.report, "report")?(self.state, team as u32, lend(out)) }),
        )
    }

    fn set_seat_info(&mut self, seat: Seat, info: SeatInfo<'_>) -> GameResult {
        let (controller, mandate) = (CONTROLLERS.to_c(info.controller), info.mandate.into());
        // SAFETY: the header's rules.
        returned(
            "set_seat_info",
            self.calls.set_seat_info.map(|set| unsafe { set(self.state, seat.into(), controller, mandate) }),
        )
    }

    fn create_bot(&mut self, seat: Seat, level: usize) -> GameResult {
        // SAFETY: the header's rules.
        returned(
            "create_bot",
            self.calls.create_bot.map(|create| unsafe { create(self.state, seat.into(), level as u32) }),
        )
    }

    fn init_bot(&mut self, seat: Seat, match_data: Value<'_>) -> GameResult {
        // SAFETY: the header's rules.
        returned(
            "init_bot",
            self.calls.init_bot.map(|init| unsafe { init(self.state, seat.into(), match_data.into()) }),
        )
    }

    fn think_bot(&mut self, seat: Seat, observation: Value<'_>, intents: &mut Writer) -> GameResult {
        intents.begin_array();
        // SAFETY: the header's rules.
        let status = self
            .calls
            .think_bot
            .map(|think| unsafe { think(self.state, seat.into(), observation.into(), lend(intents)) });
        intents.end();
        returned("think_bot", status)
    }
}
