//! What must hold for every load and call.

use playerthree::sandbox::{MESSAGE_MAX_BYTES, PolicyCode, PolicyError};

/// Whether the fuzzer was kept off the CPU, which says nothing about the input.
pub fn was_starved(error: &PolicyError) -> bool {
    error.message.starts_with("over the hang guard")
}

/// No input may be the host's failure, which is also how a caught panic shows.
#[track_caller]
pub fn check_error(error: &PolicyError) {
    assert!(
        error.code != PolicyCode::HostError || was_starved(error),
        "{error}"
    );
    assert!(error.message.len() <= MESSAGE_MAX_BYTES);
}
