//! The static rules for a wasm policy. All are checked before anything is compiled.

use wasmparser::ValType::{I32, I64};
use wasmparser::types::{EntityType, TypesRef};
use wasmparser::{BinaryReaderError, Parser, Payload, TypeRef, ValType, Validator, WasmFeatures};

use super::complexity::{self, MAX_POLICY_WORK, ValidModule};
use super::constructors::CONSTRUCTOR_EXPORTS;
use crate::limits::{Detail, PolicyLimits};
use crate::sandbox::engine::FEATURES;
use crate::sandbox::guest::Needs;
use crate::sandbox::output::read_detail;
use crate::sandbox::rewrite::StackFrame;
use crate::sandbox::{PolicyCode, PolicyError};

pub(in crate::sandbox) const PAGE_BYTES: u64 = 65_536;
pub(in crate::sandbox) const MAX_TABLE_ENTRIES: u64 = 65_536;
/// Each memory takes 4 GiB of the game's address space.
const MAX_MEMORIES: u32 = 4;
const DETAIL_SECTION: &str = "playerthree.detail";

/// Refused proposals, by the name that a policy's author would know. Earlier ones imply later ones.
const REFUSED: [(WasmFeatures, &str); 7] = [
    (
        WasmFeatures::EXCEPTIONS.union(WasmFeatures::LEGACY_EXCEPTIONS),
        "exceptions",
    ),
    (WasmFeatures::GC, "GC types"),
    (
        WasmFeatures::FUNCTION_REFERENCES,
        "typed function references",
    ),
    (WasmFeatures::GC_TYPES, "externref"),
    (WasmFeatures::THREADS, "shared memory or atomics (threads)"),
    (WasmFeatures::MEMORY64, "64-bit memory or tables (memory64)"),
    (WasmFeatures::CUSTOM_PAGE_SIZES, "custom page sizes"),
];

/// What the rules found out about a module that keeps them.
pub(super) struct Accepted {
    pub needs: Needs,
    pub detail: Option<Detail>,
    /// By function body.
    pub frames: Vec<Option<StackFrame>>,
}

impl From<BinaryReaderError> for PolicyError {
    fn from(error: BinaryReaderError) -> Self {
        PolicyCode::BadModule.because(error)
    }
}

pub(super) fn check(code: &[u8], limits: &PolicyLimits) -> Result<Accepted, PolicyError> {
    if !Parser::is_core_wasm(code) {
        return Err(PolicyCode::BadModule
            .because("not a core WebAssembly module: it must start with \\0asm, version 1"));
    }
    let mut details = Vec::new();
    for payload in Parser::new(0).parse_all(code) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    if (import.module, import.name) != ("env", "log")
                        || !matches!(import.ty, TypeRef::Func(_))
                    {
                        return Err(import_refused(import.module, import.name));
                    }
                }
            }
            Payload::CustomSection(section) if section.name() == DETAIL_SECTION => {
                details.push(section.data())
            }
            _ => {}
        }
    }
    let ValidModule { types, frames } = complexity::validate(code, MAX_POLICY_WORK)
        .map_err(|refusal| why_invalid(code).unwrap_or(refusal))?;
    let types = types.as_ref();
    check_functions(types)?;
    let needs = check_sizes(types, limits)?;
    let detail = match details[..] {
        [] => None,
        [declared] => Some(read_detail(declared)?),
        _ => {
            return Err(PolicyCode::BadOutput
                .because(format_args!("more than one {DETAIL_SECTION} section")));
        }
    };
    Ok(Accepted {
        needs,
        detail,
        frames,
    })
}

fn import_refused(module: &str, name: &str) -> PolicyError {
    PolicyCode::ImportsNotAllowed.because(format_args!(
        "the only import allowed is the function env.log(i32, i32); found {module}.{name}"
    ))
}

/// The fault of an invalid module, which tells its author more than that it is also too costly.
fn why_invalid(code: &[u8]) -> Option<PolicyError> {
    let error = Validator::new_with_features(FEATURES)
        .validate_all(code)
        .err()?;
    Some(name_feature(code, error))
}

