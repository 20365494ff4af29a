//! Writes the wasm for one instruction. The other files of this module each add the instructions of one kind.

use alloc::vec::Vec;

use wasm_encoder::InstructionSink;

use super::callees::Callees;
use super::code::{Code, Label};
use super::locals::Locals;
use super::state::{Keeper, Kind, Operand, Place, State};
use crate::compiler::bytecode::{Instruction, Op};
use crate::compiler::helpers::Reason;
use crate::compiler::plan::{Planned, Style};
use crate::compiler::site::{Case, Site};
use crate::internals::{Value, realm};

/// A function whose guards have failed in this many generations no longer leaves the compiled code.
const MAX_FAILED_GENERATIONS: u32 = 4;

/// Its fields are open to this module only, whose files are parts of the one job of writing a function.
pub struct Emitter<'a> {
    pub(super) function: Planned,
    pub(super) callees: &'a Callees,
    pub(super) style: Style,
    pub(super) is_cautious: bool,
    pub(super) code: Code,
    /// It leads to the interpreter.
    pub(super) exit: Label,
    pub(super) locals: Locals,
    pub(super) state: State,
    pub(super) instruction: Instruction,
    pub(super) site: Site,
    /// Where a failed guard goes, and whether that is rare.
    pub(super) miss: Option<(Label, bool)>,
}

impl<'a> Emitter<'a> {
    pub fn new(function: Planned, callees: &'a Callees, style: Style) -> Self {
        let failed_in = function
            .stored_sites()
            .iter()
            .fold(0, |all, site| all | site.failed_in());
        let mut code = Code::default();
        Self {
            function,
            callees,
            style,
            is_cautious: matches!(style, Style::Cautious | Style::Blind)
                || failed_in.count_ones() >= MAX_FAILED_GENERATIONS,
            exit: code.begin_block(),
            code,
            locals: Locals::new(),
            state: State::default(),
            instruction: Instruction::at(function.code(), 0, 0),
            site: Site::at(0),
            miss: None,
        }
    }

    pub fn op(&mut self) -> InstructionSink<'_> {
        self.code.op()
    }

    pub fn cases(&self) -> Vec<Case> {
        self.site.cases().collect()
    }

    /// Says whether the code goes on after it. The caller writes jumps.
    pub fn emit(&mut self, instruction: Instruction) -> bool {
        let site = self
            .function
            .site_index(instruction.offset)
            .map(|index| self.function.site(index));
        self.locals.begin_instruction(&self.state.operands);
        self.instruction = instruction;
        self.site = site
            .filter(|_| self.style != Style::Blind)
            .unwrap_or(Site::at(0));
        // Code that has never run is left out, so that it weakens no type.
        let is_trivial = matches!(
            instruction.op,
            Op::PushConstant(_)
                | Op::PushAtom(_)
                | Op::Return
                | Op::ReturnUndefined
                | Op::CloseIteration
        );
        if site.is_some_and(|site| !site.has_run()) && !self.is_cautious && !is_trivial {
            self.leave(instruction.offset, Reason::FailedGuard);
            return false;
        }
        self.emit_op(instruction.op);
        instruction.successors() != [None, None]
    }

    fn emit_op(&mut self, op: Op) {
        match op {
            Op::Push(value) => self.push(Operand::constant(value)),
            Op::PushConstant(index) => self.push_constant(index),
            Op::PushAtom(atom) => self.push_atom(atom),
            Op::PushThis => self.push_this(),
            Op::PushNewTarget => self.push_new_target(),
            Op::PushHomeObject => self.push_home_object(),
            Op::NewObject { capacity } => self.new_object(capacity),
            Op::Shuffle(order) => self.shuffle(order),

            Op::Get(variable, requires) => self.get_variable(variable, requires),
            Op::GetPair(first) => (first..first + 2).for_each(|index| self.push_variable(index)),
            Op::Put(variable, requires) => self.put_variable(variable, requires),
            Op::Set(variable) => self.set_variable(variable),
            Op::Uninitialise(index) => self.assign(index, Operand::constant(Value::UNINITIALIZED)),
            Op::GetGlobal(_) => self.get_global(),
            Op::PutGlobal(_) => self.put_global(),

            Op::Arithmetic(operator) => self.arithmetic(operator),
            Op::Bitwise(operator) => self.bitwise(operator),
            Op::Step { by, keeps_old } => self.step_top(by, keeps_old),
            Op::StepVariable { variable, by } => self.add_to_variable(variable, Some(by)),
            Op::AddToVariable(variable) => self.add_to_variable(variable, None),
            Op::Negate => self.negate(),
            Op::ToNumber => self.keep_number(),
            Op::InvertBits => self.invert_bits(),
            Op::Compare(order) => self.compare(order),
            Op::Equals { is_strict, when } => self.equals(is_strict, when),
            Op::Not => self.not(),
            Op::Is(value) => self.is(value),
            Op::IsNullish => self.is_nullish(),

            Op::GetField { atom, .. } => self.get_field(atom),
            Op::GetLength => self.get_field(realm().length_atom),
            Op::PutField(atom) => self.put_field(atom),
            Op::DefineField(atom) => self.define_field(atom),
            Op::GetElement { .. } => self.get_element(),
            Op::PutElement => self.put_element(),
            Op::ToKey { checks_object } => self.keep_key(checks_object),
            Op::ToObject => self.attempt(true, |this| _ = this.require(0, Kind::Object)),
            Op::GetPrototype => self.get_prototype(),

            Op::StartIteration => self.start_iteration(),
            Op::NextValue(above) => self.next_value(above),
            Op::CloseIteration => self.close_iteration(),

            Op::Call {
                count,
                style,
                is_tail,
            } => self.call_site(count, style, is_tail),
            Op::RequireConstruction => self.require_construction(),
            Op::Catch(target) => self.push_catch(target),
            Op::DropCatch => self.drop_catch(),
            Op::Return => self.return_top(),
            Op::ReturnUndefined => {
                self.push(Operand::constant(Value::UNDEFINED));
                self.return_top();
            }
            Op::Throw | Op::Interpreted => self.leave(self.instruction.offset, Reason::Interpreted),
            Op::CloseVariable => self.close_variable(),
            Op::ReadArguments | Op::Other => self.run_slowly(),
            Op::Jump(_) | Op::Branch { .. } => {}
        }
    }

    fn shuffle(&mut self, order: &[usize]) {
        let first = self.state.operands.len() - self.instruction.takes;
        let mut taken = self.state.operands.split_off(first);
        for (index, operand) in taken.iter_mut().enumerate() {
            if order.contains(&index)
                && operand.place == Place::Slot(self.slot_of_operand(first + index))
            {
                *operand = self.out_of_slot(*operand);
            }
        }
        for (place, index) in order.iter().enumerate() {
            if order[..place].contains(index) && taken[*index].has_reference() {
                self.retain(taken[*index]);
            }
            self.push(taken[*index]);
        }
        for (index, operand) in taken.into_iter().enumerate() {
            if !order.contains(&index) {
                self.release(operand);
            }
        }
    }

    pub fn push_catch(&mut self, target: usize) {
        self.push(Operand::new(
            Kind::Catch,
            Place::Constant(Value::catch(target)),
            Keeper::Call,
        ));
    }

    fn drop_catch(&mut self) {
        self.own_heap_operands();
        let top = self.pop();
        let top = self.out_of_slot(top);
        while self.peek(0).kind != Kind::Catch {
            self.drop_top();
        }
        self.pop();
        self.push(top);
    }
}
