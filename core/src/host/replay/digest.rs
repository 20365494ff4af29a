//! Hashes what seats observe.
//!
//! Replays and saves hold these hashes, so the same JSON value must give the same one on every machine
//! and in every later release.

use std::num::NonZeroU32;

use twox_hash::XxHash3_64;

use crate::data::{Unpacked, Value, Writer};
use crate::host::game::{Game, Guard};
use crate::host::setup::Sides;
use crate::model::{GameError, GameResult, Seat};

/// As many as fit in four bytes of a [`super::digest_list::DigestList`].
const HASH_BITS: u32 = 28;
/// A string of this length takes about as long to write and to hash as one more value.
const BYTES_PER_VALUE: usize = 32;

// Each type starts from its own number, so that `[]`, `{}` and `null` differ.
const NULL: u64 = 1;
const BOOL: u64 = 2;
const NUMBER: u64 = 3;
const STRING: u64 = 4;
const ARRAY: u64 = 5;
const OBJECT: u64 = 6;

pub(super) struct Hashed {
    pub hash: NonZeroU32,
    /// The number of values, as a measure of the work that is the same on every machine.
    pub size: u64,
}

/// The seats of a match, in manifest order.
pub(super) fn seats_of(sides: &Sides, roles: usize) -> impl Iterator<Item = Seat> + Clone {
    let of_team = move |&team| (0..roles).map(move |role| Seat { team, role });
    sides.teams().iter().flat_map(of_team)
}

/// Hashes what `seat` observes with its role's default sections, or what all seats do with every section.
///
/// Nobody sees these observations, so they bypass the guard and leave no trace. They have no events,
/// since a game need not keep those in a copy or a save.
pub(super) fn hash_observations<G: Game>(
    guard: &mut Guard<G>,
    sides: &Sides,
    seat: Option<Seat>,
) -> GameResult<Hashed> {
    let (manifest, tick) = (guard.manifest(), guard.tick());
    let (seats, detail): (Vec<Seat>, Vec<usize>) = match seat {
        Some(seat) => (
            vec![seat],
            manifest.resolve_detail(seat.role, None).unwrap_or_default(),
        ),
        None => (
            seats_of(sides, manifest.roles.len()).collect(),
            (0..manifest.observation_sections().len()).collect(),
        ),
    };
    let (mut hash, mut size) = (ARRAY, 0);
    for seat in seats {
        let mut out = Writer::new();
        guard.game().observe(seat, tick, &detail, &mut out)?;
        let observation = out.finish().map_err(|fault| GameError(fault.to_string()))?;
        hash = mix(hash, hash_value(observation.root(), &mut size));
    }
    let hash = NonZeroU32::new((hash >> (u64::BITS - HASH_BITS)) as u32);
    Ok(Hashed {
        hash: hash.unwrap_or(NonZeroU32::MIN),
        size,
    })
}

fn mix(state: u64, next: u64) -> u64 {
    let product = u128::from(state.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ next)
        * u128::from(0xd6e8_feb8_6659_fd93_u64);
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn hash_value(value: Value<'_>, size: &mut u64) -> u64 {
    *size += 1;
    // Most values are small whole numbers, which this hashes without a call.
    match value.as_int() {
        Some(number) => hash_number(number.into()),
        None => hash_unpacked(value, size),
    }
}

/// Adding zero turns `-0` into `0`. JavaScript gives the one where integers in C give the other.
fn hash_number(number: f64) -> u64 {
    mix(NUMBER, (number + 0.0).to_bits())
}

fn hash_unpacked(value: Value<'_>, size: &mut u64) -> u64 {
    match value.unpack() {
        Unpacked::Null => mix(NULL, 0),
        Unpacked::Bool(value) => mix(BOOL, value.into()),
        Unpacked::Number(number) => hash_number(number),
        Unpacked::String(text) => {
            *size += (text.as_bytes().len() / BYTES_PER_VALUE) as u64;
            mix(STRING, XxHash3_64::oneshot(text.as_bytes()))
        }
        Unpacked::Array(items) => items.iter().fold(mix(ARRAY, 0), |hash, item| {
            mix(hash, hash_value(item, size))
        }),
        Unpacked::Object(members) => {
            // A sum does not depend on the order of the keys.
            let sum = members.iter().fold(0, |sum: u64, (key, value)| {
                sum.wrapping_add(mix(hash_key(key.as_bytes()), hash_value(value, size)))
            });
            mix(OBJECT, sum)
        }
    }
}

/// FNV-1a, which is the quickest for a few bytes.
fn hash_key(key: &[u8]) -> u64 {
    key.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::testing::tape;

    fn hash(json: &str) -> u64 {
        hash_value(tape(json).root(), &mut 0)
    }

    #[test]
    fn key_order_and_the_spelling_of_numbers_do_not_count() {
        assert_eq!(
            hash(r#"{"a":[1,-0,{"x":1,"y":2}],"b":"c"}"#),
            hash(r#"{"b":"c","a":[1.0,0,{"y":2e0,"x":1}]}"#)
        );
    }

    #[test]
    fn different_values_have_different_hashes() {
        let values = r#"null false true 0 1 -1 0.5 "" "0" [] {} [[]] [0] [0,0] [1,2] [2,1] [[1],2]
            [1,[2]] {"x":1,"y":2} {"x":2,"y":1} {"x":1} {"y":1} {"x":null} "\ud800" "\ud801""#;
        let hashes: HashSet<_> = values.split_whitespace().map(hash).collect();
        assert_eq!(hashes.len(), values.split_whitespace().count());
    }

    /// If this fails, every recorded replay departs from its record.
    #[test]
    fn the_hash_never_changes() {
        assert_eq!(
            hash(r#"{"a":[1,2.5,null,true],"é":{"b":"text"}}"#),
            15861385418458884523
        );
    }
}
