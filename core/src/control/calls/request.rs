//! A call with its arguments.

use super::comparison::ComparisonRequest;
use super::ladder::LadderCall;
use super::method::Method;
use super::practice::PracticeRequest;
use super::result::CallResult;
use super::review::ReviewRequest;
use super::sequence::SequenceRequest;
use super::wait::WaitRequest;
use crate::control::briefing::{SkillRequest, TopicRequest};
use crate::control::chat::AgentText;
use crate::control::intents::IntentBatch;
use crate::control::policy::PolicySource;
use crate::limits::Detail;
use crate::manifest::Manifest;
use crate::model::{ArgPath, Error};
use crate::schema::SchemaCode;

/// What an agent or an owner can ask of a role. Each names the [`CallResult`] that it gives.
#[derive(Clone)]
#[non_exhaustive]
pub enum SeatCall {
    /// The rules, the seat and the first steps: `Briefing`.
    Briefing,
    /// One page of a topic: `Topic`.
    Topic(TopicRequest),
    /// Part of a skill's file: `Skill`.
    Skill(SkillRequest),
    /// What the seat sees: `Observed`, or `Lobby` before its match runs.
    Observe(ObserveRequest),
    /// Submits intents at once: `Acks`.
    Act(IntentBatch),
    /// Plans intents for later ticks: `Sequence`.
    Sequence(SequenceRequest),
    /// Lets game time pass: `Waited`, or `Lobby` before its match runs.
    Wait(WaitRequest),
    /// Marks the agent ready for a held match to start: `Lobby`, or `Started`.
    Ready,
    /// Probes and installs a policy: `Change`.
    PolicyDeploy(PolicySource),
    /// The policy's stats: `PolicyStatus`.
    PolicyStatus,
    /// Installs one of the last ten versions again: `Change`.
    PolicyRollback(u32),
    /// Plays a policy in a game of its own: `Practice`.
    Practice(PracticeRequest),
    /// Plays a policy against another in many games: `Comparison`.
    Compare(ComparisonRequest),
    /// Shows some ticks of a practice run or of a finished match: `Review`.
    Review(ReviewRequest),
    /// Copies the role's policy into the pool: `Change`.
    Publish,
    /// Reads the ladder, or withdraws from it.
    Ladder(LadderCall),
    /// Tells the owner something: `Said`.
    Say(AgentText),
}

impl SeatCall {
    /// Its name in JSON.
    pub fn method(&self) -> Method {
        match self {
            Self::Briefing | Self::Topic(_) => Method::Briefing,
            Self::Skill(_) => Method::Skill,
            Self::Observe(_) => Method::Observe,
            Self::Act(_) => Method::Act,
            Self::Sequence(_) => Method::Sequence,
            Self::Wait(_) => Method::Wait,
            Self::Ready => Method::Ready,
            Self::PolicyDeploy(_) => Method::PolicyDeploy,
            Self::PolicyStatus => Method::PolicyStatus,
            Self::PolicyRollback(_) => Method::PolicyRollback,
            Self::Practice(_) | Self::Compare(_) => Method::Practice,
            Self::Review(_) => Method::Review,
            Self::Publish => Method::Publish,
            Self::Ladder(LadderCall::Status(_)) => Method::Ladder,
            Self::Ladder(LadderCall::Withdraw(_)) => Method::Withdraw,
            Self::Say(_) => Method::Say,
        }
    }
}

/// A call whose arguments have been read.
///
/// A caller who may not make a call is told so, whatever its arguments are. So the answer to bad
/// arguments travels to the seat too, and is given only after the seat's own checks.
pub(crate) enum CallRequest {
    Valid(SeatCall),
    BadArguments(Method, Result<CallResult, Error>),
}

impl CallRequest {
    pub fn method(&self) -> Method {
        match self {
            Self::Valid(call) => call.method(),
            Self::BadArguments(method, _) => *method,
        }
    }
}

/// What an observation is to hold.
#[derive(Clone, Debug, Default)]
pub struct ObserveRequest {
    /// Events after this tick are wanted.
    pub since: u64,
    /// Sections to show in full, besides the role's default ones.
    pub detail: Option<Detail>,
    /// It is of a throwaway game at its start, which an agent in the lobby can ask for too.
    pub sample: bool,
}

/// The role's default sections with those that `detail` adds, as positions.
pub(crate) fn resolve_detail(
    manifest: &Manifest,
    role: usize,
    detail: Option<&Detail>,
) -> Result<Vec<usize>, Error> {
    manifest
        .resolve_detail(role, detail)
        .ok_or_else(unknown_detail)
}

pub(crate) fn unknown_detail() -> Error {
    ArgPath::argument("detail").fault(
        SchemaCode::Enum,
        "\"all\", or distinct sections of the observation",
    )
}
