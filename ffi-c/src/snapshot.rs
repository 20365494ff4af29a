//! Saved policies, of one instance or of a whole match.

use crate::boundary::{create, free, p3_str, required, status};
use crate::error::{p3_error, p3_status};
use crate::matches::{p3_match, with};
use crate::policy::p3_policy;

/// The bytes of a snapshot.
pub struct p3_snapshot(Vec<u8>);

/// Saves everything that the policy holds. A dead policy is P3_INVALID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_snapshot(
    policy: *mut p3_policy,
    out: *mut *mut p3_snapshot,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        create(out, err, || {
            required(policy.as_ref(), "policy")?
                .with_instance(|instance| instance.snapshot())
                .map(p3_snapshot)
        })
    }
}

/// Goes back to the bytes of a snapshot, which revives a dead policy. Those of earlier releases work too.
/// One that is damaged, or from another artifact, is P3_INVALID and changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_restore(
    policy: *mut p3_policy,
    snapshot: p3_str,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        status(err, || {
            let snapshot = snapshot.bytes("snapshot")?;
            required(policy.as_ref(), "policy")?
                .with_instance(|instance| instance.restore(snapshot))
        })
    }
}

/// Saves the policies of all seats. It is P3_BUSY during a step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_snapshot_policies(
    handle: *mut p3_match,
    out: *mut *mut p3_snapshot,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        create(out, err, || {
            with(handle, |inner| inner.snapshot_policies()).map(p3_snapshot)
        })
    }
}

/// Puts back every policy, or none. The same seats must run the same artifacts as in the snapshot.
/// Restore the game first, because the match takes its tick from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_restore_policies(
    handle: *mut p3_match,
    snapshot: p3_str,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        status(err, || {
            let snapshot = snapshot.bytes("snapshot")?;
            with(handle, |inner| inner.restore_policies(snapshot))
        })
    }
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
    // SAFETY: the header's rules.
    unsafe { free(snapshot) }
}
