//! The instructions that call a function.

use core::ffi::c_int;

use rquickjs_sys::{JS_IsFunction, JSContext};

use super::Step;
use super::access::object;
use super::machine::Machine;
use crate::internals::{Value, op};
use crate::js::context;

// Our changes to QuickJS export these.
unsafe extern "C" {
    fn js_throw_not_callable(context: *mut JSContext);
    fn JS_CallInternal(
        context: *mut JSContext,
        function: Value,
        this: Value,
        new_target: Value,
        count: c_int,
        arguments: *mut Value,
        flags: c_int,
    ) -> Value;
}

impl Machine {
    #[inline(always)]
    pub(super) fn call(mut self) -> Step {
        let opcode = self.opcode();
        let (count, size) = if opcode >= op::CALL0 {
            (usize::from(opcode - op::CALL0), 1)
        } else {
            (self.index16(), 3)
        };
        let is_method = matches!(opcode, op::CALL_METHOD | op::TAIL_CALL_METHOD);
        self.advance(size);
        self.pause();
        let function = self.peek(count);
        // SAFETY: see `mod.rs`. The call only borrows what is on the stack.
        unsafe {
            let result = if count == 1
                && let Some(math) = object(function).and_then(|function| function.math_function())
                && let Some(number) = self.peek(0).as_number()
            {
                Value::number(math(number))
            } else {
                (*(*self.activation).frame).pc = self.pc;
                let this = if is_method {
                    self.peek(count + 1)
                } else {
                    Value::UNDEFINED
                };
                let arguments = self.sp.sub(count);
                JS_CallInternal(
                    context(),
                    function,
                    this,
                    Value::UNDEFINED,
                    count as c_int,
                    arguments,
                    0,
                )
            };
            if result == Value::EXCEPTION {
                if !JS_IsFunction(context(), function.0) {
                    // It takes the place of QuickJS's own error, which does not name the callee.
                    js_throw_not_callable(context());
                }
                return Step::Exception;
            } else if matches!(opcode, op::TAIL_CALL | op::TAIL_CALL_METHOD) {
                (*self.activation).result = result;
                return Step::Done;
            }
            for _ in 0..count + 1 + usize::from(is_method) {
                self.pop(1);
                (*self.sp).release();
            }
            self.push(result, 0);
        }
        self.pause();
        Step::Next
    }
}
