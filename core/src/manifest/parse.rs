//! Turns a manifest's text into JSON, and says where the text goes wrong.

use super::{MANIFEST_MAX_BYTES, Manifest};
use crate::schema::{Fault, Faults, SCHEMA_DEPTH_MAX};

impl Manifest {
    /// Reads a manifest from JSON text, or reports every rule that it breaks.
    pub fn parse(text: &str) -> Result<Self, Faults> {
        if text.len() > MANIFEST_MAX_BYTES {
            let message =
                format!("a manifest must be at most {MANIFEST_MAX_BYTES} bytes, not {}", text.len());
            return Err(Fault::new("", message).into());
        }
        let text = without_bom(text);
        Self::from_json(serde_json::from_str(text).map_err(|error| syntax_fault(text, &error))?)
    }
}

pub(super) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn syntax_fault(text: &str, error: &serde_json::Error) -> Fault {
    let described = error.to_string();
    let message = match described.rsplit_once(" at line ").map_or(described.as_str(), |(problem, _)| problem)
    {
        "recursion limit exceeded" => {
            format!("the JSON is nested too deeply: a schema may be {SCHEMA_DEPTH_MAX} nodes deep")
        }
        problem => format!("not valid JSON: {problem}"),
    };
    // The parser counts bytes; an editor counts characters.
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let column = line.char_indices().take_while(|(offset, _)| *offset < error.column()).count();
    Fault { line: Some(error.line()), column: Some(column.max(1)), ..Fault::new("", message) }
}
