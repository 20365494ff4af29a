//! The listener's connections: how long each may linger, and what happens when there are too many.
//!
//! Closing a connection whose client is about to send resets it. So one without a place stays open for a short while.
//! If an agent's request comes on it, it takes the place of one that rests, or else the request is told when to retry.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::mcp::Options;
use crate::mcp::reply::KEEP_ALIVE;
use crate::process::platform::make_room_for_sockets;

/// The most connections without a place.
const UNPLACED_MAX: usize = 1024;
const UNPLACED_TIME: Duration = Duration::from_secs(5);

/// A connection in an earlier phase gives up its place first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConnectionPhase {
    /// No request has shown a valid token yet.
    Unauthenticated,
    /// An agent's request has its answer, which the client may still be reading.
    Idle,
    /// An agent's request is being read or answered. Both have limits of their own.
    Working,
    /// Events are going out. They stop if the client does not read them.
    Streaming,
}

#[derive(Clone, Copy)]
struct ConnectionState {
    phase: ConnectionPhase,
    since: Instant,
    unplaced_since: Option<Instant>,
    is_crowded_out: bool,
}

struct HttpConnection {
    state: Mutex<ConnectionState>,
    lost_place: Notify,
}

impl HttpConnection {
    fn change(&self, edit: impl FnOnce(&mut ConnectionState)) {
        edit(&mut self.state.lock());
        self.lost_place.notify_one();
    }
}

/// Why a connection has to close.
#[derive(PartialEq, Eq)]
pub enum Expiry {
    TimeIsUp,
    /// Even the connections without a place are too many.
    CrowdedOut,
}

pub struct Connections {
    places: usize,
    unplaced_max: usize,
    idle_time: Duration,
    request_time: Duration,
    open: Mutex<OpenConnections>,
}

#[derive(Default)]
struct OpenConnections {
    placed: Vec<Arc<HttpConnection>>,
    /// The oldest is first.
    unplaced: VecDeque<Arc<HttpConnection>>,
}

/// Keeps a connection listed among the open ones, until it is dropped.
pub struct ConnectionGuard {
    table: Arc<Connections>,
    connection: Arc<HttpConnection>,
}

impl Connections {
    pub fn new(options: &Options) -> Arc<Self> {
        let room = make_room_for_sockets(options.max_connections + UNPLACED_MAX);
        // With too few descriptors for both kinds, those without a place get a quarter.
        let unplaced_max = room
            .saturating_sub(options.max_connections)
            .max(room / 4)
            .clamp(1, UNPLACED_MAX);
        Arc::new(Self {
            places: options
                .max_connections
                .min(room.saturating_sub(unplaced_max)),
            unplaced_max,
            idle_time: options.idle_time(),
            request_time: options.request_time(),
            open: Mutex::default(),
        })
    }

    /// Lists a new connection. It displaces no agent's, since it may be anybody's.
    pub fn admit(self: &Arc<Self>) -> ConnectionGuard {
        let connection = Arc::new(HttpConnection {
            state: Mutex::new(ConnectionState {
                phase: ConnectionPhase::Unauthenticated,
                since: Instant::now(),
                unplaced_since: None,
                is_crowded_out: false,
            }),
            lost_place: Notify::new(),
        });
        let mut open = self.open.lock();
        if !self.place(&mut open, &connection, ConnectionPhase::Unauthenticated) {
            self.unplace(&mut open, Arc::clone(&connection));
        }
        ConnectionGuard {
            table: Arc::clone(self),
            connection,
        }
    }

    /// Gives it a free place, or else that of a connection in the phase `displaces` or an earlier one. Of those, the
    /// earliest phase goes first, and then the one that has been in it longest.
    fn place(
        &self,
        open: &mut OpenConnections,
        connection: &Arc<HttpConnection>,
        displaces: ConnectionPhase,
    ) -> bool {
        let mut displaced = None;
        if open.placed.len() >= self.places {
            let states = open
                .placed
                .iter()
                .map(|other| *other.state.lock())
                .enumerate();
            let least_needed = states
                .filter(|(_, state)| state.phase <= displaces)
                .min_by_key(|(_, state)| (state.phase, state.since));
            let Some((index, _)) = least_needed else {
                return false;
            };
            displaced = Some(open.placed.swap_remove(index));
        }
        open.unplaced
            .retain(|other| !Arc::ptr_eq(other, connection));
        open.placed.push(Arc::clone(connection));
        connection.state.lock().unplaced_since = None;
        if let Some(displaced) = displaced {
            self.unplace(open, displaced);
        }
        true
    }

    fn unplace(&self, open: &mut OpenConnections, connection: Arc<HttpConnection>) {
        connection.change(|state| state.unplaced_since = Some(Instant::now()));
        open.unplaced.push_back(connection);
        if open.unplaced.len() > self.unplaced_max
            && let Some(oldest) = open.unplaced.pop_front()
        {
            oldest.change(|state| state.is_crowded_out = true);
        }
    }
}

impl ConnectionGuard {
    /// Starts the clock of `phase`.
    pub fn enter(&self, phase: ConnectionPhase) {
        let mut state = self.connection.state.lock();
        (state.phase, state.since) = (phase, Instant::now());
    }

    /// For an agent's request. It says `false` if every place is serving another.
    pub fn begin_work(&self) -> bool {
        let state = *self.connection.state.lock();
        let find_place = || {
            self.table.place(
                &mut self.table.open.lock(),
                &self.connection,
                ConnectionPhase::Idle,
            )
        };
        let has_place = !state.is_crowded_out && (state.unplaced_since.is_none() || find_place());
        if has_place {
            self.enter(ConnectionPhase::Working);
        }
        has_place
    }

    /// Resolves when the connection has been in its phase or without a place for too long.
    pub async fn expired(&self) -> Expiry {
        let Connections {
            idle_time,
            request_time,
            ..
        } = *self.table;
        loop {
            let (now, state) = (Instant::now(), *self.connection.state.lock());
            if state.is_crowded_out {
                return Expiry::CrowdedOut;
            }
            let of_phase = match state.phase {
                ConnectionPhase::Unauthenticated => state.since + request_time,
                ConnectionPhase::Working => now + idle_time,
                ConnectionPhase::Streaming => state.since + KEEP_ALIVE + idle_time,
                ConnectionPhase::Idle => state.since + idle_time,
            };
            let deadline = state
                .unplaced_since
                .map_or(of_phase, |since| of_phase.min(since + UNPLACED_TIME));
            if deadline <= now {
                return Expiry::TimeIsUp;
            }
            // No phase that begins later ends before `now + idle_time`, so a new phase need not wake us.
            let next_look = deadline.min(now + idle_time);
            _ = timeout_at(next_look, self.connection.lost_place.notified()).await;
        }
    }
}

impl Drop for ConnectionGuard {
    fn drop(&mut self) {
        let is_another = |other: &Arc<HttpConnection>| !Arc::ptr_eq(other, &self.connection);
        let mut open = self.table.open.lock();
        open.placed.retain(is_another);
        open.unplaced.retain(is_another);
    }
}
