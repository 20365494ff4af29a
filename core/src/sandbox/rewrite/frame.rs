//! How much stack a function is counted as using, so that recursion traps at the same depth on every machine.

use wasmparser::Operator;

/// What counted frames may add up to. The native stack is larger by the largest frame.
pub const COUNTED_STACK_BYTES: i32 = 6 << 20;
const FRAME_BYTES: u32 = 128;
const VALUE_BYTES: u32 = 16;

/// A function's share of the counted stack.
#[derive(Clone, Copy)]
pub struct StackFrame {
    pub(super) bytes: i32,
    /// The local that holds the depth with this frame in it.
    pub(super) depth_here: u32,
}

/// Measures one function while it is validated. It counts as if the compiler spilled every value: the
/// locals, the most operands at once, and every result, since the compiler may keep one for reuse.
#[derive(Default)]
pub struct FrameMeter {
    results: u32,
    most_operands: u32,
    makes_calls: bool,
}

impl FrameMeter {
    /// Adds an instruction that gives `results` values, and leaves `operands` on the operand stack.
    pub fn add(&mut self, operator: &Operator<'_>, results: u32, operands: u32) {
        use Operator::*;
        if !matches!(
            operator,
            LocalGet { .. } | LocalTee { .. } | I32Const { .. } | BrIf { .. }
        ) {
            self.results += results;
        }
        self.makes_calls |= matches!(
            operator,
            Call { .. } | CallIndirect { .. } | ReturnCall { .. } | ReturnCallIndirect { .. }
        );
        self.most_operands = self.most_operands.max(operands);
    }

    /// `None` for a function that calls nothing, which needs no count.
    pub fn finish(self, locals: u32) -> Option<StackFrame> {
        let values = locals + self.most_operands + self.results;
        self.makes_calls.then_some(StackFrame {
            bytes: (FRAME_BYTES + VALUE_BYTES * values) as i32,
            depth_here: locals,
        })
    }
}
