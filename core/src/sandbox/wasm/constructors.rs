//! Finds the export through which a module expects the host to run its constructors.
//!
//! A WASI reactor exports `_initialize`, which calls `__wasm_call_ctors`. A module that is linked without
//! a C library may export only the latter. If it exports neither, the linker has added the calls itself.

use std::collections::{HashMap, HashSet};

use wasmparser::{ExternalKind, FunctionBody, Operator, Parser, Payload, Result};

/// If a module has both, only `_initialize` is called, because that calls the other.
pub(super) const CONSTRUCTOR_EXPORTS: [&str; 2] = ["_initialize", "__wasm_call_ctors"];
const POLICY_EXPORTS: [&str; 3] = ["alloc", "init", "think"];

/// The export to call, if any. A module whose own code calls one of them gets no call from the host,
/// since constructors must not run twice. `module` must be valid, and import only functions.
pub(super) fn export_to_call(module: &[u8]) -> Result<Option<&'static str>> {
    let functions = Functions::read(module)?;
    let Some(name) = CONSTRUCTOR_EXPORTS
        .into_iter()
        .find(|name| functions.exports.contains_key(name))
    else {
        return Ok(None);
    };
    let reached = functions.reached_from(
        functions
            .exported_as(&POLICY_EXPORTS)
            .chain(functions.start)
            .collect(),
    )?;
    let runs_them_itself = functions
        .exported_as(&CONSTRUCTOR_EXPORTS)
        .any(|function| reached.contains(&function));
    Ok((!runs_them_itself).then_some(name))
}

/// A module's functions. The imported ones have the first indices, and no bodies.
#[derive(Default)]
struct Functions<'a> {
    imported: u32,
    bodies: Vec<FunctionBody<'a>>,
    exports: HashMap<&'a str, u32>,
    start: Option<u32>,
}

impl<'a> Functions<'a> {
    fn read(module: &'a [u8]) -> Result<Self> {
        let mut functions = Self::default();
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::ImportSection(imports) => {
                    functions.imported += imports.into_imports().count() as u32
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        if export.kind == ExternalKind::Func {
                            functions.exports.insert(export.name, export.index);
                        }
                    }
                }
                Payload::StartSection { func, .. } => functions.start = Some(func),
                Payload::CodeSectionEntry(body) => functions.bodies.push(body),
                _ => {}
            }
        }
        Ok(functions)
    }

    fn exported_as(&self, names: &[&str]) -> impl Iterator<Item = u32> {
        names
            .iter()
            .filter_map(|name| self.exports.get(name).copied())
    }

    /// The functions in `pending`, and all that they lead to by direct calls.
    fn reached_from(&self, mut pending: Vec<u32>) -> Result<HashSet<u32>> {
        let mut reached = HashSet::new();
        while let Some(function) = pending.pop() {
            if !reached.insert(function) || function < self.imported {
                continue;
            }
            for operator in
                self.bodies[(function - self.imported) as usize].get_operators_reader()?
            {
                if let Operator::Call { function_index } | Operator::ReturnCall { function_index } =
                    operator?
                {
                    pending.push(function_index);
                }
            }
        }
        Ok(reached)
    }
}
