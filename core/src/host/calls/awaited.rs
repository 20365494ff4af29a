//! Calls whose answers the library is working on.

use super::open_calls::OpenCall;
use crate::control::calls::CallResult;
use crate::model::Error;
use crate::process::{Task, Waker};

pub(crate) type LaterAnswer = Task<Result<CallResult, Error>>;

#[derive(Default)]
pub(crate) struct AwaitedCalls(Vec<(OpenCall, LaterAnswer)>);

impl AwaitedCalls {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `waker` is called once the answer is there.
    pub fn add(&mut self, call: OpenCall, answer: LaterAnswer, waker: Waker) {
        answer.on_ready(waker);
        self.0.push((call, answer));
    }

    pub fn take_answered(&mut self) -> Vec<(OpenCall, Result<CallResult, Error>)> {
        let answered = self.0.extract_if(.., |(_, answer)| answer.is_ready());
        answered
            .map(|(call, answer)| (call, answer.wait()))
            .collect()
    }
}
