//! The body of one wasm function, with labels in place of depths.

use alloc::vec::Vec;

use wasm_encoder::{BlockType, BranchHint, Function, InstructionSink, MemArg, ValType};

/// An open block or loop.
#[derive(Clone, Copy, PartialEq)]
pub struct Label(usize);

#[derive(Default)]
pub struct Code {
    bytes: Vec<u8>,
    /// For each open block, whether anything jumps to it.
    open: Vec<bool>,
    /// The offsets of the branches that are seldom taken.
    rare: Vec<u32>,
    branches: usize,
    deepest: usize,
}

/// Nothing is known to be aligned, which costs nothing on the processors that wasmtime runs on.
pub fn field(offset: u32) -> MemArg {
    MemArg {
        offset: offset.into(),
        align: 0,
        memory_index: 0,
    }
}

impl Code {
    pub fn op(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }

    fn opened(&mut self) -> Label {
        self.open.push(false);
        self.deepest = self.deepest.max(self.open.len());
        Label(self.open.len() - 1)
    }

    pub fn begin_block(&mut self) -> Label {
        self.op().block(BlockType::Empty);
        self.opened()
    }

    pub fn begin_loop(&mut self) -> Label {
        self.op().loop_(BlockType::Empty);
        self.opened()
    }

    pub fn begin_if(&mut self) {
        self.branches += 1;
        self.op().if_(BlockType::Empty);
        self.opened();
    }

    pub fn begin_rare_if(&mut self) {
        self.rare.push(self.bytes.len() as u32);
        self.begin_if();
    }

    pub fn begin_else(&mut self) {
        self.op().else_();
    }

    /// Says whether anything jumps to the block that it ends.
    pub fn end(&mut self) -> bool {
        self.op().end();
        self.open.pop().expect("a block is open")
    }

    fn depth_of(&mut self, label: Label) -> u32 {
        self.branches += 1;
        self.open[label.0] = true;
        (self.open.len() - 1 - label.0) as u32
    }

    pub fn jump(&mut self, label: Label) {
        let depth = self.depth_of(label);
        self.op().br(depth);
    }

    pub fn jump_if(&mut self, label: Label) {
        let depth = self.depth_of(label);
        self.op().br_if(depth);
    }

    pub fn rarely_jump_if(&mut self, label: Label) {
        self.rare.push(self.bytes.len() as u32);
        self.jump_if(label);
    }

    pub fn branches(&self) -> usize {
        self.branches
    }

    pub fn deepest_nesting(&self) -> usize {
        self.deepest
    }

    pub fn finish(mut self, locals: &[ValType]) -> (Function, Vec<BranchHint>) {
        self.op().unreachable().end();
        let mut function = Function::new_with_locals_types(locals.iter().copied());
        let start = function.byte_len() as u32;
        function.raw(self.bytes);
        let hint = |offset| BranchHint {
            branch_func_offset: start + offset,
            branch_hint_value: 0,
        };
        (function, self.rare.into_iter().map(hint).collect())
    }
}
