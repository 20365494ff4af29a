//! Why a value does not fit its schema. Nothing here carries a key or a value of the input.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a value was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SchemaErrorCode"))]
#[non_exhaustive]
pub enum SchemaCode {
    /// The wrong JSON type, or a number that is not finite.
    Type,
    /// A string that the enum does not list.
    Enum,
    /// A string that does not match its pattern or id prefix.
    Pattern,
    /// Too many items or code points.
    TooLong,
    /// A fraction where a whole number belongs.
    NotInteger,
    /// A number out of range.
    Range,
    /// A member that the schema does not declare.
    UnknownField,
    /// A required member is absent.
    MissingField,
    /// The union's tag is absent or names no variant.
    Tag,
}

/// One step of a path into a value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Segment {
    /// A declared field, or `?` for an undeclared one.
    Field(String),
    /// A position in a list.
    Index(usize),
}

/// The first place at which a value fails its schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Violation {
    /// The reason.
    pub code: SchemaCode,
    /// The place; empty at the root.
    pub path: Vec<Segment>,
}

impl fmt::Display for Violation {
    /// As in `range at units[2].hp`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.code.serialize(&mut *f)?;
        f.write_str(if self.path.is_empty() {
            " at the root"
        } else {
            " at "
        })?;
        for (position, segment) in self.path.iter().enumerate() {
            match segment {
                Segment::Field(name) => {
                    write!(f, "{}{name}", if position == 0 { "" } else { "." })?
                }
                Segment::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}
