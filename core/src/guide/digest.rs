//! The hashes by which an agent knows that what it has read is still what is served.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{ServedSkill, Tool, briefing};
use crate::data::Tape;
use crate::manifest::{CONTROL_PLANE_VERSION, Manifest};

fn sha256_hex(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

/// Every topic is a file of the reference skill, so the files' digests cover them too.
pub(super) fn surface_hash(manifest: &Manifest, tools: &[Tool], skills: &[ServedSkill]) -> String {
    let skills = skills.iter().map(|skill| {
        let files: Value = skill
            .files
            .iter()
            .map(|file| (&file.path, file.digest.as_str()))
            .collect();
        json!({"name": skill.name, "description": skill.description, "files": files})
    });
    canonical_hash(&json!({
        "controlPlane": CONTROL_PLANE_VERSION,
        "manifest": canonical_hash(&manifest.complete_json()),
        "tools": tools,
        "skills": skills.collect::<Value>(),
        // The engine, and with it `Math`, is fixed by our version.
        "policyRuntime": {"js": "QuickJS-ng", "playerthree": env!("CARGO_PKG_VERSION")},
        "sessions": {
            "phases": ["lobby", "match"],
            "routing": "each role goes to its live seat, or else to the lobby",
            "start": briefing::START,
        },
    }))
}

fn canonical_hash(json: &Value) -> String {
    // An `x-…` annotation can be deeper than a tape allows.
    sha256_hex(
        &Tape::try_of(json)
            .map_or_else(|_| json.to_string(), |tape| tape.root().to_canonical_json()),
    )
}
