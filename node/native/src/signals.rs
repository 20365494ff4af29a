//! Team signals outside a match, and deltas.

use napi::Result;
use napi_derive::napi;
use playerthree::data::{Serde, delta};
use playerthree::host::{self, Ack, Seat};
use playerthree::manifest::signal_schemas as generate;

use crate::failure::{Failure, throw, to_json, typed, value};
use crate::headless::optional_tick;
use crate::manifest::{Manifest, faults};

#[napi(catch_unwind)]
pub fn signal_schemas(parts: &[u8]) -> Result<String> {
    let [roles, vocabulary, limits] = typed("the arguments", parts)?;
    Ok(generate(&roles, &vocabulary, &limits)
        .map_err(|found| faults("signals", found.0))?
        .to_string())
}

#[napi(catch_unwind)]
pub fn diff(old: &[u8], new: &[u8]) -> Result<Option<String>> {
    let delta = delta::diff(value("prev", old)?.root(), value("next", new)?.root())
        .map_err(Failure::invalid)?;
    Ok(delta.as_ref().map(to_json))
}

#[napi]
pub struct SignalBoard(pub(crate) host::SignalBoard);

impl SignalBoard {
    fn read_seat(&self, seat: &[u8]) -> Result<Seat> {
        throw(Seat::read(
            self.0.manifest(),
            value("the seat", seat)?.root(),
        ))
    }
}

fn team(manifest: &playerthree::manifest::Manifest, name: &str) -> Result<usize> {
    Ok(manifest
        .teams
        .get_index_of(name)
        .ok_or_else(|| Failure::invalid(format_args!("the manifest has no team {name:?}")))?)
}

#[napi]
impl SignalBoard {
    #[napi(constructor, catch_unwind)]
    pub fn new(manifest: &Manifest, teams: Vec<String>, limits: &[u8]) -> Result<Self> {
        let teams: Vec<usize> = teams
            .iter()
            .map(|name| team(&manifest.0, name))
            .collect::<Result<_>>()?;
        throw(
            host::SignalBoard::new(&manifest.0, &teams, value("the limits", limits)?.root())
                .map(Self),
        )
    }

    #[napi(catch_unwind)]
    pub fn limits(&self) -> String {
        to_json(&self.0.limits())
    }

    #[napi(catch_unwind)]
    pub fn apply(&mut self, seat: &[u8], intent: &[u8], tick: f64) -> Result<String> {
        let (seat, tick) = (
            self.read_seat(seat)?,
            optional_tick(Some(tick))?.unwrap_or_default(),
        );
        Ok(to_json(&Serde(Ack::from(self.0.apply(
            seat,
            value("the intent", intent)?.root(),
            tick,
        )))))
    }

    #[napi(catch_unwind)]
    pub fn advance(&mut self, tick: f64) -> Result<()> {
        self.0
            .advance(optional_tick(Some(tick))?.unwrap_or_default());
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn seat(&self, seat: &[u8]) -> Result<String> {
        Ok(to_json(&self.0.seat(self.read_seat(seat)?)))
    }

    #[napi(catch_unwind)]
    pub fn team(&self, name: String) -> Result<String> {
        Ok(to_json(&self.0.team(team(self.0.manifest(), &name)?)))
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
