//! Games that run outside a live match: playback and practice.

use std::sync::Arc;

use napi::bindgen_prelude::{Object, ToNapiValue, Unknown};
use napi::{Env, Result};
use napi_derive::napi;
use playerthree::host::{self, Event, Exclusive, Pace};
use playerthree::manifest::Manifest;

use crate::failure::{Failure, throw, to_json};
use crate::game::{JsGame, whole};
use crate::matches::events_json;
use crate::promise::when;
use crate::signals::SignalBoard;

/// A tick that JavaScript may have left out.
pub fn optional_tick(tick: Option<f64>) -> Result<Option<u64>> {
    let not_whole = || Failure::invalid("the tick must be a whole number from 0").into();
    tick.map(|tick| whole(tick).ok_or_else(not_whole))
        .transpose()
}

#[napi]
pub struct Checkpoint(pub(crate) Exclusive<host::Checkpoint<JsGame>>);

#[napi]
impl Checkpoint {
    #[napi(getter, catch_unwind)]
    pub fn tick(&self) -> Result<f64> {
        Ok(throw(self.0.enter())?.tick as f64)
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
        let mut playback = throw(self.0.enter())?;
        throw(playback.seek(optional_tick(tick)?))?;
        Ok(to_json(&playback.describe()))
    }

    #[napi(catch_unwind)]
    pub fn bridge<'env>(&self, env: &'env Env) -> Result<Unknown<'env>> {
        throw(self.0.enter())?.game().bridge(env)?.into_unknown(env)
    }

    #[napi(catch_unwind)]
    pub fn signals(&self) -> Result<Option<SignalBoard>> {
        Ok(throw(self.0.enter())?.signals().cloned().map(SignalBoard))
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
    /// The result, once there is one.
    #[napi(catch_unwind)]
    pub fn advance(&self) -> Result<Option<String>> {
        Ok(
            throw(throw(self.run.enter())?.advance(Pace::Slice).transpose())?
                .as_ref()
                .map(to_json),
        )
    }

    #[napi(catch_unwind)]
    pub fn progress<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let run = throw(self.run.enter())?;
        when(env, |waker| run.on_progress(waker))
    }

    /// Frees the game and the policy, and gives the game's faults.
    #[napi(catch_unwind)]
    pub fn close(&self) -> Result<Option<String>> {
        let faults = throw(self.run.close(|mut run| run.take_faults()))?.unwrap_or_default();
        Ok(events_json(
            faults.into_iter().map(Event::Trace).collect(),
            &self.manifest,
        ))
    }
}
