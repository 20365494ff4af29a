//! An object, its shape and its elements.

use core::ffi::c_void;

use rquickjs_sys::{self as qjs, JSAtom};

use super::layout::{IS_EXOTIC, IS_EXTENSIBLE, KEY_FLAGS_SHIFT};
use super::shape::{Shape, SharedShape};
use super::{Bytecode, Value, class};
use crate::js::context;

// It is one of our additions to QuickJS.
unsafe extern "C" {
    fn JS_IteratesPlainly(context: *mut qjs::JSContext, array: *const Object) -> bool;
}

/// No bucket of a shape holds nearly as many keys.
const ALL_TRIES: usize = 64;

#[repr(C)]
pub struct Object {
    links: [u32; 2],
    flags: u8,
    pub class: u16,
    shape: *mut Shape,
    values: *mut Value,
    weak_references: u32,
    body: Body,
}

#[repr(C)]
union Body {
    elements: Elements,
    native: NativeFunction,
    bytecode: *mut Bytecode,
    buffer: *mut Buffer,
}

/// Of an array that has no holes, or of a typed array. Any other array has a count of 0.
#[repr(C)]
#[derive(Clone, Copy)]
struct Elements {
    /// For a typed array.
    view: *mut View,
    data: *mut u8,
    count: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct NativeFunction {
    realm: u32,
    code: *mut c_void,
    length: u8,
    signature: u8,
}

#[repr(C)]
struct View {
    links: [u32; 3],
    buffer: *mut Object,
}

#[repr(C)]
struct Buffer {
    lengths: [u32; 2],
    is_detached: bool,
    is_immutable: bool,
}

#[derive(Clone, Copy)]
pub struct Property {
    flags: u32,
    slot: *mut Value,
}

impl Property {
    pub fn is_configurable(self) -> bool {
        self.flags & qjs::JS_PROP_CONFIGURABLE << KEY_FLAGS_SHIFT != 0
    }

    /// For an accessor. It is null if there is only a setter.
    pub fn getter(self) -> Option<*mut Object> {
        let is_accessor = self.flags >> KEY_FLAGS_SHIFT & qjs::JS_PROP_TMASK == qjs::JS_PROP_GETSET;
        // SAFETY: an accessor's slot starts with its getter.
        is_accessor.then(|| unsafe { *self.slot.cast() })
    }

    /// The slot, if it holds the value, and not an accessor or the like.
    #[inline(always)]
    pub fn readable(self) -> Option<*mut Value> {
        (self.flags & qjs::JS_PROP_TMASK << KEY_FLAGS_SHIFT == 0).then_some(self.slot)
    }

    /// The slot, if assigning is no more than storing in it.
    #[inline(always)]
    pub fn writable(self) -> Option<*mut Value> {
        let deciding = qjs::JS_PROP_TMASK | qjs::JS_PROP_WRITABLE | qjs::JS_PROP_LENGTH;
        (self.flags & deciding << KEY_FLAGS_SHIFT == qjs::JS_PROP_WRITABLE << KEY_FLAGS_SHIFT)
            .then_some(self.slot)
    }
}

impl Object {
    /// Gives up after `TRIES` keys of one bucket.
    #[inline(always)]
    pub fn own<const TRIES: usize>(&self, atom: JSAtom) -> Option<Option<Property>> {
        // SAFETY: an object keeps its shape alive.
        let found = unsafe { Shape::find::<TRIES>(self.shape, atom)? };
        Some(found.map(|(index, flags)| Property {
            flags,
            slot: self.values.wrapping_add(index),
        }))
    }

    /// As [`Self::own`], but it gives up only on an index.
    #[inline(always)]
    pub fn find_own(&self, atom: JSAtom) -> Option<Option<Property>> {
        self.own::<ALL_TRIES>(atom)
    }

    /// The place of one of its own properties.
    pub fn index_of(&self, property: Property) -> usize {
        (property.slot.addr() - self.values.addr()) / size_of::<Value>()
    }

    pub fn signature(&self) -> u64 {
        // SAFETY: an object keeps its shape alive.
        unsafe { (*self.shape).signature }
    }

    pub fn has_shared_shape(&self) -> bool {
        // SAFETY: an object keeps its shape alive.
        unsafe { (*self.shape).is_shared() }
    }

    #[inline(always)]
    pub fn is_exotic(&self) -> bool {
        self.flags & IS_EXOTIC != 0
    }

    pub fn is_extensible(&self) -> bool {
        self.flags & IS_EXTENSIBLE != 0
    }

    /// For a function of the script that is neither a generator nor async. The function keeps it alive.
    #[inline(always)]
    pub fn bytecode<'a>(&self) -> Option<&'a mut Bytecode> {
        // SAFETY: the class says what the body is.
        (self.class == class::BYTECODE_FUNCTION).then(|| unsafe { &mut *self.body.bytecode })
    }

    /// Whether it is an array for which `for…of` needs no iterator.
    #[inline(always)]
    pub fn iterates_plainly(&self) -> bool {
        // SAFETY: this is the start of a whole object.
        self.class == class::ARRAY && unsafe { JS_IteratesPlainly(context(), self) }
    }

    pub fn is_typed_array(&self) -> bool {
        (class::UINT8C_ARRAY..=class::FLOAT64_ARRAY).contains(&self.class)
    }

    /// Whether it is a typed array of numbers that wasm has, with an element at `index`.
    pub fn has_typed_element(&self, index: u32) -> bool {
        let has_other_numbers =
            (class::BIG_INT64_ARRAY..=class::FLOAT16_ARRAY).contains(&self.class);
        // SAFETY: the class is checked.
        self.is_typed_array() && !has_other_numbers && unsafe { self.slot::<u8>(index) }.is_some()
    }

