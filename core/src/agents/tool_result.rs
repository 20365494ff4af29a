//! What a tool gives: structured content, and text for the model.

use serde::Serialize;

use crate::data::Tape;
use crate::model::{Error, Invalid};
use crate::wire::encode;

/// What a tool gives.
pub struct ToolResult {
    /// If so, `text` is `{"error": code}` with any `schemaCode`, `path` and `expected`.
    pub is_error: bool,
    /// For the model.
    pub text: String,
    /// For a success.
    pub structured: Option<Tape>,
}

#[derive(Serialize)]
struct ToolFailure {
    error: &'static str,
    #[serde(flatten)]
    invalid: Option<Box<Invalid>>,
}

impl ToolResult {
    pub(super) fn failure(error: &'static str, invalid: Option<Box<Invalid>>) -> Self {
        Self {
            is_error: true,
            text: encode(&ToolFailure { error, invalid }).root().to_json(),
            structured: None,
        }
    }

    pub(super) fn with_text(text: String, structured: Tape) -> Self {
        Self {
            is_error: false,
            text,
            structured: Some(structured),
        }
    }

    /// A result whose text is its JSON.
    pub(super) fn of(structured: Tape) -> Self {
        Self::with_text(structured.root().to_json(), structured)
    }
}

/// An answer that is still to be formatted, so that the game's thread does not pay for that.
pub struct ToolAnswer(Box<dyn FnOnce() -> Result<ToolResult, Error> + Send>);

impl ToolAnswer {
    pub(super) fn new(format: impl FnOnce() -> Result<ToolResult, Error> + Send + 'static) -> Self {
        Self(Box::new(format))
    }

    /// Formats it, on this thread.
    pub fn finish(self) -> ToolResult {
        self.0().unwrap_or_else(|error| {
            let Error { code, invalid, .. } = error.for_agent();
            ToolResult::failure(code.as_str(), invalid)
        })
    }
}
