//! Keeps one installed policy running: its instance, its restarts and its stats.

use serde::{Deserialize, Serialize};

use super::restarts::Restarts;
use super::{PolicyStats, Ticket};
use crate::data::Tape;
use crate::process::{Lane, OwnerId, Task};
use crate::sandbox::{
    Artifact, Call, Instance, LoadFailure, LoadOptions, PolicyCode, PolicyError, SnapshotError,
};

type Reload = Task<Result<Instance, LoadFailure>>;

pub(super) struct Runner {
    /// Tells this installation from another of the same version.
    pub id: Ticket,
    artifact: Artifact,
    /// `None` once dead, and while a round has it.
    instance: Option<Instance>,
    /// The load of the instance that takes a dead one's place.
    reload: Option<Reload>,
    restarts: Restarts,
    /// For deaths with `host_error`. They are not held against its own restarts, but a policy can provoke them.
    host_restarts: Restarts,
    owner: OwnerId,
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
    host_restarts: Restarts,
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
    fn from(
        FirstStanding {
            since_tick,
            deaths_in_a_row,
            is_spent,
        }: FirstStanding,
    ) -> Self {
        Self {
            since_tick,
            restarts: Restarts::after(deaths_in_a_row),
            host_restarts: Restarts::default(),
            is_spent,
            seed: None,
        }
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
    /// The restart was refused before any of the policy's code ran.
    was_refused: bool,
}

impl Ran {
    pub fn was_refused(&self) -> bool {
        self.was_refused
    }
}

impl Job {
    pub fn run(self, observation: &Tape) -> Ran {
        let instance = match self {
            Self::Call(instance) => Ok(instance),
            Self::Restart(reload) => reload.wait(),
        };
        match instance {
            Ok(mut instance) => Ran {
                call: instance.call(observation),
                instance: Some(instance),
                was_refused: false,
            },
            Err(failure) => Ran {
                was_refused: matches!(failure, LoadFailure::Refused(_)),
                call: Call::refused(failure.into_error()),
                instance: None,
            },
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
        owner: OwnerId,
    ) -> Self {
        instance.set_owner(owner);
        Self {
            id,
            stats: PolicyStats::new(version, instance.runtime()),
            artifact: instance.artifact().clone(),
            instance: Some(instance),
            reload: None,
            restarts: Restarts::default(),
            host_restarts: Restarts::default(),
            owner,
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

    /// Whether it is spent without one call of its own, since the host stopped each of them.
    pub fn never_got_to_play(&self) -> bool {
        self.is_spent() && self.stats.calls == 0
    }

    /// Whether its instance is dead, and another has yet to be asked for. Ask only outside its call.
    pub fn needs_reload(&self) -> bool {
        self.instance.is_none() && self.reload.is_none() && !self.is_spent()
    }

    /// Loads another instance: on the workers and from now on if `is_on_clock`, and otherwise in its next call.
    pub fn reload(&mut self, match_data: Tape, is_on_clock: bool) {
        self.seed = self.seed.wrapping_add(1);
        let (artifact, options) = (
            self.artifact.clone(),
            LoadOptions {
                seed: self.seed,
                match_data: Some(match_data),
            },
        );
        let reload = Task::deferred(move || artifact.try_load(&options));
        if is_on_clock {
            reload.offer(Lane::Loads, self.owner);
        }
        self.reload = Some(reload);
    }

    /// Whether its next call would have to wait for a load.
    pub fn is_reloading(&self) -> bool {
        self.reload
            .as_ref()
            .is_some_and(|reload| !reload.is_ready())
    }

    /// The next call, unless it [needs a reload](Self::needs_reload).
    pub fn job(&mut self) -> Option<Job> {
        self.instance
            .take()
            .map(Job::Call)
            .or_else(|| self.reload.take().map(Job::Restart))
    }

    /// Takes the instance back and records the call.
    pub fn settle(
        &mut self,
        Ran {
            instance,
            mut call,
            was_refused,
        }: Ran,
    ) -> Call {
        let reloaded = instance.is_some();
        // One that was stopped after a good call is kept, so that its next call reports the death.
        self.keep(instance.filter(|instance| call.result.is_ok() || !instance.is_dead()));
        if self.is_private {
            call.logs.clear();
            call.result
                .as_mut()
                .err()
                .into_iter()
                .for_each(|error| error.message.clear());
        }
        self.stats
            .record_call(&mut call, self.artifact.limits().max_log_lines as usize);
        match &call.result {
            Ok(_) => {
                self.restarts.note_success();
                self.host_restarts.note_success();
            }
            Err(_) if self.instance.is_some() => {}
            Err(error) if error.code == PolicyCode::HostError && was_refused => {}
            Err(error) if error.code == PolicyCode::HostError => self.note_death_by_host(),
            Err(_) => {
                self.restarts.note_death();
                self.stats.spent = !reloaded || self.restarts.are_used_up();
            }
        }
        call
    }

    fn note_death_by_host(&mut self) {
        self.host_restarts.note_death();
        if self.host_restarts.are_used_up() {
            self.stats.spent = true;
            self.stats.last_error = Some(PolicyError::host(
                "the host had to stop this policy too often; it may use too much memory",
            ));
        }
    }

    fn keep(&mut self, instance: Option<Instance>) {
        if let Some(instance) = &instance {
            instance.set_owner(self.owner);
        }
        self.instance = instance;
    }

    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    pub fn standing(&self) -> Standing {
        Standing {
            since_tick: self.since_tick,
            restarts: self.restarts,
            host_restarts: self.host_restarts,
            is_spent: self.is_spent(),
            seed: Some(self.seed),
        }
    }

    /// `None` while it is dead.
    pub fn snapshot(&mut self) -> Result<Option<Vec<u8>>, SnapshotError> {
        self.instance
            .as_mut()
            .filter(|instance| !instance.is_dead())
            .map(Instance::snapshot)
            .transpose()
    }

    /// An instance for [`Self::go_back`].
    pub fn resume(&self, snapshot: &[u8]) -> Result<Instance, SnapshotError> {
        self.artifact.resume(snapshot, self.instance.as_ref())
    }

    pub fn go_back(&mut self, standing: Standing, instance: Option<Instance>) {
        self.keep(instance);
        self.reload = None;
        self.host_restarts = standing.host_restarts;
        (self.since_tick, self.restarts) = (standing.since_tick, standing.restarts);
        self.stats.spent = standing.is_spent;
        self.seed = standing.seed.unwrap_or(self.seed);
    }

    /// Frees the instance of a team that is out. The stats stay.
    pub fn retire(&mut self) {
        (self.instance, self.reload) = (None, None);
    }
}
