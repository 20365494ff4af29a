//! A function's bytecode, and what the compiler keeps with it.

use core::slice;

use super::Value;

// These are in `additions/calls.c`.
unsafe extern "C" {
    fn JS_GetFunctionShape(bytecode: *const Bytecode) -> FunctionShape;
    fn JS_IsCaptured(bytecode: *const Bytecode, variable: usize) -> bool;
}

/// `JSFunctionShape` of `additions/calls.c`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FunctionShape {
    /// What one call takes of the stack.
    pub call_bytes: u32,
    pub argument_count: u16,
    pub local_count: u16,
    pub stack_size: u16,
    pub captured_count: u16,
    pub is_strict: bool,
    pub is_derived_constructor: bool,
}

impl FunctionShape {
    pub fn variable_count(&self) -> usize {
        usize::from(self.argument_count) + usize::from(self.local_count)
    }
}

/// The start of `JSFunctionBytecode`.
#[repr(C)]
pub struct Bytecode {
    links: [u32; 2],
    number: u16,
    compiled_number: u16,
    /// C takes these two for one number, and the dispatcher looks only at this one.
    compiled_index: u16,
    /// What a direct call takes of the stack, or 0 if there can be none.
    direct_call_bytes: u16,
    round: u32,
    unmarked_code: *mut u8,
    flags: u32,
    code: *mut u8,
    code_bytes: usize,
    unused: [u32; 8],
    constants: *const Value,
}

impl Bytecode {
    /// Its place in the script, from 1. What `eval` has made has 0.
    pub fn number(&self) -> u16 {
        self.number
    }

    pub fn shape(&self) -> FunctionShape {
        // SAFETY: this is the start of a whole function.
        unsafe { JS_GetFunctionShape(self) }
    }

    /// `variable` must be one of its own.
    pub fn is_captured(&self, variable: usize) -> bool {
        // SAFETY: this is the start of a whole function.
        unsafe { JS_IsCaptured(self, variable) }
    }

    /// `index` must be from its bytecode.
    pub fn constant(&self, index: u32) -> Value {
        // SAFETY: QuickJS's bytecode names only constants that exist.
        unsafe { *self.constants.add(index as usize) }
    }

    /// Its instructions, without breakpoints. They last as long as the function.
    pub fn unmarked_code<'a>(&self) -> &'a [u8] {
        let start = if self.unmarked_code.is_null() {
            self.code
        } else {
            self.unmarked_code
        };
        // SAFETY: both have that many bytes.
        unsafe { slice::from_raw_parts(start, self.code_bytes) }
    }

    /// # Safety
    /// `copy` has its instructions, and lasts.
    pub unsafe fn set_unmarked_code(&mut self, copy: *mut u8) {
        self.unmarked_code = copy;
    }

    /// `offset` must be that of an instruction.
    pub fn set_opcode(&mut self, offset: usize, opcode: u8) {
        // SAFETY: the instruction is within the code.
        unsafe { *self.code.add(offset) = opcode };
    }

    pub fn offset_of(&self, instruction: *const u8) -> usize {
        instruction.addr() - self.code.addr()
    }

    /// Has it interpreted in this round.
    pub fn note_visit(&mut self, round: u32) {
        (self.round, self.compiled_number, self.direct_call_bytes) = (round, 0, 0);
    }

    /// Has it run as the function at `place` in the compiled module.
    pub fn run_compiled(&mut self, place: u16, is_called_directly: bool) {
        (self.compiled_number, self.compiled_index) = (self.number, place);
        let call_bytes = self.shape().call_bytes.try_into().ok();
        self.direct_call_bytes = call_bytes.filter(|_| is_called_directly).unwrap_or(0);
    }
}
