//! What went wrong without stopping the match, for the game's developer.

use crate::manifest::Manifest;
use crate::model::{Seat, Source, Word, words};
use crate::sandbox::PolicyError;
use crate::schema::Violation;

words! {
    /// A way in which data leaves the game.
    #[non_exhaustive]
    #[cfg_attr(test, ts(rename = "GuardChannel"))]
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
        /// A built-in bot, or `defaultMove`.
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
        /// `step`, and `tick`, `outcome` and `toMove` around it.
        Step = "step",
    }
}

words! {
    /// Something that the game's developer should know of, and would not otherwise notice.
    #[non_exhaustive]
    pub enum Warning {
        /// An agent's call is waiting, because the game polls neither its match nor the host.
        NotPolled = "not_polled",
        /// The game's tick is the same after a step, or lower.
        TickStuck = "tick_stuck",
        /// A policy was deployed to a seat whose controller does not run one.
        PolicyUnused = "policy_unused",
        /// A match on the clock was halted, because its steps kept failing.
        MatchHalted = "match_halted",
        /// A policy was deployed without a probe, since no position could be had in which its seat is to move.
        ProbeSkipped = "probe_skipped",
        /// A seat lost its move, since its turn had gone on for too long.
        LongTurn = "long_turn",
        /// The history has a match without its replay.
        ReplayDropped = "replay_dropped",
        /// The store has files of code or replays that no record names.
        OrphansSetAside = "orphans_set_aside",
        /// A match of the ladder could not be played, through a fault of the game, the host or stored code.
        LadderMatchDropped = "ladder_match_dropped",
    }
}

/// Something that went wrong without stopping the match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant describes its members")]
#[non_exhaustive]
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
}
