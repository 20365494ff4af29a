//! The static rules for a module that the engine has made. All are checked before it is compiled.
//!
//! Such a module has no state and no instruction that runs for long, so it needs no rewriting.

use wasmparser::ValType::{I32, I64};
use wasmparser::{FunctionBody, Import, Operator, Parser, Payload, TypeRef};
use wasmtime::{ExternType, Module};

use crate::sandbox::js::rules::require;
use crate::sandbox::rewrite::STACK_POINTER;
use crate::sandbox::wasm::{has_type, validate};
use crate::sandbox::{PolicyCode, PolicyError};

/// The one export that the engine calls.
pub(super) const ENTRY_POINT: &str = "run";
/// It is more than a wasm policy has, since no load waits for this code.
const MAX_WORK: u64 = 8_000_000;
const MAX_IMPORTS: u32 = 1_000;
/// Wasmtime acts on some other custom sections.
const CUSTOM_SECTIONS: [&str; 2] = ["name", "metadata.code.branch_hint"];

pub(super) fn check(module: &[u8]) -> Result<(), PolicyError> {
    require(
        Parser::is_core_wasm(module),
        "it is not a core WebAssembly module",
    )?;
    let types = validate(module, MAX_WORK)?.types;
    let types = types.as_ref();
    for payload in Parser::new(0).parse_all(module) {
        check_section(payload?)?;
    }
    require(types.memory_count() <= 1, "it imports the memory twice")?;
    let mut exports = types.core_exports().into_iter().flatten();
    require(
        exports.any(|(name, entity)| {
            name == ENTRY_POINT && has_type(types, entity, &[I32, I32], &[I64])
        }),
        format_args!("it does not export {ENTRY_POINT}(i32, i32) -> i64"),
    )
}

fn check_section(payload: Payload<'_>) -> Result<(), PolicyError> {
    match payload {
        Payload::Version { .. }
        | Payload::TypeSection(_)
        | Payload::FunctionSection(_)
        | Payload::ExportSection(_)
        | Payload::CodeSectionStart { .. }
        | Payload::End(_) => Ok(()),
        Payload::CustomSection(section) if CUSTOM_SECTIONS.contains(&section.name()) => Ok(()),
        Payload::ImportSection(imports) => {
            for (position, import) in (0..).zip(imports.into_imports()) {
                require(position < MAX_IMPORTS, "it has too many imports")?;
                check_import(&import?)?;
            }
            Ok(())
        }
        Payload::CodeSectionEntry(body) => check_instructions(&body),
        _ => {
            Err(PolicyCode::BadModule.because("it defines more than types, functions and exports"))
        }
    }
}

fn check_import(import: &Import<'_>) -> Result<(), PolicyError> {
    let Import { module, name, ty } = *import;
    let is_allowed = match ty {
        TypeRef::Func(_) => true,
        TypeRef::Memory(_) => name == "memory",
        TypeRef::Global(_) => name == STACK_POINTER,
        _ => false,
    };
    require(
        module == "engine" && is_allowed,
        format_args!("it may not import {module:.40}.{name:.40}"),
    )
}

/// Without tables and segments, the instructions that name one are invalid already.
fn check_instructions(body: &FunctionBody<'_>) -> Result<(), PolicyError> {
    use Operator::{MemoryCopy, MemoryFill, MemoryGrow, RefFunc};
    for operator in body.get_operators_reader()? {
        let is_refused = matches!(
            operator?,
            MemoryCopy { .. } | MemoryFill { .. } | MemoryGrow { .. } | RefFunc { .. }
        );
        require(
            !is_refused,
            "it uses memory.copy, memory.fill, memory.grow or ref.func",
        )?;
    }
    Ok(())
}

/// After this check, linking `module` to an instance of `engine` can fail only for the host's reasons.
pub(super) fn check_fits(module: &Module, engine: &Module) -> Result<(), PolicyError> {
    for import in module.imports() {
        let fits = match (import.ty(), engine.get_export(import.name())) {
            (ExternType::Func(wanted), Some(ExternType::Func(found))) => found.matches(&wanted),
            (ExternType::Memory(wanted), Some(ExternType::Memory(found))) => {
                wanted.minimum() <= found.minimum() && wanted.maximum().is_none()
            }
            (ExternType::Global(wanted), Some(ExternType::Global(found))) => {
                wanted.mutability() == found.mutability()
                    && wanted.content().is_i32()
                    && found.content().is_i32()
            }
            _ => false,
        };
        require(
            fits,
            format_args!("the engine exports no such {:.40}", import.name()),
        )?;
    }
    Ok(())
}
