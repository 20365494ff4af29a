//! What the host knows of each seat, and who plays it in a round.

mod agent;
mod bot;
mod commander;
mod seat;
mod sequence;
mod table;

pub(crate) use agent::Told;
pub(crate) use commander::SeatedCommander;
pub(crate) use seat::SeatState;
pub(crate) use sequence::PendingSequence;
pub(crate) use table::Seats;
