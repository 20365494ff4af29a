//! The game as the host sees it: the trait that it implements, and the guard on all that it writes.

mod adapter;
mod guard;
mod metrics;
mod observation;

pub use adapter::{
    Applied, Game, IntentContext, IntentRow, RecordedValue, ResumedBot, SeatInfo, Setup,
};
pub(crate) use guard::Guard;
pub(crate) use metrics::Metrics;
pub(crate) use observation::{Observation, UncheckedObservation};
