//! The instructions of `for…of` and of array destructuring, for arrays that need no iterator.

use wasm_encoder::ValType;

use rquickjs_sys as qjs;

use super::code::field;
use super::emitter::Emitter;
use super::helper::Helper;
use super::locals::CALL;
use super::state::{Keeper, Kind, Operand, Place};
use super::values::slot;
use crate::internals::layout::ARRAY_COUNT;
use crate::internals::{Value, class};

impl Emitter<'_> {
    fn has_quick_iteration(&self) -> bool {
        !self.cases().is_empty() || !self.site.has_run()
    }

    fn set_kind(&mut self, depth: usize, kind: Kind) {
        let position = self.state.operands.len() - 1 - depth;
        self.state.operands[position].kind = kind;
    }

    pub fn start_iteration(&mut self) {
        if self.has_quick_iteration() {
            self.attempt(true, |this| {
                let array = this.require(0, Kind::Object);
                this.op().local_get(array);
                this.call_helper(Helper::IteratesPlainly);
                this.miss_unless();
                this.push(Operand::constant(Value::cursor(0)));
                this.push_catch(0);
            });
        } else {
            self.run_slowly();
        }
        self.set_kind(0, Kind::Catch);
    }

    fn require_cursor(&mut self, cursor: Operand) {
        self.load_tag(cursor);
        self.op().i32_const(qjs::JS_TAG_UNINITIALIZED).i32_ne();
        self.miss_if();
    }

    /// Sets the locals for the value, and for whether there was none. The iterator's slots start at `first`.
    fn advance_cursor(&mut self, first: usize, value: u32, is_done: u32) {
        let in_slot = |index, kind| Operand::new(kind, Place::Slot(index), Keeper::Itself);
        self.require_cursor(in_slot(first + 1, Kind::Any));
        // It is `undefined` once it has ended.
        self.load_tag(in_slot(first, Kind::Any));
        self.op().i32_const(qjs::JS_TAG_OBJECT).i32_ne();
        self.miss_if();
        self.op().local_get(CALL).i32_load(slot(first));
        let array = self.keep(ValType::I32);
        self.op().local_get(CALL).i32_load(slot(first + 1));
        let index = self.keep(ValType::I32);
        self.op()
            .local_get(index)
            .local_get(array)
            .i32_load(field(ARRAY_COUNT))
            .i32_ge_u()
            .local_tee(is_done);
        self.code.begin_if();
        let length = self.require_array_length(array);
        self.op().local_get(index).local_get(length).i32_lt_u();
        self.miss_if();
        self.write_slot(first, Operand::constant(Value::UNDEFINED));
        self.release(Operand::new(
            Kind::Object,
            Place::Local(array),
            Keeper::Itself,
        ));
        self.op()
            .i64_const(Value::UNDEFINED.0 as i64)
            .local_set(value);
        self.code.begin_else();
        let address = self.address_of_element(array, index, class::ARRAY);
        self.op()
            .local_get(address)
            .i64_load(field(0))
            .local_set(value);
        self.retain(Operand::new(Kind::Any, Place::Local(value), Keeper::Heap));
        // The whole slot is written, since the processor is slow to read one that was written in halves.
        self.op()
            .local_get(CALL)
            .local_get(CALL)
            .i64_load(slot(first + 1))
            .i64_const(1)
            .i64_add()
            .i64_store(slot(first + 1));
        self.code.end();
    }

    pub fn next_value(&mut self, above: usize) {
        let first = self.state.operands.len() - above - 3;
        self.own_heap_operands();
        // The instruction changes these two in their slots.
        for position in [first, first + 1] {
            self.settle_operand(position);
        }
        self.state.operands[first] =
            Operand::new(Kind::Any, self.state.operands[first].place, Keeper::Itself);
        if self.has_quick_iteration() {
            self.attempt(true, |this| {
                let (value, is_done) = (
                    this.locals.take(ValType::I64),
                    this.locals.take(ValType::I32),
                );
                this.advance_cursor(this.slot_of_operand(first), value, is_done);
                this.push(Operand::new(Kind::Any, Place::Local(value), Keeper::Itself));
                this.push(Operand::new(
                    Kind::Bool,
                    Place::Local(is_done),
                    Keeper::Call,
                ));
            });
        } else {
            self.run_slowly();
        }
    }

    pub fn close_iteration(&mut self) {
        self.or_run_slowly(&[()], |this, ()| {
            // One that has ended needs no closing.
            this.load_tag(this.peek(2));
            this.op().i32_const(qjs::JS_TAG_UNDEFINED).i32_ne();
            this.code.begin_if();
            this.require_cursor(this.peek(1));
            this.call_helper(Helper::IteratorHasReturn);
            this.miss_if();
            this.code.end();
            (0..3).for_each(|_| this.drop_top());
        });
    }
}
