//! Saved policies, of one instance or of a whole match.

use p3::sandbox::{Instance, SnapshotError};

use crate::abi::boundary::{create, free, p3_str, required, status};
use crate::abi::error::{p3_error, p3_status};
use crate::matches::handle::{p3_match, with_match};
use crate::sandbox::policy::p3_policy;

/// The bytes of a snapshot.
pub struct p3_snapshot(pub(crate) Vec<u8>);

/// Saves everything that the policy holds, for a rollback. A dead policy is P3_INVALID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_snapshot(
    policy: *mut p3_policy,
    out: *mut *mut p3_snapshot,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the caller passes the pointers as `save_policy` needs them.
    unsafe { save_policy(policy, out, err, Instance::snapshot) }
}

/// As p3_policy_snapshot, together with the JS engine that it needs: about 2 MB more for a JS policy.
/// Every later release restores it, also under other limits on memory and logs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_save(
    policy: *mut p3_policy,
    out: *mut *mut p3_snapshot,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the caller passes the pointers as `save_policy` needs them.
    unsafe { save_policy(policy, out, err, Instance::save) }
}

/// # Safety
/// `policy` is NULL or a policy that has not been freed. `out` and `err` are NULL or writable.
unsafe fn save_policy(
    policy: *mut p3_policy,
    out: *mut *mut p3_snapshot,
    err: *mut *mut p3_error,
    to_bytes: fn(&mut Instance) -> Result<Vec<u8>, SnapshotError>,
) -> p3_status {
    let save = || {
        // SAFETY: the caller vouches for `policy`.
        let policy = required(unsafe { policy.as_ref() }, "policy")?;
        policy.with_instance(to_bytes).map(p3_snapshot)
    };
    // SAFETY: the caller vouches for `out` and `err`.
    unsafe { create(out, err, save) }
}

/// Goes back to the bytes of a snapshot or a save, which revives a dead policy. One that is damaged, or from
/// another artifact, is P3_INVALID and changes nothing. The first save with another release's JS engine
/// takes seconds, to compile that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_restore(
    policy: *mut p3_policy,
    snapshot: p3_str,
    err: *mut *mut p3_error,
) -> p3_status {
    let restore = || {
        // SAFETY: the caller lends the bytes of `snapshot` for this call.
        let snapshot = unsafe { snapshot.bytes("snapshot") }?;
        // SAFETY: `policy` is NULL or a policy that the caller has not freed.
        let policy = required(unsafe { policy.as_ref() }, "policy")?;
        policy.with_instance(|instance| instance.restore(snapshot))
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, restore) }
}

/// Saves the policies of all seats. It is P3_BUSY during a step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_snapshot_policies(
    handle: *mut p3_match,
    out: *mut *mut p3_snapshot,
    err: *mut *mut p3_error,
) -> p3_status {
    let save = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        unsafe { with_match(handle, |inner| inner.snapshot_policies()) }.map(p3_snapshot)
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, save) }
}

/// Puts back every policy, or none. The same seats must run the same artifacts as in the snapshot.
/// Restore the game first, because the match takes its tick from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_restore_policies(
    handle: *mut p3_match,
    snapshot: p3_str,
    err: *mut *mut p3_error,
) -> p3_status {
    let restore = || {
        // SAFETY: the caller lends the bytes of `snapshot` for this call.
        let snapshot = unsafe { snapshot.bytes("snapshot") }?;
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        unsafe { with_match(handle, |inner| inner.restore_policies(snapshot)) }
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, restore) }
}

/// The bytes to store or send. They live until the snapshot is freed.
#[unsafe(no_mangle)]
pub extern "C" fn p3_snapshot_bytes(snapshot: Option<&p3_snapshot>) -> p3_str {
    snapshot.map_or_else(p3_str::default, |p3_snapshot(bytes)| p3_str {
        ptr: bytes.as_ptr().cast(),
        len: bytes.len(),
    })
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_snapshot_free(snapshot: *mut p3_snapshot) {
    // SAFETY: `snapshot` is NULL or a live handle, which the caller gives up.
    unsafe { free(snapshot) }
}
