//! A policy as it is handed in, before anything has checked its code.

use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::args::Arg;
use super::{Error, ErrorCode};
use crate::limits::{PolicyLimits, Runtime};
use crate::manifest::{Composed, MAX_POLICY_INCLUDES, Manifest, compose_policy};
use crate::sandbox::{Artifact, Instance, LoadOptions, PolicyCode, PolicyError};
use crate::schema::SchemaCode;

/// A policy of an accepted runtime and size, with its includes in place.
#[derive(Clone)]
pub struct PolicySource(Arc<Source>);

struct Source {
    runtime: Runtime,
    code: Code,
    /// Shared by its probe, its seat and its practice runs.
    compiled: OnceLock<Artifact>,
}

enum Code {
    Bytes(Vec<u8>),
    Composed(Composed),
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
        let code = composed.map_or_else(|| Code::Bytes(code.into()), Code::Composed);
        Ok(Self(Arc::new(Source {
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
        match &self.0.code {
            Code::Bytes(bytes) => bytes,
            Code::Composed(composed) => composed.source.as_bytes(),
        }
    }

    /// The SHA-256 of the composed source or of the module, in lowercase hex.
    pub fn artifact_hash(&self) -> String {
        artifact_hash(self.bytes())
    }

    /// From `{runtime, code, include?}` as an agent sends it, with wasm in base64.
    pub(super) fn read(manifest: &Manifest, artifact: &Arg<'_>) -> Result<Self, Error> {
        let limits = policy_limits(manifest)?;
        artifact.value()?;
        let (code, include) = (
            artifact
                .closed(&["runtime", "code", "include"])?
                .get("code"),
            artifact.get("include"),
        );
        code.value()?;
        let runtime = artifact
            .get("runtime")
            .str()
            .ok()
            .and_then(|name| name.parse().ok());
        let runtime = runtime.ok_or_else(|| {
            artifact
                .get("runtime")
                .fault(SchemaCode::Enum, r#""js" | "wasm""#)
        })?;
        if runtime == Runtime::Wasm && include.raw().is_some() {
            return Err(include.fault(SchemaCode::UnknownField, "never, since only JS can include"));
        }
        let names = include.optional(|names| {
            names.list(MAX_POLICY_INCLUDES, |name| Ok(name.str().map(String::from)))
        })?;
        let text = code.str()?;
        if text.is_empty() {
            return Err(code.fault(
                SchemaCode::Range,
                "string (JS source, or base64 for wasm; not empty)",
            ));
        } else if runtime == Runtime::Js {
            return Self::new(
                manifest,
                runtime,
                text.as_bytes(),
                &names.into_iter().flatten().collect::<Result<Vec<_>, _>>()?,
            );
        }
        Artifact::admit(runtime, text.trim_end_matches('=').len() * 3 / 4, limits)?;
        let module = BASE64_STANDARD
            .decode(text)
            .map_err(|_| PolicyCode::BadModule.because("the code is not standard base64"))?;
        Self::new(manifest, runtime, &module, &[])
    }

    /// Makes a fresh instance on this thread, after compiling the code if that has not been done.
    pub(crate) fn load(
        &self,
        manifest: &Manifest,
        fuel: Option<u64>,
        options: &LoadOptions,
    ) -> Result<Instance, Error> {
        Ok(self
            .compile(manifest, fuel)?
            .load(options)
            .map_err(|error| self.locate(error))?)
    }

    fn compile(&self, manifest: &Manifest, fuel: Option<u64>) -> Result<Artifact, Error> {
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
        let artifact = Artifact::compile(self.0.runtime, self.bytes(), &limits)?;
        self.0.compiled.get_or_init(|| artifact.clone());
        Ok(artifact)
    }

    /// Adds the place in the author's own files to an error that names one in the composed source.
    fn locate(&self, mut error: PolicyError) -> PolicyError {
        let place = || {
            let Code::Composed(composed) = &self.0.code else {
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
