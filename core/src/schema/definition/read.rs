//! Reads schema nodes from JSON and enforces every definition rule.

use std::ops::RangeInclusive;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::cursor::{Cursor, MAX_SAFE_INTEGER, Step, all, read};
use super::grammar::{FIELD, LITERAL, PREFIX};
use super::names::{KnownMembers, NameSet};
use crate::schema::echo::Echo;
use crate::schema::number::js_number;
use crate::schema::{Fault, Faults, Field, Fields, Kind, Pattern, Schema};

/// How deeply nodes may nest. Every node is a level, `opt` included.
///
/// A union takes three levels of JSON, so this keeps any manifest within the 127 that its parser reads.
pub const SCHEMA_DEPTH_MAX: usize = 40;

const NODE_DOC_MAX: usize = 4000;
const STR_LENGTHS: RangeInclusive<usize> = 0..=100_000;
const SAFE_INTEGERS: RangeInclusive<i64> = -MAX_SAFE_INTEGER..=MAX_SAFE_INTEGER;
const SAFE_COUNTS: RangeInclusive<u64> = 0..=MAX_SAFE_INTEGER as u64;

type ReadKind = fn(NodeReader, &Cursor<'_>, &KnownMembers<'_>) -> Option<Kind>;

/// One value of `t`.
struct NodeType {
    name: &'static str,
    members: &'static [&'static str],
    read: ReadKind,
}

const NODE_TYPES: [NodeType; 11] = [
    NodeType {
        name: "enum",
        members: &["t", "values", "doc"],
        read: read_enum,
    },
    NodeType {
        name: "id",
        members: &["t", "prefix", "doc"],
        read: read_id,
    },
    NodeType {
        name: "str",
        members: &["t", "maxLength", "pattern", "doc"],
        read: read_str,
    },
    NodeType {
        name: "int",
        members: &["t", "min", "max", "doc"],
        read: read_int,
    },
    NodeType {
        name: "num",
        members: &["t", "min", "max", "doc"],
        read: read_num,
    },
    NodeType {
        name: "bool",
        members: &["t", "doc"],
        read: |_, _, _| Some(Kind::Bool),
    },
    NodeType {
        name: "list",
        members: &["t", "item", "max", "doc"],
        read: read_list,
    },
    NodeType {
        name: "ints",
        members: &["t", "maxItems", "min", "max", "doc"],
        read: read_ints,
    },
    NodeType {
        name: "obj",
        members: &["t", "fields", "merge", "doc"],
        read: read_obj,
    },
    NodeType {
        name: "opt",
        members: &["t", "item"],
        read: read_opt,
    },
    NodeType {
        name: "union",
        members: &["t", "tag", "variants", "doc"],
        read: read_union,
    },
];

impl NameSet for [NodeType] {
    fn index_of(&self, name: &str) -> Option<usize> {
        self.iter().position(|node_type| node_type.name == name)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|node_type| node_type.name)
    }
}

impl Schema {
    /// Reads a node and everything in it, or reports every rule that it breaks.
    pub fn from_json(json: &Value) -> Result<Self, Faults> {
        read(json, |at| NodeReader::ROOT.node(at))
    }
}

/// The faults in one node's own arguments, as a builder such as `t.list` finds them.
///
/// Child nodes are not read. An `opt`, an empty enum and an empty union pass.
#[doc(hidden)]
pub fn builder_faults(node: &Value) -> Vec<Fault> {
    let builder = NodeReader {
        builder: true,
        ..NodeReader::ROOT
    };
    read(node, |at| builder.node(at))
        .err()
        .map_or_else(Vec::new, |faults| faults.0)
}

/// The `t` of the node here, if it is a valid one.
pub(crate) fn type_of<'a>(at: &Cursor<'a>) -> Option<&'a str> {
    at.value?
        .get("t")?
        .as_str()
        .filter(|name| NODE_TYPES.index_of(name).is_some())
}

/// The field map of the `obj` node here. Rules about its fields use this rather than the finished
/// [`Schema`], so that a fault in one field does not hide a fault in another.
pub(crate) fn fields_of<'a>(at: &'a Cursor<'a>) -> Option<Cursor<'a>> {
    let fields = at
        .value?
        .get("fields")
        .filter(|fields| fields.is_object() && type_of(at) == Some("obj"))?;
    Some(at.child(Step::Argument("fields"), Some(fields)))
}

