//! The engine's functions that a compiled module imports. `compiler/helpers.rs` describes them.

use wasm_encoder::ValType::{self, F64, I32, I64};

use crate::internals::Operation;

/// The operations follow the helpers, and the module's own functions follow those.
pub const FIRST_OPERATION: u32 = HELPERS.len() as u32;
pub const FIRST_OWN_FUNCTION: u32 = FIRST_OPERATION + Operation::NAMES.len() as u32;

/// A function's name, parameters and results.
type Import = (&'static str, &'static [ValType], &'static [ValType]);

/// Its number is its index among the module's functions.
#[derive(Clone, Copy)]
pub enum Helper {
    InterpretRest,
    StepThrows,
    CloseCaptured,
    CallFunction,
    CallConstructor,
    NewThis,
    Constructed,
    FreeValue,
    NewLiteral,
    AppendProperty,
    FindValue,
    FindSlot,
    IsTruthy,
    StrictlyEqual,
    FloatRemainder,
    FloatBits,
    CallMath,
    IteratesPlainly,
    IteratorHasReturn,
    PushInPlace,
    PopInPlace,
    FindInMap,
    GuardFails,
}

/// In the same order.
const HELPERS: [Import; Helper::GuardFails as usize + 1] = [
    ("interpret_rest", &[I32, I32, I64], &[I64]),
    ("step_throws", &[I32, I32, I32], &[I32]),
    ("close_captured", &[I32], &[]),
    ("call_function", &[I64, I64, I32, I32], &[I64]),
    ("call_constructor", &[I64, I64, I32, I32], &[I64]),
    ("new_this", &[I64], &[I64]),
    ("constructed", &[I64, I64], &[I64]),
    ("free_value", &[I64], &[]),
    ("new_literal", &[I32], &[I32]),
    ("append_property", &[I32, I32, I64], &[]),
    ("find_value", &[I32, I32], &[I64]),
    ("find_slot", &[I32, I32], &[I32]),
    ("is_truthy", &[I64], &[I32]),
    ("strictly_equal", &[I64, I64], &[I32]),
    ("float_remainder", &[F64, F64], &[F64]),
    ("float_bits", &[F64], &[I32]),
    ("call_math", &[I64, F64], &[I64]),
    ("iterates_plainly", &[I32], &[I32]),
    ("iterator_has_return", &[], &[I32]),
    ("push_in_place", &[I32, I64], &[I32]),
    ("pop_in_place", &[I32], &[I64]),
    ("find_in_map", &[I32, I64], &[I32]),
    ("guard_fails", &[], &[I32]),
];

pub fn imports() -> impl Iterator<Item = Import> {
    let operations = Operation::NAMES.map(|name| -> Import { (name, &[I32, I32], &[I32]) });
    HELPERS.into_iter().chain(operations)
}
