//! Encodes events as `{event, …}`.

use serde::Serialize;

use super::encode;
use crate::control::calls::{CallResult, Ticket};
use crate::control::chat::{CommanderSaid, Said};
use crate::control::events::{Channel, Consent, Event, Push, SignIn, Trace, Warning};
use crate::data::Tape;
use crate::host::Standings;
use crate::manifest::Manifest;
use crate::model::{Error, NamedSeat, RoleName, Source, TeamName};
use crate::sandbox::PolicyError;
use crate::schema::{SchemaCode, Segment};

/// What a match or a library has to tell its game.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CoreEvent"))]
pub(crate) enum EventJson<'a> {
    Reply {
        ticket: Ticket,
        result: &'a CallResult,
    },
    #[serde(rename = "reply")]
    Failure {
        ticket: Ticket,
        error: &'a Error,
    },
    Push {
        stream: Ticket,
        data: PushJson<'a>,
    },
    StreamEnded {
        stream: Ticket,
    },
    View {
        team: TeamName,
        version: u64,
    },
    Said {
        team: TeamName,
        said: &'a Said,
    },
    Status(NamedSeat),
    #[serde(rename = "said")]
    CommanderSaid {
        owner: &'a str,
        said: &'a CommanderSaid,
    },
    #[serde(rename = "status")]
    CommanderStatus {
        owner: &'a str,
        id: &'a str,
        role: Option<RoleName>,
    },
    Consent {
        consent: &'a Consent,
    },
    SignIn(&'a SignIn),
    End(Standings),
    Trace {
        trace: TraceJson<'a>,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Push"))]
pub(crate) enum PushJson<'a> {
    Observation(&'a Tape),
    Message(ObservationMessage<'a>),
}

/// A push of a stream that a message opened.
#[derive(Serialize)]
#[serde(tag = "op", rename = "obs")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ObservationMessage<'a> {
    role: &'a RoleName,
    data: &'a Tape,
}

/// Something that went wrong without stopping the match.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Trace"))]
pub(crate) struct TraceJson<'a> {
    #[serde(flatten)]
    cause: TraceCause<'a>,
    /// One line for a log.
    message: String,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
enum TraceCause<'a> {
    GuardDrop {
        channel: Channel,
        code: SchemaCode,
        path: &'a [Segment],
        /// Marks the match's first fault on this channel.
        first: bool,
    },
    CallbackFailed {
        channel: Channel,
        cause: &'a str,
        /// Marks the match's first fault on this channel.
        first: bool,
    },
    StoreFailed {
        cause: &'a str,
    },
    PolicyError {
        #[serde(flatten)]
        seat: NamedSeat,
        error: &'a PolicyError,
    },
    IntentRejected {
        #[serde(flatten)]
        seat: NamedSeat,
        source: Source,
        code: &'a str,
    },
    Warning {
        code: Warning,
    },
}

fn trace_json<'a>(manifest: &Manifest, trace: &'a Trace) -> TraceJson<'a> {
    let cause = match trace {
        Trace::GuardDrop {
            channel,
            violation,
            first,
            ..
        } => TraceCause::GuardDrop {
            channel: *channel,
            code: violation.code,
            path: &violation.path,
            first: *first,
        },
        Trace::CallbackFailed {
            channel,
            cause,
            first,
        } => TraceCause::CallbackFailed {
            channel: *channel,
            cause,
            first: *first,
        },
        Trace::StoreFailed { cause } => TraceCause::StoreFailed { cause },
        Trace::PolicyError { seat, error } => TraceCause::PolicyError {
            seat: seat.with_names(manifest),
            error,
        },
        Trace::Rejected {
            seat, source, code, ..
        } => TraceCause::IntentRejected {
            seat: seat.with_names(manifest),
            source: *source,
            code,
        },
        Trace::Warning { code, .. } => TraceCause::Warning { code: *code },
    };
    TraceJson {
        cause,
        message: trace.message(manifest),
    }
}

fn push_json(push: &Push) -> PushJson<'_> {
    match &push.message_role {
        Some(role) => PushJson::Message(ObservationMessage {
            role,
            data: &push.observation,
        }),
        None => PushJson::Observation(&push.observation),
    }
}

/// The event as `{event, …}`, with teams and roles by name.
pub fn event(manifest: &Manifest, event: &Event) -> Tape {
    encode(&match event {
        Event::Reply(ticket, Ok(result)) => EventJson::Reply {
            ticket: *ticket,
            result,
        },
        Event::Reply(ticket, Err(error)) => EventJson::Failure {
            ticket: *ticket,
            error,
        },
        Event::Push(stream, push) => EventJson::Push {
            stream: *stream,
            data: push_json(push),
        },
        Event::StreamEnded(stream) => EventJson::StreamEnded { stream: *stream },
        Event::View(team, version) => EventJson::View {
            team: TeamName::of(manifest, *team),
            version: *version,
        },
        Event::Said(seat, said) => EventJson::Said {
            team: TeamName::of(manifest, seat.team),
            said,
        },
        Event::Status(seat) => EventJson::Status(seat.with_names(manifest)),
        Event::CommanderSaid(owner, said) => EventJson::CommanderSaid { owner, said },
        Event::CommanderStatus(owner, id, role) => EventJson::CommanderStatus {
            owner,
            id,
            role: role.map(|role| RoleName::of(manifest, role)),
        },
        Event::Consent(consent) => EventJson::Consent { consent },
        Event::SignIn(sign_in) => EventJson::SignIn(sign_in),
        Event::Ended(standings) => EventJson::End(Standings::new(manifest, standings)),
        Event::Trace(trace) => EventJson::Trace {
            trace: trace_json(manifest, trace),
        },
    })
}
