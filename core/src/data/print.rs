//! Writes a value as compact JSON, in the spelling of `JSON.stringify`.

use std::io::Write;

use smallvec::SmallVec;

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
    // Most values are intents, which then fit without growing.
    json.reserve(256);
    let mut printer = Printer::<CANONICAL> {
        json: std::mem::take(json).into_bytes(),
        max_bytes,
        text: &value.into_raw().0.text,
        shapes: [UNSEEN; _],
        printed_keys: PrintedKeys::new(),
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
    /// By shape number: where its keys begin in `printed_keys`, or `UNSEEN`, `SEEN_ONCE` or `UNFIT`.
    shapes: [u16; 64],
    printed_keys: PrintedKeys,
}

/// Keys as they are printed, with the brace or comma before them, their quotes and their colon, and their lengths.
type PrintedKeys = SmallVec<[([u8; 32], u8); 16]>;
const UNSEEN: u16 = u16::MAX;
const SEEN_ONCE: u16 = u16::MAX - 1;
const UNFIT: u16 = u16::MAX - 2;

fn add_printed_keys(printed_keys: &mut PrintedKeys, object: Object<'_>) -> Option<u16> {
    let first = printed_keys.len();
    if !(1..=64).contains(&object.values().len()) {
        return None;
    }
    for (key, _) in object.iter() {
        let bytes = key.as_bytes();
        let mut text = [b'"'; 32];
        if plain_prefix(bytes) < bytes.len() || !key.is_well_formed() {
            return None;
        }
        *text.get_mut(bytes.len() + 3)? = b':';
        text[0] = if printed_keys.len() == first {
            b'{'
        } else {
            b','
        };
        text[2..][..bytes.len()].copy_from_slice(bytes);
        printed_keys.push((text, bytes.len() as u8 + 4));
    }
    Some(first as u16)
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
            Unpacked::String(text) => self.string(text),
            Unpacked::Array(array) => self.array(array),
            Unpacked::Object(object) => self.object(object),
        }
    }

    fn array(&mut self, array: Array<'_>) {
        self.list(*b"[]", array.iter(), Self::value);
    }

    fn object(&mut self, object: Object<'_>) {
        if CANONICAL {
            let mut members: Vec<_> = object.iter().collect();
            members.sort_by_cached_key(|(key, _)| key.to_utf16());
            self.list(*b"{}", members.into_iter(), Self::member);
        } else if let Some(first) = self.printed_keys_of(object) {
            for (value, key) in object.values().iter().zip(first..) {
                if self.json.len() > self.max_bytes {
                    return;
                }
                let (text, len) = self.printed_keys[key];
                append_start(&mut self.json, text, len.into());
                self.value(value);
            }
            self.json.push(b'}');
        } else {
            self.list(*b"{}", object.iter(), Self::member);
        }
    }

    fn member(&mut self, (key, value): (Text<'_>, Value<'_>)) {
        self.string(key);
        self.json.push(b':');
        self.value(value);
    }

    /// Where the object's keys begin in `printed_keys`. Those are made when a shape comes for the second
    /// time, and only for the first shapes of a tape, if all of their keys are short and plain.
    #[inline(always)]
    fn printed_keys_of(&mut self, object: Object<'_>) -> Option<usize> {
        let known = self.shapes.get_mut(object.shape)?;
        match *known {
            UNSEEN => *known = SEEN_ONCE,
            SEEN_ONCE => *known = add_printed_keys(&mut self.printed_keys, object).unwrap_or(UNFIT),
            _ => {}
        }
        (*known < UNFIT).then_some(usize::from(*known))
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
            self.json
                .extend_from_slice(match (CANONICAL, number > 0.0) {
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
    fn string(&mut self, text: Text<'_>) {
        let bytes = text.as_bytes();
        let from_start = &self.text[bytes.as_ptr().addr() - self.text.as_ptr().addr()..];
        self.json.push(b'"');
        match from_start.first_chunk::<16>() {
            Some(chunk) if is_short_and_plain(bytes) && text.is_well_formed() => {
                append_start(&mut self.json, *chunk, bytes.len())
            }
            _ => write_escaped(text, &mut self.json),
        }
        self.json.push(b'"');
    }
}

fn write_escaped(text: Text<'_>, json: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    let is_well_formed = text.is_well_formed();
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
            0x08 => json.extend(br"\b"),
            b'\t' => json.extend(br"\t"),
            b'\n' => json.extend(br"\n"),
            0x0c => json.extend(br"\f"),
            b'\r' => json.extend(br"\r"),
            _ => _ = write!(json, "\\u{:04x}", surrogate.unwrap_or(byte.into())),
        }
        rest = &rest[if surrogate.is_some() { 3 } else { 1 }..];
    }
}
