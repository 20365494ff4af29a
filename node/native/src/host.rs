//! A host, and the games that it makes.

use std::sync::Arc;

use napi::Env;
use napi_derive::napi;
use playerthree::host::{self, Game, HostConfig};
use playerthree::wire;

use crate::arguments::{read_optional_value, read_value};
use crate::failure::{Failure, Result};
use crate::game::{GameCallback, JsGame};
use crate::headless::{Checkpoint, Playback, Practice};
use crate::json::to_json;
use crate::manifest::{Manifest, Schema};
use crate::matches::Match;

#[napi]
pub struct Host(pub(crate) host::Host);

impl Host {
    /// The game's definition, from which each call here spawns its games.
    fn definition(&self, env: Env, callback: GameCallback) -> JsGame {
        JsGame::new(env, callback, self.0.manifest())
    }
}

#[napi]
impl Host {
    #[napi(constructor, catch_unwind)]
    pub fn new(manifest: &Manifest, options: &[u8], bot_options: Option<&Schema>) -> Result<Self> {
        let options = read_value("the options", options)?;
        let config = wire::host_config(&manifest.0, options.root())?;
        let config = HostConfig {
            bot_options: bot_options.map(|schema| schema.0.clone()),
            event_loop: true,
            ..config
        };
        Ok(Self(host::Host::new(Arc::clone(&manifest.0), config)?))
    }

    #[napi(catch_unwind)]
    pub fn set_time(&self, now: f64) -> Result<()> {
        Ok(self.0.set_time(now)?)
    }

    #[napi(catch_unwind)]
    pub fn match_of(&self, token: String) -> Option<String> {
        self.0.match_of(&token).map(|id| id.to_string())
    }

    #[napi(catch_unwind)]
    pub fn create_match(
        &self,
        env: Env,
        definition: GameCallback,
        options: &[u8],
    ) -> Result<Match> {
        let options = read_value("the options", options)?;
        let config = wire::match_config(self.0.manifest(), options.root())?;
        let mut definition = self.definition(env, definition);
        let created = self
            .0
            .create_match(&config, |setup| definition.spawn(setup))?;
        Ok(Match::new(created))
    }

    #[napi(catch_unwind)]
    pub fn play_back(
        &self,
        env: Env,
        definition: GameCallback,
        replay: &[u8],
        position: Option<&Checkpoint>,
    ) -> Result<Playback> {
        let replay = read_value("the replay", replay)?;
        let mut position = position.map(|position| position.0.enter()).transpose()?;
        let mut definition = self.definition(env, definition);
        self.0
            .play_back(replay.root(), position.as_deref_mut(), |setup| {
                definition.spawn(setup)
            })
            .map(Playback::new)
            .map_err(Failure::from_playback)
    }

    #[napi(catch_unwind)]
    pub fn practice(
        &self,
        env: Env,
        definition: GameCallback,
        request: &[u8],
        seat: Option<&[u8]>,
    ) -> Result<Practice> {
        let request = read_value("the request", request)?;
        let seat = match read_optional_value("the seat", seat)? {
            Some(seat) => Some(wire::seat(self.0.manifest(), seat.root())?),
            None => None,
        };
        let mut definition = self.definition(env, definition);
        let practice = self.0.practice(
            &wire::practice_request(self.0.manifest(), request.root())?,
            seat,
            |setup| definition.spawn(setup),
        )?;
        Ok(Practice::new(practice, self.0.manifest()))
    }

    /// Lets the bots play a match twice, and returns the first difference or `null`, as JSON.
    #[napi(catch_unwind)]
    pub fn check_determinism(
        &self,
        env: Env,
        definition: GameCallback,
        options: &[u8],
        ticks: u32,
    ) -> Result<String> {
        let options = read_value("the argument", options)?;
        let config = wire::match_config(self.0.manifest(), options.root())?;
        let mut definition = self.definition(env, definition);
        let divergence = self
            .0
            .check_determinism(&config, ticks.into(), |setup| definition.spawn(setup))?;
        Ok(to_json(&wire::encode(&divergence)))
    }

    /// Plays a replay twice, and returns the first difference or `null`, as JSON.
    #[napi(catch_unwind)]
    pub fn check_replay_determinism(
        &self,
        env: Env,
        definition: GameCallback,
        replay: &[u8],
    ) -> Result<String> {
        let replay = read_value("the argument", replay)?;
        let mut definition = self.definition(env, definition);
        let divergence = self
            .0
            .check_replay_determinism(replay.root(), |setup| definition.spawn(setup))
            .map_err(Failure::from_playback)?;
        Ok(to_json(&wire::encode(&divergence)))
    }
}
