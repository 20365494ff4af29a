//! Where policies are kept: a role's own versions, and the pool.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::built::BuiltPolicy;
use crate::building::Modules;
use crate::limits::Runtime;
use crate::model::Error;
use crate::process::Task;
use crate::sandbox::PolicyCode;

/// For each role.
pub(crate) const KEPT_VERSIONS: usize = 10;

/// The reading of a saved policy. It gives `None` for one that was saved for a game that differs from this one.
pub(crate) type Fetch = Task<Result<Option<BuiltPolicy>, Error>>;

/// The versions of one role's policy.
pub(crate) trait VersionStore: Send + Sync {
    fn next_version(&self) -> u32;

    fn active(&self) -> Option<u32>;

    /// `None` unless the version is kept.
    fn runtime_of(&self, version: u32) -> Option<Runtime>;

    /// Whether it holds versions that are for no known role.
    fn has_roleless(&self) -> bool {
        false
    }

    fn fetch(&self, version: u32) -> Fetch;

    /// The files of a version, even a stale one. `None` unless it is kept, and came as modules.
    fn fetch_modules(&self, version: u32) -> Task<Result<Option<Modules>, Error>>;

    /// Saves the next version and makes it the active one. With `pinned`, that must be its number.
    fn keep(&self, source: BuiltPolicy, pinned: Option<u32>) -> Task<Result<u32, Error>>;

    fn activate(&self, version: u32) -> Task<Result<u32, Error>>;

    /// Uses up the next number, for a deploy that failed in a match.
    fn spend_number(&self) -> Task<Result<u32, Error>> {
        Task::ready(Ok(self.next_version()))
    }
}

/// The policies that players have published for others to play against.
pub(crate) trait PolicyPool: Send + Sync {
    /// Counts a draft of the entry, and reads its code.
    fn draft(&self, policy_id: &str) -> Result<Fetch, Error>;

    /// The task gives the new entry's id.
    fn publish(
        &self,
        publisher: &Publisher,
        role: usize,
        source: BuiltPolicy,
    ) -> Result<Task<Result<String, Error>>, Error>;
}

/// Whose quota a published policy counts against.
#[derive(Clone)]
pub(crate) enum Publisher {
    Owner(String),
    Team { match_id: Arc<str>, team: String },
}

pub(crate) fn not_kept() -> Error {
    PolicyCode::BadModule
        .because("the saved policy is missing or damaged")
        .into()
}

pub(crate) fn stale() -> Error {
    PolicyCode::BadModule
        .because("the game has changed since this policy was saved; deploy it again")
        .into()
}

/// The versions of a seat without a commander, which last as long as its occupant.
#[derive(Default)]
pub(crate) struct MemoryVersions(Mutex<KeptVersions>);

#[derive(Default)]
struct KeptVersions {
    /// Oldest first.
    kept: VecDeque<(u32, BuiltPolicy)>,
    active: Option<u32>,
}

impl MemoryVersions {
    /// `kept` has the oldest first.
    pub fn holding(kept: VecDeque<(u32, BuiltPolicy)>, active: Option<u32>) -> Self {
        Self(Mutex::new(KeptVersions { kept, active }))
    }

    fn find(&self, version: u32) -> Option<BuiltPolicy> {
        let versions = self.0.lock();
        versions
            .kept
            .iter()
            .find(|(kept, _)| *kept == version)
            .map(|(_, source)| source.clone())
    }
}

impl VersionStore for MemoryVersions {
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

    fn fetch_modules(&self, version: u32) -> Task<Result<Option<Modules>, Error>> {
        Task::ready(Ok(self
            .find(version)
            .and_then(|built| built.modules().cloned())))
    }

    /// Only the seat adds versions here, so a pinned number is still the next.
    fn keep(&self, source: BuiltPolicy, _pinned: Option<u32>) -> Task<Result<u32, Error>> {
        let version = self.next_version();
        let mut versions = self.0.lock();
        if versions.kept.len() >= KEPT_VERSIONS {
            versions.kept.pop_front();
        }
        versions.kept.push_back((version, source));
        versions.active = Some(version);
        Task::ready(Ok(version))
    }

    fn activate(&self, version: u32) -> Task<Result<u32, Error>> {
        self.0.lock().active = Some(version);
        Task::ready(Ok(version))
    }
}
