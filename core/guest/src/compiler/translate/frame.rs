//! The start and the end of a compiled function, and the instructions that read its call.

use super::code::field;
use super::emitter::Emitter;
use super::helper::Helper;
use super::locals::CALL;
use super::state::{Keeper, Kind, MAX_BORROWERS, Operand, Place, VariableState};
use super::values::slot;
use crate::compiler::helpers::Reason;
use crate::internals::layout::*;
use crate::internals::{Value, realm};
use crate::js::STACK_BYTES;

const MAX_CHECKED_CAPTURES: u16 = 4;
/// Cranelift may keep a value in the native frame for each instruction, to use it again after a call.
const NATIVE_BYTES_PER_INSTRUCTION: usize = 16;
/// Compiled code may count on a native stack this many times as large as the one in linear memory. That is half of it.
const NATIVE_STACK_RATIO: usize = 16;

impl Emitter<'_> {
    /// The caller has written the arguments, without references.
    pub fn begin_function(&mut self) {
        let header = self.function.header();
        let shape = header.shape;
        for index in 0..shape.variable_count() {
            let is_argument = index < shape.argument_count.into();
            let kind = if is_argument || header.is_captured(index) {
                Kind::Any
            } else {
                Kind::Uncounted
            };
            self.state.variables.push(VariableState {
                is_borrowed: is_argument,
                ..VariableState::of_kind(kind)
            });
            if !is_argument {
                self.write_slot(index, Operand::constant(Value::UNDEFINED));
            } else if header.is_captured(index) || index >= MAX_BORROWERS {
                self.own_variable(index);
            }
        }
        for offset in self.capture_offsets() {
            self.op()
                .local_get(CALL)
                .i32_const(0)
                .i32_store(field(offset));
        }
    }

    /// QuickJS checks only its stack in linear memory. So deep in a recursion, a function whose native frame may be
    /// far larger than its call is left to the interpreter.
    pub fn require_native_stack(&mut self, instruction_count: usize) {
        let allowed = NATIVE_STACK_RATIO * self.function.header().shape.call_bytes as usize;
        let feared = NATIVE_BYTES_PER_INSTRUCTION * instruction_count;
        if feared <= allowed {
            return;
        }
        let usable = (u64::from(STACK_BYTES) * allowed as u64 / feared as u64) as usize;
        let lowest = realm().call_limit as usize + STACK_BYTES as usize - usable;
        self.op()
            .local_get(CALL)
            .i32_const(lowest as i32)
            .i32_lt_u();
        self.code.begin_rare_if();
        self.leave(0, Reason::Interpreted);
        self.code.end();
    }

    /// Hands the call to another part of its function, which finds `place` noted.
    pub fn go_on_in(&mut self, part: u32, place: usize) {
        self.note_place(place);
        self.op().local_get(CALL).return_call(part);
    }

    /// Opens code that runs if the call has `place` noted.
    pub fn begin_if_at(&mut self, place: usize) {
        self.op()
            .local_get(CALL)
            .i32_load(field(CALL_PLACE))
            .i32_const(place as i32)
            .i32_eq();
        self.code.begin_if();
    }

    pub fn own_variable(&mut self, index: usize) {
        let variable = self.state.variables[index];
        if variable.is_borrowed {
            self.retain(Operand::new(
                variable.kind,
                Place::Slot(index),
                Keeper::Call,
            ));
            self.state.variables[index].is_borrowed = false;
        }
    }

    pub fn return_top(&mut self) {
        let mut result = self.pop();
        let has_captured = self.function.header().shape.captured_count > 0;
        // A variable that is returned hands its reference over.
        let handed_over = result.copies.filter(|_| result.keeper == Keeper::Variable);
        if handed_over.is_none() {
            result = self.with_reference(result);
        }
        let result = self.out_of_slot(result);
        let operands = core::mem::take(&mut self.state.operands);
        if has_captured {
            self.op().local_get(CALL);
            self.call_helper(Helper::CloseCaptured);
        }
        for index in (0..self.state.variables.len()).filter(|index| Some(*index) != handed_over) {
            let variable = self.state.variables[index];
            if variable.has_reference() {
                self.release(Operand::new(
                    variable.kind,
                    Place::Slot(index),
                    Keeper::Itself,
                ));
            }
        }
        operands
            .into_iter()
            .for_each(|operand| self.release(operand));
        self.op()
            .i32_const(realm().current_frame as i32)
            .local_get(CALL)
            .i32_load(field(CALL_PREVIOUS))
            .i32_store(field(0));
        self.load_whole(result);
        self.op().return_();
    }

    /// There is nothing to do while no inner function has been made.
    pub fn close_variable(&mut self) {
        if self.function.header().shape.captured_count > MAX_CHECKED_CAPTURES {
            return self.run_slowly();
        }
        self.or_run_slowly(&[()], |this, ()| {
            this.op().i32_const(0);
            for offset in this.capture_offsets() {
                this.op().local_get(CALL).i32_load(field(offset)).i32_or();
            }
            this.miss_if();
        });
    }

    /// Where the call has its references to captured variables.
    fn capture_offsets(&self) -> impl Iterator<Item = u32> + use<> {
        let shape = self.function.header().shape;
        let first = slot(shape.variable_count() + usize::from(shape.stack_size)).offset as u32;
        (0..u32::from(shape.captured_count)).map(move |index| first + 4 * index)
    }

    pub fn push_this(&mut self) {
        let push = |this: &mut Self| {
            this.op().local_get(CALL).i64_load(field(CALL_THIS));
            let value = this.keep_as(Kind::Any, Keeper::Call);
            this.state.operands.push(value);
        };
        if self.function.header().shape.is_strict && !self.trusts_site() {
            return push(self);
        }
        self.attempt(true, |this| {
            push(this);
            this.require(0, Kind::Object);
        });
    }

    pub fn push_new_target(&mut self) {
        self.op()
            .local_get(CALL)
            .i64_load(field(CALL_NEW_TARGET))
            .i64_const(Value::UNDEFINED.0 as i64);
        self.op()
            .local_get(CALL)
            .i32_load8_u(field(CALL_IS_CONSTRUCTOR))
            .select();
        let new_target = self.keep_as(Kind::Any, Keeper::Call);
        self.push(new_target);
    }

    pub fn push_home_object(&mut self) {
        self.load_function();
        self.op().i32_load(field(FUNCTION_HOME_OBJECT));
        let home = self.keep_as(Kind::Object, Keeper::Call);
        self.load_whole(home);
        self.op().i64_const(Value::UNDEFINED.0 as i64);
        self.load(home);
        self.op().select();
        let home = self.keep_as(Kind::Any, Keeper::Call);
        self.push(home);
    }

    pub fn require_construction(&mut self) {
        self.or_leave(|this| {
            this.op()
                .local_get(CALL)
                .i32_load8_u(field(CALL_IS_CONSTRUCTOR));
            this.miss_unless();
        });
    }
}
