//! Why input is not one JSON value.

use std::fmt;

use super::MAX_BYTES;

/// Why input is not one JSON value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DataError {
    /// The text breaks JSON's grammar. Nothing of the text is quoted.
    Syntax {
        /// What belongs at that place.
        expected: &'static str,
        /// From 1.
        line: usize,
        /// From 1, in characters.
        column: usize,
    },
    /// The bytes stop being UTF-8 at this offset.
    NotUtf8(usize),
    /// Arrays and objects nest deeper than this limit.
    TooDeep(usize),
    /// The value is over [`MAX_BYTES`].
    TooLarge,
    /// The writer's calls do not add up to one value.
    Misuse(String),
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax {
                expected,
                line,
                column,
            } => {
                write!(
                    f,
                    "not JSON: expected {expected} at line {line}, column {column}"
                )
            }
            Self::NotUtf8(offset) => write!(f, "not UTF-8 at byte {offset}"),
            Self::TooDeep(limit) => write!(f, "nested deeper than {limit} levels"),
            Self::TooLarge => write!(f, "larger than {} MiB", MAX_BYTES >> 20),
            Self::Misuse(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for DataError {}

impl From<std::str::Utf8Error> for DataError {
    fn from(error: std::str::Utf8Error) -> Self {
        Self::NotUtf8(error.valid_up_to())
    }
}
