//! Validates a module, and in the same pass refuses one that would take the compiler too long, or too
//! much memory.
//!
//! The compiler has no budget of its own. Some instructions cost it a hundred times what others
//! do, and some of its work grows faster than the code does.

use wasmparser::types::Types;
use wasmparser::{
    ElementItems, FrameKind, FuncValidator, FunctionBody, Operator, Parser, Payload, ValType,
    ValidPayload, Validator, ValidatorResources,
};

use crate::sandbox::engine::FEATURES;
use crate::sandbox::rewrite::{FrameMeter, StackFrame};
use crate::sandbox::{PolicyCode, PolicyError};

const MAX_TYPES: u64 = 1_000;
const MAX_PARAMETERS: u64 = 64;
const MAX_SEGMENTS: u64 = 1_000;
const MAX_EXPORTS: u64 = 1_000;
const MAX_ELEMENTS: u64 = 15_000;
const MAX_LOCALS: u64 = 10_000;
const MAX_NESTING: u64 = 1_000;
const MAX_BRANCH_TARGETS: u64 = 10_000;

// A unit of work is about a microsecond of compiling with fuel, the slower mode, in the worst arrangement
// that `tests/bench/limits.mjs` has. Both modes use these weights, so that they accept the same modules.
const MAX_FUNCTION_WORK: u64 = 750_000;
/// Compiled C, C++ and Rust take 3 to 4.7 units for each byte, so the largest artifact of those fits.
pub(super) const MAX_POLICY_WORK: u64 = 3_500_000;
const FUNCTION_WORK: u64 = 90;
const PARAMETER_WORK: u64 = 5;
/// Each type needs a trampoline, as does each function that the host can reach.
const TRAMPOLINE_WORK: u64 = 90;
const ELEMENT_WORK: u64 = 20;
const GLOBAL_OR_SEGMENT_WORK: u64 = 20;
/// Finding a block's dominator can walk all of the function's branches, for each that leads to it.
const BRANCH_PAIRS_PER_UNIT: u64 = 50;

/// What an instruction's cost depends on, besides itself.
struct Surroundings {
    /// The loops and `if`s around it.
    nesting: u64,
    /// It takes or gives a float or a vector, which may need its NaNs made canonical.
    is_float: bool,
    /// A bulk operation of a constant length may be compiled in place. Others become a call.
    follows_constant: bool,
}

/// The work of an instruction, and the branches in the code that it becomes.
fn cost(operator: &Operator<'_>, around: &Surroundings) -> (u64, u64) {
    use Operator::*;
    match operator {
        TableCopy { .. } | TableInit { .. } | TableFill { .. } | TableGrow { .. } => (400, 8),
        MemoryCopy { .. } | MemoryFill { .. } if !around.follows_constant => (25, 0),
        MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } | MemoryGrow { .. } => (150, 2),
        CallIndirect { .. } | ReturnCallIndirect { .. } => (100, 1),
        TableGet { .. } => (45, 1),
        Loop { .. } => (70 + 4 * around.nesting, 4),
        If { .. } | Else => (20 + around.nesting / 2, 1),
        BrTable { targets } => (
            40 + 3 * u64::from(targets.len()),
            1 + u64::from(targets.len()),
        ),
        Br { .. } | BrIf { .. } | Return => (15, 1),
        ReturnCall { .. } => (45, 1),
        Call { .. } | RefFunc { .. } | TableSet { .. } | DataDrop { .. } | ElemDrop { .. } => {
            (20, 0)
        }
        I32DivS | I32DivU | I32RemS | I32RemU | I64DivS | I64DivU | I64RemS | I64RemU => (25, 0),
        LocalGet { .. } | LocalSet { .. } | LocalTee { .. } | I32Const { .. } | Drop | End => {
            (0, 0)
        }
        Block { .. } => (4, 0),
        I64Const { .. } | F32Const { .. } | F64Const { .. } => (3, 0),
        GlobalGet { .. } | GlobalSet { .. } => (6, 0),
        F32Load { .. } | F64Load { .. } | V128Load { .. } => (6, 0),
        F32Store { .. } | F64Store { .. } | V128Store { .. } => (6, 0),
        _ if around.is_float => (25, 0),
        _ => (4, 0),
    }
}

