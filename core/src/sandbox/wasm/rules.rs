//! The static rules for a wasm policy. All are checked before anything is compiled.

use std::fmt::Display;

use wasmparser::ValType::{I32, I64};
use wasmparser::types::{EntityType, Types, TypesRef};
use wasmparser::{BinaryReaderError, Parser, Payload, TypeRef, ValType, Validator, WasmFeatures};

use super::complexity::{self, MAX_POLICY_WORK, ValidModule};
use super::constructors::CONSTRUCTOR_EXPORTS;
use crate::limits::{Detail, PolicyLimits};
use crate::sandbox::engine::FEATURES;
use crate::sandbox::guest::Needs;
use crate::sandbox::output::read_detail;
use crate::sandbox::rewrite::StackFrame;
use crate::sandbox::{PolicyCode, PolicyError};

pub(crate) const PAGE_BYTES: u64 = 65_536;
pub(crate) const MAX_TABLE_ENTRIES: u64 = 65_536;
/// Each memory takes 4 GiB of the game's address space.
const MAX_MEMORIES: u32 = 4;
pub(crate) const DETAIL_SECTION: &str = "playerthree.detail";
/// A function that takes an `i64`. The build step adds it with its stand-ins, and it is called before any other.
pub(crate) const SEED_EXPORT: &str = "playerthree.seed";
const ONLY_LOG: &str = "the only import allowed is the function env.log(i32, i32)";
const LISTED_IMPORTS: usize = 8;

/// Refused proposals, by the name that a policy's author would know. The first four each imply those after them
/// among the four.
const REFUSED: [(WasmFeatures, &str); 7] = [
    (
        WasmFeatures::EXCEPTIONS.union(WasmFeatures::LEGACY_EXCEPTIONS),
        "exceptions, whose heap can be neither capped nor saved (compile with -fno-exceptions)",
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

/// How many of [`REFUSED`] imply each other.
const REFERENCE_PROPOSALS: usize = 4;

/// All that is wrong with a module, so that its author need not find out one fault at a time.
#[derive(Default)]
struct Faults(Vec<PolicyError>);

impl Faults {
    fn add(&mut self, code: PolicyCode, reason: impl Display) {
        self.0.push(code.because(reason));
    }

    fn note<T>(&mut self, checked: Result<T, PolicyError>) -> Option<T> {
        checked.map_err(|fault| self.0.push(fault)).ok()
    }

    /// One error for all of them, with the code of the first.
    fn into_error(self) -> Option<PolicyError> {
        let reasons: Vec<&str> = self.0.iter().map(|fault| fault.message.as_str()).collect();
        Some(self.0.first()?.code.because(reasons.join("; ")))
    }
}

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
    let mut foreign_imports = Vec::new();
    for payload in Parser::new(0).parse_all(code) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    if (import.module, import.name) != ("env", "log")
                        || !matches!(import.ty, TypeRef::Func(_))
                    {
                        foreign_imports.push((import.module, import.name));
                    }
                }
            }
            Payload::CustomSection(section) if section.name() == DETAIL_SECTION => {
                details.push(section.data())
            }
            _ => {}
        }
    }
    let mut faults = Faults::default();
    if !foreign_imports.is_empty() {
        faults.add(
            PolicyCode::ImportsNotAllowed,
            imports_refused(&foreign_imports),
        );
    }
    let (types, frames) = match complexity::validate(code, MAX_POLICY_WORK) {
        Ok(ValidModule { types, frames }) => (Some(types), Some(frames)),
        Err(refusal) => (explain_refusal(code, refusal, &mut faults), None),
    };
    let needs = types.and_then(|types| {
        check_functions(types.as_ref(), &mut faults);
        check_sizes(types.as_ref(), limits, &mut faults)
    });
    let detail =
        faults.note(match details[..] {
            [] => Ok(None),
            [declared] => read_detail(declared).map(Some),
            _ => Err(PolicyCode::BadOutput
                .because(format_args!("more than one {DETAIL_SECTION} section"))),
        });
    match (faults.into_error(), needs, detail, frames) {
        (None, Some(needs), Some(detail), Some(frames)) => Ok(Accepted {
            needs,
            detail,
            frames,
        }),
        (error, ..) => Err(error.expect("each check that gives nothing adds a fault")),
    }
}

