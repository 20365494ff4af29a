//! Games that run outside a live match: playback and practice.

use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{PromiseRaw, Unknown};
use napi_derive::napi;
use playerthree::host::{self, Event, Exclusive, Pace};
use playerthree::manifest::Manifest;
use playerthree::wire;

use crate::arguments::read_tick;
use crate::failure::{Failure, Result};
use crate::game::JsGame;
use crate::json::{events_json, to_json};
use crate::promise::promise_of_wake;
use crate::signals::SignalBoard;

#[napi]
pub struct Checkpoint(pub(crate) Exclusive<host::Checkpoint<JsGame>>);

#[napi]
impl Checkpoint {
    #[napi(getter, catch_unwind)]
    pub fn tick(&self) -> Result<f64> {
        Ok(self.0.enter()?.tick() as f64)
    }
}

#[napi]
pub struct Playback(Exclusive<host::Playback<JsGame>>);

impl Playback {
    pub fn new(playback: host::Playback<JsGame>) -> Self {
        Self(Exclusive::new(playback))
    }
}

#[napi]
impl Playback {
    #[napi(catch_unwind)]
    pub fn seek(&self, tick: Option<f64>) -> Result<String> {
        let mut playback = self.0.enter()?;
        let tick = tick.map(read_tick).transpose()?;
        playback.seek(tick).map_err(Failure::from_playback)?;
        Ok(to_json(&wire::encode(&playback.state())))
    }

    /// The callback of the game that is being played back.
    #[napi(catch_unwind, ts_return_type = "GameCallback")]
    pub fn game_callback<'env>(&self, env: &'env Env) -> Result<Unknown<'env>> {
        Ok(self.0.enter()?.game().callback(env)?)
    }

    #[napi(catch_unwind)]
    pub fn signals(&self) -> Result<Option<SignalBoard>> {
        Ok(self.0.enter()?.signals().cloned().map(SignalBoard))
    }

    #[napi(catch_unwind)]
    pub fn take_events(&self) -> Option<String> {
        let mut playback = self.0.enter().ok()?;
        events_json(playback.take_events(), playback.manifest())
    }
}

#[napi]
pub struct Practice {
    run: Exclusive<host::Practice<JsGame>>,
    manifest: Arc<Manifest>,
}

impl Practice {
    pub fn new(run: host::Practice<JsGame>, manifest: &Arc<Manifest>) -> Self {
        Self {
            run: Exclusive::new(run),
            manifest: Arc::clone(manifest),
        }
    }
}

#[napi]
impl Practice {
    /// Plays for one time slice. Returns the result as JSON once the run has ended.
    #[napi(catch_unwind)]
    pub fn advance(&self) -> Result<Option<String>> {
        let result = self.run.enter()?.advance(Pace::Slice).transpose()?;
        Ok(result.map(|result| to_json(&wire::encode(&result))))
    }

    /// Resolves when `advance` can go on.
    #[napi(catch_unwind)]
    pub fn progress<'env>(&self, env: &'env Env) -> Result<PromiseRaw<'env, ()>> {
        let run = self.run.enter()?;
        promise_of_wake(env, |waker| run.on_progress(waker))
    }

    /// Frees the game and the policy, and returns the game's faults as trace events.
    #[napi(catch_unwind)]
    pub fn close(&self) -> Result<Option<String>> {
        let faults = self
            .run
            .close(|mut run| run.take_faults())?
            .unwrap_or_default();
        Ok(events_json(
            faults.into_iter().map(Event::Trace).collect(),
            &self.manifest,
        ))
    }
}
