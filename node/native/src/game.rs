//! Implements the core's `Game` by calling the game's JavaScript, through `game/bindings.ts`.

use std::fmt::Write;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{FnArgs, FromNapiValue, FunctionRef, ToNapiValue, Unknown};
use napi_derive::napi;
use playerthree::data::{Emit, Serde, Value, Writer};
use playerthree::host::{
    Applied, Game, GameError, GameResult, IntentContext, IntentRow, Outcome, RecordedValue,
    ResumedBot, Seat, SeatInfo, Setup, Standing, Standings, Word,
};
use playerthree::manifest::Manifest;
use playerthree::{object, wire};
use serde_json::json;

use crate::arguments::whole_number;
use crate::decode;
use crate::hooks::Hook;
use crate::json::to_json;

/// Runs one hook of a game. It takes the hook's position in `HOOKS`, a team and a role by theirs in the
/// manifest, and a number and JSON text whose meanings depend on the hook.
#[napi]
pub type GameCallback = FunctionRef<FnArgs<(u32, u32, u32, f64, Option<String>)>, Unknown<'static>>;

/// Passed to the hooks that take no seat.
const NO_SEAT: Seat = Seat { team: 0, role: 0 };

/// Used only inside calls from JavaScript, on the thread of `env`.
pub struct JsGame {
    env: Env,
    callback: GameCallback,
    manifest: Arc<Manifest>,
}

/// Passed to the hooks that take only a team.
fn team_seat(team: usize) -> Seat {
    Seat { team, role: 0 }
}

impl JsGame {
    /// Given a definition's callback, the result can only [`Game::spawn`] games.
    pub fn new(env: Env, callback: GameCallback, manifest: &Arc<Manifest>) -> Self {
        Self {
            env,
            callback,
            manifest: Arc::clone(manifest),
        }
    }

    pub fn callback<'env>(&self, env: &'env Env) -> napi::Result<Unknown<'env>> {
        self.callback.borrow_back(env)?.into_unknown(env)
    }

    fn call<R: FromNapiValue>(
        &self,
        hook: Hook,
        seat: Seat,
        number: f64,
        json: Option<String>,
    ) -> GameResult<R> {
        let arguments = (
            hook as u32,
            seat.team as u32,
            seat.role as u32,
            number,
            json,
        )
            .into();
        let result = self
            .callback
            .borrow_back(&self.env)
            .and_then(|callback| R::from_unknown(callback.call(arguments)?));
        result.map_err(|error| {
            // napi has turned the thrown error into a string, which begins with its class's name.
            let message = error
                .reason
                .strip_prefix("Error: ")
                .unwrap_or(&error.reason);
            GameError(message.into())
        })
    }

    fn call_without_arguments<R: FromNapiValue>(&self, hook: Hook) -> GameResult<R> {
        self.call(hook, NO_SEAT, 0.0, None)
    }

    fn call_with_json<R: FromNapiValue>(
        &self,
        hook: Hook,
        seat: Seat,
        value: &impl Emit,
    ) -> GameResult<R> {
        self.call(hook, seat, 0.0, Some(to_json(value)))
    }

    /// Calls a hook that returns an encoded value, and writes that to `out`.
    fn call_into(
        &self,
        hook: Hook,
        seat: Seat,
        number: f64,
        json: Option<String>,
        out: &mut Writer,
    ) -> GameResult {
        decode::write(self.call::<&[u8]>(hook, seat, number, json)?, out);
        Ok(())
    }

    fn encoded_observation(
        &self,
        seat: Seat,
        since_tick: u64,
        detail: &[usize],
    ) -> GameResult<&[u8]> {
        let detail = (!detail.is_empty()).then(|| json!(detail).to_string());
        self.call(Hook::Observe, seat, since_tick as f64, detail)
    }

    /// Another game of the same manifest.
    fn with_callback(&self, callback: GameCallback) -> Self {
        Self::new(self.env, callback, &self.manifest)
    }
}

impl Game for JsGame {
    fn tick(&mut self) -> GameResult<u64> {
        whole_number(self.call_without_arguments(Hook::Tick)?)
            .ok_or_else(|| GameError("tick must be a whole number from 0".into()))
    }

    fn step(&mut self) -> GameResult {
        self.call_without_arguments(Hook::Step)
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        let name: String = self.call(Hook::Outcome, team_seat(team), 0.0, None)?;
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
        decode::write(self.encoded_observation(seat, since_tick, detail)?, out);
        Ok(())
    }

    fn record_observation(
        &mut self,
        seat: Seat,
        since_tick: u64,
        detail: &[usize],
    ) -> GameResult<Option<RecordedValue>> {
        let encoded = self.encoded_observation(seat, since_tick, detail)?.to_vec();
        Ok(Some(Box::new(move |out| decode::write(&encoded, out))))
    }

    fn events(&mut self, seat: Seat, since_tick: u64, out: &mut Writer) -> GameResult {
        self.call_into(Hook::Events, seat, since_tick as f64, None, out)
    }

    fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        context: IntentContext<'_>,
    ) -> GameResult<Applied> {
        let mut json = String::from("[");
        intent.write_json(&mut json);
        let source = context.source.as_str();
        _ = write!(json, r#","{source}",{}]"#, json!(context.owner_roles));
        let refusal: Option<String> = self.call(Hook::Apply, seat, 0.0, Some(json))?;
        Ok(refusal.map_or(Applied::Accepted, Applied::Refused))
    }

    fn view(&mut self, team: usize, snapshot: bool, out: &mut Writer) -> GameResult {
        self.call_into(
            Hook::View,
            team_seat(team),
            u8::from(snapshot).into(),
            None,
            out,
        )
    }

    fn report(&mut self, team: usize, out: &mut Writer) -> GameResult {
        self.call_into(Hook::Report, team_seat(team), 0.0, None, out)
    }

    fn to_move(&mut self) -> GameResult<Vec<Seat>> {
        let encoded: &[u8] = self.call_without_arguments(Hook::ToMove)?;
        let listed =
            decode::tape(encoded).map_err(|fault| GameError(format!("toMove: {fault}")))?;
        wire::seats_to_move(&self.manifest, listed.root()).map_err(|error| GameError(error.message))
    }

    fn default_move(&mut self, seat: Seat, intents: &mut Writer) -> GameResult {
        self.call_into(Hook::DefaultMove, seat, 0.0, None, intents)
    }

    fn create_bot(&mut self, seat: Seat, level: usize, options: Option<Value<'_>>) -> GameResult {
        self.call(
            Hook::CreateBot,
            seat,
            level as f64,
            options.map(Value::to_json),
        )
    }

    fn init_bot(&mut self, seat: Seat, match_data: Value<'_>) -> GameResult {
        self.call_with_json(Hook::InitBot, seat, &match_data)
    }

    fn think_bot(
        &mut self,
        seat: Seat,
        observation: Value<'_>,
        intents: &mut Writer,
    ) -> GameResult {
        self.call_into(
            Hook::ThinkBot,
            seat,
            0.0,
            Some(observation.to_json()),
            intents,
        )
    }

    fn save_bot(&mut self, seat: Seat, out: &mut Writer) -> GameResult {
        self.call_into(Hook::SaveBot, seat, 0.0, None, out)
    }

    /// A JavaScript game's bots are objects beside it, so they are made again.
    fn resume_bot(&mut self, seat: Seat, bot: ResumedBot<'_>) -> GameResult {
        self.create_bot(seat, bot.level, bot.options)?;
        self.init_bot(seat, bot.match_data)?;
        self.call_with_json(Hook::RestoreBot, seat, &bot.state)
    }

    fn match_data(&mut self, seat: Seat, out: &mut Writer) -> GameResult {
        self.call_into(Hook::MatchData, seat, 0.0, None, out)
    }

    fn set_seat_info(&mut self, seat: Seat, info: SeatInfo<'_>) -> GameResult {
        self.call_with_json(
            Hook::SetSeatInfo,
            seat,
            &object! { "controller" => info.controller, "mandate" => info.mandate },
        )
    }

    fn rank(&mut self, team: usize) -> GameResult<Option<u32>> {
        let rank: Option<f64> = self.call(Hook::Rank, team_seat(team), 0.0, None)?;
        Ok(rank
            .and_then(whole_number)
            .and_then(|rank| rank.try_into().ok()))
    }

    fn end(&mut self, standings: &[Standing]) -> GameResult {
        self.call_with_json(
            Hook::End,
            NO_SEAT,
            &Serde(Standings::new(&self.manifest, standings)),
        )
    }

    fn can_forfeit(&mut self) -> bool {
        self.call_without_arguments(Hook::CanForfeit)
            .unwrap_or(false)
    }

    fn forfeit(&mut self, team: usize) -> GameResult {
        self.call(Hook::Forfeit, team_seat(team), 0.0, None)
    }

    fn observer_view(&mut self, out: &mut Writer) -> GameResult {
        self.call_into(Hook::ObserverView, NO_SEAT, 0.0, None, out)
    }

    fn debug_view(&mut self, out: &mut Writer) -> GameResult {
        self.call_into(Hook::DebugView, NO_SEAT, 0.0, None, out)
    }

    fn signal_limits(&mut self, declared: Value<'_>, out: &mut Writer) -> GameResult {
        self.call_into(
            Hook::SignalLimits,
            NO_SEAT,
            0.0,
            Some(declared.to_json()),
            out,
        )
    }

    fn duplicate(&mut self) -> GameResult<Self> {
        Ok(self.with_callback(self.call_without_arguments(Hook::Clone)?))
    }

    fn spawn(&mut self, setup: Setup<'_>) -> GameResult<Self> {
        let Setup {
            seed,
            teams,
            alliances,
            options,
        } = setup;
        let teams: Vec<&String> = teams
            .iter()
            .map(|team| &self.manifest.teams[*team])
            .collect();
        let setup = object! {
            "seed" => seed,
            "teams" => teams,
            "alliances" => alliances,
            "options" => options
        };
        Ok(self.with_callback(self.call_with_json(Hook::Spawn, NO_SEAT, &setup)?))
    }

    fn start_metrics(&mut self, sample_every_ticks: Option<u64>) -> GameResult<bool> {
        self.call_with_json(
            Hook::StartMetrics,
            NO_SEAT,
            &object! { "sampleEveryTicks" => sample_every_ticks },
        )
    }

    fn collect_metrics(&mut self) -> GameResult {
        self.call_without_arguments(Hook::CollectMetrics)
    }

    fn record_intent(&mut self, row: IntentRow<'_>) -> GameResult {
        let IntentRow { seat, source, code } = row;
        self.call_with_json(
            Hook::RecordIntent,
            seat,
            &object! { "source" => source, "accepted" => code == "ok", "code" => code },
        )
    }

    fn finish_metrics(&mut self, out: &mut Writer) -> GameResult {
        self.call_into(Hook::FinishMetrics, NO_SEAT, 0.0, None, out)
    }

    fn metric_rows(&mut self, match_id: &str, out: &mut Writer) -> GameResult {
        self.call_into(
            Hook::MetricRows,
            NO_SEAT,
            0.0,
            Some(to_json(&match_id)),
            out,
        )
    }
}
