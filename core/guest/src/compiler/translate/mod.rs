//! Turns a plan into a wasm module. This runs in a throwaway instance, whose built-ins and runtime have the
//! addresses that they have in every other.

mod arithmetic;
mod callees;
mod calls;
mod code;
mod comparisons;
mod elements;
mod emitter;
mod flow;
mod frame;
mod function;
mod guards;
mod helper;
mod inlined;
mod iteration;
mod locals;
mod parts;
mod pass;
mod properties;
mod references;
mod state;
mod values;
mod variables;

use alloc::vec::Vec;

use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    BlockType, BranchHints, CodeSection, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, GlobalType, ImportSection, MemoryType, Module, TypeSection,
};

use super::plan::Plan;
use callees::Callees;
use function::{Indices, Translated};
use helper::FIRST_OWN_FUNCTION;

/// The host refuses a module with more than 8,000,000 units of work, of which ours are only an estimate.
const MAX_WORK: usize = 5_000_000;
/// With fuel, the time that code has to get ready follows the size of its plan. So its work must too.
const BASE_WORK: usize = 800_000;
const WORK_PER_PLAN_BYTE: usize = 120;
// Each import has the type with its own index, and these two follow.
const FUNCTION_TYPE: u32 = FIRST_OWN_FUNCTION;
const DISPATCHER_TYPE: u32 = FIRST_OWN_FUNCTION + 1;

fn types_and_imports() -> (TypeSection, ImportSection) {
    let (mut types, mut imports) = (TypeSection::new(), ImportSection::new());
    let memory = MemoryType {
        minimum: 0,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    imports.import("engine", "memory", memory);
    imports.import(
        "engine",
        "__stack_pointer",
        GlobalType {
            val_type: I32,
            mutable: true,
            shared: false,
        },
    );
    for (index, (name, parameters, results)) in (0..).zip(helper::imports()) {
        types
            .ty()
            .function(parameters.iter().copied(), results.iter().copied());
        imports.import("engine", name, EntityType::Function(index));
    }
    types.ty().function([I32], [I64]);
    types.ty().function([I32, I32], [I64]);
    (types, imports)
}

/// Takes a call, and the place of its function in the plan.
fn dispatcher(function_count: u32) -> Function {
    let mut function = Function::new([]);
    let mut op = function.instructions();
    for _ in 0..=function_count {
        op.block(BlockType::Empty);
    }
    op.local_get(1).br_table(0..function_count, function_count);
    for place in 0..function_count {
        op.end()
            .local_get(0)
            .return_call(FIRST_OWN_FUNCTION + place);
    }
    op.end().unreachable().end();
    function
}

/// The first part of each of the plan's functions, then the dispatcher, and then all later parts.
fn own_functions(plan: Plan, callees: &Callees) -> Vec<Translated> {
    let (mut firsts, mut later) = (Vec::new(), Vec::new());
    let max_work = MAX_WORK.min(BASE_WORK + WORK_PER_PLAN_BYTE * plan.bytes().len());
    let mut work = 0;
    let work_of = |parts: &[Translated]| parts.iter().map(|part| part.work).sum::<usize>();
    for (planned, first) in plan.functions().zip(FIRST_OWN_FUNCTION..) {
        let indices = Indices {
            first,
            second: callees.dispatcher() + 1 + later.len() as u32,
        };
        let mut parts = (work < max_work)
            .then(|| function::translate(planned, callees, plan.header().style, indices))
            .flatten()
            .filter(|parts| work + work_of(parts) <= max_work)
            .unwrap_or_else(|| function::untranslated(planned, callees));
        work += work_of(&parts);
        later.extend(parts.split_off(1));
        firsts.extend(parts);
    }
    firsts.push(Translated {
        body: dispatcher(plan.header().function_count),
        hints: Vec::new(),
        work: 0,
    });
    firsts.extend(later);
    firsts
}

pub fn module(plan: Plan) -> Vec<u8> {
    let callees = Callees::of(plan);
    let (mut functions, mut code, mut hints) = (
        FunctionSection::new(),
        CodeSection::new(),
        BranchHints::new(),
    );
    for (function, index) in own_functions(plan, &callees)
        .into_iter()
        .zip(FIRST_OWN_FUNCTION..)
    {
        functions.function(if index == callees.dispatcher() {
            DISPATCHER_TYPE
        } else {
            FUNCTION_TYPE
        });
        code.function(&function.body);
        hints.function_hints(index, function.hints);
    }
    let mut exports = ExportSection::new();
    exports.export("run", ExportKind::Func, callees.dispatcher());
    let (types, imports) = types_and_imports();
    let mut module = Module::new();
    module
        .section(&types)
        .section(&imports)
        .section(&functions)
        .section(&exports)
        .section(&hints)
        .section(&code);
    module.finish()
}
