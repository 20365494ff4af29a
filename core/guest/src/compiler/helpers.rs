//! What compiled code calls. `translate/helper.rs` lists these with their types.
//!
//! Each `unsafe` block here rests on the same facts: compiled code passes its own call, and values that are
//! alive. Those that run JS must keep no variable in linear memory: see `additions/calls.c`.

use core::ffi::{c_int, c_void};

use rquickjs_sys::{self as qjs, JSAtom, JSContext, JSRuntime};

use super::{record, test_mode};
use crate::heap::js_heap_settle_if_due;
use crate::internals::{FlatString, Object, Property, Value, class, layout, realm};
use crate::interpreter::{self, Machine, Step, object};
use crate::js::context;

// These are in `additions/`.
unsafe extern "C" {
    fn JS_CompleteCall(call: *mut c_void, offset: u32, depth: u32);
    fn JS_FinishCall(context: *mut JSContext, call: *mut c_void, is_throwing: bool) -> Value;
    fn JS_CloseCaptured(runtime: *mut JSRuntime, call: *mut c_void);
    fn JS_NewThis(context: *mut JSContext, new_target: Value) -> Value;
    fn JS_NewLiteral(context: *mut JSContext, capacity: c_int) -> Value;
    fn JS_AppendProperty(context: *mut JSContext, object: *mut Object, atom: JSAtom, value: Value);
    fn JS_ArrayIteratorHasReturn(context: *mut JSContext) -> bool;
    fn JS_FindInMap(context: *mut JSContext, map: *mut Object, key: Value) -> *mut Value;
    fn JS_PushInPlace(context: *mut JSContext, array: *mut Object, value: Value) -> c_int;
    fn JS_PopInPlace(context: *mut JSContext, array: *mut Object) -> Value;
}

/// Why compiled code leaves a call to the interpreter.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    FailedGuard,
    /// No new code would run it either.
    Interpreted,
    Untranslated,
    Exception,
    /// As `Exception`, but QuickJS has noted where the call stands.
    ExceptionInStep,
}

/// Where a call stands: 16 bits of offset in its bytecode, 13 for its number of operands, and 3 for a [`Reason`].
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Position(u32);

impl Position {
    pub fn new(offset: usize, depth: usize) -> Self {
        Self((depth << 16 | offset) as u32)
    }

    pub fn with_reason(self, reason: Reason) -> Self {
        Self(self.0 | (reason as u32) << 29)
    }

    fn is_for(self, reason: Reason) -> bool {
        self.0 >> 29 == reason as u32
    }

    pub fn bits(self) -> i32 {
        self.0 as i32
    }

    #[inline(always)]
    fn complete(self, call: *mut c_void) {
        // SAFETY: see the module's header.
        unsafe { JS_CompleteCall(call, self.0 & 0xffff, self.0 >> 16 & 0x1fff) };
    }
}

#[inline(always)]
fn machine_of(call: *mut c_void) -> Machine {
    // SAFETY: see the module's header. The callers have completed the call.
    unsafe { Machine::resume(call.byte_add(layout::CALL_ACTIVATION as usize).cast()) }
}

/// Gives the call's result. The low half of `borrowed` has a bit for each variable that lacks its reference, and
/// the high half one for each such operand.
#[unsafe(no_mangle)]
extern "C" fn interpret_rest(call: *mut c_void, position: Position, borrowed: u64) -> Value {
    if !position.is_for(Reason::ExceptionInStep) {
        position.complete(call);
    }
    retain_borrowed(call, borrowed);
    test_mode::count_exit();
    // SAFETY: see the module's header.
    unsafe {
        if position.is_for(Reason::FailedGuard) {
            record::note_failed_guard(machine_of(call).activation);
        } else if position.is_for(Reason::Untranslated) {
            record::note_untranslated(machine_of(call).activation);
        }
        JS_FinishCall(
            context(),
            call,
            position.is_for(Reason::Exception) || position.is_for(Reason::ExceptionInStep),
        )
    }
}

#[inline(never)]
fn retain_borrowed(call: *mut c_void, mut borrowed: u64) {
    let machine = machine_of(call);
    let variable_count = machine.bytecode().shape().variable_count();
    while borrowed != 0 {
        let bit = borrowed.trailing_zeros() as usize;
        let slot = if bit < 32 {
            bit
        } else {
            variable_count + bit - 32
        };
        // SAFETY: see the module's header.
        unsafe { (*machine.argument(slot)).retain() };
        borrowed &= borrowed - 1;
    }
}

/// Has QuickJS run one instruction, and says whether that threw.
#[unsafe(no_mangle)]
extern "C" fn step_throws(call: *mut c_void, position: Position, opcode: u32) -> bool {
    position.complete(call);
    // SAFETY: see the module's header.
    let step = unsafe { interpreter::js_step(context(), machine_of(call).activation, opcode) };
    if step == Step::Exception {
        return true;
    }
    js_heap_settle_if_due();
    false
}

#[unsafe(no_mangle)]
extern "C" fn close_captured(call: *mut c_void) {
    Position::new(0, 0).complete(call);
    // SAFETY: see the module's header.
    unsafe { JS_CloseCaptured(realm().runtime, call) };
}

#[unsafe(no_mangle)]
extern "C" fn call_function(
    function: Value,
    this: Value,
    arguments: *mut Value,
    count: usize,
) -> Value {
    // SAFETY: see the module's header.
    unsafe { interpreter::call_function(function, this, arguments, count) }
}

