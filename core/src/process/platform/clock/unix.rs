//! A thread's CPU time on Linux and macOS.

use std::time::Duration;

/// Asks the C library. Code that looks up the kernel's vDSO by itself crashes under Valgrind, which unmaps it.
pub(super) fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is to a local.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    assert_eq!(status, 0, "the system has no CPU clock for threads");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// How far the difference between two readings can be from the truth, either way.
pub(crate) fn cpu_time_error() -> Duration {
    Duration::ZERO
}
