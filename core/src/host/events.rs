//! What a match has to tell the game, once the call that caused it has let go of the match.

use std::fmt;

use serde::Serialize;

use super::{DeployId, Deployed, Error, Seat};
use crate::sandbox::PolicyError;
use crate::schema::Violation;

/// Bounds the queue of a game that never takes its events.
const MAX_WAITING_TRACES: usize = 1024;

/// Something for a listener.
#[derive(Debug)]
pub enum Event {
    /// Something went wrong without stopping the match.
    Trace(Trace),
    /// A deploy has ended.
    Deployed(DeployId, Result<Box<Deployed>, Error>),
    /// Every team's outcome is final.
    Ended,
}

/// A way in which data leaves the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// `observe`.
    Observation,
    /// `view`.
    View,
    /// `report`.
    Report,
    /// `matchData`.
    MatchData,
    /// The answer of `apply`.
    GameError,
    /// A built-in bot.
    Bot,
}

impl Channel {
    /// The channel as bindings spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Observation => "observation",
            Self::View => "view",
            Self::Report => "report",
            Self::MatchData => "matchData",
            Self::GameError => "game_error",
            Self::Bot => "bot",
        }
    }
}

impl Serialize for Channel {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Something that went wrong without stopping the match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant describes its members")]
pub enum Trace {
    /// What the game wrote on `channel` left its schema, and went no further. `first` marks the
    /// match's first fault on that channel.
    GuardDrop {
        channel: Channel,
        #[serde(flatten)]
        violation: Violation,
        first: bool,
    },
    /// The callback of `channel` failed, or did not write one value. `first` is as above.
    CallbackFailed { channel: Channel, cause: String, first: bool },
    /// The policy of `seat` failed a call or a restart.
    PolicyError {
        #[serde(flatten)]
        seat: Seat,
        error: PolicyError,
    },
}

impl Trace {
    /// Whether the game's developer should see this even without asking for traces.
    pub fn is_new_game_fault(&self) -> bool {
        matches!(self, Self::GuardDrop { first: true, .. } | Self::CallbackFailed { first: true, .. })
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GuardDrop { channel, violation, .. } => {
                write!(f, "the game's {} does not fit the manifest: {violation}", channel.as_str())
            }
            Self::CallbackFailed { channel, cause, .. } => {
                write!(f, "the game's {} failed: {cause}", channel.as_str())
            }
            // Quoting keeps a policy from forging lines or terminal codes in the game's log.
            Self::PolicyError { seat: Seat { team, role }, error } => {
                write!(
                    f,
                    "the policy of team {team}, role {role} failed: {} {:?}",
                    error.code.as_str(),
                    error.message
                )
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Events {
    waiting: Vec<Event>,
    faulty_channels: Vec<Channel>,
}

impl Events {
    pub fn push(&mut self, event: Event) {
        self.waiting.push(event);
    }

    pub fn trace(&mut self, trace: Trace) {
        if self.waiting.len() < MAX_WAITING_TRACES {
            self.push(Event::Trace(trace));
        }
    }

    /// Notes a fault on `channel`, and says whether it is the first.
    pub fn note_fault(&mut self, channel: Channel) -> bool {
        let first = !self.faulty_channels.contains(&channel);
        if first {
            self.faulty_channels.push(channel);
        }
        first
    }

    pub fn take(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.waiting)
    }

    pub fn take_deployed(&mut self, id: DeployId) -> Option<Result<Box<Deployed>, Error>> {
        let is_it = |event: &mut Event| matches!(event, Event::Deployed(ended, _) if *ended == id);
        match self.waiting.extract_if(.., is_it).next()? {
            Event::Deployed(_, result) => Some(result),
            _ => None,
        }
    }
}
