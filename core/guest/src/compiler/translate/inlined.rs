//! Built-ins that compiled code runs without a call.

use wasm_encoder::ValType;

use super::code::field;
use super::emitter::Emitter;
use super::helper::Helper;
use super::state::{Keeper, Kind, Operand};
use crate::compiler::builtins::Builtin;
use crate::compiler::bytecode::CallStyle;
use crate::compiler::site::{Case, Types};
use crate::internals::layout::*;
use crate::internals::{Value, class};

impl Emitter<'_> {
    /// For a call whose site has met one built-in. It says whether it has quick code for this use of it.
    pub fn run_builtin(&mut self, count: usize, style: CallStyle) -> bool {
        let is_method = style == CallStyle::Method;
        let takes_numbers = self.may_meet_numbers();
        let Case::Builtin(builtin) = self.cases()[0] else {
            self.attempt_call(self.has_met_only(Types::NUMBER), Self::call_math);
            return true;
        };
        let fits = match builtin {
            Builtin::Push | Builtin::MapGet | Builtin::MapHas | Builtin::SetHas => {
                is_method && count == 1
            }
            Builtin::Pop => is_method && count == 0,
            Builtin::CharCodeAt => is_method && count == 1 && takes_numbers,
            Builtin::Min | Builtin::Max => count >= 2 && takes_numbers,
            Builtin::Imul => count == 2 && takes_numbers,
            _ => count == 1 && takes_numbers,
        };
        if fits && style != CallStyle::Constructor {
            // An array has to grow now and then.
            let is_enough = match builtin {
                Builtin::Push | Builtin::Pop => false,
                Builtin::MapGet | Builtin::MapHas | Builtin::SetHas => true,
                _ => self.has_met_only(Types::NUMBER),
            };
            self.attempt_call(is_enough, |this| {
                this.load_whole(this.peek(count));
                this.op().i64_const(builtin.function().0 as i64).i64_ne();
                this.miss_if();
                this.result_of(builtin, count)
            });
        }
        fits && style != CallStyle::Constructor
    }

    fn attempt_call(&mut self, is_enough: bool, quick: impl Fn(&mut Self) -> Operand) {
        self.attempt(is_enough, |this| {
            let result = quick(this);
            let first = this.state.operands.len() - this.instruction.takes;
            let taken = this.state.operands.split_off(first);
            taken
                .into_iter()
                .rev()
                .for_each(|operand| this.release(operand));
            this.push(result);
        });
    }

    fn call_math(&mut self) -> Operand {
        let number = self.require_number(0);
        self.load_whole(self.peek(1));
        self.op().local_get(number);
        self.call_helper(Helper::CallMath);
        let result = self.require_found(Keeper::Call);
        self.load(result);
        self.op()
            .i64_const(FLOAT_BIAS as i64)
            .i64_add()
            .f64_reinterpret_i64();
        self.keep_number_result()
    }

    fn result_of(&mut self, builtin: Builtin, count: usize) -> Operand {
        match builtin {
            Builtin::Min | Builtin::Max => self.extreme(builtin == Builtin::Min, count),
            Builtin::Imul => {
                let [a, b] =
                    [1, 0].map(|depth| self.require_bits(depth, self.has_met_only(Types::INT)));
                self.op().local_get(a).local_get(b).i32_mul();
                self.keep_uncounted(Kind::Int)
            }
            Builtin::CharCodeAt => self.char_code(2),
            Builtin::MapGet | Builtin::MapHas | Builtin::SetHas => self.look_up(builtin),
            Builtin::Push => {
                let array = self.require(2, Kind::Object);
                self.op().local_get(array);
                self.load_whole(self.peek(0));
                self.call_helper(Helper::PushInPlace);
                let length = self.keep_uncounted(Kind::Int);
                self.load(length);
                self.miss_unless();
                length
            }
            Builtin::Pop => {
                let array = self.require(1, Kind::Object);
                self.op().local_get(array);
                self.call_helper(Helper::PopInPlace);
                self.require_found(Keeper::Itself)
            }
            _ if builtin != Builtin::Sqrt
                && self.expects_ints(1)
                && !self.site.result().meets(Types::FLOAT) =>
            {
                self.of_int(builtin)
            }
            _ => self.of_float(builtin),
        }
    }

    fn of_int(&mut self, builtin: Builtin) -> Operand {
        let int = self.require(0, Kind::Int);
        if builtin == Builtin::Abs {
            self.op().local_get(int).i32_const(i32::MIN).i32_eq();
            self.miss_if();
            self.op()
                .i32_const(0)
                .local_get(int)
                .i32_sub()
                .local_get(int)
                .local_get(int)
                .i32_const(0)
                .i32_lt_s()
                .select();
        } else {
            self.op().local_get(int);
        }
        self.keep_uncounted(Kind::Int)
    }

    fn of_float(&mut self, builtin: Builtin) -> Operand {
        let float = self.require_number(0);
        self.op().local_get(float);
        match builtin {
            Builtin::Floor => self.op().f64_floor(),
            Builtin::Trunc => self.op().f64_trunc(),
            Builtin::Abs => self.op().f64_abs(),
            Builtin::Sqrt => self.op().f64_sqrt(),
            _ => self.op().f64_ceil(),
        };
        if builtin == Builtin::Round {
            // Adding a half would itself round.
            let above = self.keep(ValType::F64);
            self.op()
                .local_get(above)
                .f64_const(1.0.into())
                .f64_sub()
                .local_get(above);
            self.op()
                .local_get(above)
                .f64_const(0.5.into())
                .f64_sub()
                .local_get(float)
                .f64_gt()
                .select();
        }
        self.keep_number_result()
    }

    fn extreme(&mut self, is_least: bool, count: usize) -> Operand {
        let are_ints = self.expects_ints(count)
            && (0..count).all(|depth| self.peek(depth).kind != Kind::Number);
        let kind = if are_ints { Kind::Int } else { Kind::Number };
        let best = self.locals.take(kind.wasm_type());
        for depth in 0..count {
            let next = if are_ints {
                self.require(depth, Kind::Int)
            } else {
                self.require_number(depth)
            };
            let mut op = self.op();
            op.local_get(next);
            match (depth, are_ints, is_least) {
                (0, ..) => &mut op,
                (_, true, true) => op
                    .local_get(best)
                    .local_get(next)
                    .local_get(best)
                    .i32_lt_s()
                    .select(),
                (_, true, false) => op
                    .local_get(best)
                    .local_get(next)
                    .local_get(best)
                    .i32_gt_s()
                    .select(),
                (_, false, true) => op.local_get(best).f64_min(),
                (_, false, false) => op.local_get(best).f64_max(),
            }
            .local_set(best);
        }
        self.op().local_get(best);
        self.keep_uncounted(kind)
    }

    fn look_up(&mut self, builtin: Builtin) -> Operand {
        let map = self.require_class(
            2,
            if builtin == Builtin::SetHas {
                class::SET
            } else {
                class::MAP
            },
        );
        self.op().local_get(map);
        self.load_whole(self.peek(0));
        self.call_helper(Helper::FindInMap);
        if builtin != Builtin::MapGet {
            self.op().i32_const(0).i32_ne();
            return self.keep_uncounted(Kind::Bool);
        }
        // Address 0 can be read, and what is there is not used.
        let slot = self.keep(ValType::I32);
        self.op()
            .local_get(slot)
            .i64_load(field(0))
            .i64_const(Value::UNDEFINED.0 as i64)
            .local_get(slot)
            .select();
        let value = self.keep_as(Kind::Any, Keeper::Heap);
        self.with_reference(value)
    }

    /// The unit of the string at `depth` that the top operand names.
    pub fn char_code(&mut self, depth: usize) -> Operand {
        let (string, index) = (self.require(depth, Kind::String), self.require_index(0));
        self.op()
            .local_get(string)
            .i32_load(field(STRING_KINDS))
            .i32_const(IS_INDIRECT as i32)
            .i32_and();
        self.miss_if();
        self.op().local_get(string).i32_load(field(STRING_LENGTH));
        let length = self.keep(ValType::I32);
        self.op()
            .local_get(index)
            .local_get(length)
            .i32_const(!IS_WIDE as i32)
            .i32_and()
            .i32_ge_u();
        self.miss_if();
        let unit = self.locals.take(ValType::I32);
        self.op()
            .local_get(length)
            .i32_const(IS_WIDE as i32)
            .i32_and();
        self.code.begin_if();
        self.op()
            .local_get(string)
            .local_get(index)
            .i32_const(1)
            .i32_shl()
            .i32_add()
            .i32_load16_u(field(STRING_UNITS))
            .local_set(unit);
        self.code.begin_else();
        self.op()
            .local_get(string)
            .local_get(index)
            .i32_add()
            .i32_load8_u(field(STRING_UNITS))
            .local_set(unit);
        self.code.end();
        self.op().local_get(unit);
        self.keep_uncounted(Kind::Int)
    }
}
