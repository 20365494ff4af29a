//! Keeps the history within the limits that it has.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::archive::Archive;
use super::index::{Index, IndexScope};
use super::indexes::Indexes;
use super::summaries::{has_expired, is_match_id, parse_or_report, warn_of_dropped_replay};
use crate::host::Error;
use crate::library::records::Position;
use crate::library::storage::HistoryLimits;
use crate::library::store::RecordKind;
use crate::library::transactions::Transactions;

/// How soon the limits are checked again when no match has been added. Matches also grow old.
const RECHECK: Duration = Duration::from_secs(30);
/// The deletions of one call, so that other work never waits long.
const DELETIONS_AT_ONCE: usize = 16;
/// A replay is outsized if it takes this share of `max_bytes`, and this many times the mean of the others.
const OUTSIZED_SHARE: u64 = 10;
const OUTSIZED_FACTOR: u64 = 4;

fn is_outsized(bytes: u64, index: &Index, max_bytes: u64) -> bool {
    let mean_of_others =
        index.bytes().saturating_sub(bytes) / index.count().saturating_sub(1).max(1);
    bytes > max_bytes / OUTSIZED_SHARE && bytes > OUTSIZED_FACTOR * mean_of_others
}

pub(super) struct Trimmer {
    indexes: Indexes,
    archive: Archive,
    /// When the history was last found within its limits. `None` if it may have outgrown them since.
    trimmed_at: Mutex<Option<Instant>>,
}

impl Trimmer {
    pub fn new(indexes: Indexes, archive: Archive) -> Self {
        Self {
            indexes,
            archive,
            trimmed_at: Mutex::default(),
        }
    }

    /// Has the next step check the limits, however recent the last check was.
    pub fn mark_due(&self) {
        *self.trimmed_at.lock() = None;
    }

    /// Deletes some of what is beyond the limits, and says whether there may be more.
    pub fn step(&self, tx: &mut Transactions) -> Result<bool, Error> {
        let limits = tx.context().history_limits.unwrap_or_default();
        let is_due = self
            .trimmed_at
            .lock()
            .is_none_or(|at| tx.context().timer.since(at) >= RECHECK);
        if limits == HistoryLimits::default() || !is_due {
            return Ok(false);
        }
        for _ in 0..DELETIONS_AT_ONCE {
            if !self
                .indexes
                .with_repair(tx, |tx| self.trim_one(tx, limits))?
            {
                *self.trimmed_at.lock() = Some(tx.context().timer.now());
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Says whether anything had to go.
    fn trim_one(&self, tx: &mut Transactions, limits: HistoryLimits) -> Result<bool, Error> {
        let index = self.indexes.read(tx, &IndexScope::All)?;
        let Some((oldest, _)) = index.oldest(tx)? else {
            return Ok(false);
        };
        let is_surplus = limits.max_matches.is_some_and(|most| index.count() > most)
            || has_expired(tx.context(), oldest.disposed_at());
        if !is_surplus {
            let Some(max_bytes) = limits.max_bytes.filter(|most| index.bytes() > *most) else {
                return Ok(false);
            };
            // One replay must not push out many others, so it goes before they do.
            if let Some((position, bytes)) = index.largest(tx)?
                && is_outsized(bytes, &index, max_bytes)
            {
                if self.check_listing(tx, &position)? {
                    self.archive.delete_replay(tx, position.id())?;
                    let cause = format!(
                        "its {bytes} bytes would have pushed other matches out of history.maxBytes"
                    );
                    warn_of_dropped_replay(tx.context(), position.id(), &cause);
                }
                return Ok(true);
            }
        }
        if self.check_listing(tx, &oldest)? {
            self.archive.delete(tx, oldest.id())?;
        }
        Ok(true)
    }

    /// Whether a summary stands at `position`. An item whose summary is missing, damaged or edited could
    /// never be trimmed, so this takes it out of the index.
    fn check_listing(&self, tx: &mut Transactions, position: &Position) -> Result<bool, Error> {
        let id = position.id();
        if is_match_id(id)
            && let Some(text) = tx.stores().get(RecordKind::Match, id)?
            && let Some(past) = parse_or_report(tx, id, &text)
            && Position::of(id, &past) == *position
        {
            return Ok(true);
        }
        self.indexes
            .unlist(tx, &IndexScope::All, std::slice::from_ref(position))?;
        Ok(false)
    }
}
