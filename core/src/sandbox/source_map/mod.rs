//! Leads from places in a script back to the author's own files.

mod inline;

pub(crate) use inline::split_inline_map;

use super::frames::ScriptPlace;
use super::guest::CodeFootprint;
use super::{PolicyCode, PolicyError};

const PATH_MAX_BYTES: usize = 200;

/// It runs to the next one's start, or to the end of its line. Lines and columns count from 0.
struct Segment {
    /// The line in the script, and the column in bytes.
    start: (u32, u32),
    /// A position among the paths. Code that no author wrote has none.
    path: Option<u32>,
    line: u32,
    column: u32,
}

pub(super) struct SourceMap {
    paths: Vec<Box<str>>,
    /// In the order of their starts.
    segments: Vec<Segment>,
    _footprint: CodeFootprint,
}

impl SourceMap {
    /// `json` is a source map of version 3 for `script`.
    pub fn read(json: &str, script: &str) -> Result<Self, PolicyError> {
        let map = oxc_sourcemap::SourceMap::from_json_string(json).map_err(|fault| {
            PolicyCode::Compile.because(format_args!("the source map cannot be read: {fault}"))
        })?;
        let paths: Vec<Box<str>> = map
            .get_sources()
            .map(|path| {
                path[path.ceil_char_boundary(path.len().saturating_sub(PATH_MAX_BYTES))..].into()
            })
            .collect();
        let mut segments: Vec<Segment> = map
            .get_tokens()
            .map(|token| Segment {
                start: (token.get_dst_line(), token.get_dst_col()),
                path: token.get_source_id(),
                line: token.get_src_line(),
                column: token.get_src_col(),
            })
            .collect();
        segments.sort_by_key(|segment| segment.start);
        if !script.is_ascii() {
            count_columns_in_bytes(&mut segments, script);
        }
        let bytes = size_of_val(&segments[..]) + size_of_val(&paths[..]) + json.len();
        Ok(Self {
            paths,
            segments,
            _footprint: CodeFootprint::new(None, bytes)?,
        })
    }

    /// `path:line:column`, unless the code at `place` is in none of the author's files.
    /// `own_column` is for a line of which the map has no columns.
    pub fn locate(&self, place: ScriptPlace, own_column: u32) -> Option<String> {
        let (line, column) = (place.line.checked_sub(1)?, place.column.saturating_sub(1));
        let line_start = self
            .segments
            .partition_point(|segment| segment.start.0 < line);
        let rest = &self.segments[line_start..];
        let in_line = &rest[..rest.partition_point(|segment| segment.start.0 == line)];
        let position = in_line.partition_point(|segment| segment.start.1 <= column);
        let segment = in_line.get(position.saturating_sub(1))?;
        let is_whole_line = in_line.len() == 1 && segment.start.1 == 0 && segment.column == 0;
        let column = if is_whole_line {
            own_column.saturating_sub(1)
        } else {
            segment.column
        };
        let path = self.paths.get(segment.path? as usize)?;
        Some(format!(
            "{path}:{}:{}",
            u64::from(segment.line) + 1,
            u64::from(column) + 1
        ))
    }

    /// Replaces the places that `text` names.
    pub fn translate(&self, text: &mut String) {
        let (mut translated, mut rest) = (String::new(), text.as_str());
        while let Some((before, place, after)) = ScriptPlace::find(rest) {
            translated += before;
            translated += &self
                .locate(place, place.column)
                .unwrap_or_else(|| place.to_string());
            rest = after;
        }
        if !translated.is_empty() {
            *text = translated + rest;
        }
    }
}

/// A source map counts columns in UTF-16 units, and the JS engine in bytes.
fn count_columns_in_bytes(segments: &mut [Segment], script: &str) {
    let lines: Vec<&str> = script.split('\n').collect();
    for in_line in segments.chunk_by_mut(|a, b| a.start.0 == b.start.0) {
        let text = lines.get(in_line[0].start.0 as usize).unwrap_or(&"");
        let (mut characters, mut units, mut bytes) = (text.chars(), 0, 0);
        for segment in in_line {
            while units < segment.start.1
                && let Some(character) = characters.next()
            {
                units += character.len_utf16() as u32;
                bytes += character.len_utf8() as u32;
            }
            segment.start.1 = bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Line 1 has `a.ts` 1:1 at unit 0 and 5:3 at unit 4. Line 2 has nothing. Line 3 is all of `b.js` line 8.
    const MAP: &str =
        r#"{"version":3,"names":[],"sources":["a.ts","b.js"],"mappings":"AAAA,IAIE;;ACGF"}"#;

    #[test]
    fn places_lead_back_through_text_of_any_width() {
        let map = SourceMap::read(MAP, "'é';x()\nglue()\ny()").unwrap();
        let locate = |line, column| map.locate(ScriptPlace { line, column }, column);
        assert_eq!(locate(1, 5).as_deref(), Some("a.ts:1:1"));
        assert_eq!(locate(1, 6).as_deref(), Some("a.ts:5:3"));
        assert_eq!(locate(2, 1), None);
        assert_eq!(locate(3, 17).as_deref(), Some("b.js:8:17"));
        let mut text = String::from("policy.js:x (policy.js:3:2), policy.js:2:1.");
        map.translate(&mut text);
        assert_eq!(text, "policy.js:x (b.js:8:2), policy.js:2:1.");
    }
}
