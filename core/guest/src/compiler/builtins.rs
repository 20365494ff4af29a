//! The built-ins that compiled code knows. They are in the engine's image, so each has one address in all instances.

use core::cell::Cell;

use rquickjs_sys as qjs;

use crate::internals::{Value, realm};
use crate::js::{self, Js, Local, context};

/// A built-in function that compiled code runs without a call.
#[derive(Clone, Copy, PartialEq, Hash)]
#[repr(u16)]
pub enum Builtin {
    Floor,
    Ceil,
    Round,
    Trunc,
    Abs,
    Sqrt,
    Min,
    Max,
    Imul,
    CharCodeAt,
    Push,
    Pop,
    MapGet,
    MapHas,
    SetHas,
}

const FUNCTIONS: [(Builtin, &[&str]); 15] = [
    (Builtin::Floor, &["Math", "floor"]),
    (Builtin::Ceil, &["Math", "ceil"]),
    (Builtin::Round, &["Math", "round"]),
    (Builtin::Trunc, &["Math", "trunc"]),
    (Builtin::Abs, &["Math", "abs"]),
    (Builtin::Sqrt, &["Math", "sqrt"]),
    (Builtin::Min, &["Math", "min"]),
    (Builtin::Max, &["Math", "max"]),
    (Builtin::Imul, &["Math", "imul"]),
    (Builtin::CharCodeAt, &["String", "prototype", "charCodeAt"]),
    (Builtin::Push, &["Array", "prototype", "push"]),
    (Builtin::Pop, &["Array", "prototype", "pop"]),
    (Builtin::MapGet, &["Map", "prototype", "get"]),
    (Builtin::MapHas, &["Map", "prototype", "has"]),
    (Builtin::SetHas, &["Set", "prototype", "has"]),
];

#[derive(Clone, Copy)]
pub struct Builtins {
    functions: [Value; FUNCTIONS.len()],
    pub string_prototype: Value,
    /// The getter of a typed array's `length`.
    pub typed_length: Value,
}

static BUILTINS: Local<Cell<Option<Builtins>>> = Local(Cell::new(None));

/// The value is never freed, so no other object can come to have its address.
fn keep(value: Js) -> Value {
    Value(value.into_raw())
}

fn at_path(path: &[&str]) -> Js {
    let global = Js::global(js::atom(path[0])).ok();
    let found = path[1..]
        .iter()
        .fold(global, |holder, name| holder?.get(js::atom(name)).ok());
    found.expect("the built-in exists")
}

fn typed_length_getter() -> Js {
    let holder = at_path(&["Int8Array", "prototype"])
        .prototype()
        .ok()
        .expect("it has a prototype");
    // SAFETY: the property exists, so QuickJS fills the descriptor, whose getter is then ours.
    unsafe {
        let mut descriptor = core::mem::zeroed::<qjs::JSPropertyDescriptor>();
        qjs::JS_GetOwnProperty(
            context(),
            &mut descriptor,
            holder.raw(),
            realm().length_atom,
        );
        Js::own(descriptor.getter)
    }
}

/// Runs once, when the memory image is made.
pub fn locate() {
    BUILTINS.set(Some(Builtins {
        functions: FUNCTIONS.map(|(_, path)| keep(at_path(path))),
        string_prototype: keep(at_path(&["String", "prototype"])),
        typed_length: keep(typed_length_getter()),
    }));
}

pub fn builtins() -> Builtins {
    BUILTINS.get().expect("the image has them")
}

impl Builtin {
    pub fn of(function: Value) -> Option<Self> {
        let index = builtins()
            .functions
            .iter()
            .position(|known| *known == function)?;
        Some(FUNCTIONS[index].0)
    }

    pub fn function(self) -> Value {
        builtins().functions[self as usize]
    }
}
