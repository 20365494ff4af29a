//! The policy of a seat: its changes, and the instance that runs.

mod restarts;
mod runner;
mod seat_policy;

pub(crate) use runner::{FirstRunnerState, Installation, PolicyRun, Runner, RunnerState};
pub(crate) use seat_policy::{PassedPolicy, SavedSeatPolicy, SeatPolicy, SeatProbe};
