//! Reads QuickJS's bytecode. Instructions that differ only in how they are packed become one.

use alloc::vec::Vec;

use rquickjs_sys::JSAtom;

use crate::internals::{OPCODES, Value, op};

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bitwise {
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CallStyle {
    Plain,
    Method,
    Constructor,
}

/// What a variable must be, or else the instruction throws.
#[derive(Clone, Copy, PartialEq)]
pub enum Requires {
    Nothing,
    Initialised,
    Uninitialised,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Variable {
    /// One of the function's own. Its arguments count first.
    Own(usize),
    /// One that it has captured from a function around it.
    Outer(u32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Push(Value),
    PushConstant(u32),
    PushAtom(JSAtom),
    PushThis,
    PushNewTarget,
    PushHomeObject,
    NewObject {
        capacity: u8,
    },
    /// Replaces its operands by these of them, counted from the lowest.
    Shuffle(&'static [usize]),

    Get(Variable, Requires),
    /// The two variables from this one on.
    GetPair(usize),
    Put(Variable, Requires),
    /// As `Put`, but it leaves the value.
    Set(Variable),
    Uninitialise(usize),
    /// Ends a variable's scope, for the inner functions that have captured it.
    CloseVariable,
    GetGlobal(JSAtom),
    PutGlobal(JSAtom),

    Arithmetic(Arithmetic),
    Bitwise(Bitwise),
    Step {
        by: i32,
        keeps_old: bool,
    },
    StepVariable {
        variable: usize,
        by: i32,
    },
    AddToVariable(usize),
    Negate,
    ToNumber,
    InvertBits,
    Compare(Order),
    Equals {
        is_strict: bool,
        when: bool,
    },
    Not,
    Is(Value),
    IsNullish,

    GetField {
        atom: JSAtom,
        keeps_object: bool,
    },
    GetLength,
    PutField(JSAtom),
    DefineField(JSAtom),
    GetElement {
        keeps_object: bool,
    },
    PutElement,
    /// With `checks_object`, what lies under the key must have properties.
    ToKey {
        checks_object: bool,
    },
    ToObject,
    GetPrototype,

    StartIteration,
    /// So many operands lie on top of the iterator's three.
    NextValue(usize),
    CloseIteration,

    Call {
        count: usize,
        style: CallStyle,
        is_tail: bool,
    },
    RequireConstruction,
    Jump(usize),
    Branch {
        when: bool,
        target: usize,
    },
    /// Pushes where exceptions go from now on.
    Catch(usize),
    /// Drops all from the last `Catch` on, but for the top.
    DropCatch,
    Return,
    ReturnUndefined,
    Throw,

    /// QuickJS runs it. It reads the arguments as they were passed.
    ReadArguments,
    /// QuickJS runs it.
    Other,
    /// The interpreter runs it, and all that follows.
    Interpreted,
}

#[derive(Clone, Copy)]
pub struct Instruction {
    pub op: Op,
    pub opcode: u8,
    pub offset: usize,
    pub end: usize,
    /// How many operands it looks at, how many of those it takes, and how many it gives.
    pub reads: usize,
    pub takes: usize,
    pub gives: usize,
}

/// What `special_object` can push.
const MAPPED_ARGUMENTS: u8 = 1;
const NEW_TARGET: u8 = 3;
const HOME_OBJECT: u8 = 4;
/// The number of its properties is added to this.
const LITERAL: u8 = 64;
/// `copy_data_properties` names operands down to this depth.
const COPIED_DEPTH: usize = 8;

struct Operands<'a> {
    /// From after the opcode on.
    bytes: &'a [u8],
    offset: usize,
    argument_count: usize,
}

impl Operands<'_> {
    fn unsigned(&self) -> usize {
        let bytes = self.bytes.iter().take(4).rev();
        bytes.fold(0, |number, byte| number << 8 | usize::from(*byte))
    }

    fn signed(&self) -> i32 {
        let unused_bits = 32 - 8 * self.bytes.len();
        (self.unsigned() as i32) << unused_bits >> unused_bits
    }

    fn atom(&self) -> JSAtom {
        self.unsigned() as JSAtom
    }

    fn target(&self) -> usize {
        (self.offset + 1).wrapping_add_signed(self.signed() as isize)
    }

    fn local(&self, index: usize) -> usize {
        self.argument_count + index
    }
}

fn variable_op(opcode: u8, operands: &Operands<'_>) -> Option<Op> {
    use Requires::{Initialised, Nothing, Uninitialised};
    let index = operands.unsigned();
    let local = |index| Variable::Own(operands.local(index));
    let outer = |index| Variable::Outer(index as u32);
    let after = |first: u8| usize::from(opcode - first);
    Some(match opcode {
        op::GET_LOC | op::GET_LOC8 => Op::Get(local(index), Nothing),
        op::PUT_LOC | op::PUT_LOC8 => Op::Put(local(index), Nothing),
        op::SET_LOC | op::SET_LOC8 => Op::Set(local(index)),
        op::GET_LOC0..=op::GET_LOC3 => Op::Get(local(after(op::GET_LOC0)), Nothing),
        op::PUT_LOC0..=op::PUT_LOC3 => Op::Put(local(after(op::PUT_LOC0)), Nothing),
        op::SET_LOC0..=op::SET_LOC3 => Op::Set(local(after(op::SET_LOC0))),
        op::GET_LOC0_LOC1 => Op::GetPair(operands.local(0)),
        op::GET_LOC_CHECK => Op::Get(local(index), Initialised),
        op::PUT_LOC_CHECK => Op::Put(local(index), Initialised),
        op::PUT_LOC_CHECK_INIT => Op::Put(local(index), Uninitialised),
        op::SET_LOC_UNINITIALIZED => Op::Uninitialise(operands.local(index)),
        op::INC_LOC => Op::StepVariable {
            variable: operands.local(index),
            by: 1,
        },
        op::DEC_LOC => Op::StepVariable {
            variable: operands.local(index),
            by: -1,
        },
        op::CLOSE_LOC => Op::CloseVariable,
        op::ADD_LOC => Op::AddToVariable(operands.local(index)),
        op::GET_ARG => Op::Get(Variable::Own(index), Nothing),
        op::PUT_ARG => Op::Put(Variable::Own(index), Nothing),
        op::SET_ARG => Op::Set(Variable::Own(index)),
        op::GET_ARG0..=op::GET_ARG3 => Op::Get(Variable::Own(after(op::GET_ARG0)), Nothing),
        op::PUT_ARG0..=op::PUT_ARG3 => Op::Put(Variable::Own(after(op::PUT_ARG0)), Nothing),
        op::SET_ARG0..=op::SET_ARG3 => Op::Set(Variable::Own(after(op::SET_ARG0))),
        op::GET_VAR_REF => Op::Get(outer(index), Nothing),
        op::PUT_VAR_REF => Op::Put(outer(index), Nothing),
        op::SET_VAR_REF => Op::Set(outer(index)),
        op::GET_VAR_REF0..=op::GET_VAR_REF3 => Op::Get(outer(after(op::GET_VAR_REF0)), Nothing),
        op::PUT_VAR_REF0..=op::PUT_VAR_REF3 => Op::Put(outer(after(op::PUT_VAR_REF0)), Nothing),
        op::SET_VAR_REF0..=op::SET_VAR_REF3 => Op::Set(outer(after(op::SET_VAR_REF0))),
        op::GET_VAR_REF_CHECK => Op::Get(outer(index), Initialised),
        op::PUT_VAR_REF_CHECK => Op::Put(outer(index), Initialised),
        op::PUT_VAR_REF_CHECK_INIT => Op::Put(outer(index), Uninitialised),
        _ => return None,
    })
}

fn shuffle(opcode: u8) -> Option<&'static [usize]> {
    Some(match opcode {
        op::NOP | op::DROP => &[],
        op::NIP => &[1],
        op::NIP1 => &[1, 2],
        op::DUP => &[0, 0],
        op::DUP1 => &[0, 0, 1],
        op::DUP2 => &[0, 1, 0, 1],
        op::DUP3 => &[0, 1, 2, 0, 1, 2],
        op::INSERT2 => &[1, 0, 1],
        op::INSERT3 => &[2, 0, 1, 2],
        op::INSERT4 => &[3, 0, 1, 2, 3],
        op::PERM3 => &[1, 0, 2],
        op::PERM4 => &[2, 0, 1, 3],
        op::PERM5 => &[3, 0, 1, 2, 4],
        op::SWAP => &[1, 0],
        op::SWAP2 => &[2, 3, 0, 1],
        op::ROT3L => &[1, 2, 0],
        op::ROT3R => &[2, 0, 1],
        op::ROT4L => &[1, 2, 3, 0],
        op::ROT5L => &[1, 2, 3, 4, 0],
        _ => return None,
    })
}

fn operator(opcode: u8) -> Option<Op> {
    Some(match opcode {
        op::ADD => Op::Arithmetic(Arithmetic::Add),
        op::SUB => Op::Arithmetic(Arithmetic::Subtract),
        op::MUL => Op::Arithmetic(Arithmetic::Multiply),
        op::DIV => Op::Arithmetic(Arithmetic::Divide),
        op::MOD => Op::Arithmetic(Arithmetic::Remainder),
        op::POW => Op::Arithmetic(Arithmetic::Power),
        op::AND => Op::Bitwise(Bitwise::And),
        op::OR => Op::Bitwise(Bitwise::Or),
        op::XOR => Op::Bitwise(Bitwise::Xor),
        op::SHL => Op::Bitwise(Bitwise::ShiftLeft),
        op::SAR => Op::Bitwise(Bitwise::ShiftRight),
        op::SHR => Op::Bitwise(Bitwise::ShiftRightUnsigned),
        op::INC => Op::Step {
            by: 1,
            keeps_old: false,
        },
        op::DEC => Op::Step {
            by: -1,
            keeps_old: false,
        },
        op::POST_INC => Op::Step {
            by: 1,
            keeps_old: true,
        },
        op::POST_DEC => Op::Step {
            by: -1,
            keeps_old: true,
        },
        op::NEG => Op::Negate,
        op::PLUS => Op::ToNumber,
        op::NOT => Op::InvertBits,
        op::LT => Op::Compare(Order::Less),
        op::LTE => Op::Compare(Order::AtMost),
        op::GT => Op::Compare(Order::Greater),
        op::GTE => Op::Compare(Order::AtLeast),
        op::EQ => Op::Equals {
            is_strict: false,
            when: true,
        },
        op::NEQ => Op::Equals {
            is_strict: false,
            when: false,
        },
        op::STRICT_EQ => Op::Equals {
            is_strict: true,
            when: true,
        },
        op::STRICT_NEQ => Op::Equals {
            is_strict: true,
            when: false,
        },
        op::LNOT => Op::Not,
        op::IS_NULL => Op::Is(Value::NULL),
        op::IS_UNDEFINED => Op::Is(Value::UNDEFINED),
        op::IS_UNDEFINED_OR_NULL => Op::IsNullish,
        _ => return None,
    })
}

fn other_op(opcode: u8, operands: &Operands<'_>) -> Op {
    let call = |count, style, is_tail| Op::Call {
        count,
        style,
        is_tail,
    };
    let (number, atom) = (operands.unsigned(), operands.atom());
    match opcode {
        op::PUSH_MINUS1..=op::PUSH_7 => {
            Op::Push(Value::int(i32::from(opcode) - i32::from(op::PUSH_0)))
        }
        op::PUSH_I8 | op::PUSH_I16 | op::PUSH_I32 => Op::Push(Value::int(operands.signed())),
        op::UNDEFINED => Op::Push(Value::UNDEFINED),
        op::NULL => Op::Push(Value::NULL),
        op::PUSH_FALSE => Op::Push(Value::bool(false)),
        op::PUSH_TRUE => Op::Push(Value::bool(true)),
        op::PUSH_CONST | op::PUSH_CONST8 => Op::PushConstant(number as u32),
        op::PUSH_ATOM_VALUE => Op::PushAtom(atom),
        op::PUSH_THIS => Op::PushThis,
        op::SPECIAL_OBJECT if number == NEW_TARGET.into() => Op::PushNewTarget,
        op::SPECIAL_OBJECT if number == HOME_OBJECT.into() => Op::PushHomeObject,
        op::SPECIAL_OBJECT if number >= LITERAL.into() => Op::NewObject {
            capacity: number as u8 - LITERAL,
        },
        op::SPECIAL_OBJECT if number > MAPPED_ARGUMENTS.into() => Op::Other,
        op::SPECIAL_OBJECT | op::REST | op::INIT_CTOR => Op::ReadArguments,
        op::OBJECT => Op::NewObject { capacity: 0 },
        op::GET_VAR => Op::GetGlobal(atom),
        op::PUT_VAR => Op::PutGlobal(atom),
        op::GET_FIELD => Op::GetField {
            atom,
            keeps_object: false,
        },
        op::GET_FIELD2 => Op::GetField {
            atom,
            keeps_object: true,
        },
        op::GET_LENGTH => Op::GetLength,
        op::PUT_FIELD => Op::PutField(atom),
        op::DEFINE_FIELD => Op::DefineField(atom),
        op::GET_ARRAY_EL => Op::GetElement {
            keeps_object: false,
        },
        op::GET_ARRAY_EL2 => Op::GetElement { keeps_object: true },
        op::PUT_ARRAY_EL => Op::PutElement,
        op::TO_PROPKEY => Op::ToKey {
            checks_object: false,
        },
        op::TO_PROPKEY2 => Op::ToKey {
            checks_object: true,
        },
        op::TO_OBJECT => Op::ToObject,
        op::GET_SUPER => Op::GetPrototype,
        op::FOR_OF_START => Op::StartIteration,
        op::FOR_OF_NEXT => Op::NextValue(number),
        op::ITERATOR_CLOSE => Op::CloseIteration,
        op::CALL0..=op::CALL3 => call(usize::from(opcode - op::CALL0), CallStyle::Plain, false),
        op::CALL => call(number, CallStyle::Plain, false),
        op::TAIL_CALL => call(number, CallStyle::Plain, true),
        op::CALL_METHOD => call(number, CallStyle::Method, false),
        op::TAIL_CALL_METHOD => call(number, CallStyle::Method, true),
        op::CALL_CONSTRUCTOR => call(number, CallStyle::Constructor, false),
        op::CHECK_CTOR => Op::RequireConstruction,
        op::GOTO | op::GOTO8 | op::GOTO16 => Op::Jump(operands.target()),
        op::IF_TRUE | op::IF_TRUE8 => Op::Branch {
            when: true,
            target: operands.target(),
        },
        op::IF_FALSE | op::IF_FALSE8 => Op::Branch {
            when: false,
            target: operands.target(),
        },
        op::CATCH => Op::Catch(operands.target()),
        op::NIP_CATCH => Op::DropCatch,
        op::RETURN => Op::Return,
        op::RETURN_UNDEF => Op::ReturnUndefined,
        op::THROW | op::THROW_ERROR => Op::Throw,
        // These jump in ways that cannot be followed, or reach variables by their names.
        op::GOSUB | op::RET | op::EVAL | op::APPLY_EVAL => Op::Interpreted,
        op::WITH_GET_VAR..=op::MAKE_ARG_REF => Op::Interpreted,
        _ => Op::Other,
    }
}

impl Instruction {
    pub fn at(code: &[u8], offset: usize, argument_count: usize) -> Self {
        let opcode = code[offset];
        let facts = &OPCODES[usize::from(opcode)];
        let end = offset + usize::from(facts.size);
        let operands = Operands {
            bytes: &code[offset + 1..end],
            offset,
            argument_count,
        };
        let op = variable_op(opcode, &operands)
            .or_else(|| shuffle(opcode).map(Op::Shuffle))
            .or_else(|| operator(opcode))
            .unwrap_or_else(|| other_op(opcode, &operands));
        let (pops, pushes) = (usize::from(facts.pops), usize::from(facts.pushes));
        let (reads, takes, gives) = match op {
            Op::Call { count, .. } => (pops + count, pops + count, 1),
            Op::GetField {
                keeps_object: true, ..
            } => (1, 0, 1),
            Op::GetElement { keeps_object: true } => (2, 1, 1),
            Op::DefineField(_) => (2, 1, 0),
            Op::ToKey {
                checks_object: true,
            } => (2, 1, 1),
            Op::NextValue(above) => (3 + above, 0, 2),
            _ if opcode == op::ARRAY_FROM => (operands.unsigned(), operands.unsigned(), 1),
            _ if opcode == op::COPY_DATA_PROPERTIES => (COPIED_DEPTH, 0, 0),
            _ => (pops, pops, pushes),
        };
        Self {
            op,
            opcode,
            offset,
            end,
            reads,
            takes,
            gives,
        }
    }

    /// Whether the interpreter records what it meets there.
    pub fn is_site(&self) -> bool {
        use Op::*;
        matches!(
            self.op,
            PushConstant(_)
                | PushAtom(_)
                | PushThis
                | GetGlobal(_)
                | PutGlobal(_)
                | Arithmetic(_)
                | Bitwise(_)
                | Step { .. }
                | StepVariable { .. }
                | AddToVariable(_)
                | Negate
                | ToNumber
                | InvertBits
                | Compare(_)
                | Equals { .. }
                | GetField { .. }
                | GetLength
                | PutField(_)
                | DefineField(_)
                | GetElement { .. }
                | PutElement
                | ToKey { .. }
                | ToObject
                | GetPrototype
                | StartIteration
                | NextValue(_)
                | CloseIteration
                | Call { .. }
                | Return
                | ReturnUndefined
        )
    }

    /// Where it can go, but for an exception: its target, and the instruction after it.
    pub fn successors(&self) -> [Option<usize>; 2] {
        match self.op {
            Op::Jump(target) => [Some(target), None],
            Op::Branch { target, .. } => [Some(target), Some(self.end)],
            Op::Return | Op::ReturnUndefined | Op::Throw | Op::Interpreted => [None, None],
            Op::Call { is_tail: true, .. } => [None, None],
            _ => [None, Some(self.end)],
        }
    }
}

pub fn instructions(
    code: &[u8],
    argument_count: usize,
) -> impl Iterator<Item = Instruction> + Clone {
    let at =
        move |offset| (offset < code.len()).then(|| Instruction::at(code, offset, argument_count));
    core::iter::successors(at(0), move |last| at(last.end))
}

pub fn decode(code: &[u8], argument_count: usize) -> Vec<Instruction> {
    instructions(code, argument_count).collect()
}
