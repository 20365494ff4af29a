//! The one function through which `bridge.ts` presents a game, as the core's `Game`.

use std::fmt::Write;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{FnArgs, FromNapiValue, Function, FunctionRef, Uint8Array, Unknown};
use playerthree::data::{Emit, Value, Writer};
use playerthree::host::{
    Applied, Game, GameError, GameResult, IntentContext, IntentRow, Outcome, Seat, SeatInfo, Setup,
    Standing, Word,
};
use playerthree::manifest::Manifest;
use playerthree::object;

use crate::decode;
use crate::failure::to_json;

/// The hook's name, a team and a role by position, a number, and JSON text.
type Arguments = FnArgs<(&'static str, u32, u32, f64, Option<String>)>;

pub type Bridge = FunctionRef<Arguments, Unknown<'static>>;

const NO_SEAT: Seat = Seat { team: 0, role: 0 };

/// Used only inside calls from JavaScript, on the thread of `env`.
pub struct JsGame {
    env: Env,
    bridge: Bridge,
    manifest: Arc<Manifest>,
}

pub fn whole(number: f64) -> Option<u64> {
    Some(number as u64).filter(|whole| *whole as f64 == number)
}

fn team_seat(team: usize) -> Seat {
    Seat { team, role: 0 }
}

impl JsGame {
    /// The bridge of a definition, which can only [`Game::spawn`].
    pub fn definition(env: Env, bridge: Bridge, manifest: &Arc<Manifest>) -> Self {
        Self {
            env,
            bridge,
            manifest: Arc::clone(manifest),
        }
    }

    pub fn bridge<'env>(
        &self,
        env: &'env Env,
    ) -> napi::Result<Function<'env, Arguments, Unknown<'static>>> {
        self.bridge.borrow_back(env)
    }

    fn call<R: FromNapiValue>(
        &self,
        hook: &'static str,
        seat: Seat,
        number: f64,
        json: Option<String>,
    ) -> GameResult<R> {
        let arguments = (hook, seat.team as u32, seat.role as u32, number, json).into();
        let result = self
            .bridge
            .borrow_back(&self.env)
            .and_then(|bridge| R::from_unknown(bridge.call(arguments)?));
        result.map_err(|error| {
            GameError(
                error
                    .reason
                    .strip_prefix("Error: ")
                    .unwrap_or(&error.reason)
                    .into(),
            )
        })
    }

    fn plain<R: FromNapiValue>(&self, hook: &'static str) -> GameResult<R> {
        self.call(hook, NO_SEAT, 0.0, None)
    }

    fn tell<R: FromNapiValue>(
        &self,
        hook: &'static str,
        seat: Seat,
        value: &impl Emit,
    ) -> GameResult<R> {
        self.call(hook, seat, 0.0, Some(to_json(value)))
    }

    fn write(
        &self,
        hook: &'static str,
        seat: Seat,
        number: f64,
        json: Option<String>,
        out: &mut Writer,
    ) -> GameResult {
        decode::write(&self.call::<Uint8Array>(hook, seat, number, json)?, out);
        Ok(())
    }

    fn sibling(&self, bridge: Bridge) -> Self {
        Self::definition(self.env, bridge, &self.manifest)
    }
}

impl Game for JsGame {
    fn tick(&mut self) -> GameResult<u64> {
        whole(self.plain("tick")?)
            .ok_or_else(|| GameError("tick must be a whole number from 0".into()))
    }

    fn step(&mut self) -> GameResult {
        self.plain("step")
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        let name: String = self.call("outcome", team_seat(team), 0.0, None)?;
        Outcome::named(&name).ok_or_else(|| {
            GameError(format!(
                "outcome gave {name:?}, not running, win, draw or loss"
            ))
        })
    }

    fn observe(
        &mut self,
        seat: Seat,
        since_tick: u64,
        detail: &[usize],
        out: &mut Writer,
    ) -> GameResult {
        self.write(
            "observe",
            seat,
            since_tick as f64,
            (!detail.is_empty()).then(|| format!("{detail:?}")),
            out,
        )
    }

    fn events(&mut self, seat: Seat, since_tick: u64, out: &mut Writer) -> GameResult {
        self.write("events", seat, since_tick as f64, None, out)
    }

    fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        IntentContext {
            source,
            owner_roles,
        }: IntentContext<'_>,
    ) -> GameResult<Applied> {
        let mut json = String::from("[");
        intent.write_json(&mut json);
        _ = write!(json, r#","{}",{owner_roles:?}]"#, source.as_str());
        Ok(self
            .call::<Option<String>>("apply", seat, 0.0, Some(json))?
            .map_or(Applied::Accepted, Applied::Refused))
    }

    fn view(&mut self, team: usize, snapshot: bool, out: &mut Writer) -> GameResult {
        self.write(
            "view",
            team_seat(team),
            u8::from(snapshot).into(),
            None,
            out,
        )
    }

    fn report(&mut self, team: usize, out: &mut Writer) -> GameResult {
        self.write("report", team_seat(team), 0.0, None, out)
    }

    fn create_bot(&mut self, seat: Seat, level: usize, options: Option<Value<'_>>) -> GameResult {
        self.call("createBot", seat, level as f64, options.map(Value::to_json))
    }

    fn init_bot(&mut self, seat: Seat, match_data: Value<'_>) -> GameResult {
        self.tell("initBot", seat, &match_data)
    }

    fn think_bot(
        &mut self,
        seat: Seat,
        observation: Value<'_>,
        intents: &mut Writer,
    ) -> GameResult {
        self.write("thinkBot", seat, 0.0, Some(observation.to_json()), intents)
    }

    fn match_data(&mut self, seat: Seat, out: &mut Writer) -> GameResult {
        self.write("matchData", seat, 0.0, None, out)
    }

    fn set_seat_info(&mut self, seat: Seat, info: SeatInfo<'_>) -> GameResult {
        self.tell(
            "setSeatInfo",
            seat,
            &object! { "controller" => info.controller, "mandate" => info.mandate },
        )
    }

    fn rank(&mut self, team: usize) -> GameResult<Option<u32>> {
        Ok(self
            .call::<Option<f64>>("rank", team_seat(team), 0.0, None)?
            .and_then(|rank| whole(rank)?.try_into().ok()))
    }

    fn end(&mut self, standings: &[Standing]) -> GameResult {
        self.tell(
            "end",
            NO_SEAT,
            &Standing::describe(standings, &self.manifest),
        )
    }

    fn can_forfeit(&mut self) -> bool {
        self.plain("canForfeit").unwrap_or(false)
    }

    fn forfeit(&mut self, team: usize) -> GameResult {
        self.call("forfeit", team_seat(team), 0.0, None)
    }

    fn observer_view(&mut self, out: &mut Writer) -> GameResult {
        self.write("observerView", NO_SEAT, 0.0, None, out)
    }

    fn debug_view(&mut self, out: &mut Writer) -> GameResult {
        self.write("debugView", NO_SEAT, 0.0, None, out)
    }

    fn signal_limits(&mut self, declared: Value<'_>, out: &mut Writer) -> GameResult {
        self.write("signalLimits", NO_SEAT, 0.0, Some(declared.to_json()), out)
    }

    fn duplicate(&mut self) -> GameResult<Self> {
        Ok(self.sibling(self.plain("clone")?))
    }

    fn spawn(
        &mut self,
        Setup {
            seed,
            teams,
            alliances,
            options,
        }: Setup<'_>,
    ) -> GameResult<Self> {
        let teams: Vec<&String> = teams
            .iter()
            .map(|team| &self.manifest.teams[*team])
            .collect();
        let setup = object! { "seed" => seed, "teams" => teams, "alliances" => alliances, "options" => options };
        Ok(self.sibling(self.tell("spawn", NO_SEAT, &setup)?))
    }

    fn start_metrics(&mut self, sample_every_ticks: Option<u64>) -> GameResult<bool> {
        self.tell(
            "startMetrics",
            NO_SEAT,
            &object! { "sampleEveryTicks" => sample_every_ticks },
        )
    }

    fn collect_metrics(&mut self) -> GameResult {
        self.plain("collectMetrics")
    }

    fn record_intent(&mut self, IntentRow { seat, source, code }: IntentRow<'_>) -> GameResult {
        self.tell(
            "recordIntent",
            seat,
            &object! { "source" => source, "accepted" => code == "ok", "code" => code },
        )
    }

    fn finish_metrics(&mut self, out: &mut Writer) -> GameResult {
        self.write("finishMetrics", NO_SEAT, 0.0, None, out)
    }

    fn metric_rows(&mut self, match_id: &str, out: &mut Writer) -> GameResult {
        self.write("metricRows", NO_SEAT, 0.0, Some(to_json(&match_id)), out)
    }
}
