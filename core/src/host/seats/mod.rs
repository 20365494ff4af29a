//! What the host knows of each seat, and who plays it in a round.

mod agent;
mod bot;
mod commander;
mod event_cursor;
mod event_reader;
mod seat;
mod sequence;
mod table;
mod turn;

pub(crate) use agent::Told;
pub(crate) use commander::SeatedCommander;
pub(crate) use event_cursor::EventCursor;
pub(crate) use seat::{SavedSeat, SeatState};
pub(crate) use sequence::PendingSequence;
pub(crate) use table::Seats;
pub(crate) use turn::Mover;
