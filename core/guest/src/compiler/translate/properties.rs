//! Instructions that read and write properties and globals.

use alloc::vec::Vec;

use rquickjs_sys::{self as qjs, JSAtom};
use wasm_encoder::ValType;

use super::code::field;
use super::emitter::Emitter;
use super::helper::Helper;
use super::state::{Facts, Keeper, Kind, Operand};
use crate::compiler::builtins::builtins;
use crate::compiler::bytecode::Requires;
use crate::compiler::site::{Case, Path};
use crate::internals::layout::*;
use crate::internals::{Value, class, realm};

fn value_offset(path: Path) -> u32 {
    8 * u32::from(path.index)
}

impl Emitter<'_> {
    fn load_signature(&mut self, object: u32) {
        self.op()
            .local_get(object)
            .i32_load(field(OBJECT_SHAPE))
            .i64_load(field(SHAPE_SIGNATURE));
    }

    fn require_signature(&mut self, object: u32, signature: u64) {
        self.load_signature(object);
        self.op().i64_const(signature as i64).i64_ne();
        self.miss_if();
    }

    /// Guards that the operand is an object with this signature, and gives its local.
    fn require_shape(&mut self, depth: usize, signature: u64) -> u32 {
        let object = self.require(depth, Kind::Object);
        let facts = self.facts(depth);
        if facts.signature != Some(signature) {
            self.require_signature(object, signature);
            self.note_facts(
                depth,
                Facts {
                    signature: Some(signature),
                    ..facts
                },
            );
        }
        object
    }

    /// Guards that the operand is an object of this class, and gives its local.
    pub fn require_class(&mut self, depth: usize, class: u16) -> u32 {
        let object = self.require(depth, Kind::Object);
        let facts = self.facts(depth);
        if facts.class != Some(class) {
            self.op()
                .local_get(object)
                .i32_load16_u(field(OBJECT_CLASS))
                .i32_const(class.into())
                .i32_ne();
            self.miss_if();
            self.note_facts(
                depth,
                Facts {
                    class: Some(class),
                    ..facts
                },
            );
        }
        object
    }

    pub fn require_flag(&mut self, object: u32, flag: u8) {
        self.op()
            .local_get(object)
            .i32_load8_u(field(OBJECT_FLAGS))
            .i32_const(flag.into())
            .i32_and();
        self.miss_unless();
    }

    /// Guards that there is one, which a proxy never has.
    fn require_prototype(&mut self, object: u32) -> u32 {
        self.op()
            .local_get(object)
            .i32_load(field(OBJECT_SHAPE))
            .i32_load(field(SHAPE_PROTOTYPE));
        let prototype = self.keep(ValType::I32);
        self.op().local_get(prototype);
        self.miss_unless();
        prototype
    }

    /// Guards the prototypes on the path, and gives its last object.
    fn follow(&mut self, object: u32, path: Path) -> u32 {
        if path.depth == 0 {
            return object;
        }
        self.op().i64_const(0);
        let signatures = self.keep(ValType::I64);
        let mut holder = object;
        for _ in 0..path.depth {
            holder = self.require_prototype(holder);
            self.op().local_get(signatures).i64_const(1).i64_rotl();
            self.load_signature(holder);
            self.op().i64_xor().local_set(signatures);
        }
        self.op()
            .local_get(signatures)
            .i64_const(path.prototypes as i64)
            .i64_ne();
        self.miss_if();
        holder
    }

    /// Guards that `holder` is no proxy, and has no prototype.
    fn require_end(&mut self, holder: u32) {
        self.op()
            .local_get(holder)
            .i32_load(field(OBJECT_SHAPE))
            .i32_load(field(SHAPE_PROTOTYPE));
        self.op()
            .local_get(holder)
            .i32_load16_u(field(OBJECT_CLASS))
            .i32_const(class::PROXY.into())
            .i32_eq()
            .i32_or();
        self.miss_if();
    }

    /// Gives a local with the address of the holder's values.
    fn values_of(&mut self, holder: u32, path: Path) -> u32 {
        if path.may_be_lazy {
            self.op().local_get(holder).i32_load(field(OBJECT_SHAPE));
            let shape = self.keep(ValType::I32);
            // The keys follow the buckets, of which there is one more than the mask says.
            self.op()
                .local_get(shape)
                .i32_load(field(SHAPE_BUCKET_MASK))
                .i32_const(2)
                .i32_shl()
                .local_get(shape)
                .i32_add();
            self.op()
                .i32_load(field(SHAPE_BUCKETS + 4 + value_offset(path)));
            self.op()
                .i32_const((qjs::JS_PROP_TMASK << KEY_FLAGS_SHIFT) as i32)
                .i32_and();
            self.miss_if();
        }
        self.op().local_get(holder).i32_load(field(OBJECT_VALUES));
        self.keep(ValType::I32)
    }

    fn value_in(&mut self, holder: u32, path: Path) -> Operand {
        let values = self.values_of(holder, path);
        self.op()
            .local_get(values)
            .i64_load(field(value_offset(path)));
        self.keep_as(Kind::Any, Keeper::Heap)
    }

    fn keep_address(&mut self, address: usize) -> u32 {
        self.op().i32_const(address as i32);
        self.keep(ValType::I32)
    }

    /// Gives a local with the length of the plain array in a local.
    pub fn require_array_length(&mut self, array: u32) -> u32 {
        self.op()
            .local_get(array)
            .i32_load(field(OBJECT_VALUES))
            .i64_load(field(0));
        let length = self.keep(ValType::I64);
        self.op()
            .local_get(length)
            .i64_const(32)
            .i64_shr_u()
            .i32_wrap_i64();
        self.miss_if();
        self.op().local_get(length).i32_wrap_i64();
        self.keep(ValType::I32)
    }

    fn read(&mut self, case: Case, atom: JSAtom) -> Operand {
        match case {
            Case::Property(path) => {
                let object = self.require_shape(0, path.signature);
                let holder = self.follow(object, path);
                return self.value_in(holder, path);
            }
            Case::StringProperty(path) => {
                self.require(0, Kind::String);
                let prototype = self.keep_address(builtins().string_prototype.0 as usize);
                self.require_signature(prototype, path.signature);
                let holder = self.follow(prototype, path);
                return self.value_in(holder, path);
            }
            Case::NoProperty(path) => {
                let object = self.require_shape(0, path.signature);
                let last = self.follow(object, path);
                self.require_end(last);
                return Operand::constant(Value::UNDEFINED);
            }
            Case::TypedLength(path) => {
                self.require_class(0, path.class.into());
                let array = self.require_shape(0, path.signature);
                let holder = self.follow(array, path);
                self.op()
                    .local_get(holder)
                    .i32_load(field(OBJECT_VALUES))
                    .i32_load(field(value_offset(path)));
                self.op()
                    .i32_const(builtins().typed_length.0 as i32)
                    .i32_ne();
                self.miss_if();
                self.op().local_get(array).i32_load(field(ARRAY_COUNT));
            }
            Case::ArrayLength => {
                let array = self.require_class(0, class::ARRAY);
                let length = self.require_array_length(array);
                self.op().local_get(length);
            }
            Case::StringLength => {
                let string = self.require(0, Kind::String);
                self.op()
                    .local_get(string)
                    .i32_load(field(STRING_LENGTH))
                    .i32_const(!IS_WIDE as i32)
                    .i32_and();
            }
            _ => return self.search(atom),
        }
        self.keep_uncounted(Kind::Int)
    }

    fn search(&mut self, atom: JSAtom) -> Operand {
        let object = self.require(0, Kind::Object);
        self.op().local_get(object).i32_const(atom as i32);
        self.call_helper(Helper::FindValue);
        self.require_found(Keeper::Heap)
    }

    /// Takes a helper's result from wasm's stack, and guards that it is a value.
    pub fn require_found(&mut self, keeper: Keeper) -> Operand {
        let found = self.keep_as(Kind::Any, keeper);
        self.load(found);
        self.op().i64_const(Value::UNINITIALIZED.0 as i64).i64_eq();
        self.miss_if();
        found
    }

    /// The site's cases, and a search for any other shape if it may meet one.
    fn cases_and_search(&self) -> Vec<Case> {
        let mut cases = self.cases();
        let has_only_slow_case = cases.is_empty() && self.site.has_slow_case();
        if (cases.len() != 1 || !self.trusts_site()) && !has_only_slow_case {
            cases.push(Case::Usual);
        }
        cases
    }

    pub fn get_field(&mut self, atom: JSAtom) {
        let takes = self.instruction.takes;
        let is_getter = |case: &Case| matches!(case, Case::Getter(..));
        let mut cases = self.cases_and_search();
        let has_getter = cases.iter().any(is_getter);
        cases.retain(
            |case| !matches!(case, Case::Getter(_, number) if self.callees.find(*number).is_none()),
        );
        let quick = |this: &mut Self, case| {
            if let Case::Getter(path, number) = case {
                return this.read_by_getter(path, number);
            }
            let value = this.read(case, atom);
            this.replace_top(takes, value);
        };
        // The guard on a getter fails until that has been visited, which is no reason to leave.
        if has_getter {
            self.or_run_slowly(&cases, quick);
        } else {
            self.attempt_each(&cases, quick);
        }
    }

    fn read_by_getter(&mut self, path: Path, number: u16) {
        let object = self.require_class(0, path.class.into());
        self.require_shape(0, path.signature);
        let holder = self.follow(object, path);
        self.op()
            .local_get(holder)
            .i32_load(field(OBJECT_VALUES))
            .i32_load(field(value_offset(path)));
        let getter = self.keep(ValType::I32);
        self.op().local_get(getter);
        self.miss_unless();
        self.call_getter(
            getter,
            self.callees
                .find(number)
                .expect("other getters were left out"),
        );
    }

    /// Adds the top operand to the object under it, as its last property.
    fn append(&mut self, atom: JSAtom, path: Path, asks_prototypes: bool) {
        self.require_class(1, class::OBJECT);
        let object = self.require_shape(1, path.signature);
        self.require_flag(object, IS_EXTENSIBLE);
        if asks_prototypes {
            let last = self.follow(object, path);
            self.require_end(last);
        }
        // Making room may collect garbage, or end the policy.
        self.own_heap_operands();
        self.note_place(self.instruction.end);
        let value = self.pop();
        let value = self.with_reference(value);
        self.op().local_get(object).i32_const(atom as i32);
        self.load_whole(value);
        self.call_helper(Helper::AppendProperty);
        self.state.forget_signatures();
    }

    pub fn put_field(&mut self, atom: JSAtom) {
        self.attempt_each(&self.cases_and_search(), |this, case| {
            let (address, offset) = match case {
                Case::NewProperty(path) => {
                    this.append(atom, path, true);
                    return this.drop_top();
                }
                Case::Property(path) => {
                    let object = this.require_shape(1, path.signature);
                    (this.values_of(object, path), value_offset(path))
                }
                _ => {
                    let object = this.require(1, Kind::Object);
                    this.op().local_get(object).i32_const(atom as i32);
                    this.call_helper(Helper::FindSlot);
                    let slot = this.keep(ValType::I32);
                    this.op().local_get(slot);
                    this.miss_unless();
                    (slot, 0)
                }
            };
            let old = this.exchange_top(address, offset);
            let holder = this.pop();
            this.release(old);
            this.release(holder);
        });
    }

    pub fn define_field(&mut self, atom: JSAtom) {
        let paths = self.site.cases().filter_map(|case| {
            if let Case::NewProperty(path) = case {
                Some(path)
            } else {
                None
            }
        });
        self.attempt_each(&paths.collect::<Vec<_>>(), |this, path| {
            this.append(atom, path, false)
        });
    }

    pub fn new_object(&mut self, capacity: u8) {
        self.own_heap_operands();
        self.note_place(self.instruction.end);
        self.op().i32_const(capacity.into());
        self.call_helper(Helper::NewLiteral);
        let object = self.keep_as(Kind::Object, Keeper::Itself);
        self.push(Operand {
            facts: Facts {
                class: Some(class::OBJECT),
                signature: Some(0),
            },
            ..object
        });
    }

    pub fn get_prototype(&mut self) {
        self.attempt(true, |this| {
            let object = this.require(0, Kind::Object);
            let prototype = this.require_prototype(object);
            this.op().local_get(prototype);
            let prototype = this.keep_as(Kind::Object, Keeper::Heap);
            this.replace_top(1, prototype);
        });
    }

    /// Gives a local with the address of the values among which the global is.
    fn require_global(&mut self, path: Path) -> u32 {
        let holders = [
            (realm().lexical_globals, path.signature),
            (realm().global_object, path.prototypes),
        ];
        let mut holder = 0;
        for (index, (address, signature)) in holders
            .into_iter()
            .enumerate()
            .take(usize::from(path.depth) + 1)
        {
            holder = self.keep_address(address.addr());
            if self.state.globals[index].replace(signature) != Some(signature) {
                self.require_signature(holder, signature);
            }
        }
        let values = self.values_of(holder, path);
        if path.depth == 0 {
            self.require_variable(values, value_offset(path), Requires::Initialised);
        }
        values
    }

    fn global_paths(&self) -> Vec<Path> {
        self.site
            .cases()
            .filter_map(|case| {
                if let Case::Global(path) = case {
                    Some(path)
                } else {
                    None
                }
            })
            .collect()
    }

    pub fn get_global(&mut self) {
        self.attempt_each(&self.global_paths(), |this, path| {
            let values = this.require_global(path);
            this.op()
                .local_get(values)
                .i64_load(field(value_offset(path)));
            let value = this.keep_as(Kind::Any, Keeper::Heap);
            this.push(value);
        });
    }

    pub fn put_global(&mut self) {
        self.attempt_each(&self.global_paths(), |this, path| {
            let values = this.require_global(path);
            let old = this.exchange_top(values, value_offset(path));
            this.release(old);
        });
    }
}
