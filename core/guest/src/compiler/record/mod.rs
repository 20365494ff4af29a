//! Records what the functions of a warm policy meet, within an allowance for each call.

mod function;
mod lookup;
mod observe;
pub mod plans;
pub mod space;

use core::cell::Cell;

pub use function::BREAKPOINT;
use function::Record;

use super::bytecode::Instruction;
use crate::internals::Bytecode;
use crate::interpreter::{Activation, Machine};
use crate::js::Local;

/// A function is worth compiling once one of its sites has run this often.
const HOT_SAMPLES: u16 = 8;
/// One more hot function is worth a new plan, and so are this many failed guards.
const NEWS_FOR_A_PLAN: u32 = 4;
/// Of a function's failed guards in one generation, so many are recorded, and then one in so many.
const RECORDED_EXITS: u32 = 64;
/// A large policy takes fewer samples of each site, so that it is not slowed for longer than a small one.
const SAMPLES_IN_ALL: u32 = 300_000;
const SAMPLES_PER_SITE: (u32, u32) = (12, 256);
/// Once no more code will come, a function whose guards fail this often is left to the interpreter.
const MAX_EXITS: u32 = 4096;

struct Recorder {
    /// It is 0 while nothing is recorded.
    samples_per_call: Cell<u32>,
    samples_per_site: Cell<u16>,
    /// In all records.
    site_count: Cell<u32>,
    samples_left: Cell<u32>,
    /// This call's allowance has run out.
    has_missed_samples: Cell<bool>,
    news: Cell<u32>,
    last_number: Cell<u16>,
}

static RECORDER: Local<Recorder> = Local(Recorder {
    samples_per_call: Cell::new(0),
    samples_per_site: Cell::new(0),
    site_count: Cell::new(0),
    samples_left: Cell::new(0),
    has_missed_samples: Cell::new(false),
    news: Cell::new(0),
    last_number: Cell::new(0),
});

/// When it changes, each function is visited again at its next call. `additions/calls.c` reads it.
#[unsafe(export_name = "js_round")]
static ROUND: Local<Cell<u32>> = Local(Cell::new(0));

pub fn address_of_round() -> usize {
    ROUND.as_ptr().addr()
}

fn visit_all_again() {
    ROUND.update(|round| round.wrapping_add(1));
}

/// With 0 it stops.
pub fn allow(samples_per_call: u32) {
    RECORDER.samples_per_call.set(samples_per_call);
    RECORDER.samples_left.set(samples_per_call);
    share_out_samples();
    visit_all_again();
}

fn share_out_samples() {
    let (fewest, most) = SAMPLES_PER_SITE;
    let by_budget = RECORDER.samples_per_call.get() / 200;
    let by_size = SAMPLES_IN_ALL / RECORDER.site_count.get().max(1);
    let samples = by_budget.min(by_size).clamp(fewest, most);
    RECORDER.samples_per_site.set(samples as u16);
}

pub fn is_on() -> bool {
    RECORDER.samples_per_call.get() > 0
}

pub fn begin_call() {
    RECORDER.samples_left.set(RECORDER.samples_per_call.get());
    if RECORDER.has_missed_samples.take() {
        visit_all_again();
    }
}

pub fn has_missed_samples() -> bool {
    RECORDER.has_missed_samples.get()
}

/// Whether the code in use lacks enough for a new plan.
pub fn has_news() -> bool {
    RECORDER.news.get() >= NEWS_FOR_A_PLAN
}

pub fn last_number() -> u16 {
    RECORDER.last_number.get()
}

/// See [`plans::adopt`].
pub fn adopt(has_plan: bool) {
    plans::adopt(has_plan);
    RECORDER.news.set(0);
    visit_all_again();
}

fn add_news(amount: u32) {
    RECORDER.news.update(|news| news.saturating_add(amount));
}

/// Large amounts may overdraw the allowance, or a large function would never be recorded.
fn take_samples(amount: usize) -> bool {
    let left = RECORDER.samples_left.get();
    RECORDER
        .samples_left
        .set(left.saturating_sub(amount as u32));
    RECORDER
        .has_missed_samples
        .update(|has_missed| has_missed || (left == 0 && is_on()));
    left > 0
}

fn record_of(bytecode: &mut Bytecode) -> Option<&'static mut Record> {
    Record::of_number(bytecode.number()).or_else(|| new_record(bytecode))
}

