//! How a match's steps are going: the one under way, those that failed, and their pace.

mod pacing;
mod round;
mod steps;

pub(crate) use round::{CallWork, PolicyCall, Round};
pub(crate) use steps::{SavedSteps, Steps};
