//! Runs an instruction's quick code behind guards, and goes on in another way where those fail.
//!
//! Quick code must pass all its guards before it changes anything, counts of references included.

use wasm_encoder::ValType;

use super::code::field;
use super::emitter::Emitter;
use super::helper::{FIRST_OPERATION, Helper};
use super::locals::{CALL, EXIT_LOCALS};
use super::state::{Keeper, Kind, Operand, Place, State, VariableState};
use super::values::slot;
use crate::compiler::bytecode::Op;
use crate::compiler::helpers::{Position, Reason};
use crate::compiler::plan::Style;
use crate::internals::layout::CALL_PLACE;
use crate::internals::{Operation, realm};

/// A site whose guards have failed in this many generations no longer leaves the compiled code.
const MAX_FAILURES: u32 = 2;

impl Emitter<'_> {
    pub fn call_helper(&mut self, helper: Helper) {
        self.call_engine(helper as u32);
    }

    fn call_engine(&mut self, function: u32) {
        // Compiled code passes the address of its call along, so only the engine needs the stack pointer.
        self.op().local_get(CALL).global_set(0).call(function);
    }

    /// Lets a stack trace name the instruction that ends at `end`.
    pub fn note_place(&mut self, end: usize) {
        self.op()
            .local_get(CALL)
            .i32_const(end as i32)
            .i32_store(field(CALL_PLACE));
    }

    /// The guard fails if the top of wasm's stack is not 0.
    pub fn miss_if(&mut self) {
        let (label, is_rare) = self.miss.expect("a guard is within quick code");
        if is_rare {
            self.code.rarely_jump_if(label);
        } else {
            self.code.jump_if(label);
        }
    }

    pub fn miss_unless(&mut self) {
        self.op().i32_eqz();
        self.miss_if();
    }

    /// Has the interpreter go on at `offset`, and returns what it gives.
    pub fn leave(&mut self, offset: usize, reason: Reason) {
        let depth = self.state.operands.len();
        (0..depth).for_each(|position| self.write_operand(position));
        let borrowed = self.state.borrowed();
        let [place, lent] = EXIT_LOCALS;
        self.op()
            .i32_const(Position::new(offset, depth).with_reason(reason).bits())
            .local_set(place);
        self.op().i64_const(borrowed as i64).local_set(lent);
        self.code.jump(self.exit);
    }

    /// All that leaves goes through one call, which keeps the code small. It is a tail call, to free the native frame.
    pub fn end_function(&mut self) {
        let [place, lent] = EXIT_LOCALS;
        self.op().unreachable();
        self.code.end();
        self.op().local_get(CALL).local_get(place).local_get(lent);
        self.op()
            .local_get(CALL)
            .global_set(0)
            .return_call(Helper::InterpretRest as u32);
    }

    /// Runs `quick`, from which a failed guard jumps past the end. Says whether it has any guard.
    pub fn behind_guards(&mut self, is_last: bool, quick: impl FnOnce(&mut Self)) -> bool {
        self.miss = Some((self.code.begin_block(), is_last));
        if self.style == Style::Failing {
            self.call_helper(Helper::GuardFails);
            self.miss_if();
        }
        quick(self);
        self.miss = None;
        self.code.end()
    }

    /// What the guards find out holds from here on, since a failed one leaves for the interpreter.
    pub fn or_leave(&mut self, quick: impl FnOnce(&mut Self)) {
        let before = self.state.clone();
        let done = self.code.begin_block();
        let has_guards = self.behind_guards(true, |this| {
            quick(this);
            this.code.jump(done);
        });
        if has_guards {
            let after = core::mem::replace(&mut self.state, before);
            self.leave(self.instruction.offset, Reason::FailedGuard);
            self.state = after;
        }
        self.code.end();
    }

    /// Whether what the site has met so far is likely to be all that it will meet.
    pub fn trusts_site(&self) -> bool {
        let site = &self.site;
        !self.is_cautious
            && site.failed_in().count_ones() < MAX_FAILURES
            && !site.has_slow_case()
            && !site.has_many_cases()
    }

    /// For an instruction with one quick way. `is_enough` says that the site has met nothing else.
    pub fn attempt(&mut self, is_enough: bool, quick: impl Fn(&mut Self)) {
        if is_enough && self.trusts_site() {
            self.or_leave(quick);
        } else {
            self.or_run_slowly(&[()], |this, ()| quick(this));
        }
    }

    /// For an instruction with a quick way for each of `cases`.
    pub fn attempt_each<T: Copy>(&mut self, cases: &[T], quick: impl Fn(&mut Self, T)) {
        match cases {
            [only] if self.trusts_site() => self.or_leave(|this| quick(this, *only)),
            _ => self.or_run_slowly(cases, quick),
        }
    }

    /// Tries each case, and then the way that covers all. They meet again, so nothing is found out.
    pub fn or_run_slowly<T: Copy>(&mut self, cases: &[T], quick: impl Fn(&mut Self, T)) {
        if cases.is_empty() {
            return self.run_slowly();
        }
        self.own_heap_operands_below(self.instruction.takes);
        let before = self.state.clone();
        let kind = match self.instruction.op {
            Op::Compare(_) | Op::Equals { .. } => Kind::Bool,
            _ => Kind::Any,
        };
        let results: alloc::vec::Vec<u32> = (0..self.instruction.gives)
            .map(|_| self.locals.take(kind.wasm_type()))
            .collect();
        let done = self.code.begin_block();
        for (index, case) in cases.iter().enumerate() {
            self.behind_guards(
                index + 1 == cases.len() && !self.site.has_slow_case(),
                |this| {
                    quick(this, *case);
                    this.hand_over(&results, kind, &before);
                    this.code.jump(done);
                },
            );
            self.state = before.clone();
        }
        self.run_slowly();
        self.hand_over(&results, kind, &before);
        self.code.end();
        self.state = before;
        self.forget_what_has_changed();
        for local in results {
            self.state
                .operands
                .push(Operand::new(kind, Place::Local(local), Keeper::Itself));
        }
    }

    /// Moves the instruction's results into the locals where all its ways meet.
    fn hand_over(&mut self, results: &[u32], kind: Kind, before: &State) {
        for local in results.iter().rev() {
            let result = self.pop();
            let result = self.with_reference(result);
            self.load_whole(result);
            if kind.wasm_type() == ValType::I32 {
                self.op().i32_wrap_i64();
            }
            self.op().local_set(*local);
        }
        let mut kept = self.state.operands.iter().zip(&before.operands);
        assert!(
            kept.all(|(now, then)| now.has_reference() == then.has_reference()
                || !now.kind.may_be_counted())
        );
    }

    fn forget_what_has_changed(&mut self) {
        self.state
            .operands
            .truncate(self.state.operands.len() - self.instruction.takes);
        self.state.forget_signatures();
        if let Op::StepVariable { variable, .. } | Op::AddToVariable(variable) = self.instruction.op
        {
            self.state.variables[variable] = VariableState::of_kind(Kind::Any);
        }
    }

    /// The way that covers every case.
    pub fn run_slowly(&mut self) {
        match self.instruction.op {
            Op::Call { count, style, .. } => self.call(count, style),
            _ => self.step(),
        }
    }

    /// Leaves on wasm's stack whether it threw, and gives the reason to leave with in that case.
    fn call_step(&mut self, depth: usize) -> Reason {
        let instruction = self.instruction;
        let Some(operation) = Operation::of(instruction.opcode) else {
            self.op()
                .local_get(CALL)
                .i32_const(Position::new(instruction.offset, depth).bits());
            self.op().i32_const(instruction.opcode.into());
            self.call_helper(Helper::StepThrows);
            return Reason::ExceptionInStep;
        };
        let operand = match instruction.op {
            Op::GetField { atom, .. } => atom,
            Op::GetLength => realm().length_atom,
            Op::PutElement => self.function.header().shape.is_strict.into(),
            Op::NextValue(above) => above as u32,
            _ => instruction.takes as u32,
        };
        self.note_place(instruction.end);
        let end = slot(self.slot_of_operand(depth)).offset as i32;
        self.op()
            .local_get(CALL)
            .i32_const(end)
            .i32_add()
            .i32_const(operand as i32);
        self.call_engine(FIRST_OPERATION + operation as u32);
        Reason::Exception
    }

    /// Has QuickJS run the instruction.
    fn step(&mut self) {
        let instruction = self.instruction;
        let depth = self.state.operands.len();
        self.own_heap_operands();
        (depth - instruction.takes..depth).for_each(|position| self.own_operand(position));
        (depth.saturating_sub(instruction.reads)..depth)
            .for_each(|position| self.write_operand(position));
        let reason = self.call_step(depth);
        let taken = self.state.operands[depth - instruction.takes..].to_vec();
        self.forget_what_has_changed();
        self.code.begin_rare_if();
        self.leave(instruction.end, reason);
        self.code.end();
        for index in 0..instruction.gives {
            let is_catch = taken
                .get(index)
                .is_some_and(|operand| operand.kind == Kind::Catch);
            let place = Place::Slot(self.slot_of_operand(self.state.operands.len()));
            self.push(Operand::new(
                if is_catch { Kind::Catch } else { Kind::Any },
                place,
                Keeper::Itself,
            ));
        }
    }
}
