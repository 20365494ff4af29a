//! Schemas and manifests.

use std::sync::Arc;

use napi_derive::napi;
use playerthree::data::Serde;
use playerthree::manifest::{self, Skill};
use playerthree::schema::{self, Faults, builder_faults};
use serde_json::{Value, json};

use crate::arguments::{read_optional_value, read_typed, read_value};
use crate::decode;
use crate::failure::{Failure, Result};
use crate::json::to_json;

/// Checks one node of a schema, without its children.
#[napi(catch_unwind)]
pub fn check_node(json: String) -> Result<()> {
    let node = serde_json::from_str(&json).map_err(|error| Failure::faults("schema", [error]))?;
    let found = builder_faults(&node);
    if found.is_empty() {
        Ok(())
    } else {
        Err(Failure::faults("schema", found))
    }
}

/// How deep, and how far into an array, a schema's check can look.
#[napi(object)]
pub struct Reach {
    pub depth: f64,
    pub items: f64,
}

#[napi]
pub struct Schema(pub(crate) schema::Schema);

#[napi]
impl Schema {
    #[napi(constructor, catch_unwind)]
    pub fn new(json: String) -> Result<Self> {
        schema::Schema::parse(&json)
            .map(Self)
            .map_err(|Faults(found)| Failure::faults("schema", found))
    }

    /// The first violation as JSON, or `null` if the value fits.
    #[napi(catch_unwind)]
    pub fn check(&self, encoded: &[u8]) -> Result<Option<String>> {
        let value = read_value("the value", encoded)?;
        let violation = self.0.check(value.root()).err();
        Ok(violation.map(|violation| to_json(&Serde(violation))))
    }

    #[napi(catch_unwind)]
    pub fn reach(&self) -> Reach {
        let reach = self.0.reach();
        Reach {
            depth: reach.depth as f64,
            items: reach.items as f64,
        }
    }

    #[napi(catch_unwind)]
    pub fn json_schema(&self) -> String {
        self.0.to_json_schema().to_string()
    }
}

#[napi]
pub struct Manifest(pub(crate) Arc<manifest::Manifest>);

#[napi]
impl Manifest {
    #[napi(constructor, catch_unwind)]
    pub fn new(json: String) -> Result<Self> {
        let parsed = manifest::Manifest::parse(&json)
            .map_err(|Faults(found)| Failure::faults("manifest", found))?;
        Ok(Self(Arc::new(parsed)))
    }

    /// The manifest's JSON with each default written out.
    #[napi(catch_unwind)]
    pub fn complete_json(&self) -> String {
        self.0.complete_json().to_string()
    }

    #[napi(catch_unwind)]
    pub fn intent_schema(&self) -> String {
        self.0.intent_schema.to_json().to_string()
    }

    #[napi(catch_unwind)]
    pub fn observation_sections(&self) -> Vec<&str> {
        self.0
            .observation_sections()
            .iter()
            .map(String::as_str)
            .collect()
    }

    #[napi(catch_unwind)]
    pub fn resolve_detail(&self, role: String, request: Option<&[u8]>) -> Option<Vec<&str>> {
        let request = request.map(decode::tape).transpose().ok()?;
        self.0.detail_names(
            self.0.roles.get_index_of(&role)?,
            request.as_ref().map(|request| request.root()),
        )
    }
}

/// What the core adds to the smallest manifest that has every mode with defaults.
pub(crate) fn defaults() -> Value {
    let smallest = json!({
        "id": "game",
        "tickRate": 1000,
        "teams": {"t": "enum", "values": ["team"]},
        "intents": {"pass": {}},
        "observation": {"t": "bool"},
        "control": {"sequence": {}, "policy": {}, "stream": {}, "practice": {}, "pool": {}, "chat": {}},
    });
    let manifest = manifest::Manifest::from_json(smallest).expect("it is valid");
    let mut complete = manifest.complete_json();
    if let Some(members) = complete.as_object_mut() {
        members.retain(|name, _| name == "control" || !manifest.declares(name));
    }
    complete
}

#[napi(catch_unwind)]
pub fn canonical_json(encoded: &[u8]) -> Result<String> {
    Ok(read_value("the value", encoded)?.root().to_canonical_json())
}

#[napi(catch_unwind)]
pub fn merge_match_options(
    schema: Option<&Schema>,
    defaults: Option<&[u8]>,
    overrides: Option<&[u8]>,
) -> Result<Option<String>> {
    let defaults = read_optional_value("defaults", defaults)?;
    let overrides = read_optional_value("overrides", overrides)?;
    let merged = playerthree::host::merge_match_options(
        schema.map(|schema| &schema.0),
        defaults.as_ref(),
        overrides.as_ref(),
    )?;
    Ok(merged.map(|merged| merged.root().to_json()))
}

#[napi(catch_unwind)]
pub fn compose_policy(skills: &[u8], code: String, include: &[u8]) -> Result<String> {
    let skills: Vec<Skill> = read_typed("skills", skills)?;
    let include: Vec<String> = read_typed("include", include)?;
    let composed = manifest::compose_policy(&skills, &code, &include).map_err(Failure::invalid)?;
    Ok(composed.source)
}
