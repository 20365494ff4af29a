//! Carries calls from other threads to a match or the lobby, which serves them when the game polls.

mod mailbox;
mod notifier;
mod pending_call;
mod responder;

pub(crate) use mailbox::{
    CommanderLink, Debrief, Departure, Mail, Mailbox, MatchPosition, SeatNotice, Sender,
    TokenHandle,
};
pub use notifier::{Alarm, PollNotifier};
pub(crate) use pending_call::{Asked, PendingCall};
pub(crate) use responder::Responder;
