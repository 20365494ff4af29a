//! The sizes that a list of tools must keep to, since clients put all of it before a model.

use serde_json::Value;

use super::Tool;
use super::summary::KINDS_MAX;
use crate::guide::size::utf16_len;

/// Besides the kinds of intents that `game_act` lists.
const DESCRIPTION_MAX: usize = 2_000;
const INPUT_SCHEMA_MAX: usize = 48_000;
const OUTPUT_SCHEMA_MAX: usize = 70_000;
/// For all names, descriptions and input schemas.
const TOTAL_MAX: usize = 140_000;

/// The most for each of the two unions of intents, and for each list of names. At these sizes, all
/// that a manifest can add to the tools is within [`TOTAL_MAX`].
pub(super) const INTENTS_MAX: usize = 34_000;
pub(super) const NAMES_MAX: usize = 1_200;

pub(super) fn units(schema: &Value) -> usize {
    utf16_len(&schema.to_string())
}

pub(in crate::guide) fn check_budget(tools: &[Tool]) -> Result<(), String> {
    let within = |what: String, size: usize, max: usize| {
        if size <= max {
            Ok(())
        } else {
            Err(format!(
                "{what} must be at most {max} characters, not {size}"
            ))
        }
    };
    let mut total = 0;
    for Tool {
        name,
        description,
        input_schema,
        output_schema,
        ..
    } in tools
    {
        let description = utf16_len(description);
        let input = units(input_schema);
        within(
            format!("{name}: the description"),
            description,
            DESCRIPTION_MAX + if *name == "game_act" { KINDS_MAX } else { 0 },
        )?;
        within(format!("{name}: the input schema"), input, INPUT_SCHEMA_MAX)?;
        within(
            format!("{name}: the output schema"),
            units(output_schema),
            OUTPUT_SCHEMA_MAX,
        )?;
        total += name.len() + description + input;
    }
    within(
        "the names, descriptions and input schemas of all tools".to_owned(),
        total,
        TOTAL_MAX,
    )
}
