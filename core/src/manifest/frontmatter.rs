//! Finds top-level text values in the YAML block that opens a `SKILL.md`.
//!
//! This is not a YAML parser. It reads enough to compare a name and to tell that a description is not
//! empty, in each of the ways in which editors and formatters write them.

use crate::schema::parse::without_bom;

pub(super) struct Frontmatter<'a> {
    lines: Vec<&'a str>,
}

impl<'a> Frontmatter<'a> {
    pub fn of(file: &'a str) -> Option<Self> {
        let is_fence = |line: &str| line.trim_end() == "---";
        let mut rest = without_bom(file).lines();
        rest.next().filter(|line| is_fence(line))?;
        let length = rest.clone().position(is_fence)?;
        Some(Self {
            lines: rest.take(length).collect(),
        })
    }

    /// The text under `key`, with its lines joined by spaces. `None` if it is absent or blank.
    pub fn get(&self, key: &str) -> Option<String> {
        let mut lines = self.lines.iter();
        let first = lines
            .find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?
            .trim();
        let indented = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
        let more = indented.map(|line| line.trim());
        let text = if first.starts_with(['|', '>']) {
            more.collect::<Vec<_>>().join(" ")
        } else {
            let lines: Vec<_> = [first]
                .into_iter()
                .chain(more)
                .filter(|line| !line.starts_with('#'))
                .collect();
            inline_text(lines.join(" ").trim()).to_owned()
        };
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }
}

/// A scalar without its quotes or its trailing comment. Escapes are left as written.
fn inline_text(scalar: &str) -> &str {
    let quoted = ['"', '\''].into_iter().find_map(|quote| {
        let inside = scalar.strip_prefix(quote)?;
        inside.match_indices(quote).find_map(|(offset, _)| {
            let (text, rest) = inside.split_at(offset);
            let after = rest.strip_prefix(quote)?.trim_start();
            (after.is_empty() || after.starts_with('#')).then_some(text)
        })
    });
    quoted.unwrap_or_else(|| scalar.split_once(" #").map_or(scalar, |(text, _)| text))
}
