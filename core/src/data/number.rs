//! Spells a number as JavaScript does. The JS engine's guest crate includes this file too.
//!
//! Most numbers of a game have few digits. Those are spelled in a register, all digits at once.

extern crate alloc;

use alloc::vec::Vec;

const SHORT: u32 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Appends the first `len` bytes. A copy of fixed size needs no call.
#[inline(always)]
pub fn append_start<const N: usize>(text: &mut Vec<u8>, bytes: [u8; N], len: usize) {
    let end = text.len() + len.min(N);
    text.extend_from_slice(&bytes);
    // SAFETY: the text is at least that long now.
    unsafe { text.set_len(end) };
}

#[inline(always)]
pub fn write_int(int: i32, text: &mut Vec<u8>) {
    if int.unsigned_abs() >= SHORT {
        return text.extend_from_slice(itoa::Buffer::new().format(int).as_bytes());
    }
    write_whole(int < 0, eight_digits(int.unsigned_abs()), text);
}

/// The number must be finite. `-0` is spelled `0`.
#[inline(always)]
pub fn write_number(number: f64, text: &mut Vec<u8>) {
    // Two decimals this short never name the same float, so there is no shorter spelling to search for.
    let thousandths = (number.abs() * 1000.0 + 0.5) as u32;
    if thousandths >= SHORT || f64::from(thousandths) / 1000.0 != number.abs() {
        return write_long(number, text);
    }
    let digits = eight_digits(thousandths);
    write_whole(number < 0.0, digits << 24, text);
    let fraction = digits >> 40;
    if fraction != 0 {
        let len = 9 - fraction.leading_zeros() as usize / 8;
        append_start(
            text,
            ((fraction | ZEROS) << 8 | u64::from(b'.')).to_le_bytes(),
            len,
        );
    }
}

fn write_long(number: f64, text: &mut Vec<u8>) {
    text.extend_from_slice(ryu_js::Buffer::new().format_finite(number).as_bytes());
}

#[inline(always)]
fn write_whole(is_negative: bool, digits: u64, text: &mut Vec<u8>) {
    append_start(text, [b'-'], is_negative.into());
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    append_start(
        text,
        ((digits | ZEROS) >> (8 * zeros)).to_le_bytes(),
        8 - zeros,
    );
}

/// One digit in each byte, the first in the lowest. Each step halves the groups, dividing by multiplying.
#[inline(always)]
fn eight_digits(short: u32) -> u64 {
    let fours = u64::from(short / 10_000) | u64::from(short % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos - 10 * tens) << 8
}
