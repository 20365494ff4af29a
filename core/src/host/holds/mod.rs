//! What keeps a match from ticking: a held start with its ready check, and pauses for absent agents.

mod pauses;
mod readiness;
mod start;

pub(crate) use pauses::{PauseState, Pauses};
pub use pauses::{Paused, PausedSeat, SeatPause};
pub(crate) use readiness::ReadinessView;
pub use readiness::{Readiness, ReadinessState, ReadyCheck};
pub(crate) use start::{Hold, StartHold};
