//! Calls that wait for the end of a step, or for their seat's saved policy to load.

use std::sync::Arc;

use super::open_calls::OpenCall;
use crate::control::calls::CallRequest;
use crate::model::{Error, ErrorCode};

const MAX_DEFERRED: usize = 1024;

#[derive(Default)]
pub(crate) struct DeferredCalls(Vec<(OpenCall, Arc<CallRequest>)>);

impl DeferredCalls {
    pub fn add(&mut self, call: OpenCall, request: &Arc<CallRequest>) -> Result<(), Error> {
        if self.0.len() == MAX_DEFERRED {
            return Err(ErrorCode::Busy.because("too many calls wait for the end of the step"));
        }
        self.0.push((call, Arc::clone(request)));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Oldest first.
    pub fn take(&mut self) -> Vec<(OpenCall, Arc<CallRequest>)> {
        std::mem::take(&mut self.0)
    }
}
