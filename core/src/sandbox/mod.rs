//! Runs untrusted policies, JS and wasm alike, as the Policy ABI describes.
//!
//! Whatever a policy does comes back as a [`PolicyError`]. Nothing here knows about games: the
//! caller checks the observation and the intents.

mod artifact;
mod engines;
mod error;
mod guest;
mod instance;
mod js;
mod queue;
mod wasm;

pub use artifact::Artifact;
pub use error::{PolicyCode, PolicyError};
pub(crate) use instance::fits_as_match_data;
pub use instance::{Call, Decision, Instance, LoadOptions};
pub use js::protocol::{MESSAGE_MAX_BYTES, OUTPUT_MAX_BYTES, OUTPUT_MAX_DEPTH};
pub use queue::QueuedInstance;

use crate::data::Tape;
use crate::limits::{PolicyLimits, Runtime};
use crate::process::Lane;

/// Compiles and loads a policy on this thread.
pub fn load_policy(
    runtime: Runtime,
    code: &[u8],
    limits: &PolicyLimits,
    options: &LoadOptions,
) -> Result<Instance, PolicyError> {
    Artifact::compile(runtime, code, limits)?.load(options)
}

/// Does the start-up work that the first load and call would otherwise do: compiles the JS engine,
/// starts the threads and prepares this thread for calls.
pub fn warm_up() -> Result<(), PolicyError> {
    let limits = PolicyLimits { ms_per_call: 1000, memory_bytes: 1 << 20, ..PolicyLimits::default() };
    Lane::Calls.start_all_threads();
    Lane::Loads.start_all_threads();
    let mut instance =
        load_policy(Runtime::Js, b"const think = (obs) => obs", &limits, &LoadOptions::default())?;
    instance.call(&Tape::of(&[0])).result.map(drop)
}
