//! Keeps one installed policy running: its instance, its restarts and its stats.

use serde::{Deserialize, Serialize};

use super::{PolicyStats, Ticket};
use crate::data::Tape;
use crate::sandbox::{Artifact, Call, Instance, LoadOptions, PolicyCode, SnapshotError};

/// Reloads that a policy may use without a successful call in between.
const MAX_RESTARTS: u32 = 3;

pub(super) struct Runner {
    /// Tells this installation from another of the same version.
    pub id: Ticket,
    artifact: Artifact,
    /// `None` once dead, and while a round has it.
    instance: Option<Instance>,
    deaths_since_success: u32,
    /// The observation sections that it sees in full.
    pub detail: Vec<usize>,
    /// Its previous round, or its installation.
    pub since_tick: u64,
    pub stats: PolicyStats,
    /// It was drafted from the pool, so none of its text may reach anyone.
    pub is_private: bool,
}

/// What decides a policy's next round, apart from its instance.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Standing {
    since_tick: u64,
    deaths_since_success: u32,
    replaced_by_bot: bool,
}

/// One call, ready to run on any thread.
pub(super) enum Job {
    Call(Instance),
    Restart(Artifact, LoadOptions),
}

pub(super) struct Ran {
    instance: Option<Instance>,
    call: Call,
}

impl Job {
    pub fn run(self, observation: &Tape) -> Ran {
        let instance = match self {
            Self::Call(instance) => Ok(instance),
            Self::Restart(artifact, options) => artifact.load(&options),
        };
        match instance {
            Ok(mut instance) => Ran { call: instance.call(observation), instance: Some(instance) },
            Err(error) => Ran { call: Call::refused(error), instance: None },
        }
    }
}

impl Runner {
    pub fn new(id: Ticket, version: u32, instance: Instance, detail: Vec<usize>, tick: u64) -> Self {
        Self {
            id,
            stats: PolicyStats::new(version, instance.runtime()),
            artifact: instance.artifact().clone(),
            instance: Some(instance),
            deaths_since_success: 0,
            detail,
            since_tick: tick,
            is_private: false,
        }
    }

    /// The next call. `match_data` is asked for only if the instance has died.
    pub fn job(&mut self, seed: u64, match_data: impl FnOnce() -> Option<Tape>) -> Option<Job> {
        match self.instance.take() {
            Some(instance) => Some(Job::Call(instance)),
            None => Some(Job::Restart(
                self.artifact.clone(),
                LoadOptions { seed, match_data: Some(match_data()?) },
            )),
        }
    }

    /// Takes the instance back and records the call.
    pub fn settle(&mut self, Ran { instance, mut call }: Ran) -> Call {
        let reloaded = instance.is_some();
        self.instance = instance.filter(|instance| !instance.is_dead());
        if self.is_private {
            call.logs.clear();
            call.result.as_mut().err().into_iter().for_each(|error| error.message.clear());
        }
        self.stats.record_call(&mut call, self.artifact.limits().max_log_lines as usize);
        match &call.result {
            Ok(_) => self.deaths_since_success = 0,
            Err(error) if error.code == PolicyCode::HostError || self.instance.is_some() => {}
            Err(_) => {
                self.deaths_since_success = self.deaths_since_success.saturating_add(1);
                self.stats.replaced_by_bot = !reloaded || self.deaths_since_success > MAX_RESTARTS;
            }
        }
        call
    }

    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    pub fn standing(&self) -> Standing {
        let Self { since_tick, deaths_since_success, .. } = *self;
        Standing { since_tick, deaths_since_success, replaced_by_bot: self.stats.replaced_by_bot }
    }

    /// `None` while it is dead.
    pub fn snapshot(&mut self) -> Result<Option<Vec<u8>>, SnapshotError> {
        self.instance.as_mut().map(Instance::snapshot).transpose()
    }

    /// An instance for [`Self::go_back`].
    pub fn resume(&self, snapshot: &[u8]) -> Result<Instance, SnapshotError> {
        self.artifact.resume(snapshot, self.instance.as_ref())
    }

    pub fn go_back(&mut self, standing: Standing, instance: Option<Instance>) {
        self.instance = instance;
        (self.since_tick, self.deaths_since_success) = (standing.since_tick, standing.deaths_since_success);
        self.stats.replaced_by_bot = standing.replaced_by_bot;
    }

    /// Frees the instance of a team that is out. The stats stay.
    pub fn retire(&mut self) {
        self.instance = None;
    }
}
