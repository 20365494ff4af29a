//! Moves operands between wasm's stack, its locals and the call's slots, and checks their types.

use rquickjs_sys as qjs;
use wasm_encoder::{MemArg, ValType};

use super::code::field;
use super::emitter::Emitter;
use super::helper::Helper;
use super::locals::CALL;
use super::state::{Facts, Keeper, Kind, MAX_BORROWERS, Operand, Place};
use crate::internals::Value;
use crate::internals::layout::{CALL_SLOTS, FLOAT_BIAS};

/// A float below this size fits in an `i64`.
const LARGEST_WHOLE: f64 = 9e18;

pub fn slot(index: usize) -> MemArg {
    field(CALL_SLOTS + 8 * index as u32)
}

fn tag_of(kind: Kind) -> i32 {
    match kind {
        Kind::Int => qjs::JS_TAG_INT,
        Kind::Bool => qjs::JS_TAG_BOOL,
        Kind::String => qjs::JS_TAG_STRING,
        _ => qjs::JS_TAG_OBJECT,
    }
}

impl Emitter<'_> {
    /// Takes the top of wasm's stack into a new local.
    pub fn keep(&mut self, wasm_type: ValType) -> u32 {
        let local = self.locals.take(wasm_type);
        self.op().local_set(local);
        local
    }

    /// As [`Self::keep`], for a JS value.
    pub fn keep_as(&mut self, kind: Kind, keeper: Keeper) -> Operand {
        Operand::new(kind, Place::Local(self.keep(kind.wasm_type())), keeper)
    }

    pub fn keep_uncounted(&mut self, kind: Kind) -> Operand {
        self.keep_as(kind, Keeper::Call)
    }

    /// The operand that has `depth` others on top of it.
    pub fn peek(&self, depth: usize) -> Operand {
        self.state.operands[self.state.operands.len() - 1 - depth]
    }

    pub fn slot_of_operand(&self, position: usize) -> usize {
        self.state.variables.len() + position
    }

    pub fn push(&mut self, mut operand: Operand) {
        let position = self.state.operands.len();
        if operand.copies.is_none() && operand.place != Place::Slot(self.slot_of_operand(position))
        {
            operand = self.out_of_slot(operand);
        }
        if position >= MAX_BORROWERS {
            operand = self.with_reference(operand);
        }
        self.state.operands.push(operand);
    }

    /// Its reference, if it has one, is then the caller's.
    pub fn pop(&mut self) -> Operand {
        self.state
            .operands
            .pop()
            .expect("the bytecode keeps its stack")
    }

    /// For a value that must outlast a change of its slot.
    pub fn out_of_slot(&mut self, operand: Operand) -> Operand {
        if !matches!(operand.place, Place::Slot(_)) {
            return operand;
        }
        self.load(operand);
        Operand {
            place: Place::Local(self.keep(operand.kind.wasm_type())),
            ..operand
        }
    }

    /// Puts it on wasm's stack, as the type of its kind.
    pub fn load(&mut self, operand: Operand) {
        match (operand.place, operand.kind.wasm_type()) {
            (Place::Local(local), _) => _ = self.op().local_get(local),
            (Place::Constant(value), ValType::I32) => _ = self.op().i32_const(value.0 as i32),
            (Place::Constant(value), ValType::F64) => {
                _ = self
                    .op()
                    .f64_const(value.as_number().expect("it is a number").into())
            }
            (Place::Slot(index), ValType::I32) => {
                _ = self.op().local_get(CALL).i32_load(slot(index))
            }
            (Place::Slot(_), ValType::F64) => self.unbox_number(operand),
            _ => self.load_whole(operand),
        }
    }

    /// Puts it on wasm's stack as a whole value.
    pub fn load_whole(&mut self, operand: Operand) {
        match (operand.place, operand.kind) {
            (Place::Constant(value), _) => _ = self.op().i64_const(value.0 as i64),
            (Place::Slot(index), _) => _ = self.op().local_get(CALL).i64_load(slot(index)),
            (Place::Local(local), Kind::Float) => self.box_float(local),
            (Place::Local(local), Kind::Number) => self.box_number(local),
            (Place::Local(local), kind) if kind.wasm_type() == ValType::I32 => {
                self.op()
                    .local_get(local)
                    .i64_extend_i32_u()
                    .i64_const(i64::from(tag_of(kind)) << 32)
                    .i64_or();
            }
            (Place::Local(local), _) => _ = self.op().local_get(local),
        }
    }

    /// Every NaN becomes the one that QuickJS knows.
    fn box_float(&mut self, float: u32) {
        self.op()
            .local_get(float)
            .i64_reinterpret_f64()
            .i64_const(FLOAT_BIAS as i64)
            .i64_sub();
        self.op().i64_const(Value::float(f64::NAN).0 as i64);
        self.op()
            .local_get(float)
            .local_get(float)
            .f64_eq()
            .select();
    }

    fn box_number(&mut self, float: u32) {
        let int = self.truncate(float);
        self.op().local_get(int).i64_extend_i32_u();
        self.box_float(float);
        self.differs_from_int(float, int);
        self.op().i32_eqz().select();
    }

    fn truncate(&mut self, float: u32) -> u32 {
        self.op().local_get(float).i32_trunc_sat_f64_s();
        self.keep(ValType::I32)
    }

    /// It compares bits, so that -0 differs from 0.
    fn differs_from_int(&mut self, float: u32, int: u32) {
        self.op()
            .local_get(int)
            .f64_convert_i32_s()
            .i64_reinterpret_f64();
        self.op().local_get(float).i64_reinterpret_f64().i64_ne();
    }

    /// For a whole value. Unless its kind says that it is a number, that is guarded.
    fn unbox_number(&mut self, operand: Operand) {
        self.load_whole(operand);
        let whole = self.keep(ValType::I64);
        if operand.kind == Kind::Float {
            self.op()
                .local_get(whole)
                .i64_const(FLOAT_BIAS as i64)
                .i64_add()
                .f64_reinterpret_i64();
            return;
        }
        let float = self.locals.take(ValType::F64);
        // The tags of all other values lie together.
        self.op()
            .local_get(whole)
            .i64_const(32)
            .i64_shr_u()
            .i32_wrap_i64();
        self.op()
            .i32_const(qjs::JS_TAG_FIRST)
            .i32_sub()
            .i32_const(qjs::JS_TAG_FLOAT64 - qjs::JS_TAG_FIRST)
            .i32_ge_u();
        self.code.begin_if();
        self.op()
            .local_get(whole)
            .i64_const(FLOAT_BIAS as i64)
            .i64_add()
            .f64_reinterpret_i64()
            .local_set(float);
        self.code.begin_else();
        if operand.kind != Kind::Number {
            self.op()
                .local_get(whole)
                .i64_const(32)
                .i64_shr_u()
                .i32_wrap_i64();
            self.miss_if();
        }
        self.op()
            .local_get(whole)
            .i32_wrap_i64()
            .f64_convert_i32_s()
            .local_set(float);
        self.code.end();
        self.op().local_get(float);
    }

    pub fn load_tag(&mut self, operand: Operand) {
        self.load_whole(operand);
        self.op().i64_const(32).i64_shr_u().i32_wrap_i64();
    }

    /// Writes the operand at `position` to its slot. The state is unchanged.
    pub fn write_operand(&mut self, position: usize) {
        let (operand, index) = (
            self.state.operands[position],
            self.slot_of_operand(position),
        );
        if operand.place != Place::Slot(index) {
            self.write_slot(index, operand);
        }
    }

    pub fn write_slot(&mut self, index: usize, operand: Operand) {
        self.op().local_get(CALL);
        self.load_whole(operand);
        self.op().i64_store(slot(index));
    }

    /// Moves the operand at `position` to its slot, with a reference of its own.
    pub fn settle_operand(&mut self, position: usize) {
        self.own_operand(position);
        self.write_operand(position);
        let kind = self.state.operands[position].kind;
        self.state.operands[position] = Operand::new(
            kind,
            Place::Slot(self.slot_of_operand(position)),
            Keeper::Itself,
        );
    }

    /// Notes what a guard has found out, for the operand and for all that have its value.
    fn refine(&mut self, depth: usize, kind: Kind, local: u32) {
        let position = self.state.operands.len() - 1 - depth;
        let copies = self.state.operands[position].copies;
        for (other, operand) in self.state.operands.iter_mut().enumerate() {
            if other == position || (copies.is_some() && operand.copies == copies) {
                *operand = Operand {
                    copies,
                    ..Operand::new(kind, Place::Local(local), operand.keeper)
                };
            }
        }
        if let Some(index) = copies {
            let own = self.locals.of_variable(index, kind.wasm_type());
            self.op().local_get(local).local_set(own);
            let variable = &mut self.state.variables[index];
            variable.kind = kind;
            variable.is_borrowed &= kind.may_be_counted();
        }
    }

    pub fn facts(&self, depth: usize) -> Facts {
        let operand = self.peek(depth);
        operand
            .copies
            .map_or(operand.facts, |index| self.state.variables[index].facts)
    }

    pub fn note_facts(&mut self, depth: usize, facts: Facts) {
        let position = self.state.operands.len() - 1 - depth;
        match self.peek(depth).copies {
            Some(index) => self.state.variables[index].facts = facts,
            None => self.state.operands[position].facts = facts,
        }
    }

    /// Guards that the operand is of `kind`, whose values fit an `i32`, and gives a local with that.
    pub fn require(&mut self, depth: usize, kind: Kind) -> u32 {
        let operand = self.peek(depth);
        if operand.kind == kind {
            self.load(operand);
            return self.keep(ValType::I32);
        } else if kind == Kind::Int && operand.kind.is_number() {
            self.load(operand);
            return self.require_int_on_stack();
        }
        self.load_whole(operand);
        let whole = self.keep_as(Kind::Any, Keeper::Call);
        self.load_tag(whole);
        self.op().i32_const(tag_of(kind)).i32_ne();
        self.miss_if();
        self.load(whole);
        self.op().i32_wrap_i64();
        let local = self.keep(ValType::I32);
        if operand.kind == Kind::Any || (operand.kind == Kind::Uncounted && !kind.may_be_counted())
        {
            self.refine(depth, kind, local);
        }
        local
    }

    /// Guards that the float on wasm's stack is an int, and gives a local with that.
    pub fn require_int_on_stack(&mut self) -> u32 {
        let float = self.keep(ValType::F64);
        let int = self.truncate(float);
        self.differs_from_int(float, int);
        self.miss_if();
        int
    }

    /// Guards that the operand is a number, and gives a local with it as a float.
    pub fn require_number(&mut self, depth: usize) -> u32 {
        let operand = self.peek(depth);
        if !operand.kind.is_number() {
            self.unbox_number(operand);
            let float = self.keep(ValType::F64);
            if matches!(operand.kind, Kind::Any | Kind::Uncounted) {
                self.refine(depth, Kind::Number, float);
            }
            return float;
        }
        self.load(operand);
        if operand.kind == Kind::Int {
            self.op().f64_convert_i32_s();
        }
        self.keep(ValType::F64)
    }

    /// Guards that the operand is a number, and gives a local with its low 32 bits, as JavaScript's ToInt32.
    pub fn require_bits(&mut self, depth: usize, expects_int: bool) -> u32 {
        let kind = self.peek(depth).kind;
        if kind == Kind::Int || (expects_int && !kind.is_number()) {
            return self.require(depth, Kind::Int);
        } else if kind == Kind::Bool {
            return self.require(depth, Kind::Bool);
        }
        let float = self.require_number(depth);
        self.op()
            .local_get(float)
            .i64_trunc_sat_f64_s()
            .i32_wrap_i64();
        let bits = self.keep(ValType::I32);
        self.op()
            .local_get(float)
            .f64_abs()
            .f64_const(LARGEST_WHOLE.into())
            .f64_ge();
        self.code.begin_rare_if();
        self.op().local_get(float);
        self.call_helper(Helper::FloatBits);
        self.op().local_set(bits);
        self.code.end();
        bits
    }
}
