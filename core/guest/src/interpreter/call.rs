//! The instructions that call a function.

use core::ffi::c_int;

use rquickjs_sys::{JS_IsFunction, JSContext};

use super::Step;
use super::access::object;
use super::machine::Machine;
use crate::internals::{Value, class, op};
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
    fn js_call_c_function(
        context: *mut JSContext,
        function: Value,
        this: Value,
        count: c_int,
        arguments: *mut Value,
        flags: c_int,
    ) -> Value;
    fn JS_Construct(
        context: *mut JSContext,
        function: Value,
        new_target: Value,
        count: c_int,
        arguments: *mut Value,
    ) -> Value;
}

/// # Safety
/// The innermost function has noted its place, and keeps the values alive.
#[inline(always)]
pub unsafe fn call_function(
    function: Value,
    this: Value,
    arguments: *mut Value,
    count: usize,
) -> Value {
    // SAFETY: the caller vouches for the values.
    unsafe {
        if object(function).is_some_and(|function| function.class == class::C_FUNCTION) {
            return js_call_c_function(context(), function, this, count as c_int, arguments, 0);
        }
        let result = JS_CallInternal(
            context(),
            function,
            this,
            Value::UNDEFINED,
            count as c_int,
            arguments,
            0,
        );
        if result == Value::EXCEPTION && !JS_IsFunction(context(), function.0) {
            // It takes the place of QuickJS's own error, which does not name the callee.
            js_throw_not_callable(context());
        }
        result
    }
}

/// # Safety
/// As for [`call_function`].
#[inline(always)]
pub unsafe fn call_constructor(
    function: Value,
    new_target: Value,
    arguments: *mut Value,
    count: usize,
) -> Value {
    // SAFETY: the caller vouches for the values.
    unsafe { JS_Construct(context(), function, new_target, count as c_int, arguments) }
}

impl Machine {
    #[inline(always)]
    pub(super) fn call(mut self, opcode: u8) -> Step {
        let (count, size) = if opcode >= op::CALL0 {
            (usize::from(opcode - op::CALL0), 1)
        } else {
            (self.index16(), 3)
        };
        let is_method = matches!(opcode, op::CALL_METHOD | op::TAIL_CALL_METHOD);
        let is_constructor = opcode == op::CALL_CONSTRUCTOR;
        self.advance(size);
        self.pause();
        let function = self.peek(count);
        // SAFETY: see `mod.rs`. The call only borrows what is on the stack.
        unsafe {
            (*(*self.activation).frame).pc = self.pc;
            let arguments = self.sp.sub(count);
            let result = if is_constructor {
                call_constructor(self.peek(count + 1), self.peek(count), arguments, count)
            } else if count == 1
                && let Some(math) = object(function).and_then(|function| function.math_function())
                && let Some(number) = self.peek(0).as_number()
            {
                Value::number(math(number))
            } else {
                let this = if is_method {
                    self.peek(count + 1)
                } else {
                    Value::UNDEFINED
                };
                call_function(function, this, arguments, count)
            };
            if result == Value::EXCEPTION {
                return Step::Exception;
            } else if matches!(opcode, op::TAIL_CALL | op::TAIL_CALL_METHOD) {
                (*self.activation).result = result;
                return Step::Done;
            }
            for _ in 0..count + 1 + usize::from(is_method || is_constructor) {
                self.pop(1);
                (*self.sp).release();
            }
            self.push(result, 0);
        }
        self.pause();
        Step::Next
    }
}
