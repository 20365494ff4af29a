//! A safe view of the QuickJS calls that the engine uses.
//!
//! Every `unsafe` block here rests on the same facts: the context is made before any other call
//! and never freed, and a [`Js`] owns one reference to a live value.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{CStr, c_char};
use core::ops::Deref;
use core::ptr::null_mut;

use rquickjs_sys::{self as qjs, JSAtom, JSContext, JSValue};

use crate::heap;
use crate::internals::{FlatString, Object, Units, Value};

/// Enough for a flood fill of 40 by 40 cells that recurses through built-ins.
pub const STACK_BYTES: qjs::size_t = 1536 << 10;
pub const SCRIPT_NAME: &CStr = c"policy.js";

/// Lets a static hold a `Cell`.
pub struct Local<T>(pub T);

// SAFETY: a wasm instance without shared memory has one thread.
unsafe impl<T> Sync for Local<T> {}

impl<T> Deref for Local<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

static CONTEXT: Local<Cell<*mut JSContext>> = Local(Cell::new(null_mut()));

// These are in `additions/`.
unsafe extern "C" {
    fn JS_EndScript(runtime: *mut qjs::JSRuntime);
    fn JS_TakeBacktrace(context: *mut JSContext) -> JSValue;
    fn JS_GetGlobalBinding(context: *mut JSContext, name: JSAtom) -> JSValue;
}

/// `additions/operations.c` calls it too.
#[unsafe(export_name = "js_context")]
pub extern "C" fn context() -> *mut JSContext {
    CONTEXT.get()
}

pub fn create_context() {
    // SAFETY: the runtime is new, and the allocator never returns null.
    unsafe {
        let runtime = heap::new_runtime();
        qjs::JS_SetMaxStackSize(runtime, STACK_BYTES);
        CONTEXT.set(qjs::JS_NewContext(runtime));
    }
}

/// An atom that is never freed, for the engine's few fixed names.
pub fn atom(name: &str) -> JSAtom {
    // SAFETY: the pointer and length are those of one string.
    unsafe { qjs::JS_NewAtomLen(context(), name.as_ptr().cast(), name.len() as _) }
}

/// The script has been read, and none of it has run.
pub fn end_script() {
    // SAFETY: see the module's header.
    unsafe { JS_EndScript(qjs::JS_GetRuntime(context())) };
}

/// Runs promise jobs until there are none. What they throw has nowhere to go.
pub fn run_jobs() {
    // SAFETY: see the module's header.
    unsafe {
        let runtime = qjs::JS_GetRuntime(context());
        loop {
            match qjs::JS_ExecutePendingJob(runtime, &mut null_mut()) {
                0 => return,
                ..0 => drop(Js(qjs::JS_GetException(context()))),
                _ => {}
            }
        }
    }
}

/// A value that JavaScript threw.
pub struct Thrown(pub Js);

fn take_exception() -> Thrown {
    // SAFETY: see the module's header.
    Thrown(Js(unsafe { qjs::JS_GetException(context()) }))
}

/// The stack of the last throw, which is then forgotten. It is `undefined` if there was none.
pub fn take_backtrace() -> Js {
    // SAFETY: see the module's header.
    Js(unsafe { JS_TakeBacktrace(context()) })
}

/// One reference to a value.
pub struct Js(JSValue);

impl Drop for Js {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this reference is not used again.
        unsafe { Value(self.0).release() }
    }
}

impl Clone for Js {
    fn clone(&self) -> Self {
        // SAFETY: `self` keeps the value alive.
        unsafe { Self::copy_of(self.value()) }
    }
}

/// A string that is not a rope.
pub struct JsString(Js);

impl JsString {
    /// # Safety
    /// The atom is alive.
    #[inline]
    pub unsafe fn of_atom(atom: JSAtom) -> Self {
        // SAFETY: the caller vouches for the atom, and an atom's string is flat.
        Self(unsafe {
            match FlatString::of_atom(atom) {
                Some(string) => Js::copy_of(Value::string(string)),
                None => Js(qjs::JS_AtomToString(context(), atom)),
            }
        })
    }

    pub fn as_js(&self) -> &Js {
        &self.0
    }

    pub fn units(&self) -> Units<'_> {
        // SAFETY: the value is a flat string, which lives as long as `self`.
        unsafe { FlatString::units(self.0.0 as u32 as *const FlatString) }
    }

    /// Appends the text as UTF-8 with U+FFFD for lone surrogates, until `out` has `limit` bytes.
    pub fn append_to(&self, out: &mut Vec<u8>, limit: usize) {
        let mut push = |character: char| {
            let has_room = out.len() < limit;
            if has_room {
                out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            has_room
        };
        match self.units() {
            Units::Latin1(units) => units.iter().all(|unit| push((*unit).into())),
            Units::Utf16(units) => char::decode_utf16(units.iter().copied())
                .all(|decoded| push(decoded.unwrap_or(char::REPLACEMENT_CHARACTER))),
        };
    }
}

