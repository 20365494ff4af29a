//! Lays a match's options over the host's defaults.

use crate::data::Tape;
use crate::model::{Error, ErrorCode, Invalid};
use crate::schema::{Schema, SchemaCode, Segment, Violation};

/// Checks each layer of match options, lays `overrides` over `defaults`, and checks the result.
pub fn merge_match_options(
    schema: Option<&Schema>,
    defaults: Option<&Tape>,
    overrides: Option<&Tape>,
) -> Result<Option<Tape>, Error> {
    let Some(schema) = schema else {
        let undeclared = Violation {
            code: SchemaCode::UnknownField,
            path: vec![Segment::Field("?".into())],
        };
        return match defaults.or(overrides) {
            Some(_) => Err(Invalid::new(undeclared, |_| "MatchOptions: never".into()).into()),
            None => Ok(None),
        };
    };
    for layer in defaults.iter().chain(&overrides) {
        schema
            .check(layer.root())
            .map_err(|found| Invalid::new(found, |path| schema.expected("MatchOptions", path)))
            .map_err(|invalid| invalid.explained(schema, layer.root()))?;
    }
    let (Some(defaults), Some(overrides)) = (defaults, overrides) else {
        return Ok(defaults.or(overrides).cloned());
    };
    let unmergeable = |cause: &dyn std::fmt::Display| {
        ErrorCode::Invalid.because(format_args!("the merged options: {cause}"))
    };
    let merged = schema
        .merge(defaults.root(), overrides.root())
        .map_err(|fault| unmergeable(&fault))?;
    // Each layer has passed, so any key that this names is one of the schema's.
    schema
        .check(merged.root())
        .map_err(|violation| unmergeable(&schema.locate(merged.root(), &violation).0))?;
    Ok(Some(merged))
}
