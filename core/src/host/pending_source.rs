//! A policy that is to play outside a live match, and whose code may still have to come from a store.

use std::sync::Arc;

use crate::building::Modules;
use crate::control::policy::{Base, BuiltPolicy, Fetch, PolicySource, VersionStore, stale};
use crate::host::context::HostContext;
use crate::host::played::Reviewer;
use crate::model::{Error, ErrorCode};
use crate::process::{Task, Work};

/// The agent or the owner who asks for a run.
pub(crate) struct PracticeAuthor {
    pub reviewer: Reviewer,
    pub versions: Arc<dyn VersionStore>,
}

pub(crate) struct PendingSource {
    stage: Stage,
    /// Their next run may start from its files.
    author: Option<Reviewer>,
}

enum Stage {
    Given(Result<PolicySource, Error>),
    /// The source has only the files that differ from a version's.
    FetchingBase(PolicySource, Task<Result<Option<Modules>, Error>>),
    Fetching(Fetch),
}

impl PendingSource {
    pub fn given(source: Result<PolicySource, Error>) -> Self {
        Self {
            stage: Stage::Given(source),
            author: None,
        }
    }

    /// One that is stale or damaged makes the request invalid.
    pub fn stored(fetch: Fetch) -> Self {
        Self {
            stage: Stage::Fetching(fetch),
            author: None,
        }
    }

    /// Finds the files that `source` leaves out.
    pub fn of_author(host: &HostContext, source: &PolicySource, author: &PracticeAuthor) -> Self {
        let stage = match source.base() {
            Some(Base::Version(base)) => {
                Stage::FetchingBase(source.clone(), author.versions.fetch_modules(base))
            }
            _ => Stage::Given(host.with_practised_files(source, &author.reviewer)),
        };
        Self {
            stage,
            author: Some(author.reviewer.clone()),
        }
    }

    /// What [`Self::finish`] would have to wait for.
    pub fn unfinished_work(&self) -> Option<Arc<dyn Work>> {
        let work = match &self.stage {
            Stage::Given(_) => return None,
            Stage::FetchingBase(_, task) => task.work(),
            Stage::Fetching(task) => task.work(),
        };
        (!work.is_ready()).then_some(work)
    }

    pub fn finish(self, host: &HostContext) -> Result<PolicySource, Error> {
        let source = match self.stage {
            Stage::Given(source) => source?,
            Stage::FetchingBase(changes, base) => changes.over(host.manifest(), base.wait()?)?,
            Stage::Fetching(fetch) => fetched_policy(fetch)?.into(),
        };
        if let Some(author) = &self.author {
            host.played().set_modules(author, source.modules());
        }
        Ok(source)
    }
}

/// A stored policy that is stale or damaged has not failed in play, so it makes the request invalid.
pub(crate) fn fetched_policy(fetch: Fetch) -> Result<BuiltPolicy, Error> {
    match fetch.wait().and_then(|built| built.ok_or_else(stale)) {
        Err(error) if error.is_policy_fault() => Err(ErrorCode::Invalid.because(error.message)),
        built => built,
    }
}
