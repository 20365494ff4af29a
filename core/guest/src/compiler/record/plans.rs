//! The plan whose code is in use, and the next one, which adds what this instance has recorded.

use core::cell::Cell;

use super::function::Record;
use super::space;
use crate::compiler::plan::{Plan, PlanHeader, Planned, Style};
use crate::js::Local;
use crate::protocol::PLAN_MAX_BYTES;

/// Each is a block of the dispatcher, and the host allows only so many.
const MAX_FUNCTIONS: u32 = 768;
/// Functions with this heat get the room in a plan first, then those with the next.
const HEATS: [u16; 5] = [256, 64, 12, 4, 1];

/// Which of the two rooms is free.
static FREE_ROOM: Local<Cell<usize>> = Local(Cell::new(0));
static HAS_ACTIVE: Local<Cell<bool>> = Local(Cell::new(false));

fn active_room() -> *mut u8 {
    space::plan_room(1 - FREE_ROOM.get())
}

pub fn free_room() -> *mut u8 {
    space::plan_room(FREE_ROOM.get())
}

pub fn active() -> Option<Plan> {
    // SAFETY: `adopt` was told that a plan is there.
    HAS_ACTIVE.get().then(|| unsafe { Plan::at(active_room()) })
}

/// It is 0 without a plan.
pub fn generation() -> u32 {
    active().map_or(0, |plan| plan.header().generation)
}

/// The function in the plan in use, and its place there.
pub fn find(number: u16) -> Option<(Planned, u16)> {
    let entry = space::entry(number)?;
    Some((entry.planned_in(active_room())?, entry.place.get() - 1))
}

/// Takes the plan in the free room into use. Without `has_plan`, none is in use from now on.
pub fn adopt(has_plan: bool) {
    let entry_of =
        |function: Planned| space::entry(function.header().number).expect("it has been recorded");
    for function in active().into_iter().flat_map(Plan::functions) {
        entry_of(function).place.set(0);
    }
    FREE_ROOM.set(1 - FREE_ROOM.get());
    HAS_ACTIVE.set(has_plan);
    for (function, place) in active().into_iter().flat_map(Plan::functions).zip(1..) {
        let offset = (&raw const *function.header()).addr() - active_room().addr();
        entry_of(function).place.set(place);
        entry_of(function).plan_word.set((offset / 8) as u16);
    }
}

struct Writer {
    bytes: usize,
    function_count: u32,
}

impl Writer {
    fn add(&mut self, function: Planned) -> Option<Planned> {
        let header = *function.header();
        if self.bytes + header.bytes() > PLAN_MAX_BYTES || self.function_count == MAX_FUNCTIONS {
            return None;
        }
        // SAFETY: the room has that many bytes more.
        let copy = unsafe {
            Planned::write(
                free_room().add(self.bytes),
                header,
                function.code(),
                function.sites().iter().copied(),
            )
        };
        self.bytes += header.bytes();
        self.function_count += 1;
        Some(copy)
    }
}

/// Writes the next plan into the free room. No recorded function has a number above `last_number`.
pub fn write_next(last_number: u16, style: Style) -> Plan {
    let mut writer = Writer {
        bytes: size_of::<PlanHeader>(),
        function_count: 0,
    };
    for function in active().into_iter().flat_map(Plan::functions) {
        let mut copy = writer.add(function).expect("it fitted before");
        let own = Record::of_number(function.header().number).map(|record| record.function());
        if let Some(own) = own.filter(|own| own.code() == function.code()) {
            copy.sites_mut()
                .iter_mut()
                .zip(own.sites())
                .for_each(|(site, own)| site.add(own));
        }
    }
    let mut too_hot = u32::MAX;
    for heat in HEATS.map(u32::from) {
        let records = (1..=last_number)
            .filter(|number| find(*number).is_none())
            .filter_map(Record::of_number);
        for record in records.filter(|record| (heat..too_hot).contains(&record.heat().into())) {
            if writer.add(record.function()).is_none() {
                record.leave_out();
            }
        }
        too_hot = heat;
    }
    let header = PlanHeader {
        generation: generation() + 1,
        style,
        function_count: writer.function_count,
    };
    // SAFETY: the room starts with space for the header, and the functions follow.
    unsafe {
        free_room().cast::<PlanHeader>().write(header);
        Plan::at(free_room())
    }
}
