//! JavaScript strings, which may hold half a surrogate pair. They are stored as WTF-8.

/// A string on a tape.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    pub(super) exact: &'a [u8],
    /// UTF-8. The same slice as `exact` unless that has a lone surrogate.
    pub(super) lossy: &'a [u8],
}

impl<'a> Text<'a> {
    /// The text, with U+FFFD for each lone surrogate.
    #[inline]
    pub fn as_str(self) -> &'a str {
        // SAFETY: the writer stores only `str`s as they are; for other text it stores a copy made
        // by `replace_surrogates`, and `lossy` is that copy.
        unsafe { std::str::from_utf8_unchecked(self.lossy) }
    }

    /// The exact text as WTF-8, which is UTF-8 unless it has a lone surrogate.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.exact
    }

    /// Whether [`Self::as_str`] is the exact text.
    #[inline]
    pub fn is_well_formed(self) -> bool {
        std::ptr::eq(self.exact, self.lossy) || self.exact == self.lossy
    }

    /// The text as JavaScript holds it.
    pub fn to_utf16(self) -> Vec<u16> {
        let mut units = Vec::with_capacity(self.exact.len());
        for (at, character) in self.as_str().char_indices() {
            match surrogate_at(self.exact, at) {
                Some(unit) => units.push(unit),
                None => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            }
        }
        units
    }
}

/// `str::from_utf8`, quicker for the short ASCII names that most strings are.
#[inline]
#[doc(hidden)]
pub fn utf8(bytes: &[u8]) -> Result<&str, std::str::Utf8Error> {
    if bytes.len() <= 16
        && fingerprint(bytes)
            .iter()
            .all(|word| word & 0x8080_8080_8080_8080 == 0)
    {
        // SAFETY: the fingerprint holds every byte, so all are ASCII.
        return Ok(unsafe { std::str::from_utf8_unchecked(bytes) });
    }
    std::str::from_utf8(bytes)
}

pub(super) fn surrogate_at(wtf8: &[u8], at: usize) -> Option<u16> {
    match wtf8[at..] {
        [0xed, second @ 0xa0..=0xbf, third, ..] => {
            Some(0xd000 | u16::from(second & 0x3f) << 6 | u16::from(third & 0x3f))
        }
        _ => None,
    }
}

/// Turns WTF-8 into UTF-8. U+FFFD is as long as a surrogate, so offsets hold for both.
pub(super) fn replace_surrogates(wtf8: &mut [u8]) {
    for at in 0..wtf8.len() {
        if surrogate_at(wtf8, at).is_some() {
            wtf8[at..at + 3].copy_from_slice("\u{fffd}".as_bytes());
        }
    }
}

/// Appends UTF-16 units as WTF-8, and says whether one was a lone surrogate.
pub(super) fn push_utf16(wtf8: &mut Vec<u8>, units: impl IntoIterator<Item = u16>) -> bool {
    let mut lone = false;
    for decoded in char::decode_utf16(units) {
        match decoded {
            Ok(character) => wtf8.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(error) => {
                let unit = error.unpaired_surrogate();
                wtf8.extend([
                    0xed,
                    0x80 | (unit >> 6 & 0x3f) as u8,
                    0x80 | (unit & 0x3f) as u8,
                ]);
                lone = true;
            }
        }
    }
    lone
}

/// As [`push_utf16`], for units that are stored in some other form. It takes ASCII 16 units at a time.
pub(super) fn push_stored_units<T: Copy>(
    wtf8: &mut Vec<u8>,
    mut stored: &[T],
    unit: impl Fn(T) -> u16,
) -> bool {
    let unit = |stored: &T| unit(*stored);
    let mut lone = false;
    wtf8.reserve(stored.len());
    while !stored.is_empty() {
        while let Some((chunk, rest)) = stored.split_first_chunk::<16>()
            && chunk.iter().fold(0, |bits, each| bits | unit(each)) < 0x80
        {
            wtf8.extend_from_slice(&chunk.map(|each| unit(&each) as u8));
            stored = rest;
        }
        let (ascii, rest) =
            stored.split_at(stored.iter().take_while(|each| unit(each) < 0x80).count());
        wtf8.extend(ascii.iter().map(|each| unit(each) as u8));
        // A run that ends at ASCII never splits a surrogate pair.
        let (others, rest) =
            rest.split_at(rest.iter().take_while(|each| unit(each) >= 0x80).count());
        lone |= push_utf16(wtf8, others.iter().map(unit));
        stored = rest;
    }
    lone
}

