//! Spells a value for the log: as JSON, and readably where JSON would lose it.

use alloc::vec::Vec;

use rquickjs_sys::{self as qjs, JSValue};

use crate::describe;
use crate::globals::intrinsics;
use crate::internals::class;
use crate::js::{self, Js, Thrown};

const MAX_DEPTH: usize = 64;

enum Stop {
    Thrown,
    /// The line is as long as the host keeps it.
    Full,
}

impl From<Thrown> for Stop {
    fn from(_: Thrown) -> Self {
        Self::Thrown
    }
}

struct Inspector<'a> {
    line: &'a mut Vec<u8>,
    limit: usize,
    /// The objects that the current value lies in.
    parents: Vec<JSValue>,
}

/// Appends `value` to `line`, until that has `limit` bytes.
pub fn append(value: &Js, line: &mut Vec<u8>, limit: usize) {
    let start = line.len();
    let mut inspector = Inspector {
        line,
        limit,
        parents: Vec::new(),
    };
    let written = if value.is_string() || is_left_out(value) {
        inspector.add_string_of(value)
    } else {
        inspector.add_value(value)
    };
    if let Err(Stop::Thrown) = written {
        inspector.line.truncate(start);
        if let Err(Stop::Thrown) = inspector.add_string_of(value) {
            line.extend_from_slice(b"[unprintable]");
        }
    }
}

/// Whether JSON drops a member with this value.
fn is_left_out(value: &Js) -> bool {
    value.is_undefined() || value.tag() == qjs::JS_TAG_SYMBOL || value.is_function()
}

impl Inspector<'_> {
    fn add(&mut self, text: &[u8]) -> Result<(), Stop> {
        self.line.extend_from_slice(text);
        if self.line.len() < self.limit {
            Ok(())
        } else {
            Err(Stop::Full)
        }
    }

    fn add_string_of(&mut self, value: &Js) -> Result<(), Stop> {
        let text = if value.is_string() {
            value.to_js_string()?
        } else {
            intrinsics().string_of(value.clone())?
        };
        text.append_to(self.line, self.limit);
        Ok(())
    }

    fn add_json(&mut self, value: &Js) -> Result<(), Stop> {
        self.add_string_of(&value.stringify()?)
    }

    fn add_value(&mut self, value: &Js) -> Result<(), Stop> {
        let Some(class) = value.object().map(|object| object.class) else {
            return if value.is_string() {
                self.add_json(value)
            } else {
                self.add_string_of(value)
            };
        };
        if self.parents.contains(&value.raw()) {
            return self.add(b"[Circular]");
        } else if self.parents.len() == MAX_DEPTH {
            return self.add(b"[...]");
        } else if value.get(js::atom("toJSON"))?.is_function() {
            return self.add_json(value);
        }
        self.parents.push(value.raw());
        match class {
            class::OBJECT => self.add_object(value)?,
            class::ARRAY => self.add_array(value)?,
            class::MAP | class::SET => self.add_collection(value, class == class::MAP)?,
            class::ERROR => self.add(&describe::error(value))?,
            _ if value.is_function() => self.add(b"[Function]")?,
            _ => self.add_json(value)?,
        }
        self.parents.pop();
        Ok(())
    }

    fn add_object(&mut self, object: &Js) -> Result<(), Stop> {
        self.add(b"{")?;
        let mut separator: &[u8] = b"";
        object.for_each_member(|key, member| {
            if is_left_out(member) {
                return Ok(());
            }
            self.add(separator)?;
            separator = b",";
            self.add_json(key.as_js())?;
            self.add(b":")?;
            self.add_value(member)
        })?;
        self.add(b"}")
    }

    fn add_array(&mut self, array: &Js) -> Result<(), Stop> {
        self.add(b"[")?;
        for index in 0..array.length()? {
            if index > 0 {
                self.add(b",")?;
            }
            match array.at(index)? {
                element if is_left_out(&element) => self.add(b"null")?,
                element => self.add_value(&element)?,
            }
        }
        self.add(b"]")
    }

    /// `Map {1 => 2}` or `Set {3}`.
    fn add_collection(&mut self, collection: &Js, is_map: bool) -> Result<(), Stop> {
        self.add(if is_map { b"Map {" } else { b"Set {" })?;
        let entries = collection.invoke("entries")?;
        let mut separator: &[u8] = b"";
        loop {
            let entry = entries.invoke("next")?.get(js::atom("value"))?;
            if entry.is_undefined() {
                return self.add(b"}");
            }
            self.add(separator)?;
            separator = b", ";
            self.add_value(&entry.at(0)?)?;
            if is_map {
                self.add(b" => ")?;
                self.add_value(&entry.at(1)?)?;
            }
        }
    }
}
