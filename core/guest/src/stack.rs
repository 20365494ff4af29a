//! Stacks for the host to read. Each line is a frame as QuickJS spells it: `at name (policy.js:line:col)`.

use alloc::vec::Vec;
use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;

use rquickjs_sys::JSContext;

use crate::internals::{FlatString, Units};
use crate::js::{self, Js, Local, SCRIPT_NAME, context};
use crate::packed;
use crate::protocol::{OK, STACK_MAX_BYTES};

const MAX_RUNNING: usize = 48;
const NAME_MAX_UNITS: usize = 40;

/// `JSRunningFunction` of `additions/diagnostics.c`.
#[repr(C)]
struct RunningFunction {
    code: *const c_void,
    name: *const FlatString,
    line: c_int,
    column: c_int,
}

unsafe extern "C" {
    fn JS_ListRunning(
        context: *mut JSContext,
        found: *mut RunningFunction,
        room: c_int,
        at_their_starts: bool,
    ) -> c_int;
}

static THROWN: Local<Cell<Vec<u8>>> = Local(Cell::new(Vec::new()));
/// It is not on the heap, since the allocator may be in the middle of a call.
static RUNNING: Local<UnsafeCell<[u8; STACK_MAX_BYTES]>> = Local(UnsafeCell::new([0; _]));

/// Keeps the stack of `value` for [`thrown_stack`].
pub fn note_thrown(value: &Js) {
    let of_throw = js::take_backtrace();
    let own = value.is_error().then(|| value.get(js::atom("stack")).ok());
    let stack = own.flatten().unwrap_or(of_throw);
    let mut text = Vec::new();
    if stack.is_string()
        && let Ok(stack) = stack.to_js_string()
    {
        stack.append_to(&mut text, STACK_MAX_BYTES);
    }
    THROWN.set(text);
}

/// Replies with the stack of what the last reply described.
#[unsafe(no_mangle)]
extern "C" fn thrown_stack() -> u64 {
    let text = THROWN.take();
    let reply = packed(OK, &text);
    THROWN.set(text);
    reply
}

/// Replies with the functions that are running, each once. The host calls it after it has stopped a call, or
/// in the middle of one.
#[unsafe(no_mangle)]
extern "C" fn running_stack(at_their_starts: bool) -> u64 {
    let mut found = [const { MaybeUninit::<RunningFunction>::uninit() }; MAX_RUNNING];
    // SAFETY: only this function uses the buffer. QuickJS fills `count` entries, whose names are null or alive.
    unsafe {
        let mut text = Text {
            buffer: &mut *RUNNING.get(),
            len: 0,
        };
        let count = JS_ListRunning(
            context(),
            found.as_mut_ptr().cast(),
            MAX_RUNNING as c_int,
            at_their_starts,
        );
        for function in &found[..count as usize] {
            let function = function.assume_init_ref();
            let name = (!function.name.is_null()).then(|| FlatString::units(function.name));
            text.add_frame(name, function.line, function.column);
        }
        packed(OK, &text.buffer[..text.len])
    }
}

/// What does not fit is left out.
struct Text<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl Text<'_> {
    fn add(&mut self, bytes: &[u8]) {
        if let Some(room) = self.buffer.get_mut(self.len..self.len + bytes.len()) {
            room.copy_from_slice(bytes);
            self.len += bytes.len();
        }
    }

    fn add_name(&mut self, units: impl Iterator<Item = u16>) {
        for decoded in char::decode_utf16(units.take(NAME_MAX_UNITS)) {
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            self.add(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }

    fn add_frame(&mut self, name: Option<Units<'_>>, line: c_int, column: c_int) {
        self.add(b"at ");
        match name {
            None | Some(Units::Latin1([])) => self.add(b"<anonymous>"),
            Some(Units::Latin1(units)) => self.add_name(units.iter().copied().map(u16::from)),
            Some(Units::Utf16(units)) => self.add_name(units.iter().copied()),
        }
        self.add(b" (");
        self.add(SCRIPT_NAME.to_bytes());
        for number in [line, column] {
            self.add(b":");
            self.add(itoa::Buffer::new().format(number).as_bytes());
        }
        self.add(b")\n");
    }
}
