//! Decides when a policy is warm, and when to ask the host for new code.
//!
//! It goes by the work that the host reports. With fuel that is a count, so every machine decides alike.

use core::cell::Cell;

use super::plan::{Plan, Style};
use super::record::{self, plans};
use crate::js::Local;

/// The host allows no more, since it cannot free the code that an instance has used.
pub const MAX_GENERATIONS: u32 = 12;

// A unit of work is about a nanosecond.
/// A policy is warm after about as much work as compiling a small one takes.
const WARM_WORK: u64 = 8_000_000;
/// A sample takes about 200 units, and recording gets a fiftieth of the budget.
const BUDGET_PER_SAMPLE: u64 = 50 * 200;
const SAMPLES_PER_CALL: (u64, u64) = (200, 50_000);
/// A plan waits for the record to fill: for so many calls, or for so much work.
const SETTLING_CALLS: u32 = 8;
const SETTLING_WORK: u64 = 2_000_000;
/// It waits no longer than this for a record that keeps growing.
const MAX_SETTLING_CALLS: u32 = 64;
/// With fuel, code is due after two seconds of play, and one more for each this many bytes of its plan.
const PLAN_BYTES_PER_SECOND: usize = 12 << 10;
/// By then a module of any size has had its time.
const MAX_SECONDS: usize = 10;

/// The host adds each call's work, and calls `attend` once that has reached `attend_at`.
#[repr(C)]
pub struct Meter {
    work: Cell<u64>,
    attend_at: Cell<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Cold,
    Quiet,
    Settling {
        calls: u32,
        since_work: u64,
    },
    /// Only with fuel.
    Waiting {
        calls_left: u32,
    },
    Stopped,
}

pub enum Request {
    Compile(Plan),
    Install(Plan),
}

pub static METER: Local<Meter> = Local(Meter {
    work: Cell::new(0),
    attend_at: Cell::new(WARM_WORK),
});
static STAGE: Local<Cell<Stage>> = Local(Cell::new(Stage::Cold));
/// No plan is made before this much work. The pause doubles with each generation.
static NEXT_PLAN_AT: Local<Cell<u64>> = Local(Cell::new(0));

pub fn end_call() {
    if STAGE.get() == Stage::Quiet && record::has_news() {
        METER.attend_at.set(0);
    }
}

fn be_quiet() {
    STAGE.set(Stage::Quiet);
    METER.attend_at.set(u64::MAX);
}

/// `calls_per_second` is 0 without fuel.
pub fn attend(budget: u64, calls_per_second: u32) -> Option<Request> {
    let work = METER.work.get();
    match STAGE.get() {
        Stage::Cold => {
            let (fewest, most) = SAMPLES_PER_CALL;
            record::allow((budget / BUDGET_PER_SAMPLE).clamp(fewest, most) as u32);
            be_quiet();
        }
        Stage::Quiet => STAGE.set(Stage::Settling {
            calls: 1,
            since_work: work,
        }),
        Stage::Settling { calls, since_work } => {
            let has_waited = calls >= SETTLING_CALLS || work - since_work >= SETTLING_WORK;
            let has_settled =
                (has_waited && !record::has_missed_samples()) || calls >= MAX_SETTLING_CALLS;
            STAGE.set(Stage::Settling {
                calls: calls.saturating_add(1),
                since_work,
            });
            if has_settled && work >= NEXT_PLAN_AT.get() {
                return Some(Request::Compile(ask_for_code(calls_per_second)));
            } else if has_settled {
                METER.attend_at.set(NEXT_PLAN_AT.get());
            }
        }
        Stage::Waiting { calls_left: 0 } => {
            // SAFETY: the plan has stayed in the free room since it was written.
            return Some(Request::Install(unsafe { Plan::at(plans::free_room()) }));
        }
        Stage::Waiting { calls_left } => STAGE.set(Stage::Waiting {
            calls_left: calls_left - 1,
        }),
        Stage::Stopped => {}
    }
    None
}

/// Without fuel the host may ignore a plan, so it is made again after each pause until some code comes.
fn ask_for_code(calls_per_second: u32) -> Plan {
    let generation = plans::generation() + 1;
    let style = if generation == MAX_GENERATIONS {
        Style::Cautious
    } else {
        Style::Usual
    };
    let plan = plans::write_next(record::last_number(), style);
    NEXT_PLAN_AT.set(
        METER
            .work
            .get()
            .saturating_add(WARM_WORK << (generation - 1)),
    );
    if calls_per_second == 0 {
        METER.attend_at.set(NEXT_PLAN_AT.get());
    } else {
        let seconds = MAX_SECONDS.min(2 + plan.bytes().len() / PLAN_BYTES_PER_SECOND) as u32;
        STAGE.set(Stage::Waiting {
            calls_left: seconds.saturating_mul(calls_per_second),
        });
        METER.attend_at.set(0);
    }
    plan
}

pub fn note_new_code() {
    match STAGE.get() {
        _ if plans::generation() >= MAX_GENERATIONS => stop(),
        Stage::Stopped => {}
        // Another instance was warm, so this one is too.
        Stage::Cold => METER.attend_at.set(0),
        _ => be_quiet(),
    }
}

pub fn stop() {
    record::allow(0);
    STAGE.set(Stage::Stopped);
    METER.attend_at.set(u64::MAX);
}
