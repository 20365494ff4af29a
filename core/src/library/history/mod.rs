//! The summaries and replays of disposed matches.
//!
//! A summary is the authority on its match. Indexes list the summaries in order, so that neither starting
//! nor reading a page depends on how many there are.

mod archive;
mod index;
mod listing;
mod recent;
mod repair;
mod session;
mod trim;

use std::time::Instant;

use self::index::Scope;
pub(super) use self::listing::PageRequest;
pub(super) use self::recent::RecentMatches;

use super::handle::Core;
use super::records::PastMatch;
use crate::data::{Emit, Tape};
use crate::host::{Event, Trace, Warning};
use crate::object;

/// What the store's thread remembers of the history between jobs.
#[derive(Default)]
pub(super) struct HistoryUpkeep {
    /// An index that could not be read, and is to be made again from the summaries.
    damaged: Option<Scope>,
    /// When the history was last found within its limits. `None` if it may have outgrown them since.
    trimmed_at: Option<Instant>,
}

impl Core {
    fn describe_match(&self, id: &str, past: &PastMatch) -> Tape {
        let own = object! { "id" => id, "game" => self.manifest.id, "disposedAt" => past.disposed_at, "replayBytes" => past.replay_bytes };
        Tape::overlay(own.root(), past.summary.to_tape().root())
    }

    /// Whether a match is too old to be shown, though it may not have been deleted yet.
    fn has_expired(&self, disposed_at: u64) -> bool {
        let max_age_ms = self.history_limits.and_then(|limits| limits.max_age_ms);
        max_age_ms.is_some_and(|max_age_ms| self.now().saturating_sub(disposed_at) >= max_age_ms)
    }

    fn trace_dropped_replay(&self, id: &str, cause: &str) {
        let text = format!("the history has {id} without its replay: {cause}");
        self.emit(Event::Trace(Trace::Warning {
            code: Warning::ReplayDropped,
            text,
        }));
    }
}
