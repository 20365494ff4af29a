//! Instructions that read and write the elements of arrays and typed arrays.

use alloc::vec::Vec;

use wasm_encoder::ValType;

use super::code::field;
use super::emitter::Emitter;
use super::state::{Keeper, Kind, Operand};
use crate::compiler::site::{Case, Types};
use crate::internals::layout::*;
use crate::internals::{class, realm};

/// An element has 2 to this power bytes.
fn size_shift(class: u16) -> i32 {
    match class {
        class::INT8_ARRAY | class::UINT8_ARRAY | class::UINT8C_ARRAY => 0,
        class::INT16_ARRAY | class::UINT16_ARRAY => 1,
        class::INT32_ARRAY | class::UINT32_ARRAY | class::FLOAT32_ARRAY => 2,
        _ => 3,
    }
}

impl Emitter<'_> {
    fn classes(&self) -> Vec<u16> {
        let classes = self.site.cases().filter_map(|case| {
            if let Case::Element(class) = case {
                Some(class)
            } else {
                None
            }
        });
        classes
            .chain((!self.site.has_run()).then_some(class::ARRAY))
            .collect()
    }

    pub fn require_index(&mut self, depth: usize) -> u32 {
        if self.peek(depth).kind.is_number() || !self.site.operands()[0].meets(Types::FLOAT) {
            return self.require(depth, Kind::Int);
        }
        let float = self.require_number(depth);
        self.op().local_get(float);
        self.require_int_on_stack()
    }

    /// Guards that the element exists, and gives a local with its address.
    fn require_element(&mut self, array: u32, index: u32, class: u16) -> u32 {
        self.op()
            .local_get(index)
            .local_get(array)
            .i32_load(field(ARRAY_COUNT))
            .i32_ge_u();
        self.miss_if();
        self.address_of_element(array, index, class)
    }

    pub fn address_of_element(&mut self, array: u32, index: u32, class: u16) -> u32 {
        self.op()
            .local_get(array)
            .i32_load(field(ARRAY_DATA))
            .local_get(index)
            .i32_const(size_shift(class))
            .i32_shl()
            .i32_add();
        self.keep(ValType::I32)
    }

    fn read_element(&mut self, address: u32, class: u16) -> Operand {
        let mut op = self.op();
        op.local_get(address);
        let (_, kind) = match class {
            class::INT8_ARRAY => (op.i32_load8_s(field(0)), Kind::Int),
            class::UINT8_ARRAY | class::UINT8C_ARRAY => (op.i32_load8_u(field(0)), Kind::Int),
            class::INT16_ARRAY => (op.i32_load16_s(field(0)), Kind::Int),
            class::UINT16_ARRAY => (op.i32_load16_u(field(0)), Kind::Int),
            class::INT32_ARRAY | class::UINT32_ARRAY => (op.i32_load(field(0)), Kind::Int),
            class::FLOAT32_ARRAY => (op.f32_load(field(0)).f64_promote_f32(), Kind::Float),
            class::FLOAT64_ARRAY => (op.f64_load(field(0)), Kind::Float),
            _ => (op.i64_load(field(0)), Kind::Any),
        };
        match class {
            class::UINT32_ARRAY => self.keep_unsigned(),
            _ => self.keep_as(kind, Keeper::Heap),
        }
    }

    fn read_character(&mut self) -> Operand {
        let unit = self.char_code(1);
        self.load(unit);
        self.op().i32_const(128).i32_ge_u();
        self.miss_if();
        self.load(unit);
        self.op()
            .i32_const(2)
            .i32_shl()
            .i32_load(field(realm().ascii_strings as u32));
        let character = self.keep_as(Kind::String, Keeper::Call);
        self.load(character);
        self.miss_unless();
        character
    }

    pub fn get_element(&mut self) {
        let takes = self.instruction.takes;
        if self.cases() == [Case::Character] {
            // A character that has not been made yet is no reason to leave.
            return self.or_run_slowly(&[()], |this, ()| {
                let character = this.read_character();
                this.replace_top(takes, character);
            });
        }
        self.attempt_each(&self.classes(), |this, class| {
            let array = this.require_class(1, class);
            let index = this.require_index(0);
            let address = this.require_element(array, index, class);
            let element = this.read_element(address, class);
            this.replace_top(takes, element);
        });
    }

    fn write_typed_element(&mut self, array: u32, address: u32, class: u16) {
        self.op()
            .local_get(array)
            .i32_load(field(ARRAY_VIEW))
            .i32_load(field(VIEW_BUFFER));
        self.op()
            .i32_load(field(BUFFER_BODY))
            .i32_load8_u(field(BUFFER_IS_IMMUTABLE));
        self.miss_if();
        let number = if matches!(class, class::FLOAT32_ARRAY | class::FLOAT64_ARRAY) {
            let float = self.require_number(0);
            // The bits of a NaN could be read back, and must be those that the interpreter stores.
            self.op().local_get(float).local_get(float).f64_ne();
            self.code.begin_rare_if();
            self.op().f64_const(f64::NAN.into()).local_set(float);
            self.code.end();
            float
        } else {
            self.require_bits(0, self.site.operands()[1].is_within(Types::INT))
        };
        let mut op = self.op();
        op.local_get(address).local_get(number);
        match (class, size_shift(class)) {
            (class::FLOAT32_ARRAY, _) => op.f32_demote_f64().f32_store(field(0)),
            (class::FLOAT64_ARRAY, _) => op.f64_store(field(0)),
            (_, 0) => op.i32_store8(field(0)),
            (_, 1) => op.i32_store16(field(0)),
            _ => op.i32_store(field(0)),
        };
    }

    pub fn put_element(&mut self) {
        self.attempt_each(&self.classes(), |this, class| {
            let array = this.require_class(2, class);
            let index = this.require_index(1);
            let address = this.require_element(array, index, class);
            let old = if class == class::ARRAY {
                this.exchange_top(address, 0)
            } else {
                this.write_typed_element(array, address, class);
                this.pop()
            };
            let (_number, holder) = (this.pop(), this.pop());
            this.release(old);
            this.release(holder);
        });
    }

    /// An int is a key as it is.
    pub fn keep_key(&mut self, checks_object: bool) {
        self.attempt(true, |this| {
            if checks_object {
                this.require(1, Kind::Object);
            }
            this.require(0, Kind::Int);
        });
    }
}
