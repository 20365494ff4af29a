//! Schemas and manifests.

use std::fmt::Display;
use std::sync::Arc;

use napi::{Error, Result};
use napi_derive::napi;
use playerthree::data::Serde;
use playerthree::manifest::{self, Skill};
use playerthree::schema::{self, Faults, builder_faults};

use crate::decode;
use crate::failure::{Failure, optional_value, throw, to_json, typed, value};

/// The contract's plain errors: `playerthree/<module>: <path>: <reason>`, one line for each fault.
pub fn faults(module: &str, faults: impl IntoIterator<Item = impl Display>) -> Error {
    let lines: Vec<String> = faults
        .into_iter()
        .map(|fault| format!("playerthree/{module}: {fault}"))
        .collect();
    Error::from_reason(lines.join("\n"))
}

#[napi(catch_unwind)]
pub fn check_node(json: String) -> Result<()> {
    let found =
        builder_faults(&serde_json::from_str(&json).map_err(|error| faults("schema", [error]))?);
    if found.is_empty() {
        Ok(())
    } else {
        Err(faults("schema", found))
    }
}

#[napi]
pub struct Schema(pub(crate) schema::Schema);

#[napi]
impl Schema {
    #[napi(constructor, catch_unwind)]
    pub fn new(json: String) -> Result<Self> {
        schema::Schema::parse(&json)
            .map(Self)
            .map_err(|Faults(found)| faults("schema", found))
    }

    #[napi(catch_unwind)]
    pub fn check(&self, encoded: &[u8]) -> Result<Option<String>> {
        Ok(self
            .0
            .check(value("the value", encoded)?.root())
            .err()
            .map(|violation| to_json(&Serde(violation))))
    }

    /// How deep, and how far into an array, a check can look.
    #[napi(catch_unwind)]
    pub fn reach(&self) -> Vec<f64> {
        let reach = self.0.reach();
        vec![reach.depth as f64, reach.items as f64]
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
        let parsed =
            manifest::Manifest::parse(&json).map_err(|Faults(found)| faults("manifest", found))?;
        Ok(Self(Arc::new(parsed)))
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

#[napi(catch_unwind)]
pub fn canonical_json(encoded: &[u8]) -> Result<String> {
    Ok(value("the value", encoded)?.root().to_canonical_json())
}

#[napi(catch_unwind)]
pub fn merge_match_options(
    schema: Option<&Schema>,
    defaults: Option<&[u8]>,
    overrides: Option<&[u8]>,
) -> Result<Option<String>> {
    let (defaults, overrides) = (
        optional_value("defaults", defaults)?,
        optional_value("overrides", overrides)?,
    );
    let merged = playerthree::host::merge_match_options(
        schema.map(|schema| &schema.0),
        defaults.as_ref(),
        overrides.as_ref(),
    );
    Ok(throw(merged)?.map(|merged| merged.root().to_json()))
}

#[napi(catch_unwind)]
pub fn compose_policy(skills: &[u8], code: String, include: &[u8]) -> Result<String> {
    let (skills, include): (Vec<Skill>, Vec<String>) =
        (typed("skills", skills)?, typed("include", include)?);
    Ok(manifest::compose_policy(&skills, &code, &include)
        .map_err(Failure::invalid)?
        .source)
}
