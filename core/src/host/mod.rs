//! Runs matches: who plays each seat, what they may see, and what reaches the game.
//!
//! The game owns the thread and the clock. Its callbacks run only inside a call that it made, and
//! listeners are fed from [`Match::take_events`] afterwards, with the match unlocked.
//!
//! Agents and owners reach a seat through [`Match::call`] or [`Match::handle_message`]. The game
//! reaches the whole match through [`Match::command`], and the commonest commands have methods.

pub(crate) mod args;
mod bell;
pub(crate) mod briefing;
pub(crate) mod bucket;
pub(crate) mod chat;
pub(crate) mod chunk;
pub(crate) mod clock;
mod commanders;
mod commands;
mod config;
pub(crate) mod control;
mod counting;
pub(crate) mod credential;
pub(crate) mod deploy;
pub(crate) mod desk;
mod determinism;
pub(crate) mod entries;
mod error;
mod events;
mod exclusive;
mod game;
mod guard;
pub(crate) mod holds;
pub(crate) mod keeper;
pub(crate) mod mailbox;
pub(crate) mod mandate;
mod matches;
mod messages;
mod metrics;
mod observers;
mod options;
mod outcomes;
mod owners;
mod pacing;
pub(crate) mod pipeline;
mod playback;
pub(crate) mod policies;
mod poll_warning;
pub(crate) mod practice;
pub(crate) mod probe;
mod replay;
pub(crate) mod replay_reader;
mod requests;
mod restarts;
mod round;
mod runner;
mod seating;
pub(crate) mod seats;
pub(crate) mod seeds;
mod sequence;
pub(crate) mod setup;
pub(crate) mod shelf;
mod sides;
mod signals;
mod snapshot;
mod source;
pub(crate) mod sparring;
mod stats;
mod streams;
pub(crate) mod tokens;
mod views;
pub(crate) mod waits;

pub use args::Word;
pub use bell::{Alarm, Bell};
pub use briefing::preview_briefing;
pub use clock::Millis;
pub use config::{
    Assignment, BotSeat, HostConfig, MatchConfig, Persistence, PolicyChoice, WhenPolicyFails,
};
pub use control::Method;
pub use deploy::Deployed;
pub use determinism::Divergence;
pub use error::{Error, ErrorCode, Invalid};
pub use events::{Channel, Event, Trace, Warning};
pub use exclusive::Exclusive;
pub use game::{
    Applied, Controller, Game, GameError, GameResult, IntentContext, IntentRow, Outcome, Seat,
    SeatInfo, Setup, Source, Standing,
};
pub use mailbox::Responder;
pub use matches::Match;
pub use messages::{MESSAGE_MAX_BYTES, refuse_message};
pub use observers::ObserverPolicy;
pub use options::merge_match_options;
pub use pipeline::{Ack, Refusal};
pub use playback::Playback;
pub use practice::{Pace, Practice};
pub use replay::Checkpoint;
pub use replay_reader::ReplayReader;
pub use requests::{Reply, Ticket};
pub use setup::Host;
pub use sides::Alliances;
pub use signals::{SignalBoard, is_signal_intent};
pub use source::{PolicySource, artifact_hash, policy_limits};
pub use sparring::Independent;
pub use stats::{PolicyStats, Rejections};
pub use tokens::{Principal, PrincipalKind};