/// An object's own enumerable string keys.
struct Keys {
    table: *mut qjs::JSPropertyEnum,
    len: u32,
}

impl Keys {
    fn iter(&self) -> impl Iterator<Item = (JSAtom, JsString)> {
        // SAFETY: the table has `len` live atoms.
        (0..self.len as usize).map(|index| unsafe {
            let atom = (*self.table.add(index)).atom;
            (atom, JsString::of_atom(atom))
        })
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        // SAFETY: the table came from `JS_GetOwnPropertyNames` with this length.
        unsafe { qjs::JS_FreePropertyEnum(context(), self.table, self.len) }
    }
}

impl Js {
    /// # Safety
    /// The caller gives up one reference to a live value.
    pub unsafe fn own(raw: JSValue) -> Self {
        Self(raw)
    }

    /// # Safety
    /// The value is alive.
    pub unsafe fn copy_of(value: Value) -> Self {
        // SAFETY: the caller vouches for it.
        Self(unsafe { value.retain() }.0)
    }

    fn checked(raw: JSValue) -> Result<Self, Thrown> {
        if raw == qjs::JS_EXCEPTION {
            Err(take_exception())
        } else {
            Ok(Self(raw))
        }
    }

    /// # Safety
    /// `source` has `len` bytes and then a NUL.
    pub unsafe fn compile(source: *const c_char, len: usize) -> Result<Self, Thrown> {
        let flags = (qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY) as i32;
        // SAFETY: the caller vouches for the source.
        Self::checked(unsafe {
            qjs::JS_Eval(context(), source, len as _, SCRIPT_NAME.as_ptr(), flags)
        })
    }

