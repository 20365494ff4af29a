//! The events that listeners get.

use serde::Serialize;

use super::trace::Trace;
use crate::control::calls::{CallResult, Ticket};
use crate::control::chat::{CommanderSaid, Said};
use crate::data::Tape;
use crate::model::{Error, NamedSeat, RoleName, Seat, Standing};

/// Something for a listener.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A call that was answered with this ticket has ended.
    Reply(Ticket, Result<CallResult, Error>),
    /// The stream with this id has something for its reader.
    Push(Ticket, Push),
    /// The stream with this id will push no more.
    StreamEnded(Ticket),
    /// The view of this team has this new version.
    View(usize, u64),
    /// The agent of this seat told its owner something.
    Said(Seat, Said),
    /// The status of this seat has changed.
    Status(Seat),
    /// A commander of this owner said something.
    CommanderSaid(String, CommanderSaid),
    /// The status of a commander has changed: its owner, its id, and the role if only that is concerned.
    CommanderStatus(String, String, Option<usize>),
    /// A player was asked whether their agent may play.
    Consent(Consent),
    /// A player has shown an access token, and the endpoint waits to be told their commander.
    SignIn(SignIn),
    /// Every team's outcome is final.
    Ended(Vec<Standing>),
    /// Something went wrong without stopping the match.
    Trace(Trace),
}

impl Event {
    /// The trace, if that is what it is.
    pub fn into_trace(self) -> Option<Trace> {
        match self {
            Self::Trace(trace) => Some(trace),
            _ => None,
        }
    }
}

/// One observation of a stream.
#[derive(Debug)]
pub struct Push {
    /// A value of `manifest.observation`.
    pub observation: Tape,
    /// For a stream that a message opened: its role. JSON then has the push as a message too.
    pub message_role: Option<RoleName>,
}

/// A player's answer to whether their agent may play.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Consent {
    /// The answer.
    pub allowed: bool,
    /// `None` if its token has ended since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<ConsentingAgent>,
}

/// A player who has signed in with the game's identity provider.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SignIn {
    /// The `oauth.resource` of the endpoint that asks.
    pub resource: String,
    /// Its `oauth.issuer`.
    pub issuer: String,
    /// The access token's `sub`.
    pub subject: String,
    /// All of its claims, which have been verified.
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub claims: Tape,
}

/// The agent that a player was asked about.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ConsentingAgent {
    /// It holds a seat's token.
    Seat {
        /// The seat.
        #[serde(flatten)]
        seat: NamedSeat,
        /// The match's id.
        #[serde(rename = "match")]
        match_id: String,
    },
    /// It holds a commander's token.
    Commander {
        /// The commander's owner.
        owner: String,
        /// The commander's id.
        id: String,
        /// The roles that it commands.
        roles: Vec<RoleName>,
    },
}
