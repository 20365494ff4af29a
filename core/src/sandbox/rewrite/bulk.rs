//! Functions that fill or copy memory in pieces. Wasmtime checks the budget only between instructions.

use wasm_encoder::{BlockType, Function, InstructionSink, MemArg};
use wasmparser::Operator;

/// About 0.2 ms, if every page is new.
pub(super) const PIECE_BYTES: i32 = 256 << 10;

// The parameters, in the instruction's own order.
const TARGET: u32 = 0;
/// For a fill, the byte.
const SOURCE: u32 = 1;
const LENGTH: u32 = 2;

/// A `memory.fill`, or with a source a `memory.copy`, by the indices of its memories.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Bulk {
    target: u32,
    source: Option<u32>,
}

impl Bulk {
    pub fn of(operator: &Operator<'_>) -> Option<Self> {
        match *operator {
            Operator::MemoryFill { mem } => Some(Self {
                target: mem,
                source: None,
            }),
            Operator::MemoryCopy { dst_mem, src_mem } => Some(Self {
                target: dst_mem,
                source: Some(src_mem),
            }),
            _ => None,
        }
    }

    pub fn in_pieces(self) -> Function {
        let mut function = Function::new([]);
        let code = &mut function.instructions();
        is_long(code).if_(BlockType::Empty);
        // One that is out of bounds must trap before it writes anything.
        touch_last_byte(code, TARGET, self.target);
        if let Some(memory) = self.source {
            touch_last_byte(code, SOURCE, memory);
        }
        code.loop_(BlockType::Empty);
        advance(code, LENGTH, -PIECE_BYTES);
        if self.source.is_some() {
            // Overlapping regions are copied from the end that is not overwritten.
            code.local_get(TARGET)
                .local_get(SOURCE)
                .i32_gt_u()
                .if_(BlockType::Empty);
            code.local_get(TARGET)
                .local_get(LENGTH)
                .i32_add()
                .local_get(SOURCE)
                .local_get(LENGTH)
                .i32_add();
            self.run(code.i32_const(PIECE_BYTES)).else_();
            self.first_piece(code);
            advance(code, SOURCE, PIECE_BYTES);
            code.end();
        } else {
            self.first_piece(code);
        }
        is_long(code).br_if(0).end().end();
        self.run(code.local_get(TARGET).local_get(SOURCE).local_get(LENGTH))
            .end();
        function
    }

    fn first_piece(self, code: &mut InstructionSink<'_>) {
        self.run(
            code.local_get(TARGET)
                .local_get(SOURCE)
                .i32_const(PIECE_BYTES),
        );
        advance(code, TARGET, PIECE_BYTES);
    }

    fn run<'a, 'b>(self, code: &'a mut InstructionSink<'b>) -> &'a mut InstructionSink<'b> {
        match self.source {
            Some(source) => code.memory_copy(self.target, source),
            None => code.memory_fill(self.target),
        }
    }
}

fn is_long<'a, 'b>(code: &'a mut InstructionSink<'b>) -> &'a mut InstructionSink<'b> {
    code.local_get(LENGTH).i32_const(PIECE_BYTES).i32_gt_u()
}

fn advance(code: &mut InstructionSink<'_>, local: u32, by: i32) {
    code.local_get(local)
        .i32_const(by)
        .i32_add()
        .local_set(local);
}

/// Loads the region's last byte; if its end wraps around, the last address, which no memory has.
fn touch_last_byte(code: &mut InstructionSink<'_>, start: u32, memory_index: u32) {
    code.local_get(start)
        .local_get(LENGTH)
        .i32_add()
        .i32_const(1)
        .i32_sub()
        .i32_const(-1);
    code.local_get(start)
        .local_get(LENGTH)
        .i32_add()
        .local_get(start)
        .i32_gt_u()
        .select();
    code.i32_load8_u(MemArg {
        offset: 0,
        align: 0,
        memory_index,
    })
    .drop();
}
