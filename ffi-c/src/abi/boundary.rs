//! Turns C's pointers into references and handles, and failures and panics into status codes.
//!
//! A `name` parameter is what an error message calls the argument.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::Arc;

use crate::abi::error::{P3_OK, P3_PANIC, p3_error, p3_status};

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

impl From<&[u8]> for p3_str {
    fn from(bytes: &[u8]) -> Self {
        Self {
            ptr: bytes.as_ptr().cast(),
            len: bytes.len(),
        }
    }
}

impl From<&str> for p3_str {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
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
    /// # Safety
    /// `ptr` is NULL, or points to `len` bytes that do not change during `'a`.
    pub(crate) unsafe fn bytes<'a>(self, name: &str) -> Result<&'a [u8]> {
        // SAFETY: the caller promises `len` bytes at `ptr`.
        unsafe { items(self.ptr.cast(), self.len, name) }
    }

    /// # Safety
    /// `ptr` is NULL, or points to `len` bytes that do not change during `'a`.
    pub(crate) unsafe fn text<'a>(self, name: &str) -> Result<&'a str> {
        // SAFETY: the caller promises `len` bytes at `ptr`.
        let bytes = unsafe { self.bytes(name) }?;
        utf8(bytes, name)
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

/// A C array as a slice. `first` may be NULL if `count` is 0.
///
/// # Safety
/// `first` is NULL, or points to `count` items that do not change during `'a`.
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
    // SAFETY: `first` is not NULL, the length fits a slice, and the caller promises the items.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

/// A C string that must be UTF-8.
///
/// # Safety
/// `text` is NULL, or ends in a NUL and does not change during `'a`.
#[inline(always)]
pub(crate) unsafe fn c_text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    non_null(text, name)?;
    // SAFETY: `text` is not NULL, and the caller promises its NUL.
    utf8(unsafe { CStr::from_ptr(text) }.to_bytes(), name)
}

/// As `c_text`, for a string that may be NULL.
///
/// # Safety
/// `text` is NULL, or ends in a NUL and does not change during `'a`.
pub(crate) unsafe fn optional_c_text<'a>(
    text: *const c_char,
    name: &str,
) -> Result<Option<&'a str>> {
    if text.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller promises the string's NUL.
    unsafe { c_text(text, name) }.map(Some)
}

/// `text` as a C array that ends in a NUL. Text that is too long is cut between two characters.
pub(crate) fn c_array<const SIZE: usize>(text: &str) -> [c_char; SIZE] {
    let mut length = text.len().min(SIZE - 1);
    while !text.is_char_boundary(length) {
        length -= 1;
    }
    let mut array = [0; SIZE];
    for (place, byte) in array.iter_mut().zip(text[..length].bytes()) {
        *place = byte as c_char;
    }
    array
}

/// Copies an array of C strings.
///
/// # Safety
/// `first` is NULL or points to `count` pointers, each of which is NULL or ends in a NUL.
pub(crate) unsafe fn c_texts(
    first: *const *const c_char,
    count: usize,
    name: &str,
) -> Result<Vec<String>> {
    // SAFETY: the caller promises `count` pointers at `first`.
    let pointers = unsafe { items(first, count, name) }?;
    let mut texts = Vec::new();
    for &pointer in pointers {
        // SAFETY: the caller promises that each string is NULL or ends in a NUL.
        texts.push(unsafe { c_text(pointer, name) }?.to_owned());
    }
    Ok(texts)
}

/// Writes the result of `make` to `out`. A NULL `out` is an error, and `make` then does not run.
///
/// # Safety
/// `out` is NULL or writable.
pub(crate) unsafe fn output<T>(out: *mut T, make: impl FnOnce() -> Result<T>) -> Result {
    non_null(out, "out")?;
    let value = make()?;
    // SAFETY: `out` is not NULL, so it is writable. `write` does not read the old value, which
    // may be uninitialised.
    unsafe { out.write(value) };
    Ok(())
}

/// As `output`, but with a NULL `out` it runs `make` and drops the result. Only a result that is
/// written becomes a `C`, so that no handle is made for nobody to free.
///
/// # Safety
/// `out` is NULL or writable.
pub(crate) unsafe fn output_if_wanted<T, C: From<T>>(
    out: *mut C,
    make: impl FnOnce() -> Result<T>,
) -> Result {
    let value = make()?;
    if !out.is_null() {
        // SAFETY: `out` is not NULL, so it is writable.
        unsafe { out.write(value.into()) };
    }
    Ok(())
}

