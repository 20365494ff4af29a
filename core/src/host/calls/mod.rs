//! Keeps track of the calls to a match that have not been answered yet, and limits how often they come.

mod awaited;
mod deferred;
mod limits;
mod mailed;
mod message;
mod open_calls;

pub(crate) use awaited::{AwaitedCalls, LaterAnswer};
pub(crate) use deferred::DeferredCalls;
pub(crate) use limits::CallerLimits;
pub(crate) use mailed::MailedCall;
pub(crate) use message::SeatMessage;
pub use message::StreamInterval;
pub(crate) use open_calls::{OpenCall, OpenCalls};
