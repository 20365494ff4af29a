//! A running match.

use std::sync::Arc;

use napi::bindgen_prelude::Object;
use napi::{Env, Result};
use napi_derive::napi;
use playerthree::host::{self, Changes, Error, Event, Exclusive, PolicySource, Seat};
use playerthree::manifest::Manifest;
use playerthree::process::{Waker, now};
use serde_json::json;

use crate::failure::{Failure, from_json, throw, to_json, value};
use crate::game::JsGame;
use crate::host::{position, seat};
use crate::promise::promise;

type Inner = host::Match<JsGame>;

#[napi]
pub struct Match {
    manifest: Arc<Manifest>,
    inner: Exclusive<Inner>,
}

impl Match {
    pub fn new(inner: Inner) -> Self {
        Self { manifest: Arc::clone(inner.manifest()), inner: Exclusive::new(inner) }
    }

    fn with<T>(&self, call: impl FnOnce(&mut Inner) -> std::result::Result<T, Error>) -> Result<T> {
        throw(self.inner.enter().and_then(|mut inner| call(&mut inner)))
    }

    fn team(&self, name: &str) -> Result<usize> {
        Ok(position(&self.manifest.teams, "team", name)?)
    }

    fn seat(&self, team: &str, role: &str) -> Result<Seat> {
        Ok(seat(&self.manifest, team, role)?)
    }

    fn when<'env>(&self, env: &'env Env, register: impl FnOnce(&Inner, Waker)) -> Result<Object<'env>> {
        let inner = throw(self.inner.enter())?;
        let (resolve, promise) = promise(env)?;
        register(&inner, Box::new(move || resolve(Ok(()))));
        Ok(promise)
    }
}

#[napi]
impl Match {
    #[napi(catch_unwind)]
    pub fn tick(&self) -> Result<f64> {
        self.with(|inner| Ok(inner.tick() as f64))
    }

    /// Whether the step is ready to finish.
    #[napi(catch_unwind)]
    pub fn begin_step(&self) -> Result<bool> {
        self.with(|inner| inner.begin_step(Changes::Allowed).map(|()| inner.step_is_ready()))
    }

    #[napi(catch_unwind)]
    pub fn step_is_ready(&self) -> Result<bool> {
        self.with(|inner| Ok(inner.step_is_ready()))
    }

    #[napi(catch_unwind)]
    pub fn step_progress<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.when(env, Inner::on_step_progress)
    }

    /// The new tick.
    #[napi(catch_unwind)]
    pub fn finish_step(&self) -> Result<f64> {
        self.with(|inner| inner.finish_step().map(|()| inner.tick() as f64))
    }

    /// The deploy's id.
    #[napi(catch_unwind)]
    pub fn start_deploy(&self, team: String, role: String, artifact: &[u8]) -> Result<f64> {
        let (seat, artifact) = (self.seat(&team, &role)?, value("the artifact", artifact)?);
        let source = || PolicySource::from_value(&self.manifest, artifact.root());
        self.with(|inner| Ok(inner.start_deploy(seat, source()?)?.0 as f64))
    }

    #[napi(catch_unwind)]
    pub fn deploy_progress<'env>(&self, env: &'env Env, team: String, role: String) -> Result<Object<'env>> {
        let seat = self.seat(&team, &role)?;
        self.when(env, |inner, waker| inner.on_deploy_progress(seat, waker))
    }

    #[napi(catch_unwind)]
    pub fn poll(&self) -> Result<()> {
        throw(self.inner.enter().map(|mut inner| inner.poll()))
    }

    #[napi(catch_unwind)]
    pub fn policy_status(&self, team: String, role: String) -> Result<String> {
        let seat = self.seat(&team, &role)?;
        to_json(&self.with(|inner| inner.policy_status(seat))?)
    }

    #[napi(catch_unwind)]
    pub fn set_controller(&self, team: String, role: String, controller: String) -> Result<()> {
        let (seat, controller) = (self.seat(&team, &role)?, from_json("controller", &controller)?);
        self.with(|inner| inner.set_controller(seat, controller))
    }

    #[napi(catch_unwind)]
    pub fn seats(&self) -> Result<String> {
        to_json(&self.with(|inner| Ok(inner.seats()))?)
    }

    #[napi(catch_unwind)]
    pub fn act(&self, team: String, role: String, intents: &[u8]) -> Result<String> {
        let (seat, intents) = (self.seat(&team, &role)?, value("intents", intents)?);
        to_json(&self.with(|inner| inner.act(seat, intents, now()))?)
    }

    #[napi(catch_unwind)]
    pub fn outcome(&self, team: String) -> Result<String> {
        let team = self.team(&team)?;
        to_json(&self.with(|inner| inner.outcome(team))?)
    }

    #[napi(catch_unwind)]
    pub fn rank(&self, team: String) -> Result<Option<u32>> {
        let team = self.team(&team)?;
        self.with(|inner| inner.rank(team))
    }

    #[napi(catch_unwind)]
    pub fn view(&self, team: String) -> Result<String> {
        let team = self.team(&team)?;
        self.with(|inner| Ok(inner.view(team)?.root().to_json()))
    }

    #[napi(catch_unwind)]
    pub fn report(&self, team: String) -> Result<Option<String>> {
        let team = self.team(&team)?;
        self.with(|inner| Ok(inner.report(team)?.map(|report| report.root().to_json())))
    }

    /// `null` when there are none, and while the match is in use or disposed.
    #[napi(catch_unwind)]
    pub fn take_events(&self) -> Option<String> {
        let events = self.inner.enter().ok()?.take_events();
        let describe = |event| match event {
            Event::Trace(trace) => {
                json!({ "trace": trace, "message": trace.to_string(), "warn": trace.is_new_game_fault() })
            }
            Event::Deployed(id, Ok(deployed)) => json!({ "deploy": id, "deployed": deployed }),
            Event::Deployed(id, Err(error)) => json!({ "deploy": id, "failure": Failure(error).to_json() }),
            Event::Ended => json!({ "ended": true }),
        };
        (!events.is_empty())
            .then(|| events.into_iter().map(describe).collect::<serde_json::Value>().to_string())
    }

    #[napi(catch_unwind)]
    pub fn dispose(&self) -> Result<()> {
        throw(self.inner.close())
    }
}
