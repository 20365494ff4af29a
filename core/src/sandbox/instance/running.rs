//! A wasmtime instance of either runtime, before and after its start.

use std::ops::Range;

use super::explain::Inspected;
use super::sampling::sample_from_now_on;
use crate::data::Tape;
use crate::limits::{Detail, PolicyLimits};
use crate::process::OwnerId;
use crate::sandbox::artifact::Program;
use crate::sandbox::guest::{
    Admission, Allowance, Evidence, Failure, Footprint, GuestStore, Spent, metered, new_store,
};
use crate::sandbox::js::{HotCode, JsExports};
use crate::sandbox::output::read_decision;
use crate::sandbox::wasm::{self, WasmExports};
use crate::sandbox::{Artifact, Decision, PolicyError};

/// An instance in which none of the policy's code has run.
pub(in crate::sandbox) struct Blank {
    pub store: GuestStore,
    pub instance: wasmtime::Instance,
}

/// An instance that has been started or restored, and so can be called.
pub(in crate::sandbox) struct Running {
    pub store: GuestStore,
    pub instance: wasmtime::Instance,
    entry_points: EntryPoints,
    hot_code: Option<Box<HotCode>>,
}

/// How one call of `think` went.
pub(super) struct Thought {
    pub result: Result<Decision, Failure>,
    pub rejection: Option<PolicyError>,
    pub spent: Spent,
}

impl Thought {
    pub fn not_begun(failure: Failure) -> Self {
        Self {
            result: Err(failure),
            rejection: None,
            spent: Spent::default(),
        }
    }
}

enum EntryPoints {
    Js(JsExports),
    Wasm(WasmExports),
}

impl Blank {
    pub fn new(artifact: &Artifact, admission: Admission<'_>) -> Result<Self, PolicyError> {
        let program = &artifact.0.program;
        let limits = artifact.limits();
        let needs = artifact.needs();
        let image = program.image();
        let engine = image.linked.module().engine();
        let footprint = Footprint::claim(engine, needs, admission)?;
        let mut store = new_store(engine, limits, needs.max_memory_bytes, footprint)?;
        let (instance, _) = metered(&mut store, Allowance::Unlimited, |store| {
            image
                .linked
                .instantiate(store)
                .map_err(|error| program.failure_of(error))
        });
        let instance = instance.map_err(Failure::into_error)?;
        store.data_mut().memories = image.memories(&mut store, instance);
        Ok(Self { store, instance })
    }

    /// Runs the top-level code and `init`. Also gives the `detail` that the policy declares.
    pub fn start(
        self,
        artifact: &Artifact,
        seed: u64,
        match_data: &Tape,
    ) -> Result<(Running, Option<Detail>), PolicyError> {
        let Self {
            mut store,
            instance,
        } = self;
        let limits = artifact.limits();
        let (started, spent) =
            metered(
                &mut store,
                Allowance::for_load(limits),
                |store| match &artifact.0.program {
                    Program::Js(program) => {
                        let (exports, detail) =
                            program.start(store, instance, limits, seed, match_data)?;
                        Ok((EntryPoints::Js(exports), detail))
                    }
                    Program::Wasm(program) => {
                        let exports = program.start(store, instance, seed, match_data)?;
                        Ok((EntryPoints::Wasm(exports), program.detail.clone()))
                    }
                },
            );
        let mut inspected = Inspected {
            store: &mut store,
            instance,
            artifact,
        };
        let (entry_points, detail) = started.map_err(|mut failure| {
            inspected.explain(&mut failure);
            failure.into_error()
        })?;
        if let Some(profiler) = artifact.profiler() {
            profiler.note_load(1000.0 * spent.cpu.as_secs_f64());
        }
        sample_from_now_on(&mut store, instance, artifact);
        let running = Running::new(store, instance, entry_points, artifact);
        Ok((running, detail))
    }

