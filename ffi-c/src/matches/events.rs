//! An event as a struct, so that a listener can switch on its kind.

use std::ptr::null;

use p3::host::{ConsentingAgent, Event, Trace};
use p3::manifest::Manifest;

use crate::abi::boundary::p3_str;
use crate::abi::error::{P3_OK, p3_error, p3_status};
use crate::abi::value::p3_value;
use crate::game::interface::{p3_seat, p3_standing};

/// What has happened. Each kind names the members of p3_event that it sets. Later versions may add
/// kinds, so ignore those that you do not know.
pub type p3_event_kind = i32;
/// The match is over: `standings`.
pub const P3_EVENT_END: p3_event_kind = 1;
/// The status of `seat` has changed. p3_match_seat_status gives it.
pub const P3_EVENT_STATUS: p3_event_kind = 2;
/// The agent of `seat` told its owner `text`, at `tick`.
pub const P3_EVENT_SAID: p3_event_kind = 3;
/// The view of `seat.team` has the new `version`.
pub const P3_EVENT_VIEW: p3_event_kind = 4;
/// `stream` has a new `observation`.
pub const P3_EVENT_PUSH: p3_event_kind = 5;
/// `stream` will push no more.
pub const P3_EVENT_STREAM_ENDED: p3_event_kind = 6;
/// Something went wrong without stopping the match or the host: `trace`, and `text` for a log.
pub const P3_EVENT_TRACE: p3_event_kind = 7;
/// From a host: the status of the `commander` of `owner` has changed, for `seat.role` or for all roles.
pub const P3_EVENT_COMMANDER_STATUS: p3_event_kind = 8;
/// From a host: the `commander` of `owner` said `text`, as `seat.role`, at `tick`.
pub const P3_EVENT_COMMANDER_SAID: p3_event_kind = 9;
/// From a host: a player said whether their agent is `allowed` to play. If its token still holds, the
/// agent is that of `seat` in `match_id`, or the `commander` of `owner`.
pub const P3_EVENT_CONSENT: p3_event_kind = 10;
/// From a host: a player has shown an OAuth access token with the subject `text`, whose `claims` are
/// in `json`. Answer with p3_mcp_set_commander within 5 seconds.
pub const P3_EVENT_SIGN_IN: p3_event_kind = 11;

/// What a P3_EVENT_TRACE is about. Later versions may add kinds.
pub type p3_trace_kind = i32;
/// What the game wrote does not fit its manifest.
pub const P3_TRACE_GUARD_DROP: p3_trace_kind = 1;
/// A callback of the game failed.
pub const P3_TRACE_CALLBACK_FAILED: p3_trace_kind = 2;
/// The policy of `seat` failed with `error`.
pub const P3_TRACE_POLICY_ERROR: p3_trace_kind = 3;
/// An intent of `seat` did not take effect.
pub const P3_TRACE_INTENT_REJECTED: p3_trace_kind = 4;
/// The store failed.
pub const P3_TRACE_STORE_FAILED: p3_trace_kind = 5;
/// Something that the game's developer should look at.
pub const P3_TRACE_WARNING: p3_trace_kind = 6;

/// In the `seat` of an event: it concerns no single team, or no single role.
pub const P3_NO_POSITION: u32 = 0xFFFF_FFFF;

/// What a match or a host tells `on_typed_event`. It lives, with all that it points to, until the
/// listener returns. A member that its kind does not set is zero or empty, except for `seat`.
#[repr(C)]
pub struct p3_event {
    /// What has happened.
    pub kind: p3_event_kind,
    /// What a trace is about.
    pub trace: p3_trace_kind,
    /// The team and the role, each P3_NO_POSITION if the event has none.
    pub seat: p3_seat,
    /// How a policy failed.
    pub error: p3_status,
    /// The player's answer.
    pub allowed: bool,
    /// When an agent spoke; 0 in the lobby.
    pub tick: u64,
    /// The version of a view.
    pub version: u64,
    /// The id of a stream.
    pub stream: u64,
    /// What an agent said, a trace's message, or a token's subject.
    pub text: p3_str,
    /// The game's name for a commander's owner.
    pub owner: p3_str,
    /// A commander's id.
    pub commander: p3_str,
    /// A match's id.
    pub match_id: p3_str,
    /// One for each team of the match.
    pub standings: *const p3_standing,
    /// The number of `standings`.
    pub standing_count: usize,
    /// What a stream's seat sees.
    pub observation: p3_value,
    /// The whole event, as `on_event` gets it.
    pub json: p3_value,
}

