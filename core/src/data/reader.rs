//! Reads JSON text into a writer, with the results of `JSON.parse`.
//!
//! General JSON libraries refuse lone surrogates and `1e999`, and cannot be told which key to expect.

use super::text::{plain_prefix, push_utf16};
use super::{DataError, MAX_BYTES, MAX_DEPTH, Tape, Writer};
use crate::process::platform::DefaultFloatMode;

impl Tape {
    /// Parses JSON text, with or without a byte order mark.
    pub fn parse(json: impl AsRef<[u8]>) -> Result<Self, DataError> {
        Self::parse_to_depth(json.as_ref(), MAX_DEPTH)
    }

    pub(crate) fn parse_to_depth(json: &[u8], max_depth: usize) -> Result<Self, DataError> {
        let mut writer = Writer::new();
        writer.max_depth = max_depth;
        writer.json(json);
        writer.finish()
    }
}

impl Writer {
    /// Writes one value that is given as JSON text.
    pub fn json(&mut self, json: impl AsRef<[u8]>) {
        // Parsing a number divides, and the game may have changed how that rounds.
        let _mode = DefaultFloatMode::enter();
        if let Err(fault) = read(json.as_ref(), self) {
            self.fail(fault);
        }
    }
}

fn read(json: &[u8], out: &mut Writer) -> Result<(), DataError> {
    if json.len() > MAX_BYTES {
        return Err(DataError::TooLarge);
    }
    let json = std::str::from_utf8(json)?;
    let json = json.strip_prefix('\u{feff}').unwrap_or(json);
    let mut reader = JsonReader {
        json,
        at: 0,
        unescaped: Vec::new(),
        is_as_printed: true,
    };
    reader.document(out).map_err(|expected| {
        let before = &json[..json.floor_char_boundary(reader.at)];
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        DataError::Syntax {
            expected,
            line: before.matches('\n').count() + 1,
            column: last_line.chars().count() + 1,
        }
    })?;
    if reader.is_as_printed {
        out.offer_json(json);
    }
    Ok(())
}

/// What belongs where reading stopped.
type ExpectedToken = &'static str;

struct JsonReader<'a> {
    json: &'a str,
    at: usize,
    unescaped: Vec<u8>,
    /// So far, printing the value is sure to give the same spelling.
    is_as_printed: bool,
}

impl<'a> JsonReader<'a> {
    fn document(&mut self, out: &mut Writer) -> Result<(), ExpectedToken> {
        // One bit per open container, set for objects. The writer fails before the bits run out.
        const _: () = assert!(MAX_DEPTH <= u128::BITS as usize);
        let mut objects = 0u128;
        let mut depth = 0;
        loop {
            match self.next_token() {
                b'"' => {
                    self.at += 1;
                    let (text, lone) = self.string()?;
                    out.wtf8_string(text, lone);
                }
                b'-' | b'0'..=b'9' => self.number(out)?,
                opener @ (b'{' | b'[') => {
                    self.at += 1;
                    let is_object = opener == b'{';
                    if is_object {
                        out.begin_object()
                    } else {
                        out.begin_array()
                    }
                    if out.fault().is_some() {
                        return Ok(());
                    }
                    if !self.take(if is_object { b'}' } else { b']' }) {
                        objects = objects << 1 | u128::from(is_object);
                        depth += 1;
                        if is_object {
                            self.key(out)?;
                        }
                        continue;
                    }
                    out.end();
                }
                _ if self.take_word(b"true") => out.bool(true),
                _ if self.take_word(b"false") => out.bool(false),
                _ if self.take_word(b"null") => out.null(),
                _ => return Err("a value"),
            }
            loop {
                let in_object = objects & 1 == 1;
                if depth == 0 {
                    self.next_token();
                    return if self.at == self.json.len() {
                        Ok(())
                    } else {
                        Err("the end of the text")
                    };
                } else if self.take(b',') {
                    if in_object {
                        self.key(out)?;
                    }
                    break;
                } else if !self.take(if in_object { b'}' } else { b']' }) {
                    return Err(if in_object {
                        "',' or '}'"
                    } else {
                        "',' or ']'"
                    });
                }
                out.end();
                objects >>= 1;
                depth -= 1;
            }
        }
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.json.as_bytes()[self.at..]
    }

