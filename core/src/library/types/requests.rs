//! What an owner asks to have changed or shown.

use serde::Serialize;

use crate::control::calls::LobbyStart;
use crate::control::settings::{Autonomy, Scope, WhenAbsent};
use crate::data::{Tape, Value};
use crate::manifest::Manifest;
use crate::model::{ArgPath, Error, check_range};

/// A change of a commander's settings. What is `None` stays as it is.
#[derive(Clone, Debug, Default)]
pub struct SettingsPatch {
    /// What its agent may do.
    pub scopes: Option<Vec<Scope>>,
    /// Laid over its mandate.
    pub mandate: Option<MandatePatch>,
    /// A position in `manifest.opponents`.
    pub bot_level: Option<usize>,
}

/// A change of a mandate. What is `None` stays as it is.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MandatePatch {
    /// Whether the agent's changes of policy need approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autonomy: Option<Autonomy>,
    /// A value of `manifest.directive`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directive: Option<Tape>,
    /// A value of `manifest.limits`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<Tape>,
    /// Who plays while the agent is away.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when_absent: Option<WhenAbsent>,
}

/// A seat that the game has promised to a commander's role.
#[derive(Clone, Debug)]
pub struct Reservation {
    pub(crate) team: usize,
    pub(crate) preview: Option<Tape>,
    pub(crate) start: LobbyStart,
}

impl Reservation {
    /// `team` is a position in `manifest.teams`, and `preview` must fit `manifest.lobby`.
    pub fn new(
        manifest: &Manifest,
        team: usize,
        preview: Option<Value<'_>>,
        start: LobbyStart,
    ) -> Result<Self, Error> {
        Ok(Self {
            team: check_range("team", team, 0..=manifest.teams.len() - 1)?,
            preview: ArgPath::new("Preview")
                .with_game_value(preview)
                .fitting_declared(manifest.lobby.as_ref())?,
            start,
        })
    }
}
