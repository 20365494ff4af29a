//! Finds the roles that a signal goes to.

use super::signal::refused;
use crate::control::intents::Refusal;
use crate::data::Value;
use crate::manifest::{Manifest, Signals};

/// `request` is the kind, its params and `to`. It has passed its schema.
pub(super) fn recipients(
    manifest: &Manifest,
    signals: &Signals,
    from: usize,
    request: Value<'_>,
) -> Result<Vec<usize>, Refusal> {
    let text = |key: &str| request.get(key).and_then(Value::as_str);
    let may_send = |kind: &&str| {
        signals
            .kinds
            .get(*kind)
            .is_some_and(|sendable| sendable.roles.contains(&from))
    };
    let kind = text("kind")
        .filter(may_send)
        .ok_or(Refusal::ForbiddenRole)?;
    // No role is named "team", so that address stands for all of them.
    let addressed = text("to").and_then(|to| manifest.roles.get_index_of(to));
    let is_addressed =
        |role: &usize| *role != from && addressed.is_none_or(|addressed| addressed == *role);
    let answers = |role: &usize| {
        let Some(filter) = signals.cards[*role].get(kind) else {
            return false;
        };
        filter
            .iter()
            .all(|(param, values)| text(param).is_none_or(|value| values.contains(value)))
    };
    let roles: Vec<usize> = (0..manifest.roles.len())
        .filter(is_addressed)
        .filter(answers)
        .collect();
    if roles.is_empty() {
        Err(refused("unsupported"))
    } else {
        Ok(roles)
    }
}
