//! The patterns that a `str` node may carry.
//!
//! They are anchored, have no groups or alternatives, and vary in length only at their last atom. A
//! backtracking engine (ours, or that of whoever reads the exported JSON Schema) so takes linear time.

use std::fmt::{self, Display};

use regress::Regex;

const SOURCE_MAX: usize = 256;
const COUNT_MAX: u32 = 100_000;
const ESCAPABLE: &[u8] = br"dDwWsSnrt\^$.*+?()[]{}|/-";

/// A pattern that is known to match in linear time.
#[derive(Clone)]
pub struct Pattern {
    source: String,
    regex: Box<Regex>,
}

/// The rule that a pattern breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatternError(String);

impl Pattern {
    /// Checks that `source` is a safe pattern, and compiles it as ECMAScript does with the flag `u`.
    pub fn new(source: &str) -> Result<Self, PatternError> {
        check_safe(source.as_bytes()).map_err(|rule| PatternError(rule.to_owned()))?;
        let regex = Regex::with_flags(source, "u").map_err(|error| {
            PatternError(format!(
                "must be a regular expression under the flag u: {error}"
            ))
        })?;
        Ok(Self {
            source: source.to_owned(),
            regex: Box::new(regex),
        })
    }

    /// The pattern as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether the whole of `text` matches.
    pub fn matches(&self, text: &str) -> bool {
        self.regex.find(text).is_some()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pattern").field(&self.source).finish()
    }
}

impl Display for PatternError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PatternError {}

/// What is left of the pattern after one piece, or the rule that the piece breaks.
type Rest<'a> = Result<&'a [u8], &'static str>;

fn check_safe(source: &[u8]) -> Result<(), &'static str> {
    if source.len() > SOURCE_MAX || !source.iter().all(|byte| (0x20..=0x7e).contains(byte)) {
        return Err("must be at most 256 printable ASCII characters");
    }
    let [b'^', body @ .., b'$'] = source else {
        return Err("must start with ^ and end with $");
    };
    let mut rest = body;
    while !rest.is_empty() {
        rest = skip_quantifier(skip_atom(rest)?)?;
    }
    Ok(())
}

fn skip_atom(pattern: &[u8]) -> Rest<'_> {
    match pattern {
        [b'[', b'^', rest @ ..] | [b'[', rest @ ..] => skip_class(rest),
        [b'(' | b')' | b'|', ..] => Err("must not have groups or alternatives"),
        [b'*' | b'+' | b'?' | b'{', ..] => Err("must have an atom before each quantifier"),
        [b'^' | b'$' | b'}' | b']', ..] => Err("must escape a literal ^, $, } or ]"),
        _ => skip_character(pattern),
    }
}

fn skip_character(pattern: &[u8]) -> Rest<'_> {
    match pattern {
        [b'\\', escaped, rest @ ..] if ESCAPABLE.contains(escaped) => Ok(rest),
        [b'\\', ..] | [] => Err(r"must follow a backslash with one of dDwWsSnrt\^$.*+?()[]{}|/-"),
        [_, rest @ ..] => Ok(rest),
    }
}

fn skip_class(mut class: &[u8]) -> Rest<'_> {
    if class.starts_with(b"]") {
        return Err("must not have an empty class");
    }
    loop {
        class = match class {
            [] => return Err("must close each class with ]"),
            [b']', rest @ ..] => return Ok(rest),
            [b'[', ..] => return Err("must escape [ inside a class"),
            _ => skip_character(class)?,
        };
    }
}

fn skip_quantifier(pattern: &[u8]) -> Rest<'_> {
    let rest = match pattern {
        [b'?' | b'*' | b'+', rest @ ..] => rest,
        [b'{', counts @ ..] => match count(counts)? {
            (_, [b'}', rest @ ..]) => return Ok(rest),
            (_, [b',', b'}', rest @ ..]) => rest,
            (least, [b',', counts @ ..]) => match count(counts)? {
                (most, [b'}', rest @ ..]) if least <= most => rest,
                _ => return Err(BAD_COUNT),
            },
            _ => return Err(BAD_COUNT),
        },
        _ => return Ok(pattern),
    };
    if rest.is_empty() {
        Ok(rest)
    } else {
        Err("may use ?, *, +, {m,n} or {m,} only once, on the last atom")
    }
}

const BAD_COUNT: &str =
    "must write counts as {n}, {m,n} or {m,}, with m at most n and both at most 100000";

fn count(pattern: &[u8]) -> Result<(u32, &[u8]), &'static str> {
    let (digits, rest) = pattern.split_at(
        pattern
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count(),
    );
    let count = str::from_utf8(digits)
        .ok()
        .and_then(|digits| digits.parse().ok());
    count
        .filter(|count| *count <= COUNT_MAX)
        .map(|count| (count, rest))
        .ok_or(BAD_COUNT)
}
