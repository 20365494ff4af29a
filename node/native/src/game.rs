//! The functions of `bridge.ts`, as the core's `Game`.

use napi::Env;
use napi::bindgen_prelude::{FnArgs, FromNapiValue, FunctionRef, JsValuesTupleIntoVec, Uint8Array};
use napi_derive::napi;
use playerthree::data::{Value, Writer};
use playerthree::host::{Applied, Game, GameError, GameResult, Outcome, Seat, SeatInfo, Setup, Source};
use serde_json::json;

use crate::decode;

type Callback<Arguments, Returned> = FunctionRef<FnArgs<Arguments>, Returned>;

/// Teams, roles, levels and sections go by position in the manifest.
#[napi(object, object_to_js = false)]
pub struct Bridge {
    pub create: Callback<(f64, Vec<u32>, Option<String>), ()>,
    pub tick: FunctionRef<(), f64>,
    pub step: FunctionRef<(), ()>,
    pub outcome: Callback<(u32,), String>,
    pub rank: Callback<(u32,), Option<f64>>,
    pub observe: Callback<(u32, u32, f64, Vec<u32>), Uint8Array>,
    pub match_data: Callback<(u32, u32), Uint8Array>,
    pub apply: Callback<(u32, u32, String, &'static str), Option<String>>,
    pub view: Callback<(u32,), Uint8Array>,
    pub report: Callback<(u32,), Uint8Array>,
    pub set_seat_info: Callback<(u32, u32, String, String), ()>,
    pub create_bot: Callback<(u32, u32, u32), ()>,
    pub init_bot: Callback<(u32, u32, String), ()>,
    pub think_bot: Callback<(u32, u32, String), Uint8Array>,
}

/// Used only inside calls from JavaScript, on the thread of `env`.
pub struct JsGame {
    env: Env,
    bridge: Bridge,
}

fn positions(positions: &[usize]) -> Vec<u32> {
    positions.iter().map(|position| *position as u32).collect()
}

fn whole(number: f64) -> Option<u64> {
    Some(number as u64).filter(|whole| *whole as f64 == number)
}

impl JsGame {
    pub fn create(env: Env, bridge: Bridge, setup: Setup<'_>) -> GameResult<Self> {
        let game = Self { env, bridge };
        let arguments = (setup.seed as f64, positions(setup.teams), setup.options.map(Value::to_json));
        game.call(&game.bridge.create, arguments.into())?;
        Ok(game)
    }

    fn call<A: JsValuesTupleIntoVec, R: FromNapiValue>(
        &self,
        function: &FunctionRef<A, R>,
        arguments: A,
    ) -> GameResult<R> {
        function
            .borrow_back(&self.env)
            .and_then(|function| function.call(arguments))
            .map_err(|error| GameError(error.reason.clone()))
    }

    fn write<A: JsValuesTupleIntoVec>(
        &self,
        function: &FunctionRef<A, Uint8Array>,
        arguments: A,
        out: &mut Writer,
    ) -> GameResult {
        decode::write(&self.call(function, arguments)?, out);
        Ok(())
    }
}

impl Game for JsGame {
    fn tick(&mut self) -> GameResult<u64> {
        whole(self.call(&self.bridge.tick, ())?)
            .ok_or_else(|| GameError("tick must be a whole number from 0".into()))
    }

    fn step(&mut self) -> GameResult {
        self.call(&self.bridge.step, ())
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        let name = self.call(&self.bridge.outcome, (team as u32,).into())?;
        serde_json::from_value(name.into()).map_err(|error| GameError(format!("outcome: {error}")))
    }

    fn rank(&mut self, team: usize) -> GameResult<Option<u32>> {
        Ok(self.call(&self.bridge.rank, (team as u32,).into())?.and_then(|rank| whole(rank)?.try_into().ok()))
    }

    fn observe(
        &mut self,
        Seat { team, role }: Seat,
        since_tick: u64,
        detail: &[usize],
        out: &mut Writer,
    ) -> GameResult {
        self.write(
            &self.bridge.observe,
            (team as u32, role as u32, since_tick as f64, positions(detail)).into(),
            out,
        )
    }

    fn match_data(&mut self, Seat { team, role }: Seat, out: &mut Writer) -> GameResult {
        self.write(&self.bridge.match_data, (team as u32, role as u32).into(), out)
    }

    fn apply(&mut self, Seat { team, role }: Seat, intent: Value<'_>, source: Source) -> GameResult<Applied> {
        let refusal = self
            .call(&self.bridge.apply, (team as u32, role as u32, intent.to_json(), source.as_str()).into())?;
        Ok(refusal.map_or(Applied::Accepted, Applied::Refused))
    }

    fn view(&mut self, team: usize, out: &mut Writer) -> GameResult {
        self.write(&self.bridge.view, (team as u32,).into(), out)
    }

    fn report(&mut self, team: usize, out: &mut Writer) -> GameResult {
        self.write(&self.bridge.report, (team as u32,).into(), out)
    }

    fn set_seat_info(&mut self, Seat { team, role }: Seat, info: SeatInfo<'_>) -> GameResult {
        let arguments =
            (team as u32, role as u32, json!(info.controller).to_string(), info.mandate.to_json());
        self.call(&self.bridge.set_seat_info, arguments.into())
    }

    fn create_bot(&mut self, Seat { team, role }: Seat, level: usize) -> GameResult {
        self.call(&self.bridge.create_bot, (team as u32, role as u32, level as u32).into())
    }

    fn init_bot(&mut self, Seat { team, role }: Seat, match_data: Value<'_>) -> GameResult {
        self.call(&self.bridge.init_bot, (team as u32, role as u32, match_data.to_json()).into())
    }

    fn think_bot(
        &mut self,
        Seat { team, role }: Seat,
        observation: Value<'_>,
        intents: &mut Writer,
    ) -> GameResult {
        self.write(&self.bridge.think_bot, (team as u32, role as u32, observation.to_json()).into(), intents)
    }
}
