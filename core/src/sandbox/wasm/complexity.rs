//! Refuses modules that would take the compiler too long, or too much memory.
//!
//! The compiler has no budget of its own, and some of its work grows faster than the code does.

use wasmparser::{CompositeInnerType, FunctionBody, Operator, Payload};

use crate::sandbox::{PolicyCode, PolicyError};

const MAX_FUNCTIONS: u64 = 10_000;
const MAX_TYPES: u64 = 1_000;
const MAX_PARAMETERS: u64 = 64;
const MAX_FUNCTION_BYTES: u64 = 128 << 10;
const MAX_LOCALS: u64 = 10_000;
const MAX_NESTING: u64 = 1_000;
const MAX_BRANCH_TARGETS: u64 = 10_000;
/// Summed over functions. Any local may need a copy at any branch.
const MAX_LOCALS_TIMES_BRANCHES: u64 = 4_000_000;

#[derive(Default)]
pub(super) struct Meter {
    /// The most values that a block or function takes or gives.
    widest_type: u64,
    locals_times_branches: u64,
}

fn at_most(count: u64, limit: u64, what: &str) -> Result<(), PolicyError> {
    if count <= limit {
        return Ok(());
    }
    Err(PolicyCode::BadModule.because(format_args!("too costly to compile: more than {limit} {what}")))
}

impl Meter {
    pub fn add(&mut self, payload: &Payload<'_>) -> Result<(), PolicyError> {
        match payload {
            Payload::TypeSection(types) => {
                at_most(types.count().into(), MAX_TYPES, "types")?;
                for group in types.clone() {
                    for declared in group?.types() {
                        if let CompositeInnerType::Func(function) = &declared.composite_type.inner {
                            let width = function.params().len().max(function.results().len());
                            self.widest_type = self.widest_type.max(width as u64);
                        }
                    }
                }
                at_most(self.widest_type, MAX_PARAMETERS, "parameters or results in one type")
            }
            Payload::FunctionSection(functions) => {
                at_most(functions.count().into(), MAX_FUNCTIONS, "functions")
            }
            Payload::CodeSectionEntry(body) => self.add_function(body),
            _ => Ok(()),
        }
    }

    fn add_function(&mut self, body: &FunctionBody<'_>) -> Result<(), PolicyError> {
        at_most(body.range().len() as u64, MAX_FUNCTION_BYTES, "bytes in one function")?;
        let mut locals = 0;
        for declared in body.get_locals_reader()? {
            locals += u64::from(declared?.0);
        }
        at_most(locals, MAX_LOCALS, "locals in one function")?;
        let (mut nesting, mut branches) = (0u64, 1);
        for operator in body.get_operators_reader()? {
            match operator? {
                Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => {
                    (nesting, branches) = (nesting + 1, branches + 1);
                    at_most(nesting, MAX_NESTING, "nested blocks")?;
                }
                Operator::End => nesting = nesting.saturating_sub(1),
                Operator::Br { .. } | Operator::BrIf { .. } => branches += 1,
                Operator::BrTable { targets } => {
                    at_most(targets.len().into(), MAX_BRANCH_TARGETS, "targets in one br_table")?;
                    branches += u64::from(targets.len());
                }
                _ => {}
            }
        }
        self.locals_times_branches += (locals + self.widest_type) * branches;
        at_most(self.locals_times_branches, MAX_LOCALS_TIMES_BRANCHES, "locals times branches")
    }
}