    pub fn prototype(&self) -> *mut Self {
        // SAFETY: an object keeps its shape alive.
        unsafe { (*self.shape).prototype }
    }

    /// The shape, if this is an ordinary object whose keys may be shared with others.
    #[inline(always)]
    pub fn shared_shape(&self) -> Option<SharedShape> {
        if self.class == class::OBJECT {
            // SAFETY: an object keeps its shape alive.
            unsafe { SharedShape::of(self.shape) }
        } else {
            None
        }
    }

    /// The value of the shape's key at `index`, if this object still has that shape and the slot is plain data.
    #[inline(always)]
    pub fn value_at(&self, shape: &SharedShape, index: usize) -> Option<Value> {
        // SAFETY: each key of the object's shape has a slot.
        (shape.is(self.shape) && shape.holds_data_at(index))
            .then(|| unsafe { *self.values.add(index) })
    }

    /// The value of a key of this object or of its prototype, unless reading it runs code or takes a
    /// longer search. It adds no reference.
    #[inline(always)]
    pub fn get(&self, atom: JSAtom) -> Option<Value> {
        let property = match self.own::<3>(atom)? {
            Some(property) => property,
            None => {
                // An array is exotic only for indices, on which `own` has given up.
                if self.is_exotic() && self.class != class::ARRAY {
                    return None;
                }
                // SAFETY: an object keeps its shape alive, and that its prototype.
                let prototype = unsafe { self.prototype().as_ref()? };
                match prototype.own::<3>(atom)? {
                    Some(property) => property,
                    None => {
                        return (!prototype.is_exotic() && prototype.prototype().is_null())
                            .then_some(Value::UNDEFINED);
                    }
                }
            }
        };
        // SAFETY: the slot belongs to this object or to its prototype.
        property.readable().map(|slot| unsafe { *slot })
    }

    /// The length, if this is an array.
    #[inline(always)]
    pub fn array_length(&self) -> Option<Value> {
        // SAFETY: an array's first slot is its length.
        (self.class == class::ARRAY).then(|| unsafe { *self.values })
    }

    /// # Safety
    /// This is an array or a typed array, with elements of type `T`.
    #[inline(always)]
    unsafe fn slot<T>(&self, index: u32) -> Option<*mut T> {
        // SAFETY: the caller vouches for the class.
        unsafe {
            let Elements { data, count, .. } = self.body.elements;
            (index < count).then(|| data.cast::<T>().add(index as usize))
        }
    }

    #[inline(always)]
    pub fn array_slot(&self, index: u32) -> Option<*mut Value> {
        if self.class == class::ARRAY {
            // SAFETY: the class is checked.
            unsafe { self.slot(index) }
        } else {
            None
        }
    }

    #[inline(always)]
    pub fn typed_element(&self, index: u32) -> Option<Value> {
        // SAFETY: each class is read as its own type.
        unsafe {
            Some(match self.class {
                class::INT8_ARRAY => Value::int((*self.slot::<i8>(index)?).into()),
                class::UINT8_ARRAY | class::UINT8C_ARRAY => {
                    Value::int((*self.slot::<u8>(index)?).into())
                }
                class::INT16_ARRAY => Value::int((*self.slot::<i16>(index)?).into()),
                class::UINT16_ARRAY => Value::int((*self.slot::<u16>(index)?).into()),
                class::INT32_ARRAY => Value::int(*self.slot(index)?),
                class::UINT32_ARRAY => Value::int((*self.slot::<u32>(index)?).try_into().ok()?),
                class::FLOAT32_ARRAY => Value::float((*self.slot::<f32>(index)?).into()),
                class::FLOAT64_ARRAY => Value::float(*self.slot(index)?),
                _ => return None,
            })
        }
    }

    /// Stores a number that needs no rounding to an integer.
    #[inline(always)]
    pub fn set_typed_element(&self, index: u32, value: Value) -> Option<()> {
        // SAFETY: a typed array has a view and a buffer, and each class is written as its own type.
        unsafe {
            if !(class::INT8_ARRAY..=class::FLOAT64_ARRAY).contains(&self.class)
                || (*(*(*self.body.elements.view).buffer).body.buffer).is_immutable
            {
                return None;
            }
            match self.class {
                class::INT8_ARRAY | class::UINT8_ARRAY => {
                    *self.slot(index)? = value.as_int()? as u8
                }
                class::INT16_ARRAY | class::UINT16_ARRAY => {
                    *self.slot(index)? = value.as_int()? as u16
                }
                class::INT32_ARRAY | class::UINT32_ARRAY => *self.slot(index)? = value.as_int()?,
                class::FLOAT32_ARRAY => *self.slot(index)? = value.as_number()? as f32,
                class::FLOAT64_ARRAY => *self.slot(index)? = value.as_number()?,
                _ => return None,
            }
        }
        Some(())
    }

    /// The code of a built-in such as `Math.floor`, from one number to another.
    #[inline(always)]
    pub fn math_function(&self) -> Option<extern "C" fn(f64) -> f64> {
        // SAFETY: the class says that the body is a native function, and the signature what its code takes.
        unsafe {
            (self.class == class::C_FUNCTION
                && u32::from(self.body.native.signature) == qjs::JSCFunctionEnum_JS_CFUNC_f_f)
                .then(|| core::mem::transmute(self.body.native.code))
        }
    }
}
