//! Reads and changes a commander's stored settings, which may have been saved under another manifest.

use std::sync::Arc;

use crate::control::settings::{Autonomy, Mandate, Scope, SeatSettings};
use crate::data::{Emit, Serde, Tape, Value};
use crate::host::Error;
use crate::library::records::{Commander, Json};
use crate::library::types::{CommanderSettings, SettingsPatch};
use crate::manifest::Manifest;
use crate::model::{Arg, check_range};
use crate::object;

/// A change of settings. What is `None` stays as it is stored, even if this manifest has no use for it.
pub(crate) struct SettingsChange {
    pub scopes: Option<Vec<Scope>>,
    /// Members to lay over those of the stored mandate. Only the result can be checked.
    pub mandate: Option<Tape>,
    /// A position in `manifest.opponents`.
    pub bot_level: Option<usize>,
}

impl SettingsChange {
    pub fn checked(manifest: &Manifest, patch: SettingsPatch) -> Result<Self, Error> {
        let levels = 0..=manifest.opponents.len() - 1;
        Ok(Self {
            scopes: patch
                .scopes
                .map(|scopes| Scope::checked(manifest, &scopes))
                .transpose()?,
            mandate: patch.mandate.map(|members| Serde(members).to_tape()),
            bot_level: patch
                .bot_level
                .map(|level| check_range("bot_level", level, levels))
                .transpose()?,
        })
    }
}

pub(in crate::library) struct SettingsRules {
    manifest: Arc<Manifest>,
    defaults: SeatSettings,
}

impl SettingsRules {
    pub fn new(manifest: Arc<Manifest>, defaults: SeatSettings) -> Self {
        Self { manifest, defaults }
    }

    pub fn defaults(&self) -> &SeatSettings {
        &self.defaults
    }

    pub fn describe(&self, settings: &SeatSettings) -> CommanderSettings {
        CommanderSettings {
            scopes: settings.scopes.clone(),
            mandate: settings.mandate.clone(),
            bot_level: self.manifest.opponents[settings.bot_level].clone(),
        }
    }

    /// The commander's settings. What no longer fits the manifest falls back to its default, piece by
    /// piece. That never gives an agent a scope or an autonomy that its owner had withheld.
    pub fn of(&self, commander: &Commander) -> SeatSettings {
        let mut settings = self.defaults.clone();
        let stored = commander.settings.to_tape();
        let stored = Arg::from_game("Settings", Some(stored.root()));
        let granted = stored
            .get("scopes")
            .list(usize::MAX, |scope| Ok(scope.word::<Scope>().ok()))
            .unwrap_or_default();
        settings
            .scopes
            .retain(|scope| granted.contains(&Some(*scope)));
        if let Ok(level) = stored.get("botLevel").name_in(&self.manifest.opponents) {
            settings.bot_level = level;
        }
        // The default would be the laxer choice, so this stands unless the stored one can be read.
        let supervised = object! { "autonomy" => Autonomy::Supervised };
        settings.mandate = self
            .merge_mandate(&settings.mandate, supervised.root())
            .expect("every game has it");
        for (key, member) in stored.get("mandate").entries().unwrap_or_default() {
            let member = object! { key => member.raw() };
            if let Ok(merged) = self.merge_mandate(&settings.mandate, member.root()) {
                settings.mandate = merged;
            }
        }
        settings
    }

    fn merge_mandate(&self, mandate: &Mandate, patch: Value<'_>) -> Result<Mandate, Error> {
        let merged = Tape::overlay(mandate.as_value(), patch);
        Mandate::read(
            &self.manifest,
            &Arg::from_game("Mandate", Some(merged.root())),
        )
    }

    /// The settings to store once `patch` has been applied.
    pub fn patched(&self, commander: &Commander, patch: &SettingsChange) -> Result<Json, Error> {
        let stored = commander.settings.to_tape();
        let mut mandate = None;
        if let Some(members) = &patch.mandate {
            let checked = self.merge_mandate(&self.of(commander).mandate, members.root())?;
            mandate = Some(match stored.root().get("mandate") {
                Some(old) => Tape::overlay(old, members.root()),
                None => checked.as_value().to_tape(),
            });
        }
        let level = patch.bot_level.map(|level| &self.manifest.opponents[level]);
        let changed =
            object! { "scopes" => patch.scopes, "mandate" => mandate, "botLevel" => level };
        Ok(Json::of(&Tape::overlay(stored.root(), changed.root())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{commander, context};

    #[test]
    fn unreadable_settings_grant_nothing() {
        let settings = context().settings.of(&commander("ada"));
        assert!(settings.scopes.is_empty());
        assert_eq!(settings.mandate.autonomy(), Autonomy::Supervised);
    }
}
