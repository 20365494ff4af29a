//! A plan: the functions to compile, each with its bytecode and its sites, and then the cases of those.
//!
//! Only this engine writes and reads one, so its parts are plain copies of the types here. Whoever makes a
//! [`Planned`] or a [`Plan`] vouches that its bytes were written so, at an address that is a multiple of 8.

use core::slice;

use super::room::{Cases, Room, StoredSite};
use super::site::Site;
use crate::internals::FunctionShape;

pub const MAX_VARIABLES: usize = 256;

/// How a plan is translated. All but the first are for tests.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Style {
    Usual,
    /// No guard leaves the compiled code.
    Cautious,
    /// Some guards fail for no reason.
    Failing,
    /// As `Cautious`, and as if nothing had been recorded.
    Blind,
}

#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct PlanHeader {
    /// The host reads this, so it comes first.
    pub generation: u32,
    pub style: Style,
    pub function_count: u32,
    pub case_count: u16,
    /// With this header.
    pub bytes: u32,
}

/// A function's sites follow it, and then its bytecode.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct FunctionHeader {
    pub shape: FunctionShape,
    pub number: u16,
    pub site_count: u16,
    pub code_bytes: u16,
    /// A direct call passes only the arguments that a function names, and some functions read all.
    pub is_called_directly: bool,
    /// One bit for each variable that an inner function uses.
    pub captured: [u64; MAX_VARIABLES / 64],
}

impl FunctionHeader {
    pub fn is_captured(&self, variable: usize) -> bool {
        self.captured[variable / 64] >> (variable % 64) & 1 != 0
    }

    /// With its sites and its bytecode.
    pub fn bytes(&self) -> usize {
        let sites = usize::from(self.site_count) * size_of::<StoredSite>();
        (size_of::<Self>() + sites + usize::from(self.code_bytes)).next_multiple_of(8)
    }
}

/// A function in a plan, or in an instance's own record.
#[derive(Clone, Copy)]
pub struct Planned {
    header: *mut FunctionHeader,
    cases: Cases,
}

impl Planned {
    /// # Safety
    /// See the module's header. Its sites were stored with `cases`.
    pub unsafe fn at(start: *mut u8, cases: Cases) -> Self {
        Self {
            header: start.cast(),
            cases,
        }
    }

    /// # Safety
    /// `room` has given `header.bytes()` bytes at `start`.
    pub unsafe fn write(
        room: &mut Room,
        start: *mut u8,
        header: FunctionHeader,
        code: &[u8],
        sites: impl Iterator<Item = Site>,
    ) -> Self {
        // SAFETY: the caller vouches for the room. Zeroing it makes equal functions equal in their padding.
        unsafe {
            let planned = Self::at(start, room.cases());
            start.write_bytes(0, header.bytes());
            planned.header.write(header);
            for (index, site) in sites.enumerate() {
                planned.first_site().add(index).write(room.store(site));
            }
            planned.code_start().copy_from(code.as_ptr(), code.len());
            planned
        }
    }

    pub fn header(&self) -> &'static FunctionHeader {
        // SAFETY: see the module's header.
        unsafe { &*self.header }
    }

    fn first_site(&self) -> *mut StoredSite {
        self.header.wrapping_add(1).cast()
    }

    pub fn code_start(&self) -> *mut u8 {
        self.first_site()
            .wrapping_add(self.header().site_count.into())
            .cast()
    }

    pub fn code(&self) -> &'static [u8] {
        // SAFETY: see the module's header.
        unsafe { slice::from_raw_parts(self.code_start(), self.header().code_bytes.into()) }
    }

    pub fn stored_sites(&self) -> &[StoredSite] {
        // SAFETY: see the module's header.
        unsafe { slice::from_raw_parts(self.first_site(), self.header().site_count.into()) }
    }

    pub fn site(&self, index: usize) -> Site {
        // SAFETY: see `at`.
        unsafe { self.cases.load(self.stored_sites()[index]) }
    }

    pub fn sites(&self) -> impl Iterator<Item = Site> {
        (0..self.stored_sites().len()).map(|index| self.site(index))
    }

    /// # Safety
    /// The function is in `room`.
    pub unsafe fn update_site(
        &mut self,
        room: &mut Room,
        index: usize,
        change: impl FnOnce(&mut Site),
    ) {
        // SAFETY: see the module's header. The caller vouches for the room.
        unsafe {
            let count = self.header().site_count.into();
            let sites = slice::from_raw_parts_mut(self.first_site(), count);
            room.update(&mut sites[index], change);
        }
    }

    /// The place among its sites of the one at `offset`.
    pub fn site_index(&self, offset: usize) -> Option<usize> {
        self.stored_sites()
            .binary_search_by_key(&offset, StoredSite::offset)
            .ok()
    }
}

#[derive(Clone, Copy)]
pub struct Plan(*mut PlanHeader);

impl Plan {
    /// # Safety
    /// See the module's header.
    pub unsafe fn at(start: *mut u8) -> Self {
        Self(start.cast())
    }

    pub fn header(self) -> PlanHeader {
        // SAFETY: see the module's header.
        unsafe { *self.0 }
    }

    pub fn cases(self) -> Cases {
        // SAFETY: see the module's header.
        unsafe { Cases::ending_at(self.0.byte_add(self.header().bytes as usize).cast()) }
    }

    /// Each function, with its offset from the start of the plan.
    pub fn functions_by_offset(self) -> impl Iterator<Item = (usize, Planned)> {
        let mut next = size_of::<PlanHeader>();
        (0..self.header().function_count).map(move |_| {
            // SAFETY: the functions follow each other.
            let (offset, function) = (next, unsafe { self.function_at(next) });
            next += function.header().bytes();
            (offset, function)
        })
    }

    pub fn functions(self) -> impl Iterator<Item = Planned> {
        self.functions_by_offset().map(|(_, function)| function)
    }

    /// # Safety
    /// One of the plan's functions starts at `offset`.
    pub unsafe fn function_at(self, offset: usize) -> Planned {
        // SAFETY: the caller vouches for it.
        unsafe { Planned::at(self.0.byte_add(offset).cast(), self.cases()) }
    }

    pub fn bytes(self) -> &'static [u8] {
        // SAFETY: see the module's header.
        unsafe { slice::from_raw_parts(self.0.cast(), self.header().bytes as usize) }
    }
}
