//! JS engines that this library does not have.

use std::sync::Arc;

use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, Module, RawSection, ValType,
};
use wasmparser::{ExternalKind, Parser, Payload};

use crate::sandbox::engine::JS_ENGINE;
use crate::sandbox::guest::isolated;
use crate::sandbox::js::{EngineCode, Interface, JsEngine};
use crate::sandbox::{Artifact, Instance, LoadOptions};

/// Our engine, with a `think` that also logs its reply. The two have the same layout of state, so only
/// their ids can keep a snapshot of one out of the other.
pub fn echoing() -> Vec<u8> {
    let sections = || Parser::new(0).parse_all(JS_ENGINE).map(Result::unwrap);
    let mut module = Module::new();
    let (mut imports, mut types, mut think) = (Vec::new(), Vec::new(), 0);
    for section in sections() {
        match section {
            Payload::ImportSection(all) => {
                imports.extend(all.into_imports().map(|import| import.unwrap().name));
            }
            Payload::FunctionSection(all) => types.extend(all.into_iter().map(Result::unwrap)),
            Payload::ExportSection(all) => {
                let mut all = all.into_iter().map(Result::unwrap);
                think = all.find(|export| export.name == "think").unwrap().index;
            }
            _ => {}
        }
    }
    for section in sections() {
        match section {
            Payload::FunctionSection(_) => {
                let mut functions = FunctionSection::new();
                for ty in types.iter().chain([&types[think as usize - imports.len()]]) {
                    functions.function(*ty);
                }
                module.section(&functions);
            }
            Payload::ExportSection(all) => {
                let mut exports = ExportSection::new();
                for export in all.into_iter().map(Result::unwrap) {
                    let added = (imports.len() + types.len()) as u32;
                    match (export.name, export.kind) {
                        ("think", _) => exports.export("think", ExportKind::Func, added),
                        (name, ExternalKind::Func) => {
                            exports.export(name, ExportKind::Func, export.index)
                        }
                        (name, ExternalKind::Memory) => {
                            exports.export(name, ExportKind::Memory, export.index)
                        }
                        _ => continue,
                    };
                }
                module.section(&exports);
            }
            Payload::CodeSectionStart { .. } => {
                let mut code = CodeSection::new();
                for section in sections() {
                    if let Payload::CodeSectionEntry(body) = section {
                        code.raw(body.as_bytes());
                    }
                }
                let log_line = imports.iter().position(|name| *name == "log_line");
                module.section(code.function(&logs_reply_of(think, log_line.unwrap() as u32)));
            }
            other => {
                if let Some((id, range)) = other.as_section() {
                    let data = &JS_ENGINE[range];
                    module.section(&RawSection { id, data });
                }
            }
        }
    }
    module.finish()
}

fn logs_reply_of(think: u32, log_line: u32) -> Function {
    let mut function = Function::new([(1, ValType::I64)]);
    let mut code = function.instructions();
    code.local_get(0).call(think).local_tee(1).i32_wrap_i64();
    code.local_get(1).i64_const(32).i64_shr_u().i32_wrap_i64();
    code.i32_const(0xff_ffff).i32_and().call(log_line);
    code.local_get(1).end();
    function
}

/// An engine that runs no JS. `think` is the body of that export, and the text `[7]` is at address 0.
pub fn small(fields: &str, think: &str) -> Vec<u8> {
    wat::parse_str(format!(
        r#"(module {fields} (memory (export "memory") 17) (data (i32.const 0) "[7]")
          (func (export "reserve") (param i32) (result i32) (i32.const 64))
          (func (export "start") (param i32 i32 i64 i32 i32 i32) (result i64) (i64.const 0))
          (func (export "init") (param i32) (result i64) (i64.const 0))
          (func $think (export "think") (param i32) (result i64) {think}))"#
    ))
    .unwrap()
}

/// The reply of a [`small`] engine that gives `[7]`.
pub const SEVEN: &str = "(i64.const 0x300000000)";

pub fn compiled(module: &[u8], counts_fuel: bool) -> Arc<JsEngine> {
    let code = EngineCode::new(Interface::OWN, module);
    isolated(|| JsEngine::of(&code, counts_fuel))
        .unwrap()
        .unwrap()
}

/// A fresh instance, as a release whose engine is `module` would load it.
pub fn load_on(module: &[u8], artifact: &Artifact) -> Instance {
    let limits = artifact.limits().clone();
    let engine = compiled(module, limits.fuel.is_some());
    let variant = artifact.variant(Some(engine), limits);
    variant.load(&LoadOptions::default()).unwrap()
}
