//! Calls of functions. A compiled function that the site has met is called directly.

use alloc::vec::Vec;

use wasm_encoder::ValType;

use super::callees::Callee;
use super::code::field;
use super::emitter::Emitter;
use super::helper::Helper;
use super::locals::CALL;
use super::state::{Keeper, Kind, Operand, Place};
use super::values::slot;
use crate::compiler::bytecode::CallStyle;
use crate::compiler::helpers::Reason;
use crate::compiler::record::address_of_round;
use crate::compiler::site::Case;
use crate::internals::layout::*;
use crate::internals::{Value, class, realm};

/// The depths of a call's operands other than its arguments.
#[derive(Clone, Copy)]
struct Depths {
    function: usize,
    /// `this` for a method, and `new.target` for a constructor.
    receiver: Option<usize>,
}

impl Depths {
    fn of(count: usize, style: CallStyle) -> Self {
        match style {
            CallStyle::Plain => Self {
                function: count,
                receiver: None,
            },
            CallStyle::Method => Self {
                function: count,
                receiver: Some(count + 1),
            },
            CallStyle::Constructor => Self {
                function: count + 1,
                receiver: Some(count),
            },
        }
    }
}

impl Emitter<'_> {
    pub fn call_site(&mut self, count: usize, style: CallStyle, is_tail: bool) {
        let is_builtin = matches!(self.cases()[..], [Case::Builtin(_) | Case::MathFunction]);
        if !(is_builtin && self.run_builtin(count, style)) {
            let callee = |case| {
                if let Case::Function(number) = case {
                    self.callees.find(number)
                } else {
                    None
                }
            };
            let callees: Vec<_> = self.site.cases().filter_map(callee).collect();
            let result = self.call_and_keep_operands(count, style, &callees);
            // The interpreter leaves a tail call's operands for the end of the function.
            if !is_tail {
                (0..self.instruction.takes).for_each(|_| self.drop_top());
            }
            self.state.operands.push(result);
        }
        if is_tail {
            self.return_top();
        }
    }

    /// Replaces the call's operands by its result.
    pub fn call(&mut self, count: usize, style: CallStyle) {
        let result = self.call_and_keep_operands(count, style, &[]);
        (0..self.instruction.takes).for_each(|_| self.drop_top());
        self.push(result);
    }

    fn call_and_keep_operands(
        &mut self,
        count: usize,
        style: CallStyle,
        callees: &[Callee],
    ) -> Operand {
        self.own_heap_operands();
        self.note_place(self.instruction.end);
        let result = self.locals.take(ValType::I64);
        let done = self.code.begin_block();
        // A function that was passed in may be another one than the samples saw.
        let is_passed_in = self
            .peek(Depths::of(count, style).function)
            .copies
            .is_some()
            && !callees.is_empty();
        let has_others =
            is_passed_in || callees.len() > 1 || self.site.has_many_cases() || !self.site.has_run();
        let any = (has_others && style != CallStyle::Constructor).then_some(None);
        let targets: Vec<Option<Callee>> = callees.iter().copied().map(Some).chain(any).collect();
        for (index, target) in targets.iter().enumerate() {
            let before = self.state.clone();
            self.behind_guards(
                index + 1 == targets.len() && !self.site.has_slow_case(),
                |this| {
                    match target {
                        Some(callee) => this.call_directly(count, style, *callee),
                        None => this.call_any_compiled(count, style),
                    }
                    this.op().local_set(result);
                    this.code.jump(done);
                },
            );
            self.state = before;
        }
        self.call_through_engine(count, style);
        self.op().local_set(result);
        self.code.end();
        self.state.forget_signatures();

        // Those that need no release are of no more use, and should not be kept in registers.
        let first = self.state.operands.len() - self.instruction.takes;
        for operand in self.state.operands[first..]
            .iter_mut()
            .filter(|operand| !operand.has_reference())
        {
            *operand = Operand::constant(Value::UNDEFINED);
        }
        let result = Operand::new(Kind::Any, Place::Local(result), Keeper::Itself);
        self.leave_if_exception(result);
        result
    }

    fn receiver(&self, depths: Depths) -> Operand {
        depths
            .receiver
            .map_or(Operand::constant(Value::UNDEFINED), |depth| {
                self.peek(depth)
            })
    }

    fn call_through_engine(&mut self, count: usize, style: CallStyle) {
        let (depths, first) = (Depths::of(count, style), self.state.operands.len() - count);
        (first..first + count).for_each(|position| self.write_operand(position));
        self.load_whole(self.peek(depths.function));
        self.load_whole(self.receiver(depths));
        let arguments = slot(self.slot_of_operand(first)).offset as i32;
        self.op()
            .local_get(CALL)
            .i32_const(arguments)
            .i32_add()
            .i32_const(count as i32);
        self.call_helper(if style == CallStyle::Constructor {
            Helper::CallConstructor
        } else {
            Helper::CallFunction
        });
    }

    /// Leaves the result on wasm's stack.
    fn call_directly(&mut self, count: usize, style: CallStyle, callee: Callee) {
        let depths = Depths::of(count, style);
        let function = self.require_class(depths.function, class::BYTECODE_FUNCTION);
        self.require_callee(function, callee);
        let receiver = self.receiver(depths);
        if style != CallStyle::Constructor {
            return self.enter_with_operands(callee, count, depths, receiver, None);
        }
        self.require_flag(function, IS_CONSTRUCTOR);
        if callee.shape.is_derived_constructor {
            return self.enter_with_operands(
                callee,
                count,
                depths,
                Operand::constant(Value::UNDEFINED),
                Some(receiver),
            );
        }
        self.load_whole(receiver);
        self.call_helper(Helper::NewThis);
        let this = self.keep(ValType::I64);
        self.op()
            .local_get(this)
            .i64_const(Value::EXCEPTION.0 as i64)
            .i64_ne();
        self.code.begin_if();
        self.enter_with_operands(
            callee,
            count,
            depths,
            Operand::new(Kind::Any, Place::Local(this), Keeper::Itself),
            Some(receiver),
        );
        let returned = self.keep(ValType::I64);
        self.op()
            .local_get(returned)
            .i64_const(Value::UNDEFINED.0 as i64)
            .i64_ne();
        self.code.begin_rare_if();
        self.op().local_get(returned).local_get(this);
        self.call_helper(Helper::Constructed);
        self.op().local_set(this);
        self.code.end();
        self.code.end();
        self.op().local_get(this);
    }

    /// Guards that the function of the script in a local is `callee`, and that the stack has room for it.
    fn require_callee(&mut self, function: u32, callee: Callee) {
        self.op()
            .local_get(function)
            .i32_load(field(FUNCTION_BYTECODE))
            .i32_load16_u(field(BYTECODE_COMPILED_NUMBER));
        self.op().i32_const(callee.number.into()).i32_ne();
        self.miss_if();
        self.op()
            .local_get(CALL)
            .i32_const((realm().call_limit + callee.shape.call_bytes) as i32)
            .i32_lt_u();
        self.miss_if();
    }

    /// For a site that has met many functions. It leaves the result on wasm's stack.
    fn call_any_compiled(&mut self, count: usize, style: CallStyle) {
        let depths = Depths::of(count, style);
        let function = self.require_class(depths.function, class::BYTECODE_FUNCTION);
        self.op()
            .local_get(function)
            .i32_load(field(FUNCTION_BYTECODE));
        let bytecode = self.keep(ValType::I32);
        // Its place is that in the module of the round in which it was visited.
        self.op()
            .local_get(bytecode)
            .i32_load(field(BYTECODE_ROUND));
        self.op()
            .i32_const(address_of_round() as i32)
            .i32_load(field(0))
            .i32_ne();
        self.miss_if();
        self.op()
            .local_get(bytecode)
            .i32_load16_u(field(BYTECODE_ARGUMENT_COUNT))
            .i32_const(count as i32)
            .i32_gt_u();
        self.miss_if();
        // Arguments that it does not name go into slots that it has yet to fill.
        self.op()
            .local_get(bytecode)
            .i32_load16_u(field(BYTECODE_DIRECT_CALL_BYTES));
        let call_bytes = self.keep(ValType::I32);
        self.op()
            .local_get(call_bytes)
            .i32_const(slot(count).offset as i32)
            .i32_lt_u();
        self.miss_if();
        self.op().local_get(CALL).local_get(call_bytes).i32_sub();
        let call = self.keep(ValType::I32);
        self.op()
            .local_get(call)
            .i32_const(realm().call_limit as i32)
            .i32_lt_u();
        self.miss_if();
        let arguments = self.arguments(count, count);
        self.write_call(
            call,
            self.peek(depths.function),
            self.receiver(depths),
            None,
            &arguments,
        );
        let dispatcher = self.callees.dispatcher();
        self.op()
            .local_get(call)
            .local_get(bytecode)
            .i32_load16_u(field(BYTECODE_COMPILED_INDEX))
            .call(dispatcher);
    }

    /// The top `count` operands, cut or filled up to `wanted`.
    fn arguments(&self, count: usize, wanted: usize) -> Vec<Operand> {
        let passed = (0..count).rev().map(|depth| self.peek(depth));
        passed
            .chain(core::iter::repeat(Operand::constant(Value::UNDEFINED)))
            .take(wanted)
            .collect()
    }

    fn enter_with_operands(
        &mut self,
        callee: Callee,
        count: usize,
        depths: Depths,
        this: Operand,
        new_target: Option<Operand>,
    ) {
        let arguments = self.arguments(count, callee.shape.argument_count.into());
        self.enter(
            callee,
            self.peek(depths.function),
            this,
            new_target,
            &arguments,
        );
    }

    /// Leaves the result on wasm's stack.
    fn enter(
        &mut self,
        callee: Callee,
        function: Operand,
        this: Operand,
        new_target: Option<Operand>,
        arguments: &[Operand],
    ) {
        self.op()
            .local_get(CALL)
            .i32_const(callee.shape.call_bytes as i32)
            .i32_sub();
        let call = self.keep(ValType::I32);
        self.write_call(call, function, this, new_target, arguments);
        self.op().local_get(call).call(callee.index);
    }

    /// Begins a call at the address in a local, as `JS_CallInternal` would.
    fn write_call(
        &mut self,
        call: u32,
        function: Operand,
        this: Operand,
        new_target: Option<Operand>,
        arguments: &[Operand],
    ) {
        let named = [(CALL_FUNCTION, function), (CALL_THIS, this)]
            .into_iter()
            .chain(new_target.map(|value| (CALL_NEW_TARGET, value)));
        let in_slots = arguments
            .iter()
            .enumerate()
            .map(|(index, argument)| (slot(index).offset as u32, *argument));
        for (offset, value) in named.chain(in_slots) {
            self.op().local_get(call);
            self.load_whole(value);
            self.op().i64_store(field(offset));
        }
        self.op()
            .local_get(call)
            .local_get(CALL)
            .i32_store(field(CALL_PREVIOUS));
        self.op()
            .local_get(call)
            .i32_const(0)
            .i32_store(field(CALL_PLACE));
        self.op()
            .local_get(call)
            .i32_const(new_target.is_some().into())
            .i32_store8(field(CALL_IS_CONSTRUCTOR));
        self.op()
            .i32_const(realm().current_frame as i32)
            .local_get(call)
            .i32_store(field(0));
    }

    /// Calls the getter in a local on the top operand, and finishes the instruction that reads its property.
    pub fn call_getter(&mut self, getter: u32, callee: Callee) {
        self.op()
            .local_get(getter)
            .i32_load16_u(field(OBJECT_CLASS))
            .i32_const(class::BYTECODE_FUNCTION.into())
            .i32_ne();
        self.miss_if();
        self.require_callee(getter, callee);
        self.own_heap_operands();
        let getter = self.with_reference(Operand::new(
            Kind::Object,
            Place::Local(getter),
            Keeper::Heap,
        ));
        self.note_place(self.instruction.end);
        let arguments = self.arguments(0, callee.shape.argument_count.into());
        self.enter(callee, getter, self.peek(0), None, &arguments);
        let result = self.keep_as(Kind::Any, Keeper::Itself);
        self.state.forget_signatures();
        self.release(getter);
        (0..self.instruction.takes).for_each(|_| self.drop_top());
        self.leave_if_exception(result);
        self.push(result);
    }

    fn leave_if_exception(&mut self, result: Operand) {
        self.load(result);
        self.op().i64_const(Value::EXCEPTION.0 as i64).i64_eq();
        self.code.begin_rare_if();
        self.leave(self.instruction.end, Reason::Exception);
        self.code.end();
    }
}
