//! A policy as its author has it, and the build step on its own.

use std::ffi::c_char;

use p3::building::{BuiltCode, ModuleChanges, Modules, PolicyInput, build_policy};
use p3::host::policy_limits;
use p3::limits::PolicyLimits;

use super::policy::{p3_limits, p3_runtime, runtime};
use crate::abi::boundary::{Result, c_text, c_texts, create, free, items, optional_c_text, p3_str};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::sized::{SizedStruct, read_sized};
use crate::game::manifest::p3_manifest;

/// One file of a JS policy.
#[repr(C)]
pub struct p3_module {
    /// Such as "src/main.ts". It ends in .js, .ts or .json.
    pub path: *const c_char,
    /// UTF-8.
    pub text: p3_str,
}

/// A policy to build or to deploy.
#[repr(C)]
pub struct p3_artifact {
    /// sizeof(p3_artifact).
    pub struct_size: u32,
    /// Required.
    pub runtime: p3_runtime,
    /// One JS or TypeScript file, or a wasm module. Leave it empty if there are `modules`.
    pub code: p3_str,
    /// JS files of the manifest's skills to run first, each as "<skill>/<path>".
    pub include: *const *const c_char,
    /// The number of `include`.
    pub include_count: usize,
    /// The files of a JS policy that has several.
    pub modules: *const p3_module,
    /// The number of `modules`, at most 64.
    pub module_count: usize,
    /// The path of the module that exports `think`; NULL without `modules`.
    pub entry: *const c_char,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag, pointer or optional
// callback.
unsafe impl SizedStruct for p3_artifact {}

/// Copies an artifact.
///
/// # Safety
/// `artifact` is NULL or has as many bytes as its `struct_size` says, and what it points to is valid.
pub(crate) unsafe fn read_input(
    artifact: *const p3_artifact,
    limits: &PolicyLimits,
) -> Result<PolicyInput> {
    // SAFETY: `artifact` is NULL or has as many bytes as its `struct_size` says.
    let artifact = unsafe { read_sized(artifact, "artifact") }?;
    // SAFETY: the caller promises `include_count` strings at `include`.
    let include = unsafe { c_texts(artifact.include, artifact.include_count, "include") }?;
    let runtime = runtime(artifact.runtime)?;
    // SAFETY: the caller lends the bytes of `code`, `module_count` modules and `entry` for this call.
    let (code, modules, entry) = unsafe {
        (
            artifact.code.bytes("code")?,
            items(artifact.modules, artifact.module_count, "modules")?,
            optional_c_text(artifact.entry, "entry")?,
        )
    };
    if modules.is_empty() && entry.is_none() {
        return Ok(PolicyInput::of_code(runtime, code, include, limits)?);
    } else if artifact.runtime != super::policy::P3_JS || !code.is_empty() {
        return Err(p3_error::invalid(
            "an artifact with modules must have the runtime P3_JS, and no code",
        ));
    }
    let file = |module: &p3_module| {
        // SAFETY: the caller lends each module's path and text for this call.
        let (path, text) = unsafe { (c_text(module.path, "path")?, module.text.text("text")?) };
        Ok((path.into(), Some(text.into())))
    };
    Ok(PolicyInput::Modules(Modules::of(&ModuleChanges {
        files: modules.iter().map(file).collect::<Result<_>>()?,
        entry: entry.map(String::from),
        include: Some(include),
    })?))
}

/// An artifact of the Policy ABI, as the build step has made it.
pub struct p3_built(BuiltCode);

/// Builds on this thread, as a deploy does: JS and TypeScript become one script, and a stock wasm module gets
/// maxima and stand-ins for its imports. `manifest` may be NULL, and gives the skills' files. `limits` may be
/// NULL for the manifest's, or else p3_default_limits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_build(
    artifact: *const p3_artifact,
    manifest: Option<&p3_manifest>,
    limits: Option<&p3_limits>,
    out: *mut *mut p3_built,
    err: *mut *mut p3_error,
) -> p3_status {
    let build = || {
        let limits = match (limits, manifest) {
            (Some(limits), _) => PolicyLimits::from(limits),
            (None, Some(manifest)) => policy_limits(&manifest.0)?.clone(),
            (None, None) => PolicyLimits::default(),
        };
        limits.check().map_err(p3_error::invalid)?;
        // SAFETY: the caller lends `artifact` and what it points to for this call.
        let input = unsafe { read_input(artifact, &limits) }?;
        let skills = manifest.map_or(&[][..], |manifest| &manifest.0.skills);
        Ok(p3_built(build_policy(&input, &limits, skills)?))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, build) }
}

/// The script or the module, for p3_policy_desc. It lives as long as `built`.
#[unsafe(no_mangle)]
pub extern "C" fn p3_built_code(built: Option<&p3_built>) -> p3_str {
    built.map_or(&[][..], |built| built.0.code()).into()
}

/// The way back to the author's files, for p3_policy_desc. It is empty if there is none, and lives as long as `built`.
#[unsafe(no_mangle)]
pub extern "C" fn p3_built_source_map(built: Option<&p3_built>) -> p3_str {
    built
        .and_then(|built| built.0.source_map())
        .unwrap_or_default()
        .into()
}

/// Frees what p3_policy_build gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_built_free(built: *mut p3_built) {
    // SAFETY: `built` is NULL or a live handle, which the caller gives up.
    unsafe { free(built) }
}
