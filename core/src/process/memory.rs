//! The cap that a game may set on the memory of all instances together. Each counts with its worst case.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

const NO_CAP: u64 = u64::MAX;

static CAP: AtomicU64 = AtomicU64::new(NO_CAP);
static RESERVED: AtomicU64 = AtomicU64::new(0);

pub(super) fn set_cap(bytes: Option<u64>) {
    CAP.store(bytes.map_or(NO_CAP, |bytes| bytes.min(NO_CAP - 1)), Relaxed);
}

pub(super) fn has_own_cap() -> bool {
    CAP.load(Relaxed) != NO_CAP
}

/// A share of the cap, given back on drop.
pub(crate) struct CapReservation(u64);

impl CapReservation {
    pub fn new(bytes: u64) -> Result<Self, String> {
        let cap = CAP.load(Relaxed);
        match RESERVED.fetch_update(Relaxed, Relaxed, |used| {
            used.checked_add(bytes).filter(|sum| *sum <= cap)
        }) {
            Ok(_) => Ok(Self(bytes)),
            Err(used) => Err(format!(
                "the total memory cap of {cap} bytes is reached: {used} are reserved, and this policy needs {bytes}"
            )),
        }
    }
}

impl Drop for CapReservation {
    fn drop(&mut self) {
        RESERVED.fetch_sub(self.0, Relaxed);
    }
}