/// Any local or operand may need a copy at any branch, and is tracked through every block.
fn carrying(values: u64, operator: &Operator<'_>, branches: u64) -> u64 {
    match operator {
        Operator::BrTable { .. } => 3 * values * branches,
        Operator::Block { .. } => values / 8,
        _ => values * branches,
    }
}

fn has_float_on_top(validator: &FuncValidator<ValidatorResources>) -> bool {
    matches!(
        validator.get_operand_type(0).flatten(),
        Some(ValType::F32 | ValType::F64 | ValType::V128)
    )
}

/// Whether the innermost open block is a loop or an `if`.
fn is_in_fork(validator: &FuncValidator<ValidatorResources>) -> bool {
    validator
        .get_control_frame(0)
        .is_some_and(|frame| frame.kind != FrameKind::Block)
}

fn at_most(count: u64, limit: u64, what: &str) -> Result<(), PolicyError> {
    if count <= limit {
        return Ok(());
    }
    Err(PolicyCode::BadModule.because(format_args!(
        "too costly to compile: more than {limit} {what}"
    )))
}

#[derive(Default)]
struct Meter {
    /// The most values that a block or function takes or gives.
    widest_type: u64,
    /// Exports, elements and globals, less one for each function so far. Each may name a function.
    references: u64,
    work: u64,
}

/// What validating a module has found out.
pub(in crate::sandbox) struct ValidModule {
    pub types: Types,
    /// By function body.
    pub frames: Vec<Option<StackFrame>>,
}

/// Stops at the first fault, so a module that is refused as too costly may be invalid too.
pub(in crate::sandbox) fn validate(code: &[u8], max_work: u64) -> Result<ValidModule, PolicyError> {
    let mut parser = Parser::new(0);
    parser.set_features(FEATURES);
    let mut validator = Validator::new_with_features(FEATURES);
    let mut meter = Meter::default();
    let mut frames = Vec::new();
    for payload in parser.parse_all(code) {
        let payload = payload?;
        match validator.payload(&payload)? {
            ValidPayload::Func(function, body) => {
                let validator = function.into_validator(Default::default());
                frames.push(meter.add_function(validator, &body)?);
            }
            ValidPayload::End(types) => return Ok(ValidModule { types, frames }),
            _ => meter.add_section(payload)?,
        }
        at_most(meter.work, max_work, "units of work in the module")?;
    }
    Err(PolicyCode::BadModule.because("the module has no end"))
}

impl Meter {
    fn add_section(&mut self, payload: Payload<'_>) -> Result<(), PolicyError> {
        match payload {
            Payload::TypeSection(types) => {
                let count = types.count().into();
                at_most(count, MAX_TYPES, "types")?;
                for function in types.into_iter_err_on_gc_types() {
                    let function = function?;
                    self.widest_type = self
                        .widest_type
                        .max(function.params().len().max(function.results().len()) as u64);
                }
                self.work += count * self.trampoline_work();
                at_most(
                    self.widest_type,
                    MAX_PARAMETERS,
                    "parameters or results in one type",
                )
            }
            // Segments and globals become one function that sets up the instance.
            Payload::DataSection(segments) => {
                self.work += GLOBAL_OR_SEGMENT_WORK * u64::from(segments.count());
                at_most(segments.count().into(), MAX_SEGMENTS, "data segments")
            }
            Payload::GlobalSection(globals) => {
                self.work += GLOBAL_OR_SEGMENT_WORK * u64::from(globals.count());
                self.references += u64::from(globals.count());
                at_most(globals.range().len() as u64, 64 << 10, "bytes of globals")
            }
            Payload::ExportSection(exports) => {
                self.references += u64::from(exports.count());
                at_most(exports.count().into(), MAX_EXPORTS, "exports")
            }
            Payload::ElementSection(segments) => {
                at_most(segments.count().into(), MAX_SEGMENTS, "element segments")?;
                let mut elements = 0;
                for segment in segments {
                    elements += match segment?.items {
                        ElementItems::Functions(items) => u64::from(items.count()),
                        ElementItems::Expressions(_, items) => u64::from(items.count()),
                    };
                }
                self.work += ELEMENT_WORK * elements;
                self.references += elements;
                at_most(elements, MAX_ELEMENTS, "elements")
            }
            _ => Ok(()),
        }
    }

