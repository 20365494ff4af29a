//! The functions of a module that compiled code can call directly.

use alloc::vec::Vec;

use super::helper::FIRST_OWN_FUNCTION;
use crate::compiler::plan::{Plan, Planned};
use crate::internals::FunctionShape;

#[derive(Clone, Copy)]
pub struct Callee {
    pub number: u16,
    /// Among the module's functions.
    pub index: u32,
    pub shape: FunctionShape,
}

pub struct Callees {
    direct: Vec<Callee>,
    dispatcher: u32,
}

impl Callees {
    pub fn of(plan: Plan) -> Self {
        let numbered = plan.functions().zip(FIRST_OWN_FUNCTION..);
        let direct = numbered.filter(|(function, _)| function.header().is_called_directly);
        let callee = |(function, index): (Planned, u32)| Callee {
            number: function.header().number,
            index,
            shape: function.header().shape,
        };
        Self {
            direct: direct.map(callee).collect(),
            dispatcher: FIRST_OWN_FUNCTION + plan.header().function_count,
        }
    }

    /// It takes a call, and the place of its function in the plan.
    pub fn dispatcher(&self) -> u32 {
        self.dispatcher
    }

    pub fn find(&self, number: u16) -> Option<Callee> {
        self.direct
            .iter()
            .copied()
            .find(|callee| callee.number == number)
    }
}
