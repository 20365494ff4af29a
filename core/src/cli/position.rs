//! Finds where in a manifest's text a fault is.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use crate::schema::{Fault, Segment};

/// Where the deepest part of `route` that is written begins. A member begins at its name.
fn offset(root: &Value<'_>, route: &[Segment]) -> usize {
    let mut at = root;
    let mut start = root.start();
    for step in route {
        (at, start) = match (at, step) {
            // Of repeated names, the last is the one that counts.
            (Value::Object(object), Segment::Field(name)) => {
                let Some(member) = object
                    .properties
                    .iter()
                    .rfind(|member| member.name.as_str() == name)
                else {
                    break;
                };
                (&member.value, member.start())
            }
            (Value::Array(array), Segment::Index(index)) if *index < array.elements.len() => {
                (&array.elements[*index], array.elements[*index].start())
            }
            _ => break,
        };
    }
    start
}

/// Gives a line and a column to each fault that has none. `text` has no byte order mark.
pub(super) fn locate(text: &str, faults: &mut [Fault]) {
    // Text that is too large, too deep or not JSON has just one fault, which is about all of it.
    if faults.iter().any(|fault| fault.route.is_none()) {
        return;
    }
    let Some(root) = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .ok()
        .and_then(|parsed| parsed.value)
    else {
        return;
    };
    for fault in faults {
        let before = &text[..offset(&root, fault.route.as_deref().unwrap_or_default())];
        fault.line = Some(before.matches('\n').count() + 1);
        fault.column = before
            .rsplit('\n')
            .next()
            .map(|line| line.chars().count() + 1);
    }
}
