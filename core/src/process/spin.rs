//! A short wait without sleeping.

use std::thread;
use std::time::{Duration, Instant};

/// Stays awake until `is_done`, for a moment at most. Waking a thread costs more than a small policy's call.
pub(super) fn spin_until(mut is_done: impl FnMut() -> bool) {
    let until = Instant::now() + Duration::from_micros(100);
    while !is_done() && Instant::now() < until {
        thread::yield_now();
    }
}
