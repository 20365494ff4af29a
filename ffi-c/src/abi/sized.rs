//! Reads and fills the structs that start with `struct_size`, whichever version of the header the caller had.
//!
//! # Changing the ABI
//!
//! A program that was compiled against a released header must run on every later library.
//!
//! - A struct that starts with `struct_size` grows at its end, and zero must mean what the library
//!   did before the member existed. Each new member is 8 bytes wide or made of such members, so a
//!   flag is a `u64`. A narrower one would use or leave padding, which C does not zero.
//! - A result that starts with `struct_size` grows in the same way. There, zero must be a harmless
//!   answer, because it is what an older library gives for the member.
//! - `p3_setup`, `p3_observe`, `p3_intent` and `p3_event` also grow at their end, as only the library
//!   makes them.
//! - Every other struct is fixed, because callers nest it, index arrays of it or make room for it
//!   as a result. A new listener, metrics callback or limit goes at the end of the struct that
//!   holds the fixed one, as `fuel` does beside `limits`. A new result gets a new function.
//! - Released functions, callbacks and constants keep their types and values.
//!
//! `tests/released_abi.rs` checks the header against each released one in `tests/c/released`.

use std::mem::MaybeUninit;

use crate::abi::boundary::{Result, non_null};
use crate::abi::error::p3_error;

/// Far more than any struct will need. It keeps a size that was never set from causing a long read.
const MAX_STRUCT_SIZE: usize = 4096;

/// A C struct that may gain members in later versions.
///
/// # Safety
/// The type is `repr(C)`, its first member is `struct_size: u32`, and zero is valid for every member.
pub(crate) unsafe trait SizedStruct: Sized {
    fn zeroed() -> Self {
        // SAFETY: the trait promises that zero is valid for every member.
        unsafe { MaybeUninit::zeroed().assume_init() }
    }
}

/// The caller's `struct_size`, if a struct can have that size.
///
/// # Safety
/// `given` is NULL, or starts with a readable `struct_size`.
unsafe fn declared_size<T: SizedStruct>(given: *const T, name: &str) -> Result<usize> {
    non_null(given, name)?;
    // SAFETY: `given` is not NULL, and every version of the struct starts with this member.
    let given_size = unsafe { given.cast::<u32>().read() } as usize;
    // Each struct holds a pointer or an 8-byte number, so its size is a multiple of a pointer's.
    // Any other size could end inside a pointer, and a copy would then hold half an address.
    let is_aligned = given_size.is_multiple_of(size_of::<*const u8>());
    if given_size == 0 || given_size > MAX_STRUCT_SIZE || !is_aligned {
        return Err(p3_error::invalid(format_args!(
            "{name}->struct_size is {given_size}, but must be the struct's sizeof"
        )));
    }
    Ok(given_size)
}

/// Copies the caller's struct. Members that a shorter one lacks are zero, which is their default.
/// A longer one is accepted only if the members that this library lacks are zero.
///
/// # Safety
/// `given` is NULL, or points to as many readable bytes as its `struct_size` says.
pub(crate) unsafe fn read_sized<T: SizedStruct>(given: *const T, name: &str) -> Result<T> {
    // SAFETY: `given` is NULL or starts with its `struct_size`.
    let given_size = unsafe { declared_size(given, name) }?;
    let given = given.cast::<u8>();
    let known_size = size_of::<T>();
    for offset in known_size..given_size {
        // SAFETY: `offset` is inside the caller's struct, whose added members have no padding.
        if unsafe { given.add(offset).read() } != 0 {
            return Err(p3_error::invalid(format_args!(
                "{name} sets a member at byte {offset} that needs a newer library: \
                 its struct_size is {given_size}, and this library's is {known_size}"
            )));
        }
    }

    let mut copy = MaybeUninit::<T>::zeroed();
    // SAFETY: both structs have at least the smaller of the two sizes. Each member of the copy is
    // then the caller's or zero, which `SizedStruct` promises to be valid.
    unsafe {
        given.copy_to_nonoverlapping(copy.as_mut_ptr().cast(), given_size.min(known_size));
        Ok(copy.assume_init())
    }
}

/// Fills the caller's struct with the result of `make`, and keeps its `struct_size`. A shorter one
/// gets the members that it has. In a longer one, those that this library lacks become zero.
/// If the struct is refused, `make` does not run.
///
/// # Safety
/// `out` is NULL, or points to as many writable bytes as its `struct_size` says.
pub(crate) unsafe fn output_sized<T: SizedStruct>(
    out: *mut T,
    make: impl FnOnce() -> Result<T>,
) -> Result {
    // SAFETY: `out` is NULL or starts with its `struct_size`.
    let given_size = unsafe { declared_size(out, "out") }?;
    let result = make()?;
    let shared_size = given_size.min(size_of::<T>());
    // SAFETY: `out` has `given_size` bytes, of which `result` has the first `shared_size`.
    unsafe {
        let bytes = out.cast::<u8>();
        bytes.write_bytes(0, given_size);
        bytes.copy_from_nonoverlapping((&raw const result).cast(), shared_size);
        out.cast::<u32>().write(given_size as u32);
    }
    Ok(())
}
