//! A match's digests, in about nine bytes each. Replays and saves hold the same bytes.
//!
//! A digest is six LEB128 numbers: the ticks and the entries since the digest before, the team plus one
//! or 0 for all seats, the role, the hash or 0 for none, and the wait. A digest of all seats has no role,
//! and in its place a 1 if it follows a step within the tick.

use std::num::NonZeroU32;

use super::position::Position;
use crate::model::{MAX_SAFE_INTEGER, Seat};

type Packed = (u64, u64, u32, u32, u32, u32);
const NUMBERS_PER_DIGEST: usize = 6;

/// What the game showed at one place in its replay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Digest {
    pub at: Position,
    /// `None` stands for all seats.
    pub seat: Option<Seat>,
    /// A turn-based game has just made a step that left its tick as it was. No entry tells of that.
    pub follows_step_within_tick: bool,
    /// `None` if the game failed to observe.
    pub hash: Option<NonZeroU32>,
    /// The ticks until the next is due. It is kept so that a restored match takes the same digests again.
    pub wait: u32,
}

impl Digest {
    fn pack(&self, before: Position) -> Packed {
        (
            self.at.tick - before.tick,
            self.at.entries - before.entries,
            self.seat.map_or(0, |seat| seat.team as u32 + 1),
            self.seat
                .map_or(self.follows_step_within_tick.into(), |seat| {
                    seat.role as u32
                }),
            self.hash.map_or(0, NonZeroU32::get),
            self.wait,
        )
    }

    fn unpack((_, _, team, role, hash, wait): Packed, at: Position) -> Self {
        Self {
            at,
            seat: team.checked_sub(1).map(|team| Seat {
                team: team as usize,
                role: role as usize,
            }),
            follows_step_within_tick: (team, role) == (0, 1),
            hash: NonZeroU32::new(hash),
            wait,
        }
    }

    /// The first digest of `bytes`, and the bytes after it.
    fn read(bytes: &[u8], before: Position) -> Option<(Self, &[u8])> {
        let (packed, rest): (Packed, _) = postcard::take_from_bytes(bytes).ok()?;
        let add = |a: u64, b| a.checked_add(b).filter(|sum| *sum <= MAX_SAFE_INTEGER);
        let at = Position {
            tick: add(before.tick, packed.0)?,
            entries: add(before.entries, packed.1)?,
        };
        Some((Self::unpack(packed, at), rest))
    }
}

/// Each digest with the bytes after it, up to the first that is damaged.
fn read_all(bytes: &[u8]) -> impl Iterator<Item = (Digest, &[u8])> {
    let first = Digest::read(bytes, Position::default());
    std::iter::successors(first, |(digest, rest)| Digest::read(rest, digest.at))
}

/// The last digest of whole ones, with its offset. Only the last byte of a number is below 128.
fn last_packed(bytes: &[u8]) -> Option<(Packed, usize)> {
    let mut number_ends = (0..bytes.len()).rev().filter(|at| bytes[*at] < 128);
    let start = number_ends.nth(NUMBERS_PER_DIGEST).map_or(0, |end| end + 1);
    Some((postcard::from_bytes(&bytes[start..]).ok()?, start))
}

#[derive(Default)]
pub(super) struct DigestList {
    bytes: Vec<u8>,
    last: Option<Digest>,
}

impl DigestList {
    /// `None` unless the bytes are whole digests.
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        let last = match read_all(&bytes).last() {
            Some((last, [])) => Some(last),
            None if bytes.is_empty() => None,
            _ => return None,
        };
        Some(Self { bytes, last })
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn iter(&self) -> impl Iterator<Item = Digest> {
        read_all(&self.bytes).map(|(digest, _)| digest)
    }

    pub fn last(&self) -> Option<Digest> {
        self.last
    }

    /// Neither its tick nor its entries may be below those of the last.
    pub fn push(&mut self, digest: Digest) {
        let packed = digest.pack(self.last.map(|last| last.at).unwrap_or_default());
        self.bytes = postcard::to_extend(&packed, std::mem::take(&mut self.bytes))
            .expect("writing to memory does not fail");
        self.last = Some(digest);
    }

    /// Drops the digests that were taken at a later tick than `end`, or after more entries.
    pub fn truncate(&mut self, end: Position) {
        while let Some(Digest { at, .. }) = self.last
            && (at.tick > end.tick || at.entries > end.entries)
            && let Some(((ticks, entries, ..), start)) = last_packed(&self.bytes)
        {
            self.bytes.truncate(start);
            let before = Position {
                tick: at.tick - ticks,
                entries: at.entries - entries,
            };
            self.last = last_packed(&self.bytes).map(|(packed, _)| Digest::unpack(packed, before));
        }
    }

    /// Drops the digests up to `start`, except the last of them, which says when the next is due.
    pub fn start_window_at(&mut self, start: Position) {
        let outside = read_all(&self.bytes).take_while(|(digest, _)| digest.at <= start);
        if let Some((first, rest)) = outside.last() {
            let mut window = Self::default();
            window.push(first);
            window.bytes.extend_from_slice(rest);
            self.bytes = window.bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(number: u64) -> Digest {
        Digest {
            at: Position {
                tick: number / 2 * 100,
                entries: number * number,
            },
            seat: (number > 3).then_some(Seat { team: 0, role: 200 }),
            follows_step_within_tick: number == 2,
            hash: NonZeroU32::new(number as u32 * 1_000_003),
            wait: number as u32 * 50,
        }
    }

    fn list(numbers: std::ops::Range<u64>) -> DigestList {
        let mut list = DigestList::default();
        numbers.for_each(|number| list.push(digest(number)));
        list
    }

    #[test]
    fn a_cut_at_either_end_leaves_the_list_of_what_is_left() {
        assert!(list(0..20).iter().eq((0..20).map(digest)));
        for cut in 0..20 {
            let (mut front, mut back) = (list(1..20), list(0..20));
            front.truncate(digest(cut).at);
            back.start_window_at(digest(cut).at);
            for (found, wanted) in [(front, list(1..cut + 1)), (back, list(cut..20))] {
                assert_eq!((found.bytes, found.last), (wanted.bytes, wanted.last));
            }
        }
    }

    #[test]
    fn only_whole_digests_are_read() {
        let bytes = list(5..6).bytes;
        for length in 1..bytes.len() {
            assert!(DigestList::from_bytes(bytes[..length].into()).is_none());
        }
        assert_eq!(DigestList::from_bytes(bytes).unwrap().last, Some(digest(5)));
        let too_late = postcard::to_stdvec(&(u64::MAX, [0u8; 5])).unwrap();
        assert!(DigestList::from_bytes(too_late).is_none());
    }
}
