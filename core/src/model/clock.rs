//! The wall clock that a host's matches read, which a game or test may take over.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Instant, SystemTime};

/// Milliseconds since the Unix epoch.
pub type Millis = f64;

/// The time that was set, or NaN while the system's applies.
pub(crate) struct Clock(AtomicU64);

impl Clock {
    pub fn system() -> Self {
        Self(AtomicU64::new(f64::NAN.to_bits()))
    }

    pub fn set(&self, now: Millis) {
        self.0.store(now.to_bits(), Relaxed);
    }

    /// Whether the game has taken the clock over.
    pub fn is_set(&self) -> bool {
        !f64::from_bits(self.0.load(Relaxed)).is_nan()
    }

    pub fn now(&self) -> Millis {
        let set = f64::from_bits(self.0.load(Relaxed));
        if set.is_nan() { system_time() } else { set }
    }
}

/// Counting from one reading keeps the time monotonic when the system's clock is adjusted.
fn system_time() -> Millis {
    static FIRST_READING: LazyLock<(Instant, u128)> = LazyLock::new(|| {
        // A system clock that is set before 1970 counts as standing there.
        (
            Instant::now(),
            SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_millis(),
        )
    });
    let (read_at, millis) = *FIRST_READING;
    (millis + read_at.elapsed().as_millis()) as f64
}
