//! The value that a schema has before anyone sets one, such as a seat's first directive.

use serde_json::{Map, Value};

use super::export::number;
use crate::schema::{Fault, Fields, Kind, Schema};

impl Schema {
    /// The plainest value that fits: first choices, zeros, empty lists and no optional fields.
    ///
    /// A required `id` has none, nor has a required `str` whose pattern refuses the empty string. The
    /// fault's path starts at this node.
    pub fn default_value(&self) -> Result<Value, Fault> {
        default_of(self, "", None)
    }
}

/// `object` with the plainest value of each required field, where an id is made up.
pub(crate) fn example(object: Map<String, Value>, fields: &Fields) -> Option<Value> {
    with_required(object, fields, "", Some(1)).ok()
}

fn default_of(schema: &Schema, path: &str, id: Option<u32>) -> Result<Value, Fault> {
    let none = |reason: &str| Fault::new(path, format!("has no default value: {reason}"));
    Ok(match &schema.kind {
        Kind::Enum { values } => values
            .first()
            .ok_or_else(|| none("the enum is empty"))?
            .as_str()
            .into(),
        Kind::Id { prefix } => format!(
            "{prefix}_{}",
            id.ok_or_else(|| none("an id must be optional"))?
        )
        .into(),
        Kind::Str {
            pattern: Some(pattern),
            ..
        } if !pattern.matches("") => {
            return Err(none(
                "a str must be optional if its pattern refuses the empty string",
            ));
        }
        Kind::Str { .. } => "".into(),
        Kind::Int { min, max } => Value::from(if (*min..=*max).contains(&0) { 0 } else { *min }),
        Kind::Num { min, max } => number(if (*min..=*max).contains(&0.0) {
            0.0
        } else {
            *min
        }),
        Kind::Bool => false.into(),
        Kind::List { .. } | Kind::Ints { .. } => Value::Array(Vec::new()),
        Kind::Obj { fields, .. } => with_required(Map::new(), fields, path, id)?,
        Kind::Union { tag, variants } => {
            let (name, fields) = variants.first().ok_or_else(|| none("the union is empty"))?;
            let tagged = Map::from_iter([(tag.clone(), name.as_str().into())]);
            with_required(tagged, fields, &format!("{path}<{name}>"), id)?
        }
    })
}

fn with_required(
    mut object: Map<String, Value>,
    fields: &Fields,
    path: &str,
    id: Option<u32>,
) -> Result<Value, Fault> {
    let dot = if path.is_empty() { "" } else { "." };
    for (name, field) in fields.iter().filter(|(_, field)| !field.optional) {
        object.insert(
            name.clone(),
            default_of(&field.schema, &format!("{path}{dot}{name}"), id)?,
        );
    }
    Ok(object.into())
}
