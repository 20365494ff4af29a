//! The loop over the common instructions. A range in its `match` would cost a second jump.

use super::machine::{Activation, Machine, Ran, Stop, initialised, usual};
use super::{arithmetic, control};
use crate::internals::{Value, op};

/// # Safety
/// `activation` is that of the innermost running function.
#[inline(never)]
pub unsafe fn run(activation: *mut Activation) -> Stop {
    // SAFETY: the caller vouches for it.
    let mut machine = unsafe { Machine::resume(activation) };
    loop {
        if let Err(stop) = run_one(&mut machine) {
            machine.pause();
            return stop;
        }
    }
}

#[inline(always)]
fn run_one(m: &mut Machine) -> Ran {
    match m.opcode() {
        op::PUSH_MINUS1 => m.push_int(-1, 1),
        op::PUSH_0 => m.push_int(0, 1),
        op::PUSH_1 => m.push_int(1, 1),
        op::PUSH_2 => m.push_int(2, 1),
        op::PUSH_3 => m.push_int(3, 1),
        op::PUSH_4 => m.push_int(4, 1),
        op::PUSH_5 => m.push_int(5, 1),
        op::PUSH_6 => m.push_int(6, 1),
        op::PUSH_7 => m.push_int(7, 1),
        op::PUSH_I8 => m.push_int(m.operand::<i8>().into(), 2),
        op::PUSH_I16 => m.push_int(m.operand::<i16>().into(), 3),
        op::PUSH_I32 => m.push_int(m.operand(), 5),
        op::UNDEFINED => m.duplicate(Value::UNDEFINED, 1),
        op::NULL => m.duplicate(Value::NULL, 1),
        op::PUSH_FALSE => m.duplicate(Value::bool(false), 1),
        op::PUSH_TRUE => m.duplicate(Value::bool(true), 1),
        op::PUSH_CONST8 => m.duplicate(m.constant(m.index8()), 2),
        op::PUSH_ATOM_VALUE => m.push_atom(),
        op::PUSH_THIS => m.push_this(),

        op::DROP => m.drop_top(),
        op::DUP => m.duplicate(m.peek(0), 1),
        op::DUP2 => m
            .duplicate(m.peek(1), 0)
            .and_then(|()| m.duplicate(m.peek(1), 1)),
        op::SWAP => m.swap(),
        op::INSERT2 => m.insert::<2>(),
        op::INSERT3 => m.insert::<3>(),

        op::GET_LOC0 => m.load(m.local(0), 1),
        op::GET_LOC1 => m.load(m.local(1), 1),
        op::GET_LOC2 => m.load(m.local(2), 1),
        op::GET_LOC3 => m.load(m.local(3), 1),
        op::GET_LOC8 => m.load(m.local(m.index8()), 2),
        op::GET_LOC_CHECK => m.load(initialised(m.local(m.index16()))?, 3),
        op::GET_LOC0_LOC1 => m.load_first_two(),
        op::GET_ARG0 => m.load(m.argument(0), 1),
        op::GET_ARG1 => m.load(m.argument(1), 1),
        op::GET_ARG2 => m.load(m.argument(2), 1),
        op::GET_ARG3 => m.load(m.argument(3), 1),
        op::GET_ARG => m.load(m.argument(m.index16()), 3),
        op::GET_VAR_REF0 => m.load(m.captured(0), 1),
        op::GET_VAR_REF1 => m.load(m.captured(1), 1),
        op::GET_VAR_REF2 => m.load(m.captured(2), 1),
        op::GET_VAR_REF3 => m.load(m.captured(3), 1),
        op::GET_VAR_REF => m.load(m.captured(m.index16()), 3),
        op::GET_VAR_REF_CHECK => m.load(initialised(m.captured(m.index16()))?, 3),
        op::GET_VAR => m.load(initialised(usual(m.global()?.readable())?)?, 5),

        op::PUT_LOC0 => m.store(m.local(0), 1),
        op::PUT_LOC1 => m.store(m.local(1), 1),
        op::PUT_LOC2 => m.store(m.local(2), 1),
        op::PUT_LOC3 => m.store(m.local(3), 1),
        op::PUT_LOC8 => m.store(m.local(m.index8()), 2),
        op::PUT_LOC_CHECK => m.store(initialised(m.local(m.index16()))?, 3),
        op::PUT_ARG0 => m.store(m.argument(0), 1),
        op::PUT_ARG1 => m.store(m.argument(1), 1),
        op::PUT_ARG2 => m.store(m.argument(2), 1),
        op::PUT_ARG3 => m.store(m.argument(3), 1),
        op::PUT_VAR_REF_CHECK => m.store(initialised(m.captured(m.index16()))?, 3),
        op::PUT_VAR => m.store(initialised(usual(m.global()?.writable())?)?, 5),
        op::SET_LOC0 => m.store_copy(m.local(0), 1),
        op::SET_LOC1 => m.store_copy(m.local(1), 1),
        op::SET_LOC2 => m.store_copy(m.local(2), 1),
        op::SET_LOC3 => m.store_copy(m.local(3), 1),
        op::SET_LOC8 => m.store_copy(m.local(m.index8()), 2),
        op::SET_LOC_UNINITIALIZED => m.assign(m.local(m.index16()), Value::UNINITIALIZED, 3),

        op::GET_FIELD => m.get_field(),
        op::GET_FIELD2 => m.get_method(),
        op::GET_LENGTH => m.get_length(),
        op::PUT_FIELD => m.put_field(),
        op::GET_ARRAY_EL => m.get_element(),
        op::PUT_ARRAY_EL => m.put_element(),
        op::TO_PROPKEY2 => m.check_index(),
        op::FOR_OF_NEXT => m.next_array_value(),

        op::ADD => m.arithmetic(i32::checked_add, |a, b| Value::float(a + b)),
        op::SUB => m.arithmetic(i32::checked_sub, |a, b| Value::float(a - b)),
        op::MUL => m.arithmetic(arithmetic::multiply, |a, b| Value::float(a * b)),
        op::DIV => m.arithmetic(|_, _| None, |a, b| Value::number(a / b)),
        op::MOD => m.on_ints(|a, b| (a >= 0 && b > 0).then(|| (a as u32 % b as u32) as i32)),
        op::POW => m.square(),
        op::AND => m.on_bits(|a, b| Some(a & b)),
        op::OR => m.on_bits(|a, b| Some(a | b)),
        op::XOR => m.on_bits(|a, b| Some(a ^ b)),
        op::SHL => m.on_bits(|a, b| Some(a.wrapping_shl(b as u32))),
        op::SAR => m.on_bits(|a, b| Some(a.wrapping_shr(b as u32))),
        op::SHR => m.on_bits(|a, b| (a as u32).wrapping_shr(b as u32).try_into().ok()),
        op::INC => m.step(1),
        op::DEC => m.step(-1),
        op::POST_INC => m.step_after(1),
        op::POST_DEC => m.step_after(-1),
        op::INC_LOC => m.increment_local(),

        op::LT => m.compare(|a, b| a < b, |a, b| a < b),
        op::LTE => m.compare(|a, b| a <= b, |a, b| a <= b),
        op::GT => m.compare(|a, b| a > b, |a, b| a > b),
        op::GTE => m.compare(|a, b| a >= b, |a, b| a >= b),
        op::EQ => m.compare(|a, b| a == b, |a, b| a == b),
        op::NEQ => m.compare(|a, b| a != b, |a, b| a != b),
        op::STRICT_EQ => m.compare_strictly(true),
        op::STRICT_NEQ => m.compare_strictly(false),
        op::LNOT => m.test(|value| Some(!control::truth(value)?)),
        op::IS_NULL => m.test(|value| Some(value == Value::NULL)),
        op::IS_UNDEFINED => m.test(|value| Some(value == Value::UNDEFINED)),
        op::IS_UNDEFINED_OR_NULL => m.test(|value| Some(value.is_nullish())),

        op::IF_FALSE8 => m.branch_on_top::<i8>(false),
        op::IF_TRUE8 => m.noting_place().branch_on_top::<i8>(true),
        op::IF_FALSE => m.noting_place().branch_on_top::<i32>(false),
        op::IF_TRUE => m.noting_place().branch_on_top::<i32>(true),
        op::GOTO8 => m.noting_place().branch::<i8>(true),
        op::GOTO16 => m.noting_place().branch::<i16>(true),
        op::GOTO => m.noting_place().branch::<i32>(true),

        op::RETURN => m.return_top(),
        op::RETURN_UNDEF => m.stop_with(Value::UNDEFINED, Stop::Returned),
        _ => Err(Stop::Uncommon),
    }
}
