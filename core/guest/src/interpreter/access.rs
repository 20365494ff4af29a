//! Instructions that read variables, and that read and write properties and elements.

use super::machine::{Machine, Ran, Stop, read, usual};
use crate::internals::{FlatString, Object, Property, Value, realm};

/// The object in `value`, for the length of one instruction.
#[inline(always)]
pub fn object<'a>(value: Value) -> Option<&'a Object> {
    // SAFETY: see `mod.rs`.
    value.as_object().map(|object| unsafe { &*object })
}

impl Machine {
    #[inline(always)]
    fn object_at<'a>(&self, depth: usize) -> Result<&'a Object, Stop> {
        usual(object(self.peek(depth)))
    }

    #[inline(always)]
    pub fn load(&mut self, variable: *mut Value, size: usize) -> Ran {
        self.duplicate(read(variable), size)
    }

    #[inline(always)]
    pub fn load_first_two(&mut self) -> Ran {
        self.duplicate(read(self.local(0)), 0)?;
        self.load(self.local(1), 1)
    }

    #[inline(always)]
    pub fn global(&self) -> Result<Property, Stop> {
        // SAFETY: both objects live as long as the context.
        let find = |holder: *mut Object| usual(unsafe { (*holder).own::<3>(self.operand()) });
        match find(realm().lexical_globals)? {
            Some(lexical) => Ok(lexical),
            None => usual(find(realm().global_object)?),
        }
    }

    #[inline(always)]
    pub fn push_this(&mut self) -> Ran {
        usual(object(self.this()))?;
        self.duplicate(self.this(), 1)
    }

    #[inline(always)]
    pub fn push_atom(&mut self) -> Ran {
        // SAFETY: the bytecode keeps its atoms alive.
        let string = usual(unsafe { FlatString::of_atom(self.operand()) })?;
        self.duplicate(Value::string(string), 5)
    }

    /// Replaces the top `count` values, of which only the lowest has a reference, with a part of that one.
    #[inline(always)]
    fn replace_with_part(&mut self, count: usize, part: Value, size: usize) -> Ran {
        let whole = self.peek(count - 1);
        self.pop(count);
        self.duplicate(part, size)?;
        self.release(whole)
    }

    #[inline(always)]
    pub fn get_field(&mut self) -> Ran {
        self.replace_with_part(1, usual(self.object_at(0)?.get(self.operand()))?, 5)
    }

    #[inline(always)]
    pub fn get_method(&mut self) -> Ran {
        self.duplicate(usual(self.object_at(0)?.get(self.operand()))?, 5)
    }

    #[inline(always)]
    pub fn get_length(&mut self) -> Ran {
        let length = match self.peek(0).as_flat_string() {
            // SAFETY: see `mod.rs`.
            Some(string) => Value::int(unsafe { (*string).len() } as i32),
            None => usual(self.object_at(0)?.array_length())?,
        };
        self.replace_with_part(1, length, 1)
    }

    #[inline(always)]
    pub fn put_field(&mut self) -> Ran {
        let field = usual(
            self.object_at(1)?
                .own::<3>(self.operand())
                .flatten()
                .and_then(Property::writable),
        )?;
        self.release_early(1)?;
        let value = self.peek(0);
        self.pop(2);
        self.assign(field, value, 5)
    }

    #[inline(always)]
    pub fn get_element(&mut self) -> Ran {
        let (array, index) = (self.object_at(1)?, usual(self.peek(0).as_int())? as u32);
        match array.array_slot(index) {
            Some(slot) => self.replace_with_part(2, read(slot), 1),
            None => self.replace_with_part(2, usual(array.typed_element(index))?, 1),
        }
    }

    #[inline(always)]
    pub fn put_element(&mut self) -> Ran {
        let (holder, value) = (self.peek(2), self.peek(0));
        let (array, index) = (self.object_at(2)?, usual(self.peek(1).as_int())? as u32);
        if let Some(slot) = array.array_slot(index) {
            self.release_early(2)?;
            self.pop(3);
            return self.assign(slot, value, 1);
        }
        usual(array.set_typed_element(index, value))?;
        self.pop(3);
        self.advance(1);
        self.release(holder)
    }

    /// An int is a key as it is.
    #[inline(always)]
    pub fn check_index(&mut self) -> Ran {
        usual(object(self.peek(1)).and(self.peek(0).as_int())).map(|_| self.advance(1))
    }

    #[inline(always)]
    pub fn next_array_value(&mut self) -> Ran {
        let depth = self.index8();
        let index = usual(self.peek(depth + 1).as_cursor())?;
        let value = read(usual(self.object_at(depth + 2)?.array_slot(index))?);
        // SAFETY: see `mod.rs`. A cursor holds no reference.
        unsafe { *self.sp.sub(depth + 2) = Value::cursor(index + 1) };
        self.duplicate(value, 2)?;
        self.decide(false)
    }
}