/// Runs `call`, and turns its error or panic into a status and an error handle in `err`.
///
/// # Safety
/// `err` is NULL or writable.
pub(crate) unsafe fn status(err: *mut *mut p3_error, call: impl FnOnce() -> Result) -> p3_status {
    let result = catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|panic| Err(p3_error::new(P3_PANIC, p3::panic_message(&*panic))));
    let Err(error) = result else { return P3_OK };
    let code = error.code;
    if !err.is_null() {
        // SAFETY: `err` is not NULL, so it is writable.
        unsafe { err.write(Box::into_raw(Box::new(error))) };
    }
    code
}

/// Runs a call that gives the caller a new handle.
///
/// # Safety
/// `out` and `err` are each NULL or writable.
pub(crate) unsafe fn create<T>(
    out: *mut *mut T,
    err: *mut *mut p3_error,
    make: impl FnOnce() -> Result<T>,
) -> p3_status {
    let make_handle = || Ok(Box::into_raw(Box::new(make()?)));
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { status(err, || output(out, make_handle)) }
}

/// As `create`, but with a NULL `out` it runs `make` and drops the result.
///
/// # Safety
/// `out` and `err` are each NULL or writable.
pub(crate) unsafe fn create_if_wanted<T>(
    out: *mut *mut T,
    err: *mut *mut p3_error,
    make: impl FnOnce() -> Result<T>,
) -> p3_status {
    if out.is_null() {
        // SAFETY: the caller passes `err` as NULL or writable.
        unsafe { status(err, || make().map(drop)) }
    } else {
        // SAFETY: the caller passes `out` and `err` as NULL or writable.
        unsafe { create(out, err, make) }
    }
}

/// Runs a call that has no status to fail with. It gives the default if `call` gives `None` or panics.
#[inline(always)]
pub(crate) fn value_or_default<T: Default>(call: impl FnOnce() -> Option<T>) -> T {
    catch_unwind(AssertUnwindSafe(call))
        .ok()
        .flatten()
        .unwrap_or_default()
}

/// Runs a call that returns nothing, and so has no way to report a panic.
pub(crate) fn ignore_panic(call: impl FnOnce()) {
    _ = catch_unwind(AssertUnwindSafe(call));
}

/// As `create`, for a handle with a reference count. A call that runs callbacks holds a count with
/// `retain`, so that a callback may free the handle.
///
/// # Safety
/// `out` and `err` are each NULL or writable.
pub(crate) unsafe fn create_counted<T>(
    out: *mut *mut T,
    err: *mut *mut p3_error,
    make: impl FnOnce() -> Result<T>,
) -> p3_status {
    let make_handle = || Ok(Arc::into_raw(Arc::new(make()?)).cast_mut());
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { status(err, || output(out, make_handle)) }
}

/// Keeps a counted handle alive for a call, in which a callback or listener may free it.
///
/// # Safety
/// `handle` is NULL, or came from `create_counted` and has not been freed.
pub(crate) unsafe fn retain<T>(handle: *const T, name: &str) -> Result<Arc<T>> {
    non_null(handle, name)?;
    // SAFETY: the handle came from `Arc::into_raw`, and C still holds its count. The new `Arc`
    // owns the count that is added here.
    unsafe {
        Arc::increment_strong_count(handle);
        Ok(Arc::from_raw(handle))
    }
}

/// Frees a handle. A panic in its destructor does not reach C.
///
/// # Safety
/// `handle` is NULL, or came from `create` and is not used again.
pub(crate) unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: the handle came from `Box::into_raw`, and the caller gives it up.
        let owned = unsafe { Box::from_raw(handle) };
        ignore_panic(|| drop(owned));
    }
}

/// Frees a counted handle, at once or when the last call that uses it returns.
///
/// # Safety
/// `handle` is NULL, or came from `create_counted` and is not used again.
pub(crate) unsafe fn free_counted<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: the handle came from `Arc::into_raw`, and the caller gives up its count.
        let owned = unsafe { Arc::from_raw(handle) };
        ignore_panic(|| drop(owned));
    }
}
