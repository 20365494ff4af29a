//! The way back from a call to its caller.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::control::calls::CallResult;
use crate::model::Error;

type Respond<T> = Box<dyn FnOnce(Result<T, Error>) + Send>;

/// Where the answer to a call goes. The first answer wins, and work for an answered call is dropped.
pub(crate) struct Responder<T = CallResult>(Arc<PendingAnswer<T>>);

struct PendingAnswer<T> {
    respond: Mutex<Option<Respond<T>>>,
    /// A match or the lobby has seen the call.
    was_read: AtomicBool,
}

impl<T> Clone for Responder<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Responder<T> {
    /// `respond` runs on any thread, and must not block.
    pub fn new(respond: impl FnOnce(Result<T, Error>) + Send + 'static) -> Self {
        Self(Arc::new(PendingAnswer {
            respond: Mutex::new(Some(Box::new(respond))),
            was_read: AtomicBool::new(false),
        }))
    }

    /// Answers the call, unless it has been answered.
    pub fn respond(&self, result: Result<T, Error>) {
        // The lock is let go first, since `respond` may look at this responder.
        let respond = self.0.respond.lock().take();
        if let Some(respond) = respond {
            respond(result);
        }
    }

    pub fn is_open(&self) -> bool {
        self.0.respond.lock().is_some()
    }

    pub fn mark_read(&self) {
        self.0.was_read.store(true, Relaxed);
    }

    /// Whether the call is still waiting for the game to poll.
    pub fn is_unread(&self) -> bool {
        !self.0.was_read.load(Relaxed) && self.is_open()
    }
}
