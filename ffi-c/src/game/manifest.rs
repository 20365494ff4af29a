//! A game's manifest, and what can be asked of it.

use std::ffi::c_char;
use std::sync::Arc;

use p3::data::Tape;
use p3::manifest::{Manifest, compose_policy};

use crate::abi::boundary::{
    c_text, c_texts, create, free, output, p3_str, required, status, value_or_default,
};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::value::{p3_doc, p3_value};
use crate::game::schema::p3_schema;
use crate::sandbox::policy::p3_limits;

/// A checked manifest.
pub struct p3_manifest(pub(crate) Arc<Manifest>);

/// One of the manifest's lists of names. The match calls refer to names by position in these.
pub type p3_names = i32;
/// The teams.
pub const P3_TEAMS: p3_names = 1;
/// The roles.
pub const P3_ROLES: p3_names = 2;
/// The built-in bots' levels, weakest first.
pub const P3_OPPONENTS: p3_names = 3;
/// The observation's sections; none without observationScope.
pub const P3_SECTIONS: p3_names = 4;

fn names(manifest: Option<&p3_manifest>, list: p3_names) -> Option<&p3::manifest::Names> {
    let manifest = &manifest?.0;
    match list {
        P3_TEAMS => Some(&manifest.teams),
        P3_ROLES => Some(&manifest.roles),
        P3_OPPONENTS => Some(&manifest.opponents),
        P3_SECTIONS => Some(manifest.observation_sections()),
        _ => None,
    }
}

/// Reads and checks a manifest. A failure lists every fault, each with its path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_manifest_parse(
    json: p3_str,
    out: *mut *mut p3_manifest,
    err: *mut *mut p3_error,
) -> p3_status {
    let parse = || {
        // SAFETY: the caller lends the bytes of `json` for this call.
        let json = unsafe { json.text("the manifest") }?;
        Ok(p3_manifest(Arc::new(Manifest::parse(json)?)))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, parse) }
}

/// As p3_manifest_parse, for a manifest that declares `signals` and leaves out what is generated from
/// them: the intents `signal` and `signal_update`, and the member `signals` of the observation and view.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_manifest_parse_adding_signals(
    json: p3_str,
    out: *mut *mut p3_manifest,
    err: *mut *mut p3_error,
) -> p3_status {
    let parse = || {
        // SAFETY: the caller lends the bytes of `json` for this call.
        let json = unsafe { json.text("the manifest") }?;
        Ok(p3_manifest(Arc::new(Manifest::parse_adding_signals(json)?)))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, parse) }
}

/// The number of names in a list.
#[unsafe(no_mangle)]
pub extern "C" fn p3_manifest_count(manifest: Option<&p3_manifest>, list: p3_names) -> u32 {
    value_or_default(|| Some(names(manifest, list)?.len() as u32))
}

/// The name at `index` of a list; empty if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn p3_manifest_name(
    manifest: Option<&p3_manifest>,
    list: p3_names,
    index: u32,
) -> p3_str {
    value_or_default(|| {
        let name = names(manifest, list)?.get_index(index as usize)?;
        Some(name.as_str().into())
    })
}

/// The position of `name` in a list; -1 if it is not there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_manifest_index(
    manifest: Option<&p3_manifest>,
    list: p3_names,
    name: *const c_char,
) -> i32 {
    let index: Option<usize> = value_or_default(|| {
        // SAFETY: `name` is NULL or ends in a NUL, and is lent for this call.
        let name = unsafe { c_text(name, "name") }.ok()?;
        Some(names(manifest, list)?.get_index_of(name))
    });
    index.map_or(-1, |index| index as i32)
}

/// Ticks per second of game time. It is 1 with control.turns, where it sets no pace.
#[unsafe(no_mangle)]
pub extern "C" fn p3_manifest_tick_rate(manifest: Option<&p3_manifest>) -> f64 {
    value_or_default(|| Some(manifest?.0.tick_rate))
}

/// Gives control.policy with its defaults, for p3_policy_load.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_manifest_limits(
    manifest: Option<&p3_manifest>,
    out: *mut p3_limits,
    err: *mut *mut p3_error,
) -> p3_status {
    let limits = || {
        let manifest = &required(manifest, "manifest")?.0;
        Ok(p3::host::policy_limits(manifest)?.into())
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { status(err, || output(out, limits)) }
}

/// Gives the schema of a member, such as "observation" or "matchOptions". For "intents" it is the
/// union of all intents, tagged by `kind`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_manifest_schema(
    manifest: Option<&p3_manifest>,
    member: *const c_char,
    out: *mut *mut p3_schema,
    err: *mut *mut p3_error,
) -> p3_status {
    let find = || {
        let manifest = &required(manifest, "manifest")?.0;
        // SAFETY: `member` is NULL or ends in a NUL, and is lent for this call.
        let member = unsafe { c_text(member, "member") }?;
        match manifest.schema_of(member) {
            Some(schema) => Ok(p3_schema(schema.clone())),
            None => Err(p3_error::invalid(format_args!(
                "the manifest has no schema {member:?}"
            ))),
        }
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, find) }
}

/// Gives the names of the sections that `role` sees in full: its defaults and `request`, which is
/// absent, "all" or an array of section names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_manifest_resolve_detail(
    manifest: Option<&p3_manifest>,
    role: u32,
    request: p3_value,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let resolve = || {
        let manifest = &required(manifest, "manifest")?.0;
        // SAFETY: `request` is absent or a view of a document that the caller keeps alive.
        let request = unsafe { request.view() };
        match manifest.detail_names(role as usize, request) {
            Some(sections) => Ok(p3_doc(Tape::of(&sections))),
            None => Err(p3_error::invalid(
                "detail needs a declared role, and \"all\" or distinct declared sections",
            )),
        }
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, resolve) }
}

/// Gives, as a string, the source that a deploy of `code` with these "<skill>/<path>" files runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_compose_policy(
    manifest: Option<&p3_manifest>,
    code: p3_str,
    include: *const *const c_char,
    include_count: usize,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let compose = || {
        let manifest = &required(manifest, "manifest")?.0;
        // SAFETY: the caller lends `include_count` strings for this call.
        let include = unsafe { c_texts(include, include_count, "include") }?;
        // SAFETY: the caller lends the bytes of `code` for this call.
        let code = unsafe { code.text("code") }?;
        let composed =
            compose_policy(&manifest.skills, code, &include).map_err(p3_error::invalid)?;
        Ok(p3_doc(Tape::try_of(&composed.source)?))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, compose) }
}

/// Frees a manifest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_manifest_free(manifest: *mut p3_manifest) {
    // SAFETY: `manifest` is NULL or a live handle, which the caller gives up.
    unsafe { free(manifest) }
}
