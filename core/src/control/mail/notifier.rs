//! Tells the game's thread that another thread has left something for it to poll.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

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
    /// When matches will need a poll, by their ids.
    deadlines: HashMap<Arc<str>, Instant>,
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
        let began = Instant::now();
        loop {
            let now = Instant::now();
            let has_deadline_come = due.deadlines.extract_if(|_, at| *at <= now).count() > 0;
            let is_due = std::mem::take(&mut due.is_any) || has_deadline_come;
            let left = timeout.saturating_sub(now - began);
            if is_due || left.is_zero() {
                return is_due;
            }
            let sleep = due
                .deadlines
                .values()
                .map(|at| *at - now)
                .fold(left, Duration::min);
            self.changed.wait_for(&mut due, sleep);
        }
    }

    /// Ends a sleep in [`Self::wait`] at the time `at`, in place of the match's earlier deadline.
    pub(super) fn set_deadline(&self, match_id: &Arc<str>, at: Instant) {
        self.due.lock().deadlines.insert(Arc::clone(match_id), at);
        self.changed.notify_all();
    }

    pub(super) fn clear_deadline(&self, match_id: &str) {
        self.due.lock().deadlines.remove(match_id);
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
            ..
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
