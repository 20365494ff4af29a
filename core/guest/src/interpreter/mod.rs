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

use rquickjs_sys::JSContext;

use crate::heap;
use crate::js::context;
use machine::{Activation, Machine, Stop};

/// The patch's `JSStep`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Next,
    Done,
    #[expect(dead_code, reason = "only QuickJS runs the instructions that yield")]
    DoneGenerator,
    Exception,
}

// Added by quickjs.patch.
unsafe extern "C" {
    fn js_step(context: *mut JSContext, activation: *mut Activation) -> Step;
}

/// Runs a function's bytecode until it returns, yields or throws.
///
/// # Safety
/// `activation` is that of the innermost running function.
#[unsafe(no_mangle)]
unsafe extern "C" fn js_run(activation: *mut Activation) -> Step {
    loop {
        // SAFETY: see the module's header.
        let step = unsafe {
            match common::run(activation) {
                Stop::Returned => return Step::Done,
                Stop::LastReference => {
                    (*activation).result.release();
                    continue;
                }
                Stop::Call => Machine::resume(activation).call(),
                Stop::Uncommon => js_step(context(), activation),
            }
        };
        if step != Step::Next {
            return step;
        }
        heap::settle_now_and_then();
    }
}
