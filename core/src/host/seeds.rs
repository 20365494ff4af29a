//! The seeds of matches, and those that their policies' random numbers come from.

use std::hash::{BuildHasher, RandomState};

use sha2::{Digest, Sha256};

use super::Error;
use super::args::MAX_SAFE_INTEGER;
use super::tokens::random_bytes;

/// Whoever knows a match's seed knows every seat's random numbers, so all 53 bits are drawn.
pub(super) fn random_match_seed() -> Result<u64, Error> {
    Ok(u64::from_le_bytes(random_bytes()?) & MAX_SAFE_INTEGER)
}

/// 31 bits, for choices that need not stay secret.
pub(crate) fn random_number() -> u64 {
    // A forked child inherits the keys of `RandomState`, so only the process id sets its numbers apart.
    RandomState::new().hash_one(std::process::id()) >> 33
}

/// The seed of one seat's policies. Hashing keeps it from giving away the game's seed or another seat's.
/// `number` tells apart the seat's policies, since everyone has seen what the earlier ones did.
pub(super) fn policy_seed(match_seed: u64, team: &str, role: &str, number: u64) -> u64 {
    let digest = Sha256::digest(format!(
        "playerthree/policy:{match_seed}:{team}:{role}:{number}"
    ));
    digest[..6]
        .iter()
        .fold(0, |seed, byte| seed << 8 | u64::from(*byte))
}
