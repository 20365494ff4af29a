//! What the library has to tell the game's thread.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::host::{Error, Event, PollNotifier, Trace, Warning};
use crate::process::Waker;

/// Bounds the queue of a game that never polls its lobby. Replies are never dropped.
const MAX_WAITING_EVENTS: usize = 4096;

/// Holds events until the game takes them.
pub(in crate::library) struct LibraryEvents {
    waiting: Mutex<Vec<Event>>,
    notifier: Arc<PollNotifier>,
}

impl LibraryEvents {
    pub fn new(notifier: Arc<PollNotifier>) -> Self {
        Self {
            waiting: Mutex::default(),
            notifier,
        }
    }

    pub fn emit(&self, event: Event) {
        let mut waiting = self.waiting.lock();
        if waiting.len() < MAX_WAITING_EVENTS || matches!(event, Event::Reply(..)) {
            waiting.push(event);
        }
        drop(waiting);
        self.request_poll();
    }

    pub fn trace_failure(&self, error: &Error) {
        self.emit(Event::Trace(Trace::StoreFailed {
            cause: error.message.clone(),
        }));
    }

    pub fn warn(&self, code: Warning, text: String) {
        self.emit(Event::Trace(Trace::Warning { code, text }));
    }

    pub fn take(&self) -> Vec<Event> {
        std::mem::take(&mut self.waiting.lock())
    }

    /// Asks the game to poll the lobby.
    pub fn request_poll(&self) {
        self.notifier.notify(None);
    }

    /// Asks the game to poll the lobby once a task is done.
    pub fn waker(&self) -> Waker {
        let notifier = Arc::clone(&self.notifier);
        Box::new(move || notifier.notify(None))
    }
}

/// The ids of the commanders for whom something has happened that could end a wait. Clones share them.
#[derive(Clone, Default)]
pub(in crate::library) struct Wakeups(Arc<Mutex<HashSet<Arc<str>>>>);

impl Wakeups {
    pub fn add(&self, id: &Arc<str>) {
        self.0.lock().insert(Arc::clone(id));
    }

    pub fn take(&self) -> HashSet<Arc<str>> {
        std::mem::take(&mut self.0.lock())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::{CallResult, Ticket};

    #[test]
    fn a_full_queue_takes_only_replies() {
        let events = LibraryEvents::new(Arc::default());
        for _ in 0..MAX_WAITING_EVENTS + 5 {
            events.warn(Warning::NotPolled, String::new());
        }
        events.emit(Event::Reply(Ticket(1), Ok(CallResult::Nothing)));
        let taken = events.take();
        assert_eq!(taken.len(), MAX_WAITING_EVENTS + 1);
        assert!(matches!(taken.last(), Some(Event::Reply(..))));
    }
}
