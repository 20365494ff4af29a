//! A series, which the event loop advances in slices.

use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;
use playerthree::host::{Exclusive, Game};
use playerthree::series::{self, SeriesResult, SeriesTable};
use playerthree::wire;

use crate::arguments::{read_optional_value, read_value};
use crate::failure::Result;
use crate::game::{GameCallback, JsGame};
use crate::host::Host;
use crate::json::to_json;
use crate::promise::promise_of_wake;

struct Running {
    series: series::Series<JsGame>,
    definition: JsGame,
}

#[napi]
pub struct Series(Exclusive<Running>);

#[napi]
impl Series {
    /// With `only`, it plays just the game of that number.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        env: Env,
        host: &Host,
        definition: GameCallback,
        request: &[u8],
        only: Option<&[u8]>,
    ) -> Result<Self> {
        let Host(host) = host;
        let request = read_value("the request", request)?;
        let request = wire::series_request(host.manifest(), request.root())?;
        let series = match read_optional_value("the game's number", only)? {
            Some(number) => host.series_game(&request, wire::game_number(number.root())?)?,
            None => host.series(&request)?,
        };
        let definition = JsGame::new(env, definition, host.manifest());
        Ok(Self(Exclusive::new(Running { series, definition })))
    }

    /// Plays for one time slice. Returns the games that have come to count as JSON, if there are any.
    #[napi(catch_unwind)]
    pub fn poll(&self) -> Result<Option<String>> {
        let Running { series, definition } = &mut *self.0.enter()?;
        let games = series.poll(|setup| definition.spawn(setup))?;
        Ok((!games.is_empty()).then(|| to_json(&wire::encode(&games))))
    }

    /// Resolves when `poll` has something to do. It is `null` if that is now, which saves a promise.
    #[napi(catch_unwind)]
    pub fn due<'env>(&self, env: &'env Env) -> Result<Option<PromiseRaw<'env, ()>>> {
        let Running { series, .. } = &*self.0.enter()?;
        if series.is_due() {
            return Ok(None);
        }
        promise_of_wake(env, |waker| series.on_progress(waker)).map(Some)
    }

    #[napi(catch_unwind)]
    pub fn is_over(&self) -> Result<bool> {
        Ok(self.0.enter()?.series.is_over())
    }

    #[napi(catch_unwind)]
    pub fn progress(&self) -> Result<String> {
        Ok(to_json(&wire::encode(&self.0.enter()?.series.progress())))
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) -> Result<()> {
        self.0.enter()?.series.cancel();
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn result(&self) -> Result<SeriesTables> {
        Ok(SeriesTables(self.0.enter()?.series.result()))
    }

    #[napi(catch_unwind)]
    pub fn replayed_game(&self) -> Result<String> {
        let running = self.0.enter()?;
        Ok(to_json(&wire::encode(&running.series.replayed_game())))
    }

    /// Frees its games and policies.
    #[napi(catch_unwind)]
    pub fn close(&self) -> Result<()> {
        self.0.close(drop)?;
        Ok(())
    }
}

/// A series' result, which outlives the series.
#[napi]
pub struct SeriesTables(SeriesResult);

#[napi]
impl SeriesTables {
    #[napi(catch_unwind)]
    pub fn json(&self) -> String {
        to_json(&wire::encode(&self.0))
    }

    #[napi(catch_unwind)]
    pub fn csv(&self, table: String) -> Result<String> {
        Ok(self.0.to_csv(SeriesTable::read(&table)?))
    }
}
