//! Traces failures of the store, so that an outage is reported once and not for each call.

use crate::host::{Error, ErrorCode};
use crate::library::context::LibraryEvents;

#[derive(Default)]
pub(super) struct FailureLog {
    last_message: Option<String>,
}

impl FailureLog {
    /// Traces `error` if it is the store's, and differs from the last one.
    pub fn report(&mut self, events: &LibraryEvents, error: &Error) {
        if error.code == ErrorCode::StoreFailed
            && self.last_message.as_ref() != Some(&error.message)
        {
            self.last_message = Some(error.message.clone());
            events.trace_failure(error);
        }
    }

    /// After a success, the same failure is a new outage.
    pub fn reset(&mut self) {
        self.last_message = None;
    }
}
