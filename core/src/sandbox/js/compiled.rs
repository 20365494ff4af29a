//! Compiles JS engines, each once, for all the policies that run on it.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use wasmtime::{Caller, Engine, Linker};

use super::code::EngineCode;
use super::rules;
use crate::limits::Runtime;
use crate::sandbox::engine::{Lazy, engine};
use crate::sandbox::guest::{self, CodeFootprint, GuestState, Image};
use crate::sandbox::{PolicyCode, PolicyError};

const MAX_CACHED_ENGINES: usize = 4;
static PRECOMPILED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/engine.cwasm"));

/// Engines other than our own. The one that was used last comes first.
static CACHED: Mutex<VecDeque<Arc<JsEngine>>> = Mutex::new(VecDeque::new());

/// A JS engine that is compiled for one budget mode.
pub(in crate::sandbox) struct JsEngine {
    pub code: Arc<EngineCode>,
    pub image: Image,
    /// The most that its tables can come to hold.
    pub max_table_entries: u64,
    counts_fuel: bool,
    zero_at_start: OnceLock<Box<[bool]>>,
    /// Our own engine is part of the library, and counts against no limit.
    _footprint: Option<CodeFootprint>,
}

impl JsEngine {
    pub fn own(counts_fuel: bool) -> Result<Arc<Self>, PolicyError> {
        static OWN: [Lazy<Arc<JsEngine>>; 2] = [const { Lazy::new() }; 2];
        let engine = engine(Runtime::Js, counts_fuel)?;
        let own = OWN[usize::from(counts_fuel)].get(|| {
            let (code, linker) = (EngineCode::own(), linker(engine)?);
            // SAFETY: the build script compiled these bytes from our own engine.
            let image = unsafe { Image::built_in(&linker, code.module(), PRECOMPILED) };
            Ok(Arc::new(Self {
                code: Arc::clone(code),
                image: with_stack_of(code, image?),
                // The engine's table never grows, so that takes no memory to speak of.
                max_table_entries: 0,
                counts_fuel,
                zero_at_start: OnceLock::new(),
                _footprint: None,
            }))
        });
        own.cloned()
    }

    /// Any engine but our own is a stranger's module, and is `bad_module` unless it keeps the rules.
    pub fn of(code: &Arc<EngineCode>, counts_fuel: bool) -> Result<Arc<Self>, PolicyError> {
        // Threads that need the same engine wait for one compilation, and the compiler's memory is needed once.
        static COMPILING: Mutex<()> = Mutex::new(());
        if code.id() == EngineCode::own().id() {
            return Self::own(counts_fuel);
        }
        if let Some(known) = Self::cached(code, counts_fuel) {
            return Ok(known);
        }
        let _turn = COMPILING.lock();
        if let Some(known) = Self::cached(code, counts_fuel) {
            return Ok(known);
        }
        let compiled = Arc::new(Self::compile(code, counts_fuel)?);
        let mut cached = CACHED.lock();
        cached.push_front(Arc::clone(&compiled));
        cached.truncate(MAX_CACHED_ENGINES);
        Ok(compiled)
    }

    pub fn counts_fuel(&self) -> bool {
        self.counts_fuel
    }

    /// Where the first restore notes which blocks of a fresh instance's memory are all zero.
    pub fn zero_at_start(&self) -> &OnceLock<Box<[bool]>> {
        &self.zero_at_start
    }

    /// Frees the cached engines on which nothing runs.
    pub fn clear_cache() {
        CACHED.lock().clear();
    }

    fn cached(code: &EngineCode, counts_fuel: bool) -> Option<Arc<Self>> {
        let wanted = (code.id(), counts_fuel);
        let mut cached = CACHED.lock();
        let position = cached
            .iter()
            .position(|known| (known.code.id(), known.counts_fuel) == wanted)?;
        let found = cached.remove(position)?;
        cached.push_front(Arc::clone(&found));
        Some(found)
    }

    fn compile(code: &Arc<EngineCode>, counts_fuel: bool) -> Result<Self, PolicyError> {
        let max_table_entries = rules::check(code.module())?;
        let mappings = CodeFootprint::claim_mappings()?;
        // The module is valid and within our limits, so a failure is the host's.
        let image = linker(engine(Runtime::Js, counts_fuel)?)
            .and_then(|linker| Image::compile(&linker, code.module(), None))
            .map_err(PolicyError::host)?;
        let bytes = image.code_bytes() + code.module().len();
        Ok(Self {
            code: Arc::clone(code),
            image: with_stack_of(code, image),
            max_table_entries,
            counts_fuel,
            zero_at_start: OnceLock::new(),
            _footprint: Some(CodeFootprint::new(Some(mappings), bytes)?),
        })
    }
}

/// Whether the engine in `image` compiles hot code. One that a save has brought may not.
pub(in crate::sandbox) fn compiles_hot_code(image: &Image) -> bool {
    image.linked.module().get_export_index("schedule").is_some()
}

fn with_stack_of(code: &EngineCode, image: Image) -> Image {
    Image {
        scratch_bytes: code.interface().stack_bytes as usize,
        ..image
    }
}

fn linker(engine: &Engine) -> wasmtime::Result<Linker<GuestState>> {
    let mut linker = Linker::new(engine);
    linker.func_wrap(
        "env",
        "__rquickjs_host_now_us",
        |mut caller: Caller<'_, GuestState>| {
            let reads = &mut caller.data_mut().evidence.clock_reads;
            *reads = reads.saturating_add(1);
            0.0f64
        },
    )?;
    linker.func_wrap("env", "log_line", guest::log)?;
    linker.func_wrap("env", "out_of_memory", || -> wasmtime::Result<()> {
        Err(PolicyCode::MemoryLimit
            .because("the heap is exhausted")
            .into())
    })?;
    Ok(linker)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_precompiled_engine_serves_the_default_settings_only() {
        // SAFETY: the build script compiled these bytes.
        let precompiled = |counts_fuel| unsafe {
            wasmtime::Module::deserialize(engine(Runtime::Js, counts_fuel).unwrap(), PRECOMPILED)
        };
        precompiled(false).unwrap();
        assert!(precompiled(true).is_err());
    }
}
