//! Tells whether a saved policy was written for the game as it is now.

use serde_json::{Value, json};

use crate::data::Tape;
use crate::host::artifact_hash;
use crate::manifest::Manifest;

/// It changes only when a policy that ran before could stop running.
const POLICY_ABI_VERSION: u32 = 1;

/// What is written for readers. A skill's code is copied into the policies that include it.
const PROSE: [&str; 6] = ["version", "title", "doc", "roleDocs", "topics", "skills"];

fn strip_prose(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(strip_prose),
        Value::Object(members) => {
            // A field that is named `doc` holds a schema, not text. No name may look like an annotation.
            members.retain(|key, value| {
                !((key == "doc" && value.is_string()) || crate::schema::names::is_annotation(key))
            });
            members.values_mut().for_each(strip_prose);
        }
        _ => {}
    }
}

/// The `surfaceHash` that is saved with a policy: the SHA-256 of all that its code can depend on.
pub fn policy_surface_hash(manifest: &Manifest) -> String {
    let members =
        manifest.json.as_object().into_iter().flatten().filter(|(key, _)| !PROSE.contains(&key.as_str()));
    let mut surface = members.map(|(key, value)| (key.clone(), value.clone())).collect();
    strip_prose(&mut surface);
    artifact_hash(
        Tape::of(&json!({ "abi": POLICY_ABI_VERSION, "manifest": surface }))
            .root()
            .to_canonical_json()
            .as_bytes(),
    )
}
