//! Keeps one installed policy running: its instance, its restarts and its stats.

mod saved;

use serde::{Deserialize, Serialize};

pub(super) use saved::SavedRunner;

use super::restarts::Restarts;
use crate::control::intents::{Ack, Refusal};
use crate::control::policy::PolicyStats;
use crate::data::{Tape, Value};
use crate::host::game::{Game, Guard, Observation, UncheckedObservation};
use crate::host::journal::{Journal, Observed};
use crate::host::replay::Moment;
use crate::model::{Error, Seat};
use crate::process::{Lane, OwnerId, Task};
use crate::sandbox::{
    Artifact, Call, Instance, LoadFailure, LoadOptions, PolicyCode, PolicyError, SnapshotError,
};

/// What is left of a policy's recent CPU time after each round.
const RECENT_CPU_DECAY: f64 = 0.9;

type Reload = Task<Result<Instance, LoadFailure>>;

/// What the seat gives to a policy that it installs.
#[derive(Clone, Copy)]
pub(crate) struct Installation {
    /// Tells it from the seat's other policies, even those of the same version.
    pub number: u64,
    pub seed: u64,
    pub owner: OwnerId,
    pub tick: u64,
}

pub(crate) struct Runner {
    number: u64,
    artifact: Artifact,
    /// `None` once dead, and while a round has it.
    instance: Option<Instance>,
    /// The load of the instance that takes a dead one's place.
    reload: Option<Reload>,
    /// A call that missed its round's deadline. It has the instance.
    late_call: Option<Task<PolicyRun>>,
    /// What a late call gave, if it was ended between rounds.
    late_intents: Option<Tape>,
    recent_cpu_ms: f64,
    restarts: Restarts,
    /// For deaths with `host_error`. They are not held against its own restarts, but a policy can provoke them.
    host_restarts: Restarts,
    owner: OwnerId,
    /// Of its latest instance. Each gets another, or opponents would see the same random choices again.
    seed: u64,
    /// The observation sections that it sees in full.
    detail: Vec<usize>,
    /// Its previous round, or its installation.
    since_tick: u64,
    stats: PolicyStats,
    /// It was drafted from the pool, so none of its text may reach anyone.
    is_private: bool,
}

/// What decides a policy's next round, apart from its instance.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct RunnerState {
    since_tick: u64,
    restarts: Restarts,
    host_restarts: Restarts,
    is_spent: bool,
    /// The first format has none.
    seed: Option<u64>,
}

/// A [`RunnerState`] as the first format of match snapshots holds it.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct FirstRunnerState {
    since_tick: u64,
    deaths_in_a_row: u32,
    is_spent: bool,
}

impl From<FirstRunnerState> for RunnerState {
    fn from(first: FirstRunnerState) -> Self {
        Self {
            since_tick: first.since_tick,
            restarts: Restarts::after(first.deaths_in_a_row),
            host_restarts: Restarts::default(),
            is_spent: first.is_spent,
            seed: None,
        }
    }
}

/// One call that has ended, with the instance that it borrowed.
pub(crate) struct PolicyRun {
    instance: Option<Instance>,
    call: Call,
    /// The restart was refused before any of the policy's code ran.
    was_refused: bool,
    /// It goes back to the game's thread, which traces its fault if it was refused.
    observation: Observation,
    /// The observation did not fit the manifest, so the policy was not called.
    is_observation_refused: bool,
}

impl PolicyRun {
    fn call(mut instance: Instance, observation: Observation) -> Self {
        let call = observation.read(|tape| instance.call(tape));
        let not_called = || Call::refused(PolicyError::host("the game's observation is faulty"));
        Self {
            is_observation_refused: call.is_none(),
            call: call.unwrap_or_else(not_called),
            instance: Some(instance),
            was_refused: false,
            observation,
        }
    }

    pub fn refused_observation(&self) -> Option<&UncheckedObservation> {
        match &self.observation {
            Observation::Unchecked(unchecked) if self.is_observation_refused => Some(unchecked),
            _ => None,
        }
    }

