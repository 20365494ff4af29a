//! The static rules for a JS engine that is not this library's own. All are checked before it is compiled.

use wasmparser::ValType::{F64, I32, I64};
use wasmparser::types::{EntityType, TypesRef};
use wasmparser::{Parser, ValType};

use crate::sandbox::engine::JS_ENGINE_BYTES;
use crate::sandbox::wasm::{MAX_TABLE_ENTRIES, PAGE_BYTES, has_type, validate};
use crate::sandbox::{PolicyCode, PolicyError};

// Saves hold engines that these limits have admitted, so they may rise but never fall.
const MAX_MODULE_BYTES: usize = 4 << 20;
/// The other limits on the compiler's work are the same as for a wasm policy.
const MAX_WORK: u64 = 6_000_000;

/// A function's name, parameters and results.
type Signature = (&'static str, &'static [ValType], &'static [ValType]);

const IMPORTS: [Signature; 3] = [
    ("__rquickjs_host_now_us", &[], &[F64]),
    ("log_line", &[I32, I32], &[]),
    ("out_of_memory", &[], &[]),
];
/// A resumed policy has been started already, so the host calls only these.
const EXPORTS: [Signature; 2] = [("reserve", &[I32], &[I32]), ("think", &[I32], &[I64])];

pub(super) fn require(holds: bool, otherwise: impl std::fmt::Display) -> Result<(), PolicyError> {
    if holds {
        Ok(())
    } else {
        Err(PolicyCode::BadModule.because(otherwise))
    }
}

/// Gives the most entries that the engine's tables can come to hold.
pub(super) fn check(module: &[u8]) -> Result<u64, PolicyError> {
    require(
        module.len() <= MAX_MODULE_BYTES,
        format_args!("it is larger than {} MiB", MAX_MODULE_BYTES >> 20),
    )?;
    require(
        Parser::is_core_wasm(module),
        "it is not a core WebAssembly module",
    )?;
    let types = validate(module, MAX_WORK)?.types;
    check_imports_and_exports(types.as_ref())?;
    check_sizes(types.as_ref())
}

fn check_imports_and_exports(types: TypesRef<'_>) -> Result<(), PolicyError> {
    let mut imports = 0;
    for (module, name, entity) in types.core_imports().into_iter().flatten() {
        let is_offered = IMPORTS.iter().any(|&(offered, params, results)| {
            (module, name) == ("env", offered) && has_type(types, entity, params, results)
        });
        require(
            is_offered,
            format_args!("it imports {module:.40}.{name:.40}, which the host does not offer"),
        )?;
        imports += 1;
    }
    require(imports <= IMPORTS.len(), "it imports a function twice")?;
    let export = |name| {
        types
            .core_exports()?
            .find_map(|(found, entity)| (found == name).then_some(entity))
    };
    for (name, params, results) in EXPORTS {
        require(
            export(name).is_some_and(|entity| has_type(types, entity, params, results)),
            format_args!("it does not export {name} with the type that the host calls"),
        )?;
    }
    require(
        types.memory_count() == 1 && matches!(export("memory"), Some(EntityType::Memory(_))),
        "it must have one memory, and export it",
    )
}

fn check_sizes(types: TypesRef<'_>) -> Result<u64, PolicyError> {
    require(
        types.memory_at(0).initial <= JS_ENGINE_BYTES / PAGE_BYTES,
        format_args!("its memory starts with more than {JS_ENGINE_BYTES} bytes"),
    )?;
    let entries: Option<u64> = (0..types.table_count())
        .map(|index| types.table_at(index).maximum)
        .sum();
    entries
        .filter(|entries| *entries <= MAX_TABLE_ENTRIES)
        .ok_or_else(|| {
            PolicyCode::BadModule.because(format_args!(
                "its tables may grow to more than {MAX_TABLE_ENTRIES} entries"
            ))
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::engine::JS_ENGINE;

    /// Otherwise a later release would refuse the saves of this one.
    #[test]
    fn this_librarys_own_engine_keeps_the_rules() {
        check(JS_ENGINE).unwrap();
    }
}
