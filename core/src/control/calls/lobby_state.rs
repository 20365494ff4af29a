//! What an agent is told in place of an observation, until its match runs.

use serde::Serialize;

use crate::control::chat::OwnerMessage;
use crate::control::inbox::Wake;
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::model::{Bounded, Millis, NamedSeat, Seat, bounded, words};

const SEATED_INSTRUCTION: &str = "The match has not started. Deploy a policy if you like, call game_ready when you are, and then game_wait.";
const UNSEATED_INSTRUCTION: &str = "You have no seat yet. Write, practise and deploy a policy, and call game_wait, which ends when you get a seat.";
const SEATED_WITHOUT_POLICIES: &str =
    "The match has not started. Call game_ready when you are ready, and then game_wait.";
const UNSEATED_WITHOUT_POLICIES: &str =
    "You have no seat yet. Call game_wait, which ends when you get a seat.";
const READY_INSTRUCTION: &str =
    "You are ready. Repeat game_wait, which ends when the match starts.";
const AFTER_MATCH_INSTRUCTION: &str =
    "Your last match is over: previousMatch says how it ended. For the next: ";

words! {
    /// What a held match waits for.
    #[non_exhaustive]
    pub enum StartsWhen {
        /// The game starts it.
        Host = "host",
        /// Everyone is ready.
        Ready = "ready",
        /// A time comes.
        Countdown = "countdown",
    }
}

bounded! {
    /// Milliseconds since the Unix epoch.
    pub struct Timestamp(f64) = 0.0..=f64::MAX;
}

/// What the game tells the agents that their match waits for.
#[derive(Clone, Copy, Debug)]
pub struct LobbyStart {
    /// What it waits for.
    pub kind: StartsWhen,
    /// When it starts at the latest.
    pub at: Option<Timestamp>,
}

/// The seat that a waiting role has, or is reserved for.
pub(crate) struct LobbySeat {
    pub seat: Seat,
    /// A value of `manifest.lobby`.
    pub preview: Option<Tape>,
    pub is_ready: bool,
    pub starts_when: StartsWhen,
    pub starts_at: Option<Millis>,
}

impl LobbySeat {
    pub fn new(seat: Seat, preview: Option<Tape>, is_ready: bool, start: LobbyStart) -> Self {
        Self {
            seat,
            preview,
            is_ready,
            starts_when: start.kind,
            starts_at: start.at.map(Bounded::get),
        }
    }
}

/// How an agent itself stands.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct You {
    /// Whether it has said that it is ready.
    pub ready: bool,
}

/// When an agent can expect to play.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct StartInfo {
    /// What its match waits for. Without a seat it has no match, and JSON has `"seat"`.
    #[serde(serialize_with = "kind_or_seat")]
    #[cfg_attr(test, ts(type = "StartsWhen | 'seat'"))]
    pub kind: Option<StartsWhen>,
    /// The time that is left, rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_seconds: Option<f64>,
}

fn kind_or_seat<S: serde::Serializer>(
    kind: &Option<StartsWhen>,
    out: S,
) -> Result<S::Ok, S::Error> {
    match kind {
        Some(kind) => kind.serialize(out),
        None => out.serialize_str("seat"),
    }
}

/// How a commander's last match in a role ended. The names are as they were stored.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PreviousMatch {
    /// The match's id.
    #[serde(rename = "match")]
    pub match_id: String,
    /// The team that it played for.
    #[cfg_attr(test, ts(type = "TeamOf<M>"))]
    pub team: String,
    /// The role that it played.
    #[cfg_attr(test, ts(type = "RoleOf<M>"))]
    pub role: String,
    /// The last tick; `None` after a crash of the host.
    pub tick: Option<u64>,
    // TypeScript has these two as one union, which `node_types.rs` declares.
    /// `win`, `loss`, `draw` or `unknown`.
    #[cfg_attr(test, ts(skip))]
    pub outcome: String,
    /// `final` or `interrupted`.
    #[cfg_attr(test, ts(skip))]
    pub disposition: String,
    /// When it ended, in milliseconds since the Unix epoch.
    pub at: u64,
}

/// What an agent is told while its match is held, or while it has none.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "phase", rename = "lobby", rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct LobbyState {
    /// The seat that it has, or is reserved for.
    #[cfg_attr(test, ts(optional = false))]
    pub seat: Option<NamedSeat>,
    /// The match's `lobby`.
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    pub preview: Option<Tape>,
    /// How the agent stands.
    pub you: You,
    /// When it can expect to play.
    pub starts_when: StartInfo,
    /// What it should do now.
    pub instruction: String,
    /// For a commander that has just left a match.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Receipt"))]
    pub previous_match: Option<PreviousMatch>,
    /// From a wait: what the owner has told the agent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub messages: Vec<OwnerMessage>,
    /// From a wait: why it ended early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake: Option<Wake>,
}

impl LobbyState {
    pub(crate) fn new(
        manifest: &Manifest,
        seat: Option<LobbySeat>,
        previous_match: Option<PreviousMatch>,
        now: Millis,
    ) -> Self {
        let mut instruction = String::new();
        if previous_match.is_some() {
            instruction += AFTER_MATCH_INSTRUCTION;
        }
        let is_ready = seat.as_ref().is_some_and(|seat| seat.is_ready);
        instruction += match (seat.is_some(), manifest.control.policy.is_some()) {
            _ if is_ready => READY_INSTRUCTION,
            (true, true) => SEATED_INSTRUCTION,
            (true, false) => SEATED_WITHOUT_POLICIES,
            (false, true) => UNSEATED_INSTRUCTION,
            (false, false) => UNSEATED_WITHOUT_POLICIES,
        };
        let starts_at = seat.as_ref().and_then(|seat| seat.starts_at);
        Self {
            seat: seat.as_ref().map(|seat| seat.seat.with_names(manifest)),
            you: You { ready: is_ready },
            starts_when: StartInfo {
                kind: seat.as_ref().map(|seat| seat.starts_when),
                in_seconds: starts_at.map(|at| ((at - now) / 1000.0).ceil().max(0.0)),
            },
            preview: seat.and_then(|seat| seat.preview),
            instruction,
            previous_match,
            messages: Vec::new(),
            wake: None,
        }
    }
}
