//! The memory for records and plans. It lies apart from the heap, so recording never changes what a policy can
//! allocate, and no page of it is touched until a policy is warm.

use core::arch::wasm32::memory_grow;
use core::cell::{Cell, RefCell};
use core::ptr::null_mut;

use crate::compiler::plan::{Plan, Planned};
use crate::compiler::room::Room;
use crate::js::Local;
use crate::protocol::PLAN_MAX_BYTES;

/// Functions with higher numbers are not compiled.
const MAX_FUNCTIONS: usize = 8192;
const RECORD_BYTES: usize = 448 << 10;
const PAGE_BYTES: usize = 1 << 16;

/// What there is of one function. All zeros is a valid one.
#[repr(C)]
pub struct Entry {
    /// Its record, or null.
    pub record: Cell<*mut u8>,
    /// Its place among the functions of the plan in use, counted from 1, or 0.
    pub place: Cell<u16>,
    /// Where it is in that plan, in words of 8 bytes.
    pub plan_word: Cell<u16>,
}

#[repr(C, align(8))]
struct Space {
    entries: [Entry; MAX_FUNCTIONS],
    plans: [[u8; PLAN_MAX_BYTES]; 2],
    records: [u8; RECORD_BYTES],
}

static SPACE: Local<Cell<*mut Space>> = Local(Cell::new(null_mut()));
/// The start and the end of the space, until its first use. The host's snapshots leave these addresses unread.
#[unsafe(export_name = "untouched_memory")]
static UNTOUCHED: Local<Cell<[usize; 2]>> = Local(Cell::new([0; 2]));
static RECORD_ROOM: Local<RefCell<Option<Room>>> = Local(RefCell::new(None));

/// Runs last when the memory image is made, so that the image need not hold these zeros.
pub fn reserve() {
    let first_page = memory_grow::<0>(size_of::<Space>().div_ceil(PAGE_BYTES));
    let start = first_page * PAGE_BYTES;
    SPACE.set(start as *mut Space);
    UNTOUCHED.set([start, start + size_of::<Space>()]);
}

fn space() -> *mut Space {
    UNTOUCHED.set([0; 2]);
    SPACE.get()
}

/// No function has the number 0.
pub fn entry(number: u16) -> Option<&'static Entry> {
    // SAFETY: the space lasts, and started as zeros.
    unsafe {
        (*space())
            .entries
            .get(usize::from(number))
            .filter(|_| number != 0)
    }
}

/// Room for the plan in use, and for the next. They take turns.
pub fn plan_room(index: usize) -> *mut u8 {
    // SAFETY: the space lasts.
    unsafe { (&raw mut (*space()).plans[index]).cast() }
}

/// What `write` takes from the room is never given back.
pub fn with_record_room<T>(write: impl FnOnce(&mut Room) -> T) -> T {
    write(RECORD_ROOM.borrow_mut().get_or_insert_with(|| {
        // SAFETY: the space lasts, and only this room writes to that part.
        unsafe { Room::new((&raw mut (*space()).records).cast(), RECORD_BYTES) }
    }))
}

impl Entry {
    /// The function in `plan`, which must be the one in use.
    pub fn planned_in(&self, plan: Plan) -> Option<Planned> {
        // SAFETY: adopting the plan noted where the function is.
        (self.place.get() != 0)
            .then(|| unsafe { plan.function_at(8 * usize::from(self.plan_word.get())) })
    }
}
