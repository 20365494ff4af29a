//! Refuses loads while the process still has memory mappings and address space to spare. Without
//! either, the game's next allocation would end it.
//!
//! The game uses both too, so the whole process is measured. Measuring is slow, so between two
//! measurements we add our own use to the last one.

use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::platform::{Usage, capacity, thread_cpu_time};

/// Loads may bring the process up to this much of a limit.
const USABLE_PERCENT: u64 = 80;
/// The process is measured again once our use has grown by one of this many parts of the limit.
const MEASUREMENTS_PER_LIMIT: u64 = 256;
/// A measurement that took longer than this is followed by a pause in which no other is made.
const QUICK_MEASUREMENT: Duration = Duration::from_micros(200);
/// With pauses this many times as long, measuring takes 1% of the time at most.
const PAUSE_FACTOR: u32 = 100;

static MAPPINGS: Gauge = Gauge::new("memory mappings (vm.max_map_count)", capacity::mappings);
static BYTES: Gauge = Gauge::new("bytes of address space", capacity::address_space);

/// Mappings and address space that are counted as ours until it is dropped.
pub(crate) struct AddressSpace {
    mappings: u64,
    bytes: u64,
}

impl AddressSpace {
    /// Call it before mapping. The error names the limit that is near.
    pub fn claim(mappings: u64, bytes: u64) -> Result<Self, String> {
        MAPPINGS.claim(mappings)?;
        BYTES
            .claim(bytes)
            .inspect_err(|_| MAPPINGS.release(mappings))?;
        Ok(Self { mappings, bytes })
    }

    /// As much again, for what is about to take its place. That is no growth, so it is never refused.
    pub fn for_replacement(&self) -> Self {
        MAPPINGS.add(self.mappings);
        BYTES.add(self.bytes);
        Self {
            mappings: self.mappings,
            bytes: self.bytes,
        }
    }
}

impl Drop for AddressSpace {
    fn drop(&mut self) {
        MAPPINGS.release(self.mappings);
        BYTES.release(self.bytes);
    }
}

/// The use of one limit. Only a load takes the lock, so freeing or restoring never waits for a measurement.
struct Gauge {
    unit: &'static str,
    measure: fn() -> io::Result<Usage>,
    ours: AtomicU64,
    /// The least that `ours` has been since the last measurement.
    lowest: AtomicU64,
    last: Mutex<Option<Measurement>>,
}

#[derive(Clone, Copy)]
struct Measurement {
    limit: u64,
    /// What the rest of the process used.
    others: u64,
    /// The end of the pause that follows it.
    paused_until: Instant,
}

impl Measurement {
    fn has_room_for(&self, ours: u64) -> bool {
        self.others + ours <= self.limit / 100 * USABLE_PERCENT
    }
}

impl Gauge {
    const fn new(unit: &'static str, measure: fn() -> io::Result<Usage>) -> Self {
        Self {
            unit,
            measure,
            ours: AtomicU64::new(0),
            lowest: AtomicU64::new(0),
            last: Mutex::new(None),
        }
    }

    fn claim(&self, amount: u64) -> Result<(), String> {
        let mut last = self.last.lock();
        let wanted = self.ours.load(Relaxed) + amount;
        let measured = match *last {
            Some(known) if !self.is_outdated(known, wanted) => known,
            _ => self
                .measure_now()
                .map_err(|error| format!("cannot count the process's {}: {error}", self.unit))?,
        };
        *last = Some(measured);
        if !measured.has_room_for(wanted) {
            return Err(format!(
                "the process is near its limit of {} {}: this policy would bring it to about {}, and {}% are kept for the game",
                measured.limit,
                self.unit,
                measured.others + wanted,
                100 - USABLE_PERCENT
            ));
        }
        self.add(amount);
        Ok(())
    }

    fn add(&self, amount: u64) {
        self.ours.fetch_add(amount, Relaxed);
    }

    fn release(&self, amount: u64) {
        let left = self.ours.fetch_sub(amount, Relaxed) - amount;
        self.lowest.fetch_min(left, Relaxed);
    }

    /// A refusal is a reason to measure too, since the game may have given something back.
    fn is_outdated(&self, known: Measurement, wanted: u64) -> bool {
        let growth = wanted.saturating_sub(self.lowest.load(Relaxed));
        let is_in_doubt =
            growth > known.limit / MEASUREMENTS_PER_LIMIT || !known.has_room_for(wanted);
        is_in_doubt && Instant::now() >= known.paused_until
    }

    fn measure_now(&self) -> io::Result<Measurement> {
        let began = thread_cpu_time(Instant::now());
        let Usage { limit, used } = (self.measure)()?;
        let now = Instant::now();
        let ours = self.ours.load(Relaxed);
        let excess = thread_cpu_time(now).saturating_sub(began + QUICK_MEASUREMENT);
        self.lowest.store(ours, Relaxed);
        let others = used.map_or(0, |used| used.saturating_sub(ours));
        Ok(Measurement {
            limit,
            others,
            paused_until: now + excess * PAUSE_FACTOR,
        })
    }
}
