//! A string that is not a rope.

use core::ffi::c_void;
use core::slice;

use rquickjs_sys::{JSAtom, JSRuntime};

use super::layout::{IS_INDIRECT, IS_WIDE};
use super::realm;

// Our additions to QuickJS.
unsafe extern "C" {
    fn JS_NewBlankString(runtime: *mut JSRuntime, len: usize, is_wide: bool) -> *mut FlatString;
    fn JS_GetStringUnits(string: *const FlatString) -> *const c_void;
}

const ATOM_TYPE: u32 = 3 << 30;
const STRING_ATOM: u32 = 1 << 30;

pub enum Units<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

#[repr(C)]
pub struct FlatString {
    length_and_width: u32,
    hash_and_kinds: u32,
    links: [u32; 2],
}

impl FlatString {
    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.length_and_width & !IS_WIDE
    }

    /// A string of `len` units of type `Unit`, and where the caller writes them. Latin-1 ends with a NUL, and
    /// its room is a multiple of 8 bytes.
    #[inline(always)]
    pub fn blank<Unit>(len: usize) -> (*mut Self, *mut Unit) {
        // SAFETY: the runtime is live, and its allocator never returns null.
        let string = unsafe { JS_NewBlankString(realm().runtime, len, size_of::<Unit>() == 2) };
        (string, string.wrapping_add(1).cast())
    }

    /// The atom's text, unless it is a symbol or an index. It adds no reference.
    ///
    /// # Safety
    /// The atom is alive.
    #[inline(always)]
    pub unsafe fn of_atom(atom: JSAtom) -> Option<*mut Self> {
        // SAFETY: every atom without the top bit, which marks an index, is in the table.
        unsafe {
            let string = *(*realm().atoms).add(usize::try_from(atom as i32).ok()?);
            ((*string).hash_and_kinds & ATOM_TYPE == STRING_ATOM).then_some(string)
        }
    }

    /// # Safety
    /// The string is alive, and stays so for `'a`.
    #[inline(always)]
    pub unsafe fn units<'a>(this: *const Self) -> Units<'a> {
        // SAFETY: a string has as many units as its length says.
        unsafe {
            let units = if (*this).hash_and_kinds & IS_INDIRECT == 0 {
                this.add(1).cast()
            } else {
                JS_GetStringUnits(this)
            };
            let len = (*this).len() as usize;
            if (*this).length_and_width & IS_WIDE == 0 {
                Units::Latin1(slice::from_raw_parts(units.cast(), len))
            } else {
                Units::Utf16(slice::from_raw_parts(units.cast(), len))
            }
        }
    }

    #[inline(always)]
    fn is_inline_latin1(&self) -> bool {
        (self.length_and_width & IS_WIDE) | (self.hash_and_kinds & IS_INDIRECT) == 0
    }

    /// Whether the two have the same text, if their lengths or 16 bytes of them tell.
    ///
    /// # Safety
    /// Both are alive.
    #[inline(always)]
    pub unsafe fn equals(this: *const Self, other: *const Self) -> Option<bool> {
        // SAFETY: inline text follows the header, in a block whose size is a multiple of 8.
        unsafe {
            let len = (*this).len();
            if len != (*other).len() {
                return Some(false);
            } else if !(1..=16).contains(&len)
                || !(*this).is_inline_latin1()
                || !(*other).is_inline_latin1()
            {
                return None;
            }
            let differences = |at: u32| {
                let word = |string: *const Self| {
                    string
                        .add(1)
                        .byte_add(at as usize)
                        .cast::<u64>()
                        .read_unaligned()
                };
                word(this) ^ word(other)
            };
            Some(
                if len <= 8 {
                    differences(0) << (64 - 8 * len)
                } else {
                    differences(0) | differences(len - 8)
                } == 0,
            )
        }
    }
}
