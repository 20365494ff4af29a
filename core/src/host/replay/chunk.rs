//! A run of replay entries in compressed form, as the log and the history keep it.
//!
//! Entries differ mostly in their numbers, and a number is most like the one in the same place of the
//! entry before. So the numbers are moved into columns first, which about halves the result.

use std::io::{self, Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

/// An entry's further numbers all go into the last column.
const COLUMNS: usize = 16;
/// JSON text holds no control characters.
const COLUMN_START: u8 = 0x01;
const NUMBER_END: u8 = b' ';
/// What stands in the text for a run of digits.
const PLACEHOLDER: u8 = b'0';
/// The fastest level that fits its codes to the data.
const LEVEL: u32 = 2;

/// Clones share the bytes.
#[derive(Clone)]
pub(crate) struct Chunk(Arc<[u8]>);

impl Chunk {
    /// `lines` is JSON text, with a newline after each entry.
    pub fn pack(lines: &str) -> Self {
        let mut text = Vec::with_capacity(lines.len());
        let mut columns: [Vec<u8>; COLUMNS] = std::array::from_fn(|_| vec![COLUMN_START]);
        for line in lines.split_inclusive('\n') {
            let (mut rest, mut column) = (line.as_bytes(), 0);
            while let Some(start) = rest.iter().position(u8::is_ascii_digit) {
                let digits = rest[start..]
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count();
                text.extend_from_slice(&rest[..start]);
                text.push(PLACEHOLDER);
                columns[column].extend_from_slice(&rest[start..start + digits]);
                columns[column].push(NUMBER_END);
                rest = &rest[start + digits..];
                column = next_column(column);
            }
            text.extend_from_slice(rest);
        }
        text.extend(columns.concat());
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(LEVEL));
        let packed = encoder.write_all(&text).and_then(|()| encoder.finish());
        Self(packed.expect("writing to memory does not fail").into())
    }

    /// The lines again. It fails only for bytes that a store has damaged.
    pub fn unpack(&self) -> io::Result<String> {
        self.unpack_within(u64::MAX)
    }

    /// As [`Self::unpack`], for bytes from anywhere. It fails once they inflate to `max_bytes`.
    pub fn unpack_within(&self, max_bytes: u64) -> io::Result<String> {
        let mut bytes = Vec::new();
        let mut decoder = ZlibDecoder::new(&self.0[..]).take(max_bytes);
        decoder.read_to_end(&mut bytes)?;
        if decoder.limit() == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut parts = bytes.split(|byte| *byte == COLUMN_START);
        let text = parts.next().ok_or(io::ErrorKind::InvalidData)?;
        let mut columns: Vec<_> = parts
            .map(|numbers| numbers.split(|byte| *byte == NUMBER_END))
            .collect();

        let (mut lines, mut column) = (Vec::with_capacity(bytes.len()), 0);
        for piece in text.split_inclusive(|byte| matches!(*byte, PLACEHOLDER | b'\n')) {
            if let Some(before) = piece.strip_suffix(&[PLACEHOLDER]) {
                let digits = columns
                    .get_mut(column)
                    .and_then(Iterator::next)
                    .ok_or(io::ErrorKind::InvalidData)?;
                lines.extend_from_slice(before);
                lines.extend_from_slice(digits);
                column = next_column(column);
            } else {
                lines.extend_from_slice(piece);
                column = 0;
            }
        }
        String::from_utf8(lines).map_err(io::Error::other)
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

fn next_column(column: usize) -> usize {
    (column + 1).min(COLUMNS - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_back_exactly() {
        let many_numbers = format!("{:?}\n", (0..40).collect::<Vec<_>>());
        for lines in [
            "",
            "[]\n",
            "[0,\"é 007 0\",-0.50e+10]\n[\"\\u0001\\n\"]\n",
            &many_numbers.repeat(3),
        ] {
            assert_eq!(Chunk::pack(lines).unpack().unwrap(), lines);
        }
    }

    #[test]
    fn damaged_bytes_are_an_error() {
        let bytes = Chunk::pack("[1,2,3]\n").as_bytes().to_vec();
        assert!(
            Chunk::from_bytes(bytes[..bytes.len() - 6].to_vec())
                .unpack()
                .is_err()
        );
        assert!(
            Chunk::from_bytes(bytes.iter().map(|byte| byte ^ 1).collect())
                .unpack()
                .is_err()
        );
    }
}
