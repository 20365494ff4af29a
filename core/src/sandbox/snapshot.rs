//! Saves an instance as bytes, and makes one from them.

use serde::{Deserialize, Serialize};

use super::budget::Allowance;
use super::envelope::Envelope;
use super::guest::{Failure, isolated, metered};
use super::instance::Running;
use super::life::Life;
use super::state::{Holder, State};
use super::{Artifact, Instance, SnapshotError};
use crate::limits::Runtime;
use crate::process::OwnerId;

const ENVELOPE: Envelope = Envelope {
    mark: b"P3POLICY",
    holds: "one policy",
};

/// What a state means only together with.
#[derive(Serialize, Deserialize, PartialEq)]
struct Origin {
    artifact: (Runtime, [u8; 32]),
    counts_fuel: bool,
    /// The JS engine keeps these in its memory.
    limits: [u64; 3],
}

impl Artifact {
    fn origin(&self) -> Origin {
        let limits = self.limits();
        Origin {
            artifact: (self.runtime(), self.0.hash),
            counts_fuel: limits.fuel.is_some(),
            limits: [
                limits.memory_bytes,
                limits.max_log_lines.into(),
                limits.max_log_line_bytes.into(),
            ],
        }
    }

    pub(super) fn holder(&self, instance: wasmtime::Instance) -> Holder<'_> {
        let image = self.0.program.image();
        Holder {
            instance,
            names: &image.names,
            scratch_bytes: image.scratch_bytes,
        }
    }

    /// An instance in the saved state, with no code run. It takes the share of the memory cap that
    /// `replaces` has. Its `detail` is for the caller to know.
    pub(crate) fn resume(
        &self,
        snapshot: &[u8],
        replaces: Option<&Instance>,
    ) -> Result<Instance, SnapshotError> {
        let ((theirs, state), data): ((Origin, State), _) = ENVELOPE.open(snapshot)?;
        let ours = self.origin();
        let differences = [
            (theirs.artifact != ours.artifact, "of another artifact"),
            (
                theirs.counts_fuel && !ours.counts_fuel,
                "of a policy with fuel, and this one has none",
            ),
            (
                ours.counts_fuel && !theirs.counts_fuel,
                "of a policy without fuel, and this one has it",
            ),
            (
                theirs.limits != ours.limits,
                "of a policy with other limits on memory or logs",
            ),
        ];
        if let Some((_, difference)) = differences.iter().find(|(differs, _)| *differs) {
            return Err(SnapshotError::Refused(format!(
                "the snapshot is {difference}"
            )));
        }
        let running = isolated(|| {
            let mut running = match replaces {
                Some(old) => old
                    .life
                    .with_state(|state| Running::blank(self, state.as_ref().ok()))?,
                None => Running::blank(self, None)?,
            };
            let holder = self.holder(running.instance);
            let (written, _) = metered(&mut running.store, Allowance::Unlimited, |store| {
                Ok(holder.write(store, &state, data))
            });
            written.map_err(Failure::into_error)?.map(|()| running)
        })??;
        Ok(Instance {
            artifact: self.clone(),
            detail: None,
            life: Life::new(running, OwnerId::default()),
        })
    }
}

impl Instance {
    /// Everything that the policy holds, as bytes. The cost follows the memory that it has, not its limit.
    pub fn snapshot(&mut self) -> Result<Vec<u8>, SnapshotError> {
        let dead = |death: &mut _| {
            SnapshotError::Refused(format!("a dead instance has no state; it died of {death}"))
        };
        self.life.with_state(|life| {
            let running = life.as_mut().map_err(dead)?;
            isolated(|| {
                let (state, data) = self
                    .artifact
                    .holder(running.instance)
                    .read(&mut running.store);
                ENVELOPE.seal(&(self.artifact.origin(), state), &data)
            })?
        })
    }

    /// Goes back to a snapshot of this artifact, from any process with this release or an earlier one.
    /// It revives a dead instance, and runs neither start-up code nor `init`.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), SnapshotError> {
        self.life = self.artifact.resume(snapshot, Some(self))?.life;
        Ok(())
    }
}
