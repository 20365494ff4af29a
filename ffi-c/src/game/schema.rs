//! Schemas on their own: checking values, exporting, and merging options.

use p3::data::Tape;
use p3::schema::Schema;

use crate::abi::boundary::{create, free, p3_str, required, status};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::value::{optional_doc, p3_doc, p3_value};

/// A checked schema node.
pub struct p3_schema(pub(crate) Schema);

/// Reads a node such as {"t":"int","min":0,"max":9}. A failure lists every fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_parse(
    json: p3_str,
    out: *mut *mut p3_schema,
    err: *mut *mut p3_error,
) -> p3_status {
    let parse = || {
        // SAFETY: the caller lends the bytes of `json` for this call.
        let json = unsafe { json.text("json") }?;
        Ok(p3_schema(Schema::parse(json)?))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, parse) }
}

/// Checks `value` as the guard does. A misfit is P3_INVALID, with its code and path in the detail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_check(
    schema: Option<&p3_schema>,
    value: p3_value,
    err: *mut *mut p3_error,
) -> p3_status {
    let check = || {
        let schema = &required(schema, "schema")?.0;
        // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
        let value = required(unsafe { value.view() }, "value")?;
        schema
            .check(value)
            .map_err(|violation| p3_error::invalid(&violation).with_detail(Tape::of(&violation)))
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, check) }
}

/// Gives the node as a manifest would spell it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_node(
    schema: Option<&p3_schema>,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let describe = || {
        let schema = &required(schema, "schema")?.0;
        Ok(p3_doc(Tape::try_of(&schema.to_json())?))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, describe) }
}

/// Gives the equivalent JSON Schema, draft 2020-12.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_export(
    schema: Option<&p3_schema>,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let export = || {
        let schema = &required(schema, "schema")?.0;
        Ok(p3_doc(Tape::try_of(&schema.to_json_schema())?))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, export) }
}

/// Lays `overrides` over `defaults`, as a new match does with its options. Any of the three inputs
/// may be NULL; with no layer at all, *out becomes NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_merge_match_options(
    schema: Option<&p3_schema>,
    defaults: Option<&p3_doc>,
    overrides: Option<&p3_doc>,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let merge = || {
        Ok(p3::host::merge_match_options(
            schema.map(|schema| &schema.0),
            defaults.map(|doc| &doc.0),
            overrides.map(|doc| &doc.0),
        )?)
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { optional_doc(out, err, merge) }
}

/// Frees a schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_free(schema: *mut p3_schema) {
    // SAFETY: `schema` is NULL or a live handle, which the caller gives up.
    unsafe { free(schema) }
}
