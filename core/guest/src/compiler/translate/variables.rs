//! Instructions that read and write variables, and that push constants.

use rquickjs_sys::JSAtom;
use wasm_encoder::ValType;

use super::code::field;
use super::emitter::Emitter;
use super::locals::CALL;
use super::state::{Keeper, Kind, MAX_BORROWERS, Operand, Place, State, VariableState};
use super::values::slot;
use crate::compiler::bytecode::{Requires, Variable};
use crate::compiler::site::Case;
use crate::internals::layout::*;
use crate::internals::{Value, realm};

impl Emitter<'_> {
    /// An inner function can change such a variable, so nothing is known of it.
    fn is_captured(&self, index: usize) -> bool {
        self.function.header().is_captured(index)
    }

    /// What a variable of the function's own holds, without a reference.
    pub fn variable(&mut self, index: usize) -> Operand {
        if self.is_captured(index) {
            self.op().local_get(CALL).i64_load(slot(index));
            return self.keep_as(Kind::Any, Keeper::Heap);
        }
        let VariableState {
            kind, is_borrowed, ..
        } = self.state.variables[index];
        let mut place = Place::Slot(index);
        if kind.wasm_type() != ValType::I64 {
            let own = self.locals.of_variable(index, kind.wasm_type());
            self.op().local_get(own);
            place = Place::Local(self.keep(kind.wasm_type()));
        }
        let keeper = if is_borrowed {
            Keeper::Call
        } else {
            Keeper::Variable
        };
        Operand {
            copies: Some(index),
            ..Operand::new(kind, place, keeper)
        }
    }

    pub fn push_variable(&mut self, index: usize) {
        let operand = self.variable(index);
        self.push(operand);
    }

    /// Makes the operands that copy a variable stand alone, since it is about to change.
    pub fn detach_copies(&mut self, index: usize) {
        for position in 0..self.state.operands.len() {
            let mut operand = self.state.operands[position];
            if operand.copies == Some(index) {
                operand = self.out_of_slot(operand);
                if operand.keeper == Keeper::Variable {
                    operand = self.with_reference(operand);
                }
                self.state.operands[position] = Operand {
                    copies: None,
                    ..operand
                };
            }
        }
    }

    /// `value` must be off the stack.
    pub fn assign(&mut self, index: usize, value: Operand) {
        self.detach_copies(index);
        let can_borrow =
            value.keeper == Keeper::Call && index < MAX_BORROWERS && !self.is_captured(index);
        let mut value = self.out_of_slot(value);
        if !can_borrow {
            value = self.with_reference(value);
        }
        let old = self.state.variables[index].has_reference().then(|| {
            let old = self.variable(index);
            Operand {
                keeper: Keeper::Itself,
                ..self.out_of_slot(old)
            }
        });
        self.write_slot(index, value);
        if !self.is_captured(index) {
            if value.kind.wasm_type() != ValType::I64 {
                let own = self.locals.of_variable(index, value.kind.wasm_type());
                self.load(value);
                self.op().local_set(own);
            }
            self.state.variables[index] = VariableState {
                kind: value.kind,
                is_borrowed: value.is_borrowed(),
                may_be_uninitialised: value.place == Place::Constant(Value::UNINITIALIZED),
                facts: value.facts,
            };
        }
        old.into_iter().for_each(|old| self.release(old));
    }

    /// Puts the variables into the form that they have in `wanted`.
    pub fn conform_variables(&mut self, wanted: &State) {
        for (index, wanted) in wanted.variables.iter().enumerate() {
            if !wanted.is_borrowed {
                self.own_variable(index);
            }
            if (self.state.variables[index].kind, wanted.kind) == (Kind::Int, Kind::Number) {
                let [int, float] = [ValType::I32, ValType::F64]
                    .map(|wasm_type| self.locals.of_variable(index, wasm_type));
                self.op()
                    .local_get(int)
                    .f64_convert_i32_s()
                    .local_set(float);
            }
        }
    }

    /// Fills the locals that variables have in `state` from their slots.
    pub fn load_variables(&mut self, state: &State) {
        for (index, VariableState { kind, .. }) in state.variables.iter().enumerate() {
            if kind.wasm_type() != ValType::I64 {
                self.locals.begin_instruction(&[]);
                self.load(Operand::new(*kind, Place::Slot(index), Keeper::Call));
                let own = self.locals.of_variable(index, kind.wasm_type());
                self.op().local_set(own);
            }
        }
    }

    pub fn load_function(&mut self) {
        self.op().local_get(CALL).i32_load(field(CALL_FUNCTION));
    }

    /// Gives a local with the variable's address.
    fn address_of(&mut self, variable: Variable) -> u32 {
        match variable {
            Variable::Own(index) => {
                _ = self
                    .op()
                    .local_get(CALL)
                    .i32_const(slot(index).offset as i32)
                    .i32_add()
            }
            Variable::Outer(index) => {
                self.load_function();
                self.op()
                    .i32_load(field(FUNCTION_CAPTURES))
                    .i32_load(field(4 * index))
                    .i32_load(field(CAPTURE_VARIABLE));
            }
        }
        self.keep(ValType::I32)
    }

    /// Guards what the variable whose address is in a local must be.
    pub fn require_variable(&mut self, address: u32, offset: u32, requires: Requires) {
        self.op()
            .local_get(address)
            .i64_load(field(offset))
            .i64_const(Value::UNINITIALIZED.0 as i64)
            .i64_eq();
        match requires {
            Requires::Uninitialised => self.miss_unless(),
            _ => self.miss_if(),
        }
    }

    /// The interpreter throws if it is not as required.
    fn check(&mut self, variable: Variable, requires: Requires) {
        let tracked = match variable {
            Variable::Own(index) if !self.is_captured(index) => Some(index),
            _ => None,
        };
        let is_initialised =
            tracked.is_some_and(|index| !self.state.variables[index].may_be_uninitialised);
        if requires == Requires::Nothing || (requires == Requires::Initialised && is_initialised) {
            return;
        }
        let address = self.address_of(variable);
        self.or_leave(|this| this.require_variable(address, 0, requires));
        if let Some(index) = tracked.filter(|_| requires == Requires::Initialised) {
            self.state.variables[index].may_be_uninitialised = false;
        }
    }

    pub fn get_variable(&mut self, variable: Variable, requires: Requires) {
        self.check(variable, requires);
        if let Variable::Own(index) = variable {
            return self.push_variable(index);
        }
        let address = self.address_of(variable);
        self.op().local_get(address).i64_load(field(0));
        let value = self.keep_as(Kind::Any, Keeper::Heap);
        self.push(value);
    }

    pub fn put_variable(&mut self, variable: Variable, requires: Requires) {
        self.check(variable, requires);
        if let Variable::Own(index) = variable {
            let facts = self.facts(0);
            let value = self.pop();
            return self.assign(index, Operand { facts, ..value });
        }
        let address = self.address_of(variable);
        let old = self.exchange_top(address, 0);
        self.release(old);
    }

    pub fn set_variable(&mut self, variable: Variable) {
        self.put_variable(variable, Requires::Nothing);
        self.get_variable(variable, Requires::Nothing);
    }

    pub fn push_constant(&mut self, index: u32) {
        if let [Case::Number(number)] = self.cases()[..] {
            return self.push(Operand::constant(number));
        }
        self.load_function();
        self.op()
            .i32_load(field(FUNCTION_BYTECODE))
            .i32_load(field(BYTECODE_CONSTANTS))
            .i64_load(field(8 * index));
        let constant = self.keep_as(Kind::Any, Keeper::Call);
        self.push(constant);
    }

    pub fn push_atom(&mut self, atom: JSAtom) {
        if self.cases() != [Case::Usual] {
            return self.run_slowly();
        }
        self.op()
            .i32_const(realm().atoms as i32)
            .i32_load(field(0))
            .i32_load(field(4 * atom));
        let string = self.keep_as(Kind::String, Keeper::Call);
        self.push(string);
    }
}
