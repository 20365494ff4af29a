//! The schema tree. Declaration order is significant everywhere, so every collection keeps it.

use indexmap::{IndexMap, IndexSet};

use super::Pattern;

/// One schema node.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    /// What the node accepts.
    pub kind: Kind,
    /// Developer text for agents.
    pub doc: Option<String>,
}

/// What a node accepts. `opt` is not here: it is legal only on a field, as [`Field::optional`].
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the members are those of the JSON node")]
#[non_exhaustive]
pub enum Kind {
    /// One of the listed strings.
    Enum { values: IndexSet<String> },
    /// `<prefix>_` and one to nine digits.
    Id { prefix: String },
    /// Text of at most `max_length` code points.
    Str {
        max_length: usize,
        pattern: Option<Pattern>,
    },
    /// A whole number in range.
    Int { min: i64, max: i64 },
    /// A finite number in range.
    Num { min: f64, max: f64 },
    /// `true` or `false`.
    Bool,
    /// At most `max` items.
    List { item: Box<Schema>, max: u64 },
    /// At most `max_items` whole numbers in range.
    Ints { max_items: u64, min: i64, max: i64 },
    /// A closed object. With `replace`, a later option layer replaces it whole.
    Obj { fields: Fields, replace: bool },
    /// A closed object whose `tag` member names its variant.
    Union {
        tag: String,
        variants: IndexMap<String, Fields>,
    },
}

/// The members of an object, by name.
pub type Fields = IndexMap<String, Field>;

/// One member of an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// What the member holds when present.
    pub schema: Schema,
    /// Whether it may be absent.
    pub optional: bool,
}
