//! A result that the store's thread, the lobby or a match gives later.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use crate::control::mail::Responder;
use crate::model::{Error, ErrorCode};

type Callback<T> = Box<dyn FnOnce(Result<T, Error>) + Send>;

/// A result that comes later. Wait for it, poll it, or give it a callback.
///
/// The work goes on if this is dropped.
#[must_use = "only the result says whether the call succeeded"]
pub struct Pending<T> {
    slot: Arc<ResultSlot<T>>,
    /// Answers the call in place of whoever is working on it.
    fail: Arc<dyn Fn(Error) + Send + Sync>,
}

struct ResultSlot<T> {
    state: Mutex<SlotState<T>>,
    filled: Condvar,
}

struct SlotState<T> {
    result: Option<Result<T, Error>>,
    callback: Option<Callback<T>>,
    was_taken: bool,
}

impl<T> ResultSlot<T> {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::new(SlotState {
                result: None,
                callback: None,
                was_taken: false,
            }),
            filled: Condvar::new(),
        })
    }

    fn fill(&self, result: Result<T, Error>) {
        let mut state = self.state.lock();
        match state.callback.take() {
            Some(callback) => {
                drop(state);
                callback(result);
            }
            None => {
                state.result = Some(result);
                self.filled.notify_all();
            }
        }
    }
}

impl<T> SlotState<T> {
    /// A second taker gets an error, since it would otherwise wait for ever.
    fn take(&mut self) -> Option<Result<T, Error>> {
        if self.was_taken {
            return Some(Err(
                ErrorCode::Invalid.because("the result has been taken already")
            ));
        }
        self.was_taken = self.result.is_some();
        self.result.take()
    }
}

impl<T: Send + 'static> Pending<T> {
    /// A pending result, and the responder that gives it.
    pub(crate) fn with_responder() -> (Self, Responder<T>) {
        let slot = ResultSlot::new();
        let filled = Arc::clone(&slot);
        let responder = Responder::new(move |result| filled.fill(result));
        let failing = responder.clone();
        let fail = Arc::new(move |error| failing.respond(Err(error)));
        (Self { slot, fail }, responder)
    }

    /// The result, if it has come. It is given once.
    pub fn poll(&mut self) -> Option<Result<T, Error>> {
        self.slot.state.lock().take()
    }

    /// Blocks until the result has come.
    ///
    /// A call that needs the game ends only in a poll of the lobby or of its match. On the thread
    /// that makes those polls, use [`super::Library::wait_for`] instead.
    pub fn wait(self) -> Result<T, Error> {
        let mut state = self.slot.state.lock();
        loop {
            match state.take() {
                Some(result) => return result,
                None => self.slot.filled.wait(&mut state),
            }
        }
    }

    /// Gives the result to `callback`, which runs at once if it has come.
    ///
    /// Otherwise it runs on the thread that ends the call, so it must neither block nor panic.
    pub fn then(self, callback: impl FnOnce(Result<T, Error>) + Send + 'static) {
        let mut state = self.slot.state.lock();
        match state.take() {
            Some(result) => {
                drop(state);
                callback(result);
            }
            None => state.callback = Some(Box::new(callback)),
        }
    }

    /// Converts the result when it comes.
    pub(crate) fn and_then<U: Send + 'static>(
        self,
        convert: impl FnOnce(T) -> Result<U, Error> + Send + 'static,
    ) -> Pending<U> {
        let converted = Pending {
            slot: ResultSlot::new(),
            fail: self.failer(),
        };
        let slot = Arc::clone(&converted.slot);
        self.then(move |result| slot.fill(result.and_then(convert)));
        converted
    }

    /// A function that ends the call with an error, unless it has ended. A match or the lobby then drops its work.
    pub(super) fn failer(&self) -> Arc<dyn Fn(Error) + Send + Sync> {
        Arc::clone(&self.fail)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    #[test]
    fn a_poll_gives_the_result_once() {
        let (mut pending, responder) = Pending::with_responder();
        assert_eq!(pending.poll(), None);
        responder.respond(Ok(7));
        assert_eq!(pending.poll(), Some(Ok(7)));
        assert_eq!(pending.wait().unwrap_err().code, ErrorCode::Invalid);
    }

    #[test]
    fn a_callback_runs_whether_it_is_given_before_or_after_the_result() {
        let (sender, results) = channel();
        let (early, first) = Pending::with_responder();
        let (late, second) = Pending::with_responder();
        let other_sender = sender.clone();
        early.then(move |result| sender.send(result).unwrap());
        first.respond(Ok(1));
        second.respond(Ok(2));
        late.then(move |result| other_sender.send(result).unwrap());
        assert_eq!(results.try_iter().collect::<Vec<_>>(), [Ok(1), Ok(2)]);
    }

    #[test]
    fn failing_a_converted_result_closes_the_call_behind_it() {
        let (pending, responder) = Pending::<u32>::with_responder();
        let doubled = pending.and_then(|number| Ok(2 * number));
        doubled.failer()(ErrorCode::Busy.because("too late"));
        assert!(!responder.is_open());
        assert_eq!(doubled.wait().unwrap_err().code, ErrorCode::Busy);
    }
}
