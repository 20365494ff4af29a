//! What a game implements, and the terms that it shares with the host.

use std::ffi::{c_char, c_void};

use p3::host::{Controller, Outcome, Seat, Source, Standing};
use p3::manifest::Manifest;

use crate::abi::boundary::{Result, p3_str, required};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::sized::SizedStruct;
use crate::abi::value::p3_value;
use crate::abi::writer::p3_writer;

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
        Self {
            team: seat.team as u32,
            role: seat.role as u32,
        }
    }
}

impl From<p3_seat> for Seat {
    fn from(seat: p3_seat) -> Self {
        Self {
            team: seat.team as usize,
            role: seat.role as usize,
        }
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
/// The owner, through the seat's "act".
pub const P3_CONTROLLER_HUMAN: p3_controller = 1;
/// A live agent and its policy. While the agent is away, the mandate decides: by default the policy
/// plays, or the built-in bot if there is none.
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
/// The built-in bot, standing in for an agent or a policy.
pub const P3_SOURCE_FALLBACK: p3_source = 3;
/// The seat's agent.
pub const P3_SOURCE_AGENT: p3_source = 4;

/// Converts between a core enum and its C constants.
pub(crate) struct Constants<T: 'static> {
    /// The name of the C type, for error messages.
    pub type_name: &'static str,
    pub pairs: &'static [(i32, T)],
}

impl<T: Copy + PartialEq> Constants<T> {
    pub fn to_c(&self, value: T) -> i32 {
        let pair = self.pairs.iter().find(|(_, known)| *known == value);
        pair.map_or(-1, |(constant, _)| *constant)
    }

    pub fn read(&self, constant: i32) -> Result<T> {
        match self.pairs.iter().find(|(known, _)| *known == constant) {
            Some((_, value)) => Ok(*value),
            None => Err(p3_error::invalid(format_args!(
                "{constant} is not a {}",
                self.type_name
            ))),
        }
    }
}

pub(crate) static OUTCOMES: Constants<Outcome> = Constants {
    type_name: "p3_outcome",
    pairs: &[
        (P3_RUNNING, Outcome::Running),
        (P3_WIN, Outcome::Win),
        (P3_DRAW, Outcome::Draw),
        (P3_LOSS, Outcome::Loss),
    ],
};

pub(crate) static CONTROLLERS: Constants<Controller> = Constants {
    type_name: "p3_controller",
    pairs: &[
        (P3_CONTROLLER_BOT, Controller::Bot),
        (P3_CONTROLLER_HUMAN, Controller::Human),
        (P3_CONTROLLER_AGENT, Controller::Agent),
        (P3_CONTROLLER_POLICY, Controller::Policy),
        (P3_CONTROLLER_NONE, Controller::None),
    ],
};

pub(crate) static SOURCES: Constants<Source> = Constants {
    type_name: "p3_source",
    pairs: &[
        (P3_SOURCE_OWNER, Source::Owner),
        (P3_SOURCE_POLICY, Source::Policy),
        (P3_SOURCE_AGENT, Source::Agent),
        (P3_SOURCE_BOT, Source::Bot),
        (P3_SOURCE_FALLBACK, Source::Fallback),
    ],
};

/// What a new game is made from.
#[repr(C)]
pub struct p3_setup {
    /// The same seed must give the same game.
    pub seed: u64,
    /// The teams that take part, in manifest order.
    pub teams: *const u32,
    /// The number of `teams`.
    pub team_count: usize,
    /// The names of each alliance's teams, by its id; absent if every team is on its own.
    pub alliances: p3_value,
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
    /// For an owner's intent, the team's roles that this owner holds.
    pub owner_roles: *const u32,
    /// The number of `owner_roles`; 0 unless the owner sent it.
    pub owner_role_count: usize,
}

/// How one team finished.
#[repr(C)]
pub struct p3_standing {
    /// Position in P3_TEAMS.
    pub team: u32,
    /// Never P3_RUNNING.
    pub outcome: p3_outcome,
    /// From 1, as in 1, 2, 2, 4. Allies share theirs.
    pub rank: u32,
}

impl From<&Standing> for p3_standing {
    fn from(standing: &Standing) -> Self {
        Self {
            team: standing.team as u32,
            outcome: OUTCOMES.to_c(standing.outcome),
            rank: standing.rank,
        }
    }
}

/// The callbacks that measure a live match. They must not change the game.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct p3_metrics {
    /// Runs when the match is made; `sample_every_ticks` is 0 unless the match gives it. Optional.
    pub start:
        Option<unsafe extern "C" fn(state: *mut c_void, sample_every_ticks: u64) -> p3_status>,
    /// Runs after every tick. Optional.
    pub collect: Option<unsafe extern "C" fn(state: *mut c_void) -> p3_status>,
    /// Runs for every submitted intent. `code` is "ok" or why it was rejected. Optional.
    pub intent: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            seat: p3_seat,
            source: p3_str,
            code: p3_str,
        ) -> p3_status,
    >,
    /// Writes {match: {name: number}, sides: {team: {name: number}}} at the end. If NULL, none of these run.
    pub finish: Option<unsafe extern "C" fn(state: *mut c_void, out: *mut p3_writer) -> p3_status>,
    /// Writes at most 1 MiB of rows for the game's own accounting. Optional.
    pub rows: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            match_id: p3_str,
            out: *mut p3_writer,
        ) -> p3_status,
    >,
}