impl p3_event {
    fn empty(json: p3_value) -> Self {
        Self {
            kind: 0,
            trace: 0,
            seat: p3_seat {
                team: P3_NO_POSITION,
                role: P3_NO_POSITION,
            },
            error: P3_OK,
            allowed: false,
            tick: 0,
            version: 0,
            stream: 0,
            text: p3_str::default(),
            owner: p3_str::default(),
            commander: p3_str::default(),
            match_id: p3_str::default(),
            standings: null(),
            standing_count: 0,
            observation: p3_value::default(),
            json,
        }
    }

    fn describe_trace(&mut self, trace: &Trace) {
        match trace {
            Trace::GuardDrop { .. } => self.trace = P3_TRACE_GUARD_DROP,
            Trace::CallbackFailed { .. } => self.trace = P3_TRACE_CALLBACK_FAILED,
            Trace::PolicyError { seat, error } => {
                self.trace = P3_TRACE_POLICY_ERROR;
                self.seat = (*seat).into();
                self.error = p3_error::from(error.clone()).code;
            }
            Trace::Rejected { seat, .. } => {
                self.trace = P3_TRACE_INTENT_REJECTED;
                self.seat = (*seat).into();
            }
            Trace::StoreFailed { .. } => self.trace = P3_TRACE_STORE_FAILED,
            Trace::Warning { .. } => self.trace = P3_TRACE_WARNING,
            // A kind that has no constant yet still has its `text` and `json`.
            _ => {}
        }
    }

    fn describe_agent(&mut self, agent: &ConsentingAgent) {
        match agent {
            ConsentingAgent::Seat { seat, match_id } => {
                self.seat = seat.seat().into();
                self.match_id = match_id.as_str().into();
            }
            ConsentingAgent::Commander { owner, id, .. } => {
                self.owner = owner.as_str().into();
                self.commander = id.as_str().into();
            }
        }
    }
}

/// Lends `listen` the struct for `event`, whose JSON form is `json`.
pub(crate) fn with_typed_event(
    manifest: &Manifest,
    event: &Event,
    json: p3_value,
    listen: impl FnOnce(&p3_event),
) {
    // The struct points into these, so they must live until `listen` returns.
    let standings: Vec<p3_standing>;
    let message: String;

    let mut typed = p3_event::empty(json);
    match event {
        Event::Ended(teams) => {
            standings = teams.iter().map(p3_standing::from).collect();
            typed.kind = P3_EVENT_END;
            typed.standings = standings.as_ptr();
            typed.standing_count = standings.len();
        }
        Event::Status(seat) => {
            typed.kind = P3_EVENT_STATUS;
            typed.seat = (*seat).into();
        }
        Event::Said(seat, said) => {
            typed.kind = P3_EVENT_SAID;
            typed.seat = (*seat).into();
            typed.tick = said.tick;
            typed.text = said.text.as_str().into();
        }
        Event::View(team, version) => {
            typed.kind = P3_EVENT_VIEW;
            typed.seat.team = *team as u32;
            typed.version = *version;
        }
        Event::Push(stream, push) => {
            typed.kind = P3_EVENT_PUSH;
            typed.stream = stream.0;
            typed.observation = push.observation.root().into();
        }
        Event::StreamEnded(stream) => {
            typed.kind = P3_EVENT_STREAM_ENDED;
            typed.stream = stream.0;
        }
        Event::Trace(trace) => {
            message = trace.message(manifest);
            typed.kind = P3_EVENT_TRACE;
            typed.text = message.as_str().into();
            typed.describe_trace(trace);
        }
        Event::CommanderStatus(owner, id, role) => {
            typed.kind = P3_EVENT_COMMANDER_STATUS;
            typed.owner = owner.as_str().into();
            typed.commander = id.as_str().into();
            typed.seat.role = role.map_or(P3_NO_POSITION, |role| role as u32);
        }
        Event::CommanderSaid(owner, spoken) => {
            typed.kind = P3_EVENT_COMMANDER_SAID;
            typed.owner = owner.as_str().into();
            typed.commander = spoken.commander.as_str().into();
            typed.seat.role = spoken.said.role.position() as u32;
            typed.tick = spoken.said.tick;
            typed.text = spoken.said.text.as_str().into();
        }
        Event::Consent(consent) => {
            typed.kind = P3_EVENT_CONSENT;
            typed.allowed = consent.allowed;
            if let Some(agent) = &consent.agent {
                typed.describe_agent(agent);
            }
        }
        Event::SignIn(sign_in) => {
            typed.kind = P3_EVENT_SIGN_IN;
            typed.text = sign_in.subject.as_str().into();
        }
        // An event that has no constant yet keeps the kind 0, and still has its `json`.
        _ => {}
    }
    listen(&typed);
}
