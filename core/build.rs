//! Compiles the JS engine and the bundler for the default settings, so that a process need not, and assembles
//! the stand-ins for wasm imports.

#[path = "src/sandbox/engine/compiler.rs"]
mod compiler;
#[expect(
    dead_code,
    unused_imports,
    reason = "the names of the exports and the frames are for the library"
)]
#[path = "src/sandbox/rewrite/mod.rs"]
mod rewrite;

use std::path::PathBuf;
use std::{env, fs, thread};

use wasmtime::{Engine, Result};

const ENGINE: &str = "src/sandbox/js/engine.wasm";
const BUNDLER: &str = "src/sandbox/bundler/bundler.wasm";
const STAND_INS: &str = "src/building/wasm/stand_ins.wat";

fn main() -> Result<()> {
    for input in [ENGINE, BUNDLER, STAND_INS] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("stand_ins.wasm"), wat::parse_file(STAND_INS)?)?;
    let bundler = thread::spawn(|| precompile(BUNDLER));
    fs::write(out.join("engine.cwasm"), precompile(ENGINE)?)?;
    let bundler = bundler.join().expect("compiling does not panic")?;
    Ok(fs::write(out.join("bundler.cwasm"), bundler)?)
}

/// Cranelift knows this machine's processor, and any that a feature such as `cross-aarch64` names. For
/// another there is no code, and the library compiles its own.
fn precompile(module: &str) -> Result<Vec<u8>> {
    let (host, target) = (env::var("HOST")?, env::var("TARGET")?);
    let processor = env::var("CARGO_CFG_TARGET_ARCH")?;
    let feature = format!("CARGO_FEATURE_CROSS_{}", processor.to_uppercase());
    if !host.starts_with(&processor) && env::var_os(feature).is_none() {
        return Ok(Vec::new());
    }
    let mut config = compiler::config(true, false);
    config.target(&target)?;
    if processor == "x86_64" {
        // SAFETY: wasmtime refuses the code on a processor that lacks these instructions.
        unsafe { config.cranelift_flag_enable("x86-64-v3") };
    }
    Engine::new(&config)?.precompile_module(&rewrite::rewrite(&fs::read(module)?, None)?)
}
