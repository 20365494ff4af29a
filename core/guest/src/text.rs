//! Makes JS strings from a tape's text, and searches long ones. Both take 16 bytes at a time.

use core::arch::wasm32::{u8x16_bitmask, u16x8_extend_high_u8x16, u16x8_extend_low_u8x16, v128};
use core::ffi::c_int;

use memchr::memmem;

use crate::internals::{FlatString, Units, Value};

const CHUNK: usize = size_of::<v128>();

/// A new reference to a string.
///
/// # Safety
/// `wtf8` is WTF-8, and at least 16 readable bytes follow it.
#[inline(always)]
pub unsafe fn new_string(wtf8: &[u8]) -> Value {
    let len = wtf8.len();
    // SAFETY: the caller vouches for the bytes after the text. The string's room is a multiple of 8 bytes.
    unsafe {
        if len >= CHUNK || u8x16_bitmask(chunk_at(wtf8, 0)) & ((1 << len) - 1) != 0 {
            return new_long_or_foreign_string(wtf8);
        }
        let (string, units) = FlatString::blank::<u8>(len);
        let copy_word = |at| {
            units
                .add(at)
                .cast::<u64>()
                .write_unaligned(wtf8.as_ptr().add(at).cast::<u64>().read_unaligned())
        };
        copy_word(0);
        copy_word(len & 8);
        *units.add(len) = 0;
        Value::string(string)
    }
}

/// # Safety
/// `at` is within the text, or at its end, and at least 16 readable bytes follow that.
#[inline(always)]
unsafe fn chunk_at(wtf8: &[u8], at: usize) -> v128 {
    // SAFETY: the caller vouches for it.
    unsafe { wtf8.as_ptr().add(at).cast::<v128>().read_unaligned() }
}

/// # Safety
/// As for [`new_string`].
unsafe fn new_long_or_foreign_string(wtf8: &[u8]) -> Value {
    let (len, highest) = measure(wtf8);
    // SAFETY: the string has room for the units that were measured.
    unsafe {
        if highest >= 0xc4 {
            let (string, units) = FlatString::blank::<u16>(len);
            decode(
                wtf8,
                units,
                units.add(len),
                |unit| unit as u16,
                |chunk, to| {
                    to.cast::<[v128; 2]>().write_unaligned([
                        u16x8_extend_low_u8x16(chunk),
                        u16x8_extend_high_u8x16(chunk),
                    ]);
                },
            );
            return Value::string(string);
        }
        let (string, units) = FlatString::blank::<u8>(len);
        if highest < 0x80 {
            units.copy_from_nonoverlapping(wtf8.as_ptr(), len);
        } else {
            decode(
                wtf8,
                units,
                units.add(len),
                |unit| unit as u8,
                |chunk, to| to.cast::<v128>().write_unaligned(chunk),
            );
        }
        *units.add(len) = 0;
        Value::string(string)
    }
}

/// The length in UTF-16 units, and the highest byte.
fn measure(wtf8: &[u8]) -> (usize, u8) {
    let highest = wtf8.iter().fold(0, |highest, byte| highest.max(*byte));
    if highest < 0x80 {
        return (wtf8.len(), highest);
    }
    let units_of = |byte: &u8| u8::from(*byte & 0xc0 != 0x80) + u8::from(*byte >= 0xf0);
    // A run's sum fits in a byte, which lets the compiler add 16 at once.
    let (runs, rest) = wtf8.as_chunks::<64>();
    let in_runs: usize = runs
        .iter()
        .map(|run| usize::from(run.iter().map(units_of).sum::<u8>()))
        .sum();
    (
        in_runs + usize::from(rest.iter().map(units_of).sum::<u8>()),
        highest,
    )
}

/// # Safety
/// As for [`new_string`], and the units from `to` to `end` are as many as the text has.
#[inline(always)]
unsafe fn decode<Unit>(
    wtf8: &[u8],
    mut to: *mut Unit,
    end: *mut Unit,
    unit: impl Fn(u32) -> Unit,
    widen: impl Fn(v128, *mut Unit),
) {
    let mut at = 0;
    // SAFETY: each character is whole, and a chunk is written only where there is room for all of it.
    unsafe {
        while to < end {
            let byte = |offset: usize| u32::from(*wtf8.as_ptr().add(at + offset));
            let tail = |offset: usize| byte(offset) & 0x3f;
            let (last_unit, bytes) = match byte(0) {
                ..0x80 if end.offset_from_unsigned(to) >= CHUNK => {
                    let chunk = chunk_at(wtf8, at);
                    let ascii = u8x16_bitmask(chunk).trailing_zeros() as usize;
                    widen(chunk, to);
                    (at, to) = (at + ascii, to.add(ascii));
                    continue;
                }
                ..0x80 => (byte(0), 1),
                0x80..0xe0 => ((byte(0) & 0x1f) << 6 | tail(1), 2),
                0xe0..0xf0 => ((byte(0) & 0x0f) << 12 | tail(1) << 6 | tail(2), 3),
                _ => {
                    let above =
                        ((byte(0) & 7) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3)) - 0x10000;
                    to.write(unit(0xd800 | above >> 10));
                    to = to.add(1);
                    (0xdc00 | above & 0x3ff, 4)
                }
            };
            to.write(unit(last_unit));
            (at, to) = (at + bytes, to.add(1));
        }
    }
}

/// Where `part` first stands in `text` from `from` on, or -1. `quickjs.patch` calls it for `indexOf` and its kin.
///
/// # Safety
/// Both are alive, `from` is within `text`, and `part` has at most 64 units and is no wider than `text`.
#[unsafe(no_mangle)]
unsafe extern "C" fn js_search(
    text: *const FlatString,
    part: *const FlatString,
    from: usize,
) -> c_int {
    let mut widened = [0; 64];
    // SAFETY: the caller vouches for both.
    let found = match unsafe { (FlatString::units(text), FlatString::units(part)) } {
        (Units::Latin1(text), Units::Latin1(part)) => memmem::find(&text[from..], part),
        (Units::Utf16(text), Units::Utf16(part)) => search_wide(&text[from..], part),
        (Units::Utf16(text), Units::Latin1(part)) => {
            widened
                .iter_mut()
                .zip(part)
                .for_each(|(wide, unit)| *wide = u16::from(*unit));
            search_wide(&text[from..], &widened[..part.len()])
        }
        (Units::Latin1(_), Units::Utf16(_)) => unreachable!(),
    };
    found.map_or(-1, |at| (from + at) as c_int)
}

fn search_wide(text: &[u16], part: &[u16]) -> Option<usize> {
    // SAFETY: initialised units are initialised bytes.
    let [text, part] = [text, part].map(|units| unsafe { units.align_to::<u8>().1 });
    let (finder, mut from) = (memmem::Finder::new(part), 0);
    loop {
        from += finder.find(&text[from..])?;
        // A match at an odd byte lies across units.
        if from % 2 == 0 {
            return Some(from / 2);
        }
        from += 1;
    }
}
