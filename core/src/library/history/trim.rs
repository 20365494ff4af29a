//! Keeps the history within the limits that it has.

use std::time::{Duration, Instant};

use super::index::{Index, Item, Position, Scope};
use super::listing::is_match_id;
use crate::host::Error;
use crate::library::ledger::Ledger;
use crate::library::{HistoryLimits, Kind};

/// How soon the limits are checked again when no match has been added. Matches also grow old.
const RECHECK: Duration = Duration::from_secs(30);
/// The deletions of one call, so that other work never waits long.
const DELETIONS_AT_ONCE: usize = 16;
/// A replay is outsized if it takes this share of `max_bytes`, and this many times the mean of the others.
const OUTSIZED_SHARE: u64 = 10;
const OUTSIZED_FACTOR: u64 = 4;

fn is_outsized((_, bytes): &Item, index: &Index, max_bytes: u64) -> bool {
    let mean_of_others =
        index.bytes().saturating_sub(*bytes) / index.count().saturating_sub(1).max(1);
    *bytes > max_bytes / OUTSIZED_SHARE && *bytes > OUTSIZED_FACTOR * mean_of_others
}

impl Ledger {
    /// Deletes some of what is beyond the limits, and says whether there may be more.
    pub fn trim_history(&mut self) -> Result<bool, Error> {
        let limits = self
            .core
            .history_limits
            .filter(|limits| *limits != HistoryLimits::default());
        let is_due = self
            .history
            .trimmed_at
            .is_none_or(|trimmed_at| trimmed_at.elapsed() >= RECHECK);
        let Some(limits) = limits.filter(|_| is_due) else {
            return Ok(false);
        };
        for _ in 0..DELETIONS_AT_ONCE {
            if !self.with_indexes(|ledger| ledger.trim_one(limits))? {
                self.history.trimmed_at = Some(Instant::now());
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Says whether anything had to go.
    fn trim_one(&mut self, limits: HistoryLimits) -> Result<bool, Error> {
        let index = Index::read(self, &Scope::All)?;
        let Some((oldest, _)) = index.oldest(self)? else {
            return Ok(false);
        };
        let is_surplus = limits.max_matches.is_some_and(|most| index.count() > most)
            || self.core.has_expired(oldest.disposed_at());
        if !is_surplus {
            let Some(max_bytes) = limits.max_bytes.filter(|most| index.bytes() > *most) else {
                return Ok(false);
            };
            // One replay must not push out many others, so it goes before they do.
            if let Some((position, bytes)) = index
                .largest(self)?
                .filter(|item| is_outsized(item, &index, max_bytes))
            {
                if self.is_listed_rightly(&position)? {
                    self.delete_replay(position.id())?;
                    let cause = format!(
                        "its {bytes} bytes would have pushed other matches out of history.maxBytes"
                    );
                    self.core.trace_dropped_replay(position.id(), &cause);
                }
                return Ok(true);
            }
        }
        if self.is_listed_rightly(&oldest)? {
            self.delete_match(oldest.id())?;
        }
        Ok(true)
    }

    /// An item whose summary is missing, damaged or edited could never be trimmed, so this takes it out of the index.
    fn is_listed_rightly(&mut self, position: &Position) -> Result<bool, Error> {
        let id = position.id();
        let text = if is_match_id(id) {
            self.text(Kind::Match, id)?
        } else {
            None
        };
        let past = text.and_then(|text| self.parse_summary(id, &text));
        if past.is_some_and(|past| Position::of(id, &past) == *position) {
            return Ok(true);
        }
        self.unlist(&Scope::All, std::slice::from_ref(position))
            .map(|()| false)
    }
}
