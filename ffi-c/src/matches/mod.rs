//! A running match, its seats and its events.

pub(crate) mod assignments;
pub(crate) mod endings;
pub(crate) mod events;
pub(crate) mod handle;
pub(crate) mod listeners;
pub(crate) mod replays;
pub(crate) mod saves;
pub(crate) mod seat_status;
pub(crate) mod seats;
pub(crate) mod snapshot;
pub(crate) mod tokens;
