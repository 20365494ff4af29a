//! The default cap, on the memory that all policies really use. It applies unless the game sets its own.
//!
//! No policy may grow to more than it leaves free, so one greedy policy is stopped in its own call. Against
//! many, the sandbox keeps a share of the cap free between calls.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::memory::has_own_cap;
use super::platform::capacity;

/// The cap, as a share of the machine's or the container's memory. The rest is the game's.
const CAP_PERCENT: u64 = 50;
/// Loads are refused beyond this share of the cap, so that running policies can still grow.
const LOADS_PERCENT: u64 = 75;
/// Beyond this share of the cap, policies are stopped to make room.
const NEARLY_FULL_PERCENT: u64 = 85;
/// Up to this share of the cap, a memory counts with its whole size, which costs nothing to find out.
const UNMEASURED_PERCENT: u64 = 25;
/// About the fastest that code can touch new pages.
const TOUCHED_BYTES_PER_MICROSECOND: u64 = 4096;
/// A policy is measured again before it can have touched one of this many parts of what is free.
const MEASUREMENTS_PER_FREE: u64 = 16;

static USED: AtomicU64 = AtomicU64::new(0);
/// As `USED`, but without the growth of calls and loads that are still running.
static SETTLED: AtomicU64 = AtomicU64::new(0);
/// Found out at the first load that needs it.
static DEFAULT_CAP: OnceLock<u64> = OnceLock::new();

/// Whether policies must be stopped to make room. What a running call has grown by does not count yet:
/// that policy cannot be stopped from outside, so others would be stopped in its place.
pub(crate) fn default_cap_is_nearly_full() -> bool {
    DEFAULT_CAP.get().is_some_and(|cap| {
        SETTLED.load(Acquire) > cap / 100 * NEARLY_FULL_PERCENT && !has_own_cap()
    })
}

/// The bytes that one instance or compiled policy counts with, given back on drop.
pub(crate) struct MemoryUse {
    /// `None` under a cap of the game's own.
    cap: Option<u64>,
    /// What it needs apart from its linear memories.
    fixed: u64,
    /// What its linear memories count with.
    counted: u64,
    /// Its part of `SETTLED`.
    settled: u64,
    /// The size of its linear memories at the last update.
    size: u64,
    /// How long it has run since its linear memories were measured.
    unmeasured: Duration,
}

impl MemoryUse {
    /// For a load. It is refused if the cap is near.
    pub fn admit(fixed: u64) -> Result<Self, String> {
        let cap = cap_in_force()?;
        let used = USED.load(Relaxed);
        match cap {
            Some(cap) if used + fixed > cap / 100 * LOADS_PERCENT => Err(format!(
                "{}: policies use {used} bytes, and the rest is kept for those that are running",
                cap_is_near(cap)
            )),
            _ => Ok(Self::new(cap, fixed)),
        }
    }

    /// For a policy that was running until it died. The rest of the cap is kept for such as these.
    pub fn for_restart(fixed: u64) -> Result<Self, String> {
        Ok(Self::new(cap_in_force()?, fixed))
    }

    /// For an instance that is about to take this one's place.
    pub fn for_replacement(&self) -> Self {
        Self::new(self.cap, self.fixed)
    }

    fn new(cap: Option<u64>, fixed: u64) -> Self {
        USED.fetch_add(fixed, Relaxed);
        SETTLED.fetch_add(fixed, Release);
        Self {
            cap,
            fixed,
            counted: 0,
            settled: fixed,
            size: 0,
            unmeasured: Duration::MAX,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.fixed + self.counted
    }

    /// Call it when a call or a load has ended, so that its growth counts towards a nearly full cap.
    pub fn settle(&mut self) {
        let bytes = self.bytes();
        let before = std::mem::replace(&mut self.settled, bytes);
        if bytes > before {
            SETTLED.fetch_add(bytes - before, Release);
        } else if bytes < before {
            SETTLED.fetch_sub(before - bytes, Release);
        }
    }

    /// Counts linear memories of `size` bytes, after their code has run for `ran`. `touched` measures
    /// them. After an error the instance must be freed.
    pub fn update(
        &mut self,
        size: u64,
        ran: Duration,
        touched: impl FnOnce() -> u64,
    ) -> Result<(), String> {
        let Some(cap) = self.cap else { return Ok(()) };
        let others = USED.load(Relaxed) - self.counted;
        let room = cap.saturating_sub(others);
        let leaves_as_much = |bytes| bytes <= room / 2;
        let estimate = self.counted + (size - self.size);
        self.size = size;
        self.unmeasured = self.unmeasured.saturating_add(ran);

        let bytes = if others + size <= cap / 100 * UNMEASURED_PERCENT {
            size
        } else if self.is_due(room) || (estimate > self.counted && !leaves_as_much(estimate)) {
            self.unmeasured = Duration::ZERO;
            touched()
        } else {
            estimate
        };
        let before = std::mem::replace(&mut self.counted, bytes);
        if bytes < before {
            USED.fetch_sub(before - bytes, Relaxed);
        } else if bytes > before {
            USED.fetch_add(bytes - before, Relaxed);
            if !leaves_as_much(bytes) {
                return Err(format!(
                    "{}: this policy has grown to {bytes} bytes, and may have half of the {room} that the others leave",
                    cap_is_near(cap)
                ));
            }
        }
        Ok(())
    }

    /// Measuring takes time in proportion to the size, so a larger memory is measured less often.
    fn is_due(&self, room: u64) -> bool {
        let unseen_bytes = self.size.min(room / MEASUREMENTS_PER_FREE);
        self.unmeasured >= Duration::from_micros(unseen_bytes / TOUCHED_BYTES_PER_MICROSECOND)
    }
}

impl Drop for MemoryUse {
    fn drop(&mut self) {
        USED.fetch_sub(self.bytes(), Relaxed);
        SETTLED.fetch_sub(self.settled, Release);
    }
}

fn cap_is_near(cap: u64) -> String {
    format!(
        "the default memory cap of {cap} bytes, half of the machine's or container's memory, is near"
    )
}

/// `None` under a cap of the game's own.
fn cap_in_force() -> Result<Option<u64>, String> {
    if has_own_cap() {
        Ok(None)
    } else {
        default_cap().map(Some)
    }
}

fn default_cap() -> Result<u64, String> {
    if let Some(cap) = DEFAULT_CAP.get() {
        return Ok(*cap);
    }
    let limit = capacity::memory_limit()
        .map_err(|error| format!("cannot find the size of memory: {error}"))?;
    Ok(*DEFAULT_CAP.get_or_init(|| limit * CAP_PERCENT / 100))
}
