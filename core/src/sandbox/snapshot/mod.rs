//! Saves an instance as bytes, and makes one from them.

mod envelope;
mod state;

use serde::{Deserialize, Serialize};

pub(crate) use envelope::Envelope;
pub use envelope::SnapshotError;
use state::{SavedState, StateAccess};

use super::guest::{Admission, Allowance, Failure, isolated, metered};
use super::instance::{Blank, EvictableState, InstanceState};
use super::{Artifact, Instance};
use crate::limits::Runtime;
use crate::process::OwnerId;

const ENVELOPE: Envelope = Envelope {
    mark: b"P3POLICY",
    holds: "one policy",
};

/// The artifact and the settings that a snapshot was taken with. It can be restored only with the same.
#[derive(Serialize, Deserialize)]
struct SnapshotBasis {
    artifact: (Runtime, [u8; 32]),
    counts_fuel: bool,
    /// The limits on memory, log lines and their bytes, which the JS engine keeps in its memory.
    limits: [u64; 3],
}

impl SnapshotBasis {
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

    /// Refuses a snapshot that was taken with `saved`, unless that is the same as this.
    fn accept(&self, saved: &Self) -> Result<(), SnapshotError> {
        let difference = if saved.artifact != self.artifact {
            "of another artifact"
        } else if saved.counts_fuel && !self.counts_fuel {
            "of a policy with fuel, and this one has none"
        } else if self.counts_fuel && !saved.counts_fuel {
            "of a policy without fuel, and this one has it"
        } else if saved.limits != self.limits {
            "of a policy with other limits on memory or logs"
        } else {
            return Ok(());
        };
        Err(SnapshotError::Refused(format!(
            "the snapshot is {difference}"
        )))
    }
}

impl Artifact {
    fn state_of(&self, instance: wasmtime::Instance) -> StateAccess<'_> {
        StateAccess {
            instance,
            image: self.0.program.image(),
        }
    }

    /// An instance in the saved state, with no code run. It takes the share of the memory cap that
    /// `replaces` has. A snapshot does not hold the `detail`, so the instance has none.
    pub(crate) fn resume(
        &self,
        snapshot: &[u8],
        replaces: Option<&Instance>,
    ) -> Result<Instance, SnapshotError> {
        let ((basis, state), data): ((SnapshotBasis, SavedState), _) = ENVELOPE.open(snapshot)?;
        SnapshotBasis::of(self).accept(&basis)?;
        let running = isolated(|| -> Result<_, SnapshotError> {
            let mut blank = match replaces {
                Some(old) => old.state.with_state(|old| match old {
                    InstanceState::Running(old) => {
                        Blank::new(self, Admission::Replacing(old.footprint()))
                    }
                    InstanceState::Dead(_) => Blank::new(self, Admission::New),
                })?,
                None => Blank::new(self, Admission::New)?,
            };
            let access = self.state_of(blank.instance);
            let (written, _) = metered(&mut blank.store, Allowance::Unlimited, |store| {
                Ok(access.write(store, &state, data))
            });
            written.map_err(Failure::into_error)??;
            Ok(blank.skip_start(self)?)
        })??;
        Ok(Instance {
            artifact: self.clone(),
            detail: None,
            state: EvictableState::new(running, OwnerId::default()),
        })
    }
}

impl Instance {
    /// Everything that the policy holds, as bytes. The cost follows the memory that it has, not its limit.
    pub fn snapshot(&mut self) -> Result<Vec<u8>, SnapshotError> {
        self.state.with_state(|state| match state {
            InstanceState::Running(running) => isolated(|| {
                let access = self.artifact.state_of(running.instance);
                let (state, data) = access.read(&mut running.store);
                ENVELOPE.seal(&(SnapshotBasis::of(&self.artifact), state), &data)
            })?,
            InstanceState::Dead(cause) => Err(SnapshotError::Refused(format!(
                "a dead instance has no state; it died of {cause}"
            ))),
        })
    }

    /// Goes back to a snapshot of this artifact, from any process with this release or an earlier one.
    /// It revives a dead instance, and runs neither start-up code nor `init`.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), SnapshotError> {
        self.state = self.artifact.resume(snapshot, Some(self))?.state;
        Ok(())
    }
}