    fn restart_and_call(reload: Reload, observation: Observation) -> Self {
        match reload.wait() {
            Ok(instance) => Self::call(instance, observation),
            Err(failure) => Self {
                was_refused: matches!(failure, LoadFailure::Refused(_)),
                call: Call::refused(failure.into_error()),
                instance: None,
                observation,
                is_observation_refused: false,
            },
        }
    }
}

impl Runner {
    pub fn new(
        installation: Installation,
        version: u32,
        instance: Instance,
        detail: Vec<usize>,
        is_private: bool,
    ) -> Self {
        let Installation {
            number,
            seed,
            owner,
            tick,
        } = installation;
        Self {
            number,
            stats: PolicyStats::new(version, instance.runtime()),
            artifact: instance.artifact().clone(),
            instance: Some(instance),
            reload: None,
            late_call: None,
            late_intents: None,
            recent_cpu_ms: 0.0,
            restarts: Restarts::default(),
            host_restarts: Restarts::default(),
            owner,
            seed,
            detail,
            since_tick: tick,
            is_private,
        }
    }

    /// See [`Installation::number`].
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn owner(&self) -> OwnerId {
        self.owner
    }

    pub fn stats(&self) -> &PolicyStats {
        &self.stats
    }

    pub fn is_spent(&self) -> bool {
        self.stats.spent
    }

    /// Whether the host had to stop it too often.
    pub fn is_spent_by_host(&self) -> bool {
        self.is_spent() && self.host_restarts.are_used_up()
    }

