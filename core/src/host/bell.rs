//! Tells the game's thread that another thread has left something for it to poll.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// Runs on any thread, and must neither block nor call the host.
pub type Alarm = Box<dyn Fn() + Send + Sync>;

/// One for each host.
#[derive(Default)]
pub struct Bell {
    state: Mutex<State>,
    rung: Condvar,
}

#[derive(Default)]
struct State {
    is_rung: bool,
    alarm: Option<Alarm>,
    /// Kept only for a game with an alarm, since only that one takes them.
    matches: Vec<Arc<str>>,
}

impl Bell {
    /// Calls `alarm` when something needs a poll. It is silent again until [`Self::take_due`].
    pub fn set_alarm(&self, alarm: Alarm) {
        let mut state = self.state.lock();
        if state.is_rung {
            alarm();
        }
        state.alarm = Some(alarm);
    }

    /// The ids of the matches that need a poll. The lobby may need one too.
    pub fn take_due(&self) -> Vec<Arc<str>> {
        let mut state = self.state.lock();
        state.is_rung = false;
        std::mem::take(&mut state.matches)
    }

    /// Sleeps until the lobby or a match needs a poll, or `timeout` has passed. Says which it was.
    pub fn wait(&self, timeout: Duration) -> bool {
        let mut state = self.state.lock();
        self.rung
            .wait_while_for(&mut state, |state| !state.is_rung, timeout);
        std::mem::take(&mut state.is_rung)
    }

    pub(crate) fn ring(&self, match_id: Option<&Arc<str>>) {
        let mut state = self.state.lock();
        let State {
            is_rung,
            alarm,
            matches,
        } = &mut *state;
        let was_rung = std::mem::replace(is_rung, true);
        if let Some(alarm) = alarm {
            matches.extend(match_id.cloned());
            if !was_rung {
                alarm();
            }
        }
        self.rung.notify_all();
    }
}