/// The game: its adapter and built-in bots. A callback that returns a status returns P3_OK, or any
/// other code to fail. What it writes is checked against the manifest before anyone sees it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct p3_game {
    /// sizeof(p3_game).
    pub struct_size: u32,
    /// Declares that states share nothing. The games of practice, a series and the ladder then run on
    /// workers, at full speed. Otherwise practice and the ladder take at most 2 ms of each step or poll.
    pub independent: bool,
    /// Passed to `create`. It must outlive the host and its matches.
    pub user: *mut c_void,
    /// Makes the state of one match, which the other callbacks receive. If NULL, they get `user`,
    /// and there is no practice or playback.
    pub create: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            setup: *const p3_setup,
            state: *mut *mut c_void,
        ) -> p3_status,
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
    /// Writes the events after `since_tick` that a seat can see, oldest first, into an array that is
    /// already open. If NULL, there are none.
    pub events: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            seat: p3_seat,
            since_tick: u64,
            out: *mut p3_writer,
        ) -> p3_status,
    >,
    /// Writes what a seat knows from the start. Required if the manifest declares matchData.
    pub match_data: Option<
        unsafe extern "C" fn(state: *mut c_void, seat: p3_seat, out: *mut p3_writer) -> p3_status,
    >,
    /// Carries out an intent. Returns NULL, or to refuse it a name from the manifest's `errors`
    /// that outlives the call, such as a literal. Required.
    pub apply:
        Option<unsafe extern "C" fn(state: *mut c_void, intent: *const p3_intent) -> *const c_char>,
    /// Writes what a team's human clients see. Only a `snapshot` needs the parts that never change.
    /// Required for views and observers, if the manifest declares `view`.
    pub view: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            team: u32,
            snapshot: bool,
            out: *mut p3_writer,
        ) -> p3_status,
    >,
    /// Writes a team's after-action report. Required for reports, practice and agents over MCP,
    /// if the manifest declares `report`.
    pub report: Option<
        unsafe extern "C" fn(state: *mut c_void, team: u32, out: *mut p3_writer) -> p3_status,
    >,
    /// Is told who drives a seat, at creation and on each change. Optional.
    pub set_seat_info: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            seat: p3_seat,
            controller: p3_controller,
            mandate: p3_value,
        ) -> p3_status,
    >,
    /// Gives a seat a new built-in bot, at a position in P3_OPPONENTS; `options` may be absent. Optional.
    pub create_bot: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            seat: p3_seat,
            level: u32,
            options: p3_value,
        ) -> p3_status,
    >,
    /// Hands the seat's new bot its match data, or null. Optional.
    pub init_bot: Option<
        unsafe extern "C" fn(state: *mut c_void, seat: p3_seat, match_data: p3_value) -> p3_status,
    >,
    /// Writes the intents of the seat's bot into an array that is already open. If NULL, bots idle.
    pub think_bot: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            seat: p3_seat,
            observation: p3_value,
            intents: *mut p3_writer,
        ) -> p3_status,
    >,
    /// Adopts the result with which the host ends the match early. Optional.
    pub end: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            standings: *const p3_standing,
            count: usize,
        ) -> p3_status,
    >,
    /// Takes a team that concedes out of play. If NULL, no team can.
    pub forfeit: Option<unsafe extern "C" fn(state: *mut c_void, team: u32) -> p3_status>,
    /// Makes a copy of the state that shares nothing with it. Required for persistent matches.
    pub clone:
        Option<unsafe extern "C" fn(state: *mut c_void, copy: *mut *mut c_void) -> p3_status>,
    /// Writes the whole battlefield. Required for omniscient observers.
    pub observer_view:
        Option<unsafe extern "C" fn(state: *mut c_void, out: *mut p3_writer) -> p3_status>,
    /// Writes at most 1 MiB of the state without fog, for the game's developer. Optional.
    pub debug_view:
        Option<unsafe extern "C" fn(state: *mut c_void, out: *mut p3_writer) -> p3_status>,
    /// Writes this match's signal limits, at most the manifest's, or null to turn signals off. Optional.
    pub signal_limits:
        Option<unsafe extern "C" fn(state: *mut c_void, out: *mut p3_writer) -> p3_status>,
    /// Optional.
    pub metrics: p3_metrics,
    /// Lists the seats that the game waits for, and sets `*count`, which starts at 0. `capacity` is the
    /// number of seats in the manifest. The host steps the game whenever there are none. Required if the
    /// manifest has control.turns.
    pub to_move: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            seats: *mut p3_seat,
            capacity: usize,
            count: *mut usize,
        ) -> p3_status,
    >,
    /// Writes the move of a seat that has lost its own, into an array of intents that is already open. If
    /// there is none, or this is NULL, its team forfeits.
    pub default_move: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            seat: p3_seat,
            intents: *mut p3_writer,
        ) -> p3_status,
    >,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag, pointer or optional
// callback.
unsafe impl SizedStruct for p3_game {}

impl p3_game {
    pub(crate) fn check(&self, manifest: &Manifest) -> Result {
        required(self.tick, "game->tick")?;
        required(self.step, "game->step")?;
        required(self.outcome, "game->outcome")?;
        required(self.observe, "game->observe")?;
        required(self.apply, "game->apply")?;
        if manifest.control.turns.is_some() {
            required(self.to_move, "game->to_move")?;
        }
        if manifest.match_data.is_some() {
            required(self.match_data, "game->match_data")?;
        }
        Ok(())
    }
}