#[unsafe(no_mangle)]
extern "C" fn call_constructor(
    function: Value,
    new_target: Value,
    arguments: *mut Value,
    count: usize,
) -> Value {
    // SAFETY: see the module's header.
    unsafe { interpreter::call_constructor(function, new_target, arguments, count) }
}

#[unsafe(no_mangle)]
extern "C" fn new_this(new_target: Value) -> Value {
    // SAFETY: see the module's header.
    unsafe { JS_NewThis(context(), new_target) }
}

/// What `new` gives, when the constructor has returned `result`. It takes both references.
#[unsafe(no_mangle)]
extern "C" fn constructed(result: Value, this: Value) -> Value {
    let stands = result == Value::EXCEPTION || result.as_object().is_some();
    let (kept, dropped) = if stands {
        (result, this)
    } else {
        (this, result)
    };
    // SAFETY: see the module's header.
    unsafe { dropped.release() };
    kept
}

/// For a value whose count has reached 0.
#[unsafe(no_mangle)]
extern "C" fn free_value(value: Value) {
    // SAFETY: see the module's header.
    unsafe { value.free() };
}

#[unsafe(no_mangle)]
extern "C" fn new_literal(capacity: c_int) -> *mut Object {
    // SAFETY: see the module's header. The allocator never fails.
    unsafe { JS_NewLiteral(context(), capacity).0 as u32 as *mut Object }
}

#[unsafe(no_mangle)]
extern "C" fn append_property(holder: *mut Object, atom: JSAtom, value: Value) {
    // SAFETY: see the module's header.
    unsafe { JS_AppendProperty(context(), holder, atom, value) };
    js_heap_settle_if_due();
}

/// The value, without a reference. It is `UNINITIALIZED` if reading it takes more than a search.
#[unsafe(no_mangle)]
extern "C" fn find_value(mut holder: &Object, atom: JSAtom) -> Value {
    loop {
        match holder.find_own(atom) {
            Some(Some(property)) => {
                return property
                    .readable()
                    .map_or(Value::UNINITIALIZED, interpreter::read);
            }
            Some(None) if !holder.is_exotic() || holder.class == class::ARRAY => {}
            _ => return Value::UNINITIALIZED,
        }
        // SAFETY: an object keeps its prototype alive.
        match unsafe { holder.prototype().as_ref() } {
            Some(prototype) => holder = prototype,
            None => return Value::UNDEFINED,
        }
    }
}

/// The slot of an own property that can simply be stored in, or null.
#[unsafe(no_mangle)]
extern "C" fn find_slot(holder: &Object, atom: JSAtom) -> *mut Value {
    holder
        .find_own(atom)
        .flatten()
        .and_then(Property::writable)
        .unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn is_truthy(value: Value) -> bool {
    // SAFETY: see the module's header.
    unsafe { qjs::JS_ToBool(context(), value.0) != 0 }
}

#[unsafe(no_mangle)]
extern "C" fn strictly_equal(first: Value, second: Value) -> bool {
    // SAFETY: see the module's header.
    unsafe {
        let strings = first.as_flat_string().zip(second.as_flat_string());
        let quickly = strings.and_then(|(first, second)| FlatString::equals(first, second));
        quickly.unwrap_or_else(|| qjs::JS_IsStrictEqual(context(), first.0, second.0))
    }
}

#[unsafe(no_mangle)]
extern "C" fn float_remainder(dividend: f64, divisor: f64) -> f64 {
    let (a, b) = (dividend as u64, divisor as u64);
    // Random number generators divide whole numbers, for which the general method is slow.
    if a > 0 && b > 0 && (a | b) < 1 << 63 && (a as f64, b as f64) == (dividend, divisor) {
        (a % b) as f64
    } else {
        dividend % divisor
    }
}

/// JavaScript's ToInt32.
#[unsafe(no_mangle)]
extern "C" fn float_bits(number: f64) -> i32 {
    (number % 4_294_967_296.0) as i64 as i32
}

/// The result of a built-in from one number to another, or `UNINITIALIZED` for any other function.
#[unsafe(no_mangle)]
extern "C" fn call_math(function: Value, number: f64) -> Value {
    let math = object(function).and_then(Object::math_function);
    math.map_or(Value::UNINITIALIZED, |math| Value::float(math(number)))
}

#[unsafe(no_mangle)]
extern "C" fn iterates_plainly(array: &Object) -> bool {
    array.iterates_plainly()
}

#[unsafe(no_mangle)]
extern "C" fn iterator_has_return() -> bool {
    // SAFETY: see the module's header.
    unsafe { JS_ArrayIteratorHasReturn(context()) }
}

/// Gives the new length, or 0 if it has done nothing.
#[unsafe(no_mangle)]
extern "C" fn push_in_place(array: *mut Object, value: Value) -> c_int {
    // SAFETY: see the module's header.
    unsafe { JS_PushInPlace(context(), array, value) }
}

/// Gives `UNINITIALIZED` if it has done nothing.
#[unsafe(no_mangle)]
extern "C" fn pop_in_place(array: *mut Object) -> Value {
    // SAFETY: see the module's header.
    unsafe { JS_PopInPlace(context(), array) }
}

/// The slot of the key's value, or null.
#[unsafe(no_mangle)]
extern "C" fn find_in_map(map: *mut Object, key: Value) -> *mut Value {
    // SAFETY: see the module's header.
    unsafe { JS_FindInMap(context(), map, key) }
}
