//! Searches long strings, 16 bytes at a time.

use core::ffi::c_int;

use memchr::arch::all::packedpair::Pair;
use memchr::arch::wasm32::simd128::packedpair::Finder;
use memchr::{memchr, memmem};

use crate::internals::{FlatString, Units};

const MAX_PART_UNITS: usize = 64;

/// Where `part` first stands in `text` from `from` on, or -1. `quickjs.patch` calls it for `indexOf` and its kin.
///
/// # Safety
/// Both are alive, `from` is within `text`, and `part` has 1 to 64 units and is no wider than `text`.
#[unsafe(no_mangle)]
unsafe extern "C" fn js_search(
    text: *const FlatString,
    part: *const FlatString,
    from: usize,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let found = match unsafe { (FlatString::units(text), FlatString::units(part)) } {
        (Units::Latin1(text), Units::Latin1([only])) => memchr(*only, &text[from..]),
        (Units::Latin1(text), Units::Latin1(part)) => find(&text[from..], part, Pair::new(part)),
        (Units::Utf16(text), Units::Utf16(part)) => search_wide(&text[from..], part),
        (Units::Utf16(text), Units::Latin1(part)) => search_wide(&text[from..], part),
        (Units::Latin1(_), Units::Utf16(_)) => unreachable!(),
    };
    found.map_or(-1, |at| (from + at) as c_int)
}

/// Compares all of `part` only where the text has its `pair` of bytes. That needs no tables, which `memmem` takes long to make.
fn find(text: &[u8], part: &[u8], pair: Option<Pair>) -> Option<usize> {
    match pair.and_then(|pair| Finder::with_pair(part, pair)) {
        Some(finder) if text.len() >= finder.min_haystack_len() => finder.find(text, part),
        _ => memmem::find(text, part),
    }
}

fn search_wide(text: &[u16], part: &[impl Copy + Into<u16>]) -> Option<usize> {
    let (mut units, mut low_bytes) = ([[0; 2]; MAX_PART_UNITS], [0; MAX_PART_UNITS]);
    for (index, unit) in part.iter().enumerate() {
        units[index] = (*unit).into().to_le_bytes();
        low_bytes[index] = units[index][0];
    }
    // A text's high bytes are mostly the same, so the pair is of two low ones.
    let (first, second) = Pair::new(&low_bytes[..part.len()])
        .map_or((0, 1), |pair| (2 * pair.index1(), 2 * pair.index2()));
    let part = units[..part.len()].as_flattened();
    let pair = Pair::with_indices(part, first, second);
    // SAFETY: initialised units are initialised bytes.
    let text = unsafe { text.align_to::<u8>().1 };
    let mut from = 0;
    loop {
        from += find(&text[from..], part, pair)?;
        // A match at an odd byte lies across units.
        if from % 2 == 0 {
            return Some(from / 2);
        }
        from += 1;
    }
}