/// Where in a definition a node stands, which decides the rules for it.
#[derive(Clone, Copy)]
pub(crate) struct NodeReader {
    level: usize,
    /// Only the outermost node is read, and it may still be empty.
    builder: bool,
    /// No `str` node may stand here.
    text_free: bool,
    /// An `enum` node here may list no value.
    may_be_empty: bool,
    /// The field of the outermost node whose `enum` may list no value.
    empty_field: Option<&'static str>,
}

impl NodeReader {
    pub const ROOT: Self = Self {
        level: 1,
        builder: false,
        text_free: false,
        may_be_empty: false,
        empty_field: None,
    };
    /// For an `enum` of things of which a game may have none.
    pub const MAY_BE_EMPTY: Self = Self {
        may_be_empty: true,
        ..Self::ROOT
    };
    /// For the event, of which a game may have no kind.
    pub const EVENT: Self = Self {
        empty_field: Some("kind"),
        ..Self::ROOT
    };
    /// For an intent's parameters, which become the fields of a union and so start one level down.
    pub const PARAMS: Self = Self::ROOT.deeper();
    pub const SIGNAL_PARAMS: Self = Self {
        text_free: true,
        ..Self::PARAMS
    };

    const fn deeper(self) -> Self {
        Self {
            level: self.level + 1,
            ..self
        }
    }

    pub fn node(self, at: &Cursor<'_>) -> Option<Schema> {
        let (node_type, members) = self.open(at)?;
        let kind = (node_type.read)(self, at, &members);
        let doc = members.get("doc");
        let doc = match node_type.name {
            "str" | "ints" => doc.optional(|doc| doc.text(0..=NODE_DOC_MAX))?,
            _ => doc.value.and_then(Value::as_str).map(str::to_owned),
        };
        Some(Schema { kind: kind?, doc })
    }

    /// Reads a node that must have the type `wanted`.
    pub fn node_of(self, at: &Cursor<'_>, wanted: &str) -> Option<Schema> {
        match type_of(at) {
            Some(found) if found != wanted => {
                at.refuse(format_args!("must be an {wanted} node, not {found}"))
            }
            _ => self.node(at),
        }
    }

    /// Reads the values of an `enum` node.
    pub fn values(self, at: &Cursor<'_>) -> Option<IndexSet<String>> {
        match self.node_of(at, "enum")?.kind {
            Kind::Enum { values } => Some(values),
            _ => None,
        }
    }

    /// Reads a field map in which no field may have a `reserved` name.
    pub fn fields(self, at: &Cursor<'_>, reserved: &[&str]) -> Option<Fields> {
        all(at.entries()?.map(|(name, at)| {
            let free = at.require(!reserved.contains(&name), "the name is reserved here");
            let reader = Self {
                may_be_empty: self.empty_field == Some(name),
                empty_field: None,
                ..self
            };
            let name = at.key(name, &FIELD);
            let field = reader.field(&at);
            free.and(name.zip(field))
        }))
    }

    fn field(self, at: &Cursor<'_>) -> Option<Field> {
        if type_of(at) != Some("opt") {
            return Some(Field {
                schema: self.node(at)?,
                optional: false,
            });
        }
        let (_, members) = self.open(at)?;
        Some(Field {
            schema: self.deeper().node(&members.get("item"))?,
            optional: true,
        })
    }

    fn open<'a>(self, at: &'a Cursor<'a>) -> Option<(&'static NodeType, KnownMembers<'a>)> {
        let node = at.present()?;
        at.require(
            self.level <= SCHEMA_DEPTH_MAX,
            format_args!("is nested more than {SCHEMA_DEPTH_MAX} nodes deep"),
        )?;
        at.require(
            node.is_object(),
            r#"must be a schema node, such as {"t": "bool"}"#,
        )?;
        if self.builder && self.level > 1 {
            return None;
        }
        let t = at.child(Step::Argument("t"), node.get("t"));
        let node_type =
            NODE_TYPES.get(t.look_up(t.string()?, NODE_TYPES.as_slice(), "a node type")?)?;
        Some((node_type, at.arguments(node_type.members)?))
    }

    /// A builder may be given an empty list that its caller fills in later.
    fn filled(self, at: &Cursor<'_>) -> Option<()> {
        (self.builder || self.may_be_empty || at.non_empty().is_some()).then_some(())
    }
}

