//! The terms that games, matches and the lobby all use: seats, errors, bounded numbers and time.

mod args;
mod bounded;
mod clock;
mod error;
mod flagged;
mod random;
mod rate_limit;
mod seat;
mod word;

pub(crate) use args::{Arg, ArgPath};
pub use bounded::Bounded;
pub(crate) use bounded::{MAX_SAFE_INTEGER, bounded, check_range};
pub(crate) use clock::Clock;
pub use clock::Millis;
pub use error::{Error, ErrorCode, GameError, GameResult, Invalid};
pub(crate) use flagged::{False, True};
pub(crate) use random::{random_bytes, random_number, random_safe_integer};
pub(crate) use rate_limit::RateLimit;
pub use seat::{
    ByTeam, Controller, NamedSeat, Outcome, RoleName, Seat, Source, Standing, TeamName,
};
pub use word::Word;
pub(crate) use word::words;
