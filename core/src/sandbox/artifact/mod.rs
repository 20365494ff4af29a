//! A policy that has passed the static checks, ready to be loaded any number of times.

mod cache;
mod variants;

use std::sync::Arc;

pub(super) use cache::COMPILED;
use variants::Variants;

use super::frames::ScriptPlace;
use super::guest::{CodeFootprint, Failure, Image, Needs, isolated};
use super::js::{self, EngineCode, HotSource, HotSourceCell, JsProgram};
use super::profile::{Profile, Profiler};
use super::source_map::{SourceMap, split_inline_map};
use super::wasm::{self, WasmProgram};
use super::{HashedCode, PolicyCode, PolicyError, engine};
use crate::limits::{PolicyLimits, Runtime};

/// A checked and compiled policy, with the limits that it was checked against. Clones share it.
#[derive(Clone)]
pub struct Artifact(
    pub(super) Arc<Compiled>,
    Variants,
    Diagnostics,
    HotSourceCell,
);

/// It is apart from the code, which other players may share.
#[derive(Clone, Default)]
struct Diagnostics {
    source_map: Option<Arc<SourceMap>>,
    profiler: Option<Arc<Profiler>>,
}

pub(super) struct Compiled {
    pub limits: PolicyLimits,
    /// Of the bytes as they were given.
    pub hash: [u8; 32],
    pub program: Program,
    /// Its variants share its code, and so this too.
    footprint: Arc<CodeFootprint>,
}

pub(super) enum Program {
    Js(JsProgram),
    Wasm(Arc<WasmProgram>),
}

impl Program {
    pub fn image(&self) -> &Image {
        match self {
            Self::Js(program) => &program.engine.image,
            Self::Wasm(program) => &program.image,
        }
    }

    fn needs(&self, limits: &PolicyLimits) -> Needs {
        match self {
            Self::Js(program) => Needs {
                memories: 1,
                max_memory_bytes: engine::JS_ENGINE_BYTES + limits.memory_bytes,
                max_table_entries: program.engine.max_table_entries,
            },
            Self::Wasm(program) => program.needs,
        }
    }

    /// What it means for a policy of this runtime that `error` stopped its code.
    pub fn failure_of(&self, error: wasmtime::Error) -> Failure {
        match self {
            Self::Js(_) => js::stopped(error),
            Self::Wasm(_) => wasm::stopped(error),
        }
    }

    pub fn is_slow_to_compile(&self) -> bool {
        match self {
            Self::Js(program) => program.bytecode.is_some(),
            Self::Wasm(_) => true,
        }
    }

    /// The memory that its code takes, without the JS engine, which all share.
    pub fn code_bytes(&self) -> usize {
        match self {
            Self::Js(program) => program.code_bytes(),
            Self::Wasm(program) => program.code_bytes(),
        }
    }
}

impl Artifact {
    fn of(compiled: Arc<Compiled>) -> Self {
        Self(
            compiled,
            Variants::default(),
            Diagnostics::default(),
            HotSourceCell::default(),
        )
    }

    /// The checks that need no look at the code, so that a caller can refuse it before copying it.
    #[doc(hidden)]
    pub fn admit(runtime: Runtime, bytes: usize, limits: &PolicyLimits) -> Result<(), PolicyError> {
        let limit = limits.max_artifact_bytes;
        if !limits.runtimes.contains(&runtime) {
            Err(PolicyCode::RuntimeNotAllowed.because(format_args!(
                "this game takes no {} policies",
                runtime.as_str()
            )))
        } else if bytes > limit as usize {
            Err(PolicyCode::TooLarge.because(format_args!(
                "the artifact has {bytes} bytes, and the limit is {limit}"
            )))
        } else {
            Ok(())
        }
    }

    /// Checks and compiles `code` on this thread. JS syntax is checked when it loads. Errors name places by the
    /// script's inline source map, if it has one.
    pub fn compile(
        runtime: Runtime,
        code: &[u8],
        limits: &PolicyLimits,
    ) -> Result<Self, PolicyError> {
        let artifact = Self::compile_hashed(runtime, &HashedCode::new(code), limits)?;
        let inline_map = artifact.script().and_then(split_inline_map);
        // A map that cannot be read is a comment like any other.
        let mapped =
            inline_map.and_then(|(_, json)| artifact.clone().with_source_map(Some(&json)).ok());
        Ok(mapped.unwrap_or(artifact))
    }

