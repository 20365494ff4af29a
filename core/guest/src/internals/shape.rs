//! The keys of an object, and the hash table that finds them.

use rquickjs_sys::{self as qjs, JSAtom, JSContext};

use super::Object;
use super::layout::KEY_FLAGS_SHIFT;
use super::value::count_of;
use crate::js::context;

// Our additions to QuickJS.
unsafe extern "C" {
    fn JS_FreeShape(context: *mut JSContext, shape: *mut Shape);
}

const IS_HASHED: u32 = 1;

/// Its buckets follow it, last first, and then its keys.
#[repr(C)]
pub struct Shape {
    links: [u32; 2],
    flags: u32,
    hash: u32,
    bucket_mask: u32,
    capacity: u32,
    count: u32,
    unused: [u32; 2],
    pub prototype: *mut Object,
    /// See `additions/signatures.c`.
    pub signature: u64,
}

#[repr(C)]
struct Key {
    /// The low bits are the number of the bucket's next key, from 1.
    next_and_flags: u32,
    atom: JSAtom,
}

impl Shape {
    pub fn is_shared(&self) -> bool {
        self.flags & IS_HASHED != 0
    }

    /// # Safety
    /// The shape is alive.
    #[inline(always)]
    unsafe fn keys(this: *const Self) -> *const Key {
        // SAFETY: the keys are in the shape's own block.
        unsafe {
            this.add(1)
                .cast::<u32>()
                .add((*this).bucket_mask as usize + 1)
                .cast()
        }
    }

    /// The key's index and flags. Gives up after `TRIES` keys of one bucket, and on an index that it misses,
    /// since those are hashed in another way.
    ///
    /// # Safety
    /// The shape is alive.
    #[inline(always)]
    pub unsafe fn find<const TRIES: usize>(
        this: *const Self,
        atom: JSAtom,
    ) -> Option<Option<(usize, u32)>> {
        // SAFETY: the buckets and their chains name only the shape's own keys.
        unsafe {
            let keys = Self::keys(this);
            let mut number = *keys
                .cast::<u32>()
                .sub(1 + (atom & (*this).bucket_mask) as usize)
                as usize;
            for _ in 0..TRIES {
                if number == 0 {
                    break;
                }
                let key = &*keys.add(number - 1);
                if key.atom == atom {
                    return Some(Some((number - 1, key.next_and_flags)));
                }
                number = (key.next_and_flags % (1 << KEY_FLAGS_SHIFT)) as usize;
            }
            (number == 0 && atom as i32 >= 0).then_some(None)
        }
    }
}

/// One reference to a shape that QuickJS shares, and so copies before any change.
pub struct SharedShape(*mut Shape);

impl SharedShape {
    /// # Safety
    /// The shape is alive.
    #[inline(always)]
    pub(super) unsafe fn of(shape: *mut Shape) -> Option<Self> {
        // SAFETY: the caller vouches for the shape.
        unsafe {
            (*shape).is_shared().then(|| {
                *count_of(shape) += 1;
                Self(shape)
            })
        }
    }

    pub fn into_raw(self) -> *mut Shape {
        core::mem::ManuallyDrop::new(self).0
    }

    /// # Safety
    /// `shape` comes from [`Self::into_raw`], and is not used again.
    pub unsafe fn from_raw(shape: *mut Shape) -> Self {
        Self(shape)
    }

    pub(super) fn is(&self, shape: *mut Shape) -> bool {
        self.0 == shape
    }

    fn keys(&self) -> &[Key] {
        // SAFETY: the reference keeps the keys alive and unchanged.
        unsafe { core::slice::from_raw_parts(Shape::keys(self.0), (*self.0).count as usize) }
    }

    pub(super) fn holds_data_at(&self, index: usize) -> bool {
        self.keys()
            .get(index)
            .is_some_and(|key| key.next_and_flags >> KEY_FLAGS_SHIFT & qjs::JS_PROP_TMASK == 0)
    }

    /// The atoms, each with whether it is enumerable.
    pub fn atoms(&self) -> impl Iterator<Item = (JSAtom, bool)> {
        self.keys().iter().map(|key| {
            (
                key.atom,
                key.next_and_flags >> KEY_FLAGS_SHIFT & qjs::JS_PROP_ENUMERABLE != 0,
            )
        })
    }
}

impl Clone for SharedShape {
    fn clone(&self) -> Self {
        // SAFETY: this reference keeps the shape alive.
        unsafe { *count_of(self.0) += 1 };
        Self(self.0)
    }
}

impl Drop for SharedShape {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: this reference is not used again.
        unsafe {
            match &mut *count_of(self.0) {
                1 => JS_FreeShape(context(), self.0),
                count => *count -= 1,
            }
        }
    }
}
