//! The Policy ABI's wasm side: JSON bytes in through `alloc`, JSON bytes out.

mod complexity;
mod constructors;
mod names;
mod rules;

use std::borrow::Cow;

use wasmtime::{
    Global, Instance, Linker, Memory, Trap, TypedFunc, WasmBacktrace, WasmParams, WasmResults,
};

pub(super) use complexity::validate;
use names::FunctionNames;
pub(super) use rules::has_type;
pub(crate) use rules::{DETAIL_SECTION, MAX_TABLE_ENTRIES, PAGE_BYTES, SEED_EXPORT};

use super::engine::engine;
use super::frames::Frame;
use super::guest::{self, Failure, GuestStore, Image, Needs};
use super::rewrite::{COUNTED_STACK_BYTES, DEPTH, START};
use super::{PolicyCode, PolicyError};
use crate::data::{DataError, MAX_BYTES, Tape};
use crate::limits::{Detail, PolicyLimits, Runtime};

pub(super) struct WasmProgram {
    pub image: Image,
    pub needs: Needs,
    pub detail: Option<Detail>,
    /// The export that runs the constructors, if the host has to call one.
    constructors: Option<&'static str>,
    names: FunctionNames,
}

pub(super) struct WasmExports {
    memory: Memory,
    alloc: TypedFunc<u32, u32>,
    think: TypedFunc<(u32, u32), u64>,
    /// With fuel, the global that counts the bytes of stack in use.
    depth: Option<Global>,
}

fn threw(trap: Trap) -> Failure {
    Failure::Usable(
        PolicyCode::Threw.because(format_args!("RuntimeError: {}", guest::trap_text(trap))),
    )
}

pub(super) fn stopped(error: wasmtime::Error) -> Failure {
    guest::stopped(error, threw)
}

/// The indices of the running functions, the innermost first.
pub(super) fn functions_in(stack: &WasmBacktrace) -> Vec<u32> {
    stack
        .frames()
        .iter()
        .map(|frame| frame.func_index())
        .collect()
}

/// Checks a module against the static rules, without compiling it.
pub(crate) fn check_module(module: &[u8], limits: &PolicyLimits) -> Result<(), PolicyError> {
    guest::isolated(|| rules::check(module, limits))?.map(drop)
}

pub(super) fn json_of(tape: &Tape) -> Result<Cow<'_, [u8]>, Failure> {
    if let Some(json) = tape.kept_json() {
        return Ok(json.into());
    }
    let too_large = || {
        Failure::Usable(PolicyError::unreadable(
            "the observation",
            &DataError::TooLarge,
        ))
    };
    let json = tape
        .root()
        .to_json_within(MAX_BYTES)
        .ok_or_else(too_large)?;
    Ok(json.into_bytes().into())
}

impl WasmProgram {
    pub fn compile(code: &[u8], limits: &PolicyLimits) -> Result<Self, PolicyError> {
        let rules::Accepted {
            needs,
            detail,
            frames,
        } = rules::check(code, limits)?;
        let constructors = constructors::export_to_call(code)?;
        let mut linker = Linker::new(engine(Runtime::Wasm, limits.fuel.is_some())?);
        linker
            .func_wrap("env", "log", guest::log)
            .map_err(PolicyError::host)?;
        let counted_frames = limits.fuel.is_some().then_some(&frames[..]);
        // The module is valid and within our limits, so a failure is the host's.
        let image = Image::compile(&linker, code, counted_frames).map_err(PolicyError::host)?;
        Ok(Self {
            image,
            needs,
            detail,
            constructors,
            names: FunctionNames::read(code),
        })
    }

    pub fn code_bytes(&self) -> usize {
        self.image.code_bytes() + self.names.bytes()
    }

    pub fn frames(&self, functions: &[u32]) -> Vec<Frame> {
        functions
            .iter()
            .map(|function| self.names.frame(*function))
            .collect()
    }

