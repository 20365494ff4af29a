//! Schemas on their own: checking values, exporting, and merging options.

use p3::data::Tape;
use p3::schema::Schema;

use crate::boundary::{create, free, p3_str, required, status};
use crate::error::{p3_error, p3_status};
use crate::value::{p3_doc, p3_value};

/// A checked schema node.
pub struct p3_schema(pub(crate) Schema);

/// Reads a node such as {"t":"int","min":0,"max":9}. A failure lists every fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_parse(
    json: p3_str,
    out: *mut *mut p3_schema,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        create(out, err, || {
            Ok(p3_schema(Schema::parse(json.text("json")?)?))
        })
    }
}

/// Checks `value` as the guard does. A misfit is P3_INVALID, with its code and path in the detail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_check(
    schema: Option<&p3_schema>,
    value: p3_value,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        status(err, || {
            let checked = required(schema, "schema")?
                .0
                .check(required(value.view(), "value")?);
            checked.map_err(|violation| {
                p3_error::invalid(&violation).with_detail(Tape::of(&violation))
            })
        })
    }
}

/// Gives the node as a manifest would spell it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_node(
    schema: Option<&p3_schema>,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        create(out, err, || {
            Ok(p3_doc(Tape::try_of(
                &required(schema, "schema")?.0.to_json(),
            )?))
        })
    }
}

/// Gives the equivalent JSON Schema, draft 2020-12.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_export(
    schema: Option<&p3_schema>,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        create(out, err, || {
            Ok(p3_doc(Tape::try_of(
                &required(schema, "schema")?.0.to_json_schema(),
            )?))
        })
    }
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
        let [defaults, overrides] = [defaults, overrides].map(|layer| layer.map(|doc| &doc.0));
        Ok(p3::host::merge_match_options(
            schema.map(|schema| &schema.0),
            defaults,
            overrides,
        )?)
    };
    // SAFETY: the header's rules.
    unsafe { crate::value::optional_doc(out, err, merge) }
}

/// Frees a schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_schema_free(schema: *mut p3_schema) {
    // SAFETY: the header's rules.
    unsafe { free(schema) }
}
