//! Tells whether a saved policy was written for the game as it is now.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::data::Tape;
use crate::host::artifact_hash;
use crate::manifest::{Manifest, SIGNALS_FIELD};

/// It changes only when a policy that ran before could stop running.
const POLICY_ABI_VERSION: u32 = 1;

/// What a policy's code can depend on. Limits are not here, since each activation probes it under them.
const SURFACE: [&str; 5] = [
    "roles",
    "observationScope",
    "observation",
    "matchData",
    "intents",
];
/// The first release's hash, called the first kind here, covered every member but these.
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

/// With their defaults, so that writing one out or leaving it out makes no policy stale.
fn members_where(manifest: &Manifest, is_wanted: impl Fn(&str) -> bool) -> Value {
    let mut json = manifest.complete_json();
    if let Some(members) = json.as_object_mut() {
        members.retain(|key, _| is_wanted(key));
    }
    json
}

fn hash_without_prose(mut members: Value) -> String {
    strip_prose(&mut members);
    let hashed = Tape::of(&json!({ "abi": POLICY_ABI_VERSION, "manifest": members }));
    artifact_hash(hashed.root().to_canonical_json().as_bytes())
}

/// The `surfaceHash` that is saved with a policy: the SHA-256 of all that its code can depend on.
pub fn policy_surface_hash(manifest: &Manifest) -> String {
    let mut surface = members_where(manifest, |key| SURFACE.contains(&key));
    // The lengths of the signal lists follow a limit, and the signal intents say all the rest.
    if manifest.signals.is_some()
        && let Some(Value::Object(fields)) = surface.pointer_mut("/observation/fields")
    {
        fields.remove(SIGNALS_FIELD);
    }
    hash_without_prose(surface)
}

/// The hashes with which a saved policy may play this game.
pub(in crate::library) struct Surfaces {
    current: String,
    manifest: Arc<Manifest>,
    /// The same manifest's hash of the first kind. Only stores from the first release need it.
    first_kind: OnceLock<String>,
    /// Hashes of the first kind whose manifests differed from this one only in what no code depends on.
    aliases: Mutex<HashSet<String>>,
}

impl Surfaces {
    pub fn new(manifest: &Arc<Manifest>) -> Self {
        Self {
            current: policy_surface_hash(manifest),
            manifest: Arc::clone(manifest),
            first_kind: OnceLock::new(),
            aliases: Mutex::default(),
        }
    }

    /// What policies are saved with.
    pub fn current(&self) -> &str {
        &self.current
    }

    /// What the first release saved policies of this manifest with.
    pub fn first_kind(&self) -> &str {
        self.first_kind.get_or_init(|| {
            let mut members = members_where(&self.manifest, |key| !PROSE.contains(&key));
            // That release knew neither of these.
            for (place, later) in [("/control", "ladder"), ("/control/practice", "maxGames")] {
                if let Some(Value::Object(limits)) = members.pointer_mut(place) {
                    limits.remove(later);
                }
            }
            hash_without_prose(members)
        })
    }

    pub fn add_alias(&self, hash: String) {
        self.aliases.lock().insert(hash);
    }

    pub fn fits(&self, hash: &str) -> bool {
        hash == self.current || hash == self.first_kind() || self.aliases.lock().contains(hash)
    }
}
