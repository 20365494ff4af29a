//! Makes JS strings from a tape's text, 16 bytes at a time.

use core::arch::wasm32::{
    u8x16_bitmask, u8x16_ge, u8x16_splat, u16x8_extend_high_u8x16, u16x8_extend_low_u8x16, v128,
    v128_or,
};

use crate::internals::{FlatString, Value};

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
    // SAFETY: the caller vouches for the text, and the string has room for the units that were measured.
    unsafe {
        let (len, is_wide) = measure(wtf8);
        if is_wide {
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
        if len == wtf8.len() {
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

/// The length in UTF-16 units, and whether a character is beyond Latin-1.
///
/// # Safety
/// As for [`new_string`].
unsafe fn measure(wtf8: &[u8]) -> (usize, bool) {
    let (mut len, mut wide_marks) = (wtf8.len(), 0);
    let mut count = |chunk: v128, in_text: u16| {
        let at_least = |byte| u8x16_bitmask(u8x16_ge(chunk, u8x16_splat(byte))) & in_text;
        // A character's later bytes add no unit, and one of four bytes has two units.
        len += at_least(0xf0).count_ones() as usize;
        len -= (u8x16_bitmask(chunk) & in_text & !at_least(0xc0)).count_ones() as usize;
        wide_marks |= at_least(0xc4);
    };
    // The budget is checked on each turn of a loop, so a turn takes several chunks.
    let (runs, rest) = wtf8.as_chunks::<{ 4 * CHUNK }>();
    for run in runs {
        // SAFETY: the chunks are within the run.
        let chunks = [0, 1, 2, 3].map(|index| unsafe { chunk_at(run, index * CHUNK) });
        let [a, b, c, d] = chunks;
        if u8x16_bitmask(v128_or(v128_or(a, b), v128_or(c, d))) != 0 {
            for chunk in chunks {
                count(chunk, u16::MAX);
            }
        }
    }
    for at in (0..rest.len()).step_by(CHUNK) {
        let in_text = u16::MAX >> CHUNK.saturating_sub(rest.len() - at);
        // SAFETY: the caller vouches for the bytes after the text.
        count(unsafe { chunk_at(rest, at) }, in_text);
    }
    (len, wide_marks != 0)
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
                    let ascii = widen_ascii(wtf8, at, to, end, &widen);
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

/// Copies the ASCII from `at` on, as far as whole chunks fit before `end`, and gives its length.
///
/// # Safety
/// As for [`decode`].
#[inline(always)]
unsafe fn widen_ascii<Unit>(
    wtf8: &[u8],
    at: usize,
    to: *mut Unit,
    end: *mut Unit,
    widen: impl Fn(v128, *mut Unit),
) -> usize {
    let mut len = 0;
    // SAFETY: a chunk is written only where there is room for all of it.
    unsafe {
        while len + CHUNK <= end.offset_from_unsigned(to) {
            let chunk = chunk_at(wtf8, at + len);
            widen(chunk, to.add(len));
            // With a fixed step, the next chunk need not wait for this one.
            match u8x16_bitmask(chunk) {
                0 => len += CHUNK,
                others => return len + others.trailing_zeros() as usize,
            }
        }
    }
    len
}
