//! What a match or a lobby has to tell the game, once the call that caused it has let go of it.

use super::args::words;
use super::{Error, Seat, Source, Standing, Ticket, Word};
use crate::data::{Emit, Map, Serde, Tape};
use crate::manifest::Manifest;
use crate::object;
use crate::sandbox::PolicyError;
use crate::schema::Violation;

/// Bounds the queue of a game that never takes its events.
const MAX_WAITING_TRACES: usize = 1024;

/// Something for a listener.
#[derive(Debug)]
pub enum Event {
    /// A call that was answered with this ticket has ended.
    Reply(Ticket, Result<Tape, Error>),
    /// The stream with this id has something for its reader.
    Push(Ticket, Tape),
    /// The stream with this id will push no more.
    StreamEnded(Ticket),
    /// The view of this team has this new version.
    View(usize, u64),
    /// The agent of this seat told its owner `{role, tick, text}`.
    Said(Seat, Tape),
    /// The status of this seat has changed.
    Status(Seat),
    /// A commander of this owner said `{commander, role, at, tick, text}`.
    CommanderSaid(String, Tape),
    /// The status of a commander has changed: its owner, its id, and the role if only that is concerned.
    CommanderStatus(String, String, Option<usize>),
    /// A player was asked whether their agent may play: `{allowed, agent}`.
    Consent(Tape),
    /// Every team's outcome is final.
    Ended(Vec<Standing>),
    /// Something went wrong without stopping the match.
    Trace(Trace),
}

words! {
    /// A way in which data leaves the game.
    pub enum Channel {
        /// `observe`.
        Observation = "observation",
        /// `view`.
        View = "view",
        /// `observerView`.
        Observer = "observer",
        /// `events`.
        Event = "event",
        /// `report`.
        Report = "report",
        /// `matchData`.
        MatchData = "matchData",
        /// The answer of `apply`.
        GameError = "game_error",
        /// A built-in bot.
        Bot = "bot",
        /// `setSeatInfo` and `createBot`, when a message changes a seat.
        Seat = "seat",
        /// `rank`.
        Rank = "rank",
        /// `debugView`.
        Debug = "debug",
        /// The metrics recorder.
        Metrics = "metrics",
        /// `clone`.
        Checkpoint = "checkpoint",
        /// The game of a practice run.
        Practice = "practice",
        /// `step`, and `tick` and `outcome` after it.
        Step = "step",
    }
}

words! {
    /// Something that the game's developer should know of, and would not otherwise notice.
    pub enum Warning {
        /// An agent's call is waiting, because the game polls neither its match nor the host.
        NotPolled = "not_polled",
        /// The game's tick is the same after a step, or lower.
        TickStuck = "tick_stuck",
        /// A policy was deployed to a seat whose controller does not run one.
        PolicyUnused = "policy_unused",
        /// A match on the clock was halted, because its steps kept failing.
        MatchHalted = "match_halted",
        /// The history has a match without its replay.
        ReplayDropped = "replay_dropped",
        /// The store has files of code or replays that no record names.
        OrphansSetAside = "orphans_set_aside",
    }
}

/// Something that went wrong without stopping the match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant describes its members")]
pub enum Trace {
    /// What the game wrote on `channel` left its schema, and went no further. `first` marks the
    /// match's first fault on that channel. `explanation` names the key, the value and the bounds.
    GuardDrop {
        channel: Channel,
        violation: Violation,
        explanation: String,
        first: bool,
    },
    /// The callback of `channel` failed, or did not write one value. `first` is as above.
    CallbackFailed {
        channel: Channel,
        cause: String,
        first: bool,
    },
    /// The policy of `seat` failed a call or a restart.
    PolicyError { seat: Seat, error: PolicyError },
    /// The library's store failed. Any call that needed it has failed too.
    StoreFailed { cause: String },
    /// An intent of `seat` did not take effect; `code` is as in a policy's stats.
    /// For one that left its schema, `explanation` says how.
    Rejected {
        seat: Seat,
        source: Source,
        code: String,
        explanation: Option<String>,
    },
    /// `text` says what happened, and what to do about it.
    Warning { code: Warning, text: String },
}

impl Trace {
    /// Whether the game's developer should see this even without asking for traces.
    pub fn is_new_game_fault(&self) -> bool {
        matches!(
            self,
            Self::GuardDrop { first: true, .. }
                | Self::CallbackFailed { first: true, .. }
                | Self::StoreFailed { .. }
                | Self::Warning { .. }
        )
    }

    /// One line for a log.
    pub fn message(&self, manifest: &Manifest) -> String {
        let name = |seat: &Seat| {
            format!(
                "{} {}",
                manifest.teams[seat.team], manifest.roles[seat.role]
            )
        };
        match self {
            Self::GuardDrop {
                channel,
                explanation,
                ..
            } => {
                format!(
                    "the game's {} does not fit the manifest: {explanation}",
                    channel.as_str()
                )
            }
            Self::CallbackFailed { channel, cause, .. } => {
                format!("the game's {} failed: {cause}", channel.as_str())
            }
            Self::StoreFailed { cause } => format!("the store failed: {cause}"),
            // Quoting keeps a policy from forging lines or terminal codes in the game's log.
            Self::PolicyError { seat, error } => {
                format!(
                    "the policy of {} failed: {} {:?}",
                    name(seat),
                    error.code.as_str(),
                    error.message
                )
            }
            Self::Rejected {
                seat,
                source,
                code,
                explanation,
            } => {
                let rejected = format!(
                    "an intent from the {} of {} was rejected: {code}",
                    source.as_str(),
                    name(seat)
                );
                match explanation {
                    Some(explanation) => format!("{rejected}: {explanation}"),
                    None => rejected,
                }
            }
            Self::Warning { text, .. } => text.clone(),
        }
    }

