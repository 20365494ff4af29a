//! Runs untrusted policies, JS and wasm alike, as the Policy ABI describes.
//!
//! Whatever a policy does comes back as a [`PolicyError`]. Nothing here knows about games: the
//! caller checks the observation and the intents.

mod artifact;
mod budget;
mod cache;
mod compiler;
mod engines;
mod envelope;
mod error;
mod footprint;
mod guest;
mod image;
mod instance;
mod js;
mod life;
mod match_data;
mod queue;
mod rewrite;
mod snapshot;
mod state;
mod ticker;
mod wasm;

pub use artifact::Artifact;
pub use engines::engine_id;
pub(crate) use envelope::Envelope;
pub use envelope::SnapshotError;
pub use error::{PolicyCode, PolicyError};
pub(crate) use instance::LoadFailure;
pub use instance::{Call, Decision, Instance, LoadOptions};
pub use js::protocol::{MESSAGE_MAX_BYTES, OUTPUT_MAX_BYTES, OUTPUT_MAX_DEPTH};
pub(crate) use match_data::fits_as_match_data;
pub use queue::QueuedInstance;

use crate::data::Tape;
use crate::limits::{PolicyLimits, Runtime};
use crate::process::platform::threads_are_lost;
use crate::process::{Lane, join_workers};

/// Compiles and loads a policy on this thread.
pub fn load_policy(
    runtime: Runtime,
    code: &[u8],
    limits: &PolicyLimits,
    options: &LoadOptions,
) -> Result<Instance, PolicyError> {
    Artifact::compile(runtime, code, limits)?.load(options)
}

/// Does the start-up work that the first load and call would otherwise do: loads the JS engine,
/// starts the threads and prepares this thread for calls.
pub fn warm_up() -> Result<(), PolicyError> {
    let limits = PolicyLimits {
        ms_per_call: 1000,
        memory_bytes: 1 << 20,
        ..PolicyLimits::default()
    };
    Lane::Calls.start_all_threads();
    Lane::Loads.start_all_threads();
    let mut instance = load_policy(
        Runtime::Js,
        b"const think = (obs) => obs",
        &limits,
        &LoadOptions::default(),
    )?;
    instance.call(&Tape::of(&[0])).result.map(drop)
}

/// Waits for queued and running work, and ends the threads that all policies share. Later use starts them again.
/// A host's own threads end when it is dropped.
pub fn shut_down() {
    // A second caller must wait too, though the first has the threads' handles.
    static ONE_AT_A_TIME: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    if !threads_are_lost() {
        let _turn = ONE_AT_A_TIME.lock();
        join_workers();
        ticker::stop();
        cache::COMPILED.clear();
    }
}
