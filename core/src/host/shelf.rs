//! Where the versions of a seat's policy are kept.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::{Error, PolicySource};
use crate::limits::Runtime;
use crate::process::Task;
use crate::sandbox::PolicyCode;

/// For each role.
pub(crate) const KEPT_VERSIONS: usize = 10;

/// A saved policy; `None` if it was saved for a game that differs from this one.
pub(crate) type Fetch = Task<Result<Option<PolicySource>, Error>>;

pub(crate) trait Shelf: Send + Sync {
    fn next_version(&self) -> u32;

    fn active(&self) -> Option<u32>;

    /// `None` unless the version is kept.
    fn runtime_of(&self, version: u32) -> Option<Runtime>;

    /// Whether it holds versions that are for no known role.
    fn has_roleless(&self) -> bool {
        false
    }

    fn fetch(&self, version: u32) -> Fetch;

    /// Saves the next version and makes it the active one. With `pinned`, that must be its number.
    fn keep(&self, source: PolicySource, pinned: Option<u32>) -> Task<Result<u32, Error>>;

    fn activate(&self, version: u32) -> Task<Result<u32, Error>>;

    /// For a deploy that failed in a match.
    fn spend_number(&self) -> Task<Result<u32, Error>> {
        Task::ready(Ok(self.next_version()))
    }
}

pub(crate) fn not_kept() -> Error {
    PolicyCode::BadModule
        .because("the saved policy is missing or damaged")
        .into()
}

/// The shelf of a seat without a commander, which lasts as long as its occupant.
#[derive(Default)]
pub(crate) struct SeatShelf(Mutex<Versions>);

#[derive(Default)]
struct Versions {
    /// Oldest first.
    kept: VecDeque<(u32, PolicySource)>,
    active: Option<u32>,
}

impl SeatShelf {
    fn find(&self, version: u32) -> Option<PolicySource> {
        self.0
            .lock()
            .kept
            .iter()
            .find(|(kept, _)| *kept == version)
            .map(|(_, source)| source.clone())
    }
}

impl Shelf for SeatShelf {
    fn next_version(&self) -> u32 {
        self.0.lock().kept.back().map_or(1, |(last, _)| last + 1)
    }

    fn active(&self) -> Option<u32> {
        self.0.lock().active
    }

    fn runtime_of(&self, version: u32) -> Option<Runtime> {
        self.find(version).map(|source| source.runtime())
    }

    fn fetch(&self, version: u32) -> Fetch {
        Task::ready(self.find(version).map(Some).ok_or_else(not_kept))
    }

    /// Nothing else adds to this shelf, so a pinned number is still the next.
    fn keep(&self, source: PolicySource, _pinned: Option<u32>) -> Task<Result<u32, Error>> {
        let version = self.next_version();
        let mut versions = self.0.lock();
        versions.kept.push_back((version, source));
        let surplus = versions.kept.len().saturating_sub(KEPT_VERSIONS);
        versions.kept.drain(..surplus);
        versions.active = Some(version);
        Task::ready(Ok(version))
    }

    fn activate(&self, version: u32) -> Task<Result<u32, Error>> {
        self.0.lock().active = Some(version);
        Task::ready(Ok(version))
    }
}
