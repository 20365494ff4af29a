//! The game's callbacks, as the core's `Game`.

use std::ffi::c_void;

use p3::data::{Value, Writer};
use p3::host::{
    Applied, Game, GameError, GameResult, IntentContext, IntentRow, Outcome, Seat, SeatInfo, Setup,
    Standing,
};
use p3::manifest::Manifest;

use crate::abi::boundary::{Result, c_text};
use crate::abi::error::{P3_OK, p3_status};
use crate::abi::sized::read_sized;
use crate::abi::writer::lend;
use crate::game::interface::{
    CONTROLLERS, OUTCOMES, SOURCES, p3_game, p3_intent, p3_observe, p3_seat, p3_setup, p3_standing,
};

/// A game's callbacks. Only `read` makes one, so holding one shows that they are safe to call.
#[derive(Clone, Copy)]
pub(crate) struct GameCallbacks {
    calls: p3_game,
    /// How many seats the manifest has.
    seats: usize,
}

impl GameCallbacks {
    /// Copies the game's struct, and checks that it has the required callbacks.
    ///
    /// # Safety
    /// `game` is NULL or has as many bytes as its `struct_size` says. Its callbacks do what the header
    /// asks of them, and they and `user` stay valid while the result or a game made from it exists.
    pub unsafe fn read(game: *const p3_game, manifest: &Manifest) -> Result<Self> {
        // SAFETY: `game` is NULL or has as many bytes as its `struct_size` says.
        let game = unsafe { read_sized(game, "game") }?;
        game.check(manifest)?;
        Ok(Self {
            calls: game,
            seats: manifest.teams.len() * manifest.roles.len(),
        })
    }

    /// Whether the game has declared that its states share nothing.
    pub fn is_independent(&self) -> bool {
        self.calls.independent
    }
}

/// One running game: its callbacks, and the state that they receive.
pub(crate) struct CGame {
    calls: p3_game,
    seats: usize,
    /// From the game's `create` or `clone`, or else its `user`. It is valid until `destroy`.
    state: *mut c_void,
    /// Whether dropping it calls `destroy`.
    owns_state: bool,
}

// SAFETY: the header lets any thread use a match, and the core moves a state to a worker only if
// the game has declared itself independent.
unsafe impl Send for CGame {}

fn check_status(name: &str, status: p3_status) -> GameResult {
    if status == P3_OK {
        Ok(())
    } else {
        Err(GameError(format!("the {name} callback returned {status}")))
    }
}

/// The error for a callback that is needed but NULL.
fn missing<T>(name: &str) -> GameResult<T> {
    Err(GameError(format!("the {name} callback is NULL")))
}

/// Calls a callback with the state, and gives `None` if the callback is NULL.
macro_rules! call {
    ($game:ident.$($name:ident).+($($argument:expr),*)) => {
        // SAFETY: the callback is from a `GameCallbacks`, and the state has not been destroyed.
        // Each pointer among the arguments is to a value that outlives the call.
        $game.calls.$($name).+.map(|callback| unsafe { callback($game.state, $($argument),*) })
    };
}

/// As `call!`, for a callback that returns a status. If it is NULL, the result is `$otherwise`.
macro_rules! call_or {
    ($otherwise:expr, $game:ident.$($name:ident).+($($argument:expr),*)) => {
        match call!($game.$($name).+($($argument),*)) {
            Some(status) => check_status(stringify!($($name).+), status),
            None => $otherwise,
        }
    };
}

fn positions(positions: &[usize]) -> Vec<u32> {
    positions.iter().map(|position| *position as u32).collect()
}

/// Lets `write` add items to an array.
fn array(out: &mut Writer, write: impl FnOnce(&mut Writer) -> GameResult) -> GameResult {
    out.begin_array();
    write(out)?;
    out.end();
    Ok(())
}

fn default_json(out: &mut Writer, json: &str) -> GameResult {
    out.json(json);
    Ok(())
}