    /// Asks for another instance if this one is dead. On the clock that loads beside the match, and
    /// otherwise in the next call. It must not be called while a round has the instance.
    pub fn reload_if_dead<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        seat: Seat,
        is_on_clock: bool,
    ) -> Result<(), Error> {
        if self.instance.is_some() || self.reload.is_some() || self.is_spent() {
            return Ok(());
        }
        let match_data = Some(guard.match_data(seat)?);
        self.seed = self.seed.wrapping_add(1);
        let options = LoadOptions {
            seed: self.seed,
            match_data,
        };
        let (artifact, owner) = (self.artifact.clone(), self.owner);
        let reload = Task::deferred(move || artifact.restart(owner, &options));
        if is_on_clock {
            reload.offer(Lane::Loads, self.owner);
        }
        self.reload = Some(reload);
        Ok(())
    }

    /// Takes the observation, and gives the call for any thread to run, or else the one that is late. It is `None`
    /// while a restart is loading beside a match on the clock. An error is the guard's, which has traced it.
    pub fn prepare_call<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        seat: Seat,
        is_on_clock: bool,
        at: Moment,
        journal: &mut Journal,
    ) -> Result<Option<Task<PolicyRun>>, Error> {
        self.recent_cpu_ms *= RECENT_CPU_DECAY;
        if let Some(call) = self.late_call.take() {
            return Ok(Some(call));
        }
        self.reload_if_dead(guard, seat, is_on_clock)?;
        if is_on_clock
            && self
                .reload
                .as_ref()
                .is_some_and(|reload| !reload.is_ready())
        {
            return Ok(None);
        }
        let since_tick = std::mem::replace(&mut self.since_tick, guard.tick());
        let observation = guard.observe_for_policy(seat, since_tick, &self.detail)?;
        journal.note_observation(&Observed {
            at,
            since_tick,
            detail: &self.detail,
        });
        if let Some(instance) = self.instance.take() {
            return Ok(Some(Task::deferred(move || {
                PolicyRun::call(instance, observation)
            })));
        }
        let restart =
            |reload| Task::deferred(move || PolicyRun::restart_and_call(reload, observation));
        Ok(self.reload.take().map(restart))
    }

    /// Takes the instance back and records the call.
    pub fn settle(&mut self, run: PolicyRun, journal: &mut Journal) -> Call {
        let PolicyRun {
            instance,
            mut call,
            was_refused,
            ..
        } = run;
        let has_loaded = instance.is_some();
        self.recent_cpu_ms += call.cpu_ms;
        // One that was stopped since its call is kept, so that its next call reports the death.
        self.instance = instance
            .filter(|instance| !instance.is_dead() || instance.has_death_to_report(&call.result));
        // The tick moves on only when the next call is prepared.
        let tick = self.since_tick;
        for error in call
            .result
            .as_mut()
            .err()
            .into_iter()
            .chain(&mut call.rejection)
        {
            error.tick = Some(tick);
            if self.is_private {
                error.redact();
            }
        }
        if self.is_private {
            call.logs.clear();
        }
        // What the host did wrong is for the game's developer.
        if !matches!(&call.result, Err(error) if error.code == PolicyCode::HostError) {
            journal.note_call(tick, &call);
        }
        self.artifact.note_call(tick, call.cpu_ms);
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
                self.stats.spent = !has_loaded || self.restarts.are_used_up();
            }
        }
        call
    }

    /// Keeps a call that has missed its round, for the next.
    pub fn keep_late_call(&mut self, call: Task<PolicyRun>) {
        self.late_call = Some(call);
        *self.stats.missed_rounds.get_or_insert(0) += 1;
    }

    pub fn take_late_call(&mut self) -> Option<Task<PolicyRun>> {
        self.late_call.take()
    }

    pub fn keep_late_intents(&mut self, intents: Tape) {
        self.late_intents = Some(intents);
    }

    pub fn take_late_intents(&mut self) -> Option<Tape> {
        self.late_intents.take()
    }

    pub fn is_late(&self) -> bool {
        self.late_call.is_some() || self.late_intents.is_some()
    }

    /// A measure of how much of the workers' time it has had in the last rounds.
    pub fn recent_cpu_ms(&self) -> f64 {
        self.recent_cpu_ms
    }

    /// The replay has the intents that the game refused. A drafted policy's others may hold its text.
    pub fn note_refusal(
        &mut self,
        intent: Value<'_>,
        refusal: Refusal,
        at: Moment,
        journal: &mut Journal,
    ) {
        if !self.is_private && !matches!(refusal, Refusal::Game { .. }) {
            journal.note_refused(at, intent, &Ack::from(Err(refusal.clone())));
        }
        self.stats.record_refusal(refusal);
    }

    fn note_death_by_host(&mut self) {
        self.host_restarts.note_death();
        if self.host_restarts.are_used_up() {
            self.stats.spent = true;
            self.stats.record_error(PolicyError::host(
                "the host had to stop this policy too often; it may use too much memory",
            ));
        }
    }

    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    /// A reload that is under way is not saved. It starts again, and must then get the same seed.
    fn seed_before_reload(&self) -> u64 {
        self.seed.wrapping_sub(self.reload.is_some().into())
    }

    pub fn state(&self) -> RunnerState {
        RunnerState {
            since_tick: self.since_tick,
            restarts: self.restarts,
            host_restarts: self.host_restarts,
            is_spent: self.is_spent(),
            seed: Some(self.seed_before_reload()),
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

    /// An instance for [`Self::restore`].
    pub fn resume(&self, snapshot: &[u8]) -> Result<Instance, SnapshotError> {
        self.artifact.resume(snapshot, self.instance.as_ref())
    }

    pub fn restore(&mut self, state: RunnerState, instance: Option<Instance>) {
        if let Some(instance) = &instance {
            instance.set_owner(self.owner);
        }
        self.retire();
        self.instance = instance;
        self.since_tick = state.since_tick;
        self.restarts = state.restarts;
        self.host_restarts = state.host_restarts;
        self.stats.spent = state.is_spent;
        self.seed = state.seed.unwrap_or(self.seed);
    }

    /// After a restore, it must not ask for the events since a tick that has not come.
    pub fn go_back_to(&mut self, tick: u64) {
        self.since_tick = self.since_tick.min(tick);
    }

    /// Frees the instance, and drops all that is under way. The stats stay.
    pub fn retire(&mut self) {
        self.late_call = None;
        self.late_intents = None;
        self.instance = None;
        self.reload = None;
    }
}
