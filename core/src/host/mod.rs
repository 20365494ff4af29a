//! Runs matches: who plays each seat, what they may see, and what reaches the game.
//!
//! The game owns the thread and the clock. Its callbacks run only inside a call that it made, and
//! listeners are fed from [`Match::take_events`] afterwards, with the match unlocked.

mod bucket;
mod deploy;
mod error;
mod events;
mod exclusive;
mod game;
mod guard;
mod matches;
mod outcomes;
mod pipeline;
mod round;
mod runner;
mod seats;
mod setup;
mod source;
mod stats;

pub use deploy::{DeployId, Deployed};
pub use error::{Error, ErrorCode, Invalid};
pub use events::{Channel, Event, Trace};
pub use exclusive::Exclusive;
pub use game::{Applied, Controller, Game, GameError, GameResult, Outcome, Seat, SeatInfo, Setup, Source};
pub use matches::Match;
pub use pipeline::{Ack, Refusal};
pub use round::Changes;
pub use seats::SeatStatus;
pub use setup::{Host, HostConfig, MatchConfig, merge_match_options};
pub use source::{PolicySource, policy_limits};
pub use stats::{PolicyStats, PolicyStatus, Rejections};