    /// The same JS policy, whose errors and logs name places by `json`, a source map of version 3.
    /// Without one it stays as it is.
    pub fn with_source_map(self, json: Option<&str>) -> Result<Self, PolicyError> {
        let Some(json) = json else {
            return Ok(self);
        };
        let script = self.script();
        let script =
            script.ok_or_else(|| PolicyCode::BadModule.because("only JS has a source map"))?;
        let mut mapped = Self::of(Arc::clone(&self.0));
        mapped.2.source_map = Some(Arc::new(SourceMap::read(json, script)?));
        Ok(mapped)
    }

    /// The same policy, whose instances are profiled together.
    pub(crate) fn profiled(mut self) -> Self {
        self.2.profiler = Some(Arc::new(Profiler::start()));
        self
    }

    /// Tells the profile, if there is one, that a call was for `tick`.
    pub(crate) fn note_call(&self, tick: u64, cpu_ms: f64) {
        if let Some(profiler) = self.profiler() {
            profiler.note_call(tick, cpu_ms);
        }
    }

    pub(crate) fn profile(&self) -> Option<Profile> {
        Some(self.profiler()?.report(|place| self.locate(place)))
    }

    pub(super) fn profiler(&self) -> Option<&Arc<Profiler>> {
        self.2.profiler.as_ref()
    }

    pub(super) fn source_map(&self) -> Option<&SourceMap> {
        self.2.source_map.as_deref()
    }

    /// `path:line:column`, or `None` for code that the build step has added.
    pub(super) fn locate(&self, place: ScriptPlace) -> Option<String> {
        let for_editor = place.for_editor(self.script()?);
        match self.source_map() {
            Some(map) => map.locate(place, for_editor.column),
            None => Some(for_editor.to_string()),
        }
    }

    pub(super) fn script(&self) -> Option<&str> {
        match &self.0.program {
            Program::Js(program) => Some(program.source()),
            Program::Wasm(_) => None,
        }
    }

    /// As [`Self::compile`], for a caller that needs the hash too, which is then computed only once.
    pub(crate) fn compile_hashed(
        runtime: Runtime,
        code: &HashedCode<impl AsRef<[u8]>>,
        limits: &PolicyLimits,
    ) -> Result<Self, PolicyError> {
        limits.check().map_err(PolicyError::host)?;
        Self::admit(runtime, code.bytes().len(), limits)?;
        let hash = code.sha256().into();
        let code = code.bytes();
        isolated(|| {
            if let Some(known) = COMPILED.find(runtime, hash, limits) {
                return Ok(known);
            }
            let mappings = match runtime {
                Runtime::Js => None,
                Runtime::Wasm => Some(CodeFootprint::claim_mappings()?),
            };
            let program = match runtime {
                Runtime::Js => Program::Js(JsProgram::new(code, limits)?),
                Runtime::Wasm => Program::Wasm(Arc::new(WasmProgram::compile(code, limits)?)),
            };
            let footprint = Arc::new(CodeFootprint::new(mappings, program.code_bytes())?);
            let artifact = Self::of(Arc::new(Compiled {
                limits: limits.clone(),
                hash,
                program,
                footprint,
            }));
            COMPILED.keep(&artifact);
            Ok(artifact)
        })?
    }

    /// The limits that its instances run under.
    pub fn limits(&self) -> &PolicyLimits {
        &self.0.limits
    }

    pub(crate) fn hash(&self) -> [u8; 32] {
        self.0.hash
    }

    pub(super) fn shares_code_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// What each of its instances needs.
    pub(super) fn needs(&self) -> Needs {
        self.0.program.needs(self.limits())
    }

    /// The JS engine on which it runs. A wasm policy has none.
    pub(super) fn engine_code(&self) -> Option<&Arc<EngineCode>> {
        match &self.0.program {
            Program::Js(program) => Some(&program.engine.code),
            Program::Wasm(_) => None,
        }
    }

    /// Where its instances find code for their hot JS, if its engine makes any.
    pub(super) fn hot_source(&self) -> Option<Arc<HotSource>> {
        match &self.0.program {
            Program::Js(program) if js::compiles_hot_code(&program.engine.image) => {
                Some(self.3.get(self.hash(), &program.engine))
            }
            _ => None,
        }
    }

    /// The artifact's format.
    pub fn runtime(&self) -> Runtime {
        match self.0.program {
            Program::Js(_) => Runtime::Js,
            Program::Wasm(_) => Runtime::Wasm,
        }
    }
}