    /// Hands over the seed, and runs the start function, the constructors and `init`, as far as the module has them.
    pub fn start(
        &self,
        store: &mut GuestStore,
        instance: Instance,
        seed: u64,
        match_data: &Tape,
    ) -> Result<WasmExports, Failure> {
        let exports = WasmExports::find(store, instance)?;
        if let Ok(take_seed) = instance.get_typed_func(&mut *store, SEED_EXPORT) {
            exports.run::<_, ()>(store, &take_seed, seed)?;
        }
        if let Some(start) = instance.get_func(&mut *store, START) {
            exports.run::<_, ()>(store, &start.typed(&*store).map_err(stopped)?, ())?;
        }
        if let Some(name) = self.constructors {
            let constructors = instance
                .get_typed_func(&mut *store, name)
                .map_err(stopped)?;
            exports.run::<_, ()>(store, &constructors, ())?;
        }
        if let Some(init) = instance.get_func(&mut *store, "init") {
            let input = exports.input(store, &json_of(match_data)?)?;
            exports.run::<_, ()>(store, &init.typed(&*store).map_err(stopped)?, input)?;
        }
        Ok(exports)
    }
}

fn out_of_bounds(function: &str) -> Failure {
    Failure::Usable(
        PolicyCode::BadOutput.because(format_args!("{function} returned a region outside memory")),
    )
}

impl WasmExports {
    pub fn find(store: &mut GuestStore, instance: Instance) -> Result<Self, Failure> {
        let no_memory = || Failure::Fatal(PolicyError::host("a checked module has no memory"));
        Ok(Self {
            memory: instance
                .get_memory(&mut *store, "memory")
                .ok_or_else(no_memory)?,
            alloc: instance
                .get_typed_func(&mut *store, "alloc")
                .map_err(stopped)?,
            think: instance
                .get_typed_func(&mut *store, "think")
                .map_err(stopped)?,
            depth: instance.get_global(&mut *store, DEPTH),
        })
    }

    fn run<In: WasmParams, Out: WasmResults>(
        &self,
        store: &mut GuestStore,
        function: &TypedFunc<In, Out>,
        input: In,
    ) -> Result<Out, Failure> {
        if let Some(depth) = self.depth {
            depth.set(&mut *store, 0.into()).map_err(stopped)?;
        }
        function.call(&mut *store, input).map_err(|error| {
            let functions = error.downcast_ref().map(functions_in).unwrap_or_default();
            store.data_mut().evidence.wasm_functions = functions;
            let Some(depth) = self.depth else {
                return stopped(error);
            };
            guest::stopped(error, |trap| match trap {
                // Another machine may have had room, so it is not the policy's result.
                Trap::StackOverflow => Failure::Fatal(PolicyError::host(
                    "the stack ran out before the counted depth did",
                )),
                _ if depth.get(store).unwrap_i32() > COUNTED_STACK_BYTES => {
                    threw(Trap::StackOverflow)
                }
                _ => threw(trap),
            })
        })
    }

    pub fn think<'a>(
        &self,
        store: &'a mut GuestStore,
        observation: &[u8],
    ) -> Result<&'a [u8], Failure> {
        let input = self.input(store, observation)?;
        let output = self.run(store, &self.think, input)?;
        let memory = self.memory.data(&*store);
        let address = (output >> 32) as u32;
        let len = output as u32 as usize;
        let region = guest::region(memory, address, len).ok_or_else(|| out_of_bounds("think"))?;
        Ok(&memory[region])
    }

    fn input(&self, store: &mut GuestStore, json: &[u8]) -> Result<(u32, u32), Failure> {
        let address = self.run(store, &self.alloc, json.len() as u32)?;
        let memory = self.memory.data_mut(store);
        let region =
            guest::region(memory, address, json.len()).ok_or_else(|| out_of_bounds("alloc"))?;
        memory[region].copy_from_slice(json);
        Ok((address, json.len() as u32))
    }
}