fn read_enum(reader: NodeReader, _: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    let at = members.get("values");
    reader.filled(&at)?;
    let values = all(at.strings()?.map(|value| {
        let value = value?;
        at.require(
            LITERAL.accepts(value),
            format_args!("entry \"{}\" {LITERAL}", Echo(value)),
        )?;
        Some(value.to_owned())
    }));
    at.distinct()?;
    Some(Kind::Enum { values: values? })
}

fn read_id(_: NodeReader, _: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    Some(Kind::Id {
        prefix: members.get("prefix").name(&PREFIX)?,
    })
}

fn read_str(reader: NodeReader, at: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    at.require(
        !reader.text_free,
        "must not be a str node: signals carry no text",
    )?;
    let max_length = members.get("maxLength").integer(STR_LENGTHS);
    let pattern = members
        .get("pattern")
        .optional(|at| match Pattern::new(at.string()?) {
            Ok(pattern) => Some(pattern),
            Err(rule) => at.refuse(rule),
        });
    Some(Kind::Str {
        max_length: max_length?,
        pattern: pattern?,
    })
}

fn read_int(_: NodeReader, at: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    integer_bounds(at, members).map(|(min, max)| Kind::Int { min, max })
}

fn read_num(_: NodeReader, at: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    let (min, max) = members
        .get("min")
        .finite()
        .zip(members.get("max").finite())?;
    ordered(at, min, max).map(|()| Kind::Num { min, max })
}

fn read_ints(_: NodeReader, at: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    let max_items = members.get("maxItems").integer(SAFE_COUNTS);
    let (min, max) = integer_bounds(at, members)?;
    Some(Kind::Ints {
        max_items: max_items?,
        min,
        max,
    })
}

fn integer_bounds(at: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<(i64, i64)> {
    let (min, max) = members
        .get("min")
        .integer(SAFE_INTEGERS)
        .zip(members.get("max").integer(SAFE_INTEGERS))?;
    ordered(at, min as f64, max as f64).map(|()| (min, max))
}

fn ordered(at: &Cursor<'_>, min: f64, max: f64) -> Option<()> {
    if min <= max {
        return Some(());
    }
    at.refuse(format_args!(
        "min {} is above max {}",
        js_number(min),
        js_number(max)
    ))
}

fn read_list(reader: NodeReader, at: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    let max = members.get("max").integer(SAFE_COUNTS);
    let item = members.get("item").present()?;
    let item = reader.deeper().node(&at.child(Step::Item, Some(item)))?;
    Some(Kind::List {
        item: Box::new(item),
        max: max?,
    })
}

fn read_obj(reader: NodeReader, _: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    let merge = members
        .get("merge")
        .optional(|at| at.require(at.present()? == "replace", r#"must be "replace""#));
    let fields = reader.deeper().fields(&members.get("fields"), &[]);
    Some(Kind::Obj {
        fields: fields?,
        replace: merge?.is_some(),
    })
}

/// An `opt` in its proper place never gets here: [`NodeReader::field`] unwraps it.
fn read_opt(reader: NodeReader, at: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    if !reader.builder {
        at.fault("must not be an opt node: only a field can be optional");
    }
    let item = members.get("item");
    item.present()?;
    // The item is read only for its faults.
    reader.deeper().node(&item);
    None
}

fn read_union(reader: NodeReader, _: &Cursor<'_>, members: &KnownMembers<'_>) -> Option<Kind> {
    let tag = members.get("tag").name(&FIELD);
    let at = members.get("variants");
    reader.filled(&at)?;
    let variants: Option<IndexMap<_, _>> = all(at.object()?.iter().map(|(name, fields)| {
        let at = at.child(Step::Variant(name), Some(fields));
        at.key(name, &LITERAL)
            .zip(reader.deeper().fields(&at, tag.as_deref().as_slice()))
    }));
    Some(Kind::Union {
        tag: tag?,
        variants: variants?,
    })
}
