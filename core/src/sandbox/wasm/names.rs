//! The names that a module gives its functions, for stacks and profiles.

use std::collections::HashMap;
use std::io::{Cursor, Write};

use rustc_demangle::demangle;
use wasmparser::{KnownCustom, Name, Parser, Payload};

use crate::sandbox::frames::{Frame, NAME_MAX_BYTES};

const MANGLED_MAX_BYTES: usize = 1024;

pub(super) struct FunctionNames(HashMap<u32, Box<str>>);

impl FunctionNames {
    /// From the name section, as far as that can be read. A module is valid whatever the section holds.
    pub fn read(module: &[u8]) -> Self {
        let sections = Parser::new(0).parse_all(module).map_while(Result::ok);
        let subsections = sections.filter_map(|payload| match payload {
            Payload::CustomSection(section) => match section.as_known() {
                KnownCustom::Name(names) => Some(names.map_while(Result::ok)),
                _ => None,
            },
            _ => None,
        });
        let functions = subsections
            .flatten()
            .filter_map(|subsection| match subsection {
                Name::Function(functions) => Some(functions.into_iter().map_while(Result::ok)),
                _ => None,
            });
        let named = functions
            .flatten()
            .map(|function| (function.index, function.name.into()));
        Self(named.collect())
    }

    pub fn bytes(&self) -> usize {
        self.0
            .values()
            .map(|name| name.len() + size_of::<(u32, Box<str>)>())
            .sum()
    }

    pub fn frame(&self, function: u32) -> Frame {
        let Some(name) = self.0.get(&function) else {
            return Frame::new(&format!("wasm function {function}"), None);
        };
        // Unmangling can make a name far longer, so it stops when this is full.
        let mut unmangled = Cursor::new([0; NAME_MAX_BYTES]);
        let name = &name[..name.floor_char_boundary(MANGLED_MAX_BYTES)];
        // The alternate form leaves out the hash of a Rust name.
        _ = write!(unmangled, "{:#}", demangle(name));
        let written = &unmangled.get_ref()[..unmangled.position() as usize];
        Frame::new(&String::from_utf8_lossy(written), None)
    }
}
