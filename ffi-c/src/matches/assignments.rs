//! Gives a seat to a new occupant.

use std::ffi::c_char;

use p3::host::{Assignment, PolicyChoice};

use crate::abi::boundary::{Result, c_text, optional_c_text, status};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::sized::{SizedStruct, read_sized};
use crate::game::interface::{CONTROLLERS, p3_controller, p3_seat};
use crate::matches::handle::{p3_match, with_match};

/// Who is to hold a seat.
#[repr(C)]
pub struct p3_assignment {
    /// sizeof(p3_assignment).
    pub struct_size: u32,
    /// Who drives the seat.
    pub controller: p3_controller,
    /// The seat.
    pub seat: p3_seat,
    /// Required. Your own name for the player, of 1 to 256 bytes.
    pub owner: *const c_char,
    /// The id of one of the owner's commanders, whose settings and policy the seat takes over; or NULL.
    pub commander: *const c_char,
    /// The id of an entry of the pool that is to play the seat, or NULL.
    pub pool_policy: *const c_char,
    /// The commander's version that is to play the seat; 0 for its active one.
    pub policy_version: u32,
    /// Whether the owner also plays the seat by hand.
    pub owner_control: bool,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag or pointer.
unsafe impl SizedStruct for p3_assignment {}

/// # Safety
/// `given` is NULL or has as many bytes as its `struct_size` says, and its strings end in a NUL.
unsafe fn read_assignment(given: *const p3_assignment) -> Result<Assignment> {
    // SAFETY: `given` is NULL or has as many bytes as its `struct_size` says.
    let given = unsafe { read_sized(given, "assignment") }?;
    // SAFETY: each string is NULL or ends in a NUL, and is lent for this call.
    let (owner, commander, pool_policy) = unsafe {
        (
            c_text(given.owner, "owner")?,
            optional_c_text(given.commander, "commander")?,
            optional_c_text(given.pool_policy, "pool_policy")?,
        )
    };
    let policy = match (pool_policy, given.policy_version) {
        (None, 0) => None,
        (None, version) => Some(PolicyChoice::Version(version)),
        (Some(id), 0) => Some(PolicyChoice::Pool(id.into())),
        (Some(_), _) => {
            return Err(p3_error::invalid(
                "an assignment takes pool_policy or policy_version, but not both",
            ));
        }
    };
    Ok(Assignment {
        seat: given.seat.into(),
        owner: owner.into(),
        kind: CONTROLLERS.read(given.controller)?,
        owner_control: given.owner_control,
        commander: commander.map(String::from),
        policy,
    })
}

/// Gives a seat to a new occupant, who inherits no token, policy, message, plan or mandate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_assign(
    handle: *mut p3_match,
    assignment: *const p3_assignment,
    err: *mut *mut p3_error,
) -> p3_status {
    let assign = || {
        // SAFETY: the caller lends `assignment` and its strings for this call.
        let assignment = unsafe { read_assignment(assignment) }?;
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        unsafe { with_match(handle, |inner| inner.assign(assignment)) }
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, assign) }
}
