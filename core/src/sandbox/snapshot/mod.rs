//! Saves an instance as bytes, and makes one from them.
//!
//! A snapshot is for rollback, and only names the JS engine whose memory it holds. A save carries that
//! engine too, so it outlives an upgrade of this library.

mod basis;
mod carried;
mod envelope;
mod format;
mod state;
#[cfg(test)]
mod tests;

use basis::SnapshotBasis;
pub(crate) use carried::CarriedEngines;
pub(crate) use envelope::Envelope;
pub use envelope::SnapshotError;
use format::Snapshot;
use state::StateAccess;

use super::artifact::Program;
use super::guest::{Admission, Allowance, Failure, isolated, metered};
use super::instance::{Blank, EvictableState, InstanceState};
use super::{Artifact, Instance, PolicyError};
use crate::process::OwnerId;

impl Artifact {
    fn state_of(&self, instance: wasmtime::Instance) -> StateAccess<'_> {
        StateAccess {
            instance,
            image: self.0.program.image(),
            zero_at_start: match &self.0.program {
                Program::Js(program) => Some(program.engine.zero_at_start()),
                Program::Wasm(_) => None,
            },
        }
    }

    /// An instance in the saved state, with no code run. It takes the share of the memory cap that
    /// `replaces` has. A snapshot does not hold the `detail`, so the instance has none.
    ///
    /// A snapshot with another engine or other limits is accepted if this artifact, or a clone of it, has
    /// resumed a save with those.
    pub(crate) fn resume(
        &self,
        snapshot: &[u8],
        replaces: Option<&Instance>,
    ) -> Result<Instance, SnapshotError> {
        self.resume_with(snapshot, replaces, None)
    }

    /// As [`Self::resume`], for a snapshot out of a save. The instance keeps the JS engine and the limits on
    /// memory and logs that it was saved with. An engine that is new to the process is compiled on this
    /// thread, which takes seconds.
    pub(crate) fn resume_saved(
        &self,
        snapshot: &[u8],
        engines: &CarriedEngines,
    ) -> Result<Instance, SnapshotError> {
        self.resume_with(snapshot, None, Some(engines))
    }

    fn resume_with(
        &self,
        snapshot: &[u8],
        replaces: Option<&Instance>,
        carried: Option<&CarriedEngines>,
    ) -> Result<Instance, SnapshotError> {
        let Snapshot { basis, state, data } = format::read_snapshot(snapshot)?;
        let (runs_as, running) = isolated(|| -> Result<_, SnapshotError> {
            let runs_as = basis.choose_variant(self, replaces, carried)?;
            let mut blank = runs_as
                .blank_in_place_of(replaces)
                .map_err(SnapshotError::of_engine)?;
            let access = runs_as.state_of(blank.instance);
            let (written, _) = metered(&mut blank.store, Allowance::Unlimited, |store| {
                Ok(access.write(store, &state, data))
            });
            written.map_err(Failure::into_error)??;
            let running = blank
                .skip_start(&runs_as)
                .map_err(SnapshotError::of_engine)?;
            Ok((runs_as, running))
        })??;
        self.keep_variant(&runs_as);
        Ok(Instance {
            artifact: self.clone(),
            runs_as,
            detail: None,
            state: EvictableState::new(running, OwnerId::default()),
        })
    }

    fn blank_in_place_of(&self, replaces: Option<&Instance>) -> Result<Blank, PolicyError> {
        // A share of the memory cap covers only what its instance needed.
        match replaces.filter(|old| old.runs_as.needs() == self.needs()) {
            Some(old) => old.state.with_state(|old| match old {
                InstanceState::Running(old) => {
                    Blank::new(self, Admission::Replacing(old.footprint()))
                }
                InstanceState::Dead(_) => Blank::new(self, Admission::New),
            }),
            None => Blank::new(self, Admission::New),
        }
    }
}

impl Instance {
    /// Everything that the policy holds, as bytes for a rollback. The cost follows the memory that it has,
    /// not its limit. Use [`Self::save`] for bytes that must outlive an upgrade of this library.
    pub fn snapshot(&mut self) -> Result<Vec<u8>, SnapshotError> {
        self.state.with_state(|state| match state {
            InstanceState::Running(running) => isolated(|| {
                let access = self.runs_as.state_of(running.instance);
                let untouched = running.untouched_memory().unwrap_or_default();
                let (state, data) = access.read(&mut running.store, &untouched);
                format::write_snapshot(SnapshotBasis::of(&self.runs_as), state, &data)
            })?,
            InstanceState::Dead(cause) => Err(SnapshotError::Refused(format!(
                "a dead instance has no state; it died of {cause}"
            ))),
        })
    }

    /// A snapshot together with the JS engine that it needs, which adds about 2 MB to that of a JS policy.
    /// Every later release restores it, also under other limits on memory and logs.
    pub fn save(&mut self) -> Result<Vec<u8>, SnapshotError> {
        let mut engines = CarriedEngines::default();
        engines.add(self);
        format::write_save(&self.snapshot()?, &engines)
    }

    /// Goes back to a snapshot or a save of this artifact, from any process. It revives a dead instance, and
    /// runs neither start-up code nor `init`. A save's JS engine is compiled first if it is new to the process.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), SnapshotError> {
        let (snapshot, carried) = format::unwrap_save(snapshot)?;
        let Self { runs_as, state, .. } =
            self.artifact
                .resume_with(snapshot, Some(self), carried.as_ref())?;
        (self.runs_as, self.state) = (runs_as, state);
        Ok(())
    }
}
