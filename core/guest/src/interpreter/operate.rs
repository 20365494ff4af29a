//! The instructions that are an [`Operation`].

use super::Step;
use super::machine::Machine;
use crate::internals::{Operation, op, realm};

impl Machine {
    #[inline(always)]
    pub(super) fn operate(mut self, operation: Operation, opcode: u8) -> Step {
        let (operand, size, takes, gives) = match operation {
            Operation::GetField if opcode == op::GET_LENGTH => (realm().length_atom, 1, 1, 1),
            Operation::GetField => (self.operand(), 5, 1, 1),
            Operation::GetMethod => (self.operand(), 5, 0, 1),
            Operation::PutElement => (self.is_strict().into(), 1, 3, 0),
            Operation::PutPrivate => (0, 1, 3, 0),
            Operation::GetElement
            | Operation::GetPrivate
            | Operation::Add
            | Operation::Instanceof => (0, 1, 2, 1),
            Operation::NewArray => (self.index16() as u32, 3, self.index16(), 1),
            Operation::Typeof => (0, 1, 1, 1),
            Operation::NextValue => (self.index8() as u32, 2, 0, 2),
        };
        self.advance(size);
        // SAFETY: see `mod.rs`.
        let has_thrown = unsafe {
            (*(*self.activation).frame).pc = self.pc;
            operation.run(self.sp, operand)
        };
        self.pop(takes);
        if !has_thrown {
            self.sp = self.sp.wrapping_add(gives);
        }
        self.pause();
        if has_thrown {
            Step::Exception
        } else {
            Step::Next
        }
    }
}
