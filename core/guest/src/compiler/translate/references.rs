//! Counts references. A value that something else keeps alive gets one only when it has to.
//!
//! Whatever the interpreter would free, compiled code frees at the same instruction and in the same order.

use rquickjs_sys as qjs;
use wasm_encoder::ValType;

use super::code::field;
use super::emitter::Emitter;
use super::helper::Helper;
use super::state::{Keeper, Kind, Operand};
use crate::internals::layout::COUNT_BEFORE;

impl Emitter<'_> {
    /// Adds `change` to the value's count, if it has one, and then runs `after` with the new count's local.
    fn change_count(&mut self, operand: Operand, change: i32, after: impl FnOnce(&mut Self, u32)) {
        if operand.kind == Kind::Any {
            self.load_whole(operand);
            self.op()
                .i64_const(i64::from(qjs::JS_TAG_FIRST) << 32)
                .i64_ge_u();
            self.code.begin_if();
            self.load_whole(operand);
            self.op().i32_wrap_i64();
        } else {
            self.load(operand);
        }
        let (address, count) = (
            self.locals.take(ValType::I32),
            self.locals.take(ValType::I32),
        );
        self.op()
            .i32_const(COUNT_BEFORE)
            .i32_sub()
            .local_tee(address);
        self.op()
            .local_get(address)
            .i32_load(field(0))
            .i32_const(change)
            .i32_add()
            .local_tee(count)
            .i32_store(field(0));
        after(self, count);
        if operand.kind == Kind::Any {
            self.code.end();
        }
        self.locals.give_back([address, count]);
    }

    pub fn retain(&mut self, operand: Operand) {
        if operand.kind.may_be_counted() {
            self.change_count(operand, 1, |_, _| {});
        }
    }

    pub fn with_reference(&mut self, operand: Operand) -> Operand {
        if !operand.is_borrowed() {
            return operand;
        }
        self.retain(operand);
        Operand {
            keeper: Keeper::Itself,
            ..operand
        }
    }

    pub fn own_operand(&mut self, position: usize) {
        self.state.operands[position] = self.with_reference(self.state.operands[position]);
    }

    /// It must come before anything is stored in an object or freed, and before any JS runs.
    pub fn own_heap_operands(&mut self) {
        self.own_heap_operands_below(0);
    }

    /// As [`Self::own_heap_operands`], but for the top `spared`.
    pub fn own_heap_operands_below(&mut self, spared: usize) {
        for position in 0..self.state.operands.len() - spared {
            if self.state.operands[position].keeper == Keeper::Heap {
                self.own_operand(position);
            }
        }
    }

    /// Gives up its reference, if it has one. It must be off the stack.
    pub fn release(&mut self, operand: Operand) {
        if !operand.has_reference() {
            return;
        }
        self.own_heap_operands();
        self.change_count(operand, -1, |this, count| {
            this.op().local_get(count).i32_eqz();
            this.code.begin_rare_if();
            this.load_whole(operand);
            this.call_helper(Helper::FreeValue);
            this.code.end();
        });
    }

    /// Puts `result` in the place of the top `count` operands, and releases those, the lowest first.
    pub fn replace_top(&mut self, count: usize, mut result: Operand) {
        let first = self.state.operands.len() - count;
        let taken = self.state.operands.split_off(first);
        if result.keeper == Keeper::Heap && taken.iter().any(Operand::has_reference) {
            result = self.with_reference(result);
        }
        let result = self.out_of_slot(result);
        taken.into_iter().for_each(|operand| self.release(operand));
        self.push(result);
    }

    pub fn drop_top(&mut self) {
        let top = self.pop();
        self.release(top);
    }

    /// Pops the top, and stores it at `offset` from the address in a local. Gives what was there, to be released.
    pub fn exchange_top(&mut self, address: u32, offset: u32) -> Operand {
        let top = self.pop();
        let top = self.with_reference(top);
        self.op().local_get(address).i64_load(field(offset));
        let old = self.keep_as(Kind::Any, Keeper::Itself);
        self.op().local_get(address);
        self.load_whole(top);
        self.op().i64_store(field(offset));
        old
    }
}
