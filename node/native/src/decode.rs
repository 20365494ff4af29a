//! Replays the calls that `encode.ts` recorded on a writer.

use playerthree::data::{DataError, MAX_DEPTH, Tape, Writer};

/// Defines a constant for each operation, and a list of them from which `encode.ts` gets its own.
macro_rules! operations {
    ($($name:ident = $code:literal,)*) => {
        $(const $name: u8 = $code;)*
        pub const OPERATIONS: &[(&str, u8)] = &[$((stringify!($name), $code)),*];
    };
}

operations! {
    NULL = 0,
    FALSE = 1,
    TRUE = 2,
    INT = 3,
    FLOAT = 4,
    UTF8 = 5,
    UTF16 = 6,
    ARRAY = 7,
    OBJECT = 8,
    END = 9,
    NEW_KEY = 10,
    KEY = 11,
    TOO_DEEP = 12,
    TOO_LARGE = 13,
    FAILED = 14,
    INTS = 15,
    LATIN1 = 16,
}

/// Most values have no more different keys than this.
const USUAL_KEYS: usize = 32;

pub fn tape(encoded: &[u8]) -> Result<Tape, DataError> {
    let mut writer = Writer::new();
    write(encoded, &mut writer);
    writer.finish()
}

pub fn write(encoded: &[u8], out: &mut Writer) {
    if replay(Input(encoded), out).is_none() {
        out.fail(DataError::Misuse("the encoded value is damaged".into()));
    }
}

#[derive(Clone, Copy)]
enum Text<'a> {
    Utf8(&'a str),
    Latin1(&'a [u8]),
    Utf16(&'a [[u8; 2]]),
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    #[inline(always)]
    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = u32::from_le_bytes(self.take()?) as usize;
        self.0.split_off(..len)
    }

    #[inline(always)]
    fn text(&mut self, encoding: u8) -> Option<Text<'a>> {
        let bytes = self.bytes()?;
        match encoding {
            UTF8 => playerthree::data::utf8(bytes).ok().map(Text::Utf8),
            LATIN1 => Some(Text::Latin1(bytes)),
            UTF16 => Some(Text::Utf16(bytes.as_chunks().0)),
            _ => None,
        }
    }

    fn tagged_text(&mut self) -> Option<Text<'a>> {
        let [encoding] = self.take()?;
        self.text(encoding)
    }
}

fn units(pairs: &[[u8; 2]]) -> impl Iterator<Item = u16> {
    pairs.iter().map(|pair| u16::from_le_bytes(*pair))
}

#[inline(always)]
fn write_key(key: Text<'_>, out: &mut Writer) {
    match key {
        Text::Utf8(key) => out.key(key),
        Text::Latin1(bytes) => out.utf16_key(bytes.iter().copied().map(u16::from)),
        Text::Utf16(pairs) => out.utf16_key(units(pairs)),
    }
}

/// Returns `None` if `input` is damaged.
fn replay(mut input: Input<'_>, out: &mut Writer) -> Option<()> {
    let mut keys = Vec::with_capacity(USUAL_KEYS);
    while let Some([mut operation]) = input.take() {
        // A value always follows a known key, so both are read in one pass of the loop.
        if operation == KEY {
            let index = u32::from_le_bytes(input.take()?) as usize;
            write_key(*keys.get(index)?, out);
            [operation] = input.take()?;
        }
        match operation {
            NULL => out.null(),
            FALSE | TRUE => out.bool(operation == TRUE),
            INT => out.int(i32::from_le_bytes(input.take()?)),
            INTS => {
                let (ints, _) = input.bytes()?.as_chunks();
                out.ints(ints.iter().map(|int| i32::from_le_bytes(*int)));
            }
            FLOAT => out.number(f64::from_le_bytes(input.take()?)),
            UTF8 | LATIN1 | UTF16 => match input.text(operation)? {
                Text::Utf8(text) => out.string(text),
                Text::Latin1(bytes) => out.latin1_string(bytes),
                Text::Utf16(pairs) => out.utf16le_string(pairs),
            },
            ARRAY => out.begin_array(),
            OBJECT => out.begin_object(),
            END => out.end(),
            NEW_KEY => {
                let key = input.tagged_text()?;
                keys.push(key);
                write_key(key, out);
            }
            TOO_DEEP => out.fail(DataError::TooDeep(MAX_DEPTH)),
            TOO_LARGE => out.fail(DataError::TooLarge),
            FAILED => out.fail(DataError::Misuse(match input.tagged_text()? {
                Text::Utf8(reason) => reason.into(),
                Text::Latin1(bytes) => bytes.iter().copied().map(char::from).collect(),
                Text::Utf16(pairs) => String::from_utf16_lossy(&units(pairs).collect::<Vec<_>>()),
            })),
            _ => return None,
        }
    }
    Some(())
}
