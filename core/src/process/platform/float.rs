//! The processor's floating-point mode.

use std::arch::asm;

/// Holds the thread in IEEE floating-point mode. Engines often set flush-to-zero.
pub(crate) struct DefaultFloatMode {
    previous: Mode,
}

impl DefaultFloatMode {
    pub fn enter() -> Self {
        Self {
            previous: swap_mode(DEFAULT_MODE),
        }
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        swap_mode(self.previous);
    }
}

#[cfg(target_arch = "x86_64")]
type Mode = u32;
/// Round to nearest, denormals kept, every exception masked.
#[cfg(target_arch = "x86_64")]
const DEFAULT_MODE: Mode = 0x1f80;

#[cfg(target_arch = "x86_64")]
fn swap_mode(mode: Mode) -> Mode {
    let mut previous = 0;
    // SAFETY: both pointers are to locals, and `mode` is the default or one read from the register.
    unsafe {
        asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut previous, in(reg) &raw const mode, options(nostack))
    };
    previous
}

#[cfg(target_arch = "aarch64")]
type Mode = u64;
#[cfg(target_arch = "aarch64")]
const DEFAULT_MODE: Mode = 0;

#[cfg(target_arch = "aarch64")]
fn swap_mode(mode: Mode) -> Mode {
    let previous;
    // SAFETY: `mode` is the default or one read from the register.
    unsafe {
        asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) previous, in(reg) mode, options(nostack))
    };
    previous
}
