//! The settings that decide what code wasmtime makes. The build script includes this file too.

use std::num::NonZero;

use wasmtime::{Config, WasmFeatures};

/// The proposals that a module may use. Without `GC_TYPES`, the only references are `funcref`s.
pub(crate) const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::GC_TYPES)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXTENDED_CONST);

/// The most frames that are kept of a wasm policy's stack. The JS engine keeps its own.
const WASM_FRAMES: usize = 48;

pub(super) fn config(is_js: bool, counts_fuel: bool) -> Config {
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(FEATURES, true)
        // The JS engine marks the slow paths of the code that it makes.
        .wasm_branch_hinting(is_js)
        .epoch_interruption(true)
        .consume_fuel(counts_fuel)
        .cranelift_nan_canonicalization(counts_fuel)
        .relaxed_simd_deterministic(counts_fuel)
        // An image would hold one of the game's file descriptors for each module.
        .memory_init_cow(is_js)
        .wasm_backtrace_max_frames(NonZero::new(WASM_FRAMES).filter(|_| !is_js))
        .generate_address_map(false);
    config
}
