//! What a match or a lobby has to tell the game, once the call that caused it has let go of it.

mod event;
mod poll_warning;
mod queue;
mod trace;

pub use event::{Consent, ConsentingAgent, Event, Push, SignIn};
pub(crate) use poll_warning::PollWarning;
pub(crate) use queue::EventQueue;
pub use trace::{Channel, Trace, Warning};