/// Names the refused proposal without which the module is invalid, if that is its only fault.
fn name_feature(code: &[u8], error: BinaryReaderError) -> PolicyError {
    let is_valid = |features| {
        Validator::new_with_features(features)
            .validate_all(code)
            .is_ok()
    };
    let mut features = REFUSED
        .iter()
        .fold(FEATURES, |features, (refused, _)| features | *refused);
    if is_valid(features) {
        for (refused, name) in REFUSED {
            features -= refused;
            if !is_valid(features) {
                return PolicyCode::BadModule.because(format_args!("a policy may not use {name}"));
            }
        }
    }
    error.into()
}

/// Whether `entity` is a function of this type.
pub(in crate::sandbox) fn has_type(
    types: TypesRef<'_>,
    entity: EntityType,
    params: &[ValType],
    results: &[ValType],
) -> bool {
    let EntityType::Func(id) = entity else {
        return false;
    };
    let function = types[id].unwrap_func();
    function.params() == params && function.results() == results
}

fn check_functions(types: TypesRef<'_>) -> Result<(), PolicyError> {
    let has_type = |entity, params: &[_], results: &[_]| has_type(types, entity, params, results);
    for (module, name, entity) in types.core_imports().into_iter().flatten() {
        if !has_type(entity, &[I32, I32], &[]) {
            return Err(import_refused(module, &format!("{name} of another type")));
        }
    }
    let export = |name| {
        types
            .core_exports()?
            .find_map(|(found, entity)| (found == name).then_some(entity))
    };
    let required = [
        (
            matches!(export("memory"), Some(EntityType::Memory(_))),
            "its memory as \"memory\"",
        ),
        (
            export("alloc").is_some_and(|alloc| has_type(alloc, &[I32], &[I32])),
            "alloc(i32) -> i32",
        ),
        (
            export("think").is_some_and(|think| has_type(think, &[I32, I32], &[I64])),
            "think(i32, i32) -> i64",
        ),
        (
            export("init").is_none_or(|init| has_type(init, &[I32, I32], &[])),
            "init as init(i32, i32), or not at all",
        ),
    ];
    if let Some((_, what)) = required.into_iter().find(|(present, _)| !present) {
        return Err(
            PolicyCode::MissingExport.because(format_args!("the module must export {what}"))
        );
    }
    for name in CONSTRUCTOR_EXPORTS {
        if export(name).is_some_and(|constructors| !has_type(constructors, &[], &[])) {
            return Err(PolicyCode::MissingExport.because(format_args!(
                "the module must export {name} as {name}(), or not at all"
            )));
        }
    }
    Ok(())
}

fn check_sizes(types: TypesRef<'_>, limits: &PolicyLimits) -> Result<Needs, PolicyError> {
    if types.memory_count() > MAX_MEMORIES {
        return Err(
            PolicyCode::BadModule.because(format_args!("more than {MAX_MEMORIES} memories"))
        );
    }
    let memories = (0..types.memory_count()).map(|index| types.memory_at(index).maximum);
    let pages = total(
        memories,
        limits.memory_bytes / PAGE_BYTES,
        "memory",
        "pages",
    )?;
    let max_table_entries = total(
        (0..types.table_count()).map(|index| types.table_at(index).maximum),
        MAX_TABLE_ENTRIES,
        "table",
        "entries",
    )?;
    Ok(Needs {
        memories: types.memory_count().into(),
        max_memory_bytes: pages * PAGE_BYTES,
        max_table_entries,
    })
}

fn total(
    maxima: impl Iterator<Item = Option<u64>>,
    limit: u64,
    what: &str,
    unit: &str,
) -> Result<u64, PolicyError> {
    let reason = match maxima.sum() {
        Some(total) if total <= limit => return Ok(total),
        Some(total) => {
            format!("the {what} maxima add up to {total} {unit}, and the limit is {limit}")
        }
        None => format!("every {what} must declare a maximum"),
    };
    Err(PolicyCode::MemoryLimit.because(reason))
}
