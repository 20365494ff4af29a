//! A host's lobby, for the several threads that may share the host.

use std::time::{Duration, Instant};

use p3::host::{Exclusive, Host, Millis};
use p3::library::{Library, Lobby};
use parking_lot::{Mutex, ReentrantMutex};

use crate::abi::boundary::Result;
use crate::game::adapter::{CGame, GameCallbacks};

/// A lobby that any thread may poll. A game callback that calls back into the lobby gets
/// `P3_REENTRY`, but a call from another thread never does.
pub(crate) struct SharedLobby {
    /// Held while a thread uses `lobby`. That thread's callbacks can take it again, and other threads
    /// cannot, which is how the two are told apart.
    thread_lock: ReentrantMutex<()>,
    lobby: Exclusive<Lobby<CGame>>,
    schedule: Mutex<Schedule>,
    host: Host,
}

/// When the lobby needs its next poll. It is kept apart, so that asking does not enter the lobby.
#[derive(Default)]
struct Schedule {
    /// The time until the lobby's next deadline, and when that was measured.
    deadline: Option<(Millis, Instant)>,
    /// Whether a poll or a change of the clock found the lobby in use. The thread that was using it
    /// may have missed the new work, so the next poll is due at once.
    is_stale: bool,
}

impl Schedule {
    fn due_in(&self, now: Instant, clock_is_set: bool) -> Option<Duration> {
        if self.is_stale {
            return Some(Duration::ZERO);
        }
        let (ms, noted_at) = self.deadline?;
        let passed = if clock_is_set {
            Duration::ZERO
        } else {
            now - noted_at
        };
        Some(Duration::from_secs_f64(ms / 1000.0).saturating_sub(passed))
    }
}

impl SharedLobby {
    pub fn new(host: &Host, library: &Library, game: GameCallbacks) -> Self {
        let mut lobby = Lobby::new(library);
        if game.is_independent() {
            lobby.run_practice_on_workers();
        }
        Self {
            host: host.clone(),
            thread_lock: ReentrantMutex::new(()),
            lobby: Exclusive::new(lobby),
            schedule: Mutex::default(),
        }
    }

    /// If another thread is polling, this leaves the work to that one, and the next poll is due at once.
    /// Waiting for it could deadlock, since its callbacks may need a lock that the caller holds.
    pub fn poll(&self, game: GameCallbacks) -> Result {
        let Some(_guard) = self.thread_lock.try_lock() else {
            self.schedule.lock().is_stale = true;
            return Ok(());
        };
        let mut lobby = self.lobby.enter()?;
        self.schedule.lock().is_stale = false;
        lobby.poll(|setup| CGame::create(game, setup));
        self.note_deadline(&lobby);
        Ok(())
    }

    /// Call it after the game has set the host's clock.
    pub fn note_time_was_set(&self) {
        let guard = self.thread_lock.try_lock();
        match guard.as_ref().map(|_| self.lobby.enter()) {
            Some(Ok(lobby)) => self.note_deadline(&lobby),
            _ => self.schedule.lock().is_stale = true,
        }
    }

    fn note_deadline(&self, lobby: &Lobby<CGame>) {
        self.schedule.lock().deadline = lobby.next_deadline().map(|ms| (ms, Instant::now()));
    }

    /// In how long a poll is due, if one is.
    pub fn due_in(&self) -> Option<Duration> {
        self.schedule
            .lock()
            .due_in(Instant::now(), self.host.time_is_set())
    }

    /// Fails the open calls, after any poll on another thread. Says whether this call closed the lobby.
    pub fn close(&self) -> Result<bool> {
        let _guard = self.thread_lock.lock();
        Ok(self.lobby.close(drop)?.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_draws_nearer_only_on_the_system_clock() {
        let (noted_at, seconds) = (Instant::now(), Duration::from_secs);
        let mut schedule = Schedule::default();
        assert_eq!(schedule.due_in(noted_at, false), None);
        schedule.deadline = Some((5000.0, noted_at));
        assert_eq!(
            schedule.due_in(noted_at + seconds(2), false),
            Some(seconds(3))
        );
        assert_eq!(
            schedule.due_in(noted_at + seconds(9), false),
            Some(Duration::ZERO)
        );
        assert_eq!(
            schedule.due_in(noted_at + seconds(9), true),
            Some(seconds(5))
        );
        schedule.is_stale = true;
        assert_eq!(schedule.due_in(noted_at, false), Some(Duration::ZERO));
    }
}
