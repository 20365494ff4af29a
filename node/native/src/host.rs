//! A host, and the making of its matches.

use std::collections::BTreeMap;
use std::sync::Arc;

use napi::{Env, Result};
use napi_derive::napi;
use playerthree::host::{self, Controller, HostConfig, MatchConfig, Seat};
use playerthree::manifest::{self, Names};
use serde::Deserialize;

use crate::failure::{Failure, from_json, optional_value, throw};
use crate::game::{Bridge, JsGame};
use crate::manifest::Manifest;
use crate::matches::Match;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct HostOptions {
    max_matches: Option<usize>,
    teams: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MatchOptions {
    seed: Option<u64>,
    teams: Option<Vec<String>>,
    #[serde(default)]
    controllers: BTreeMap<String, BTreeMap<String, Controller>>,
    #[serde(default)]
    bot_level: BTreeMap<String, String>,
}

pub fn position(names: &Names, what: &str, name: &str) -> std::result::Result<usize, Failure> {
    names
        .get_index_of(name)
        .ok_or_else(|| Failure::invalid(format_args!("the manifest has no {what} {name:?}")))
}

pub fn seat(manifest: &manifest::Manifest, team: &str, role: &str) -> std::result::Result<Seat, Failure> {
    Ok(Seat {
        team: position(&manifest.teams, "team", team)?,
        role: position(&manifest.roles, "role", role)?,
    })
}

fn teams(
    manifest: &manifest::Manifest,
    names: Option<Vec<String>>,
) -> std::result::Result<Option<Vec<usize>>, Failure> {
    names.map(|names| names.iter().map(|name| position(&manifest.teams, "team", name)).collect()).transpose()
}

#[napi]
pub struct Host(host::Host);

#[napi]
impl Host {
    #[napi(constructor, catch_unwind)]
    pub fn new(manifest: &Manifest, options: String, match_options: Option<&[u8]>) -> Result<Self> {
        let options: HostOptions = from_json("options", &options)?;
        let config = HostConfig {
            max_matches: options.max_matches,
            match_options: optional_value("matchOptions", match_options)?,
            teams: teams(&manifest.0, options.teams)?,
        };
        throw(host::Host::new(Arc::clone(&manifest.0), config).map(Self))
    }

    #[napi(catch_unwind)]
    pub fn create_match(
        &self,
        env: Env,
        bridge: Bridge,
        options: String,
        match_options: Option<&[u8]>,
    ) -> Result<Match> {
        let (manifest, options): (_, MatchOptions) = (self.0.manifest(), from_json("options", &options)?);
        let mut config = MatchConfig {
            seed: options.seed,
            options: optional_value("options.options", match_options)?,
            teams: teams(manifest, options.teams)?,
            ..MatchConfig::default()
        };
        for (team, roles) in &options.controllers {
            for (role, controller) in roles {
                config.controllers.push((seat(manifest, team, role)?, *controller));
            }
        }
        for (team, level) in &options.bot_level {
            let level = position(&manifest.opponents, "opponent", level)?;
            config.bot_levels.push((position(&manifest.teams, "team", team)?, level));
        }
        throw(self.0.create_match(&config, |setup| JsGame::create(env, bridge, setup)).map(Match::new))
    }
}
