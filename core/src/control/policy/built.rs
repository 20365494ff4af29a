//! A policy that has been built: its artifact, and what leads back to its source.

use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::building::{Modules, PolicyInput, build_policy};
use crate::limits::{PolicyLimits, Runtime};
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode};
use crate::process::OwnerId;
use crate::sandbox::{Artifact, HashedCode, Instance, LoadOptions};

/// An artifact of an accepted runtime and size. Clones share it.
#[derive(Clone)]
pub(crate) struct BuiltPolicy(Arc<Shared>);

struct Shared {
    runtime: Runtime,
    code: HashedCode<Vec<u8>>,
    origin: Origin,
    /// Shared by its probe, its seat and its practice runs.
    compiled: OnceLock<Artifact>,
}

/// What is kept beside an artifact, for its author alone. Stores and saves hold this form.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Origin {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source_map: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    modules: Option<Modules>,
}

impl Origin {
    pub fn into_modules(self) -> Option<Modules> {
        self.modules
    }
}

/// The manifest's `control.policy`, or `mode_unavailable`.
pub fn policy_limits(manifest: &Manifest) -> Result<&PolicyLimits, Error> {
    manifest
        .control
        .policy
        .as_ref()
        .ok_or_else(|| ErrorCode::ModeUnavailable.because("the manifest has no control.policy"))
}

/// The SHA-256 of a policy's built script or module, in lowercase hex.
pub fn artifact_hash(code: &[u8]) -> String {
    format!("{:x}", Sha256::digest(code))
}

/// A script as it is, and a module in base64, so that JSON can hold either.
pub(crate) fn code_as_text(runtime: Runtime, code: &[u8]) -> String {
    match runtime {
        Runtime::Js => String::from_utf8_lossy(code).into(),
        Runtime::Wasm => BASE64_STANDARD.encode(code),
    }
}

impl BuiltPolicy {
    pub fn build(manifest: &Manifest, input: &PolicyInput) -> Result<Self, Error> {
        let built = build_policy(input, policy_limits(manifest)?, &manifest.skills)?;
        let origin = Origin {
            source_map: built.source_map().map(String::from),
            modules: match input {
                PolicyInput::Modules(modules) => Some(modules.clone()),
                _ => None,
            },
        };
        Self::stored(manifest, built.runtime(), built.code().into(), origin)
    }

    /// One that was built earlier. The game's limits may have changed since.
    pub fn stored(
        manifest: &Manifest,
        runtime: Runtime,
        code: Vec<u8>,
        origin: Origin,
    ) -> Result<Self, Error> {
        Artifact::admit(runtime, code.len(), policy_limits(manifest)?)?;
        Ok(Self(Arc::new(Shared {
            runtime,
            code: HashedCode::new(code),
            origin,
            compiled: OnceLock::new(),
        })))
    }

    pub fn runtime(&self) -> Runtime {
        self.0.runtime
    }

    /// The script as UTF-8, or the wasm module.
    pub fn bytes(&self) -> &[u8] {
        self.0.code.bytes()
    }

    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }

    /// The files that it was built from, if it came as modules.
    pub fn modules(&self) -> Option<&Modules> {
        self.0.origin.modules.as_ref()
    }

    /// See [`artifact_hash`].
    pub fn artifact_hash(&self) -> String {
        format!("{:x}", self.0.code.sha256())
    }

    /// Makes a fresh instance on this thread, after compiling the code if that has not been done.
    pub fn load(
        &self,
        manifest: &Manifest,
        fuel: Option<u64>,
        owner: OwnerId,
        options: &LoadOptions,
    ) -> Result<Instance, Error> {
        Ok(self.compile(manifest, fuel)?.load_for(owner, options)?)
    }

    pub fn compile(&self, manifest: &Manifest, fuel: Option<u64>) -> Result<Artifact, Error> {
        let limits = PolicyLimits {
            fuel,
            ..policy_limits(manifest)?.clone()
        };
        if let Some(artifact) = self
            .0
            .compiled
            .get()
            .filter(|artifact| *artifact.limits() == limits)
        {
            return Ok(artifact.clone());
        }
        let artifact = Artifact::compile_hashed(self.0.runtime, &self.0.code, &limits)?
            .with_source_map(self.0.origin.source_map.as_deref())?;
        self.0.compiled.get_or_init(|| artifact.clone());
        Ok(artifact)
    }
}
