//! Writes a schema as JSON: in its own node form, or as JSON Schema.

use serde_json::{Map, Value, json};

use crate::schema::number::safe_integer;
use crate::schema::{Field, Fields, Kind, Schema};

/// Who reads a JSON Schema.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    Validator,
    /// The APIs of models refuse a lookahead, a `const` without a type, and keywords that they do not know.
    Model,
}

impl Schema {
    /// The plain node, as [`Schema::from_json`] reads it.
    pub fn to_json(&self) -> Value {
        let node = match &self.kind {
            Kind::Enum { values } => json!({"t": "enum", "values": Vec::from_iter(values)}),
            Kind::Id { prefix } => json!({"t": "id", "prefix": prefix}),
            Kind::Str {
                max_length,
                pattern,
            } => {
                let node = json!({"t": "str", "maxLength": max_length});
                with(
                    node,
                    "pattern",
                    pattern.as_ref().map(|pattern| pattern.source()),
                )
            }
            Kind::Int { min, max } => json!({"t": "int", "min": min, "max": max}),
            Kind::Num { min, max } => json!({"t": "num", "min": number(*min), "max": number(*max)}),
            Kind::Bool => json!({"t": "bool"}),
            Kind::List { item, max } => object([
                ("t", "list".into()),
                ("item", item.to_json()),
                ("max", json!(max)),
            ]),
            Kind::Ints {
                max_items,
                min,
                max,
            } => {
                json!({"t": "ints", "maxItems": max_items, "min": min, "max": max})
            }
            Kind::Obj { fields, replace } => {
                let node = object([("t", "obj".into()), ("fields", fields_to_json(fields))]);
                with(node, "merge", replace.then_some("replace"))
            }
            Kind::Union { tag, variants } => {
                let variants = variants
                    .iter()
                    .map(|(name, fields)| (name, fields_to_json(fields)));
                object([
                    ("t", "union".into()),
                    ("tag", json!(tag)),
                    ("variants", variants.collect()),
                ])
            }
        };
        with(node, "doc", self.doc.as_deref())
    }

    /// A JSON Schema (draft 2020-12) that accepts the same values.
    pub fn to_json_schema(&self) -> Value {
        self.json_schema_for(Reader::Validator)
    }

    fn json_schema_for(&self, reader: Reader) -> Value {
        let integer = |min, max| json!({"type": "integer", "minimum": min, "maximum": max});
        let schema = match &self.kind {
            Kind::Enum { values } => json!({"type": "string", "enum": Vec::from_iter(values)}),
            Kind::Id { prefix } => {
                json!({"type": "string", "pattern": format!("^{prefix}_[0-9]{{1,9}}$")})
            }
            Kind::Str {
                max_length,
                pattern,
            } => {
                let pattern = pattern.as_ref().map(|pattern| match reader {
                    // In some validators `$` also matches before a final line break.
                    Reader::Validator => format!(r"{}(?![\s\S])", pattern.source()),
                    Reader::Model => pattern.source().to_owned(),
                });
                with(
                    json!({"type": "string", "maxLength": max_length}),
                    "pattern",
                    pattern,
                )
            }
            Kind::Int { min, max } => integer(min, max),
            Kind::Num { min, max } => {
                json!({"type": "number", "minimum": number(*min), "maximum": number(*max)})
            }
            Kind::Bool => json!({"type": "boolean"}),
            Kind::List { item, max } => object([
                ("type", "array".into()),
                ("items", item.json_schema_for(reader)),
                ("maxItems", json!(max)),
            ]),
            Kind::Ints {
                max_items,
                min,
                max,
            } => {
                json!({"type": "array", "maxItems": max_items, "items": integer(min, max)})
            }
            Kind::Obj { fields, replace } => with(
                closed_object(reader, None, fields),
                "x-playerthree-merge",
                (*replace && reader == Reader::Validator).then_some("replace"),
            ),
            Kind::Union { tag, variants } => {
                let variants = variants
                    .iter()
                    .map(|(name, fields)| closed_object(reader, Some((tag, name)), fields));
                object([("oneOf", variants.collect())])
            }
        };
        with(
            schema,
            "description",
            self.doc.as_deref().filter(|doc| !doc.is_empty()),
        )
    }
}

pub(crate) fn fields_to_json(fields: &Fields) -> Value {
    let node = |field: &Field| match field.optional {
        true => object([("t", "opt".into()), ("item", field.schema.to_json())]),
        false => field.schema.to_json(),
    };
    fields
        .iter()
        .map(|(name, field)| (name, node(field)))
        .collect()
}

/// A whole number is written without a fraction, as JS writes it.
pub(crate) fn number(number: f64) -> Value {
    safe_integer(number).map_or(number.into(), Value::from)
}

pub(crate) fn closed_object(
    reader: Reader,
    tagged: Option<(&str, &str)>,
    fields: &Fields,
) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    if let Some((tag, variant)) = tagged {
        let only = match reader {
            Reader::Validator => json!({"const": variant}),
            Reader::Model => json!({"type": "string", "enum": [variant]}),
        };
        properties.insert(tag.to_owned(), only);
        required.push(tag);
    }
    for (name, field) in fields {
        properties.insert(name.clone(), field.schema.json_schema_for(reader));
        if !field.optional {
            required.push(name.as_str());
        }
    }
    object([
        ("type", "object".into()),
        ("properties", properties.into()),
        ("required", required.into()),
        ("additionalProperties", false.into()),
    ])
}

/// Moves its members in. `json!` would copy a child once for each of its ancestors.
fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    members.into_iter().collect()
}

fn with(mut node: Value, name: &str, member: Option<impl Into<Value>>) -> Value {
    if let (Value::Object(members), Some(member)) = (&mut node, member) {
        members.insert(name.to_owned(), member.into());
    }
    node
}
