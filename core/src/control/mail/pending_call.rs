//! A call on its way to a seat or to the lobby.

use std::sync::Arc;

use super::responder::Responder;
use crate::control::calls::{CallRequest, Method};
use crate::control::inbox::ApprovalDecision;

/// Clones share the arguments and the responder.
#[derive(Clone)]
pub(crate) struct PendingCall {
    pub asked: Asked,
    pub from_agent: bool,
    pub responder: Responder,
}

#[derive(Clone)]
pub(crate) enum Asked {
    Call(Arc<CallRequest>),
    /// Only an owner sends one.
    Decision(ApprovalDecision),
}

impl PendingCall {
    /// `None` for a decision on an approval.
    pub fn method(&self) -> Option<Method> {
        match &self.asked {
            Asked::Call(request) => Some(request.method()),
            Asked::Decision(_) => None,
        }
    }
}
