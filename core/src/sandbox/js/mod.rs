//! The host's side of the JS engine, which is QuickJS compiled to wasm (see `core/guest`).
//!
//! A policy may have corrupted the engine, so nothing that it returns is trusted.

mod code;
mod compiled;
mod hot_code;
mod inspection;
mod interface;
mod rules;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use wasmtime::{Instance, Memory, TypedFunc};

pub(super) use code::{EngineCode, EngineId, FIRST_ENGINE};
pub(super) use compiled::{JsEngine, compiles_hot_code};
pub(super) use hot_code::{HotCode, HotSource, HotSourceCell};
pub(super) use inspection::Inspection;
pub(super) use interface::Interface;

use super::guest::{self, Failure, GuestStore};
use super::output::read_detail;
use super::{MESSAGE_MAX_BYTES, PolicyCode, PolicyError, protocol};
use crate::data::Tape;
use crate::limits::{Detail, PolicyLimits};

/// Parsing leaves twice as much memory behind as the result takes, and a wasm memory never shrinks. From
/// this size on, that costs more than a second instance does.
const LARGE_SOURCE_BYTES: usize = 16 << 10;
/// Bytecode is about twice its source, but can be far more: each nested function holds a copy of its text.
const BYTECODE_PER_SOURCE_BYTE: usize = 4;

pub(super) struct JsProgram {
    pub engine: Arc<JsEngine>,
    source: Arc<str>,
    /// For a large source: what an instance of its own has compiled, which is empty if it could not.
    pub bytecode: Option<OnceLock<Box<[u8]>>>,
}

pub(super) struct JsExports {
    memory: Memory,
    reserve: TypedFunc<u32, u32>,
    think: TypedFunc<u32, u64>,
    /// An engine that a save has brought may have none.
    rejection: Option<TypedFunc<(), u64>>,
}

fn crashed(cause: &str) -> Failure {
    Failure::Fatal(PolicyCode::Threw.because(format_args!("the engine crashed: {cause}")))
}

pub(super) fn stopped(error: wasmtime::Error) -> Failure {
    guest::stopped(error, |trap| crashed(&guest::trap_text(trap)))
}

pub(crate) fn source_text(code: &[u8]) -> Result<&str, PolicyError> {
    str::from_utf8(code).map_err(|error| {
        PolicyCode::Compile.because(format_args!(
            "the source is not UTF-8 at byte {}",
            error.valid_up_to()
        ))
    })
}

impl JsProgram {
    pub fn new(code: &[u8], limits: &PolicyLimits) -> Result<Self, PolicyError> {
        let source = source_text(code)?;
        Ok(Self {
            engine: JsEngine::own(limits.fuel.is_some())?,
            source: source.strip_prefix('\u{feff}').unwrap_or(source).into(),
            bytecode: (source.len() >= LARGE_SOURCE_BYTES).then(OnceLock::new),
        })
    }

    /// The same source on `engine`. Bytecode belongs to the engine that made it, so it is left behind.
    pub fn on_engine(&self, engine: Arc<JsEngine>) -> Self {
        Self {
            engine,
            source: Arc::clone(&self.source),
            bytecode: None,
        }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The most that the source and its bytecode can come to.
    pub fn code_bytes(&self) -> usize {
        self.source.len() * (1 + BYTECODE_PER_SOURCE_BYTE)
    }

    /// The source as bytecode, which is empty if it would be too large. The instance is of no use afterwards.
    pub fn compile(
        &self,
        store: &mut GuestStore,
        instance: Instance,
        limits: &PolicyLimits,
    ) -> Result<Box<[u8]>, Failure> {
        let exports = JsExports::find(store, instance)?;
        let compile = instance
            .get_typed_func(&mut *store, "compile")
            .map_err(stopped)?;
        exports
            .input(store, self.source.len())?
            .copy_from_slice(self.source.as_bytes());
        let reply = compile
            .call(
                &mut *store,
                (self.source.len() as u32, limits.memory_bytes as u32),
            )
            .map_err(stopped)?;
        let bytecode = &exports.memory.data(&*store)[exports.reply(store, reply)?];
        Ok(if self.source.len() + bytecode.len() <= self.code_bytes() {
            bytecode.into()
        } else {
            Box::default()
        })
    }

    /// Runs the top-level code and `init`. Also gives the `detail` that the policy declares.
    pub fn start(
        &self,
        store: &mut GuestStore,
        instance: Instance,
        limits: &PolicyLimits,
        seed: u64,
        match_data: &Tape,
    ) -> Result<(JsExports, Option<Detail>), Failure> {
        let exports = JsExports::find(store, instance)?;
        let start = instance
            .get_typed_func(&mut *store, "start")
            .map_err(stopped)?;
        let init = instance
            .get_typed_func(&mut *store, "init")
            .map_err(stopped)?;

        let bytecode = self
            .bytecode
            .as_ref()
            .and_then(OnceLock::get)
            .filter(|bytecode| !bytecode.is_empty());
        let code = bytecode.map_or(self.source.as_bytes(), |bytecode| bytecode);
        exports.input(store, code.len())?.copy_from_slice(code);
        let heap_bytes = limits.memory_bytes as u32;
        let arguments = (
            code.len() as u32,
            u32::from(bytecode.is_some()),
            seed,
            heap_bytes,
            limits.max_log_lines,
            limits.max_log_line_bytes,
        );
        let reply = start.call(&mut *store, arguments).map_err(stopped)?;
        let declared = &exports.memory.data(&*store)[exports.reply(store, reply)?];
        let detail = (!declared.is_empty())
            .then(|| read_detail(declared))
            .transpose()
            .map_err(Failure::Usable)?;
        let reply = exports.pass(store, &init, match_data)?;
        exports.reply(store, reply)?;
        Ok((exports, detail))
    }
}

impl JsExports {
    pub fn find(store: &mut GuestStore, instance: Instance) -> Result<Self, Failure> {
        Ok(Self {
            memory: instance
                .get_memory(&mut *store, "memory")
                .ok_or_else(|| crashed("it has no memory"))?,
            reserve: instance
                .get_typed_func(&mut *store, "reserve")
                .map_err(stopped)?,
            think: instance
                .get_typed_func(&mut *store, "think")
                .map_err(stopped)?,
            rejection: instance.get_typed_func(&mut *store, "rejection").ok(),
        })
    }

