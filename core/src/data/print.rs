//! Writes a value as compact JSON, in the spelling of `JSON.stringify`.

use std::fmt::Write;

use super::text::{plain_prefix, surrogate_at};
use super::{Text, Unpacked, Value};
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
    print::<CANONICAL>(value, json, max_bytes);
}

fn print<const CANONICAL: bool>(value: Value<'_>, json: &mut String, max_bytes: usize) {
    let print_value = |value, json: &mut String| print::<CANONICAL>(value, json, max_bytes);
    match value.unpack() {
        Unpacked::Null => json.push_str("null"),
        Unpacked::Bool(value) => json.push_str(if value { "true" } else { "false" }),
        Unpacked::Number(number) => print_number::<CANONICAL>(number, json),
        Unpacked::String(text) => print_string(text, json),
        Unpacked::Array(array) => print_list(['[', ']'], array.iter(), json, max_bytes, print_value),
        Unpacked::Object(object) => {
            let print_member = |(key, value), json: &mut String| {
                print_string(key, json);
                json.push(':');
                print_value(value, json);
            };
            if CANONICAL {
                let mut members: Vec<_> = object.iter().collect();
                members.sort_by_cached_key(|(key, _)| key.to_utf16());
                print_list(['{', '}'], members.into_iter(), json, max_bytes, print_member);
            } else {
                print_list(['{', '}'], object.iter(), json, max_bytes, print_member);
            }
        }
    }
}

#[inline]
fn print_list<T>(
    [open, close]: [char; 2],
    items: impl Iterator<Item = T>,
    json: &mut String,
    max_bytes: usize,
    print_item: impl Fn(T, &mut String),
) {
    json.push(open);
    for (index, item) in items.enumerate() {
        if json.len() > max_bytes {
            return;
        } else if index > 0 {
            json.push(',');
        }
        print_item(item, json);
    }
    json.push(close);
}

#[inline]
fn print_number<const CANONICAL: bool>(number: f64, json: &mut String) {
    if f64::from(number as i32).to_bits() == number.to_bits() {
        json.push_str(itoa::Buffer::new().format(number as i32));
    } else if let Some(thousandths) = as_thousandths(number) {
        json.push_str(if thousandths < 0 { "-" } else { "" });
        let (whole, mut fraction) = (thousandths.unsigned_abs() / 1000, thousandths.unsigned_abs() % 1000);
        json.push_str(itoa::Buffer::new().format(whole));
        json.push('.');
        while fraction > 0 {
            json.push(char::from(b'0' + (fraction / 100) as u8));
            fraction = fraction % 100 * 10;
        }
    } else if number.is_infinite() {
        json.push_str(match (CANONICAL, number > 0.0) {
            (true, _) => "null",
            (false, true) => "1e999",
            (false, false) => "-1e999",
        });
    } else if !CANONICAL && number.to_bits() == (-0.0f64).to_bits() {
        json.push_str("-0");
    } else {
        json.push_str(ryu_js::Buffer::new().format_finite(number));
    }
}

/// Positions often have few decimals, and then need no search for the shortest digits: two decimals
/// of this length never name the same float.
fn as_thousandths(number: f64) -> Option<i32> {
    let thousandths = (number * 1000.0 + 0.5f64.copysign(number)) as i32;
    (thousandths != 0 && f64::from(thousandths) / 1000.0 == number).then_some(thousandths)
}

#[inline]
fn print_string(text: Text<'_>, json: &mut String) {
    json.push('"');
    if plain_prefix(text.as_bytes()) == text.as_bytes().len() && text.is_well_formed() {
        json.push_str(text.as_str());
    } else {
        print_escaped(text, json);
    }
    json.push('"');
}

fn print_escaped(text: Text<'_>, json: &mut String) {
    for (at, character) in text.as_str().char_indices() {
        match character {
            '"' => json.push_str("\\\""),
            '\\' => json.push_str("\\\\"),
            '\u{8}' => json.push_str("\\b"),
            '\t' => json.push_str("\\t"),
            '\n' => json.push_str("\\n"),
            '\u{c}' => json.push_str("\\f"),
            '\r' => json.push_str("\\r"),
            _ => match surrogate_at(text.as_bytes(), at).or((character < ' ').then_some(character as u16)) {
                Some(unit) => _ = write!(json, "\\u{unit:04x}"),
                None => json.push(character),
            },
        }
    }
}
