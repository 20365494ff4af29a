//! The frames of a policy's stack, and places in its script.

use std::fmt;

/// What the JS engine calls every script.
const SCRIPT_PREFIX: &str = "policy.js:";
pub(super) const NAME_MAX_BYTES: usize = 120;

/// A place in the script that runs. Both count from 1, and the column counts bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ScriptPlace {
    pub line: u32,
    pub column: u32,
}

/// The number that `text` starts with, and the text after it.
fn split_number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

impl ScriptPlace {
    /// The first `policy.js:line:column` in `text`, with the text before and after it.
    pub fn find(text: &str) -> Option<(&str, Self, &str)> {
        text.match_indices(SCRIPT_PREFIX).find_map(|(start, _)| {
            let (line, rest) = split_number(&text[start + SCRIPT_PREFIX.len()..])?;
            let (column, after) = split_number(rest.strip_prefix(':')?)?;
            Some((&text[..start], Self { line, column }, after))
        })
    }

    /// The same place with its column in UTF-16 units, as an editor counts.
    pub fn for_editor(self, script: &str) -> Self {
        let line = script.split('\n').nth(self.line.saturating_sub(1) as usize);
        let before = line.and_then(|line| line.get(..self.column.saturating_sub(1) as usize));
        let column = before
            .filter(|before| !before.is_ascii())
            .map_or(self.column, |before| {
                before.encode_utf16().count() as u32 + 1
            });
        Self { column, ..self }
    }

    /// For text that ends in ` (policy.js:line:column)`: the text before that, and the place.
    pub fn split_off(text: &str) -> Option<(&str, Self)> {
        let (before, last) = text.rsplit_once(" (")?;
        match Self::find(last)? {
            ("", place, ")") => Some((before, place)),
            _ => None,
        }
    }
}

impl fmt::Display for ScriptPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{SCRIPT_PREFIX}{}:{}", self.line, self.column)
    }
}

/// One running function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Frame {
    name: String,
    /// A built-in and a wasm function have none.
    place: Option<ScriptPlace>,
}

impl Frame {
    pub fn new(name: &str, place: Option<ScriptPlace>) -> Self {
        Self {
            name: name[..name.floor_char_boundary(NAME_MAX_BYTES)].into(),
            place,
        }
    }

    /// From `at name (policy.js:line:column)` or `at name (native)`.
    pub fn of_js_line(line: &str) -> Option<Self> {
        let frame = line.trim_start().strip_prefix("at ")?;
        Some(match ScriptPlace::split_off(frame) {
            Some((name, place)) => Self::new(name, Some(place)),
            None => Self::new(frame.strip_suffix(" (native)")?, None),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn place(&self) -> Option<ScriptPlace> {
        self.place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_read_whatever_its_name_holds() {
        let place = Some(ScriptPlace {
            line: 3,
            column: 14,
        });
        for (line, frame) in [
            (
                "    at dist (policy.js:3:14)",
                Some(Frame::new("dist", place)),
            ),
            (
                "at a (b) (policy.js:3:14)",
                Some(Frame::new("a (b)", place)),
            ),
            ("    at map (native)", Some(Frame::new("map", None))),
            ("at cut (policy.js:3:", None),
            ("at huge (policy.js:99999999999:1)", None),
        ] {
            assert_eq!(Frame::of_js_line(line), frame, "{line}");
        }
    }
}
