//! Finds the source map that a tool has appended to a script. The bundler's crate includes this file too.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

const COMMENT: &str = "//# sourceMappingURL=data:application/json";

/// The text before its inline source map, and that map's JSON. `None` unless the last line is such a map.
pub fn split_inline_map(text: &str) -> Option<(&str, String)> {
    let (code, last_line) = text.trim_end().rsplit_once('\n')?;
    let (_, encoded) = last_line.strip_prefix(COMMENT)?.split_once(";base64,")?;
    let json = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    Some((code, json))
}
