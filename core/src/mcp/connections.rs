//! The listener's connections: how long each may linger, and which makes way when there are too many.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::Options;
use super::reply::KEEP_ALIVE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// No request has shown a valid token yet.
    Stranger,
    /// An agent's request is being read or answered. Both have limits of their own.
    Working,
    /// Events are going out. They stop if the client does not read them.
    Streaming,
    /// An agent's request has its answer, which the client may still be reading.
    Idle,
}

pub struct Connection {
    state: Mutex<(Phase, Instant)>,
    evicted: Notify,
}

impl Connection {
    /// Starts the clock of `phase`.
    pub fn enter(&self, phase: Phase) {
        *self.state.lock() = (phase, Instant::now());
    }
}

pub struct Connections {
    max: usize,
    idle_time: Duration,
    request_time: Duration,
    open: Mutex<Vec<Arc<Connection>>>,
}

/// A connection's place among the open ones, until it is dropped.
pub struct Place {
    table: Arc<Connections>,
    pub connection: Arc<Connection>,
}

impl Connections {
    pub fn new(options: &Options) -> Arc<Self> {
        let (idle_time, request_time) = (options.idle_time(), options.request_time());
        Arc::new(Self {
            max: options.max_connections,
            idle_time,
            request_time,
            open: Mutex::default(),
        })
    }

    /// A place for a new connection, unless every other is at work for an agent.
    pub fn admit(self: &Arc<Self>) -> Option<Place> {
        let mut open = self.open.lock();
        if open.len() >= self.max {
            let least_needed = least_needed(&open)?;
            open.swap_remove(least_needed).evicted.notify_one();
        }
        let state = Mutex::new((Phase::Stranger, Instant::now()));
        let connection = Arc::new(Connection {
            state,
            evicted: Notify::new(),
        });
        open.push(connection.clone());
        Some(Place {
            table: self.clone(),
            connection,
        })
    }
}

/// The connection that has waited longest. Once strangers hold a quarter of the places it is one of
/// them, so a flood spares agents. Below that it need not be, as every agent begins as a stranger.
fn least_needed(open: &[Arc<Connection>]) -> Option<usize> {
    let states = || open.iter().map(|connection| *connection.state.lock());
    let is_flooded = 4 * states()
        .filter(|(phase, _)| *phase == Phase::Stranger)
        .count()
        > open.len();
    states()
        .enumerate()
        .filter(|(_, (phase, _))| {
            *phase == Phase::Stranger || (*phase == Phase::Idle && !is_flooded)
        })
        .min_by_key(|(_, (_, since))| *since)
        .map(|(index, _)| index)
}

impl Place {
    /// Resolves when the connection has overstayed its phase or must make way.
    pub async fn forfeited(&self) {
        let Connections {
            idle_time,
            request_time,
            ..
        } = *self.table;
        loop {
            let now = Instant::now();
            let deadline = match *self.connection.state.lock() {
                (Phase::Stranger, since) => since + request_time,
                (Phase::Working, _) => now + idle_time,
                (Phase::Streaming, since) => since + KEEP_ALIVE + idle_time,
                (Phase::Idle, since) => since + idle_time,
            };
            // No phase that begins later ends before `now + idle_time`, so changes need not wake us.
            let next_look = deadline.min(now + idle_time);
            if deadline <= now
                || timeout_at(next_look, self.connection.evicted.notified())
                    .await
                    .is_ok()
            {
                return;
            }
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.table
            .open
            .lock()
            .retain(|other| !Arc::ptr_eq(other, &self.connection));
    }
}
