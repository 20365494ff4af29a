//! A host, and the games that it makes.

use std::sync::Arc;

use napi::{Env, Result};
use napi_derive::napi;
use playerthree::host::{self, Game, HostConfig};

use crate::failure::{optional_value, throw, to_json, value};
use crate::game::{Bridge, JsGame};
use crate::headless::{Checkpoint, Playback, Practice};
use crate::manifest::{Manifest, Schema};
use crate::matches::Match;

#[napi]
pub struct Host(pub(crate) host::Host);

impl Host {
    fn definition(&self, env: Env, bridge: Bridge) -> JsGame {
        JsGame::definition(env, bridge, self.0.manifest())
    }
}

#[napi]
impl Host {
    #[napi(constructor, catch_unwind)]
    pub fn new(manifest: &Manifest, options: &[u8], bot_options: Option<&Schema>) -> Result<Self> {
        let config = throw(HostConfig::read(
            &manifest.0,
            value("the options", options)?.root(),
        ))?;
        let config = HostConfig {
            bot_options: bot_options.map(|schema| schema.0.clone()),
            event_loop: true,
            ..config
        };
        throw(host::Host::new(Arc::clone(&manifest.0), config).map(Self))
    }

    #[napi(catch_unwind)]
    pub fn set_time(&self, now: f64) -> Result<()> {
        throw(self.0.set_time(now))
    }

    #[napi(catch_unwind)]
    pub fn match_of(&self, token: String) -> Option<String> {
        self.0.match_of(&token).map(|id| id.to_string())
    }

    #[napi(catch_unwind)]
    pub fn create_match(&self, env: Env, bridge: Bridge, options: &[u8]) -> Result<Match> {
        let config = throw(
            self.0
                .read_match_config(value("the options", options)?.root()),
        )?;
        throw(
            self.0
                .create_match(&config, |setup| self.definition(env, bridge).spawn(setup))
                .map(Match::new),
        )
    }

    #[napi(catch_unwind)]
    pub fn play_back(
        &self,
        env: Env,
        bridge: Bridge,
        replay: &[u8],
        position: Option<&Checkpoint>,
    ) -> Result<Playback> {
        let (replay, mut position) = (
            value("the replay", replay)?,
            throw(position.map(|position| position.0.enter()).transpose())?,
        );
        throw(
            self.0
                .play_back(replay.root(), position.as_deref_mut(), |setup| {
                    self.definition(env, bridge).spawn(setup)
                })
                .map(Playback::new),
        )
    }

    #[napi(catch_unwind)]
    pub fn practice(
        &self,
        env: Env,
        bridge: Bridge,
        request: &[u8],
        seat: Option<&[u8]>,
    ) -> Result<Practice> {
        let (request, seat) = (
            value("the request", request)?,
            optional_value("the seat", seat)?,
        );
        let seat = throw(
            seat.map(|seat| host::Seat::read(self.0.manifest(), seat.root()))
                .transpose(),
        )?;
        let practice = throw(self.0.practice(request.root(), seat, |setup| {
            self.definition(env, bridge).spawn(setup)
        }))?;
        Ok(Practice::new(practice, self.0.manifest()))
    }

    /// With `ticks`, `subject` is a match's options. Otherwise it is a replay.
    #[napi(catch_unwind)]
    pub fn check_determinism(
        &self,
        env: Env,
        bridge: Bridge,
        subject: &[u8],
        ticks: Option<u32>,
    ) -> Result<String> {
        let (subject, mut definition) = (
            value("the argument", subject)?,
            self.definition(env, bridge),
        );
        let found = match ticks {
            Some(ticks) => self.0.read_match_config(subject.root()).and_then(|config| {
                self.0
                    .check_determinism(&config, ticks.into(), |setup| definition.spawn(setup))
            }),
            None => self
                .0
                .check_replay_determinism(subject.root(), |setup| definition.spawn(setup)),
        };
        Ok(to_json(&throw(found)?.map(|found| found.to_tape())))
    }
}
