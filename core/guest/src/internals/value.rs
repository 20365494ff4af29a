//! A JS value's bits. It owns no reference by itself; whoever holds it keeps the count.

use rquickjs_sys::{self as qjs, JSRuntime, JSValue};

use super::{FlatString, Object, realm};

// Exported by quickjs.patch.
unsafe extern "C" {
    fn js_free_value_rt(runtime: *mut JSRuntime, value: JSValue);
}

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub JSValue);

impl Value {
    pub const UNDEFINED: Self = Self(qjs::JS_UNDEFINED);
    pub const NULL: Self = Self(qjs::JS_NULL);
    pub const UNINITIALIZED: Self = Self(qjs::JS_UNINITIALIZED);
    pub const EXCEPTION: Self = Self(qjs::JS_EXCEPTION);

    #[inline(always)]
    pub fn int(value: i32) -> Self {
        Self(qjs::JS_MKVAL(qjs::JS_TAG_INT, value))
    }

    #[inline(always)]
    pub fn bool(value: bool) -> Self {
        Self(qjs::JS_MKVAL(qjs::JS_TAG_BOOL, value.into()))
    }

    #[inline(always)]
    pub fn float(value: f64) -> Self {
        Self(qjs::__JS_NewFloat64(value))
    }

    /// An int where that is the same number.
    #[inline(always)]
    pub fn number(value: f64) -> Self {
        let is_int = f64::from(value as i32).to_bits() == value.to_bits();
        if is_int {
            Self::int(value as i32)
        } else {
            Self::float(value)
        }
    }

    #[inline(always)]
    pub fn string(string: *mut FlatString) -> Self {
        Self(qjs::JS_MKVAL(qjs::JS_TAG_STRING, string as i32))
    }

    pub fn object_or_null(object: *mut Object) -> Self {
        if object.is_null() {
            Self::NULL
        } else {
            Self(qjs::JS_MKVAL(qjs::JS_TAG_OBJECT, object as i32))
        }
    }

    #[inline(always)]
    pub fn tag(self) -> i32 {
        (self.0 >> 32) as i32
    }

    #[inline(always)]
    pub fn as_int(self) -> Option<i32> {
        (self.tag() == qjs::JS_TAG_INT).then_some(self.0 as i32)
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<f64> {
        // SAFETY: these only read the value's bits.
        unsafe {
            if qjs::JS_TAG_IS_FLOAT64(self.tag()) {
                Some(qjs::JS_VALUE_GET_FLOAT64(self.0))
            } else {
                self.as_int().map(f64::from)
            }
        }
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<*mut Object> {
        (self.tag() == qjs::JS_TAG_OBJECT).then_some(self.0 as u32 as *mut Object)
    }

    #[inline(always)]
    pub fn as_flat_string(self) -> Option<*mut FlatString> {
        (self.tag() == qjs::JS_TAG_STRING).then_some(self.0 as u32 as *mut FlatString)
    }

    /// Whether it is an int, a boolean, `null` or `undefined`, whose low half says all about it.
    #[inline(always)]
    pub fn is_simple(self) -> bool {
        self.tag() as u32 <= qjs::JS_TAG_UNDEFINED as u32
    }

    /// Marks the offset at which exceptions are caught, or with 0 an iterator.
    pub fn catch(offset: usize) -> Self {
        Self(qjs::JS_MKVAL(qjs::JS_TAG_CATCH_OFFSET, offset as i32))
    }

    /// A `for…of` over a plain array has no iterator. It has the array, and this in place of `next`.
    #[inline(always)]
    pub fn cursor(index: u32) -> Self {
        Self(qjs::JS_MKVAL(qjs::JS_TAG_UNINITIALIZED, index as i32))
    }

    #[inline(always)]
    pub fn as_cursor(self) -> Option<u32> {
        (self.tag() == qjs::JS_TAG_UNINITIALIZED).then_some(self.0 as u32)
    }

    #[inline(always)]
    pub fn is_nullish(self) -> bool {
        matches!(self.tag(), qjs::JS_TAG_NULL | qjs::JS_TAG_UNDEFINED)
    }

    #[inline(always)]
    fn count(self) -> Option<*mut i32> {
        (self.tag() as u32 >= qjs::JS_TAG_FIRST as u32).then(|| count_of(self.0 as u32 as *mut u8))
    }

    /// Adds a reference.
    ///
    /// # Safety
    /// The value is alive.
    #[inline(always)]
    pub unsafe fn retain(self) -> Self {
        if let Some(count) = self.count() {
            // SAFETY: the caller vouches for the value.
            unsafe { *count += 1 };
        }
        self
    }

    /// Takes a reference away, unless it is the last.
    ///
    /// # Safety
    /// The caller has a reference, and gives it up if this succeeds.
    #[inline(always)]
    pub unsafe fn release_shared(self) -> Option<()> {
        let Some(count) = self.count() else {
            return Some(());
        };
        // SAFETY: the reference keeps the value alive.
        unsafe { (*count > 1).then(|| *count -= 1) }
    }

    /// # Safety
    /// The caller gives up one reference.
    #[inline(always)]
    pub unsafe fn release(self) {
        let Some(count) = self.count() else { return };
        // SAFETY: the reference kept the value alive until now.
        unsafe {
            *count -= 1;
            if *count <= 0 {
                self.free();
            }
        }
    }

    /// # Safety
    /// Its count has just reached 0.
    #[inline(always)]
    pub unsafe fn free(self) {
        // SAFETY: the caller vouches for it.
        unsafe { js_free_value_rt(realm().runtime, self.0) };
    }
}

/// The allocator's header ends with the reference count.
#[inline(always)]
pub(super) fn count_of<T>(block: *mut T) -> *mut i32 {
    block.cast::<i32>().wrapping_sub(1)
}
