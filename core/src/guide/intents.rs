//! What several parts of the guide say about a kind of intent.

use serde_json::Map;

use super::facts::joined;
use crate::manifest::{IntentDef, Manifest};
use crate::schema::Fields;
use crate::schema::default::example;

/// The member that names the kind of an intent or a signal.
pub(super) const TAG: &str = "kind";

/// A longer example would crowd out the text around it.
const EXAMPLE_MAX: usize = 300;

/// Each kind with its definition and its parameters.
pub(super) fn declared(manifest: &Manifest) -> impl Iterator<Item = (&str, &IntentDef, &Fields)> {
    manifest
        .intents
        .iter()
        .filter_map(|(kind, intent)| Some((kind.as_str(), intent, manifest.intent_params(kind)?)))
}

pub(super) fn role_names<'a>(manifest: &'a Manifest, roles: &[usize]) -> Vec<&'a String> {
    roles.iter().map(|role| &manifest.roles[*role]).collect()
}

/// The intent's doc, and its roles unless all may send it.
pub(super) fn doc_with_roles(manifest: &Manifest, intent: &IntentDef) -> String {
    if intent.roles.len() == manifest.roles.len() {
        return intent.doc.clone();
    }
    let roles = format!("Roles: {}.", joined(role_names(manifest, &intent.roles)));
    if intent.doc.is_empty() {
        roles
    } else {
        format!("{} {roles}", intent.doc)
    }
}

/// The JSON of an intent that fits the schema, with placeholder values.
pub(super) fn example_of(kind: &str, params: &Fields) -> Option<String> {
    let json = example(Map::from_iter([(TAG.to_owned(), kind.into())]), params)?.to_string();
    (json.len() <= EXAMPLE_MAX).then_some(json)
}

/// An example of the first kind that `role` may send and that has one.
pub(super) fn example_for(manifest: &Manifest, role: usize) -> Option<String> {
    let mut sendable = declared(manifest).filter(|(_, intent, _)| intent.roles.contains(&role));
    sendable.find_map(|(kind, _, params)| example_of(kind, params))
}
