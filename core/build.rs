//! Compiles the JS engine for the default settings, so that a process need not.

#[path = "src/sandbox/engine/compiler.rs"]
mod compiler;
#[expect(
    dead_code,
    unused_imports,
    reason = "the names of the exports and the frames are for the library"
)]
#[path = "src/sandbox/rewrite/mod.rs"]
mod rewrite;

use std::path::Path;
use std::{env, fs};

use wasmtime::{Engine, Result};

const ENGINE: &str = "src/sandbox/js/engine.wasm";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={ENGINE}");
    let (host, target) = (env::var("HOST")?, env::var("TARGET")?);
    let processor = target.split('-').next();
    let mut code = Vec::new();
    // Cranelift is built for this machine's processor only. Without code, the library compiles its own.
    if host.split('-').next() == processor {
        let mut config = compiler::config(true, false);
        config.target(&target)?;
        if processor == Some("x86_64") {
            // SAFETY: wasmtime refuses the code on a processor that lacks these instructions.
            unsafe { config.cranelift_flag_enable("x86-64-v3") };
        }
        code = Engine::new(&config)?
            .precompile_module(&rewrite::rewrite(&fs::read(ENGINE)?, None)?)?;
    }
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("engine.cwasm"),
        code,
    )?)
}