/// Whether JSON writes this byte of a string as an escape.
pub(super) fn needs_escape(byte: u8) -> bool {
    byte < 0x20 || byte == b'"' || byte == b'\\'
}

/// The top bit of the first byte that [`needs_escape`]. A borrow can mark later bytes too.
#[inline(always)]
fn escape_marks(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    (below(word, 0x20) | equal(b'"') | equal(b'\\')) & (ONES << 7)
}

/// Whether there are 1 to 16 bytes, of which none [`needs_escape`].
#[inline(always)]
pub(super) fn is_short_and_plain(bytes: &[u8]) -> bool {
    let [head, tail] = fingerprint(bytes);
    match bytes.len() {
        ..4 => escape_marks(head | tail << 16 | u64::MAX << 24) == 0,
        4..8 => escape_marks(head | tail << 32) == 0,
        8..=16 => escape_marks(head) | escape_marks(tail) == 0,
        _ => false,
    }
}

/// The length of the longest prefix with no byte that [`needs_escape`].
#[inline]
pub(super) fn plain_prefix(bytes: &[u8]) -> usize {
    let mut at = 0;
    while let Some(chunk) = bytes[at..].first_chunk() {
        let marks = escape_marks(u64::from_le_bytes(*chunk));
        if marks != 0 {
            return at + marks.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..]
        .iter()
        .take_while(|byte| !needs_escape(**byte))
        .count()
}

/// Two words that, with the length, identify text of at most 16 bytes.
#[inline(always)]
pub(super) fn fingerprint(short: &[u8]) -> [u64; 2] {
    if let (Some(head), Some(tail)) = (short.first_chunk(), short.last_chunk()) {
        [u64::from_le_bytes(*head), u64::from_le_bytes(*tail)]
    } else if let (Some(head), Some(tail)) = (short.first_chunk(), short.last_chunk()) {
        [
            u32::from_le_bytes(*head).into(),
            u32::from_le_bytes(*tail).into(),
        ]
    } else if let (Some(first), Some(last)) = (short.first(), short.last()) {
        [
            u64::from(*first) | u64::from(short[short.len() / 2]) << 8,
            u64::from(*last),
        ]
    } else {
        [0, 0]
    }
}

/// Slice equality without the call to `memcmp`, which costs more than comparing a name does.
#[inline(always)]
pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && if a.len() <= 16 {
            fingerprint(a) == fingerprint(b)
        } else {
            a == b
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_from_utf16_agree_wherever_a_character_stands() {
        let odd_ones: [&[u16]; 6] = [
            &[0xe9],
            &[0x100],
            &[0x5317],
            &[0xd83c, 0xdff0],
            &[0xd800],
            &[0xdc00, 0xd800],
        ];
        for odd in odd_ones {
            for (before, after) in
                (0..40).flat_map(|before| (0..40).map(move |after| (before, after)))
            {
                let units = [&vec![0x61; before], odd, &vec![0x7f; after]].concat();
                let pairs: Vec<_> = units.iter().map(|unit| unit.to_le_bytes()).collect();
                let (mut expected, mut actual) = (Vec::new(), Vec::new());
                assert_eq!(
                    push_stored_units(&mut actual, &pairs, u16::from_le_bytes),
                    push_utf16(&mut expected, units)
                );
                assert_eq!(actual, expected);
            }
        }
    }
}
