//! The one place where C's pointers become references, and where failures and panics become codes.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::Arc;

use crate::error::{P3_OK, P3_PANIC, p3_error, p3_status};

pub(crate) type Result<T = ()> = std::result::Result<T, p3_error>;

/// Text or bytes, with a length. `ptr` may be NULL when `len` is 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct p3_str {
    /// The first byte.
    pub ptr: *const c_char,
    /// The number of bytes.
    pub len: usize,
}

impl From<&str> for p3_str {
    fn from(text: &str) -> Self {
        Self {
            ptr: text.as_ptr().cast(),
            len: text.len(),
        }
    }
}

impl Default for p3_str {
    fn default() -> Self {
        Self {
            ptr: c"".as_ptr(),
            len: 0,
        }
    }
}

impl p3_str {
    pub(crate) unsafe fn bytes<'a>(self, name: &str) -> Result<&'a [u8]> {
        // SAFETY: the header's rules.
        unsafe { items(self.ptr.cast(), self.len, name) }
    }

    pub(crate) unsafe fn text<'a>(self, name: &str) -> Result<&'a str> {
        // SAFETY: the header's rules.
        utf8(unsafe { self.bytes(name) }?, name)
    }
}

#[inline(always)]
fn utf8<'a>(bytes: &'a [u8], name: &str) -> Result<&'a str> {
    p3::data::utf8(bytes).map_err(|error| {
        p3_error::invalid(format_args!(
            "{name} is not UTF-8 at byte {}",
            error.valid_up_to()
        ))
    })
}

/// A pointer argument that must not be NULL.
#[inline(always)]
pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| p3_error::invalid(format_args!("{name} is NULL")))
}

/// As `required`, for a raw pointer.
#[inline(always)]
pub(crate) fn non_null<T>(pointer: *const T, name: &str) -> Result {
    required(NonNull::new(pointer.cast_mut()), name)?;
    Ok(())
}

pub(crate) unsafe fn items<'a, T>(first: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    non_null(first, name)?;
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(p3_error::invalid(format_args!(
            "the length of {name} is impossible"
        )));
    }
    // SAFETY: the header's rules.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

#[inline(always)]
pub(crate) unsafe fn c_text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    non_null(text, name)?;
    // SAFETY: the header's rules.
    utf8(unsafe { CStr::from_ptr(text) }.to_bytes(), name)
}

pub(crate) unsafe fn c_texts(
    first: *const *const c_char,
    count: usize,
    name: &str,
) -> Result<Vec<String>> {
    // SAFETY: the header's rules.
    unsafe {
        items(first, count, name)?
            .iter()
            .map(|text| c_text(*text, name).map(String::from))
            .collect()
    }
}

/// Runs `make` only if there is somewhere to put its result.
pub(crate) unsafe fn output<T>(out: *mut T, make: impl FnOnce() -> Result<T>) -> Result {
    non_null(out, "out")?;
    let value = make()?;
    // SAFETY: the header's rules. The place may be uninitialised, so it is not read.
    unsafe { out.write(value) };
    Ok(())
}

/// Runs a call that returns a status.
pub(crate) unsafe fn status(err: *mut *mut p3_error, call: impl FnOnce() -> Result) -> p3_status {
    let result = catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|panic| Err(p3_error::new(P3_PANIC, p3::panic_message(&*panic))));
    let Err(error) = result else { return P3_OK };
    let code = error.code;
    if !err.is_null() {
        // SAFETY: the header's rules.
        unsafe { err.write(Box::into_raw(Box::new(error))) };
    }
    code
}

/// Runs a call that gives the caller a new handle.
pub(crate) unsafe fn create<T>(
    out: *mut *mut T,
    err: *mut *mut p3_error,
    make: impl FnOnce() -> Result<T>,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { status(err, || output(out, || Ok(Box::into_raw(Box::new(make()?))))) }
}

/// Runs a call that returns a plain value, which is the default if it fails.
#[inline(always)]
pub(crate) fn plain<T: Default>(call: impl FnOnce() -> Option<T>) -> T {
    catch_unwind(AssertUnwindSafe(call))
        .ok()
        .flatten()
        .unwrap_or_default()
}

/// As `create`, for a handle that a callback may free while a call uses it. Such calls `retain` it.
pub(crate) unsafe fn create_counted<T>(
    out: *mut *mut T,
    err: *mut *mut p3_error,
    make: impl FnOnce() -> Result<T>,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        status(err, || {
            output(out, || Ok(Arc::into_raw(Arc::new(make()?)).cast_mut()))
        })
    }
}

/// Keeps a counted handle alive for a call, in which a callback or listener may free it.
pub(crate) unsafe fn retain<T>(handle: *const T, name: &str) -> Result<Arc<T>> {
    non_null(handle, name)?;
    // SAFETY: the header's rules: the handle came from `Arc::into_raw`, and its count is still there.
    unsafe {
        Arc::increment_strong_count(handle);
        Ok(Arc::from_raw(handle))
    }
}

pub(crate) unsafe fn free<T>(handle: *mut T) {
    // SAFETY: the header's rules: the handle came from `create`, and is not used again.
    plain(|| (!handle.is_null()).then(|| drop(unsafe { Box::from_raw(handle) })));
}

/// Frees a counted handle, at once or when the last call that uses it returns.
pub(crate) unsafe fn free_counted<T>(handle: *mut T) {
    // SAFETY: the header's rules: the handle came from `create_counted`, and is not used again.
    plain(|| (!handle.is_null()).then(|| drop(unsafe { Arc::from_raw(handle) })));
}
