//! What is known of a function's variables and operands at one point of its code.
//!
//! A variable's slot always holds its value, so leaving for the interpreter has only operands to write.

use alloc::vec::Vec;

use wasm_encoder::ValType;

use crate::compiler::site::Types;
use crate::internals::Value;

/// Only so many variables, and so many operands, can be without a reference of their own.
pub const MAX_BORROWERS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    Bool,
    /// Its value is a float, also where it is whole.
    Float,
    /// Its value is an int where that is the same number.
    Number,
    Object,
    /// One that is no rope.
    String,
    /// Where exceptions go, or the top of an iterator's three operands.
    Catch,
    /// Any value without a reference count.
    Uncounted,
    Any,
}

impl Kind {
    pub fn of(value: Value) -> Self {
        match Types::of(value) {
            Types::INT => Self::Int,
            Types::BOOL => Self::Bool,
            Types::FLOAT => Self::Float,
            _ => Self::Uncounted,
        }
    }

    /// The type of a wasm local that holds it. An `I64` is a whole value.
    pub fn wasm_type(self) -> ValType {
        match self {
            Self::Int | Self::Bool | Self::Object | Self::String => ValType::I32,
            Self::Float | Self::Number => ValType::F64,
            Self::Catch | Self::Uncounted | Self::Any => ValType::I64,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Float | Self::Number)
    }

    pub fn may_be_counted(self) -> bool {
        matches!(self, Self::Object | Self::String | Self::Any)
    }

    fn join(self, other: Self) -> Self {
        if self == other {
            self
        } else if self.is_number() && other.is_number() {
            Self::Number
        } else if self.may_be_counted() || other.may_be_counted() {
            Self::Any
        } else {
            Self::Uncounted
        }
    }
}

/// What guards have found out about an object.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Facts {
    pub class: Option<u16>,
    /// It holds until JS runs or a property is added.
    pub signature: Option<u64>,
}

fn if_equal<T: PartialEq>(first: Option<T>, second: Option<T>) -> Option<T> {
    if first == second { first } else { None }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Constant(Value),
    Local(u32),
    /// One of the call's slots: the operand's own, or that of the variable which it copies.
    Slot(usize),
}

/// What keeps a value alive.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeper {
    /// A reference of its own.
    Itself,
    /// The caller or the bytecode, for the whole call. A value without a count has this too.
    Call,
    /// The variable that it copies, until that is assigned to.
    Variable,
    /// An object, until anything is stored or freed.
    Heap,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Operand {
    pub kind: Kind,
    pub place: Place,
    pub keeper: Keeper,
    /// The variable that has the same value.
    pub copies: Option<usize>,
    pub facts: Facts,
}

impl Operand {
    pub fn new(kind: Kind, place: Place, keeper: Keeper) -> Self {
        let keeper = if kind.may_be_counted() {
            keeper
        } else {
            Keeper::Call
        };
        Self {
            kind,
            place,
            keeper,
            copies: None,
            facts: Facts::default(),
        }
    }

    pub fn constant(value: Value) -> Self {
        Self::new(Kind::of(value), Place::Constant(value), Keeper::Call)
    }

    pub fn is_borrowed(&self) -> bool {
        self.kind.may_be_counted() && self.keeper != Keeper::Itself
    }

    pub fn has_reference(&self) -> bool {
        self.kind.may_be_counted() && self.keeper == Keeper::Itself
    }
}

/// Unless its kind needs a whole value, it is in a wasm local too.
#[derive(Clone, Copy, PartialEq)]
pub struct VariableState {
    pub kind: Kind,
    /// It holds no reference, since the caller keeps its value alive.
    pub is_borrowed: bool,
    pub may_be_uninitialised: bool,
    pub facts: Facts,
}

impl VariableState {
    pub fn of_kind(kind: Kind) -> Self {
        Self {
            kind,
            is_borrowed: false,
            may_be_uninitialised: false,
            facts: Facts::default(),
        }
    }

    pub fn has_reference(&self) -> bool {
        self.kind.may_be_counted() && !self.is_borrowed
    }

    fn join(&self, other: &Self) -> Self {
        let kind = self.kind.join(other.kind);
        Self {
            kind,
            is_borrowed: kind.may_be_counted() && !self.has_reference() && !other.has_reference(),
            may_be_uninitialised: self.may_be_uninitialised || other.may_be_uninitialised,
            facts: Facts {
                class: if_equal(self.facts.class, other.facts.class),
                signature: if_equal(self.facts.signature, other.facts.signature),
            },
        }
    }
}

#[derive(Clone, PartialEq, Default)]
pub struct State {
    pub variables: Vec<VariableState>,
    pub operands: Vec<Operand>,
    /// The signatures of the lexical globals and of the global object.
    pub globals: [Option<u64>; 2],
}

impl State {
    pub fn forget_signatures(&mut self) {
        self.globals = [None; 2];
        self.variables
            .iter_mut()
            .for_each(|variable| variable.facts.signature = None);
        self.operands
            .iter_mut()
            .for_each(|operand| operand.facts.signature = None);
    }

    /// What holds in both. Their operands must be in their own slots, each with its reference.
    pub fn join(&self, other: &Self) -> Self {
        let operand = |(a, b): (&Operand, &Operand)| {
            Operand::new(a.kind.join(b.kind), a.place, Keeper::Itself)
        };
        Self {
            variables: self
                .variables
                .iter()
                .zip(&other.variables)
                .map(|(a, b)| a.join(b))
                .collect(),
            operands: self
                .operands
                .iter()
                .zip(&other.operands)
                .map(operand)
                .collect(),
            globals: [0, 1].map(|index| if_equal(self.globals[index], other.globals[index])),
        }
    }

    /// As `interpret_rest` takes it.
    pub fn borrowed(&self) -> u64 {
        let variables = self.variables.iter().map(|variable| variable.is_borrowed);
        let operands = self.operands.iter().map(Operand::is_borrowed);
        let bit = |(is_borrowed, place): (bool, usize)| u64::from(is_borrowed) << place;
        let bits = variables
            .zip(0..MAX_BORROWERS)
            .chain(operands.zip(MAX_BORROWERS..2 * MAX_BORROWERS));
        bits.map(bit).sum()
    }
}
