//! The game's callbacks, as the core's `Game`.

use std::ffi::c_void;

use p3::data::{Value, Writer};
use p3::host::{
    Applied, Game, GameError, GameResult, Independent, IntentContext, IntentRow, Outcome, Seat,
    SeatInfo, Setup, Standing,
};

use crate::boundary::c_text;
use crate::error::{P3_OK, p3_status};
use crate::game::{
    CONTROLLERS, OUTCOMES, SOURCES, p3_game, p3_intent, p3_observe, p3_setup, p3_standing,
};
use crate::writer::lend;

/// One match's state.
pub(crate) struct CGame {
    calls: p3_game,
    pub state: *mut c_void,
}

// SAFETY: the header lets any thread use a match, and the core moves a state to a worker only if
// the game has declared itself independent.
unsafe impl Send for CGame {}

fn returned(name: &str, status: p3_status) -> GameResult {
    if status == P3_OK {
        Ok(())
    } else {
        Err(GameError(format!("the {name} callback returned {status}")))
    }
}

fn is_null<T>(name: &str) -> GameResult<T> {
    Err(GameError(format!("the {name} callback is NULL")))
}

/// Calls a callback with the state, if the game has it.
macro_rules! call {
    ($game:ident.$($name:ident).+($($argument:expr),*)) => {
        // SAFETY: the header's rules.
        $game.calls.$($name).+.map(|callback| unsafe { callback($game.state, $($argument),*) })
    };
}

/// As `call!`, for one that returns a status. Without the callback, the result is `$otherwise`.
macro_rules! call_or {
    ($otherwise:expr, $game:ident.$($name:ident).+($($argument:expr),*)) => {
        match call!($game.$($name).+($($argument),*)) {
            Some(status) => returned(stringify!($($name).+), status),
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
    write(out).map(|()| out.end())
}

fn default_json(out: &mut Writer, json: &str) -> GameResult {
    out.json(json);
    Ok(())
}

impl CGame {
    pub fn create(calls: p3_game, setup: Setup<'_>) -> GameResult<Self> {
        let (teams, mut state) = (positions(setup.teams), calls.user);
        let (alliances, options) = (setup.alliances.into(), setup.options.into());
        let setup = p3_setup {
            seed: setup.seed,
            teams: teams.as_ptr(),
            team_count: teams.len(),
            alliances,
            options,
        };
        // SAFETY: the header's rules.
        let status = calls.create.map_or(P3_OK, |create| unsafe {
            create(calls.user, &setup, &mut state)
        });
        returned("create", status)?;
        Ok(Self { calls, state })
    }

    /// A game beside any other, which needs a state of its own.
    pub fn create_another(calls: p3_game, setup: Setup<'_>) -> GameResult<Self> {
        calls
            .create
            .map_or_else(|| is_null("create"), |_| Self::create(calls, setup))
    }
}

impl Drop for CGame {
    fn drop(&mut self) {
        call!(self.destroy());
    }
}

impl Game for CGame {
    fn tick(&mut self) -> GameResult<u64> {
        call!(self.tick()).map_or_else(|| is_null("tick"), Ok)
    }

    fn step(&mut self) -> GameResult {
        call_or!(is_null("step"), self.step())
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
        call_or!(is_null("observe"), self.observe(&request, lend(out)))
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
        let (roles, source) = (positions(context.owner_roles), SOURCES.to_c(context.source));
        let intent = p3_intent {
            seat: seat.into(),
            source,
            value: intent.into(),
            owner_roles: roles.as_ptr(),
            owner_role_count: roles.len(),
        };
        let Some(refusal) = call!(self.apply(&intent)).filter(|refusal| !refusal.is_null()) else {
            return Ok(Applied::Accepted);
        };
        // SAFETY: the header's rules.
        let code = unsafe { c_text(refusal, "the refusal") }
            .map_err(|error| GameError(error.into_message()))?;
        Ok(Applied::Refused(code.into()))
    }

    fn view(&mut self, team: usize, snapshot: bool, out: &mut Writer) -> GameResult {
        call_or!(is_null("view"), self.view(team as u32, snapshot, lend(out)))
    }

    fn report(&mut self, team: usize, out: &mut Writer) -> GameResult {
        call_or!(is_null("report"), self.report(team as u32, lend(out)))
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
            is_null("match_data"),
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
        let convert = |given: &Standing| p3_standing {
            team: given.team as u32,
            outcome: OUTCOMES.to_c(given.outcome),
            rank: given.rank,
        };
        let standings: Vec<p3_standing> = standings.iter().map(convert).collect();
        call_or!(Ok(()), self.end(standings.as_ptr(), standings.len()))
    }

    fn can_forfeit(&mut self) -> bool {
        self.calls.forfeit.is_some()
    }

    fn forfeit(&mut self, team: usize) -> GameResult {
        call_or!(is_null("forfeit"), self.forfeit(team as u32))
    }

    fn observer_view(&mut self, out: &mut Writer) -> GameResult {
        call_or!(is_null("observer_view"), self.observer_view(lend(out)))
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
        call_or!(is_null("clone"), self.clone(&mut state))?;
        Ok(Self {
            calls: self.calls,
            state,
        })
    }

    fn spawn(&mut self, setup: Setup<'_>) -> GameResult<Self> {
        Self::create_another(self.calls, setup)
    }

    fn independent(&self) -> Option<Independent<Self>> {
        self.calls.independent.then(Independent::default)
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
        call_or!(is_null("metrics.finish"), self.metrics.finish(lend(out)))
    }

    fn metric_rows(&mut self, match_id: &str, out: &mut Writer) -> GameResult {
        call_or!(
            default_json(out, "{}"),
            self.metrics.rows(match_id.into(), lend(out))
        )
    }
}
