//! A thread's CPU time on Windows.
//!
//! `GetThreadTimes` moves in steps of 15.6 ms, which is more than many a budget, so the time comes from the
//! thread's count of cycles. Wine, and so Proton, has no such count.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Threading::{GetCurrentThread, GetThreadTimes};
use windows_sys::Win32::System::WindowsProgramming::QueryThreadCycleTime;

/// Wine rounds the time in user code and the time in the kernel down to 10 ms each.
const STEPPED_TIME_ERROR: Duration = Duration::from_millis(20);
const SAMPLES: usize = 16;
const SAMPLE_TIME: Duration = Duration::from_micros(125);

/// `None` where cycles are not counted. Windows does not say how fast the count runs, so that is measured. A
/// sample in which the thread was preempted comes out too low, so the highest one stands.
static CYCLES_PER_SECOND: LazyLock<Option<f64>> = LazyLock::new(|| {
    let mut highest = 0.0;
    for _ in 0..SAMPLES {
        highest = sample_rate()?.max(highest);
    }
    (highest > 0.0).then_some(highest)
});

pub(super) fn thread_cpu_time() -> Duration {
    let Some(rate) = *CYCLES_PER_SECOND else {
        return stepped_time();
    };
    let cycles = cycles().expect("the system has counted cycles before");
    Duration::from_secs_f64(cycles as f64 / rate)
}

/// How far the difference between two readings can be from the truth, either way.
pub(crate) fn cpu_time_error() -> Duration {
    if CYCLES_PER_SECOND.is_some() {
        Duration::ZERO
    } else {
        STEPPED_TIME_ERROR
    }
}

/// The cycles enclose the timed span, so any error makes the rate too high and a policy's time too low.
fn sample_rate() -> Option<f64> {
    let first = cycles()?;
    let start = Instant::now();
    let mut elapsed = Duration::ZERO;
    while elapsed < SAMPLE_TIME {
        elapsed = start.elapsed();
    }
    Some(cycles()?.saturating_sub(first) as f64 / elapsed.as_secs_f64())
}

fn cycles() -> Option<u64> {
    let mut cycles = 0;
    // SAFETY: the handle stands for this thread, and the pointer is to a local.
    let succeeded = unsafe { QueryThreadCycleTime(GetCurrentThread(), &mut cycles) } != 0;
    succeeded.then_some(cycles)
}

fn stepped_time() -> Duration {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the handle stands for this thread, and the pointers are to locals.
    let succeeded = unsafe {
        GetThreadTimes(
            GetCurrentThread(),
            &mut created,
            &mut exited,
            &mut kernel,
            &mut user,
        )
    } != 0;
    assert!(succeeded, "the system has no CPU clock for threads");
    let nanos = |time: FILETIME| {
        100 * (u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime))
    };
    Duration::from_nanos(nanos(kernel) + nanos(user))
}
