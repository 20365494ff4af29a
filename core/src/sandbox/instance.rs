//! One loaded policy: its life from load to death, and its calls.

use super::artifact::Program;
use super::budget::{Allowance, Spent};
use super::footprint::Footprint;
use super::guest::{Failure, GuestStore, isolated, metered, new_store};
use super::life::{Life, make_room};
use super::match_data::check_match_data;
use super::{Artifact, OUTPUT_MAX_BYTES, OUTPUT_MAX_DEPTH, PolicyCode, PolicyError, js, wasm};
use crate::data::{DataError, Tape};
use crate::limits::{Detail, Runtime};
use crate::process::OwnerId;

/// What an instance starts from.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Seeds `Math.random`.
    pub seed: u64,
    /// What `init` receives; `null` when absent.
    pub match_data: Option<Tape>,
}

/// What one call gave and cost.
#[derive(Debug)]
pub struct Call {
    /// The intents, or why there are none.
    pub result: Result<Decision, PolicyError>,
    /// The lines that the policy logged, unless the call killed it.
    pub logs: Vec<String>,
    /// Wall time in the sandbox.
    pub ms: f64,
    /// The CPU time that it used, which is what counts without fuel.
    pub cpu_ms: f64,
    /// The fuel that it used, if the limits have fuel. After a trap it can be too low, since wasmtime
    /// stores its count only at calls.
    pub fuel: Option<u64>,
}

/// The output of a successful call. The intents are untrusted JSON.
#[derive(Debug)]
pub struct Decision {
    /// An array.
    pub intents: Tape,
    /// How many more than `maxIntentsPerCall` there were.
    pub dropped: usize,
}

impl Call {
    /// A call that failed before it reached the policy.
    pub fn refused(error: PolicyError) -> Self {
        Self {
            result: Err(error),
            logs: Vec::new(),
            ms: 0.0,
            cpu_ms: 0.0,
            fuel: None,
        }
    }
}

/// A loaded policy. Its state lasts from call to call, and dropping it frees everything.
pub struct Instance {
    pub(super) artifact: Artifact,
    pub(super) detail: Option<Detail>,
    pub(super) life: Life,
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

pub(super) struct Running {
    pub store: GuestStore,
    pub instance: wasmtime::Instance,
    exports: Exports,
}

enum Exports {
    Js(js::Exports),
    Wasm(wasm::Exports),
}

impl Artifact {
    /// Makes a fresh instance on this thread: runs the top-level code, then `init`.
    pub fn load(&self, options: &LoadOptions) -> Result<Instance, PolicyError> {
        self.try_load(options).map_err(LoadFailure::into_error)
    }

    /// As [`Self::load`], and tells whether any of the policy's code had run when it failed.
    pub(crate) fn try_load(&self, options: &LoadOptions) -> Result<Instance, LoadFailure> {
        self.try_load_for(OwnerId::default(), options)
    }

