//! Makes a fresh instance of an artifact.

use super::Instance;
use super::eviction::{EvictableState, make_room};
use super::match_data::check_match_data;
use super::running::Blank;
use crate::data::Tape;
use crate::process::OwnerId;
use crate::sandbox::artifact::Program;
use crate::sandbox::guest::{Admission, Allowance, Failure, isolated, metered};
use crate::sandbox::{Artifact, PolicyCode, PolicyError};

/// What an instance starts from.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Seeds `Math.random`, and the random numbers of a built wasm module.
    pub seed: u64,
    /// What `init` receives; `null` when absent.
    pub match_data: Option<Tape>,
}

/// Why a load gave no instance.
pub(crate) enum LoadFailure {
    /// None of the policy's code has run.
    Refused(PolicyError),
    /// Its top-level code or its `init` failed.
    Died(PolicyError),
}

impl LoadFailure {
    pub fn into_error(self) -> PolicyError {
        let (Self::Refused(error) | Self::Died(error)) = self;
        error
    }
}

impl Artifact {
    /// Makes a fresh instance on this thread: runs the top-level code, then `init`.
    pub fn load(&self, options: &LoadOptions) -> Result<Instance, PolicyError> {
        self.load_for(OwnerId::default(), options)
    }

    /// As [`Self::load`], for an instance whose memory counts as `owner`'s.
    pub(crate) fn load_for(
        &self,
        owner: OwnerId,
        options: &LoadOptions,
    ) -> Result<Instance, PolicyError> {
        self.start(Admission::New, owner, options)
            .map_err(LoadFailure::into_error)
    }

    /// As [`Self::load_for`], in the place of an instance that has died.
    pub(crate) fn restart(
        &self,
        owner: OwnerId,
        options: &LoadOptions,
    ) -> Result<Instance, LoadFailure> {
        self.start(Admission::Restart, owner, options)
    }

    fn start(
        &self,
        admission: Admission<'_>,
        owner: OwnerId,
        options: &LoadOptions,
    ) -> Result<Instance, LoadFailure> {
        let null = Tape::of(&());
        let match_data = options.match_data.as_ref().unwrap_or(&null);
        check_match_data(match_data).map_err(LoadFailure::Refused)?;
        let (running, detail) = isolated(|| {
            self.make_bytecode().map_err(LoadFailure::Refused)?;
            let blank = Blank::new(self, admission).map_err(LoadFailure::Refused)?;
            blank
                .start(self, options.seed, match_data)
                .map_err(LoadFailure::Died)
        })
        .map_err(LoadFailure::Refused)??;
        let state = EvictableState::new(running, owner);
        make_room();
        Ok(Instance {
            artifact: self.clone(),
            runs_as: self.clone(),
            detail,
            state,
        })
    }

    /// Compiles a large JS source once, in an instance of its own and with a load's allowance.
    fn make_bytecode(&self) -> Result<(), PolicyError> {
        let Program::Js(program) = &self.0.program else {
            return Ok(());
        };
        let Some(bytecode) = program
            .bytecode
            .as_ref()
            .filter(|bytecode| bytecode.get().is_none())
        else {
            return Ok(());
        };
        let Blank {
            mut store,
            instance,
        } = Blank::new(self, Admission::New)?;
        let (compiled, _) = metered(&mut store, Allowance::for_load(self.limits()), |store| {
            program.compile(store, instance, self.limits())
        });
        let compiled = match compiled.map_err(Failure::into_error) {
            Ok(compiled) => compiled,
            // These may depend on the moment, and loading the source would take as long again.
            Err(error) if matches!(error.code, PolicyCode::Timeout | PolicyCode::HostError) => {
                return Err(error);
            }
            // Loading the source itself then names the fault, if there is one.
            Err(_) => Box::default(),
        };
        // Another thread may have been first, with the same result.
        _ = bytecode.set(compiled);
        Ok(())
    }
}
