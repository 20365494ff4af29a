//! Tells an agent what belongs at a path, in the manner of a TypeScript type.
//!
//! The text is made from the schema and the path alone, so it never repeats the input.

use std::fmt::Display;

use indexmap::{IndexMap, IndexSet};

use crate::schema::number::js_number;
use crate::schema::{Fields, Kind, Schema, Segment};

/// The longest text, in characters.
const EXPECTED_MAX: usize = 512;
const OR: &str = " | ";

impl Schema {
    /// Describes what `path` should hold, as in `MatchOptions["size"]: number (integer 1..8)`.
    ///
    /// `root` names this node. A path does not say which variant of a union it went through, so every
    /// variant that has the field is described.
    pub fn expected(&self, root: &str, path: &[Segment]) -> String {
        expected(PathTarget::Node(&self.kind), root, path)
    }
}

/// Like [`Schema::expected`], for one variant of a union tagged `tag`.
pub(crate) fn expected_in_variant(
    tag: &str,
    fields: &Fields,
    root: &str,
    path: &[Segment],
) -> String {
    expected(PathTarget::Variant { tag, fields }, root, path)
}

/// `<root>: <choice> | <choice>`, cut to length.
pub(crate) fn expected_one_of(root: &str, choices: impl Iterator<Item = String>) -> String {
    Type::one_of(choices).render(&format!("{root}: "))
}

pub(crate) fn quoted(literal: impl Display) -> String {
    format!("\"{literal}\"")
}

