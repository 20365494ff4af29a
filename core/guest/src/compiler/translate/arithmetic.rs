//! Instructions that compute with numbers.

use wasm_encoder::ValType;

use super::emitter::Emitter;
use super::helper::Helper;
use super::state::{Kind, Operand, Place};
use crate::compiler::bytecode::{Arithmetic, Bitwise};
use crate::compiler::site::Types;
use crate::internals::Value;

impl Emitter<'_> {
    pub fn has_met_only(&self, types: Types) -> bool {
        self.site.operands().iter().all(|met| met.is_within(types))
    }

    /// Whether quick code for numbers would ever be used.
    pub fn may_meet_numbers(&self) -> bool {
        !self.site.has_run()
            || self
                .site
                .operands()
                .iter()
                .all(|met| met.meets(Types::NUMBER))
    }

    /// Whether the top `count` operands are likely to be ints.
    pub fn expects_ints(&self, count: usize) -> bool {
        let is_float = |depth| self.peek(depth).kind == Kind::Float;
        let is_number = |depth| self.peek(depth).kind == Kind::Number;
        let has_met_float = self
            .site
            .operands()
            .iter()
            .any(|met| met.meets(Types::FLOAT));
        !has_met_float
            && !(0..count)
                .any(|depth| is_float(depth) || (is_number(depth) && self.site.failed_in() != 0))
    }

    pub fn attempt_on_numbers(&mut self, quick: impl Fn(&mut Self)) {
        if self.may_meet_numbers() {
            self.attempt(self.has_met_only(Types::NUMBER), quick);
        } else {
            self.run_slowly();
        }
    }

    /// Takes the float on wasm's stack, as the kind that the site's results have had.
    pub fn keep_number_result(&mut self) -> Operand {
        match self.site.result() {
            Types::FLOAT => self.keep_uncounted(Kind::Float),
            Types::INT if self.site.failed_in() == 0 => {
                let int = self.require_int_on_stack();
                self.op().local_get(int);
                self.keep_uncounted(Kind::Int)
            }
            _ => self.keep_uncounted(Kind::Number),
        }
    }

    /// Takes the `i64` on wasm's stack, and guards that it fits in an int.
    fn require_small(&mut self) -> u32 {
        let wide = self.keep(ValType::I64);
        self.op()
            .local_get(wide)
            .i64_extend32_s()
            .local_get(wide)
            .i64_ne();
        self.miss_if();
        self.op().local_get(wide).i32_wrap_i64();
        self.keep(ValType::I32)
    }

    fn on_ints(&mut self, operator: Arithmetic) -> Operand {
        let (a, b) = (self.require(1, Kind::Int), self.require(0, Kind::Int));
        let positive = |operand: Operand| match operand.place {
            Place::Constant(value) => value.as_int().filter(|int| *int > 0),
            _ => None,
        };
        match (operator, positive(self.peek(0))) {
            (Arithmetic::Add, Some(constant)) => {
                self.op()
                    .local_get(a)
                    .i32_const(i32::MAX - constant)
                    .i32_gt_s();
                self.miss_if();
                self.op().local_get(a).local_get(b).i32_add();
            }
            (Arithmetic::Subtract, Some(constant)) => {
                self.op()
                    .local_get(a)
                    .i32_const(i32::MIN + constant)
                    .i32_lt_s();
                self.miss_if();
                self.op().local_get(a).local_get(b).i32_sub();
            }
            (Arithmetic::Remainder, _) => self.remainder_of_ints(a, b),
            (_, constant) => {
                self.op()
                    .local_get(a)
                    .i64_extend_i32_s()
                    .local_get(b)
                    .i64_extend_i32_s();
                match operator {
                    Arithmetic::Add => self.op().i64_add(),
                    Arithmetic::Subtract => self.op().i64_sub(),
                    _ => self.op().i64_mul(),
                };
                let result = self.require_small();
                if operator == Arithmetic::Multiply && constant.or(positive(self.peek(1))).is_none()
                {
                    // It would be -0.
                    self.op()
                        .local_get(result)
                        .i32_eqz()
                        .local_get(a)
                        .local_get(b)
                        .i32_or()
                        .i32_const(0)
                        .i32_lt_s()
                        .i32_and();
                    self.miss_if();
                }
                self.op().local_get(result);
            }
        }
        self.keep_uncounted(Kind::Int)
    }

    fn remainder_of_ints(&mut self, a: u32, b: u32) {
        self.op().local_get(b).i32_const(0).i32_le_s();
        self.miss_if();
        self.op().local_get(a).local_get(b).i32_rem_s();
        let result = self.keep(ValType::I32);
        // It would be -0.
        self.op()
            .local_get(result)
            .i32_eqz()
            .local_get(a)
            .i32_const(0)
            .i32_lt_s()
            .i32_and();
        self.miss_if();
        self.op().local_get(result);
    }

    fn on_floats(&mut self, operator: Arithmetic) -> Operand {
        let (a, b) = (self.require_number(1), self.require_number(0));
        if operator == Arithmetic::Power {
            self.op().local_get(b).f64_const(2.0.into()).f64_ne();
            self.miss_if();
        }
        self.op()
            .local_get(a)
            .local_get(if operator == Arithmetic::Power { a } else { b });
        match operator {
            Arithmetic::Add => _ = self.op().f64_add(),
            Arithmetic::Subtract => _ = self.op().f64_sub(),
            Arithmetic::Multiply | Arithmetic::Power => _ = self.op().f64_mul(),
            Arithmetic::Divide => _ = self.op().f64_div(),
            Arithmetic::Remainder => self.call_helper(Helper::FloatRemainder),
        }
        self.keep_number_result()
    }

    /// Replaces the top two operands by their result.
    fn compute(&mut self, operator: Arithmetic) {
        let has_int_way = !matches!(operator, Arithmetic::Divide | Arithmetic::Power);
        let result =
            if has_int_way && self.expects_ints(2) && !self.site.result().meets(Types::FLOAT) {
                self.on_ints(operator)
            } else {
                self.on_floats(operator)
            };
        self.replace_top(2, result);
    }

    pub fn arithmetic(&mut self, operator: Arithmetic) {
        self.attempt_on_numbers(|this| this.compute(operator));
    }

    pub fn negate(&mut self) {
        self.attempt_on_numbers(|this| {
            this.push(Operand::constant(Value::int(-1)));
            this.compute(Arithmetic::Multiply);
        });
    }

    fn require_any_number(&mut self) {
        if self.expects_ints(1) {
            self.require(0, Kind::Int);
        } else {
            self.require_number(0);
        }
    }

    pub fn keep_number(&mut self) {
        self.attempt_on_numbers(Self::require_any_number);
    }

    pub fn step_top(&mut self, by: i32, keeps_old: bool) {
        self.attempt_on_numbers(|this| {
            if keeps_old {
                this.require_any_number();
                // A number needs no reference.
                this.push(Operand {
                    keeper: super::state::Keeper::Call,
                    ..this.peek(0)
                });
            }
            this.push(Operand::constant(Value::int(by.abs())));
            this.compute(if by > 0 {
                Arithmetic::Add
            } else {
                Arithmetic::Subtract
            });
        });
    }

    /// Adds `by`, or else the top operand.
    pub fn add_to_variable(&mut self, index: usize, by: Option<i32>) {
        // QuickJS may be the one to assign to it.
        self.detach_copies(index);
        self.own_variable(index);
        self.attempt_on_numbers(|this| {
            let addend = by.map_or_else(|| this.pop(), |by| Operand::constant(Value::int(by)));
            let addend = this.out_of_slot(addend);
            let variable = this.variable(index);
            this.state.operands.extend([variable, addend]);
            this.compute(Arithmetic::Add);
            let sum = this.pop();
            this.assign(index, sum);
        });
    }

    fn expects_int(&self, operand: usize) -> bool {
        self.site.operands()[operand].is_within(Types::INT)
    }

    pub fn bitwise(&mut self, operator: Bitwise) {
        self.attempt_on_numbers(|this| {
            let a = this.require_bits(1, this.expects_int(0));
            let b = this.require_bits(0, this.expects_int(1));
            this.op().local_get(a).local_get(b);
            match operator {
                Bitwise::And => this.op().i32_and(),
                Bitwise::Or => this.op().i32_or(),
                Bitwise::Xor => this.op().i32_xor(),
                Bitwise::ShiftLeft => this.op().i32_shl(),
                Bitwise::ShiftRight => this.op().i32_shr_s(),
                Bitwise::ShiftRightUnsigned => this.op().i32_shr_u(),
            };
            let result = match operator {
                Bitwise::ShiftRightUnsigned => this.keep_unsigned(),
                _ => this.keep_uncounted(Kind::Int),
            };
            this.replace_top(2, result);
        });
    }

    /// Takes the `i32` on wasm's stack as a number without a sign.
    pub fn keep_unsigned(&mut self) -> Operand {
        if self.site.result().meets(Types::FLOAT) {
            self.op().f64_convert_i32_u();
            return self.keep_uncounted(Kind::Number);
        }
        let int = self.keep_uncounted(Kind::Int);
        self.load(int);
        self.op().i32_const(0).i32_lt_s();
        self.miss_if();
        int
    }

    pub fn invert_bits(&mut self) {
        self.attempt_on_numbers(|this| {
            let bits = this.require_bits(0, this.expects_int(0));
            this.op().local_get(bits).i32_const(-1).i32_xor();
            let result = this.keep_uncounted(Kind::Int);
            this.replace_top(1, result);
        });
    }
}
