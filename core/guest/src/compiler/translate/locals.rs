//! A wasm function's locals. The compiler's work grows with their number, so they are used again.

use alloc::vec;
use alloc::vec::Vec;

use wasm_encoder::ValType;

use super::state::{Operand, Place};

/// The function's one parameter: the address of its call.
pub const CALL: u32 = 0;

/// The arguments of `interpret_rest`.
pub const EXIT_LOCALS: [u32; 2] = [1, 2];

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Exit,
    Variable(usize),
    Taken,
    Free,
}

pub struct Locals {
    types: Vec<ValType>,
    uses: Vec<Use>,
}

impl Locals {
    pub fn new() -> Self {
        Self {
            types: vec![ValType::I32, ValType::I64],
            uses: vec![Use::Exit; 2],
        }
    }

    fn find_or_add(&mut self, wasm_type: ValType, found: Use, afterwards: Use) -> u32 {
        let known = (0..self.uses.len())
            .find(|index| (self.types[*index], self.uses[*index]) == (wasm_type, found));
        let index = known.unwrap_or_else(|| {
            self.types.push(wasm_type);
            self.uses.push(found);
            self.uses.len() - 1
        });
        self.uses[index] = afterwards;
        index as u32 + 1
    }

    pub fn of_variable(&mut self, variable: usize, wasm_type: ValType) -> u32 {
        self.find_or_add(wasm_type, Use::Variable(variable), Use::Variable(variable))
    }

    /// It lasts to the end of the instruction, and then for as long as an operand is in it.
    pub fn take(&mut self, wasm_type: ValType) -> u32 {
        self.find_or_add(wasm_type, Use::Free, Use::Taken)
    }

    /// For those that are done with before the instruction ends.
    pub fn give_back(&mut self, locals: [u32; 2]) {
        locals
            .into_iter()
            .for_each(|local| self.uses[local as usize - 1] = Use::Free);
    }

    pub fn begin_instruction(&mut self, operands: &[Operand]) {
        for (local, used) in (1..).zip(&mut self.uses) {
            if matches!(used, Use::Taken | Use::Free) {
                let is_taken = operands
                    .iter()
                    .any(|operand| operand.place == Place::Local(local));
                *used = if is_taken { Use::Taken } else { Use::Free };
            }
        }
    }

    pub fn types(&self) -> &[ValType] {
        &self.types
    }
}
