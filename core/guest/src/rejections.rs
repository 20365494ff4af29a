//! Keeps track of rejected promises that nothing handles.

use alloc::vec::Vec;
use core::cell::RefCell;
use core::ffi::c_void;
use core::ptr::null_mut;

use rquickjs_sys::{self as qjs, JSContext, JSValue};

use crate::internals::Value;
use crate::js::{Js, Local, Thrown, context};

/// Only the first is reported. The others are kept in case that one is handled later in the call.
const MAX_KEPT: usize = 256;

struct Rejection {
    promise: Js,
    reason: Js,
}

static UNHANDLED: Local<RefCell<Vec<Rejection>>> = Local(RefCell::new(Vec::new()));

pub fn install() {
    // SAFETY: the context is live.
    unsafe {
        let runtime = qjs::JS_GetRuntime(context());
        qjs::JS_SetHostPromiseRejectionTracker(runtime, Some(track), null_mut());
    }
}

unsafe extern "C" fn track(
    _: *mut JSContext,
    promise: JSValue,
    reason: JSValue,
    is_handled: bool,
    _: *mut c_void,
) {
    let mut unhandled = UNHANDLED.borrow_mut();
    if is_handled {
        unhandled.retain(|rejection| rejection.promise.raw() != promise);
    } else if unhandled.len() < MAX_KEPT {
        // SAFETY: QuickJS passes live values.
        let [promise, reason] = [promise, reason].map(|value| unsafe { Js::copy_of(Value(value)) });
        unhandled.push(Rejection { promise, reason });
    }
}

pub fn has_unhandled() -> bool {
    !UNHANDLED.borrow().is_empty()
}

/// Gives the first one's reason, and forgets them all.
pub fn take_first() -> Option<Thrown> {
    let first = UNHANDLED.take().into_iter().next()?;
    Some(Thrown(first.reason))
}
