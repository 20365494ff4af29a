//! JSON values, owned and borrowed, and the accessors that read them.

use std::ffi::{c_char, c_void};

use p3::data::{Array, Tape, Unpacked, Value, Writer, delta};

use crate::abi::boundary::{
    Result, c_text, create, free, output, p3_str, required, status, value_or_default,
};
use crate::abi::error::{p3_error, p3_status};

/// A JSON value that you own. It never changes.
pub struct p3_doc(pub(crate) Tape);

/// A view of a value inside a document. A zeroed one is absent. Accessors give zero, false, "" or
/// an absent value when asked for another type, so they can be chained.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct p3_value {
    /// Private.
    pub owner: *const c_void,
    /// Private.
    pub bits: u64,
}

/// One of the P3_TYPE_ constants.
pub type p3_type = i32;
/// No value: a member that is not there, or an index past the end.
pub const P3_TYPE_ABSENT: p3_type = 0;
/// null.
pub const P3_TYPE_NULL: p3_type = 1;
/// true or false.
pub const P3_TYPE_BOOL: p3_type = 2;
/// A number.
pub const P3_TYPE_NUMBER: p3_type = 3;
/// A string.
pub const P3_TYPE_STRING: p3_type = 4;
/// An array.
pub const P3_TYPE_ARRAY: p3_type = 5;
/// An object.
pub const P3_TYPE_OBJECT: p3_type = 6;

impl From<Value<'_>> for p3_value {
    fn from(value: Value<'_>) -> Self {
        let (tape, bits) = value.into_raw();
        Self {
            owner: std::ptr::from_ref(tape).cast(),
            bits,
        }
    }
}

impl From<Option<Value<'_>>> for p3_value {
    fn from(value: Option<Value<'_>>) -> Self {
        value.map(Self::from).unwrap_or_default()
    }
}

impl p3_value {
    /// The value, or `None` if it is absent.
    ///
    /// # Safety
    /// The value is zeroed, or came from this library and its document lives during `'a`.
    pub(crate) unsafe fn view<'a>(self) -> Option<Value<'a>> {
        // SAFETY: `owner` is NULL or the address of a tape, which the caller promises is alive.
        let tape = unsafe { self.owner.cast::<Tape>().as_ref() }?;
        // SAFETY: `bits` came from `into_raw` on a value of this tape.
        Some(unsafe { Value::from_raw(tape, self.bits) })
    }

    /// Runs an accessor. The result is the default if the value is absent or `read` gives `None`.
    ///
    /// # Safety
    /// The value is zeroed, or came from this library and its document is alive.
    unsafe fn read<T: Default>(self, read: impl FnOnce(Value<'_>) -> Option<T>) -> T {
        // SAFETY: the caller promises that the document is alive, and the view ends with this call.
        value_or_default(|| read(unsafe { self.view() }?))
    }
}

/// Runs a call that gives the caller a document, or NULL.
///
/// # Safety
/// `out` and `err` are each NULL or writable.
pub(crate) unsafe fn optional_doc(
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
    make: impl FnOnce() -> Result<Option<Tape>>,
) -> p3_status {
    let make_handle = || match make()? {
        Some(tape) => Ok(Box::into_raw(Box::new(p3_doc(tape)))),
        None => Ok(std::ptr::null_mut()),
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { status(err, || output(out, make_handle)) }
}

/// An array's items, or the values of an object's members.
fn children(value: Value<'_>) -> Option<Array<'_>> {
    value
        .as_array()
        .or_else(|| Some(value.as_object()?.values()))
}

/// Parses JSON text of at most 256 MiB and 128 levels, with or without a byte order mark.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_doc_parse(
    json: p3_str,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let parse = || {
        // SAFETY: the caller lends the bytes of `json` for this call.
        let json = unsafe { json.bytes("json") }?;
        let mut writer = Writer::keeping_json();
        writer.json(json);
        Ok(p3_doc(writer.finish()?))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, parse) }
}

/// The document's value.
#[unsafe(no_mangle)]
pub extern "C" fn p3_doc_root(doc: Option<&p3_doc>) -> p3_value {
    doc.map(|doc| doc.0.root()).into()
}

/// Frees a document, which ends its views.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_doc_free(doc: *mut p3_doc) {
    // SAFETY: `doc` is NULL or a live handle, which the caller gives up.
    unsafe { free(doc) }
}

/// The value's type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_type(value: p3_value) -> p3_type {
    let type_of = |value: Value<'_>| match value.unpack() {
        Unpacked::Null => P3_TYPE_NULL,
        Unpacked::Bool(_) => P3_TYPE_BOOL,
        Unpacked::Number(_) => P3_TYPE_NUMBER,
        Unpacked::String(_) => P3_TYPE_STRING,
        Unpacked::Array(_) => P3_TYPE_ARRAY,
        Unpacked::Object(_) => P3_TYPE_OBJECT,
    };
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    match unsafe { value.view() } {
        Some(value) => value_or_default(|| Some(type_of(value))),
        None => P3_TYPE_ABSENT,
    }
}

