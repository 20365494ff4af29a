//! The instructions that `additions/operations.c` runs, for the interpreter and compiled code alike.

use super::{Value, op};

unsafe extern "C" {
    fn get_field_throws(end: *mut Value, operand: u32) -> bool;
    fn get_method_throws(end: *mut Value, operand: u32) -> bool;
    fn get_element_throws(end: *mut Value, operand: u32) -> bool;
    fn put_element_throws(end: *mut Value, operand: u32) -> bool;
    fn get_private_throws(end: *mut Value, operand: u32) -> bool;
    fn put_private_throws(end: *mut Value, operand: u32) -> bool;
    fn add_throws(end: *mut Value, operand: u32) -> bool;
    fn new_array_throws(end: *mut Value, operand: u32) -> bool;
    fn instanceof_throws(end: *mut Value, operand: u32) -> bool;
    fn typeof_throws(end: *mut Value, operand: u32) -> bool;
    fn next_value_throws(end: *mut Value, operand: u32) -> bool;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    GetField,
    GetMethod,
    GetElement,
    PutElement,
    GetPrivate,
    PutPrivate,
    Add,
    NewArray,
    Instanceof,
    Typeof,
    NextValue,
}

impl Operation {
    /// The names under which the engine exports them, in the same order.
    pub const NAMES: [&str; Self::NextValue as usize + 1] = [
        "get_field_throws",
        "get_method_throws",
        "get_element_throws",
        "put_element_throws",
        "get_private_throws",
        "put_private_throws",
        "add_throws",
        "new_array_throws",
        "instanceof_throws",
        "typeof_throws",
        "next_value_throws",
    ];

    #[inline(always)]
    pub fn of(opcode: u8) -> Option<Self> {
        Some(match opcode {
            op::GET_FIELD | op::GET_LENGTH => Self::GetField,
            op::GET_FIELD2 => Self::GetMethod,
            op::GET_ARRAY_EL => Self::GetElement,
            op::PUT_ARRAY_EL => Self::PutElement,
            op::GET_PRIVATE_FIELD => Self::GetPrivate,
            op::PUT_PRIVATE_FIELD => Self::PutPrivate,
            op::ADD => Self::Add,
            op::ARRAY_FROM => Self::NewArray,
            op::INSTANCEOF => Self::Instanceof,
            op::TYPEOF => Self::Typeof,
            op::FOR_OF_NEXT => Self::NextValue,
            _ => return None,
        })
    }

    /// Says whether it threw.
    ///
    /// # Safety
    /// The innermost function has noted its place. Its operands end at `end`, and each holds a reference.
    #[inline(always)]
    pub unsafe fn run(self, end: *mut Value, operand: u32) -> bool {
        // SAFETY: the caller vouches for it.
        unsafe {
            match self {
                Self::GetField => get_field_throws(end, operand),
                Self::GetMethod => get_method_throws(end, operand),
                Self::GetElement => get_element_throws(end, operand),
                Self::PutElement => put_element_throws(end, operand),
                Self::GetPrivate => get_private_throws(end, operand),
                Self::PutPrivate => put_private_throws(end, operand),
                Self::Add => add_throws(end, operand),
                Self::NewArray => new_array_throws(end, operand),
                Self::Instanceof => instanceof_throws(end, operand),
                Self::Typeof => typeof_throws(end, operand),
                Self::NextValue => next_value_throws(end, operand),
            }
        }
    }
}