/// Something that a path can lead to. Not all of these are nodes.
#[derive(Clone, Copy)]
enum PathTarget<'s> {
    Node(&'s Kind),
    Variant { tag: &'s str, fields: &'s Fields },
    Tag(&'s IndexMap<String, Fields>),
    IntsItem { min: i64, max: i64 },
}

/// One step of a reference such as `Intent["units"][number]`.
pub(crate) fn accessor(segment: &Segment) -> String {
    match segment {
        Segment::Field(name) => format!("[{}]", quoted(name)),
        Segment::Index(_) => "[number]".to_owned(),
    }
}

fn expected(start: PathTarget<'_>, root: &str, path: &[Segment]) -> String {
    let mut reference = root.to_owned();
    let mut targets = vec![start];
    for segment in path {
        let next: Vec<_> = targets
            .iter()
            .flat_map(|target| target.follow(segment))
            .collect();
        // No field is named `?`, so this also stops at the object that had an unknown one.
        if next.is_empty() {
            break;
        }
        targets = next;
        reference += &accessor(segment);
    }
    let mut types: IndexSet<Type> = targets.into_iter().map(PathTarget::describe).collect();
    let described = match types.len() {
        1 => types.pop().unwrap_or_default(),
        _ => Type::one_of(
            types
                .into_iter()
                .flat_map(Type::into_choices)
                .collect::<IndexSet<_>>(),
        ),
    };
    described.render(&format!("{reference}: "))
}

impl<'s> PathTarget<'s> {
    fn follow(self, segment: &Segment) -> Vec<Self> {
        let field = |fields: &'s Fields, name| {
            fields
                .get::<str>(name)
                .map(|field| Self::Node(&field.schema.kind))
        };
        match (self, segment) {
            (Self::Node(Kind::List { item, .. }), Segment::Index(_)) => {
                vec![Self::Node(&item.kind)]
            }
            (Self::Node(&Kind::Ints { min, max, .. }), Segment::Index(_)) => {
                vec![Self::IntsItem { min, max }]
            }
            (
                Self::Node(Kind::Obj { fields, .. }) | Self::Variant { fields, .. },
                Segment::Field(name),
            ) => Vec::from_iter(field(fields, name)),
            (Self::Node(Kind::Union { tag, variants }), Segment::Field(name)) if name == tag => {
                vec![Self::Tag(variants)]
            }
            (Self::Node(Kind::Union { variants, .. }), Segment::Field(name)) => variants
                .values()
                .filter_map(|fields| field(fields, name))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn describe(self) -> Type {
        match self {
            Self::Node(kind) => describe(kind),
            Self::Variant { tag, fields } => Type::one_of([object(Some(tag.to_owned()), fields)]),
            Self::Tag(variants) => Type::one_of(variants.keys().map(quoted)),
            Self::IntsItem { min, max } => describe(&Kind::Int { min, max }),
        }
    }
}

/// An object is described by the names of its fields alone.
pub(crate) fn describe(kind: &Kind) -> Type {
    match kind {
        Kind::Enum { values } => Type::one_of(values.iter().map(quoted)),
        Kind::Id { prefix } => Type::one_of([format!("`{prefix}_${{number}}`")]),
        Kind::Str {
            max_length,
            pattern,
        } => {
            let pattern = pattern
                .as_ref()
                .map(|pattern| format!(", pattern {}", pattern.source()));
            Type::bounded(
                "string",
                format!(
                    "at most {max_length} code points{}",
                    pattern.unwrap_or_default()
                ),
            )
        }
        Kind::Int { min, max } => Type::bounded("number", format!("integer {min}..{max}")),
        Kind::Num { min, max } => Type::bounded(
            "number",
            format!("{}..{}", js_number(*min), js_number(*max)),
        ),
        Kind::Bool => Type::one_of(["boolean".to_owned()]),
        Kind::List { item, max } => {
            let item = describe(&item.kind);
            let each = item
                .bounds
                .map(|bounds| format!(", each {bounds}"))
                .unwrap_or_default();
            let bounds = Some(format!("at most {max} items{each}"));
            Type {
                choices: item.choices,
                dimensions: item.dimensions + 1,
                bounds,
            }
        }
        Kind::Ints {
            max_items,
            min,
            max,
        } => Type::bounded(
            "number[]",
            format!("at most {max_items} integers, each {min}..{max}"),
        ),
        Kind::Obj { fields, .. } => Type::one_of([object(None, fields)]),
        Kind::Union { tag, variants } => Type::one_of(
            variants
                .iter()
                .map(|(name, fields)| object(Some(format!("{tag}: {}", quoted(name))), fields)),
        ),
    }
}

fn object(tag: Option<String>, fields: &Fields) -> String {
    let names = fields
        .iter()
        .map(|(name, field)| format!("{name}{}", if field.optional { "?" } else { "" }));
    let members: Vec<_> = tag.into_iter().chain(names).collect();
    if members.is_empty() {
        "Record<string, never>".to_owned()
    } else {
        format!("{{ {} }}", members.join("; "))
    }
}

/// `(<choice> | <choice>)[] (<bounds>)`, kept in parts so that choices can be dropped to fit.
#[derive(Default, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    pub choices: Vec<String>,
    /// How many lists enclose the choices.
    dimensions: usize,
    pub bounds: Option<String>,
}

impl Type {
    fn one_of(choices: impl IntoIterator<Item = String>) -> Self {
        Self {
            choices: choices.into_iter().collect(),
            ..Self::default()
        }
    }

    fn bounded(name: &str, bounds: String) -> Self {
        Self {
            bounds: Some(bounds),
            ..Self::one_of([name.to_owned()])
        }
    }

    /// This type as choices of a wider one.
    fn into_choices(self) -> Vec<String> {
        if self.bounds.is_none() {
            self.choices
        } else {
            vec![self.render("")]
        }
    }

    /// What goes before and after the choices.
    fn brackets(&self) -> (&'static str, String) {
        let (open, close) = if self.dimensions > 0 && self.choices.len() > 1 {
            ("(", ")")
        } else {
            ("", "")
        };
        (open, format!("{close}{}", "[]".repeat(self.dimensions)))
    }

    /// The TypeScript type, with every choice and without the bounds.
    pub fn in_full(&self) -> String {
        let (open, close) = self.brackets();
        format!("{open}{}{close}", self.choices.join(OR))
    }

    fn render(&self, lead: &str) -> String {
        let (open, close) = self.brackets();
        let bounds = self
            .bounds
            .as_ref()
            .map(|bounds| format!(" ({bounds})"))
            .unwrap_or_default();
        let head = format!("{lead}{open}");
        let tail = format!("{close}{bounds}");
        let room = EXPECTED_MAX.saturating_sub(head.chars().count() + tail.chars().count());
        let text = format!("{head}{}{tail}", join_within(&self.choices, room));
        if text.chars().count() <= EXPECTED_MAX {
            return text;
        }
        text.chars().take(EXPECTED_MAX - 1).chain(['…']).collect()
    }
}

/// Joins as many choices as fit in `room` characters, and always the first.
fn join_within(choices: &[String], room: usize) -> String {
    let fitting = |room: usize| {
        let mut used = 0;
        let fits = |choice: &&String| {
            used += choice.chars().count() + OR.len();
            used <= room + OR.len()
        };
        choices.iter().take_while(fits).count().max(1)
    };
    if fitting(room) >= choices.len() {
        return choices.join(OR);
    }
    let kept = choices
        .iter()
        .take(fitting(room.saturating_sub(OR.len() + 1)));
    kept.map(String::as_str)
        .chain(["…"])
        .collect::<Vec<_>>()
        .join(OR)
}
