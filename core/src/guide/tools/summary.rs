//! What a tool's description repeats of its input schema.
//!
//! Codex shows a model no bounds of a schema, and empties a large one. It leaves a description whole.

use serde_json::Value;

use crate::guide::intents::{TAG, declared, doc_with_roles};
use crate::guide::size::{leading_lines, utf16_len};
use crate::manifest::{IntentDef, Manifest};
use crate::schema::expected::{describe, quoted};
use crate::schema::{Field, Fields, Kind, Schema};

/// Claude Code cuts a description at 16,384 characters.
pub(super) const KINDS_MAX: usize = 12_000;

/// A sentence with the upper bounds of a tool's arguments, if they have any.
pub(super) fn limits(input_schema: &Value) -> Option<String> {
    let limit = |(name, schema): (&String, &Value)| {
        if let Some(max) = schema.get("maximum") {
            return Some(format!("{name} {}..{max}", schema["minimum"]));
        }
        // A list of choices without repeats cannot be too long.
        let choices = schema["items"]["enum"]
            .as_array()
            .map_or(usize::MAX, Vec::len);
        let max = schema["maxItems"].as_u64()?;
        (max < choices as u64).then(|| format!("{name} at most {max} items"))
    };
    let arguments = input_schema["properties"].as_object()?;
    let limits: Vec<_> = arguments.iter().filter_map(limit).collect();
    (!limits.is_empty()).then(|| format!("Limits: {}.", limits.join("; ")))
}

/// The first of these that fits: every kind with its doc, every kind without, as many kinds' names as fit.
pub(super) fn kinds(manifest: &Manifest) -> String {
    const POINTER: &str = "game_briefing's topic intent/<kind> explains each kind.";
    let lines = |line: &dyn Fn(&str, &IntentDef, &Fields) -> String| -> String {
        let kinds = declared(manifest);
        kinds
            .map(|(kind, intent, params)| format!("\n{}", line(kind, intent, params).trim_end()))
            .collect()
    };
    let shape = |kind: &str, params: &Fields| object(Some((TAG, kind)), params);
    let documented = lines(&|kind, intent, params| {
        format!(
            "{} {}",
            shape(kind, params),
            doc_with_roles(manifest, intent)
        )
    });
    let bare = lines(&|kind, _, params| shape(kind, params));
    let named = lines(&|kind, _, _| kind.to_owned());
    let candidates = [
        format!("The intents:{documented}"),
        format!("{POINTER} The intents:{bare}"),
        format!("{POINTER} The kinds:{named}"),
    ];
    let fitting = candidates
        .into_iter()
        .find(|text| utf16_len(text) <= KINDS_MAX);
    fitting.unwrap_or_else(|| {
        let all = format!("{POINTER} The briefing lists all, of which the first are:{named}");
        leading_lines(&all, KINDS_MAX).trim_end().to_owned()
    })
}

fn object(tagged: Option<(&str, &str)>, fields: &Fields) -> String {
    let tag = tagged.map(|(tag, variant)| format!("{tag}: {}", quoted(variant)));
    let member = |(name, field): (&String, &Field)| {
        let mark = if field.optional { "?" } else { "" };
        format!("{name}{mark}: {}", one_line(&field.schema))
    };
    let members: Vec<_> = tag.into_iter().chain(fields.iter().map(member)).collect();
    format!("{{{}}}", members.join(", "))
}

fn one_line(schema: &Schema) -> String {
    match &schema.kind {
        Kind::Obj { fields, .. } => object(None, fields),
        Kind::Union { tag, variants } => {
            let variant = |(name, fields): (&String, &Fields)| object(Some((tag, name)), fields);
            variants.iter().map(variant).collect::<Vec<_>>().join(" | ")
        }
        Kind::List { item, max } => format!("[at most {max} of {}]", one_line(item)),
        Kind::Id { prefix } => quoted(format_args!("{prefix}_<number>")),
        Kind::Int { min, max } => format!("integer {min}..{max}"),
        other => {
            let described = describe(other);
            match &described.bounds {
                Some(bounds) => format!("{} ({bounds})", described.in_full()),
                None => described.in_full(),
            }
        }
    }
}