fn new_record(bytecode: &mut Bytecode) -> Option<&'static mut Record> {
    let record = Record::create(bytecode)?;
    let sites = u32::from(record.function().header().site_count);
    RECORDER.site_count.update(|count| count + sites);
    share_out_samples();
    RECORDER
        .last_number
        .update(|last| last.max(bytecode.number()));
    Some(record)
}

fn watch(bytecode: &mut Bytecode) {
    // Setting breakpoints costs about a sample for 32 bytes.
    if take_samples(bytecode.unmarked_code().len() / 32)
        && let Some(record) = record_of(bytecode)
    {
        record.set_breakpoints(bytecode, RECORDER.samples_per_site.get());
        if record.heat() >= HOT_SAMPLES {
            note_hot(bytecode, record);
        }
    }
}

fn note_hot(bytecode: &Bytecode, record: &Record) {
    if plans::find(bytecode.number()).is_none() && !record.is_left_out() {
        add_news(NEWS_FOR_A_PLAN);
    }
}

/// Decides how a function runs in this round.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn js_visit_function(bytecode: &mut Bytecode) {
    let exits = Record::of_number(bytecode.number())
        .map_or(0, |record| record.exits_in(plans::generation()));
    let planned = plans::find(bytecode.number());
    // The plan may be of an instance that read the same script in another way.
    let usable = planned.filter(|(function, _)| function.code() == bytecode.unmarked_code());
    bytecode.note_visit(ROUND.get());
    if let Some((function, place)) = usable {
        bytecode.run_compiled(place, function.header().is_called_directly);
    }
    if usable.is_none() || exits > 0 {
        watch(bytecode);
    }
}

/// Takes a sample at the breakpoint where the call stands, and gives the opcode that it hides.
///
/// # Safety
/// `activation` is that of the innermost running function.
#[inline(never)]
pub unsafe fn at_breakpoint(activation: *mut Activation) -> u8 {
    // SAFETY: the caller vouches for it.
    let machine = unsafe { Machine::resume(activation) };
    let bytecode = machine.bytecode();
    let record =
        Record::of_number(bytecode.number()).expect("only a recorded function has breakpoints");
    let (function, offset) = (record.function(), bytecode.offset_of(machine.pc));
    let instruction = Instruction::at(
        function.code(),
        offset,
        function.header().shape.argument_count.into(),
    );
    let mut wants_more = false;
    if take_samples(1) {
        let index = function
            .site_index(offset)
            .expect("only a site has a breakpoint");
        record.update_site(index, |site| observe::observe(site, &instruction, &machine));
        let samples = record.count_sample(index);
        wants_more = samples < RECORDER.samples_per_site.get();
        if samples == HOT_SAMPLES {
            note_hot(bytecode, record);
        }
    }
    if !wants_more {
        bytecode.set_opcode(offset, instruction.opcode);
    }
    instruction.opcode
}

/// Compiled code could not run the instruction where the call stands.
///
/// # Safety
/// `activation` is that of the innermost running function.
#[inline(never)]
pub unsafe fn note_failed_guard(activation: *mut Activation) {
    // SAFETY: the caller vouches for it.
    let machine = unsafe { Machine::resume(activation) };
    let bytecode = machine.bytecode();
    let Some(record) = record_of(bytecode) else {
        return bytecode.note_visit(ROUND.get());
    };
    let exits = record.count_exit(plans::generation());
    if exits >= MAX_EXITS && !is_on() {
        return bytecode.note_visit(ROUND.get());
    } else if exits > RECORDED_EXITS && !exits.is_multiple_of(RECORDED_EXITS) {
        return;
    }
    let (function, offset) = (record.function(), bytecode.offset_of(machine.pc));
    // Any other instruction is about to throw, which no new code would change.
    let Some(index) = function.site_index(offset) else {
        return;
    };
    let instruction = Instruction::at(
        function.code(),
        offset,
        function.header().shape.argument_count.into(),
    );
    record.update_site(index, |site| {
        observe::observe(site, &instruction, &machine);
        site.note_failure(plans::generation());
    });
    add_news(1);
    // What follows may have changed too.
    if exits == 1 {
        record.forget_sample_counts();
        watch(bytecode);
    }
}

/// The plan has the function, but it could not be translated.
///
/// # Safety
/// `activation` is that of the innermost running function.
pub unsafe fn note_untranslated(activation: *mut Activation) {
    // SAFETY: the caller vouches for it.
    let machine = unsafe { Machine::resume(activation) };
    machine.bytecode().note_visit(ROUND.get());
}
