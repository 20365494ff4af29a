//! A policy as it is handed in, before anything has checked its code.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Error, ErrorCode, Invalid};
use crate::data::Value;
use crate::limits::{PolicyLimits, Runtime};
use crate::manifest::{Composed, Manifest, compose_policy};
use crate::sandbox::{Artifact, PolicyCode, PolicyError};
use crate::schema::{SchemaCode, Segment};

/// A policy of an accepted runtime and size, with its includes in place.
pub struct PolicySource {
    runtime: Runtime,
    code: Code,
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

fn shape_fault(schema_code: SchemaCode, member: Option<&str>) -> Error {
    let expected = match member {
        Some("runtime") => r#"Artifact["runtime"]: "js" | "wasm""#,
        Some("code") => r#"Artifact["code"]: string (JS source, or base64 for wasm; not empty)"#,
        Some("include") => r#"Artifact["include"]: string[] (only with "js")"#,
        _ => "Artifact: { runtime; code; include? }",
    };
    let path = member.map(|name| Segment::Field(name.into())).into_iter().collect();
    Invalid { schema_code, path, expected: expected.into() }.into()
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
            return Err(shape_fault(SchemaCode::UnknownField, Some("include")));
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
            composed.as_ref().map_or(code.len(), |composed| composed.source.len()),
            limits,
        )?;
        Ok(Self { runtime, code: composed.map_or_else(|| Code::Bytes(code.into()), Code::Composed) })
    }

    /// From `{runtime, code, include?}` as an agent sends it, with wasm in base64.
    pub fn from_value(manifest: &Manifest, artifact: Value<'_>) -> Result<Self, Error> {
        use SchemaCode::{Enum, MissingField, Range, Type, UnknownField};
        let limits = policy_limits(manifest)?;
        let artifact = artifact.as_object().ok_or_else(|| shape_fault(Type, None))?;
        if artifact.iter().any(|(key, _)| !["runtime", "code", "include"].contains(&key.as_str())) {
            return Err(shape_fault(UnknownField, Some("?")));
        }
        let required = |name| artifact.get(name).ok_or_else(|| shape_fault(MissingField, Some(name)));
        let (code, runtime) = (required("code")?, required("runtime")?);
        let runtime: Runtime = runtime
            .as_str()
            .and_then(|name| name.parse().ok())
            .ok_or_else(|| shape_fault(Enum, Some("runtime")))?;
        let include = match artifact.get("include") {
            Some(_) if runtime == Runtime::Wasm => return Err(shape_fault(UnknownField, Some("include"))),
            Some(include) => Some(include.as_array().ok_or_else(|| shape_fault(Type, Some("include")))?),
            None => None,
        };
        let code = code.as_str().ok_or_else(|| shape_fault(Type, Some("code")))?;
        if code.is_empty() {
            return Err(shape_fault(Range, Some("code")));
        }
        if runtime == Runtime::Wasm {
            Artifact::admit(runtime, code.trim_end_matches('=').len() * 3 / 4, limits)?;
            let module = BASE64_STANDARD
                .decode(code)
                .map_err(|_| PolicyCode::BadModule.because("the code is not standard base64"))?;
            return Self::new(manifest, runtime, &module, &[]);
        }
        let names: Option<Vec<String>> = include
            .into_iter()
            .flat_map(|names| names.iter())
            .map(|name| name.as_str().map(String::from))
            .collect();
        let names = names.ok_or_else(|| ErrorCode::Invalid.because("each include must be a string"))?;
        Self::new(manifest, runtime, code.as_bytes(), &names)
    }

    pub(super) fn compile(&self, manifest: &Manifest) -> Result<Artifact, Error> {
        let code = match &self.code {
            Code::Bytes(bytes) => bytes,
            Code::Composed(composed) => composed.source.as_bytes(),
        };
        Ok(Artifact::compile(self.runtime, code, policy_limits(manifest)?)?)
    }

    /// Adds the place in the author's own files to an error that names one in the composed source.
    pub(super) fn locate(&self, mut error: PolicyError) -> PolicyError {
        let place = || {
            let Code::Composed(composed) = &self.code else { return None };
            let (line, column) =
                error.message.rsplit_once("(policy.js:")?.1.strip_suffix(')')?.split_once(':')?;
            let (file, line) = composed.locate(line.parse().ok()?)?;
            Some(format!(" (in {file}:{line}:{column})"))
        };
        error.message += &place().unwrap_or_default();
        error
    }
}
