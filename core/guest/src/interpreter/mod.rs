//! The interpreter. It runs the common cases of the common instructions, and leaves each other one to
//! QuickJS's `js_step`.
//!
//! Cranelift keeps a loop's variables in registers only if the loop calls nothing, and wasmtime puts a
//! call at the head of every loop. So [`common::run`] has one loop and no call, and stops for all else.
//!
//! Each `unsafe` block here rests on the same facts: the bytecode is QuickJS's own, so its operands are
//! in range and its stack has room; and each value on the stack or in a variable holds one reference.

mod access;
mod arithmetic;
mod call;
mod common;
mod control;
mod machine;
mod operate;

use rquickjs_sys::JSContext;

use crate::internals::{Operation, op};
use crate::js::context;
use crate::{compiler, heap};
pub use access::object;
pub use call::{call_constructor, call_function};
use machine::Stop;
pub use machine::{Activation, Machine, read};

/// The patch's `JSStep`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Next,
    Done,
    #[expect(dead_code, reason = "only QuickJS runs the instructions that yield")]
    DoneGenerator,
    Exception,
}

// Added by quickjs.patch.
unsafe extern "C" {
    pub fn js_step(context: *mut JSContext, activation: *mut Activation, opcode: u32) -> Step;
}

/// Runs a function's bytecode until it returns, yields or throws. It must keep no variable in linear memory: see
/// `additions/calls.c`.
///
/// # Safety
/// `activation` is that of the innermost running function.
#[unsafe(no_mangle)]
unsafe extern "C" fn js_run(activation: *mut Activation) -> Step {
    loop {
        // SAFETY: see the module's header.
        let step = unsafe {
            let stop = if compiler::is_stepwise() {
                Stop::Uncommon
            } else {
                common::run(activation)
            };
            match stop {
                Stop::Returned => return Step::Done,
                Stop::LastReference => {
                    (*activation).result.release();
                    continue;
                }
                Stop::Uncommon => run_uncommon(Machine::resume(activation)),
            }
        };
        if step != Step::Next {
            return step;
        }
        heap::js_heap_settle_if_due();
    }
}

#[inline(always)]
fn run_uncommon(machine: Machine) -> Step {
    let opcode = match machine.opcode() {
        // SAFETY: see the module's header.
        compiler::BREAKPOINT => unsafe { compiler::at_breakpoint(machine.activation) },
        opcode => opcode,
    };
    if let Some(operation) = Operation::of(opcode) {
        return machine.operate(operation, opcode);
    }
    match opcode {
        op::CALL0..=op::CALL3 | op::CALL_CONSTRUCTOR..=op::TAIL_CALL_METHOD => machine.call(opcode),
        // SAFETY: see the module's header.
        _ => unsafe { js_step(context(), machine.activation, opcode.into()) },
    }
}
