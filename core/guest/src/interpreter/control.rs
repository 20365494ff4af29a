//! Instructions that compare and branch.

use rquickjs_sys as qjs;

use super::machine::{Machine, Ran, usual};
use crate::internals::{FlatString, Value, op};

#[inline(always)]
pub fn truth(value: Value) -> Option<bool> {
    if value.is_simple() {
        Some(value.0 as u32 != 0)
    } else {
        value.as_object().map(|_| true)
    }
}

#[inline(always)]
fn strictly_equal(a: Value, b: Value) -> Option<bool> {
    let is_unique = |value: Value| {
        value.is_simple() && value.as_int().is_none() || value.tag() == qjs::JS_TAG_OBJECT
    };
    if let (Some(first), Some(second)) = (a.as_flat_string(), b.as_flat_string()) {
        if a == b {
            Some(true)
        } else {
            // SAFETY: the caller holds both values, so their strings are alive.
            unsafe { FlatString::equals(first, second) }
        }
    } else if is_unique(a) || is_unique(b) {
        Some(a == b)
    } else {
        Some(a.as_number()? == b.as_number()?)
    }
}

impl Machine {
    /// Ends a jump whose offset has type `T`.
    #[inline(always)]
    pub fn branch<T: Into<i32>>(&mut self, is_taken: bool) -> Ran {
        if is_taken {
            self.pc = self
                .pc
                .wrapping_offset(1 + self.operand::<T>().into() as isize);
        } else {
            self.advance(1 + size_of::<T>());
        }
        Ok(())
    }

    #[inline(always)]
    pub fn branch_on_top<T: Into<i32>>(&mut self, when: bool) -> Ran {
        let top = self.peek(0);
        self.branch::<T>(usual(truth(top))? == when)?;
        self.pop(1);
        self.release(top)
    }

    /// Pushes a boolean, or at once takes the jump that the next instruction would take on it.
    #[inline(always)]
    pub fn decide(&mut self, holds: bool) -> Ran {
        match self.opcode() {
            op::IF_FALSE8 => self.branch::<i8>(!holds),
            op::IF_FALSE => self.noting_place().branch::<i32>(!holds),
            _ => self.duplicate(Value::bool(holds), 0),
        }
    }

    #[inline(always)]
    fn decide_on(&mut self, operands: usize, holds: bool) -> Ran {
        self.pop(operands);
        self.advance(1);
        self.decide(holds)
    }

    #[inline(always)]
    pub fn compare(
        &mut self,
        ints: impl Fn(i32, i32) -> bool,
        floats: impl Fn(f64, f64) -> bool,
    ) -> Ran {
        match self.ints() {
            Some((a, b)) => self.decide_on(2, ints(a, b)),
            None => self
                .numbers()
                .and_then(|(a, b)| self.decide_on(2, floats(a, b))),
        }
    }

    #[inline(always)]
    pub fn compare_strictly(&mut self, when_equal: bool) -> Ran {
        if let Some((a, b)) = self.ints() {
            return self.decide_on(2, (a == b) == when_equal);
        }
        let first = self.peek(1);
        let is_equal = usual(strictly_equal(first, self.peek(0)))?;
        self.release_early(0)?;
        self.decide_on(2, is_equal == when_equal)?;
        self.release(first)
    }

    #[inline(always)]
    pub fn test(&mut self, holds: impl Fn(Value) -> Option<bool>) -> Ran {
        let top = self.peek(0);
        self.decide_on(1, usual(holds(top))?)?;
        self.release(top)
    }
}
