//! Prints schemas as TypeScript, with bounds and docs in comments. Every topic describes shapes in this form.

use std::fmt::Write;

use crate::schema::expected::{describe, quoted};
use crate::schema::{Field, Fields, Kind, Schema};

/// The fields of an `obj` node that has any.
pub(super) fn fields_of(schema: &Schema) -> Option<&Fields> {
    if let Kind::Obj { fields, .. } = &schema.kind {
        Some(fields).filter(|fields| !fields.is_empty())
    } else {
        None
    }
}

/// `type <name> = …;` under its doc.
pub(super) fn declaration(name: &str, schema: &Schema) -> String {
    statement(&format!("type {name} ="), schema, "", expanded)
}

/// The declaration of one variant of a union, such as an intent.
pub(super) fn variant_declaration(name: &str, tag: &str, variant: &str, fields: &Fields) -> String {
    format!(
        "type {name} = {};",
        object(Some((tag, variant)), fields, "")
    )
}

/// `<name>: …;` under its doc.
pub(super) fn member(name: &str, field: &Field, indent: &str) -> String {
    statement(&lead(name, field), &field.schema, indent, expanded)
}

/// As [`member`], but objects within it show only the names of their fields.
pub(super) fn member_outline(name: &str, field: &Field) -> String {
    statement(&lead(name, field), &field.schema, "", |_, _| None)
}

/// A doc comment and its line break. No text can end it early or instruct the compiler.
pub(super) fn comment(doc: &str, indent: &str) -> String {
    let doc = doc.trim().replace("*/", "*\\/").replace("@ts-", "\\@ts-");
    match doc.lines().collect::<Vec<_>>()[..] {
        [] => String::new(),
        [line] => format!("{indent}/** {line} */\n"),
        ref lines => format!("{indent}/** {} */\n", lines.join(&format!("\n{indent} * "))),
    }
}

fn lead(name: &str, field: &Field) -> String {
    format!("{name}{}:", if field.optional { "?" } else { "" })
}

fn statement(
    lead: &str,
    schema: &Schema,
    indent: &str,
    expand: fn(&Kind, &str) -> Option<Vec<String>>,
) -> String {
    let nested: Vec<_> = std::iter::successors(Some(schema), |list| item_of(list)).collect();
    let docs: Vec<_> = nested
        .iter()
        .filter_map(|node| node.doc.as_deref())
        .collect();
    let mut described = describe(&schema.kind);
    if let Some(choices) = nested
        .last()
        .and_then(|innermost| expand(&innermost.kind, indent))
    {
        described.choices = choices;
    }
    let bounds = described
        .bounds
        .as_ref()
        .map(|bounds| format!(" // {bounds}"))
        .unwrap_or_default();
    format!(
        "{}{indent}{lead} {};{bounds}",
        comment(&docs.join("\nEach: "), indent),
        described.in_full()
    )
}

fn item_of(schema: &Schema) -> Option<&Schema> {
    if let Kind::List { item, .. } = &schema.kind {
        Some(item)
    } else {
        None
    }
}

/// The choices of an object or a union, with the types of their fields.
fn expanded(kind: &Kind, indent: &str) -> Option<Vec<String>> {
    match kind {
        Kind::Obj { fields, .. } if !fields.is_empty() => Some(vec![object(None, fields, indent)]),
        Kind::Union { tag, variants } => Some(
            variants
                .iter()
                .map(|(name, fields)| object(Some((tag, name)), fields, indent))
                .collect(),
        ),
        _ => None,
    }
}

fn object(tagged: Option<(&str, &str)>, fields: &Fields, indent: &str) -> String {
    let mut text = "{\n".to_owned();
    let inner = format!("{indent}  ");
    if let Some((tag, variant)) = tagged {
        _ = writeln!(text, "{inner}{tag}: {};", quoted(variant));
    }
    for (name, field) in fields {
        _ = writeln!(text, "{}", member(name, field, &inner));
    }
    text + indent + "}"
}
