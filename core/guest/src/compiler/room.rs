//! The memory in which records, or a plan, are written: functions from its front, and cases from its back.
//!
//! A case is larger than all the rest of a site, and most sites have none, or the same as their neighbours.
//! So a stored site holds only the numbers of its cases.

use core::hash::BuildHasher;
use core::num::NonZero;

use rustc_hash::FxBuildHasher;

use super::site::{Case, Site};

/// A case is shared only while no other has taken its slot, so that storing one takes a fixed time.
const SHARED_CASE_SLOTS: usize = 256;
/// Functions leave this much free, for the cases that their sites will meet later.
const SPARE_BYTES: usize = 8 << 10;

/// It counts from the end of the list.
#[derive(Clone, Copy)]
pub struct CaseNumber(NonZero<u16>);

pub type StoredSite = Site<CaseNumber>;

/// A list of cases that grows downwards.
#[derive(Clone, Copy)]
pub struct Cases {
    end: *mut Case,
}

impl Cases {
    /// # Safety
    /// `end` is a multiple of 8, and the cases before it last.
    pub const unsafe fn ending_at(end: *mut u8) -> Self {
        Self { end: end.cast() }
    }

    fn place_of(self, number: CaseNumber) -> *mut Case {
        self.end.wrapping_sub(number.0.get().into())
    }

    /// # Safety
    /// The site was stored with this list.
    pub unsafe fn load(self, site: StoredSite) -> Site {
        // SAFETY: the caller vouches that the list has these cases.
        site.with_cases(|_, number| Some(unsafe { *self.place_of(number) }))
    }
}

pub struct Room {
    start: *mut u8,
    bytes: usize,
    front_bytes: usize,
    case_count: u16,
    shared: [Option<CaseNumber>; SHARED_CASE_SLOTS],
}

impl Room {
    /// # Safety
    /// The `bytes` at `start` last, and nothing else writes to them. Both are multiples of 8.
    pub const unsafe fn new(start: *mut u8, bytes: usize) -> Self {
        Self {
            start,
            bytes,
            front_bytes: 0,
            case_count: 0,
            shared: [None; _],
        }
    }

    pub fn cases(&self) -> Cases {
        // SAFETY: see `new`.
        unsafe { Cases::ending_at(self.start.add(self.bytes)) }
    }

    pub fn case_count(&self) -> u16 {
        self.case_count
    }

    fn case_bytes(&self) -> usize {
        usize::from(self.case_count) * size_of::<Case>()
    }

    fn free_bytes(&self) -> usize {
        self.bytes - self.front_bytes - self.case_bytes()
    }

    /// `bytes` must be a multiple of 8.
    pub fn take(&mut self, bytes: usize) -> Option<*mut u8> {
        (bytes + SPARE_BYTES <= self.free_bytes()).then(|| {
            self.front_bytes += bytes;
            self.start.wrapping_add(self.front_bytes - bytes)
        })
    }

    #[inline(never)]
    fn number_of(&mut self, case: Case) -> Option<CaseNumber> {
        let cases = self.cases();
        let slot = FxBuildHasher.hash_one(case) as usize % SHARED_CASE_SLOTS;
        // SAFETY: a slot has only numbers whose cases have been written.
        let known = self.shared[slot].filter(|number| unsafe { *cases.place_of(*number) } == case);
        if known.is_some() || self.free_bytes() < size_of::<Case>() {
            return known;
        }
        self.case_count += 1;
        let number = CaseNumber(NonZero::new(self.case_count)?);
        // SAFETY: the place was free.
        unsafe { cases.place_of(number).write(case) };
        self.shared[slot] = Some(number);
        Some(number)
    }

    /// A case for which there is no room counts as one without quick code.
    pub fn store(&mut self, site: Site) -> StoredSite {
        site.with_cases(|_, case| self.number_of(case))
    }

    /// # Safety
    /// The site was stored in this room.
    #[inline(always)]
    pub unsafe fn update(&mut self, stored: &mut StoredSite, change: impl FnOnce(&mut Site)) {
        // SAFETY: the caller vouches for it.
        let mut site = unsafe { self.cases().load(*stored) };
        change(&mut site);
        // A site's cases keep their places.
        *stored =
            site.with_cases(|place, case| stored.case_at(place).or_else(|| self.number_of(case)));
    }

    /// Moves the cases next to the functions, and gives the length of both.
    pub fn pack(self) -> usize {
        // SAFETY: both places are within the room.
        unsafe {
            let cases = self.start.add(self.bytes - self.case_bytes());
            cases.copy_to(self.start.add(self.front_bytes), self.case_bytes());
        }
        self.front_bytes + self.case_bytes()
    }

    /// Fills an empty room with what [`Self::pack`] has left in another of the same size.
    pub fn unpack(&mut self, packed: &[u8], case_count: u16) {
        self.case_count = case_count;
        let (front, cases) = packed.split_at(packed.len() - self.case_bytes());
        self.front_bytes = front.len();
        // SAFETY: both parts have fitted in such a room.
        unsafe {
            self.start.copy_from(front.as_ptr(), front.len());
            let to = self.start.add(self.bytes - cases.len());
            to.copy_from(cases.as_ptr(), cases.len());
        }
    }
}
