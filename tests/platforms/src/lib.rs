//! The core's platform module by itself. The whole crate would need a C compiler for each target.
#![deny(warnings, unsafe_op_in_unsafe_fn)]
#![allow(dead_code)]

#[path = "../../../core/src/process/platform/mod.rs"]
mod platform;

// What the rest of the core uses, which every platform must have.
#[expect(unused_imports)]
use platform::{
    DefaultFloatMode, DelaysFork, ThreadOrigin, TrapsGoToWasmtime,
    capacity::{address_space, mappings, memory_limit, touched_bytes},
    cpu_time_error, create_private_dir, create_private_file, note_game_handlers, note_shared_threads,
    note_wasmtime_handlers, sync_dir, thread_cpu_time, threads_are_lost,
};
