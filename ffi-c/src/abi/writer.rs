//! The typed calls with which a game writes a value.

use std::ffi::c_char;

use p3::data::{DataError, Writer};

use crate::abi::boundary::{Result, c_text, create, free, p3_str, required, value_or_default};
use crate::abi::error::{P3_INVALID, P3_OK, p3_error, p3_status};
use crate::abi::value::{p3_doc, p3_value};

/// Builds one JSON value. Each p3_write_ call takes the member's `key` inside an object, and NULL
/// elsewhere. The first fault sticks and is reported, with its cause, by p3_writer_finish or by the
/// match that lent the writer, so the calls' own results may be ignored.
pub struct p3_writer {
    /// Never made: a handle is a pointer to a `Writer`, so that a match can lend its own.
    _opaque: [u8; 0],
}

/// A handle to `writer`, for a callback to use until it returns.
pub(crate) fn lend(writer: &mut Writer) -> *mut p3_writer {
    std::ptr::from_mut(writer).cast()
}

/// The writer behind a handle.
///
/// # Safety
/// `writer` is NULL, or came from `lend` or `p3_writer_new` and has no other user during `'a`.
unsafe fn borrow<'a>(writer: *mut p3_writer) -> Result<&'a mut Writer> {
    // SAFETY: both `lend` and `p3_writer_new` make the handle from a pointer to a `Writer`.
    required(unsafe { writer.cast::<Writer>().as_mut() }, "writer")
}

/// Writes `key` unless it is NULL. The writer first guesses the key from earlier objects, and a right
/// guess saves measuring and checking the text.
///
/// # Safety
/// `key` is NULL or ends in a NUL.
#[inline(always)]
unsafe fn write_key(writer: &mut Writer, key: *const c_char) -> Result<()> {
    if key.is_null() {
        return Ok(());
    }
    let is_key = |likely: &[u8]| {
        for (at, &expected) in likely.iter().enumerate() {
            // SAFETY: the earlier bytes matched a likely key, which has no NUL, so `key` has not
            // ended.
            if unsafe { *key.add(at) } as u8 != expected {
                return false;
            }
        }
        // SAFETY: all earlier bytes matched and none was a NUL, so `key` has at least this one
        // more.
        unsafe { *key.add(likely.len()) == 0 }
    };
    if !writer.likely_key(is_key) {
        // SAFETY: the caller promises that `key` ends in a NUL.
        writer.key(unsafe { c_text(key, "a key") }?);
    }
    Ok(())
}

/// Writes `key`, if there is one, and then `value` with `add`. An error in either becomes the
/// writer's fault.
///
/// # Safety
/// `writer` is NULL or a live writer that nothing else is using, and `key` is NULL or ends in a NUL.
#[inline(always)]
unsafe fn write<T>(
    writer: *mut p3_writer,
    key: *const c_char,
    value: Result<T>,
    add: impl FnOnce(&mut Writer, T),
) -> p3_status {
    let written = value_or_default(|| {
        // SAFETY: the caller promises that `writer` is NULL or live, and not in use.
        let writer = unsafe { borrow(writer).ok()? };
        // SAFETY: the caller promises that `key` is NULL or ends in a NUL.
        match unsafe { write_key(writer, key) }.and(value) {
            Ok(value) => add(writer, value),
            Err(error) => writer.fail(DataError::Misuse(error.into_message())),
        }
        Some(writer.fault().is_none())
    });
    if written { P3_OK } else { P3_INVALID }
}

/// Makes an empty writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_writer_new(
    out: *mut *mut p3_writer,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out.cast(), err, || Ok(Writer::new())) }
}

/// Gives the value that was written, or the first fault. Either way the writer is empty again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_writer_finish(
    writer: *mut p3_writer,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let finish = || {
        // SAFETY: `writer` is NULL or a live writer that only this thread is using.
        let writer = unsafe { borrow(writer) }?;
        Ok(p3_doc(writer.take()?))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, finish) }
}

