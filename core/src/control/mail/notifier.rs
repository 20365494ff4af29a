//! Tells the game's thread that another thread has left something for it to poll.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// Runs on any thread, and must neither block nor call the host.
pub type Alarm = Box<dyn Fn() + Send + Sync>;

/// Says when a host's lobby or one of its matches needs a poll.
#[derive(Default)]
pub struct PollNotifier {
    due: Mutex<DuePolls>,
    changed: Condvar,
}

#[derive(Default)]
struct DuePolls {
    is_any: bool,
    alarm: Option<Alarm>,
    /// Kept only for a game with an alarm, since only that one takes them.
    matches: Vec<Arc<str>>,
}

impl PollNotifier {
    /// Calls `alarm` when something needs a poll. It is not called again until [`Self::take_due`].
    pub fn set_alarm(&self, alarm: Alarm) {
        let mut due = self.due.lock();
        if due.is_any {
            alarm();
        }
        due.alarm = Some(alarm);
    }

    /// The ids of the matches that need a poll. The lobby may need one too.
    pub fn take_due(&self) -> Vec<Arc<str>> {
        let mut due = self.due.lock();
        due.is_any = false;
        std::mem::take(&mut due.matches)
    }

    /// Sleeps until the lobby or a match needs a poll, or `timeout` has passed. Says whether one does.
    pub fn wait(&self, timeout: Duration) -> bool {
        let mut due = self.due.lock();
        self.changed
            .wait_while_for(&mut due, |due| !due.is_any, timeout);
        std::mem::take(&mut due.is_any)
    }

    /// Ends a sleep in [`Self::wait`], as when the host goes away.
    pub fn wake(&self) {
        self.notify(None);
    }

    /// Asks for a poll of that match, or without one of the lobby.
    pub(crate) fn notify(&self, match_id: Option<&Arc<str>>) {
        let mut due = self.due.lock();
        let DuePolls {
            is_any,
            alarm,
            matches,
        } = &mut *due;
        if let Some(alarm) = alarm {
            matches.extend(match_id.cloned());
            if !*is_any {
                alarm();
            }
        }
        *is_any = true;
        self.changed.notify_all();
    }
}
