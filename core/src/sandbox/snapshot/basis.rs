//! What a policy's state was saved with, and the variant of an artifact that can take that state.

use serde::{Deserialize, Serialize};

use super::SnapshotError;
use super::carried::CarriedEngines;
use crate::limits::{PolicyLimits, Runtime};
use crate::sandbox::js::{EngineCode, EngineId, JsEngine};
use crate::sandbox::{Artifact, Instance};

/// The artifact and the settings that a snapshot was taken with.
#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    artifact: (Runtime, [u8; 32]),
    counts_fuel: bool,
    /// The limits on memory, log lines and their bytes, which the JS engine keeps in its memory.
    limits: [u64; 3],
}

/// All that an instance must have in common with a snapshot to take its state.
pub(super) struct SnapshotBasis {
    pub settings: Settings,
    /// A wasm policy has none.
    pub engine: Option<EngineId>,
}

impl Settings {
    fn of(artifact: &Artifact) -> Self {
        let limits = artifact.limits();
        Self {
            artifact: (artifact.runtime(), artifact.hash()),
            counts_fuel: limits.fuel.is_some(),
            limits: [
                limits.memory_bytes,
                limits.max_log_lines.into(),
                limits.max_log_line_bytes.into(),
            ],
        }
    }

    pub fn runtime(&self) -> Runtime {
        self.artifact.0
    }

    /// The game's limits, with the saved ones on memory and logs in their place.
    fn limits_within(&self, game: &PolicyLimits) -> Result<PolicyLimits, SnapshotError> {
        let [memory_bytes, log_lines, log_line_bytes] = self.limits;
        let narrow = |limit| u32::try_from(limit).map_err(|_| SnapshotError::damaged());
        let limits = PolicyLimits {
            memory_bytes,
            max_log_lines: narrow(log_lines)?,
            max_log_line_bytes: narrow(log_line_bytes)?,
            ..game.clone()
        };
        limits.check().map_err(|fault| {
            SnapshotError::Refused(format!("the snapshot has a limit out of range: {fault}"))
        })?;
        Ok(limits)
    }
}

fn refuse<T>(difference: &str) -> Result<T, SnapshotError> {
    Err(SnapshotError::Refused(format!(
        "the snapshot is {difference}"
    )))
}

impl SnapshotBasis {
    pub fn of(artifact: &Artifact) -> Self {
        Self {
            settings: Settings::of(artifact),
            engine: artifact.engine_code().map(|code| code.id()),
        }
    }

    /// `artifact`, or the variant of it that fits. Only a save, which comes with its `carried` engines, may
    /// bring an engine or limits that are new to the artifact.
    pub fn choose_variant(
        &self,
        artifact: &Artifact,
        replaces: Option<&Instance>,
        carried: Option<&CarriedEngines>,
    ) -> Result<Artifact, SnapshotError> {
        let (saved, own) = (&self.settings, Settings::of(artifact));
        if saved.artifact != own.artifact {
            return refuse("of another artifact");
        } else if saved.counts_fuel && !own.counts_fuel {
            return refuse("of a policy with fuel, and this one has none");
        } else if own.counts_fuel && !saved.counts_fuel {
            return refuse("of a policy without fuel, and this one has it");
        } else if self.engine.is_some() != artifact.engine_code().is_some() {
            return Err(SnapshotError::damaged());
        }
        if let Some(known) = self.known_variant(artifact, replaces) {
            return Ok(known);
        }
        if saved.limits != own.limits && carried.is_none() {
            return refuse("of a policy with other limits on memory or logs");
        }
        let limits = saved.limits_within(artifact.limits())?;
        let Some(id) = self.engine else {
            return Ok(artifact.variant(None, limits));
        };
        let code = match (EngineCode::built_in(id), carried) {
            (Some(code), _) => code,
            (None, Some(carried)) => carried.find(id).ok_or_else(|| {
                SnapshotError::Refused("the save does not carry the JS engine that it needs".into())
            })?,
            (None, None) => {
                return refuse("of another JS engine: only a save outlives a change of engine");
            }
        };
        let engine = JsEngine::of(code, own.counts_fuel).map_err(SnapshotError::of_engine)?;
        Ok(artifact.variant(Some(engine), limits))
    }

    fn known_variant(&self, artifact: &Artifact, replaces: Option<&Instance>) -> Option<Artifact> {
        let fits = |variant: &Artifact| {
            let other = Self::of(variant);
            (other.engine, other.settings.limits) == (self.engine, self.settings.limits)
        };
        let replaced = replaces
            .filter(|old| old.artifact.shares_code_with(artifact))
            .map(|old| &old.runs_as);
        std::iter::once(artifact)
            .chain(replaced)
            .find(|variant| fits(variant))
            .cloned()
            .or_else(|| artifact.variants().find(fits))
    }
}