    /// For an instance into which a snapshot has been written, so that it needs no start.
    pub fn skip_start(self, artifact: &Artifact) -> Result<Running, PolicyError> {
        let Self {
            mut store,
            instance,
        } = self;
        let entry_points = match artifact.0.program {
            Program::Js(_) => JsExports::find(&mut store, instance).map(EntryPoints::Js),
            Program::Wasm(_) => WasmExports::find(&mut store, instance).map(EntryPoints::Wasm),
        };
        let entry_points = entry_points.map_err(Failure::into_error)?;
        let mut running = Running::new(store, instance, entry_points, artifact);
        if let Some(hot_code) = &mut running.hot_code {
            hot_code
                .after_restore(&mut running.store)
                .map_err(Failure::into_error)?;
        }
        Ok(running)
    }
}

impl Running {
    fn new(
        store: GuestStore,
        instance: wasmtime::Instance,
        entry_points: EntryPoints,
        artifact: &Artifact,
    ) -> Self {
        let hot_code = match (&entry_points, artifact.hot_source()) {
            (EntryPoints::Js(exports), Some(source)) => Some(Box::new(HotCode::new(
                source,
                instance,
                exports,
                artifact.limits(),
            ))),
            _ => None,
        };
        Self {
            store,
            instance,
            entry_points,
            hot_code,
        }
    }

    pub fn footprint(&self) -> &Footprint {
        &self.store.data().footprint
    }

    /// The addresses that its JS engine has never written to.
    pub fn untouched_memory(&mut self) -> Option<Range<usize>> {
        self.hot_code.as_ref()?.untouched_memory(&mut self.store)
    }

    /// Calls `think`, and sees to compiled code before and after. `artifact` is the one that it runs as.
    pub(super) fn think(
        &mut self,
        artifact: &Artifact,
        observation: &Tape,
        owner: impl FnOnce() -> OwnerId,
    ) -> Thought {
        if let Some(hot_code) = &mut self.hot_code
            && let Err(failure) = hot_code.before_call(&mut self.store)
        {
            return Thought::not_begun(failure);
        }
        let mut thought = self.think_and_explain(artifact, observation);
        if let Some(hot_code) = &mut self.hot_code
            && !matches!(thought.result, Err(Failure::Fatal(_)))
            && let Err(failure) = hot_code.after_call(&mut self.store, thought.spent, owner)
        {
            thought.result = Err(failure);
        }
        thought
    }

    fn think_and_explain(&mut self, artifact: &Artifact, observation: &Tape) -> Thought {
        let (mut result, spent) = self.run_think(artifact.limits(), observation);
        // A wasm policy's own logs say this, or else the game wants none.
        self.store.data_mut().evidence.last_line = None;
        let mut inspected = Inspected {
            store: &mut self.store,
            instance: self.instance,
            artifact,
        };
        if let Err(failure) = &mut result {
            inspected.explain(failure);
        }
        if let Some(profiler) = artifact.profiler()
            && let Some(bytes) = inspected.peak_heap_bytes()
        {
            profiler.note_heap(bytes);
        }
        Thought {
            rejection: inspected.take_rejection(),
            result,
            spent,
        }
    }

    fn run_think(
        &mut self,
        limits: &PolicyLimits,
        observation: &Tape,
    ) -> (Result<Decision, Failure>, Spent) {
        let store = &mut self.store;
        store.data_mut().evidence = Evidence::default();
        store.data_mut().max_log_lines = limits.max_log_lines as usize;
        let allowance = Allowance::for_call(limits);
        let keep = limits.max_intents_per_call as usize;
        // The policy chooses how costly its output is to read, so that counts against its budget.
        let read = |output: &[u8]| read_decision(output, keep).map_err(Failure::Usable);
        match &self.entry_points {
            EntryPoints::Js(js) => metered(store, allowance, |store| {
                read(js.think(store, observation)?)
            }),
            // Printing the observation is the host's own work, so it is outside the budget.
            EntryPoints::Wasm(wasm) => match wasm::json_of(observation) {
                Ok(json) => metered(store, allowance, |store| read(wasm.think(store, &json)?)),
                Err(failure) => (Err(failure), Spent::default()),
            },
        }
    }
}
