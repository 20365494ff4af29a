//! Runs the bundler, which is the JS build step compiled to wasm (see `core/bundler`).
//!
//! A parser recurses on its input and can take exponential time, so it gets the limits of a policy.

mod protocol;

use std::time::Duration;

use wasmtime::{Linker, Trap};

pub(crate) use protocol::{
    BUILT_MARK, Bundle, File, MAX_MODULES, Refusal, RefusalKind, Reply, Request,
};

use super::engine::{Lazy, engine};
use super::guest::{self, Admission, Allowance, Failure, Footprint, GuestStore, Image, Needs};
use super::{PolicyCode, PolicyError};
use crate::limits::{PolicyLimits, Runtime};

static MODULE: &[u8] = include_bytes!("bundler.wasm");
static PRECOMPILED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bundler.cwasm"));

// Ordinary code takes less than a tenth of these.
const BASE_TIME: Duration = Duration::from_millis(250);
const TIME_PER_BYTE: Duration = Duration::from_micros(3);
const BASE_MEMORY_BYTES: u64 = 32 << 20;
const MEMORY_PER_BYTE: u64 = 160;
const MAX_MEMORY_BYTES: u64 = 512 << 20;

fn image() -> Result<&'static Image, PolicyError> {
    static IMAGE: Lazy<Image> = Lazy::new();
    let engine = engine(Runtime::Js, false)?;
    IMAGE.get(|| {
        let mut linker = Linker::new(engine);
        linker.func_wrap("env", "log", guest::log)?;
        // SAFETY: the build script compiled these bytes from that module.
        unsafe { Image::built_in(&linker, MODULE, PRECOMPILED) }
    })
}

pub(super) fn warm_up() -> Result<(), PolicyError> {
    guest::isolated(image)?.map(drop)
}

/// Builds on this thread, in an instance of its own. `source_bytes` sets its limits.
pub(crate) fn bundle(request: &Request<'_>, source_bytes: usize) -> Result<Reply, PolicyError> {
    let request = postcard::to_stdvec(request).map_err(PolicyError::host)?;
    let memory_bytes =
        (BASE_MEMORY_BYTES + MEMORY_PER_BYTE * source_bytes as u64).min(MAX_MEMORY_BYTES);
    let time = BASE_TIME + TIME_PER_BYTE * source_bytes as u32;
    guest::isolated(|| {
        let image = image()?;
        let engine = image.linked.module().engine();
        // A game's cap is for policies that stay. The workers' number bounds how many builds run at once.
        let needs = Needs {
            memories: 1,
            max_memory_bytes: 0,
            max_table_entries: 0,
        };
        let footprint = Footprint::claim(engine, needs, Admission::New)?;
        let mut store =
            guest::new_store(engine, &PolicyLimits::default(), memory_bytes, footprint)?;
        let (reply, _) = guest::metered(&mut store, Allowance::Cpu(time), |store| {
            run(store, image, &request).map_err(|error| guest::stopped(error, trapped))
        });
        reply.map_err(|failure| {
            blame(
                failure.into_error(),
                store.data().evidence.last_line.as_deref(),
            )
        })
    })?
}

fn run(store: &mut GuestStore, image: &Image, request: &[u8]) -> wasmtime::Result<Reply> {
    let instance = image.linked.instantiate(&mut *store)?;
    store.data_mut().memories = image.memories(store, instance);
    let memory = store.data().memories[0];
    let reserve = instance.get_typed_func::<u32, u32>(&mut *store, "reserve")?;
    let bundle = instance.get_typed_func::<(u32, u32), u64>(&mut *store, "bundle")?;
    let address = reserve.call(&mut *store, request.len() as u32)?;
    memory.write(&mut *store, address as usize, request)?;
    let reply = bundle.call(&mut *store, (address, request.len() as u32))?;
    let memory = memory.data(&*store);
    let reply = guest::region(memory, reply as u32, (reply >> 32) as usize)
        .ok_or(Trap::MemoryOutOfBounds)?;
    Ok(postcard::from_bytes(&memory[reply])?)
}

fn trapped(trap: Trap) -> Failure {
    Failure::Fatal(PolicyCode::Compile.because(match trap {
        // Its stack comes first in memory, so running past its end is an access out of bounds.
        Trap::StackOverflow | Trap::MemoryOutOfBounds => {
            "SyntaxError: the code is nested too deeply"
        }
        _ => "the code is too complex to build",
    }))
}

/// Names the file that the bundler was working on.
fn blame(error: PolicyError, file: Option<&str>) -> PolicyError {
    let cause = match error.code {
        PolicyCode::HostError => return error,
        PolicyCode::Timeout => format!("the code takes too long to build: {}", error.message),
        _ => error.message,
    };
    let file = file.map(|file| format!(" ({file})")).unwrap_or_default();
    PolicyCode::Compile.because(cause + &file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_precompiled_bundler_serves_the_default_settings() {
        // SAFETY: the build script compiled these bytes.
        unsafe { wasmtime::Module::deserialize(engine(Runtime::Js, false).unwrap(), PRECOMPILED) }
            .unwrap();
    }
}
