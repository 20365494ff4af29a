//! Lays a match's options over the host's defaults.

use crate::data::{DataError, Object, Tape, Value, Writer};
use crate::schema::{Fields, Kind, Schema};

impl Schema {
    /// Merges two layers that each fit this schema. The result may not fit: check it again.
    pub fn merge(&self, earlier: Value<'_>, later: Value<'_>) -> Result<Tape, DataError> {
        let mut merged = Writer::new();
        merge(Some(self), earlier, later, &mut merged);
        merged.finish()
    }
}

fn merge(schema: Option<&Schema>, earlier: Value<'_>, later: Value<'_>, out: &mut Writer) {
    let replaces = matches!(
        schema,
        Some(Schema {
            kind: Kind::Obj { replace: true, .. },
            ..
        })
    );
    let (earlier, later) = match (earlier.as_object(), later.as_object()) {
        (Some(earlier), Some(later)) if !replaces => (earlier, later),
        _ => return out.value(later),
    };
    let fields = schema.and_then(|schema| fields_of(schema, earlier, later));
    out.begin_object();
    for (key, value) in earlier.iter() {
        out.key(key.as_str());
        out.value(value);
    }
    // The writer gives a repeated key its last value and its first place.
    for (key, value) in later.iter() {
        let key = key.as_str();
        out.key(key);
        match earlier.get(key) {
            Some(old) => merge(
                fields.and_then(|fields| Some(&fields.get(key)?.schema)),
                old,
                value,
                out,
            ),
            None => out.value(value),
        }
    }
    out.end();
}

fn fields_of<'s>(schema: &'s Schema, earlier: Object<'_>, later: Object<'_>) -> Option<&'s Fields> {
    match &schema.kind {
        Kind::Obj { fields, .. } => Some(fields),
        Kind::Union { tag, variants } => {
            variants.get(later.get(tag).or(earlier.get(tag))?.as_str()?)
        }
        _ => None,
    }
}
