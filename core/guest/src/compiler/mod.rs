//! Compiles a policy's hot functions to wasm. These are the exports with which the host drives that.
//!
//! `record` notes what warm functions meet, and `schedule` makes a plan of it. A throwaway instance then runs
//! `translate`. The host compiles that module and links it to the policy, where it calls the `helpers`.

mod builtins;
mod bytecode;
mod helpers;
mod plan;
mod record;
mod room;
mod schedule;
mod site;
mod test_mode;
mod translate;

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_void;

pub use record::{BREAKPOINT, at_breakpoint, begin_call};
pub use schedule::end_call;
pub use test_mode::is_stepwise;

use crate::internals::Value;
use crate::js::Local;
use crate::protocol::{DUE, OK, PLAN};
use crate::{packed, take_input};
use plan::Plan;
use record::plans;
use schedule::{MAX_GENERATIONS, METER, Meter, Request};

type Dispatcher = extern "C" fn(*mut c_void, u32) -> Value;

/// The host puts the compiled module's dispatcher in this function's place in the table.
static DISPATCHER: Dispatcher = no_code;
static MODULE: Local<Cell<Vec<u8>>> = Local(Cell::new(Vec::new()));

extern "C" fn no_code(_: *mut c_void, _: u32) -> Value {
    core::arch::wasm32::unreachable()
}

fn dispatcher() -> Dispatcher {
    // SAFETY: it reads a static. Reading it plainly would let the optimiser bypass the table.
    unsafe { core::ptr::read_volatile(&raw const DISPATCHER) }
}

/// Runs once, when the memory image is made, before the heap is sealed.
pub fn locate_builtins() {
    builtins::locate();
}

/// Runs last when the memory image is made.
pub fn reserve_space() {
    record::space::reserve();
}

#[unsafe(no_mangle)]
extern "C" fn js_run_compiled(call: *mut c_void, place: u32) -> Value {
    test_mode::count_compiled_call();
    dispatcher()(call, (place as u16).into())
}

#[unsafe(no_mangle)]
extern "C" fn code_slot() -> usize {
    dispatcher() as usize
}

#[unsafe(no_mangle)]
extern "C" fn schedule() -> *const Meter {
    &raw const METER.0
}

#[unsafe(no_mangle)]
extern "C" fn attend(budget: u64, calls_per_second: u32) -> u64 {
    let request = match test_mode::style() {
        Some(style) => (plans::generation() < MAX_GENERATIONS)
            .then(|| Request::Compile(plans::write_next(record::last_number(), style))),
        None => schedule::attend(budget, calls_per_second),
    };
    match request {
        Some(Request::Compile(plan)) => packed(PLAN, plan.bytes()),
        Some(Request::Install(plan)) => packed(DUE, plan.bytes()),
        None => packed(OK, &[]),
    }
}

/// Replies with the module for the plan in the input.
#[unsafe(no_mangle)]
extern "C" fn translate(len: usize) -> u64 {
    let mut input = take_input(len);
    // SAFETY: an instance of this engine wrote the plan. If it was corrupt, only this throwaway one suffers.
    let module = translate::module(unsafe { Plan::at(input.as_mut_ptr().cast()) });
    let reply = packed(OK, &module);
    MODULE.set(module);
    reply
}

#[unsafe(no_mangle)]
extern "C" fn plan_room() -> *mut u8 {
    plans::free_room()
}

/// The host has linked the code of the plan that it wrote to [`plan_room`]. With a `len` of 0 there is no code.
#[unsafe(no_mangle)]
extern "C" fn adopt(len: usize) {
    record::adopt(len > 0);
    schedule::note_new_code();
}

#[unsafe(no_mangle)]
extern "C" fn active_plan() -> u64 {
    packed(OK, plans::active().map_or(&[], Plan::bytes))
}

#[unsafe(no_mangle)]
extern "C" fn stop_compiling() {
    schedule::stop();
}
