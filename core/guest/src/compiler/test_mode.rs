//! Ways to run a policy that only tests use, to compare the compiler with the interpreter.

use core::cell::Cell;

use super::plan::Style;
use super::record;
use crate::js::Local;

unsafe extern "C" {
    safe fn js_hash_spare_blocks() -> u32;
}

/// With it, all that runs is recorded from the start, and a plan is made whenever the host asks.
static STYLE: Local<Cell<Option<Style>>> = Local(Cell::new(None));
static IS_STEPWISE: Local<Cell<bool>> = Local(Cell::new(false));
static COMPILED_CALLS: Local<Cell<u32>> = Local(Cell::new(0));
static EXITS: Local<Cell<u32>> = Local(Cell::new(0));
static GUARDS: Local<Cell<u32>> = Local(Cell::new(1));

#[unsafe(no_mangle)]
extern "C" fn set_test_mode(mode: u32) {
    IS_STEPWISE.set(mode == 1);
    STYLE.set(match mode {
        2 => Some(Style::Usual),
        3 => Some(Style::Failing),
        4 => Some(Style::Blind),
        _ => None,
    });
    if STYLE.get().is_some() {
        record::allow(u32::MAX);
    }
}

pub fn style() -> Option<Style> {
    STYLE.get()
}

/// Whether QuickJS runs every instruction but the calls.
#[inline(always)]
pub fn is_stepwise() -> bool {
    IS_STEPWISE.get()
}

#[inline(always)]
pub fn count_compiled_call() {
    COMPILED_CALLS.update(|count| count.wrapping_add(1));
}

/// How often the engine has entered compiled code.
#[unsafe(no_mangle)]
extern "C" fn compiled_calls() -> u32 {
    COMPILED_CALLS.get()
}

pub fn count_exit() {
    EXITS.update(|count| count.wrapping_add(1));
}

/// How often compiled code has left a call to the interpreter.
#[unsafe(no_mangle)]
extern "C" fn exits() -> u32 {
    EXITS.get()
}

/// It changes with the order and the sizes of the small allocations so far.
#[unsafe(no_mangle)]
extern "C" fn heap_layout() -> u32 {
    js_hash_spare_blocks()
}

/// One guard in 16 fails, by the generator of Numerical Recipes.
#[unsafe(no_mangle)]
extern "C" fn guard_fails() -> bool {
    GUARDS.update(|state| state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    GUARDS.get() >> 28 == 0
}
