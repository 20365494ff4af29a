//! What a match needs of the library above it: commanders, the pool and the history.

use std::sync::Arc;

use super::desk::Desk;
use super::mailbox::{Letter, Mailbox};
use super::mandate::Settings;
use super::replay_reader::RecordedReplay;
use super::shelf::{Fetch, Shelf};
use super::{Assignment, Error, Millis, Outcome, PolicySource};
use crate::data::{Tape, Value};
use crate::process::Task;

pub(crate) trait Keeper: Send + Sync {
    /// Checks the commanders and policies that `assignments` name, and gives each commander's settings.
    fn vet(
        &self,
        match_id: &str,
        assignments: &[Assignment],
    ) -> Result<Vec<Option<Settings>>, Error>;

    /// Takes the commanders of `assignments` out of the lobby: all of them, or none.
    fn seat(
        &self,
        mailbox: &Arc<Mailbox>,
        assignments: &[Assignment],
    ) -> Result<Vec<Seated>, Error>;

    /// Checks the pool entry `named`, or else picks one at random if there is any.
    fn pick(&self, role: usize, named: Option<&str>) -> Result<Option<String>, Error>;

    /// Counts a draft of the entry, and reads its code.
    fn draft(&self, policy_id: &str) -> Fetch;

    fn count_outcome(&self, policy_id: &str, outcome: Outcome);

    /// Gives the new entry's id.
    fn publish(
        &self,
        publisher: &Publisher,
        role: usize,
        source: PolicySource,
    ) -> Task<Result<String, Error>>;

    fn archive(&self, finished: Finished);
}

/// Whose quota a published policy counts against.
#[derive(Clone)]
pub(crate) enum Publisher {
    Owner(String),
    Team { match_id: Arc<str>, team: String },
}

/// One commander's hold on one seat.
pub(crate) trait Tie: Send + Sync {
    fn shelf(&self) -> Arc<dyn Shelf>;

    fn desk(&self) -> &Desk;

    /// Sends a call to wherever the commander's role is now.
    fn forward(&self, letter: Letter);

    /// The seat's status has changed.
    fn note_status(&self);

    /// Its agent told the owner `{role, tick, text}`.
    fn note_said(&self, said: Value<'_>);

    /// Returns the role to the lobby. Only the first call counts.
    fn release(&self, parting: Parting);
    /// Whether the role has gone back to the lobby.
    fn is_released(&self) -> bool;
}

/// How a commander left its seat.
#[derive(Clone, Copy, Default)]
pub(crate) struct Parting {
    pub tick: Option<u64>,
    /// `None` if it was interrupted.
    pub outcome: Option<Outcome>,
    /// Whether the outcome goes on the commander's record.
    pub counts: bool,
}

/// A commander in its seat. Dropping it interrupts the seating.
pub(crate) struct Seated {
    pub seat: super::Seat,
    pub tie: Arc<dyn Tie>,
    /// It was ready for its reservation.
    pub is_ready: bool,
    pub seen_at: Option<Millis>,
    /// They may have changed since the assignment was first checked.
    pub settings: Settings,
}

impl Drop for Seated {
    fn drop(&mut self) {
        self.tie.release(Parting::default());
    }
}

/// What the library has to tell a commander's seat.
pub(crate) enum Notice {
    /// As they were, and as they are.
    Settings(Box<[Settings; 2]>),
    /// Its token was rotated.
    Revoked,
    /// Its active version for the role has changed.
    Redeployed,
    /// It was deleted, or another host seated it first.
    Unseated,
}

/// A match for the history.
pub(crate) struct Finished {
    pub id: Arc<str>,
    pub summary: Tape,
    /// The replay, or why there is none.
    pub replay: Result<RecordedReplay, Error>,
}
