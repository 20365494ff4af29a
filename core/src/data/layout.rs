//! The tape's binary form. The JS engine's guest crate includes this file too.
//!
//! A tape is 64-bit words, then text. The words are a header, the blocks, one
//! span per string and one span per shape.
//!
//! A value is one word: a float, or a tag in the high half with a payload in the low half. Tags lie
//! among the NaNs, which JSON does not have. A block is an array's length or an object's shape
//! number, followed by its values, so that any member is found in constant time.
//!
//! A shape's text is its key count, the end offset of each key, and the keys' bytes. Text is WTF-8.

pub const NULL: u32 = 0xffff_0000;
pub const BOOL: u32 = 0xffff_0001;
pub const INT: u32 = 0xffff_0002;
/// The payload is the string's number.
pub const STRING: u32 = 0xffff_0003;
/// The payload is the block's position among the words.
pub const ARRAY: u32 = 0xffff_0004;
/// The payload is the block's position among the words.
pub const OBJECT: u32 = 0xffff_0005;

// The header: the root value, then where the string spans, the shape spans and the text begin, in words.
pub const ROOT: usize = 0;
pub const STRINGS_AT: usize = 1;
pub const SHAPES_AT: usize = 2;
pub const TEXT_AT: usize = 3;

/// Set in a span whose text has a lone surrogate. A copy with U+FFFD in its place follows the text.
pub const SPAN_HAS_COPY: u64 = 1 << 63;

#[inline]
pub const fn split(word: u64) -> (u32, u32) {
    ((word >> 32) as u32, word as u32)
}

#[inline]
pub const fn span_range(span: u64) -> core::ops::Range<usize> {
    let (len, start) = split(span & !SPAN_HAS_COPY);
    start as usize..start as usize + len as usize
}

#[inline(always)]
fn shape_number(shape: &[u8], index: usize) -> usize {
    u32::from_le_bytes(shape.as_chunks().0[index]) as usize
}

#[inline(always)]
pub fn key_count(shape: &[u8]) -> usize {
    shape_number(shape, 0)
}

#[inline(always)]
pub fn key_range(shape: &[u8], index: usize) -> core::ops::Range<usize> {
    let first = 4 * (1 + key_count(shape));
    let start = if index == 0 {
        0
    } else {
        shape_number(shape, index)
    };
    first + start..first + shape_number(shape, index + 1)
}