/// Whether the value is `true`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_bool(value: p3_value) -> bool {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    unsafe { value.read(|value| Some(matches!(value.unpack(), Unpacked::Bool(true)))) }
}

/// A number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_number(value: p3_value) -> f64 {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    unsafe { value.read(|value| value.as_f64()) }
}

/// A number without its fraction, clamped to the type's range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_int(value: p3_value) -> i64 {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    unsafe { p3_value_number(value) as i64 }
}

/// A string, always UTF-8: half a surrogate pair reads as U+FFFD. It may hold NULs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_string(value: p3_value) -> p3_str {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    unsafe { value.read(|value| value.as_str().map(p3_str::from)) }
}

/// Whether the value is the string `text`. Use it for enums and an intent's `kind`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_is(value: p3_value, text: *const c_char) -> bool {
    // SAFETY: `value` is absent or a view of a live document, and `text` is NULL or ends in a NUL.
    unsafe { value.read(|value| Some(value.as_str()? == c_text(text, "text").ok()?)) }
}

/// The number in an id, such as 12 for "e_12"; -1 if the value is not an id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_id(value: p3_value) -> i32 {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    let number = unsafe { value.read(|value| Some(p3::schema::id_number(value.as_str()?))) };
    number.map_or(-1, |number| number as i32)
}

/// The number of an array's items or an object's members.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_len(value: p3_value) -> usize {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    unsafe { value.read(|value| children(value).map(Array::len)) }
}

/// An array's item, or an object's member, by position. It takes constant time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_at(value: p3_value, index: usize) -> p3_value {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    unsafe { value.read(|value| children(value)?.get(index).map(p3_value::from)) }
}

/// The key of an object's member, by position.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_key(value: p3_value, index: usize) -> p3_str {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    unsafe { value.read(|value| Some(value.as_object()?.key(index)?.as_str().into())) }
}

/// An object's member, by key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_get(value: p3_value, key: *const c_char) -> p3_value {
    // SAFETY: `value` is absent or a view of a live document, and `key` is NULL or ends in a NUL.
    unsafe { value.read(|value| value.get(c_text(key, "key").ok()?).map(p3_value::from)) }
}

/// Writes as snprintf does, and returns the full length.
///
/// # Safety
/// `buffer` is NULL or has `capacity` writable bytes.
unsafe fn copy_text(text: &str, buffer: *mut c_char, capacity: usize) -> usize {
    if !buffer.is_null() && capacity > 0 {
        let kept = text.floor_char_boundary(capacity - 1);
        // SAFETY: `buffer` has `capacity` bytes, and `kept` is less, which leaves room for the NUL.
        unsafe {
            buffer.copy_from_nonoverlapping(text.as_ptr().cast(), kept);
            buffer.add(kept).write(0);
        }
    }
    text.len()
}

/// Writes the value as compact JSON. As with snprintf, it writes at most `capacity` bytes with the
/// NUL, and returns the length of the whole text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_json(
    value: p3_value,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    let json = unsafe { value.read(|value| Some(value.to_json())) };
    // SAFETY: the caller passes `buffer` as NULL or with `capacity` writable bytes.
    unsafe { copy_text(&json, buffer, capacity) }
}

/// As p3_value_json, in the canonical form for hashing, with keys sorted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_value_canonical_json(
    value: p3_value,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: `value` is absent or a view of a document that the caller keeps alive.
    let json = unsafe { value.read(|value| Some(value.to_canonical_json())) };
    // SAFETY: the caller passes `buffer` as NULL or with `capacity` writable bytes.
    unsafe { copy_text(&json, buffer, capacity) }
}

/// Gives the delta that turns `old` into `new_value`, as view streams send it; NULL if they are equal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_delta_diff(
    old: p3_value,
    new_value: p3_value,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let diff = || {
        // SAFETY: `old` is absent or a view of a document that the caller keeps alive.
        let old = required(unsafe { old.view() }, "old")?;
        // SAFETY: `new_value` is absent or a view of a document that the caller keeps alive.
        let new_value = required(unsafe { new_value.view() }, "new_value")?;
        Ok(delta::diff(old, new_value)?)
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { optional_doc(out, err, diff) }
}

/// Gives `old` with a delta applied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_delta_patch(
    old: p3_value,
    change: p3_value,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let patch = || {
        // SAFETY: `old` is absent or a view of a document that the caller keeps alive.
        let old = required(unsafe { old.view() }, "old")?;
        // SAFETY: `change` is absent or a view of a document that the caller keeps alive.
        let change = required(unsafe { change.view() }, "change")?;
        Ok(p3_doc(delta::patch(old, change)?))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, patch) }
}
