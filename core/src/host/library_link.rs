//! What a match needs of the library above it: commanders, the pool and the history.

use std::sync::Arc;

use crate::control::calls::LadderCall;
use crate::control::mail::Mailbox;
use crate::control::policy::{BuiltPolicy, Fetch, Publisher};
use crate::control::settings::{Mandate, SeatSettings};
use crate::host::calls::LaterAnswer;
use crate::host::played::{PlayedGame, SeatJournal};
use crate::host::replay::RecordedReplay;
use crate::host::reports::MatchSummary;
use crate::host::seats::SeatedCommander;
use crate::host::setup::Assignment;
use crate::model::{Error, Outcome};
use crate::process::Task;

pub(crate) trait LibraryLink: Send + Sync {
    /// Checks the commanders and policies that `assignments` name, and gives each commander's settings.
    fn check_assignments(
        &self,
        match_id: &str,
        assignments: &[Assignment],
    ) -> Result<Vec<Option<SeatSettings>>, Error>;

    /// Takes the commanders of `assignments` out of the lobby: all of them, or none.
    fn seat(
        &self,
        mailbox: &Arc<Mailbox>,
        assignments: &[Assignment],
    ) -> Result<Vec<SeatedCommander>, Error>;

    /// Checks the pool entry `named`, or else picks one at random if there is any.
    fn pick(&self, role: usize, named: Option<&str>) -> Result<Option<String>, Error>;

    /// Counts a draft of the entry, and reads its code.
    fn draft(&self, policy_id: &str) -> Fetch;

    /// Reads the code of an enabled entry, and counts no draft. `None` if it is for another role.
    fn fetch_entry(&self, policy_id: &str, role: usize) -> Result<Option<Fetch>, Error>;

    /// Reads a version that a commander keeps, or else its active one. `None` if it has no such version for `role`.
    fn fetch_version(
        &self,
        owner: &str,
        commander: &str,
        role: usize,
        version: Option<u32>,
    ) -> Result<Option<Fetch>, Error>;

    fn mandate_of(&self, owner: &str, commander: &str) -> Result<Mandate, Error>;

    fn serve_ladder_call(
        &self,
        publisher: &Publisher,
        role: usize,
        call: LadderCall,
    ) -> LaterAnswer;

    fn count_outcome(&self, policy_id: &str, outcome: Outcome);

    /// Gives the new entry's id.
    fn publish(
        &self,
        publisher: &Publisher,
        role: usize,
        source: BuiltPolicy,
    ) -> Task<Result<String, Error>>;

    fn archive(&self, finished: FinishedMatch);

    /// Reads a match from the history. `then` runs on a worker, and gets `None` unless the commander played
    /// `role` in it.
    fn read_played(&self, commander: &str, role: usize, match_id: &str, then: OnPlayedGame);
}

pub(crate) type OnPlayedGame = Box<dyn FnOnce(Result<Option<PlayedGame>, Error>) + Send>;

/// A match for the history.
pub(crate) struct FinishedMatch {
    pub id: Arc<str>,
    pub summary: MatchSummary,
    /// The replay, or why there is none.
    pub replay: Result<RecordedReplay, Error>,
    pub journals: Vec<SeatJournal>,
}
