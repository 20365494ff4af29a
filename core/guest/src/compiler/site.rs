//! What one instruction has met. It holds no addresses, so one instance's sites serve all others.

use core::array;
use core::ops::BitOr;

use rquickjs_sys as qjs;

use super::builtins::Builtin;
use crate::internals::Value;

const MAX_CASES: usize = 2;

/// A set of types.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Types(u8);

impl Types {
    pub const INT: Self = Self(1);
    pub const FLOAT: Self = Self(2);
    pub const NUMBER: Self = Self(3);
    pub const BOOL: Self = Self(4);
    pub const NULLISH: Self = Self(8);
    /// One that is no rope.
    pub const STRING: Self = Self(16);
    pub const OBJECT: Self = Self(32);
    const OTHER: Self = Self(64);

    pub fn of(value: Value) -> Self {
        match value.tag() {
            qjs::JS_TAG_INT => Self::INT,
            qjs::JS_TAG_BOOL => Self::BOOL,
            qjs::JS_TAG_NULL | qjs::JS_TAG_UNDEFINED => Self::NULLISH,
            qjs::JS_TAG_STRING => Self::STRING,
            qjs::JS_TAG_OBJECT => Self::OBJECT,
            _ if value.as_number().is_some() => Self::FLOAT,
            _ => Self::OTHER,
        }
    }

    pub fn is_within(self, others: Self) -> bool {
        self.0 & !others.0 == 0
    }

    pub fn meets(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The way from an object, through its prototypes, to a property or to the end. It is packed so that a case takes 24 bytes.
#[derive(Clone, Copy, PartialEq, Hash)]
#[repr(C, packed)]
pub struct Path {
    /// Of the object's shape.
    pub signature: u64,
    /// See [`Path::with_prototype`].
    pub prototypes: u64,
    /// The property's place in the last object.
    pub index: u16,
    pub class: u8,
    /// How many prototypes it passes.
    pub depth: u8,
    /// In another instance the value may be one that QuickJS has yet to make.
    pub may_be_lazy: bool,
}

impl Path {
    /// One number stands for the signatures of all the prototypes, so that a path has a fixed size.
    pub fn with_prototype(self, signature: u64) -> Self {
        Self {
            prototypes: self.prototypes.rotate_left(1) ^ signature,
            depth: self.depth + 1,
            ..self
        }
    }
}

/// One way in which an instruction was used, for which there can be quick code.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Case {
    Property(Path),
    /// The path starts at `String.prototype`.
    StringProperty(Path),
    /// The path ends at the last prototype.
    NoProperty(Path),
    /// As `NoProperty`, but a literal's path ends at the object.
    NewProperty(Path),
    /// It is the script's function with this number.
    Getter(Path, u16),
    TypedLength(Path),
    ArrayLength,
    StringLength,
    /// At depth 0 it was declared with `let`, `const` or `class`. At depth 1 it is in the global object.
    Global(Path),
    /// One that exists, in an array of this class.
    Element(u16),
    /// An element of a string.
    Character,
    /// The script's function with this number.
    Function(u16),
    Builtin(Builtin),
    /// Any built-in from one number to another.
    MathFunction,
    Number(Value),
    /// The instruction's one quick case.
    Usual,
}

/// `C` is a case, or what stands for one.
#[derive(Clone, Copy)]
pub struct Site<C = Case> {
    cases: [Option<C>; MAX_CASES],
    offset: u16,
    /// One bit for each generation whose code could not run it.
    failed_in: u16,
    operands: [Types; 2],
    result: Types,
    has_run: bool,
    has_many_cases: bool,
    has_slow_case: bool,
}

impl<C: Copy> Site<C> {
    pub fn offset(&self) -> usize {
        self.offset.into()
    }

    pub fn has_run(&self) -> bool {
        self.has_run
    }

    pub fn failed_in(&self) -> u16 {
        self.failed_in
    }

    pub fn cases(&self) -> impl Iterator<Item = C> + Clone + use<C> {
        self.cases.into_iter().flatten()
    }

    pub fn case_at(&self, place: usize) -> Option<C> {
        self.cases[place]
    }

    /// `convert` gets each case with its place. One that it drops has no quick code.
    #[inline(always)]
    pub fn with_cases<D: Copy>(self, mut convert: impl FnMut(usize, C) -> Option<D>) -> Site<D> {
        let cases = array::from_fn(|place| convert(place, self.cases[place]?));
        let is_dropped = |place: usize| self.cases[place].is_some() && cases[place].is_none();
        let has_dropped_one = (0..MAX_CASES).any(is_dropped);
        Site {
            cases,
            offset: self.offset,
            failed_in: self.failed_in,
            operands: self.operands,
            result: self.result,
            has_run: self.has_run,
            has_many_cases: self.has_many_cases,
            has_slow_case: self.has_slow_case || has_dropped_one,
        }
    }
}

impl Site {
    pub fn at(offset: usize) -> Self {
        Self {
            cases: [None; MAX_CASES],
            offset: offset as u16,
            failed_in: 0,
            operands: [Types::default(); 2],
            result: Types::default(),
            has_run: false,
            has_many_cases: false,
            has_slow_case: false,
        }
    }

    pub fn note_run(&mut self) {
        self.has_run = true;
    }

    pub fn note_operands(&mut self, first: Value, second: Value) {
        self.operands = [
            self.operands[0] | Types::of(first),
            self.operands[1] | Types::of(second),
        ];
    }

    pub fn note_result(&mut self, result: Types) {
        self.result = self.result | result;
    }

    /// `None` is a use for which there is no quick code.
    pub fn note_case(&mut self, case: Option<Case>) {
        if case.is_none() {
            self.has_slow_case = true;
        } else if !self.cases.contains(&case) {
            match self.cases.iter_mut().find(|free| free.is_none()) {
                Some(free) => *free = case,
                None => self.has_many_cases = true,
            }
        }
    }

    pub fn note_failure(&mut self, generation: u32) {
        self.failed_in |= 1 << generation;
    }

    pub fn add(&mut self, other: &Self) {
        other.cases().for_each(|case| self.note_case(Some(case)));
        self.failed_in |= other.failed_in;
        self.operands = [0, 1].map(|index| self.operands[index] | other.operands[index]);
        self.note_result(other.result);
        self.has_run |= other.has_run;
        self.has_many_cases |= other.has_many_cases;
        self.has_slow_case |= other.has_slow_case;
    }

    pub fn operands(&self) -> [Types; 2] {
        self.operands
    }

    pub fn result(&self) -> Types {
        self.result
    }

    pub fn has_many_cases(&self) -> bool {
        self.has_many_cases
    }

    pub fn has_slow_case(&self) -> bool {
        self.has_slow_case
    }
}
