//! What a match shows as it goes: the teams' views, the observers' frames and the seats' streams.

mod frames;
mod observers;
mod streams;
mod views;

pub use observers::ObserverFrame;
pub(crate) use observers::{Observers, is_unfair};
pub(crate) use streams::{NewStream, Streams, stream_mode};
pub(crate) use views::Views;
pub use views::{ViewBody, ViewMessage};
