//! Rewrites one function: splits its bulk operations, flags its drops and counts its frame.

use wasm_encoder::{BlockType, Encode, InstructionSink, ValType};
use wasmparser::{FuncToValidate, FunctionBody, Operator, Result, ValidatorResources};

use super::bulk::{Bulk, PIECE_BYTES};
use super::{Rewriter, Segment};

/// What counted frames may add up to. The native stack is larger by the largest frame.
pub const COUNTED_STACK_BYTES: i32 = 6 << 20;
const FRAME_BYTES: u32 = 128;
const VALUE_BYTES: u32 = 16;

/// A function's share of the counted stack.
#[derive(Clone, Copy)]
struct Frame {
    bytes: i32,
    /// The local that holds the depth with this frame in it.
    depth_here: u32,
}

impl Rewriter {
    pub(super) fn add_body(
        &mut self,
        function: &FunctionBody<'_>,
        checks: FuncToValidate<ValidatorResources>,
    ) -> Result<()> {
        let (bytes, base) = (function.as_bytes(), function.range().start);
        let frame = if self.counts_depth {
            frame_of(function, checks)?
        } else {
            None
        };
        let mut operators = function.get_operators_reader()?;
        let mut locals = function.get_binary_reader();
        let mut out = Vec::with_capacity(bytes.len());
        (locals.read_var_u32()? + u32::from(frame.is_some())).encode(&mut out);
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
        frame: Option<Frame>,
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
            (DataDrop { data_index }, _) => self.flag(Segment::Data(*data_index), code),
            (ElemDrop { elem_index }, _) => self.flag(Segment::Elements(*elem_index), code),
            (RefFunc { function_index }, _) => _ = self.referenced.insert(*function_index),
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

    fn flag(&mut self, segment: Segment, code: &mut InstructionSink<'_>) {
        let position = self.dropped.insert_full(segment).0;
        code.i32_const(1).global_set(self.flag_of(position));
    }

    fn enter(&self, frame: Frame, code: &mut InstructionSink<'_>) {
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

/// Counts as if the compiler spilled every value: the locals, the most operands at once, and every result,
/// since it may keep one for reuse. A function that calls nothing needs no count.
fn frame_of(
    function: &FunctionBody<'_>,
    checks: FuncToValidate<ValidatorResources>,
) -> Result<Option<Frame>> {
    use Operator::*;
    let mut validator = checks.into_validator(Default::default());
    validator.read_locals(&mut function.get_binary_reader())?;
    let (mut results, mut operands, mut calls) = (0, 0, false);
    for operator in function.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        if !matches!(
            operator,
            LocalGet { .. } | LocalTee { .. } | I32Const { .. } | BrIf { .. }
        ) {
            results += operator
                .operator_arity(&validator.visitor(offset))
                .map_or(0, |(_, given)| given);
        }
        calls |= matches!(
            operator,
            Call { .. } | CallIndirect { .. } | ReturnCall { .. } | ReturnCallIndirect { .. }
        );
        validator.op(offset, &operator)?;
        operands = operands.max(validator.operand_stack_height());
    }
    let locals = validator.len_locals();
    Ok(calls.then_some(Frame {
        bytes: (FRAME_BYTES + VALUE_BYTES * (locals + operands + results)) as i32,
        depth_here: locals,
    }))
}