    pub fn think<'a>(
        &self,
        store: &'a mut GuestStore,
        observation: &Tape,
    ) -> Result<&'a [u8], Failure> {
        let reply = self.pass(store, &self.think, observation)?;
        let output = self.reply(store, reply & !protocol::HAS_REJECTION)?;
        if reply & protocol::HAS_REJECTION != 0
            && let Some(rejection) = &self.rejection
        {
            let reply = rejection.call(&mut *store, ()).map_err(stopped)?;
            let rejection = self.reply(store, reply).err().map(Failure::into_error);
            store.data_mut().evidence.rejection = rejection;
        }
        Ok(&self.memory.data(&*store)[output])
    }

    /// Calls `function` with `tape`, and gives its reply.
    fn pass(
        &self,
        store: &mut GuestStore,
        function: &TypedFunc<u32, u64>,
        tape: &Tape,
    ) -> Result<u64, Failure> {
        // A tape's layout depends on how it was written, and equal values must cost the same fuel.
        let canonical = store
            .data()
            .counts_fuel
            .then(|| tape.canonical())
            .transpose();
        let canonical = canonical
            .map_err(|fault| Failure::Usable(PolicyError::unreadable("the input", &fault)))?;
        let tape = canonical.as_ref().unwrap_or(tape);
        tape.copy_to(self.input(store, tape.byte_len())?);
        function
            .call(&mut *store, tape.byte_len() as u32)
            .map_err(stopped)
    }

    fn input<'a>(&self, store: &'a mut GuestStore, len: usize) -> Result<&'a mut [u8], Failure> {
        // A length that no heap can hold ends as `memory_limit` in the guest.
        let asked = len.min(i32::MAX as usize - 16) as u32;
        let address = self.reserve.call(&mut *store, asked).map_err(stopped)?;
        let memory = self.memory.data_mut(store);
        let region = guest::region(memory, address, len)
            .ok_or_else(|| crashed("its buffer is out of bounds"))?;
        Ok(&mut memory[region])
    }

    fn reply(&self, store: &GuestStore, reply: u64) -> Result<Range<usize>, Failure> {
        let memory = self.memory.data(store);
        let text = inspection::text_of(memory, reply)
            .ok_or_else(|| crashed("its reply is out of bounds"))?;
        let code = match (reply >> protocol::STATUS_SHIFT) as u8 {
            protocol::OK => return Ok(text),
            protocol::COMPILE => PolicyCode::Compile,
            protocol::MISSING_EXPORT => PolicyCode::MissingExport,
            protocol::THREW => PolicyCode::Threw,
            protocol::BAD_OUTPUT => PolicyCode::BadOutput,
            _ => return Err(crashed("its reply has no known status")),
        };
        let len = text.len().min(MESSAGE_MAX_BYTES + 3);
        let message = &memory[text][..len];
        Err(Failure::Usable(
            code.because(String::from_utf8_lossy(message)),
        ))
    }
}