    /// The next byte, or 0 at the end.
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.json.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn next_token(&mut self) -> u8 {
        loop {
            match self.peek() {
                b' ' | b'\n' | b'\r' | b'\t' => {
                    self.at += 1;
                    self.is_as_printed = false;
                }
                byte => return byte,
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, token: u8) -> bool {
        let found = self.peek() == token || self.next_token() == token;
        if found {
            self.at += 1;
        }
        found
    }

    #[inline(always)]
    fn take_word(&mut self, word: &[u8]) -> bool {
        let found = self.rest().starts_with(word);
        if found {
            self.at += word.len();
        }
        found
    }

    #[inline(always)]
    fn key(&mut self, out: &mut Writer) -> Result<(), ExpectedToken> {
        if !self.take(b'"') {
            return Err("a key in double quotes");
        }
        match out.take_guessed_key(self.rest()) {
            Some(len) => self.at += len + 1,
            None => out.wtf8_key(self.string()?.0),
        }
        if self.take(b':') { Ok(()) } else { Err("':'") }
    }

    /// Reads from after an opening quote. Gives WTF-8, and whether it has a lone surrogate.
    #[inline(always)]
    fn string(&mut self) -> Result<(&[u8], bool), ExpectedToken> {
        let rest = self.rest();
        let len = plain_prefix(rest);
        if rest.get(len) != Some(&b'"') {
            return self.escaped_string();
        }
        self.at += len + 1;
        Ok((&rest[..len], false))
    }

    fn escaped_string(&mut self) -> Result<(&[u8], bool), ExpectedToken> {
        self.unescaped.clear();
        let mut lone = false;
        loop {
            let rest = self.rest();
            let len = plain_prefix(rest);
            self.unescaped.extend_from_slice(&rest[..len]);
            self.at += len;
            match self.peek() {
                b'"' => {
                    self.at += 1;
                    return Ok((&self.unescaped, lone));
                }
                b'\\' => {
                    // A run of escapes is decoded together, since two may be one surrogate pair.
                    let mut rest = self.rest();
                    lone |= push_utf16(
                        &mut self.unescaped,
                        std::iter::from_fn(|| take_escape(&mut rest)),
                    );
                    let end = self.json.len() - rest.len();
                    self.is_as_printed &= !self.json[self.at..end].contains(['u', '/']);
                    self.at = end;
                    if self.peek() == b'\\' {
                        return Err("a valid escape");
                    }
                }
                _ => return Err("a closing quote"),
            }
        }
    }

    /// Appends digits to `value`, which wraps after 19 of them, and counts them.
    #[inline(always)]
    fn digits(&mut self, value: &mut u64) -> Result<usize, ExpectedToken> {
        let start = self.at;
        while let digit @ b'0'..=b'9' = self.peek() {
            *value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            self.at += 1;
        }
        if self.at == start {
            Err("a digit")
        } else {
            Ok(self.at - start)
        }
    }

    #[inline(always)]
    fn number(&mut self, out: &mut Writer) -> Result<(), ExpectedToken> {
        const POWERS_OF_TEN: [f64; 15] = [
            1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14,
        ];
        let start = self.at;
        let negative = self.take_word(b"-");
        let mut digits = 0;
        let whole = if self.take_word(b"0") {
            1
        } else {
            self.digits(&mut digits)?
        };
        let fraction = if self.take_word(b".") {
            self.digits(&mut digits)?
        } else {
            0
        };
        let has_exponent = matches!(self.peek(), b'e' | b'E');
        if has_exponent {
            self.at += 1;
            if matches!(self.peek(), b'+' | b'-') {
                self.at += 1;
            }
            self.digits(&mut 0)?;
        }
        if has_exponent || whole + fraction > POWERS_OF_TEN.len() {
            self.is_as_printed = false;
            out.parsed_number(self.json[start..self.at].parse().map_err(|_| "a number")?);
        } else if fraction == 0 && whole < 10 && !(negative && digits == 0) {
            out.int(if negative {
                -(digits as i32)
            } else {
                digits as i32
            });
        } else {
            // Both operands are exact, so the quotient is correctly rounded.
            let magnitude = digits as i64 as f64 / POWERS_OF_TEN[fraction];
            // Printing drops a fraction's last zeros, and gives a smaller number an exponent.
            self.is_as_printed &=
                fraction == 0 || (!digits.is_multiple_of(10) && magnitude >= 1e-6);
            out.parsed_number(if negative { -magnitude } else { magnitude });
        }
        Ok(())
    }
}

fn take_escape(rest: &mut &[u8]) -> Option<u16> {
    let (unit, len) = match **rest {
        [b'\\', same @ (b'"' | b'\\' | b'/'), ..] => (same.into(), 2),
        [b'\\', b'b', ..] => (0x08, 2),
        [b'\\', b't', ..] => (0x09, 2),
        [b'\\', b'n', ..] => (0x0a, 2),
        [b'\\', b'f', ..] => (0x0c, 2),
        [b'\\', b'r', ..] => (0x0d, 2),
        [b'\\', b'u', a, b, c, d, ..] => {
            let add =
                |unit: u16, digit: u8| Some(unit << 4 | char::from(digit).to_digit(16)? as u16);
            ([a, b, c, d].into_iter().try_fold(0, add)?, 6)
        }
        _ => return None,
    };
    *rest = &rest[len..];
    Some(unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(write: impl FnOnce(&mut Writer)) -> Option<String> {
        let mut writer = Writer::keeping_json();
        write(&mut writer);
        let tape = writer.finish().unwrap();
        let json = String::from_utf8(tape.kept_json()?.to_vec()).unwrap();
        assert_eq!(json, tape.root().to_json());
        Some(json)
    }

    #[test]
    fn text_is_kept_only_if_printing_gives_the_same() {
        let as_printed = [
            "0",
            "-0",
            "-12.625",
            "0.000001",
            "2147483648",
            "100000000000000",
            "0.12345678901234",
            "true",
            "[]",
            "{}",
            r#""é\n\"\\ /u""#,
            r#"{"1":0,"2":0,"a":0}"#,
        ];
        let others = [
            "1.0",
            "1.50",
            "-0.0",
            "1e2",
            "0.0000009",
            "9007199254740993",
            " 1",
            "[1 ]",
            r#""\u0041""#,
            r#""\/""#,
            r#"{"\u0061":1}"#,
            r#"{"a":1,"a":2}"#,
            r#"{"a":1,"1":2}"#,
            r#"{"a" :1}"#,
        ];
        // The second time, the writer knows the keys and the shapes.
        for _ in 0..2 {
            for (values, is_kept) in [(&as_printed[..], true), (&others[..], false)] {
                for value in values {
                    let json = format!(r#"{{"first":{value},"last":[{value}]}}"#);
                    assert_eq!(kept(|out| out.json(&json)).is_some(), is_kept, "{json}");
                }
            }
        }
    }

    #[test]
    fn every_short_decimal_that_is_kept_is_as_printed() {
        let mut count = 0;
        for step in 0..20_000u64 {
            let digits = (step.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (14 + step % 48)).to_string();
            let (whole, fraction) = digits.split_at((step % 7) as usize % digits.len());
            let zeros = "0".repeat((step % 9) as usize);
            let json = match whole {
                "" => format!("0.{zeros}{fraction}"),
                _ => format!("-{whole}.{fraction}"),
            };
            count += usize::from(kept(|out| out.json(json)).is_some());
        }
        assert!(count > 10_000);
    }

    #[test]
    fn text_is_not_kept_for_a_value_that_has_more() {
        let with_member = kept(|out| {
            out.json(r#"{"a":"b"}"#);
            out.add_to_root("c", |out| out.json(r#""d""#));
        });
        let as_item = kept(|out| {
            out.begin_array();
            out.json("1");
            out.end();
        });
        assert_eq!((with_member, as_item), (None, None));

        let mut writer = Writer::keeping_json();
        writer.json("[1,2]");
        let mut tape = writer.finish().unwrap();
        tape.truncate_array(1);
        assert_eq!(tape.kept_json(), None);
    }
}