impl CGame {
    /// Makes a game. Without a `create` callback, its state is the game's `user`.
    pub fn create(callbacks: GameCallbacks, setup: Setup<'_>) -> GameResult<Self> {
        let GameCallbacks { calls, seats } = callbacks;
        let teams = positions(setup.teams);
        let setup = p3_setup {
            seed: setup.seed,
            teams: teams.as_ptr(),
            team_count: teams.len(),
            alliances: setup.alliances.into(),
            options: setup.options.into(),
        };
        let mut state = calls.user;
        if let Some(create) = calls.create {
            // SAFETY: the callback and `user` are from a `GameCallbacks`, and `teams` outlives the
            // call.
            let status = unsafe { create(calls.user, &setup, &mut state) };
            check_status("create", status)?;
        }
        Ok(Self {
            calls,
            seats,
            state,
            owns_state: true,
        })
    }

    /// Makes a game that runs beside others, as for practice or playback. It cannot share `user` as
    /// its state, so the `create` callback is required.
    pub fn create_another(callbacks: GameCallbacks, setup: Setup<'_>) -> GameResult<Self> {
        if callbacks.calls.create.is_none() {
            return missing("create");
        }
        Self::create(callbacks, setup)
    }

    /// For a state that the game has made itself. It stays the game's until [`Self::take_over`].
    ///
    /// # Safety
    /// `state` is one that the callbacks take, and stays valid until it is destroyed.
    pub unsafe fn borrowing(callbacks: GameCallbacks, state: *mut c_void) -> Self {
        let GameCallbacks { calls, seats } = callbacks;
        Self {
            calls,
            seats,
            state,
            owns_state: false,
        }
    }

    pub fn take_over(&mut self) {
        self.owns_state = true;
    }

    pub fn state(&self) -> *mut c_void {
        self.state
    }
}

impl Drop for CGame {
    fn drop(&mut self) {
        if self.owns_state {
            call!(self.destroy());
        }
    }
}

impl Game for CGame {
    fn tick(&mut self) -> GameResult<u64> {
        match call!(self.tick()) {
            Some(tick) => Ok(tick),
            None => missing("tick"),
        }
    }

    fn step(&mut self) -> GameResult {
        call_or!(missing("step"), self.step())
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        OUTCOMES
            .read(call!(self.outcome(team as u32)).unwrap_or_default())
            .map_err(|error| GameError(error.into_message()))
    }

    fn observe(
        &mut self,
        seat: Seat,
        since_tick: u64,
        detail: &[usize],
        out: &mut Writer,
    ) -> GameResult {
        let detail = positions(detail);
        let request = p3_observe {
            seat: seat.into(),
            since_tick,
            detail: detail.as_ptr(),
            detail_count: detail.len(),
        };
        call_or!(missing("observe"), self.observe(&request, lend(out)))
    }

    fn events(&mut self, seat: Seat, since_tick: u64, out: &mut Writer) -> GameResult {
        array(out, |out| {
            call_or!(Ok(()), self.events(seat.into(), since_tick, lend(out)))
        })
    }

    fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        context: IntentContext<'_>,
    ) -> GameResult<Applied> {
        let roles = positions(context.owner_roles);
        let intent = p3_intent {
            seat: seat.into(),
            source: SOURCES.to_c(context.source),
            value: intent.into(),
            owner_roles: roles.as_ptr(),
            owner_role_count: roles.len(),
        };
        let Some(refusal) = call!(self.apply(&intent)).filter(|refusal| !refusal.is_null()) else {
            return Ok(Applied::Accepted);
        };
        // SAFETY: the header asks `apply` for a string that ends in a NUL and outlives the
        // callback.
        let code = unsafe { c_text(refusal, "the refusal") }
            .map_err(|error| GameError(error.into_message()))?;
        Ok(Applied::Refused(code.into()))
    }

    fn view(&mut self, team: usize, snapshot: bool, out: &mut Writer) -> GameResult {
        call_or!(missing("view"), self.view(team as u32, snapshot, lend(out)))
    }

    fn report(&mut self, team: usize, out: &mut Writer) -> GameResult {
        call_or!(missing("report"), self.report(team as u32, lend(out)))
    }

    fn to_move(&mut self) -> GameResult<Vec<Seat>> {
        let mut seats = vec![p3_seat { team: 0, role: 0 }; self.seats];
        let mut count = 0;
        call_or!(
            missing("to_move"),
            self.to_move(seats.as_mut_ptr(), seats.len(), &mut count)
        )?;
        let listed = seats.get(..count).ok_or_else(|| {
            GameError(format!(
                "the to_move callback gave {count} seats, and the manifest has {}",
                self.seats
            ))
        })?;
        Ok(listed.iter().map(|seat| Seat::from(*seat)).collect())
    }

    fn default_move(&mut self, seat: Seat, intents: &mut Writer) -> GameResult {
        array(intents, |intents| {
            call_or!(Ok(()), self.default_move(seat.into(), lend(intents)))
        })
    }

    fn create_bot(&mut self, seat: Seat, level: usize, options: Option<Value<'_>>) -> GameResult {
        call_or!(
            Ok(()),
            self.create_bot(seat.into(), level as u32, options.into())
        )
    }

    fn init_bot(&mut self, seat: Seat, match_data: Value<'_>) -> GameResult {
        call_or!(Ok(()), self.init_bot(seat.into(), match_data.into()))
    }

    fn think_bot(
        &mut self,
        seat: Seat,
        observation: Value<'_>,
        intents: &mut Writer,
    ) -> GameResult {
        array(intents, |intents| {
            call_or!(
                Ok(()),
                self.think_bot(seat.into(), observation.into(), lend(intents))
            )
        })
    }

    fn match_data(&mut self, seat: Seat, out: &mut Writer) -> GameResult {
        call_or!(
            missing("match_data"),
            self.match_data(seat.into(), lend(out))
        )
    }

    fn set_seat_info(&mut self, seat: Seat, info: SeatInfo<'_>) -> GameResult {
        call_or!(
            Ok(()),
            self.set_seat_info(
                seat.into(),
                CONTROLLERS.to_c(info.controller),
                info.mandate.into()
            )
        )
    }

    fn rank(&mut self, team: usize) -> GameResult<Option<u32>> {
        Ok(call!(self.rank(team as u32)))
    }

    fn end(&mut self, standings: &[Standing]) -> GameResult {
        let standings: Vec<p3_standing> = standings.iter().map(p3_standing::from).collect();
        call_or!(Ok(()), self.end(standings.as_ptr(), standings.len()))
    }

    fn can_forfeit(&mut self) -> bool {
        self.calls.forfeit.is_some()
    }

    fn forfeit(&mut self, team: usize) -> GameResult {
        call_or!(missing("forfeit"), self.forfeit(team as u32))
    }

    fn observer_view(&mut self, out: &mut Writer) -> GameResult {
        call_or!(missing("observer_view"), self.observer_view(lend(out)))
    }

    fn debug_view(&mut self, out: &mut Writer) -> GameResult {
        call_or!(default_json(out, "null"), self.debug_view(lend(out)))
    }

    fn signal_limits(&mut self, declared: Value<'_>, out: &mut Writer) -> GameResult {
        call_or!(
            default_json(out, &declared.to_json()),
            self.signal_limits(lend(out))
        )
    }

    fn duplicate(&mut self) -> GameResult<Self> {
        let mut state = std::ptr::null_mut();
        call_or!(missing("clone"), self.clone(&mut state))?;
        Ok(Self {
            calls: self.calls,
            seats: self.seats,
            state,
            owns_state: true,
        })
    }

    fn spawn(&mut self, setup: Setup<'_>) -> GameResult<Self> {
        Self::create_another(
            GameCallbacks {
                calls: self.calls,
                seats: self.seats,
            },
            setup,
        )
    }

    fn start_metrics(&mut self, sample_every_ticks: Option<u64>) -> GameResult<bool> {
        let has_recorder = self.calls.metrics.finish.is_some();
        if has_recorder {
            call_or!(Ok(()), self.metrics.start(sample_every_ticks.unwrap_or(0)))?;
        }
        Ok(has_recorder)
    }

    fn collect_metrics(&mut self) -> GameResult {
        call_or!(Ok(()), self.metrics.collect())
    }

    fn record_intent(&mut self, row: IntentRow<'_>) -> GameResult {
        call_or!(
            Ok(()),
            self.metrics
                .intent(row.seat.into(), row.source.into(), row.code.into())
        )
    }

    fn finish_metrics(&mut self, out: &mut Writer) -> GameResult {
        call_or!(missing("metrics.finish"), self.metrics.finish(lend(out)))
    }

    fn metric_rows(&mut self, match_id: &str, out: &mut Writer) -> GameResult {
        call_or!(
            default_json(out, "{}"),
            self.metrics.rows(match_id.into(), lend(out))
        )
    }
}