    /// What [`Self::compile`] gave, as bytes that are never freed.
    pub fn leak_bytecode(&self) -> Option<&'static [u8]> {
        let mut len = 0;
        // SAFETY: the result is null, or has `len` bytes.
        unsafe {
            let bytes = qjs::JS_WriteObject(
                context(),
                &mut len,
                self.0,
                qjs::JS_WRITE_OBJ_BYTECODE as i32,
            );
            (!bytes.is_null()).then(|| core::slice::from_raw_parts(bytes, len as usize))
        }
    }

    /// # Safety
    /// `bytes` has the `len` bytes that [`Self::leak_bytecode`] gave.
    pub unsafe fn read_bytecode(bytes: *const c_char, len: usize) -> Result<Self, Thrown> {
        // SAFETY: the caller vouches for the bytes.
        Self::checked(unsafe {
            qjs::JS_ReadObject(
                context(),
                bytes.cast(),
                len as _,
                qjs::JS_READ_OBJ_BYTECODE as i32,
            )
        })
    }

    /// Runs what [`Self::compile`] gave.
    pub fn run(self) -> Result<Self, Thrown> {
        // SAFETY: the call takes over the reference.
        Self::checked(unsafe { qjs::JS_EvalFunction(context(), self.into_raw()) })
    }

    pub fn global(name: JSAtom) -> Result<Self, Thrown> {
        // SAFETY: see the module's header.
        Self::checked(unsafe { JS_GetGlobalBinding(context(), name) })
    }

    pub fn raw(&self) -> JSValue {
        self.0
    }

    pub fn value(&self) -> Value {
        Value(self.0)
    }

    pub fn into_raw(self) -> JSValue {
        core::mem::ManuallyDrop::new(self).0
    }

    pub fn tag(&self) -> i32 {
        // SAFETY: this only reads the value's bits.
        unsafe { qjs::JS_VALUE_GET_NORM_TAG(self.0) }
    }

    /// The object's parts. They may move once JS has run.
    pub fn object(&self) -> Option<&Object> {
        // SAFETY: see the module's header.
        self.value().as_object().map(|object| unsafe { &*object })
    }

    pub fn is_undefined(&self) -> bool {
        self.0 == qjs::JS_UNDEFINED
    }

    pub fn is_string(&self) -> bool {
        matches!(self.tag(), qjs::JS_TAG_STRING | qjs::JS_TAG_STRING_ROPE)
    }

    pub fn is_function(&self) -> bool {
        // SAFETY: see the module's header.
        unsafe { qjs::JS_IsFunction(context(), self.0) }
    }

    pub fn is_error(&self) -> bool {
        // SAFETY: see the module's header.
        unsafe { qjs::JS_IsError(self.0) }
    }

    /// As `Array.isArray`, which looks through proxies.
    pub fn is_array(&self) -> Result<bool, Thrown> {
        // SAFETY: see the module's header.
        unsafe {
            let mut target = Self::copy_of(self.value());
            while qjs::JS_IsProxy(target.0) {
                target = Self::checked(qjs::JS_GetProxyTarget(context(), target.0))?;
            }
            Ok(qjs::JS_IsArray(target.0))
        }
    }

    pub fn call(&self, argument: Self) -> Result<Self, Thrown> {
        let mut arguments = [argument.0];
        // SAFETY: the one argument is borrowed for the call.
        Self::checked(unsafe {
            qjs::JS_Call(
                context(),
                self.0,
                qjs::JS_UNDEFINED,
                1,
                arguments.as_mut_ptr(),
            )
        })
    }

    /// Calls its method `name` without arguments.
    pub fn invoke(&self, name: &str) -> Result<Self, Thrown> {
        // SAFETY: see the module's header.
        Self::checked(unsafe { qjs::JS_Invoke(context(), self.0, atom(name), 0, null_mut()) })
    }

    pub fn get(&self, key: JSAtom) -> Result<Self, Thrown> {
        // SAFETY: see the module's header.
        Self::checked(unsafe { qjs::JS_GetProperty(context(), self.0, key) })
    }

    #[inline]
    pub fn at(&self, index: u32) -> Result<Self, Thrown> {
        if let Some(slot) = self.object().and_then(|array| array.array_slot(index)) {
            // SAFETY: the array keeps its element alive.
            return Ok(unsafe { Self::copy_of(*slot) });
        }
        // SAFETY: see the module's header.
        Self::checked(unsafe { qjs::JS_GetPropertyUint32(context(), self.0, index) })
    }

    pub fn length(&self) -> Result<u32, Thrown> {
        if let Some(length) = self
            .object()
            .and_then(Object::array_length)
            .and_then(Value::as_int)
        {
            return Ok(length as u32);
        }
        let mut length = 0;
        // SAFETY: see the module's header.
        let failed = unsafe { qjs::JS_GetLength(context(), self.0, &mut length) } < 0;
        if failed {
            Err(take_exception())
        } else {
            Ok(length.try_into().unwrap_or(u32::MAX))
        }
    }

    /// Visits the own enumerable string keys as they are now, and reads each one's value in its turn.
    #[inline(always)]
    pub fn for_each_member<Fault: From<Thrown>>(
        &self,
        mut visit: impl FnMut(&JsString, &Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        // Indices come first, whatever their place in the shape, and the largest are strings.
        let is_name = |(atom, is_enumerable)| {
            // SAFETY: the shape keeps its atoms alive.
            let units = unsafe { FlatString::of_atom(atom).map(|name| FlatString::units(name)) };
            is_enumerable && matches!(units, Some(Units::Latin1([] | [..b'0' | b':'.., ..])))
        };
        let Some(shape) = self
            .object()
            .and_then(Object::shared_shape)
            .filter(|shape| shape.atoms().all(is_name))
        else {
            return self
                .keys()?
                .iter()
                .try_for_each(|(atom, key)| visit(&key, &self.get(atom)?));
        };
        shape
            .atoms()
            .enumerate()
            .try_for_each(|(index, (atom, _))| {
                // SAFETY: the shape keeps the atom alive, and the object its value.
                unsafe {
                    let known = self
                        .object()
                        .and_then(|object| object.value_at(&shape, index));
                    visit(
                        &JsString::of_atom(atom),
                        &known.map_or_else(|| self.get(atom), |value| Ok(Self::copy_of(value)))?,
                    )
                }
            })
    }

    fn keys(&self) -> Result<Keys, Thrown> {
        let (mut table, mut len) = (null_mut(), 0);
        let flags = (qjs::JS_GPN_STRING_MASK | qjs::JS_GPN_ENUM_ONLY) as i32;
        // SAFETY: see the module's header.
        let failed =
            unsafe { qjs::JS_GetOwnPropertyNames(context(), &mut table, &mut len, self.0, flags) }
                < 0;
        if failed {
            Err(take_exception())
        } else {
            Ok(Keys { table, len })
        }
    }

    pub fn prototype(&self) -> Result<Self, Thrown> {
        // SAFETY: see the module's header.
        Self::checked(unsafe { qjs::JS_GetPrototype(context(), self.0) })
    }

    #[inline]
    pub fn to_js_string(&self) -> Result<JsString, Thrown> {
        if self.value().as_flat_string().is_some() {
            // SAFETY: see the module's header.
            return Ok(JsString(unsafe { Self::copy_of(self.value()) }));
        }
        // SAFETY: see the module's header. The conversion flattens ropes.
        Self::checked(unsafe { qjs::JS_ToString(context(), self.0) }).map(JsString)
    }

    /// The engine's own `JSON.stringify`, whatever the policy did to the global.
    pub fn stringify(&self) -> Result<Self, Thrown> {
        // SAFETY: see the module's header.
        Self::checked(unsafe {
            qjs::JS_JSONStringify(context(), self.0, qjs::JS_UNDEFINED, qjs::JS_UNDEFINED)
        })
    }
}
