//! Tells whether a saved policy was written for the game as it is now.

use std::collections::HashSet;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::ledger::Ledger;
use super::records::{self, Format, SurfaceAlias};
use super::{Expected, Kind, Write};
use crate::data::Tape;
use crate::host::{Error, artifact_hash};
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
/// The first kind of hash covered every member but these.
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

fn members_where(manifest: &Manifest, is_wanted: impl Fn(&str) -> bool) -> Value {
    let members = manifest
        .json
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| is_wanted(key));
    members
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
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
pub(super) struct Surfaces {
    current: String,
    /// The same manifest's hash of the first kind, which stores from the first release hold.
    first_kind: String,
    /// Hashes of the first kind whose manifests differed from this one only in what no code depends on.
    aliases: Mutex<HashSet<String>>,
}

impl Surfaces {
    pub fn new(manifest: &Manifest) -> Self {
        Self {
            current: policy_surface_hash(manifest),
            first_kind: hash_without_prose(members_where(manifest, |key| !PROSE.contains(&key))),
            aliases: Mutex::default(),
        }
    }

    /// What policies are saved with.
    pub fn current(&self) -> &str {
        &self.current
    }

    pub fn fits(&self, hash: &str) -> bool {
        hash == self.current || hash == self.first_kind || self.aliases.lock().contains(hash)
    }
}

impl Ledger {
    /// Keeps the policies that were saved with a hash of the first kind valid, through later changes of limits.
    pub fn match_surfaces(&mut self) -> Result<(), Error> {
        let state = self.core.state.lock();
        let commanders = state.owners.values().flat_map(|owner| &owner.commanders);
        let of_versions = commanders
            .flat_map(|commander| &commander.versions)
            .map(|kept| (Kind::Surface, &kept.surface_hash));
        let of_entries = state
            .all_entries()
            .map(|(_, entry)| (Kind::PoolSurface, &entry.surface_hash));
        let others: HashSet<(Kind, String)> = of_versions
            .chain(of_entries)
            // A hash becomes a key, and so a path.
            .filter(|(_, hash)| {
                **hash != self.core.surfaces.current && super::cache::is_plain(hash)
            })
            .map(|(kind, hash)| (kind, hash.clone()))
            .collect();
        drop(state);

        for (kind, hash) in others {
            match self.text(kind, &hash)? {
                Some(text) => {
                    let alias: SurfaceAlias = self.parse(kind, &hash, &text)?;
                    if alias.surface_hash == self.core.surfaces.current {
                        self.core.surfaces.aliases.lock().insert(hash);
                    }
                }
                None if hash == self.core.surfaces.first_kind => self.save_alias(kind, hash),
                None => {}
            }
        }
        Ok(())
    }

    /// In the background, since a store that cannot be written now can still be read.
    fn save_alias(&self, kind: Kind, key: String) {
        let alias = SurfaceAlias {
            format: Format,
            surface_hash: self.core.surfaces.current.clone(),
        };
        let write = Write {
            kind,
            key,
            value: Some(records::print(&alias)),
            expected: Expected::Anything,
        };
        self.core.chore(&write.key.clone(), 0, move |ledger| {
            ledger.commit(std::slice::from_ref(&write)).map(drop)
        });
    }
}
