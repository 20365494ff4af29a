//! Random numbers for seeds, ids and tokens.

use std::hash::{BuildHasher, RandomState};

use super::bounded::MAX_SAFE_INTEGER;
use super::error::{Error, ErrorCode};

/// From the system, so they are fit for secrets.
pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|error| ErrorCode::Internal.because(format_args!("no random bytes: {error}")))?;
    Ok(bytes)
}

/// 53 secret bits, which is the most that a JSON number holds exactly.
pub(crate) fn random_safe_integer() -> Result<u64, Error> {
    Ok(u64::from_le_bytes(random_bytes()?) & MAX_SAFE_INTEGER)
}

/// 31 bits, for choices that need not stay secret.
pub(crate) fn random_number() -> u64 {
    // A forked child inherits the keys of `RandomState`, so only the process id sets its numbers apart.
    RandomState::new().hash_one(std::process::id()) >> 33
}
