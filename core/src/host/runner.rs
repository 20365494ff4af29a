//! Keeps one installed policy running: its instance, its restarts and its stats.

use serde::{Deserialize, Serialize};

use super::restarts::Restarts;
use super::{PolicyStats, Ticket};
use crate::data::Tape;
use crate::process::{Lane, OwnerId, Task};
use crate::sandbox::{Artifact, Call, Instance, LoadOptions, PolicyCode, PolicyError, SnapshotError};

type Reload = Task<Result<Instance, PolicyError>>;

pub(super) struct Runner {
    /// Tells this installation from another of the same version.
    pub id: Ticket,
    artifact: Artifact,
    /// `None` once dead, and while a round has it.
    instance: Option<Instance>,
    /// The load of the instance that takes a dead one's place.
    reload: Option<Reload>,
    restarts: Restarts,
    /// Of its latest instance. Each gets another, or opponents would see the same random choices again.
    seed: u64,
    /// The observation sections that it sees in full.
    pub detail: Vec<usize>,
    /// Its previous round, or its installation.
    pub since_tick: u64,
    pub stats: PolicyStats,
    /// It was drafted from the pool, so none of its text may reach anyone.
    pub is_private: bool,
    /// Somebody deployed it, and no round has begun since.
    pub is_newly_deployed: bool,
}

/// What decides a policy's next round, apart from its instance.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Standing {
    since_tick: u64,
    restarts: Restarts,
    is_spent: bool,
    /// The first format has none.
    seed: Option<u64>,
}

/// A [`Standing`] as the first format of match snapshots holds it.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct FirstStanding {
    since_tick: u64,
    deaths_in_a_row: u32,
    is_spent: bool,
}

impl From<FirstStanding> for Standing {
    fn from(FirstStanding { since_tick, deaths_in_a_row, is_spent }: FirstStanding) -> Self {
        Self { since_tick, restarts: Restarts::after(deaths_in_a_row), is_spent, seed: None }
    }
}

/// One call, ready to run on any thread.
#[expect(
    clippy::large_enum_variant,
    reason = "the large one is the usual one, and a box would cost every call"
)]
pub(super) enum Job {
    Call(Instance),
    Restart(Reload),
}

pub(super) struct Ran {
    instance: Option<Instance>,
    call: Call,
}

impl Ran {
    /// Whether there was an instance to call.
    pub fn has_loaded(&self) -> bool {
        self.instance.is_some()
    }
}

impl Job {
    pub fn run(self, observation: &Tape) -> Ran {
        let instance = match self {
            Self::Call(instance) => Ok(instance),
            Self::Restart(reload) => reload.wait(),
        };
        match instance {
            Ok(mut instance) => Ran { call: instance.call(observation), instance: Some(instance) },
            Err(error) => Ran { call: Call::refused(error), instance: None },
        }
    }
}

impl Runner {
    pub fn new(
        id: Ticket,
        version: u32,
        instance: Instance,
        seed: u64,
        detail: Vec<usize>,
        tick: u64,
    ) -> Self {
        Self {
            id,
            stats: PolicyStats::new(version, instance.runtime()),
            artifact: instance.artifact().clone(),
            instance: Some(instance),
            reload: None,
            restarts: Restarts::default(),
            seed,
            detail,
            since_tick: tick,
            is_private: false,
            is_newly_deployed: false,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.stats.spent
    }

    /// Whether its instance is dead, and another has yet to be asked for. Ask only outside its call.
    pub fn needs_reload(&self) -> bool {
        self.instance.is_none() && self.reload.is_none() && !self.is_spent()
    }

    /// Loads another instance: with an `owner` on the workers and from now on, and otherwise in its next call.
    pub fn reload(&mut self, match_data: Tape, owner: Option<OwnerId>) {
        self.seed = self.seed.wrapping_add(1);
        let (artifact, options) =
            (self.artifact.clone(), LoadOptions { seed: self.seed, match_data: Some(match_data) });
        let reload = Task::deferred(move || artifact.load(&options));
        if let Some(owner) = owner {
            reload.offer(Lane::Loads, owner);
        }
        self.reload = Some(reload);
    }

    /// Whether its next call would have to wait for a load.
    pub fn is_reloading(&self) -> bool {
        self.reload.as_ref().is_some_and(|reload| !reload.is_ready())
    }

    /// The next call, unless it [needs a reload](Self::needs_reload).
    pub fn job(&mut self) -> Option<Job> {
        self.instance.take().map(Job::Call).or_else(|| self.reload.take().map(Job::Restart))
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
            Ok(_) => self.restarts.note_success(),
            Err(error) if error.code == PolicyCode::HostError || self.instance.is_some() => {}
            Err(_) => {
                self.restarts.note_death();
                self.stats.spent = !reloaded || self.restarts.are_used_up();
            }
        }
        call
    }

    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    pub fn standing(&self) -> Standing {
        Standing {
            since_tick: self.since_tick,
            restarts: self.restarts,
            is_spent: self.is_spent(),
            seed: Some(self.seed),
        }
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
        (self.instance, self.reload) = (instance, None);
        (self.since_tick, self.restarts) = (standing.since_tick, standing.restarts);
        self.stats.spent = standing.is_spent;
        self.seed = standing.seed.unwrap_or(self.seed);
    }

    /// Frees the instance of a team that is out. The stats stay.
    pub fn retire(&mut self) {
        (self.instance, self.reload) = (None, None);
    }
}
