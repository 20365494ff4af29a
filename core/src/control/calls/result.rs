//! The results of calls, which come at once or under a ticket.

use serde::Serialize;

use super::comparison::ComparisonResult;
use super::ladder::{LadderStatus, Withdrawn};
use super::lobby_state::{LobbyState, You};
use super::practice::PracticeResult;
use super::review::Review;
use super::sequence::SequenceResult;
use super::wait::WaitResult;
use crate::control::chat::OwnerMessage;
use crate::control::intents::Ack;
use crate::control::policy::{ChangeResult, PolicyStatus};
use crate::data::Tape;
use crate::guide::{SkillPage, TopicPage};
use crate::model::{Error, ErrorCode, False, RoleName, True};

/// Names a call that is answered later, or a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Ticket(pub u64);

/// The answer to a call.
#[derive(Debug)]
pub enum Reply<T = CallResult> {
    /// The result.
    Now(T),
    /// The result will come as an `Event::Reply` with this ticket.
    Later(Ticket),
}

impl<T> Reply<T> {
    /// Converts a result that is there already.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Reply<U> {
        match self {
            Self::Now(result) => Reply::Now(convert(result)),
            Self::Later(ticket) => Reply::Later(ticket),
        }
    }
}

/// A result, or `None` when it comes later.
pub(crate) type Answer = Result<Option<CallResult>, Error>;

/// The result of a call. [`super::SeatCall`] says which call gives which.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum CallResult {
    /// The core briefing, which is a document for an agent to read.
    Briefing(Tape),
    /// One page of a topic.
    Topic(TopicPage),
    /// Part of a skill's file.
    Skill(SkillPage),
    /// What the seat sees.
    Observed(Box<Observed>),
    /// The role has no seat, or its match has not started.
    Lobby(Box<LobbyState>),
    /// The agent said that it is ready, and its match is running.
    Started(MatchStarted),
    /// One for each intent.
    Acks(Vec<Ack>),
    /// Whether the plan was taken.
    Sequence(SequenceResult),
    /// How a wait in a match ended.
    Waited(Box<WaitResult>),
    /// How a deploy, a rollback or a publication ended.
    Change(Box<ChangeResult>),
    /// `None` if the role has no policy, no approval and no failed deploy.
    PolicyStatus(Option<Box<PolicyStatus>>),
    /// How a practice run ended.
    Practice(Box<PracticeResult>),
    /// How a policy compares with another.
    Comparison(Box<ComparisonResult>),
    /// How the owner's entries stand on the ladder.
    Ladder(Box<LadderStatus>),
    /// An entry has left the pool.
    Withdrawn(Withdrawn),
    /// Some ticks of a game that has ended.
    Review(Box<Review>),
    /// The agent's text has gone to its owner.
    Said(SayResult),
    /// The stream that a message opened or closed.
    Stream(StreamOpened),
    /// The token that a message minted.
    Token(MintedToken),
    /// It has no result, or an approval was rejected.
    Nothing,
    /// The answer to a message, which wraps one of the others.
    Message(Box<MessageResult>),
    /// The answer to one of the library's commands that was given by name.
    Json(Tape),
}

impl From<ChangeResult> for CallResult {
    fn from(result: ChangeResult) -> Self {
        Self::Change(Box::new(result))
    }
}

impl From<LobbyState> for CallResult {
    fn from(state: LobbyState) -> Self {
        Self::Lobby(Box::new(state))
    }
}

impl From<WaitResult> for CallResult {
    fn from(result: WaitResult) -> Self {
        Self::Waited(Box::new(result))
    }
}

impl From<PracticeResult> for CallResult {
    fn from(result: PracticeResult) -> Self {
        Self::Practice(Box::new(result))
    }
}

impl From<ComparisonResult> for CallResult {
    fn from(result: ComparisonResult) -> Self {
        Self::Comparison(Box::new(result))
    }
}

impl From<Review> for CallResult {
    fn from(review: Review) -> Self {
        Self::Review(Box::new(review))
    }
}

impl From<Option<PolicyStatus>> for CallResult {
    fn from(status: Option<PolicyStatus>) -> Self {
        Self::PolicyStatus(status.map(Box::new))
    }
}

impl From<MessageResult> for CallResult {
    fn from(result: MessageResult) -> Self {
        Self::Message(Box::new(result))
    }
}

/// What a seat sees.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Observed {
    /// A value of `manifest.observation`.
    #[cfg_attr(test, ts(type = "ObservationOf<M>"))]
    pub observation: Tape,
    /// For an agent: what its owner has told it since it last looked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub messages: Vec<OwnerMessage>,
}

/// The answer to `ready` once the match runs.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "phase", rename = "match")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MatchStarted {
    /// The agent counts as ready.
    pub you: You,
}

/// The answer to `say`.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SayResult {
    pub(crate) ok: True,
    /// When it was said; 0 in the lobby.
    pub tick: u64,
}

/// A stream of observations.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct StreamOpened {
    /// The id that its pushes have; `None` if a message has closed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<Ticket>,
    /// What was asked for, raised to what the manifest allows; 0 once it is closed.
    pub every_ticks: u64,
}

/// A new token for a seat's agent.
#[derive(Clone, Debug, Serialize)]
pub struct MintedToken {
    /// The seat's role.
    pub role: RoleName,
    /// The token.
    pub token: String,
}

/// The answer to a message. It is safe to send back, since only the code of an error is in it.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "op", rename = "result")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MessageResult {
    /// The message's own number.
    pub seq: u64,
    /// Its result or its error.
    #[serde(flatten)]
    pub outcome: MessageOutcome,
}

impl MessageResult {
    pub(crate) fn new(seq: u64, result: Result<CallResult, Error>) -> Self {
        let outcome = match result {
            Ok(data) => MessageOutcome::Succeeded(MessageData { ok: True, data }),
            Err(error) => MessageOutcome::Failed(MessageError {
                ok: False,
                code: error.for_agent().code,
            }),
        };
        Self { seq, outcome }
    }
}

/// How a message ended.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum MessageOutcome {
    /// It was carried out.
    Succeeded(MessageData),
    /// It was refused.
    Failed(MessageError),
}

/// What a message gave.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MessageData {
    pub(crate) ok: True,
    /// The result of its call.
    pub data: CallResult,
}

/// Why a message failed.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MessageError {
    pub(crate) ok: False,
    /// The kind of failure.
    pub code: ErrorCode,
}