fn imports_refused(imports: &[(&str, &str)]) -> String {
    let listed = imports.iter().take(LISTED_IMPORTS);
    let mut found: Vec<String> = listed
        .map(|(module, name)| format!("{module:.40}.{name:.40}"))
        .collect();
    if imports.len() > LISTED_IMPORTS {
        found.push(format!("{} more", imports.len() - LISTED_IMPORTS));
    }
    let is_built_away = |(module, name): &(&str, &str)| {
        *module == "wasi_snapshot_preview1" || (*module, *name) == ("env", "abort")
    };
    let advice = if imports.iter().any(is_built_away) {
        " (a deploy, `playerthree build` and buildPolicy link stand-ins for WASI and AssemblyScript)"
    } else {
        ""
    };
    format!("{ONLY_LOG}; found {}{advice}", found.join(", "))
}

/// Adds why a module was refused: it is invalid, uses refused proposals, or is too costly. Gives its types, unless
/// it is invalid.
fn explain_refusal(code: &[u8], refusal: PolicyError, faults: &mut Faults) -> Option<Types> {
    let validate = |features| Validator::new_with_features(features).validate_all(code);
    let invalid = match validate(FEATURES) {
        Ok(types) => {
            faults.add(refusal.code, refusal.message);
            return Some(types);
        }
        Err(invalid) => invalid,
    };
    let mut features = REFUSED
        .iter()
        .fold(FEATURES, |features, (refused, _)| features | *refused);
    let Ok(types) = validate(features) else {
        faults.add(PolicyCode::BadModule, invalid);
        return None;
    };
    let mut is_implied = false;
    for (position, (refused, name)) in REFUSED.into_iter().enumerate() {
        if is_implied && position < REFERENCE_PROPOSALS {
            continue;
        }
        if validate(features - refused).is_ok() {
            features -= refused;
        } else {
            faults.add(
                PolicyCode::BadModule,
                format_args!("a policy may not use {name}"),
            );
            is_implied = true;
        }
    }
    Some(types)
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

fn check_functions(types: TypesRef<'_>, faults: &mut Faults) {
    let has_type = |entity, params: &[_], results: &[_]| has_type(types, entity, params, results);
    let is_odd_log = |(module, name, entity)| {
        (module, name) == ("env", "log")
            && matches!(entity, EntityType::Func(_))
            && !has_type(entity, &[I32, I32], &[])
    };
    if types.core_imports().into_iter().flatten().any(is_odd_log) {
        faults.add(
            PolicyCode::ImportsNotAllowed,
            format_args!("{ONLY_LOG}; found env.log of another type"),
        );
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
    for (_, what) in required.into_iter().filter(|(present, _)| !present) {
        faults.add(
            PolicyCode::MissingExport,
            format_args!("the module must export {what}"),
        );
    }
    for name in CONSTRUCTOR_EXPORTS {
        if export(name).is_some_and(|constructors| !has_type(constructors, &[], &[])) {
            let reason = format_args!("the module must export {name} as {name}(), or not at all");
            faults.add(PolicyCode::MissingExport, reason);
        }
    }
}

fn check_sizes(types: TypesRef<'_>, limits: &PolicyLimits, faults: &mut Faults) -> Option<Needs> {
    if types.memory_count() > MAX_MEMORIES {
        faults.add(
            PolicyCode::BadModule,
            format_args!("more than {MAX_MEMORIES} memories"),
        );
    }
    let memories = (0..types.memory_count()).map(|index| types.memory_at(index).maximum);
    let pages = faults.note(total(
        memories,
        limits.memory_bytes / PAGE_BYTES,
        "memory",
        "pages",
    ));
    let tables = (0..types.table_count()).map(|index| types.table_at(index).maximum);
    let entries = faults.note(total(tables, MAX_TABLE_ENTRIES, "table", "entries"));
    Some(Needs {
        memories: types.memory_count().into(),
        max_memory_bytes: pages? * PAGE_BYTES,
        max_table_entries: entries?,
    })
}

fn total(
    mut maxima: impl Iterator<Item = Option<u64>>,
    limit: u64,
    what: &str,
    unit: &str,
) -> Result<u64, PolicyError> {
    let reason = match maxima.try_fold(0, |sum, maximum| Some(maximum?.saturating_add(sum))) {
        Some(total) if total <= limit => return Ok(total),
        Some(total) => {
            format!("the {what} maxima add up to {total} {unit}, and the limit is {limit}")
        }
        None => format!(
            "every {what} must declare a maximum, which a deploy, `playerthree build` and buildPolicy add"
        ),
    };
    Err(PolicyCode::MemoryLimit.because(reason))
}
