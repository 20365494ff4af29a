//! Tells a game's developer why a value does not fit. The text repeats the input, so no agent may get it.

use crate::data::{Unpacked, Value};
use crate::schema::echo::{QUOTED_CHARS_MAX, quoted_input};
use crate::schema::{Fields, Kind, Schema, SchemaCode, Segment, Violation};

impl Schema {
    /// Words the `violation` that [`Self::check`] found in `value`, with the key, the value and the bounds:
    /// `range at vx: found 12; expected Puck["vx"]: number (-10..10)`. `root` names this node.
    pub fn explain(&self, root: &str, value: Value<'_>, violation: &Violation) -> String {
        format!(
            "{}; expected {}",
            self.describe_violation(value, violation),
            self.expected(root, &violation.path)
        )
    }

    /// The part of [`Self::explain`] that is about the input.
    pub(crate) fn describe_violation(&self, value: Value<'_>, violation: &Violation) -> String {
        match self.locate(value, violation) {
            (named, Some(found)) => format!("{named}: found {}", shown_value(found)),
            (named, None) => named.to_string(),
        }
    }

    /// The violation with any undeclared key in place of `?`, and what `value` holds there.
    pub(crate) fn locate<'v>(
        &self,
        value: Value<'v>,
        violation: &Violation,
    ) -> (Violation, Option<Value<'v>>) {
        let mut named = violation.clone();
        let mut node = Some(&self.kind);
        let mut found = Some(value);
        for (position, segment) in named.path.iter_mut().enumerate() {
            let Some(parent) = found else { break };
            match segment {
                Segment::Index(index) => {
                    found = parent.as_array().and_then(|items| items.get(*index));
                    node = if let Some(Kind::List { item, .. }) = node {
                        Some(&item.kind)
                    } else {
                        None
                    };
                }
                Segment::Field(name) => {
                    let is_last = position + 1 == violation.path.len();
                    if is_last && violation.code == SchemaCode::UnknownField {
                        let Some((key, member)) = node.and_then(|node| stray_member(node, parent))
                        else {
                            break;
                        };
                        *name = shown_key(key);
                        found = Some(member);
                    } else {
                        found = parent.get(name);
                        let fields = node.and_then(|node| fields_of(node, parent));
                        node = fields
                            .and_then(|fields| fields.get(name))
                            .map(|field| &field.schema.kind);
                    }
                }
            }
        }
        (named, found)
    }
}

/// The fields that `node` declares for `object`. In a union, those depend on its tag.
fn fields_of<'s>(node: &'s Kind, object: Value<'_>) -> Option<&'s Fields> {
    match node {
        Kind::Obj { fields, .. } => Some(fields),
        Kind::Union { tag, variants } => variants.get(object.get(tag)?.as_str()?),
        _ => None,
    }
}

fn stray_member<'v>(node: &Kind, object: Value<'v>) -> Option<(&'v str, Value<'v>)> {
    let fields = fields_of(node, object)?;
    let is_tag = |key: &str| matches!(node, Kind::Union { tag, .. } if tag == key);
    let mut members = object
        .as_object()?
        .iter()
        .map(|(key, member)| (key.as_str(), member));
    members.find(|(key, _)| !fields.contains_key(*key) && !is_tag(key))
}

fn shown_key(key: &str) -> String {
    let is_plain = key
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_plain && (1..=QUOTED_CHARS_MAX).contains(&key.len()) {
        key.into()
    } else {
        quoted_input(key)
    }
}

/// A few words for any value.
pub(crate) fn shown_value(value: Value<'_>) -> String {
    match value.unpack() {
        Unpacked::String(text) => quoted_input(text.as_str()),
        Unpacked::Array(items) => format!("an array of length {}", items.len()),
        Unpacked::Object(_) => "an object".into(),
        Unpacked::Null if value.into_raw().0.has_lost_number() => {
            "null, as which NaN and the infinities are written".into()
        }
        _ => value.to_json(),
    }
}
