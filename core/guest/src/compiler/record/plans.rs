//! The plan whose code is in use, and the next one, which adds what this instance has recorded.

use core::cell::Cell;

use super::function::Record;
use super::space;
use crate::compiler::plan::{Plan, PlanHeader, Planned, Style};
use crate::compiler::room::Room;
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
    Some((entry.planned_in(active()?)?, entry.place.get() - 1))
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
    let functions = active().into_iter().flat_map(Plan::functions_by_offset);
    for ((offset, function), place) in functions.zip(1..) {
        entry_of(function).place.set(place);
        entry_of(function).plan_word.set((offset / 8) as u16);
    }
}

/// Starts the next plan in the free room, with all of the one in use and what has been recorded of that since.
fn start_next() -> Room {
    // SAFETY: no plan there is in use.
    let mut room = unsafe { Room::new(free_room(), PLAN_MAX_BYTES) };
    let Some(plan) = active() else {
        room.take(size_of::<PlanHeader>());
        return room;
    };
    room.unpack(plan.bytes(), plan.header().case_count);
    for (offset, function) in plan.functions_by_offset() {
        let own = Record::of_number(function.header().number).map(|record| record.function());
        let Some(own) = own.filter(|own| own.code() == function.code()) else {
            continue;
        };
        // SAFETY: the copy is in the room, at the same offset.
        unsafe {
            let mut copy = Planned::at(free_room().add(offset), room.cases());
            for (index, own_site) in own.sites().enumerate() {
                copy.update_site(&mut room, index, |site| site.add(&own_site));
            }
        }
    }
    room
}

/// Says whether there was room for it.
fn add(room: &mut Room, function: Planned) -> bool {
    let header = *function.header();
    let Some(start) = room.take(header.bytes()) else {
        return false;
    };
    // SAFETY: the room has just given that many bytes.
    unsafe { Planned::write(room, start, header, function.code(), function.sites()) };
    true
}

/// Writes the next plan into the free room. No recorded function has a number above `last_number`.
pub fn write_next(last_number: u16, style: Style) -> Plan {
    let mut room = start_next();
    let mut function_count = active().map_or(0, |plan| plan.header().function_count);
    let mut too_hot = u32::MAX;
    for heat in HEATS.map(u32::from) {
        let records = (1..=last_number)
            .filter(|number| find(*number).is_none())
            .filter_map(Record::of_number);
        for record in records.filter(|record| (heat..too_hot).contains(&record.heat().into())) {
            if function_count < MAX_FUNCTIONS && add(&mut room, record.function()) {
                function_count += 1;
            } else {
                record.leave_out();
            }
        }
        too_hot = heat;
    }
    let header = PlanHeader {
        generation: generation() + 1,
        style,
        function_count,
        case_count: room.case_count(),
        bytes: room.pack() as u32,
    };
    // SAFETY: the room starts with space for the header, and the functions follow.
    unsafe {
        free_room().cast::<PlanHeader>().write(header);
        Plan::at(free_room())
    }
}