    /// As [`Self::try_load`], for an instance whose memory counts as `owner`'s from the start.
    pub(crate) fn try_load_for(
        &self,
        owner: OwnerId,
        options: &LoadOptions,
    ) -> Result<Instance, LoadFailure> {
        let null = Tape::of(&());
        let match_data = options.match_data.as_ref().unwrap_or(&null);
        check_match_data(match_data).map_err(LoadFailure::Refused)?;
        let (running, detail) = isolated(|| {
            self.make_bytecode().map_err(LoadFailure::Refused)?;
            let mut running = Running::blank(self, None).map_err(LoadFailure::Refused)?;
            let detail = running
                .start(self, options.seed, match_data)
                .map_err(LoadFailure::Died)?;
            Ok((running, detail))
        })
        .map_err(LoadFailure::Refused)??;
        let life = Life::new(running, owner);
        make_room();
        Ok(Instance {
            artifact: self.clone(),
            detail,
            life,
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
        let Running {
            mut store,
            instance,
            exports: Exports::Js(exports),
        } = Running::blank(self, None)?
        else {
            unreachable!("the exports were made from the program")
        };
        let (compiled, _) = metered(&mut store, Allowance::for_load(self.limits()), |store| {
            program.compile(store, (instance, &exports), self.limits())
        });
        _ = bytecode.set(match compiled.map_err(Failure::into_error) {
            // These may depend on the moment, and loading the source would take as long again.
            Err(error) if matches!(error.code, PolicyCode::Timeout | PolicyCode::HostError) => {
                return Err(error);
            }
            // Loading the source itself then names the fault, if there is one.
            compiled => compiled.unwrap_or_default(),
        });
        Ok(())
    }
}

impl Instance {
    /// Runs `think` on this thread, within the budget.
    pub fn call(&mut self, observation: &Tape) -> Call {
        let call = self
            .life
            .with_state(|state| call(state, &self.artifact, observation));
        make_room();
        call
    }

    /// As [`Self::call`], for an observation that may not have been readable.
    pub fn call_with(&mut self, observation: Result<&Tape, &DataError>) -> Call {
        match observation {
            Ok(observation) => self.call(observation),
            Err(fault) => Call::refused(
                self.life
                    .death()
                    .unwrap_or_else(|| PolicyError::unreadable("the observation", fault)),
            ),
        }
    }

    /// The artifact's format.
    pub fn runtime(&self) -> Runtime {
        self.artifact.runtime()
    }

    /// What this instance was loaded from.
    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    /// The observation sections that the artifact asks for.
    pub fn detail(&self) -> Option<&Detail> {
        self.detail.as_ref()
    }

    /// Whether every further call fails with the error that killed it.
    pub fn is_dead(&self) -> bool {
        self.life.death().is_some()
    }

    /// Says whose memory this is, for when the default cap is nearly full.
    pub(crate) fn set_owner(&self, owner: OwnerId) {
        self.life.set_owner(owner);
    }
}

fn call(state: &mut Result<Running, PolicyError>, artifact: &Artifact, observation: &Tape) -> Call {
    let running = match state {
        Ok(running) => running,
        Err(error) => return Call::refused(error.clone()),
    };
    let (result, spent) = isolated(|| running.think(artifact, observation))
        .unwrap_or_else(|error| (Err(Failure::Fatal(error)), Spent::default()));
    let mut logs = std::mem::take(&mut running.store.data_mut().logs);
    if let Err(Failure::Fatal(error)) = &result {
        *state = Err(error.clone());
        logs.clear();
    }
    let [ms, cpu_ms] = [spent.wall, spent.cpu].map(|time| time.as_nanos() as f64 / 1e6);
    Call {
        result: result.map_err(Failure::into_error),
        logs,
        ms,
        cpu_ms,
        fuel: spent.fuel,
    }
}

impl Running {
    /// An instance in which none of the policy's code has run.
    pub fn blank(artifact: &Artifact, replaces: Option<&Self>) -> Result<Self, PolicyError> {
        let (program, limits) = (&artifact.0.program, artifact.limits());
        let (image, needs) = (program.image(), program.needs(limits));
        let engine = image.linked.module().engine();
        let footprint = match replaces {
            Some(old) => old.store.data().footprint.for_replacement(),
            None => Footprint::claim(engine, needs)?,
        };
        let mut store = new_store(engine, limits, needs.max_memory_bytes, footprint)?;
        let (made, _) = metered(&mut store, Allowance::Unlimited, |store| match program {
            Program::Js(js) => {
                js::Exports::instantiate(js, store).map(|(made, js)| (made, Exports::Js(js)))
            }
            Program::Wasm(wasm) => wasm::Exports::instantiate(wasm, store)
                .map(|(made, wasm)| (made, Exports::Wasm(wasm))),
        });
        let (instance, exports) = made.map_err(Failure::into_error)?;
        store.data_mut().memories = artifact.holder(instance).memories(&mut store);
        Ok(Self {
            store,
            instance,
            exports,
        })
    }

    pub fn footprint(&self) -> &Footprint {
        &self.store.data().footprint
    }

    fn start(
        &mut self,
        artifact: &Artifact,
        seed: u64,
        match_data: &Tape,
    ) -> Result<Option<Detail>, PolicyError> {
        let (
            Self {
                store,
                instance,
                exports,
            },
            limits,
        ) = (self, artifact.limits());
        let (detail, _) = metered(store, Allowance::for_load(limits), |store| {
            match (&artifact.0.program, &*exports) {
                (Program::Js(program), Exports::Js(js)) => {
                    program.start(store, (*instance, js), limits, seed, match_data)
                }
                (Program::Wasm(program), Exports::Wasm(wasm)) => wasm
                    .start(program, store, *instance, match_data)
                    .map(|()| program.detail.clone()),
                _ => unreachable!("the exports were made from the program"),
            }
        });
        detail.map_err(Failure::into_error)
    }

    fn think(
        &mut self,
        artifact: &Artifact,
        observation: &Tape,
    ) -> (Result<Decision, Failure>, Spent) {
        let (Self { store, exports, .. }, allowance) =
            (self, Allowance::for_call(artifact.limits()));
        store.data_mut().max_log_lines = artifact.limits().max_log_lines as usize;
        let keep = artifact.0.limits.max_intents_per_call as usize;
        // The policy chooses how costly its output is to read, so that counts against its budget.
        let read = |output: &[u8]| read_decision(output, keep).map_err(Failure::Usable);
        match exports {
            Exports::Js(js) => metered(store, allowance, |store| {
                read(js.think(store, observation)?)
            }),
            // Printing is the host's own work, so it does not.
            Exports::Wasm(wasm) => match wasm::json_of(observation) {
                Ok(json) => metered(store, allowance, |store| read(wasm.think(store, &json)?)),
                Err(failure) => (Err(failure), Spent::default()),
            },
        }
    }
}

fn read_output(json: &[u8], name: &str) -> Result<Tape, PolicyError> {
    if json.len() > OUTPUT_MAX_BYTES {
        return Err(PolicyCode::BadOutput.because(format_args!("{name} is larger than 1 MiB")));
    }
    Tape::parse_to_depth(json, OUTPUT_MAX_DEPTH)
        .map_err(|fault| PolicyCode::BadOutput.because(format_args!("{name} is {fault}")))
}

fn read_decision(json: &[u8], keep: usize) -> Result<Decision, PolicyError> {
    let mut intents = read_output(json, "the output")?;
    let dropped = intents
        .truncate_array(keep)
        .ok_or_else(|| PolicyCode::BadOutput.because("the output is not an array"))?;
    Ok(Decision { intents, dropped })
}

pub(super) fn read_detail(json: &[u8]) -> Result<Detail, PolicyError> {
    Detail::from_value(read_output(json, "detail")?.root()).ok_or_else(|| {
        PolicyCode::BadOutput.because("detail must be \"all\" or a list of distinct section names")
    })
}
