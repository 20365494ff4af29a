//! How often one agent may call, and how many of its calls may be open.

use crate::control::mail::Responder;
use crate::model::{Error, ErrorCode, Millis, RateLimit};

const CALLS_PER_SECOND: f64 = 10.0;
const CALL_BURST: u32 = 20;
/// Besides waits.
const MAX_OPEN_CALLS: usize = 4;
const MAX_WAITS_PER_ROLE: usize = 2;

/// Which limit an open call counts against.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CallClass {
    Wait { role: usize },
    Other,
}

pub(super) struct AgentLimits {
    rate: RateLimit,
    /// Some may have been answered since.
    calls: Vec<(CallClass, Responder)>,
}

impl AgentLimits {
    pub fn new() -> Self {
        Self {
            rate: RateLimit::new(CALLS_PER_SECOND, CALL_BURST),
            calls: Vec::new(),
        }
    }

    /// Counts a call against the rate.
    pub fn spend(&mut self, now: Millis) -> Result<(), Error> {
        if self.rate.take(now) {
            return Ok(());
        }
        Err(ErrorCode::RateLimited.because("too many calls"))
    }

    /// Refuses one more call of a class that has too many open.
    pub fn require_room(&mut self, class: CallClass) -> Result<(), Error> {
        self.calls.retain(|(_, responder)| responder.is_open());
        let most = match class {
            CallClass::Wait { .. } => MAX_WAITS_PER_ROLE,
            CallClass::Other => MAX_OPEN_CALLS,
        };
        if self.calls.iter().filter(|(open, _)| *open == class).count() < most {
            return Ok(());
        }
        Err(ErrorCode::Busy.because("too many calls are open"))
    }

    pub fn add_call(&mut self, class: CallClass, responder: Responder) {
        self.calls.push((class, responder));
    }
}