/// Frees a writer from p3_writer_new. One that is lent to a callback is not yours to free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_writer_free(writer: *mut p3_writer) {
    // SAFETY: `writer` is NULL or the `Writer` that `p3_writer_new` made, which the caller gives
    // up.
    unsafe { free(writer.cast::<Writer>()) }
}

/// Opens an object, until p3_write_end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_object(writer: *mut p3_writer, key: *const c_char) -> p3_status {
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, Ok(()), |writer, ()| writer.begin_object()) }
}

/// Opens an array, until p3_write_end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_array(writer: *mut p3_writer, key: *const c_char) -> p3_status {
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, Ok(()), |writer, ()| writer.begin_array()) }
}

/// Closes the innermost object or array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_end(writer: *mut p3_writer) -> p3_status {
    // SAFETY: `writer` is NULL or a live writer, and a NULL key is never read.
    unsafe { write(writer, std::ptr::null(), Ok(()), |writer, ()| writer.end()) }
}

/// Writes null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_null(writer: *mut p3_writer, key: *const c_char) -> p3_status {
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, Ok(()), |writer, ()| writer.null()) }
}

/// Writes true or false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_bool(
    writer: *mut p3_writer,
    key: *const c_char,
    value: bool,
) -> p3_status {
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, Ok(value), Writer::bool) }
}

/// Writes a whole number. Beyond 2^53 it is rounded, as in JavaScript.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_int(
    writer: *mut p3_writer,
    key: *const c_char,
    value: i64,
) -> p3_status {
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { p3_write_number(writer, key, value as f64) }
}

/// Writes a number. NaN and the infinities become null, which no schema accepts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_number(
    writer: *mut p3_writer,
    key: *const c_char,
    value: f64,
) -> p3_status {
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, Ok(value), Writer::number) }
}

/// Writes a string that ends in a NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_string(
    writer: *mut p3_writer,
    key: *const c_char,
    text: *const c_char,
) -> p3_status {
    // SAFETY: `text` is NULL or ends in a NUL, and is lent for this call.
    let text = unsafe { c_text(text, "a string") };
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, text, Writer::string) }
}

/// Writes a string of a known length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_str(
    writer: *mut p3_writer,
    key: *const c_char,
    text: p3_str,
) -> p3_status {
    // SAFETY: the caller lends the bytes of `text` for this call.
    let text = unsafe { text.text("a string") };
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, text, Writer::string) }
}

/// Writes bytes as a string in base64, as JSON holds a wasm module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_base64(
    writer: *mut p3_writer,
    key: *const c_char,
    bytes: p3_str,
) -> p3_status {
    // SAFETY: the caller lends `bytes` for this call.
    let bytes = unsafe { bytes.bytes("bytes") };
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, bytes, Writer::base64) }
}

/// Writes an id, such as "e_12" for the prefix "e" and the number 12.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_id(
    writer: *mut p3_writer,
    key: *const c_char,
    prefix: *const c_char,
    number: u32,
) -> p3_status {
    // SAFETY: `prefix` is NULL or ends in a NUL, and is lent for this call.
    let prefix = unsafe { c_text(prefix, "a prefix") };
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe {
        write(writer, key, prefix, |writer, prefix| {
            writer.id(prefix, number)
        })
    }
}

/// Writes one value that is given as JSON text: a whole observation, or any part of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_json(
    writer: *mut p3_writer,
    key: *const c_char,
    json: p3_str,
) -> p3_status {
    // SAFETY: the caller lends the bytes of `json` for this call.
    let json = unsafe { json.bytes("json") };
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, json, Writer::json) }
}

/// Writes a copy of `value`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_write_value(
    writer: *mut p3_writer,
    key: *const c_char,
    value: p3_value,
) -> p3_status {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    let value = required(unsafe { value.view() }, "a value");
    // SAFETY: `writer` is NULL or a live writer, and `key` is NULL or ends in a NUL.
    unsafe { write(writer, key, value, Writer::value) }
}
