//! What a seat remembers of its agent between calls.

use serde::{Deserialize, Serialize};

use crate::control::principal::PRESENCE_MS;
use crate::model::{Clock, Millis};

/// What an agent's waits have told it of its seat. Only a commander can come to a seat unawares.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Told {
    Nothing,
    /// That it has a seat, but not that the match has started.
    Seating,
    #[default]
    Everything,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct AgentState {
    seen_at: Option<Millis>,
    is_ready: bool,
    #[serde(skip)]
    told: Told,
    /// The version of the seat's signals that it last saw.
    signals_seen: u64,
}

impl AgentState {
    /// For a new occupant, to whom the signals so far are no news.
    pub(super) fn after_signals(signals_seen: u64) -> Self {
        Self {
            signals_seen,
            ..Self::default()
        }
    }

    /// For a commander that arrives from the lobby.
    pub(super) fn arrive(&mut self, is_ready: bool, seen_at: Option<Millis>) {
        self.is_ready = is_ready;
        self.seen_at = seen_at;
        self.told = Told::Nothing;
    }

    /// The same on a clock that is `offset` further on.
    pub(super) fn shifted(self, offset: Millis) -> Self {
        Self {
            seen_at: self.seen_at.map(|seen| seen + offset),
            ..self
        }
    }

    pub(super) fn dismiss(&mut self) {
        self.seen_at = None;
        self.is_ready = false;
    }

    pub fn note_call(&mut self, now: Millis) {
        self.seen_at = Some(now);
    }

    pub fn has_called(&self) -> bool {
        self.seen_at.is_some()
    }

    pub(super) fn has_called_lately(&self, clock: &Clock) -> bool {
        self.seen_at
            .is_some_and(|seen| clock.now() - seen < PRESENCE_MS)
    }

    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    pub fn set_ready(&mut self) {
        self.is_ready = true;
    }

    /// Takes note of what a wait tells it now, and gives what it knew before.
    pub fn tell(&mut self, told: Told) -> Told {
        std::mem::replace(&mut self.told, told)
    }

    pub fn has_new_signals(&self, version: u64) -> bool {
        self.signals_seen < version
    }

    pub fn see_signals(&mut self, version: u64) {
        self.signals_seen = version;
    }
}
