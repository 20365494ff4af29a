//! One file's text, and places in it.

use oxc::diagnostics::Diagnostics;
use oxc::span::Span;
use oxc_sourcemap::SourceMap;

use crate::inline_map::split_inline_map;
use crate::protocol::{File, Refusal, RefusalKind};

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    safe fn log(text: *const u8, len: usize);
}

pub struct Source<'a> {
    path: &'a str,
    /// Without a byte order mark or an inline source map.
    text: &'a str,
    inline_map: Option<SourceMap<'static>>,
}

impl<'a> Source<'a> {
    pub fn new(File { path, text }: File<'a>) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        // A map that cannot be read is a comment like any other.
        let split = split_inline_map(text).and_then(|(code, json)| {
            Some((code, SourceMap::from_json_string(&json).ok()?.into_owned()))
        });
        let (code, inline_map) = split.unzip();
        Self {
            path,
            text: code.unwrap_or(text),
            inline_map,
        }
    }

    pub fn path(&self) -> &'a str {
        self.path
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn inline_map(&self) -> Option<&SourceMap<'static>> {
        self.inline_map.as_ref()
    }

    pub fn has_inline_map(&self) -> bool {
        self.inline_map.is_some()
    }

    /// Tells the host which file to blame, if the build now runs out of stack, memory or time.
    pub fn announce(&self) {
        log(self.path.as_ptr(), self.path.len());
    }

    /// `message (path:line:column)`.
    pub fn refusal(&self, kind: RefusalKind, message: &str, at: Span) -> Refusal {
        let before = &self.text[..self.text.floor_char_boundary(at.start as usize)];
        let line = before.matches('\n').count() + 1;
        let line_start = before.rfind('\n').map_or(0, |position| position + 1);
        let column = before[line_start..].encode_utf16().count() + 1;
        Refusal {
            kind,
            message: format!("{message:.600} ({}:{line}:{column})", self.path),
        }
    }

    pub fn syntax_error(&self, message: &str, at: Span) -> Refusal {
        self.refusal(RefusalKind::Source, &format!("SyntaxError: {message}"), at)
    }

    /// Fails with the first error.
    pub fn check(&self, diagnostics: &Diagnostics) -> Result<(), Refusal> {
        match first_error(diagnostics) {
            Some((message, at)) => Err(self.syntax_error(message, at)),
            None => Ok(()),
        }
    }
}

pub fn first_error(diagnostics: &Diagnostics) -> Option<(&str, Span)> {
    let error = diagnostics.errors().next()?;
    // The other labels point back, as to where a bracket was opened or a name first declared.
    let offset = error.labels.iter().map(|label| label.offset()).max();
    Some((&error.message, Span::empty(offset.unwrap_or(0))))
}
