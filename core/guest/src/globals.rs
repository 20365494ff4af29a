//! Shapes the global object: ECMAScript's library, `log` and a seeded `Math.random`.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{CStr, c_int};

use rquickjs_sys::{self as qjs, JSContext, JSValue};

use crate::internals::Value;
use crate::js::{self, Js, JsString, Local, Thrown, context};
use crate::{inspect, random};

/// QuickJS-ng's globals that are not ECMAScript.
const REMOVED: [&str; 5] = [
    "performance",
    "queueMicrotask",
    "atob",
    "btoa",
    "DOMException",
];

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    #[link_name = "log_line"]
    safe fn host_log(text: *const u8, len: usize);
}

/// Built-ins as they were before the policy ran. They are never freed.
#[derive(Clone, Copy)]
pub struct Intrinsics {
    pub object_prototype: JSValue,
    pub array_prototype: JSValue,
    string: JSValue,
}

static INTRINSICS: Local<Cell<Intrinsics>> = Local(Cell::new(Intrinsics {
    object_prototype: 0,
    array_prototype: 0,
    string: 0,
}));

// The host enforces the limits; knowing them here saves formatting what it would drop.
static LOG_LIMITS: Local<Cell<(u32, usize)>> = Local(Cell::new((0, 0)));
static LINES_LEFT: Local<Cell<u32>> = Local(Cell::new(0));

pub fn intrinsics() -> Intrinsics {
    INTRINSICS.get()
}

impl Intrinsics {
    /// `String(value)`, which takes symbols too.
    pub fn string_of(self, value: Js) -> Result<JsString, Thrown> {
        // SAFETY: the constructor is never freed.
        let string = unsafe { Js::copy_of(Value(self.string)) };
        string.call(value)?.to_js_string()
    }
}

type Function = unsafe extern "C" fn(*mut JSContext, JSValue, c_int, *mut JSValue) -> JSValue;

pub fn install() {
    // SAFETY: the context is new, so these globals are the built-ins.
    unsafe {
        let global = Js::own(qjs::JS_GetGlobalObject(context()));
        let member =
            |object: JSValue, name: &CStr| qjs::JS_GetPropertyStr(context(), object, name.as_ptr());
        let define = |object: JSValue, name: &CStr, function: Function| {
            let function = qjs::JS_NewCFunction2(context(), Some(function), name.as_ptr(), 0, 0, 0);
            let flags = (qjs::JS_PROP_WRITABLE | qjs::JS_PROP_CONFIGURABLE) as c_int;
            qjs::JS_DefinePropertyValueStr(context(), object, name.as_ptr(), function, flags);
        };
        for name in REMOVED {
            qjs::JS_DeleteProperty(context(), global.raw(), js::atom(name), 0);
        }
        define(global.raw(), c"log", log);
        define(member(global.raw(), c"Math"), c"random", math_random);
        INTRINSICS.set(Intrinsics {
            object_prototype: member(member(global.raw(), c"Object"), c"prototype"),
            array_prototype: member(member(global.raw(), c"Array"), c"prototype"),
            string: member(global.raw(), c"String"),
        });
    }
}

pub fn limit_logs(lines: u32, line_bytes: usize) {
    LOG_LIMITS.set((lines, line_bytes));
}

pub fn start_logging() {
    LINES_LEFT.set(LOG_LIMITS.get().0);
}

extern "C" fn math_random(_: *mut JSContext, _: JSValue, _: c_int, _: *mut JSValue) -> JSValue {
    qjs::JS_NewFloat64(f64::from(random::next()) / 4_294_967_296.0)
}

unsafe extern "C" fn log(
    _: *mut JSContext,
    _: JSValue,
    count: c_int,
    arguments: *mut JSValue,
) -> JSValue {
    let Some(lines_left) = LINES_LEFT.get().checked_sub(1) else {
        return qjs::JS_UNDEFINED;
    };
    LINES_LEFT.set(lines_left);
    let limit = LOG_LIMITS.get().1;
    let mut line = Vec::new();
    for index in 0..count as usize {
        if line.len() >= limit {
            break;
        } else if index > 0 {
            line.push(b' ');
        }
        // SAFETY: QuickJS passes `count` live values.
        let value = unsafe { Js::copy_of(Value(*arguments.add(index))) };
        inspect::append(&value, &mut line, limit);
    }
    host_log(line.as_ptr(), line.len());
    qjs::JS_UNDEFINED
}
