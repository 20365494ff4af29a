//! The listener's connections: how long each may linger, and which makes way when there are too many.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::mcp::Options;
use crate::mcp::reply::KEEP_ALIVE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConnectionPhase {
    /// No request has shown a valid token yet.
    Unauthenticated,
    /// An agent's request is being read or answered. Both have limits of their own.
    Working,
    /// Events are going out. They stop if the client does not read them.
    Streaming,
    /// An agent's request has its answer, which the client may still be reading.
    Idle,
}

pub struct HttpConnection {
    state: Mutex<(ConnectionPhase, Instant)>,
    evicted: Notify,
}

impl HttpConnection {
    /// Starts the clock of `phase`.
    pub fn enter(&self, phase: ConnectionPhase) {
        *self.state.lock() = (phase, Instant::now());
    }
}

pub struct Connections {
    max: usize,
    idle_time: Duration,
    request_time: Duration,
    open: Mutex<Vec<Arc<HttpConnection>>>,
}

/// Keeps a connection listed among the open ones, until it is dropped.
pub struct ConnectionGuard {
    table: Arc<Connections>,
    pub connection: Arc<HttpConnection>,
}

impl Connections {
    pub fn new(options: &Options) -> Arc<Self> {
        let idle_time = options.idle_time();
        let request_time = options.request_time();
        Arc::new(Self {
            max: options.max_connections,
            idle_time,
            request_time,
            open: Mutex::default(),
        })
    }

    /// Lists a new connection, and evicts another if there are too many. `None` if all are serving agents.
    pub fn admit(self: &Arc<Self>) -> Option<ConnectionGuard> {
        let mut open = self.open.lock();
        if open.len() >= self.max {
            let least_needed = least_needed(&open)?;
            open.swap_remove(least_needed).evicted.notify_one();
        }
        let state = Mutex::new((ConnectionPhase::Unauthenticated, Instant::now()));
        let connection = Arc::new(HttpConnection {
            state,
            evicted: Notify::new(),
        });
        open.push(connection.clone());
        Some(ConnectionGuard {
            table: self.clone(),
            connection,
        })
    }
}

/// The idle or unauthenticated connection that has waited longest. Once more than a quarter are
/// unauthenticated, only those are chosen, so that a flood spares agents. Below that an idle one may go,
/// since every agent's connection begins unauthenticated.
fn least_needed(open: &[Arc<HttpConnection>]) -> Option<usize> {
    let states = || open.iter().map(|connection| *connection.state.lock());
    let is_flooded = 4 * states()
        .filter(|(phase, _)| *phase == ConnectionPhase::Unauthenticated)
        .count()
        > open.len();
    states()
        .enumerate()
        .filter(|(_, (phase, _))| {
            *phase == ConnectionPhase::Unauthenticated
                || (*phase == ConnectionPhase::Idle && !is_flooded)
        })
        .min_by_key(|(_, (_, since))| *since)
        .map(|(index, _)| index)
}

impl ConnectionGuard {
    /// Resolves when the connection has been in its phase for too long, or is evicted.
    pub async fn expired(&self) {
        let Connections {
            idle_time,
            request_time,
            ..
        } = *self.table;
        loop {
            let now = Instant::now();
            let deadline = match *self.connection.state.lock() {
                (ConnectionPhase::Unauthenticated, since) => since + request_time,
                (ConnectionPhase::Working, _) => now + idle_time,
                (ConnectionPhase::Streaming, since) => since + KEEP_ALIVE + idle_time,
                (ConnectionPhase::Idle, since) => since + idle_time,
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

impl Drop for ConnectionGuard {
    fn drop(&mut self) {
        self.table
            .open
            .lock()
            .retain(|other| !Arc::ptr_eq(other, &self.connection));
    }
}
