//! Rewrites one function: splits its bulk operations, flags its drops and counts its frame.

use wasm_encoder::{BlockType, Encode, InstructionSink, ValType};
use wasmparser::{FunctionBody, Operator, Result};

use super::bulk::{Bulk, PIECE_BYTES};
use super::frame::{COUNTED_STACK_BYTES, StackFrame};
use super::{DroppedSegment, Rewriter};

impl Rewriter {
    pub(super) fn add_body(
        &mut self,
        function: &FunctionBody<'_>,
        frame: Option<StackFrame>,
    ) -> Result<()> {
        let bytes = function.as_bytes();
        let base = function.range().start;
        let mut operators = function.get_operators_reader()?;
        let mut locals = function.get_binary_reader();
        let mut out = Vec::with_capacity(bytes.len());
        let own_local_groups = locals.read_var_u32()?;
        let added_local_groups = if frame.is_some() { 1 } else { 0 };
        (own_local_groups + added_local_groups).encode(&mut out);
        out.extend_from_slice(
            &bytes[locals.original_position() - base..operators.original_position() - base],
        );
        if let Some(frame) = frame {
            1u32.encode(&mut out);
            ValType::I32.encode(&mut out);
            self.enter(frame, &mut InstructionSink::new(&mut out));
        }
        let mut length_is_small = false;
        while !operators.eof() {
            let (operator, start) = operators.read_with_offset()?;
            match Bulk::of(&operator).filter(|_| !length_is_small) {
                Some(bulk) => {
                    let function = self.functions + self.split.insert_full(bulk).0 as u32;
                    InstructionSink::new(&mut out).call(function);
                }
                None => {
                    let original = &bytes[start - base..operators.original_position() - base];
                    self.copy(&operator, original, frame, &mut out);
                }
            }
            length_is_small = matches!(
                operator,
                Operator::I32Const {
                    value: 0..=PIECE_BYTES
                }
            );
        }
        self.code.raw(&out);
        Ok(())
    }

    fn copy(
        &mut self,
        operator: &Operator<'_>,
        original: &[u8],
        frame: Option<StackFrame>,
        out: &mut Vec<u8>,
    ) {
        use Operator::*;
        if let (ReturnCall { .. } | ReturnCallIndirect { .. }, Some(frame)) = (operator, frame) {
            let mut code = InstructionSink::new(out);
            code.local_get(frame.depth_here)
                .i32_const(frame.bytes)
                .i32_sub()
                .global_set(self.globals);
        }
        out.extend_from_slice(original);
        let code = &mut InstructionSink::new(out);
        match (operator, frame) {
            // The caller takes the callee's frame off, so that no way out of a function needs code.
            (Call { .. } | CallIndirect { .. }, Some(frame)) => {
                code.local_get(frame.depth_here).global_set(self.globals);
            }
            (DataDrop { data_index }, _) => self.flag(DroppedSegment::Data(*data_index), code),
            (ElemDrop { elem_index }, _) => self.flag(DroppedSegment::Elements(*elem_index), code),
            (RefFunc { function_index }, _) => {
                self.referenced.insert(*function_index);
            }
            (
                TableSet { .. }
                | TableGrow { .. }
                | TableFill { .. }
                | TableCopy { .. }
                | TableInit { .. },
                _,
            ) => self.changes_tables = true,
            _ => {}
        }
    }

    fn flag(&mut self, segment: DroppedSegment, code: &mut InstructionSink<'_>) {
        let position = self.dropped.insert_full(segment).0;
        code.i32_const(1).global_set(self.flag_of(position));
    }

    fn enter(&self, frame: StackFrame, code: &mut InstructionSink<'_>) {
        code.global_get(self.globals)
            .i32_const(frame.bytes)
            .i32_add()
            .local_tee(frame.depth_here);
        code.global_set(self.globals)
            .local_get(frame.depth_here)
            .i32_const(COUNTED_STACK_BYTES)
            .i32_gt_u();
        code.if_(BlockType::Empty).unreachable().end();
    }
}
