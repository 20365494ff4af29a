//! Team signals outside a match, and deltas.

use napi_derive::napi;
use playerthree::data::{Serde, delta};
use playerthree::host::{self, Ack, Seat};
use playerthree::manifest;
use playerthree::wire;

use crate::arguments::{read_tick, read_typed, read_value};
use crate::failure::{Failure, Result};
use crate::json::to_json;
use crate::manifest::Manifest;

/// `parts` is `[roles, vocabulary, limits]`.
#[napi(catch_unwind)]
pub fn signal_schemas(parts: &[u8]) -> Result<String> {
    let [roles, vocabulary, limits] = read_typed("the arguments", parts)?;
    let schemas = manifest::signal_schemas(&roles, &vocabulary, &limits)
        .map_err(|found| Failure::faults("signals", found.0))?;
    Ok(schemas.to_string())
}

#[napi(catch_unwind)]
pub fn diff(prev: &[u8], next: &[u8]) -> Result<Option<String>> {
    let prev = read_value("prev", prev)?;
    let next = read_value("next", next)?;
    let delta = delta::diff(prev.root(), next.root()).map_err(Failure::invalid)?;
    Ok(delta.as_ref().map(to_json))
}

#[napi]
pub struct SignalBoard(pub(crate) host::SignalBoard);

impl SignalBoard {
    fn read_seat(&self, seat: &[u8]) -> Result<Seat> {
        let seat = read_value("the seat", seat)?;
        Ok(wire::seat(self.0.manifest(), seat.root())?)
    }
}

fn team_index(manifest: &manifest::Manifest, name: &str) -> Result<usize> {
    manifest
        .teams
        .get_index_of(name)
        .ok_or_else(|| Failure::invalid(format_args!("the manifest has no team {name:?}")))
}

#[napi]
impl SignalBoard {
    #[napi(constructor, catch_unwind)]
    pub fn new(manifest: &Manifest, teams: Vec<String>, limits: &[u8]) -> Result<Self> {
        let teams: Vec<usize> = teams
            .iter()
            .map(|name| team_index(&manifest.0, name))
            .collect::<Result<_>>()?;
        let limits = read_value("the limits", limits)?;
        let board = host::SignalBoard::new(&manifest.0, &teams, limits.root())?;
        Ok(Self(board))
    }

    #[napi(catch_unwind)]
    pub fn limits(&self) -> String {
        to_json(&self.0.limits())
    }

    #[napi(catch_unwind)]
    pub fn apply(&mut self, seat: &[u8], intent: &[u8], tick: f64) -> Result<String> {
        let seat = self.read_seat(seat)?;
        let tick = read_tick(tick)?;
        let intent = read_value("the intent", intent)?;
        let ack = Ack::from(self.0.apply(seat, intent.root(), tick));
        Ok(to_json(&Serde(ack)))
    }

    #[napi(catch_unwind)]
    pub fn advance(&mut self, tick: f64) -> Result<()> {
        self.0.advance(read_tick(tick)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn seat(&self, seat: &[u8]) -> Result<String> {
        Ok(to_json(&self.0.seat(self.read_seat(seat)?)))
    }

    #[napi(catch_unwind)]
    pub fn team(&self, name: String) -> Result<String> {
        let team = team_index(self.0.manifest(), &name)?;
        Ok(to_json(&self.0.team(team)))
    }

    #[napi(catch_unwind)]
    pub fn version(&self, seat: &[u8]) -> Result<f64> {
        Ok(self.0.version(self.read_seat(seat)?) as f64)
    }

    #[napi(catch_unwind)]
    pub fn copy(&self) -> Self {
        Self(self.0.clone())
    }
}
