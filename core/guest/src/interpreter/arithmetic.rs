//! Instructions that compute with numbers.

use super::machine::{Machine, Ran, Stop, usual};
use crate::internals::Value;

/// `None` for a product that is too large, or that may be -0.
#[inline(always)]
pub fn multiply(a: i32, b: i32) -> Option<i32> {
    i32::try_from(i64::from(a) * i64::from(b))
        .ok()
        .filter(|product| *product != 0 || (a | b) >= 0)
}

/// JavaScript's ToInt32, for a number that fits in 64 bits.
#[inline(always)]
fn bits(value: Value) -> Result<i32, Stop> {
    let of_float = || {
        value
            .as_number()
            .filter(|number| number.abs() < 9e18)
            .map(|number| number as i64 as i32)
    };
    usual(value.as_int().or_else(of_float))
}

impl Machine {
    #[inline(always)]
    pub fn ints(&self) -> Option<(i32, i32)> {
        let (a, b) = (self.peek(1), self.peek(0));
        Value(a.0 | b.0).as_int().map(|_| (a.0 as i32, b.0 as i32))
    }

    #[inline(always)]
    pub fn numbers(&self) -> Result<(f64, f64), Stop> {
        Ok((
            usual(self.peek(1).as_number())?,
            usual(self.peek(0).as_number())?,
        ))
    }

    #[inline(always)]
    fn replace(&mut self, count: usize, result: Value) -> Ran {
        self.pop(count);
        self.push(result, 1);
        Ok(())
    }

    #[inline(always)]
    pub fn push_int(&mut self, value: i32, size: usize) -> Ran {
        self.duplicate(Value::int(value), size)
    }

    #[inline(always)]
    pub fn arithmetic(
        &mut self,
        on_ints: impl Fn(i32, i32) -> Option<i32>,
        on_floats: impl Fn(f64, f64) -> Value,
    ) -> Ran {
        self.on_ints(on_ints).or_else(|_| {
            self.numbers()
                .and_then(|(a, b)| self.replace(2, on_floats(a, b)))
        })
    }

    #[inline(always)]
    pub fn on_ints(&mut self, compute: impl Fn(i32, i32) -> Option<i32>) -> Ran {
        let (a, b) = usual(self.ints())?;
        self.replace(2, Value::int(usual(compute(a, b))?))
    }

    #[inline(always)]
    pub fn on_bits(&mut self, compute: impl Fn(i32, i32) -> Option<i32>) -> Ran {
        self.replace(
            2,
            Value::int(usual(compute(bits(self.peek(1))?, bits(self.peek(0))?))?),
        )
    }

    /// `x ** 2`, which distances are full of.
    #[inline(always)]
    pub fn square(&mut self) -> Ran {
        let base = usual(
            self.peek(1)
                .as_number()
                .filter(|_| self.peek(0) == Value::int(2)),
        )?;
        self.replace(2, Value::number(base * base))
    }

    #[inline(always)]
    pub fn step(&mut self, by: i32) -> Ran {
        self.replace(1, stepped(self.peek(0), by)?)
    }

    #[inline(always)]
    pub fn step_after(&mut self, by: i32) -> Ran {
        self.replace(0, stepped(self.peek(0), by)?)
    }

    #[inline(always)]
    pub fn increment_local(&mut self) -> Ran {
        let variable = self.local(self.index8());
        // SAFETY: see `mod.rs`. An int holds no reference.
        unsafe { *variable = stepped(*variable, 1)? };
        self.advance(2);
        Ok(())
    }
}

#[inline(always)]
fn stepped(value: Value, by: i32) -> Result<Value, Stop> {
    usual(value.as_int().and_then(|int| int.checked_add(by))).map(Value::int)
}
