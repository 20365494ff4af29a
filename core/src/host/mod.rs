//! Runs matches: who plays each seat, what they may see, and what reaches the game.
//!
//! The game owns the thread and the clock. Its callbacks run only inside a call that it made, and
//! listeners are fed from [`Match::take_events`] afterwards, with the match unlocked.
//!
//! Agents and owners reach a seat through [`Match::call`] or [`Match::handle_message`]. The game
//! reaches the whole match through [`Match::command`], and the commonest commands have methods.

mod approvals;
mod args;
mod bucket;
mod chat;
mod clock;
mod commands;
mod config;
mod control;
mod deploy;
mod determinism;
mod error;
mod events;
mod exclusive;
mod game;
mod guard;
mod holds;
mod mandate;
mod matches;
mod messages;
mod metrics;
mod observers;
mod options;
mod outcomes;
mod pipeline;
mod playback;
mod practice;
mod replay;
mod requests;
mod round;
mod runner;
mod seating;
mod seats;
mod sequence;
mod setup;
mod sides;
mod signals;
mod source;
mod sparring;
mod stats;
mod streams;
mod tokens;
mod views;
mod waits;

pub use args::Word;
pub use clock::Millis;
pub use config::{Assignment, BotSeat, HostConfig, MatchConfig, Persistence};
pub use control::Method;
pub use deploy::Deployed;
pub use determinism::Divergence;
pub use error::{Error, ErrorCode, Invalid};
pub use events::{Channel, Event, Trace};
pub use exclusive::Exclusive;
pub use game::{
    Applied, Controller, Game, GameError, GameResult, IntentContext, IntentRow, Outcome, Seat, SeatInfo,
    Setup, Source, Standing,
};
pub use matches::Match;
pub use messages::{MESSAGE_MAX_BYTES, refuse_message};
pub use observers::ObserverPolicy;
pub use options::merge_match_options;
pub use pipeline::{Ack, Refusal};
pub use playback::Playback;
pub use practice::{Pace, Practice};
pub use replay::Checkpoint;
pub use requests::{Reply, Ticket};
pub use setup::Host;
pub use sides::Alliances;
pub use signals::{SignalBoard, is_signal_intent};
pub use source::{PolicySource, policy_limits};
pub use sparring::Independent;
pub use stats::{PolicyStats, Rejections};
pub use tokens::{Principal, PrincipalKind};
