//! Writes a value as compact JSON, in the spelling of `JSON.stringify`.

use std::io::Write;

use super::number::{append_start, write_int, write_number};
use super::text::{is_short_and_plain, needs_escape, plain_prefix, surrogate_at};
use super::{Array, Object, Text, Unpacked, Value};
use crate::process::platform::DefaultFloatMode;

impl Value<'_> {
    /// JSON text that parses back to exactly this value, `-0` included.
    pub fn to_json(self) -> String {
        let mut json = String::new();
        self.write_json(&mut json);
        json
    }

    /// Appends [`Self::to_json`] to `json`.
    pub fn write_json(self, json: &mut String) {
        print_root::<false>(self, json, usize::MAX);
    }

    /// As [`Self::to_json`]; `None` as soon as it is longer than `max_bytes`. Shared keys and strings
    /// can make the text far larger than the tape.
    pub fn to_json_within(self, max_bytes: usize) -> Option<String> {
        let mut json = String::with_capacity(max_bytes.min(2 * self.into_raw().0.byte_len()));
        print_root::<false>(self, &mut json, max_bytes);
        (json.len() <= max_bytes).then_some(json)
    }

    /// The text to hash: RFC 8785's form, with lone surrogates escaped rather than refused.
    pub fn to_canonical_json(self) -> String {
        let mut json = String::new();
        print_root::<true>(self, &mut json, usize::MAX);
        json
    }
}

fn print_root<const CANONICAL: bool>(value: Value<'_>, json: &mut String, max_bytes: usize) {
    let _mode = DefaultFloatMode::enter();
    let mut printer = Printer::<CANONICAL> {
        json: std::mem::take(json).into_bytes(),
        max_bytes,
        text: &value.into_raw().0.text,
        plain_shapes: 0,
    };
    printer.value(value);
    // SAFETY: the printer adds only ASCII, and whole strings that are UTF-8.
    *json = unsafe { String::from_utf8_unchecked(printer.json) };
}

struct Printer<'a, const CANONICAL: bool> {
    json: Vec<u8>,
    max_bytes: usize,
    /// All of the tape's text.
    text: &'a [u8],
    /// A bit for each of the first shapes whose keys were found to need no escape.
    plain_shapes: u64,
}

impl<const CANONICAL: bool> Printer<'_, CANONICAL> {
    #[inline(always)]
    fn value(&mut self, value: Value<'_>) {
        if let Some(int) = value.as_int() {
            return write_int(int, &mut self.json);
        }
        match value.unpack() {
            Unpacked::Null => self.json.extend_from_slice(b"null"),
            Unpacked::Bool(true) => self.json.extend_from_slice(b"true"),
            Unpacked::Bool(false) => self.json.extend_from_slice(b"false"),
            Unpacked::Number(number) => self.number(number),
            Unpacked::String(text) => self.string(text, is_plain(text)),
            Unpacked::Array(array) => self.array(array),
            Unpacked::Object(object) => self.object(object),
        }
    }

    fn array(&mut self, array: Array<'_>) {
        self.list(*b"[]", array.iter(), Self::value);
    }

    fn object(&mut self, object: Object<'_>) {
        let bit = 1u64.unbounded_shl(object.shape as u32);
        let has_plain_keys = self.plain_shapes & bit != 0 || object.iter().all(|(key, _)| is_plain(key));
        self.plain_shapes |= if has_plain_keys { bit } else { 0 };
        let member = |this: &mut Self, (key, value)| {
            this.string(key, has_plain_keys);
            this.json.push(b':');
            this.value(value);
        };
        if CANONICAL {
            let mut members: Vec<_> = object.iter().collect();
            members.sort_by_cached_key(|(key, _)| key.to_utf16());
            self.list(*b"{}", members.into_iter(), member);
        } else {
            self.list(*b"{}", object.iter(), member);
        }
    }

    #[inline(always)]
    fn list<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl Iterator<Item = T>,
        item: impl Fn(&mut Self, T),
    ) {
        let mut before = open;
        for each in items {
            if self.json.len() > self.max_bytes {
                return;
            }
            self.json.push(before);
            item(self, each);
            before = b',';
        }
        if before == open {
            self.json.push(open);
        }
        self.json.push(close);
    }

    #[inline(always)]
    fn number(&mut self, number: f64) {
        if number.is_infinite() {
            self.json.extend_from_slice(match (CANONICAL, number > 0.0) {
                (true, _) => b"null",
                (false, true) => b"1e999",
                (false, false) => b"-1e999",
            });
        } else if !CANONICAL && number.to_bits() == (-0.0f64).to_bits() {
            self.json.extend_from_slice(b"-0");
        } else {
            write_number(number, &mut self.json);
        }
    }

    #[inline(always)]
    fn string(&mut self, text: Text<'_>, is_plain: bool) {
        let bytes = text.as_bytes();
        let from_start = &self.text[bytes.as_ptr().addr() - self.text.as_ptr().addr()..];
        match from_start.first_chunk::<16>() {
            // A copy of fixed size needs no call.
            Some(chunk) if is_plain && bytes.len() <= chunk.len() => {
                let mut quoted = [b'"'; 17];
                quoted[1..].copy_from_slice(chunk);
                append_start(&mut self.json, quoted, 1 + bytes.len());
            }
            _ => {
                self.json.push(b'"');
                write_escaped(text, &mut self.json);
            }
        }
        self.json.push(b'"');
    }
}

#[inline(always)]
fn is_plain(text: Text<'_>) -> bool {
    is_short_and_plain(text.as_bytes()) && text.is_well_formed()
}

fn write_escaped(text: Text<'_>, json: &mut Vec<u8>) {
    let (mut rest, is_well_formed) = (text.as_bytes(), text.is_well_formed());
    loop {
        let is_special = |at: &usize| needs_escape(rest[*at]) || surrogate_at(rest, *at).is_some();
        let len = if is_well_formed {
            plain_prefix(rest)
        } else {
            (0..rest.len()).find(is_special).unwrap_or(rest.len())
        };
        json.extend_from_slice(&rest[..len]);
        rest = &rest[len..];
        let Some(&byte) = rest.first() else { return };
        let surrogate = surrogate_at(rest, 0);
        match byte {
            b'"' | b'\\' => json.extend([b'\\', byte]),
            8..=10 | 12 | 13 => json.extend([b'\\', b"btn fr"[usize::from(byte) - 8]]),
            _ => _ = write!(json, "\\u{:04x}", surrogate.unwrap_or(byte.into())),
        }
        rest = &rest[if surrogate.is_some() { 3 } else { 1 }..];
    }
}
