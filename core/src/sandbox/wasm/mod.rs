//! The Policy ABI's wasm side: JSON bytes in through `alloc`, JSON bytes out.

mod complexity;
mod rules;

use wasmtime::{InstancePre, Linker, Memory, Module, TypedFunc};

use super::engines::engines;
use super::guest::{self, Failure, GuestState, GuestStore};
use super::{PolicyCode, PolicyError};
use crate::data::{DataError, MAX_BYTES, Tape};
use crate::limits::{Detail, PolicyLimits};

pub(super) struct Program {
    linked: InstancePre<GuestState>,
    max_memory_bytes: u64,
    pub detail: Option<Detail>,
}

pub(super) struct Exports {
    memory: Memory,
    alloc: TypedFunc<u32, u32>,
    think: TypedFunc<(u32, u32), u64>,
}

fn stopped(error: wasmtime::Error) -> Failure {
    guest::stopped(error, |trap| {
        Failure::Usable(PolicyCode::Threw.because(format_args!("RuntimeError: {}", guest::trap_text(trap))))
    })
}

pub(super) fn json_of(tape: &Tape) -> Result<String, Failure> {
    let too_large = || Failure::Usable(PolicyError::unreadable("the observation", &DataError::TooLarge));
    tape.root().to_json_within(MAX_BYTES).ok_or_else(too_large)
}

impl Program {
    pub fn compile(code: &[u8], limits: &PolicyLimits) -> Result<Self, PolicyError> {
        let rules::Checked { max_memory_bytes, detail } = rules::check(code, limits)?;
        let engine = &engines()?.wasm;
        // The module is valid and within our limits, so a failure is the host's.
        let module = Module::from_binary(engine, code).map_err(PolicyError::host)?;
        let mut linker = Linker::new(engine);
        linker.func_wrap("env", "log", guest::log).map_err(PolicyError::host)?;
        let linked = linker.instantiate_pre(&module).map_err(PolicyError::host)?;
        Ok(Self { linked, max_memory_bytes, detail })
    }

    pub fn new_store(&self, limits: &PolicyLimits) -> Result<GuestStore, PolicyError> {
        guest::new_store(self.linked.module().engine(), limits, self.max_memory_bytes)
    }

    pub fn start(&self, store: &mut GuestStore, match_data: &Tape) -> Result<Exports, Failure> {
        let instance = self.linked.instantiate(&mut *store).map_err(stopped)?;
        let no_memory = || Failure::Fatal(PolicyError::host("a checked module has no memory"));
        let exports = Exports {
            memory: instance.get_memory(&mut *store, "memory").ok_or_else(no_memory)?,
            alloc: instance.get_typed_func(&mut *store, "alloc").map_err(stopped)?,
            think: instance.get_typed_func(&mut *store, "think").map_err(stopped)?,
        };
        if let Some(init) = instance.get_func(&mut *store, "init") {
            let input = exports.input(store, &json_of(match_data)?)?;
            init.typed::<_, ()>(&*store).and_then(|init| init.call(store, input)).map_err(stopped)?;
        }
        Ok(exports)
    }
}

fn out_of_bounds(function: &str) -> Failure {
    Failure::Usable(
        PolicyCode::BadOutput.because(format_args!("{function} returned a region outside memory")),
    )
}

impl Exports {
    pub fn think<'a>(&self, store: &'a mut GuestStore, observation: &str) -> Result<&'a [u8], Failure> {
        let input = self.input(store, observation)?;
        let output = self.think.call(&mut *store, input).map_err(stopped)?;
        let memory = self.memory.data(&*store);
        Ok(&memory[guest::region(memory, (output >> 32) as u32, output as u32 as usize)
            .ok_or_else(|| out_of_bounds("think"))?])
    }

    fn input(&self, store: &mut GuestStore, json: &str) -> Result<(u32, u32), Failure> {
        let address = self.alloc.call(&mut *store, json.len() as u32).map_err(stopped)?;
        let memory = self.memory.data_mut(store);
        let region = guest::region(memory, address, json.len()).ok_or_else(|| out_of_bounds("alloc"))?;
        memory[region].copy_from_slice(json.as_bytes());
        Ok((address, json.len() as u32))
    }
}
