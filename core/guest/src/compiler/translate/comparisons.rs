//! Instructions that compare and test.

use rquickjs_sys as qjs;
use wasm_encoder::ValType;

use super::code::field;
use super::emitter::Emitter;
use super::helper::Helper;
use super::state::{Kind, Operand, Place};
use crate::compiler::bytecode::Order;
use crate::compiler::site::Types;
use crate::internals::Value;
use crate::internals::layout::{IS_INDIRECT, STRING_KINDS, STRING_LENGTH, STRING_UNITS};

fn is_nullish_constant(operand: Operand) -> bool {
    matches!(operand.place, Place::Constant(value) if value.is_nullish())
}

/// Whether only a value with the same bits is equal to it.
fn is_unique(operand: Operand) -> bool {
    matches!(operand.kind, Kind::Object | Kind::Bool) || is_nullish_constant(operand)
}

impl Emitter<'_> {
    /// Puts the boolean on wasm's stack in the place of the top `count` operands.
    fn decide(&mut self, count: usize) {
        let result = self.keep_uncounted(Kind::Bool);
        self.replace_top(count, result);
    }

    /// Puts both on wasm's stack, and says whether as ints.
    fn load_two_numbers(&mut self) -> bool {
        let are_ints =
            self.expects_ints(2) && (0..2).all(|depth| self.peek(depth).kind != Kind::Number);
        let [a, b] = [1, 0].map(|depth| {
            if are_ints {
                self.require(depth, Kind::Int)
            } else {
                self.require_number(depth)
            }
        });
        self.op().local_get(a).local_get(b);
        are_ints
    }

    pub fn compare(&mut self, order: Order) {
        self.attempt_on_numbers(|this| {
            match (this.load_two_numbers(), order) {
                (true, Order::Less) => this.op().i32_lt_s(),
                (true, Order::AtMost) => this.op().i32_le_s(),
                (true, Order::Greater) => this.op().i32_gt_s(),
                (true, Order::AtLeast) => this.op().i32_ge_s(),
                (false, Order::Less) => this.op().f64_lt(),
                (false, Order::AtMost) => this.op().f64_le(),
                (false, Order::Greater) => this.op().f64_gt(),
                (false, Order::AtLeast) => this.op().f64_ge(),
            };
            this.decide(2);
        });
    }

    fn numbers_equal(&mut self) {
        if self.load_two_numbers() {
            self.op().i32_eq();
        } else {
            self.op().f64_eq();
        }
    }

    fn bits_equal(&mut self) {
        self.load_whole(self.peek(1));
        self.load_whole(self.peek(0));
        self.op().i64_eq();
    }

    fn call_strictly_equal(&mut self) {
        self.load_whole(self.peek(1));
        self.load_whole(self.peek(0));
        self.call_helper(Helper::StrictlyEqual);
    }

    /// Leaves on wasm's stack whether two strings of one length may start alike.
    fn may_start_alike(&mut self, a: u32, b: u32) {
        let load_both = |this: &mut Self, offset| {
            this.op()
                .local_get(a)
                .i32_load(field(offset))
                .local_get(b)
                .i32_load(field(offset));
        };
        load_both(self, STRING_KINDS);
        self.op().i32_or().i32_const(IS_INDIRECT as i32).i32_and();
        // The low byte of the first unit comes first in both widths.
        load_both(self, STRING_UNITS);
        self.op()
            .i32_xor()
            .i32_const(0xff)
            .i32_and()
            .i32_eqz()
            .i32_or();
        // An empty string has no first unit.
        self.op()
            .local_get(a)
            .i32_load(field(STRING_LENGTH))
            .i32_const(1)
            .i32_shl()
            .i32_eqz()
            .i32_or();
    }

    fn strings_equal(&mut self) {
        let (a, b) = (self.require(1, Kind::String), self.require(0, Kind::String));
        self.op().local_get(a).local_get(b).i32_eq();
        let result = self.keep(ValType::I32);
        // Shifting leaves out whether each is wide.
        self.op()
            .local_get(a)
            .i32_load(field(STRING_LENGTH))
            .local_get(b)
            .i32_load(field(STRING_LENGTH));
        self.op()
            .i32_xor()
            .i32_const(1)
            .i32_shl()
            .local_get(result)
            .i32_or()
            .i32_eqz();
        self.code.begin_if();
        self.may_start_alike(a, b);
        self.code.begin_if();
        self.call_strictly_equal();
        self.op().local_set(result);
        self.code.end();
        self.code.end();
        self.op().local_get(result);
    }

    /// It needs no guard.
    fn any_strictly_equal(&mut self) {
        self.bits_equal();
        let result = self.keep(ValType::I32);
        // These lie around the tag of an int, which is equal to more than itself only if the other is a float.
        for depth in [1, 0] {
            self.load_tag(self.peek(depth));
            self.op()
                .i32_const(qjs::JS_TAG_OBJECT)
                .i32_sub()
                .i32_const(qjs::JS_TAG_UNDEFINED - qjs::JS_TAG_OBJECT)
                .i32_gt_u();
        }
        self.op().i32_or();
        self.code.begin_if();
        self.call_strictly_equal();
        self.op().local_set(result);
        self.code.end();
        self.op().local_get(result);
    }

    fn objects_equal(&mut self) {
        let (a, b) = (self.require(1, Kind::Object), self.require(0, Kind::Object));
        self.op().local_get(a).local_get(b).i32_eq();
    }

    pub fn equals(&mut self, is_strict: bool, when: bool) {
        let finish = move |this: &mut Self| {
            if !when {
                this.op().i32_eqz();
            }
            this.decide(2);
        };
        let (first, second) = (self.peek(1), self.peek(0));
        let has_only = |types| self.site.has_run() && self.has_met_only(types);
        let guarded: Option<fn(&mut Self)> = if has_only(Types::STRING) {
            Some(Self::strings_equal)
        } else if has_only(Types::NUMBER) {
            Some(Self::numbers_equal)
        } else {
            (!is_strict && has_only(Types::OBJECT)).then_some(Self::objects_equal)
        };
        if is_strict && (is_unique(first) || is_unique(second)) {
            self.bits_equal();
        } else if is_nullish_constant(first) || is_nullish_constant(second) {
            self.load_is_nullish(if is_nullish_constant(first) {
                second
            } else {
                first
            });
        } else if let Some(quick) = guarded.filter(|_| self.trusts_site() || !is_strict) {
            return self.attempt(true, |this| {
                quick(this);
                finish(this);
            });
        } else if is_strict {
            self.any_strictly_equal();
        } else {
            return self.attempt_on_numbers(|this| {
                this.numbers_equal();
                finish(this);
            });
        }
        finish(self);
    }

    fn load_is_nullish(&mut self, operand: Operand) {
        self.load_tag(operand);
        self.op()
            .i32_const(qjs::JS_TAG_NULL)
            .i32_sub()
            .i32_const(qjs::JS_TAG_UNDEFINED - qjs::JS_TAG_NULL)
            .i32_le_u();
    }

    pub fn is_nullish(&mut self) {
        self.load_is_nullish(self.peek(0));
        self.decide(1);
    }

    pub fn is(&mut self, value: Value) {
        self.load_whole(self.peek(0));
        self.op().i64_const(value.0 as i64).i64_eq();
        self.decide(1);
    }

    /// Pops the top operand, and gives a local that is not 0 if that is truthy.
    pub fn pop_truth(&mut self) -> u32 {
        let top = self.pop();
        let truth = self.locals.take(ValType::I32);
        match top.kind {
            Kind::Int | Kind::Bool | Kind::Object => self.load(top),
            Kind::Float | Kind::Number => {
                self.load(top);
                self.op().f64_abs().f64_const(0.0.into()).f64_gt();
            }
            _ => {
                // The low half of an object, an int, a boolean, `null` and `undefined` tells.
                self.load_whole(top);
                self.op().i32_wrap_i64().local_set(truth);
                self.load_tag(top);
                self.op()
                    .i32_const(qjs::JS_TAG_OBJECT)
                    .i32_sub()
                    .i32_const(qjs::JS_TAG_UNDEFINED - qjs::JS_TAG_OBJECT)
                    .i32_gt_u();
                self.code.begin_rare_if();
                self.load_whole(top);
                self.call_helper(Helper::IsTruthy);
                self.op().local_set(truth);
                self.code.end();
                self.op().local_get(truth);
            }
        }
        self.op().local_set(truth);
        self.release(top);
        truth
    }

    pub fn not(&mut self) {
        let truth = self.pop_truth();
        self.op().local_get(truth).i32_eqz();
        self.decide(0);
    }
}
