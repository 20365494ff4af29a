//! Runs untrusted policies, JS and wasm alike, as the Policy ABI describes.
//!
//! Whatever a policy does comes back as a [`PolicyError`]. Nothing here knows about games: the
//! caller checks the observation and the intents.
//!
//! From the bottom up: `rewrite` changes a module before it is compiled, `engine` holds wasmtime's engines,
//! and `guest` runs code within its limits. `js` and `wasm` are the two runtimes. An `artifact` is a
//! compiled policy of either, an `instance` is a loaded one, and a `snapshot` saves that. The `bundler`
//! is a guest too, and `frames`, `source_map` and `profile` tell an author where a policy failed or was slow.

mod artifact;
pub(crate) mod bundler;
mod engine;
mod error;
mod frames;
mod guest;
mod hashed_code;
mod instance;
mod js;
mod output;
mod profile;
// The file lies beside the JS engine, which is built from it. Its limits hold for every runtime.
#[path = "js/protocol.rs"]
mod protocol;
mod queue;
mod rewrite;
mod snapshot;
mod source_map;
mod warm_up;
mod wasm;

pub use artifact::Artifact;

pub use engine::engine_id;
pub use error::{PolicyCode, PolicyError};
pub(crate) use hashed_code::HashedCode;
pub use instance::{Call, Instance, LoadOptions};
pub(crate) use instance::{LoadFailure, fits_as_match_data};
pub(crate) use js::source_text;
pub use output::Decision;
pub use profile::{FunctionCost, Profile};
pub use protocol::{MESSAGE_MAX_BYTES, OUTPUT_MAX_BYTES, OUTPUT_MAX_DEPTH};
pub use queue::QueuedInstance;
pub use snapshot::SnapshotError;
pub(crate) use snapshot::{CarriedEngines, Envelope};
pub(crate) use source_map::split_inline_map;
pub(crate) use warm_up::expect_fuel;
pub use warm_up::{warm_up, warm_up_for_fuel};
pub(crate) use wasm::{DETAIL_SECTION, MAX_TABLE_ENTRIES, PAGE_BYTES, SEED_EXPORT, check_module};

use crate::limits::{PolicyLimits, Runtime};
use crate::process::platform::threads_are_lost;
use crate::process::{join_helpers, join_workers};

/// Compiles and loads a policy on this thread.
pub fn load_policy(
    runtime: Runtime,
    code: &[u8],
    limits: &PolicyLimits,
    options: &LoadOptions,
) -> Result<Instance, PolicyError> {
    Artifact::compile(runtime, code, limits)?.load(options)
}

/// Waits for queued and running work, and ends the threads that all policies share. Later use starts them again.
/// Hot JS that is still waiting to be compiled is not waited for.
/// A host's own threads end when it is dropped.
pub fn shut_down() {
    // A second caller must wait too, though the first has the threads' handles.
    static ONE_AT_A_TIME: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    if !threads_are_lost() {
        let _turn = ONE_AT_A_TIME.lock();
        join_workers();
        join_helpers();
        engine::ticker::stop();
        artifact::COMPILED.clear();
        js::HotSource::clear_cache();
        js::JsEngine::clear_cache();
    }
}
