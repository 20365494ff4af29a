//! The policy calls of a step that has begun.

use std::time::Instant;

use crate::data::Tape;
use crate::host::policy::PolicyRun;
use crate::process::{Lane, Task};

pub(crate) struct PolicyCall {
    pub place: usize,
    /// The number of the seat's policy, which may be replaced while it thinks.
    pub policy_number: u64,
    pub work: CallWork,
}

pub(crate) enum CallWork {
    Thinking(Task<PolicyRun>),
    /// The intents of a late call that has ended already.
    Decided(Tape),
}

/// It is empty at a tick that has no round.
#[derive(Default)]
pub(crate) struct Round {
    /// In the order in which the workers take them.
    calls: Vec<PolicyCall>,
    /// When the step stops waiting for them.
    deadline: Option<Instant>,
}

impl Round {
    pub fn until(deadline: Option<Instant>) -> Self {
        Self {
            calls: Vec::new(),
            deadline,
        }
    }

    pub fn add(&mut self, call: PolicyCall) {
        self.calls.push(call);
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    fn tasks(&self) -> impl DoubleEndedIterator<Item = &Task<PolicyRun>> {
        self.calls.iter().filter_map(|call| match &call.work {
            CallWork::Thinking(task) => Some(task),
            CallWork::Decided(_) => None,
        })
    }

    /// A task that runs all its calls, one after the other. `None` if it has none.
    pub fn as_one_task(&self) -> Option<Task<()>> {
        let calls: Vec<_> = self.tasks().map(Task::work).collect();
        (!calls.is_empty())
            .then(|| Task::deferred(move || calls.iter().for_each(|call| call.run())))
    }

    /// One that the step still has to wait for.
    pub fn unfinished_task(&self) -> Option<&Task<PolicyRun>> {
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            return None;
        }
        // Workers take tasks from the front, so the last is the likeliest to end last.
        self.tasks().rev().find(|task| !task.is_ready())
    }

    /// Helps with the calls, or waits for them until the deadline. Gives all of them in seat order, since
    /// policies finish in any order and a replay needs the same order on every run.
    pub fn finish(mut self) -> Vec<PolicyCall> {
        match self.deadline {
            Some(deadline) => self.wait_until(deadline),
            // Workers take tasks from the front.
            None => self.tasks().rev().for_each(Task::run_here),
        }
        self.calls.sort_unstable_by_key(|call| call.place);
        self.calls
    }

    /// A call cannot be set aside once it runs, so this thread takes one only if nobody else can.
    fn wait_until(&self, deadline: Instant) {
        for task in self.tasks() {
            if Lane::Calls.has_workers() {
                task.work().wait_until(deadline);
            } else {
                // Even after the deadline one runs, or a slow game would never have any called.
                task.run_here();
            }
            if Instant::now() >= deadline {
                return;
            }
        }
    }
}
