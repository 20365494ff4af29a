//! What a token's holder can ask of a seat over the game's own transport.

use std::sync::Arc;

use crate::control::calls::CallRequest;
use crate::control::chat::OwnerText;
use crate::control::inbox::ApprovalDecision;
use crate::control::settings::{Mandate, Scope};
use crate::model::{Controller, bounded};

bounded! {
    /// The ticks between two observations of a stream.
    pub struct StreamInterval(u64) = 1..=100_000;
}

pub(crate) enum SeatMessage {
    Call(Arc<CallRequest>),
    /// Opens the caller's stream for the seat, in place of any earlier one.
    OpenStream(StreamInterval),
    CloseStream,
    Mandate(Mandate),
    Scopes(Vec<Scope>),
    Controller(Controller),
    Decision(ApprovalDecision),
    MintSeatToken,
    Tell(OwnerText),
}