    fn to_tape(&self, manifest: &Manifest) -> Tape {
        let members = match self {
            Self::GuardDrop {
                channel,
                violation: Violation { code, path },
                first,
                ..
            } => object! {
                "kind" => "guard_drop", "channel" => channel, "code" => Serde(code), "path" => Serde(path), "first" => first,
            },
            Self::CallbackFailed {
                channel,
                cause,
                first,
            } => {
                object! { "kind" => "callback_failed", "channel" => channel, "cause" => cause, "first" => first }
            }
            Self::StoreFailed { cause } => object! { "kind" => "store_failed", "cause" => cause },
            Self::PolicyError { seat, error } => seat.with(
                manifest,
                object! { "kind" => "policy_error", "error" => Serde(error) },
            ),
            Self::Warning { code, .. } => object! { "kind" => "warning", "code" => code },
            Self::Rejected {
                seat, source, code, ..
            } => seat.with(
                manifest,
                object! { "kind" => "intent_rejected", "source" => source, "code" => code },
            ),
        };
        Tape::overlay(
            members.root(),
            object! { "message" => self.message(manifest) }.root(),
        )
    }
}

impl Seat {
    /// `members`, after this seat's `team` and `role` by name.
    pub(crate) fn with(self, manifest: &Manifest, members: Tape) -> Tape {
        let names =
            object! { "team" => manifest.teams[self.team], "role" => manifest.roles[self.role] };
        Tape::overlay(names.root(), members.root())
    }
}

impl Standing {
    /// `{outcomes, ranks}`, each by team name.
    pub fn describe(standings: &[Self], manifest: &Manifest) -> Tape {
        let name = |standing: &Self| &manifest.teams[standing.team];
        object! {
            "outcomes" => Map(standings.iter().map(|standing| (name(standing), standing.outcome)).collect()),
            "ranks" => Map(standings.iter().map(|standing| (name(standing), standing.rank)).collect()),
        }
    }
}

impl Event {
    /// The event as `{event, …}`, with teams and roles by name.
    pub fn to_tape(&self, manifest: &Manifest) -> Tape {
        match self {
            Self::Reply(ticket, Ok(result)) => {
                object! { "event" => "reply", "ticket" => ticket.0, "result" => result }
            }
            Self::Reply(ticket, Err(error)) => {
                object! { "event" => "reply", "ticket" => ticket.0, "error" => error }
            }
            Self::Push(stream, data) => {
                object! { "event" => "push", "stream" => stream.0, "data" => data }
            }
            Self::StreamEnded(stream) => object! { "event" => "streamEnded", "stream" => stream.0 },
            Self::View(team, version) => {
                object! { "event" => "view", "team" => manifest.teams[*team], "version" => version }
            }
            Self::Said(seat, said) => {
                object! { "event" => "said", "team" => manifest.teams[seat.team], "said" => said }
            }
            Self::Status(seat) => seat.with(manifest, object! { "event" => "status" }),
            Self::CommanderSaid(owner, said) => {
                object! { "event" => "said", "owner" => owner, "said" => said }
            }
            Self::CommanderStatus(owner, id, role) => {
                let role = role.map(|role| &manifest.roles[role]).to_tape();
                object! { "event" => "status", "owner" => owner, "id" => id, "role" => role }
            }
            Self::Consent(consent) => object! { "event" => "consent", "consent" => consent },
            Self::Ended(standings) => Tape::overlay(
                object! { "event" => "end" }.root(),
                Standing::describe(standings, manifest).root(),
            ),
            Self::Trace(trace) => {
                object! { "event" => "trace", "trace" => trace.to_tape(manifest) }
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Events {
    waiting: Vec<Event>,
    pub faulty_channels: Vec<Channel>,
    warned_of: Vec<Warning>,
}

impl Events {
    pub fn push(&mut self, event: Event) {
        self.waiting.push(event);
    }

    pub fn trace(&mut self, trace: Trace) {
        if self.waiting.len() < MAX_WAITING_TRACES || trace.is_new_game_fault() {
            self.push(Event::Trace(trace));
        }
    }

    /// Traces a warning, unless the match has had one with this code.
    pub fn warn_once(&mut self, code: Warning, text: impl FnOnce() -> String) {
        if !self.warned_of.contains(&code) {
            self.warned_of.push(code);
            self.trace(Trace::Warning { code, text: text() });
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

    pub fn take_reply(&mut self, ticket: Ticket) -> Option<Result<Tape, Error>> {
        let is_it =
            |event: &mut Event| matches!(event, Event::Reply(answered, _) if *answered == ticket);
        match self.waiting.extract_if(.., is_it).next() {
            Some(Event::Reply(_, result)) => Some(result),
            _ => None,
        }
    }

    pub fn take(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.waiting)
    }
}
