//! One loaded policy, and its calls.

mod eviction;
mod explain;
mod load;
mod match_data;
mod running;
mod sampling;

pub(super) use eviction::{EvictableState, InstanceState};
pub(crate) use load::LoadFailure;
pub use load::LoadOptions;
pub(crate) use match_data::fits_as_match_data;
pub(super) use running::Blank;

use eviction::make_room;
use running::Thought;

use super::guest::{Failure, isolated};
use super::{Artifact, Decision, PolicyError};
use crate::data::{DataError, Tape};
use crate::limits::{Detail, Runtime};
use crate::process::OwnerId;

/// What one call gave and cost.
#[derive(Debug)]
pub struct Call {
    /// The intents, or why there are none.
    pub result: Result<Decision, PolicyError>,
    /// The lines that the policy logged. The last is the message of `rejection`, if there is one.
    pub logs: Vec<String>,
    /// The first promise that was rejected with nothing to handle it. The call has succeeded all the same.
    pub rejection: Option<PolicyError>,
    /// Wall time in the sandbox.
    pub ms: f64,
    /// The CPU time that it used, which is what counts without fuel.
    pub cpu_ms: f64,
    /// The fuel that it used, if the limits have fuel. After a trap it can be too low, since wasmtime
    /// stores its count only at calls.
    pub fuel: Option<u64>,
}

impl Call {
    /// A call that failed before it reached the policy.
    pub fn refused(error: PolicyError) -> Self {
        Self {
            result: Err(error),
            logs: Vec::new(),
            rejection: None,
            ms: 0.0,
            cpu_ms: 0.0,
            fuel: None,
        }
    }
}

/// A loaded policy. Its state lasts from call to call, and dropping it frees everything.
pub struct Instance {
    pub(super) artifact: Artifact,
    /// `artifact` itself, or its variant with the JS engine and the limits that a save has brought.
    pub(super) runs_as: Artifact,
    pub(super) detail: Option<Detail>,
    pub(super) state: EvictableState,
}

impl Instance {
    /// Runs `think` on this thread, within the budget.
    pub fn call(&mut self, observation: &Tape) -> Call {
        let owner = || self.state.owner();
        let call = self
            .state
            .with_state(|state| call(state, &self.runs_as, observation, owner));
        make_room();
        call
    }

    /// As [`Self::call`], for an observation that may not have been readable.
    #[doc(hidden)]
    pub fn call_with(&mut self, observation: Result<&Tape, &DataError>) -> Call {
        match observation {
            Ok(observation) => self.call(observation),
            Err(fault) => Call::refused(
                self.state
                    .death()
                    .unwrap_or_else(|| PolicyError::unreadable("the observation", fault)),
            ),
        }
    }

    /// The artifact's format.
    pub fn runtime(&self) -> Runtime {
        self.artifact.runtime()
    }

    /// What this instance was loaded from.
    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    /// The observation sections that the artifact asks for.
    pub fn detail(&self) -> Option<&Detail> {
        self.detail.as_ref()
    }

    /// Whether every further call fails with the error that killed it.
    pub fn is_dead(&self) -> bool {
        self.state.death().is_some()
    }

    /// Whether it has died of something else than `result`, such as being stopped to make room after that call.
    pub(crate) fn has_death_to_report(&self, result: &Result<Decision, PolicyError>) -> bool {
        self.state
            .death()
            .is_some_and(|death| result.as_ref().err() != Some(&death))
    }

    /// Says whose it is, for when the default cap is nearly full and for turns at compiling.
    pub(crate) fn set_owner(&self, owner: OwnerId) {
        self.state.set_owner(owner);
    }
}

fn call(
    state: &mut InstanceState,
    artifact: &Artifact,
    observation: &Tape,
    owner: impl FnOnce() -> OwnerId + Send,
) -> Call {
    let running = match state {
        InstanceState::Running(running) => running,
        InstanceState::Dead(cause) => return Call::refused(cause.clone()),
    };
    let Thought {
        result,
        rejection,
        spent,
    } = isolated(|| running.think(artifact, observation, owner))
        .unwrap_or_else(|error| Thought::not_begun(Failure::Fatal(error)));
    let logs = std::mem::take(&mut running.store.data_mut().logs);
    if let Err(Failure::Fatal(error)) = &result {
        *state = InstanceState::Dead(error.clone());
    }
    Call {
        result: result.map_err(Failure::into_error),
        logs: for_author(logs, rejection.as_ref(), artifact),
        rejection,
        ms: spent.wall.as_nanos() as f64 / 1e6,
        cpu_ms: spent.cpu.as_nanos() as f64 / 1e6,
        fuel: spent.fuel,
    }
}

/// The lines with the author's own places in them, and one more for `rejection`.
fn for_author(
    mut logs: Vec<String>,
    rejection: Option<&PolicyError>,
    artifact: &Artifact,
) -> Vec<String> {
    let limits = artifact.limits();
    if let Some(map) = artifact.source_map() {
        logs.iter_mut().for_each(|line| map.translate(line));
    }
    if let Some(rejection) = rejection
        && let Some(other_lines) = limits.max_log_lines.checked_sub(1)
    {
        logs.truncate(other_lines as usize);
        logs.push(rejection.message.clone());
    }
    for line in &mut logs {
        line.truncate(line.floor_char_boundary(limits.max_log_line_bytes as usize));
    }
    logs
}
