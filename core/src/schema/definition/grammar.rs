//! The forms that an author's own names may take.

use std::fmt::{self, Display};
use std::sync::OnceLock;

use regress::Regex;

use super::cursor::Cursor;

/// Enum values, variant names, and the kinds of intents and signals.
pub(crate) static LITERAL: Grammar = Grammar::new("^[A-Za-z][A-Za-z0-9_.<>]*$", 48);
/// Object fields and union tags.
pub(crate) static FIELD: Grammar = Grammar::new("^[A-Za-z_][A-Za-z0-9_]*$", 48);
/// The prefix of an `id` node.
pub(crate) static PREFIX: Grammar = Grammar::new("^[a-z]+$", 8);

/// A pattern over ASCII, and a length. Displays as the rule that a name broke.
pub(crate) struct Grammar {
    pattern: &'static str,
    max_length: usize,
    compiled: OnceLock<Option<Regex>>,
}

impl Grammar {
    pub const fn new(pattern: &'static str, max_length: usize) -> Self {
        Self {
            pattern,
            max_length,
            compiled: OnceLock::new(),
        }
    }

    pub fn accepts(&self, name: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| Regex::new(self.pattern).ok());
        name.len() <= self.max_length
            && compiled
                .as_ref()
                .is_some_and(|regex| regex.find(name).is_some())
    }
}

impl Display for Grammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "must match {} in at most {} characters",
            self.pattern, self.max_length
        )
    }
}

impl Cursor<'_> {
    /// Reads a string that follows `grammar`.
    pub fn name(&self, grammar: &Grammar) -> Option<String> {
        let name = self.string()?;
        self.require(grammar.accepts(name), grammar)
            .map(|()| name.to_owned())
    }

    /// Checks the key that this value is stored under.
    pub fn key(&self, key: &str, grammar: &Grammar) -> Option<String> {
        self.require(grammar.accepts(key), format_args!("the name {grammar}"))
            .map(|()| key.to_owned())
    }
}
