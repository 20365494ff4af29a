//! The policy calls of a step that has begun.

use crate::host::policy::PolicyRun;
use crate::process::Task;

pub(crate) struct PolicyCall {
    pub place: usize,
    /// The number of the seat's policy, which may be replaced while it thinks.
    pub policy_number: u64,
    pub task: Task<PolicyRun>,
}

/// In seat order. It is empty at a tick that has no round.
#[derive(Default)]
pub(crate) struct Round(Vec<PolicyCall>);

impl Round {
    pub fn add(&mut self, call: PolicyCall) {
        self.0.push(call);
    }

    pub fn unfinished_task(&self) -> Option<&Task<PolicyRun>> {
        // Workers take tasks from the front, so the last is the likeliest to end last.
        self.0
            .iter()
            .rev()
            .map(|call| &call.task)
            .find(|task| !task.is_ready())
    }

    /// Runs on this thread the calls that no worker has taken. Gives all of them in seat order, since
    /// policies finish in any order and a replay needs the same order on every run.
    pub fn run_rest_here(self) -> Vec<PolicyCall> {
        // Workers take tasks from the front.
        for call in self.0.iter().rev() {
            call.task.run_here();
        }
        self.0
    }
}