    fn trampoline_work(&self) -> u64 {
        TRAMPOLINE_WORK + 2 * PARAMETER_WORK * self.widest_type
    }

    /// Validates one function, adds its work, and gives its frame.
    fn add_function(
        &mut self,
        mut validator: FuncValidator<ValidatorResources>,
        body: &FunctionBody<'_>,
    ) -> Result<Option<StackFrame>, PolicyError> {
        validator.read_locals(&mut body.get_binary_reader())?;
        let locals = u64::from(validator.len_locals());
        at_most(locals, MAX_LOCALS, "locals in one function")?;
        let mut work = FUNCTION_WORK + PARAMETER_WORK * self.widest_type + locals / 8;
        if self.references > 0 {
            self.references -= 1;
            work += self.trampoline_work();
        }
        let mut around = Surroundings {
            nesting: 0,
            is_float: false,
            follows_constant: false,
        };
        let mut all_branches = 0;
        let mut frame = FrameMeter::default();
        let mut operators = body.get_operators_reader()?;
        while !operators.eof() {
            let (operator, offset) = operators.read_with_offset()?;
            let values = locals + u64::from(validator.operand_stack_height());
            let (taken, given) = operator
                .operator_arity(&validator.visitor(offset))
                .unwrap_or_default();
            let takes_float = taken > 0 && has_float_on_top(&validator);
            match operator {
                Operator::Loop { .. } | Operator::If { .. } => around.nesting += 1,
                Operator::End if is_in_fork(&validator) => around.nesting -= 1,
                _ => {}
            }
            validator.op(offset, &operator)?;
            frame.add(&operator, given, validator.operand_stack_height());
            around.is_float = takes_float || (given > 0 && has_float_on_top(&validator));
            let (operator_work, branches) = cost(&operator, &around);
            around.follows_constant = matches!(operator, Operator::I32Const { .. });
            // Calls and blocks can move many values with one instruction.
            let moves = u64::from(taken + given).saturating_sub(3) * branches.max(1);
            work += operator_work + PARAMETER_WORK * moves + carrying(values, &operator, branches);
            let depth = u64::from(validator.control_stack_height());
            // A table's targets are at most the open blocks.
            all_branches += branches.min(depth);
            at_most(branches, MAX_BRANCH_TARGETS, "targets in one br_table")?;
            at_most(depth, MAX_NESTING, "nested blocks")?;
        }
        operators.finish()?;
        work += all_branches.pow(2) / BRANCH_PAIRS_PER_UNIT;
        self.work += work;
        at_most(work, MAX_FUNCTION_WORK, "units of work in one function")?;
        Ok(frame.finish(validator.len_locals()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_accepts_no_module_that_the_plain_validator_refuses() {
        let module = wat::parse_str(
            r#"(module (memory 1 1) (table 1 1 funcref) (elem (i32.const 0) 0) (data "x")
              (global (mut f32) (f32.const 0))
              (func (param i32) (result i32) (local i64)
                (loop (block (br_table 0 1 (local.get 0))))
                (memory.init 0 (i32.const 0) (i32.const 0) (i32.const 1))
                (if (result i32) (local.get 0)
                  (then (call_indirect (param i32) (result i32) (i32.const 1) (i32.const 0)))
                  (else (return (i32.load (i32.trunc_f32_s (global.get 0))))))))"#,
        )
        .unwrap();
        assert!(validate(&module, MAX_POLICY_WORK).is_ok());
        for position in 0..module.len() {
            for byte in 0..=u8::MAX {
                let mut changed = module.clone();
                changed[position] = byte;
                if validate(&changed, MAX_POLICY_WORK).is_ok() {
                    let plain = Validator::new_with_features(FEATURES).validate_all(&changed);
                    assert!(plain.is_ok(), "byte {position} as {byte}");
                }
            }
        }
    }
}
