//! Decodes a policy's artifact. It may be an agent's, so no error repeats it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

use super::shape::shapes;
use crate::building::{MAX_MODULES, ModuleChanges, Modules, PolicyInput, build_policy};
use crate::control::policy::{
    Base, ChangeResult, PolicySource, artifact_hash, code_as_text, policy_limits,
};
use crate::data::{Emit, Serde, Tape, Value};
use crate::limits::{PolicyLimits, Runtime};
use crate::manifest::{MAX_POLICY_INCLUDES, Manifest, Skill};
use crate::model::{Arg, Error, True};
use crate::sandbox::PolicyCode;
use crate::schema::SchemaCode;

shapes! {
    const POLICY_ARTIFACT = PolicyArtifact {
        Required runtime: "PolicyRuntime",
        /// One JS or TypeScript file, or a wasm module in base64. Give this or `modules`.
        Optional code: "string",
        /// JS, TypeScript and JSON files by their paths. With `base`, `null` removes one.
        Optional modules: "Readonly<Record<string, string | null>>",
        /// The path of the module that exports `think`. With `base`, the default is that one's.
        Optional entry: "string",
        /// Start from the modules of this version, or of the last practice run, and send only those that differ.
        Optional base: "number | 'practice'",
        /// JS files of the manifest's skills to run first, each as `<skill>/<path>`.
        Optional include: "readonly string[]",
    }
}

/// An artifact that has been read.
enum Decoded {
    Whole(PolicyInput),
    Changes(Base, ModuleChanges),
}

pub(super) fn runtime(artifact: &Arg<'_>) -> Result<Runtime, Error> {
    let given = artifact.get("runtime");
    let runtime = given.str().ok().and_then(|name| name.parse().ok());
    runtime.ok_or_else(|| given.fault(SchemaCode::Enum, r#""js" | "wasm""#))
}

pub(super) fn policy_source(
    manifest: &Manifest,
    artifact: &Arg<'_>,
) -> Result<PolicySource, Error> {
    match decode(artifact, policy_limits(manifest)?)? {
        Decoded::Whole(input) => PolicySource::of(manifest, input),
        Decoded::Changes(base, changes) => Ok(PolicySource::changing(base, changes)),
    }
}

/// What the build step has made.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct BuiltArtifact {
    ok: True,
    runtime: Runtime,
    /// A script, or a wasm module in base64.
    code: String,
    /// The way back to the author's files. A script that was left as it is has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    source_map: Option<String>,
    /// The SHA-256 of the script or the module.
    artifact_hash: String,
}

/// Builds the game's own artifact on this thread. A fault of the policy is a result, with `ok: false`.
pub fn build_artifact(
    artifact: Value<'_>,
    limits: &PolicyLimits,
    skills: &[Skill],
) -> Result<Tape, Error> {
    let artifact = Arg::from_game("Artifact", Some(artifact));
    let built = decode(&artifact, limits).and_then(|decoded| match decoded {
        Decoded::Whole(input) => build_policy(&input, limits, skills),
        Decoded::Changes(..) => Err(never(&artifact, "base", "only a seat has versions")),
    });
    let built = match built {
        Ok(built) => built,
        Err(error) => return Ok(Serde(ChangeResult::of_failure(error)?).to_tape()),
    };
    let result = BuiltArtifact {
        ok: True,
        runtime: built.runtime(),
        code: code_as_text(built.runtime(), built.code()),
        source_map: built.source_map().map(String::from),
        artifact_hash: artifact_hash(built.code()),
    };
    Ok(Serde(result).to_tape())
}

fn never(artifact: &Arg<'_>, member: &str, reason: &str) -> Error {
    artifact.get(member).fault(
        SchemaCode::UnknownField,
        format_args!("never, since {reason}"),
    )
}

/// Agents are promised this order of the checks.
fn decode(artifact: &Arg<'_>, limits: &PolicyLimits) -> Result<Decoded, Error> {
    artifact.value()?;
    artifact.closed(POLICY_ARTIFACT.members)?;
    let has = |member: &&str| artifact.get(member).raw().is_some();
    let of_modules = ["modules", "base", "entry"].into_iter().find(has);
    let code = artifact.get("code");
    if of_modules.is_none() {
        code.value()?;
    }
    let runtime = runtime(artifact)?;
    if runtime == Runtime::Wasm && has(&"include") {
        return Err(never(artifact, "include", "only JS can include"));
    }
    let include = artifact
        .get("include")
        .optional(|names| names.list(MAX_POLICY_INCLUDES, |name| name.str().map(String::from)))?;
    match of_modules {
        Some(member) if runtime == Runtime::Wasm => {
            return Err(never(artifact, member, "only JS has modules"));
        }
        Some(member) if has(&"code") => {
            return Err(never(artifact, member, "the artifact has code"));
        }
        Some(_) => return modules(artifact, include),
        None => {}
    }
    let text = code.str()?;
    if text.is_empty() {
        return Err(code.fault(
            SchemaCode::Range,
            "string (JS source, or base64 for wasm; not empty)",
        ));
    }
    // The size is checked first, so that nothing too large is copied or decoded.
    Ok(Decoded::Whole(match runtime {
        Runtime::Js => PolicyInput::of_code(
            runtime,
            text.as_bytes(),
            include.unwrap_or_default(),
            limits,
        )?,
        Runtime::Wasm => {
            PolicyInput::admit_bytes(runtime, text.trim_end_matches('=').len() * 3 / 4, limits)?;
            let module = BASE64_STANDARD.decode(text);
            PolicyInput::Wasm(
                module.map_err(|_| {
                    PolicyCode::BadModule.because("the code is not standard base64")
                })?,
            )
        }
    }))
}

fn modules(artifact: &Arg<'_>, include: Option<Vec<String>>) -> Result<Decoded, Error> {
    let base = artifact.get("base").optional(base)?;
    let (modules, entry) = (artifact.get("modules"), artifact.get("entry"));
    if base.is_none() {
        modules.value()?;
        entry.value()?;
    }
    let given = modules.optional(Arg::entries)?.unwrap_or_default();
    // Changes may remove every file, and add as many.
    if given.len() > 2 * MAX_MODULES {
        let reason = format_args!(
            "there are {} modules, and the limit is {MAX_MODULES}",
            given.len()
        );
        return Err(PolicyCode::TooLarge.because(reason).into());
    }
    let file = |(path, text): &(&str, Arg<'_>)| {
        let text = if text.is_null() {
            None
        } else {
            Some(text.str()?.into())
        };
        Ok((path.to_string(), text))
    };
    let changes = ModuleChanges {
        files: given.iter().map(file).collect::<Result<_, Error>>()?,
        entry: entry.optional(Arg::str)?.map(String::from),
        include,
    };
    Ok(match base {
        Some(base) => Decoded::Changes(base, changes),
        None => Decoded::Whole(PolicyInput::Modules(Modules::of(&changes)?)),
    })
}

fn base(given: &Arg<'_>) -> Result<Base, Error> {
    match (given.str(), given.version()) {
        (Ok("practice"), _) => Ok(Base::Practice),
        (_, Ok(version)) => Ok(Base::Version(version)),
        _ => Err(given.fault(SchemaCode::Enum, r#"a version, or "practice""#)),
    }
}
