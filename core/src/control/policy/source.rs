//! A policy as it is handed in, before anything has checked its code.

use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use crate::limits::{PolicyLimits, Runtime};
use crate::manifest::{Composed, Manifest, compose_policy};
use crate::model::{Error, ErrorCode};
use crate::process::OwnerId;
use crate::sandbox::{Artifact, HashedCode, Instance, LoadOptions, PolicyError};

/// A policy of an accepted runtime and size, with its includes in place.
#[derive(Clone)]
pub struct PolicySource(Arc<SharedSource>);

struct SharedSource {
    runtime: Runtime,
    code: HashedCode<Code>,
    /// Shared by its probe, its seat and its practice runs.
    compiled: OnceLock<Artifact>,
}

enum Code {
    Bytes(Vec<u8>),
    Composed(Composed),
}

impl AsRef<[u8]> for Code {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Composed(composed) => composed.source.as_bytes(),
        }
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

/// The SHA-256 of a policy's composed source or of its module, in lowercase hex.
pub fn artifact_hash(code: &[u8]) -> String {
    format!("{:x}", Sha256::digest(code))
}

impl PolicySource {
    /// From JS source or a wasm module's bytes. `include` names skill files as `<skill>/<path>`.
    pub fn new(
        manifest: &Manifest,
        runtime: Runtime,
        code: &[u8],
        include: &[String],
    ) -> Result<Self, Error> {
        let limits = policy_limits(manifest)?;
        if runtime == Runtime::Wasm && !include.is_empty() {
            return Err(ErrorCode::Invalid.because("only a JS policy can include files"));
        }
        // Source that is not UTF-8 stays as it is, for the sandbox to refuse.
        let composed = match std::str::from_utf8(code) {
            Ok(text) if !include.is_empty() => Some(
                compose_policy(&manifest.skills, text, include)
                    .map_err(|fault| ErrorCode::Invalid.because(fault))?,
            ),
            _ => None,
        };
        Artifact::admit(
            runtime,
            composed
                .as_ref()
                .map_or(code.len(), |composed| composed.source.len()),
            limits,
        )?;
        let code =
            HashedCode::new(composed.map_or_else(|| Code::Bytes(code.into()), Code::Composed));
        Ok(Self(Arc::new(SharedSource {
            runtime,
            code,
            compiled: OnceLock::new(),
        })))
    }

    pub(crate) fn runtime(&self) -> Runtime {
        self.0.runtime
    }

    /// The composed source as UTF-8, or the wasm module.
    pub(crate) fn bytes(&self) -> &[u8] {
        self.0.code.bytes()
    }

    /// The SHA-256 of the composed source or of the module, in lowercase hex.
    pub fn artifact_hash(&self) -> String {
        format!("{:x}", self.0.code.sha256())
    }

    /// The work of [`Self::load`], for another thread.
    pub(crate) fn loader(
        &self,
        manifest: &Arc<Manifest>,
        fuel: Option<u64>,
        owner: OwnerId,
        options: LoadOptions,
    ) -> impl FnOnce() -> Result<Instance, Error> + Send + use<> {
        let (source, manifest) = (self.clone(), Arc::clone(manifest));
        move || source.load(&manifest, fuel, owner, &options)
    }

    /// Makes a fresh instance on this thread, after compiling the code if that has not been done.
    pub(crate) fn load(
        &self,
        manifest: &Manifest,
        fuel: Option<u64>,
        owner: OwnerId,
        options: &LoadOptions,
    ) -> Result<Instance, Error> {
        Ok(self
            .compile(manifest, fuel)?
            .load_for(owner, options)
            .map_err(|error| self.locate(error))?)
    }

    pub(crate) fn compile(
        &self,
        manifest: &Manifest,
        fuel: Option<u64>,
    ) -> Result<Artifact, Error> {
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
        let artifact = Artifact::compile_hashed(self.0.runtime, &self.0.code, &limits)?;
        self.0.compiled.get_or_init(|| artifact.clone());
        Ok(artifact)
    }

    /// Adds the place in the author's own files to an error that names one in the composed source.
    fn locate(&self, mut error: PolicyError) -> PolicyError {
        let place = || {
            let Code::Composed(composed) = &*self.0.code else {
                return None;
            };
            let (line, column) = error
                .message
                .rsplit_once("(policy.js:")?
                .1
                .strip_suffix(')')?
                .split_once(':')?;
            let (file, line) = composed.locate(line.parse().ok()?)?;
            Some(format!(" (in {file}:{line}:{column})"))
        };
        error.message += &place().unwrap_or_default();
        error
    }
}
