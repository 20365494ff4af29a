//! Refuses valid modules that would take the compiler too long, or too much memory.
//!
//! The compiler has no budget of its own. Some instructions cost it a hundred times what others
//! do, and some of its work grows faster than the code does.

use wasmparser::{
    ElementItems, FuncValidator, FunctionBody, Operator, Parser, Payload, ValidPayload, Validator,
    ValidatorResources,
};

use crate::sandbox::engines::FEATURES;
use crate::sandbox::{PolicyCode, PolicyError};

const MAX_TYPES: u64 = 1_000;
const MAX_PARAMETERS: u64 = 64;
const MAX_SEGMENTS: u64 = 1_000;
const MAX_EXPORTS: u64 = 1_000;
const MAX_LOCALS: u64 = 10_000;
const MAX_NESTING: u64 = 1_000;
const MAX_BRANCH_TARGETS: u64 = 10_000;
/// Summed over functions. Any local or operand may need a copy at any branch.
const MAX_VALUES_TIMES_BRANCHES: u64 = 4_000_000;

// A unit of work is about a microsecond of compiling.
const MAX_FUNCTION_WORK: u64 = 300_000;
const MAX_MODULE_WORK: u64 = 1_500_000;
const FUNCTION_WORK: u64 = 30;
const PARAMETER_WORK: u64 = 4;
const ELEMENT_WORK: u64 = 20;

/// The work of an instruction, and the branches in the code that it becomes.
fn cost(operator: &Operator<'_>) -> (u64, u64) {
    use Operator::*;
    match operator {
        TableCopy { .. } | TableInit { .. } | TableFill { .. } | TableGrow { .. } => (400, 16),
        MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } | MemoryGrow { .. } => (50, 4),
        Loop { .. } | CallIndirect { .. } | ReturnCallIndirect { .. } | TableGet { .. } => (45, 4),
        BrTable { targets } => (5 + u64::from(targets.len()), 1 + u64::from(targets.len())),
        Block { .. } | If { .. } | Br { .. } | BrIf { .. } => (3, 1),
        Call { .. }
        | ReturnCall { .. }
        | RefFunc { .. }
        | TableSet { .. }
        | DataDrop { .. }
        | ElemDrop { .. } => (8, 0),
        LocalGet { .. } | LocalSet { .. } | LocalTee { .. } | I32Const { .. } | End => (1, 0),
        _ => (3, 0),
    }
}

fn at_most(count: u64, limit: u64, what: &str) -> Result<(), PolicyError> {
    if count <= limit {
        return Ok(());
    }
    Err(PolicyCode::BadModule.because(format_args!("too costly to compile: more than {limit} {what}")))
}

#[derive(Default)]
struct Meter {
    /// The most values that a block or function takes or gives.
    widest_type: u64,
    work: u64,
    values_times_branches: u64,
}

pub(super) fn check(code: &[u8]) -> Result<(), PolicyError> {
    let (mut validator, mut meter) = (Validator::new_with_features(FEATURES), Meter::default());
    for payload in Parser::new(0).parse_all(code) {
        let payload = payload?;
        match validator.payload(&payload)? {
            ValidPayload::Func(function, body) => {
                meter.add_function(function.into_validator(Default::default()), &body)?
            }
            _ => meter.add_section(payload)?,
        }
        at_most(meter.work, MAX_MODULE_WORK, "units of work in the module")?;
    }
    Ok(())
}

impl Meter {
    fn add_section(&mut self, payload: Payload<'_>) -> Result<(), PolicyError> {
        match payload {
            Payload::TypeSection(types) => {
                at_most(types.count().into(), MAX_TYPES, "types")?;
                for function in types.into_iter_err_on_gc_types() {
                    let function = function?;
                    self.widest_type =
                        self.widest_type.max(function.params().len().max(function.results().len()) as u64);
                }
                at_most(self.widest_type, MAX_PARAMETERS, "parameters or results in one type")
            }
            // Segments and globals become one function that sets up the instance.
            Payload::DataSection(segments) => at_most(segments.count().into(), MAX_SEGMENTS, "data segments"),
            Payload::GlobalSection(globals) => {
                at_most(globals.range().len() as u64, 64 << 10, "bytes of globals")
            }
            Payload::ExportSection(exports) => at_most(exports.count().into(), MAX_EXPORTS, "exports"),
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
                at_most(elements, MAX_FUNCTION_WORK / ELEMENT_WORK, "elements")
            }
            _ => Ok(()),
        }
    }

    fn add_function(
        &mut self,
        mut validator: FuncValidator<ValidatorResources>,
        body: &FunctionBody<'_>,
    ) -> Result<(), PolicyError> {
        validator.read_locals(&mut body.get_binary_reader())?;
        let locals = u64::from(validator.len_locals());
        at_most(locals, MAX_LOCALS, "locals in one function")?;
        let mut work = FUNCTION_WORK + PARAMETER_WORK * self.widest_type + locals / 8;
        for operator in body.get_operators_reader()?.into_iter_with_offsets() {
            let (operator, offset) = operator?;
            let (operator_work, branches) = cost(&operator);
            let operands = u64::from(validator.operand_stack_height());
            // Calls and blocks can move many values with one instruction.
            let (taken, given) = operator.operator_arity(&validator.visitor(offset)).unwrap_or_default();
            work +=
                operator_work + PARAMETER_WORK * u64::from(taken + given).saturating_sub(3) * branches.max(1);
            validator.op(offset, &operator)?;
            self.values_times_branches += (locals + operands) * branches;
            at_most(branches, MAX_BRANCH_TARGETS, "targets in one br_table")?;
            at_most(validator.control_stack_height().into(), MAX_NESTING, "nested blocks")?;
        }
        self.work += work;
        at_most(work, MAX_FUNCTION_WORK, "units of work in one function")?;
        at_most(self.values_times_branches, MAX_VALUES_TIMES_BRANCHES, "values times branches")
    }
}
