//! Undoes what clients do to the arguments that a model wrote. The model cannot see that, so a retry would not help.

use serde_json::Value as Json;

use crate::data::{DataError, Tape, Unpacked, Value, Writer};
use crate::guide::Tool;

/// From this likeness on, a name is taken for a misspelt argument.
const MISSPELLING_LIKENESS: f64 = 0.7;
/// No argument's name is nearly as long, and comparing takes quadratic time.
const LONGEST_MISSPELLING: usize = 32;
/// `sinceTick` is meant as `since`, but `toolCallId` is not meant as `to`.
const SHORTEST_STEM: usize = 4;
/// No client adds nearly so many, so a larger object is left as it is, to be refused.
const MAX_MEMBERS: usize = 64;

/// The arguments as the model most likely wrote them for `tool`, which is one of `tools`.
pub(super) fn restore(tools: &[Tool], tool: &Tool, given: Value<'_>) -> Result<Tape, DataError> {
    let is_the_models = |name: &str| {
        let is_misspelling_of =
            |argument: &str| given.get(argument).is_none() && is_alike(name, argument);
        tools
            .iter()
            .flat_map(Tool::argument_names)
            .any(|argument| argument == name)
            || tool.argument_names().any(is_misspelling_of)
    };
    let mut out = Writer::new();
    write_object(&tool.input_schema, given, is_the_models, &mut out);
    out.finish()
}

fn is_alike(name: &str, argument: &str) -> bool {
    let [name, argument] =
        [name, argument].map(|name| name.to_ascii_lowercase().replace(['_', '-'], ""));
    let is_extended = argument.len() >= SHORTEST_STEM
        && (name.starts_with(&argument) || name.ends_with(&argument));
    name.len() <= LONGEST_MISSPELLING
        && (is_extended
            || strsim::normalized_damerau_levenshtein(&name, &argument) >= MISSPELLING_LIKENESS)
}

/// A member that `schema` lacks is kept if it `is_the_models`, so that it is refused.
fn write_object(
    schema: &Json,
    given: Value<'_>,
    is_the_models: impl Fn(&str) -> bool,
    out: &mut Writer,
) {
    let Some(members) = given
        .as_object()
        .filter(|members| members.values().len() <= MAX_MEMBERS)
    else {
        return out.value(given);
    };
    let required = schema["required"].as_array().into_iter().flatten();
    out.begin_object();
    for (name, value) in members.iter() {
        let name = name.as_str();
        let wanted = &schema["properties"][name];
        let parsed = parsed_text(wanted, value);
        let value = parsed.as_ref().map_or(value, Tape::root);
        let is_optional = required.clone().all(|required| required != name);
        if (is_optional && is_blank(value)) || (wanted.is_null() && !is_the_models(name)) {
            continue;
        }
        out.key(name);
        // An intent reaches the game exactly as it was sent, or not at all.
        if name == "intents" {
            out.value(value);
        } else {
            write_value(wanted, value, out);
        }
    }
    out.end();
}

fn write_value(schema: &Json, given: Value<'_>, out: &mut Writer) {
    if schema["properties"].is_object() {
        write_object(schema, given, |_| true, out);
    } else if let (Some(items), Some(wanted)) = (given.as_array(), schema.get("items")) {
        out.begin_array();
        for item in items.iter() {
            let parsed = parsed_text(wanted, item);
            write_value(wanted, parsed.as_ref().map_or(item, Tape::root), out);
        }
        out.end();
    } else {
        out.value(given);
    }
}

fn is_blank(value: Value<'_>) -> bool {
    matches!(value.unpack(), Unpacked::Null) || value.as_str() == Some("")
}

/// The value whose JSON is `given`, if `schema` wants such a value and not text.
fn parsed_text(schema: &Json, given: Value<'_>) -> Option<Tape> {
    let text = given.as_str()?;
    if schema["type"] == "string" {
        return None;
    }
    let parsed = Tape::parse(text).ok()?;
    let types: &[&str] = match parsed.root().unpack() {
        Unpacked::Bool(_) => &["boolean"],
        Unpacked::Number(_) => &["integer", "number"],
        Unpacked::Array(_) => &["array"],
        Unpacked::Object(_) => &["object"],
        Unpacked::Null | Unpacked::String(_) => &[],
    };
    let mut choices = schema["anyOf"]
        .as_array()
        .into_iter()
        .flatten()
        .chain([schema]);
    choices
        .any(|choice| types.iter().any(|name| choice["type"] == *name))
        .then_some(parsed)
}
