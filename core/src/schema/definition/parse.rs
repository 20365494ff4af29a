//! Turns the text of a manifest or schema into JSON, and says where the text goes wrong.

use crate::schema::{Fault, Faults, SCHEMA_DEPTH_MAX, Schema};

/// The largest manifest text, in bytes.
pub const MANIFEST_MAX_BYTES: usize = 16 * 1024 * 1024;

impl Schema {
    /// Reads a node from JSON text, or reports every rule that it breaks.
    pub fn parse(text: &str) -> Result<Self, Faults> {
        read_json(text, |json| Self::from_json(&json))
    }
}

/// Reading recurses, and a game's job system may have small stacks, so it runs on ours.
pub(crate) fn read_json<T: Send>(
    text: &str,
    read: impl FnOnce(serde_json::Value) -> Result<T, Faults> + Send,
) -> Result<T, Faults> {
    crate::process::stack::run(|| read(parse_json(text)?))
        .map_err(|error| Fault::new("", error.to_string()))?
}

fn parse_json(text: &str) -> Result<serde_json::Value, Fault> {
    if text.len() > MANIFEST_MAX_BYTES {
        return Err(Fault::new(
            "",
            format!(
                "a manifest must be at most {MANIFEST_MAX_BYTES} bytes, not {}",
                text.len()
            ),
        ));
    }
    let text = without_bom(text);
    serde_json::from_str(text).map_err(|error| syntax_fault(text, &error))
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn syntax_fault(text: &str, error: &serde_json::Error) -> Fault {
    let described = error.to_string();
    let message = match described
        .rsplit_once(" at line ")
        .map_or(described.as_str(), |(problem, _)| problem)
    {
        "recursion limit exceeded" => {
            format!("the JSON is nested too deeply: a schema may be {SCHEMA_DEPTH_MAX} nodes deep")
        }
        problem => format!("not valid JSON: {problem}"),
    };
    // The parser counts bytes; an editor counts characters.
    let line = text
        .split('\n')
        .nth(error.line().saturating_sub(1))
        .unwrap_or_default();
    let column = line
        .char_indices()
        .take_while(|(offset, _)| *offset < error.column())
        .count();
    Fault {
        line: Some(error.line()),
        column: Some(column.max(1)),
        ..Fault::new("", message)
    }
}
