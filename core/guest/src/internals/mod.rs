//! QuickJS's private types, as far as the engine reads them. `additions/internals.c` asserts the offsets;
//! C cannot assert the place of a bit field, so check those by hand when QuickJS is upgraded.
//!
//! The pointers in them are valid for as long as what holds them is alive, and nothing here runs JS.

mod function;
pub mod layout;
mod object;
mod operation;
mod shape;
mod string;
mod value;

use core::cell::Cell;
use core::ffi::c_void;
use core::ptr::null_mut;

use rquickjs_sys::{JSAtom, JSContext, JSRuntime};

pub use function::{Bytecode, FunctionShape};
pub use names::{OPCODES, class, op};
pub use object::{Object, Property};
pub use operation::Operation;
pub use shape::{Shape, SharedShape};
pub use string::{FlatString, Units};
pub use value::Value;

use crate::js::{Local, context};

#[expect(dead_code, reason = "build.sh lists all of QuickJS's names")]
mod names {
    /// An instruction's bytes, and how many operands it takes and gives. A call takes its arguments besides.
    pub struct Opcode {
        pub size: u8,
        pub pops: u8,
        pub pushes: u8,
    }

    include!(env!("QUICKJS_NAMES"));
}

/// The parts of the one context that never move.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Realm {
    pub runtime: *mut JSRuntime,
    /// Holds what the top level declared with `let`, `const` or `class`.
    pub lexical_globals: *mut Object,
    pub global_object: *mut Object,
    pub atoms: *const *const *mut FlatString,
    /// The string of each ASCII character, or null until it is first needed. None is ever freed.
    pub ascii_strings: *const *mut FlatString,
    /// Where the runtime notes the innermost running function.
    pub current_frame: *mut *mut c_void,
    /// A function of the script overflows the stack if its call would begin below this.
    pub call_limit: u32,
    pub length_atom: JSAtom,
}

// It is in `additions/internals.c`.
unsafe extern "C" {
    fn JS_GetRealm(context: *mut JSContext) -> Realm;
}

static REALM: Local<Cell<Realm>> = Local(Cell::new(Realm {
    runtime: null_mut(),
    lexical_globals: null_mut(),
    global_object: null_mut(),
    atoms: null_mut(),
    ascii_strings: null_mut(),
    current_frame: null_mut(),
    call_limit: 0,
    length_atom: 0,
}));

pub fn locate() {
    // SAFETY: the context is live.
    REALM.set(unsafe { JS_GetRealm(context()) });
}

#[inline(always)]
pub fn realm() -> Realm {
    REALM.get()
}
