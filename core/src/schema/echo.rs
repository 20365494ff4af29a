//! Repeats a piece of input in a message: short, and unable to forge lines or terminal codes in a log.

use std::fmt::{self, Display, Write};

/// The most characters of a name that a fault in a definition repeats.
const NAME_CHARS_MAX: usize = 200;
/// The most characters of a value's key or string that an explanation repeats.
pub(super) const QUOTED_CHARS_MAX: usize = 80;

/// The first `max` characters of `text`, if it has more than that.
fn shortened(text: &str, max: usize) -> Option<&str> {
    let (end, _) = text.char_indices().nth(max)?;
    Some(&text[..end])
}

/// Text with its control characters escaped.
pub(crate) struct Printable<'a>(pub &'a str);

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in self.0.chars() {
            if character.is_control() {
                write!(f, "{}", character.escape_default())?;
            } else {
                f.write_char(character)?;
            }
        }
        Ok(())
    }
}

/// A name from a definition, kept short and on one line.
pub(crate) struct Echo<'a>(pub &'a str);

impl Display for Echo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match shortened(self.0, NAME_CHARS_MAX) {
            Some(start) => write!(f, "{}…", Printable(start)),
            None => Printable(self.0).fmt(f),
        }
    }
}

/// A key or a string from a value, in quotes. One that is cut short is followed by its length.
pub(super) fn quoted_input(text: &str) -> String {
    match shortened(text, QUOTED_CHARS_MAX) {
        Some(start) => format!("{start:?}… ({} code points)", text.chars().count()),
        None => format!("{text:?}"),
    }
}
