//! Reads and describes the summaries of past matches.

use crate::data::{Emit, Tape};
use crate::host::{Error, Warning};
use crate::library::context::LibraryContext;
use crate::library::records::{PastMatch, is_plain};
use crate::library::store::Kind;
use crate::library::transactions::Transactions;
use crate::object;

/// Whether `id` is safe to look up, which for JSON files means to use as a file's name.
pub(super) fn is_match_id(id: &str) -> bool {
    is_plain(id) && id.len() <= 64
}

pub(super) fn describe_match(context: &LibraryContext, id: &str, past: &PastMatch) -> Tape {
    let own = object! { "id" => id, "game" => context.manifest.id, "disposedAt" => past.disposed_at, "replayBytes" => past.replay_bytes };
    Tape::overlay(own.root(), past.summary.to_tape().root())
}

/// Whether a match is too old to be shown, though it may not have been deleted yet.
pub(super) fn has_expired(context: &LibraryContext, disposed_at: u64) -> bool {
    let max_age_ms = context.history_limits.and_then(|limits| limits.max_age_ms);
    max_age_ms.is_some_and(|max_age_ms| context.now().saturating_sub(disposed_at) >= max_age_ms)
}

pub(super) fn warn_of_dropped_replay(context: &LibraryContext, id: &str, cause: &str) {
    let text = format!("the history has {id} without its replay: {cause}");
    context.events.warn(Warning::ReplayDropped, text);
}

/// `None` for a damaged summary, which is reported.
pub(super) fn parse_or_report(tx: &mut Transactions, id: &str, text: &str) -> Option<PastMatch> {
    tx.stores()
        .parse_listed(id, Some(text))
        .unwrap_or_else(|fault| {
            tx.report(&fault.into());
            None
        })
}

/// Every summary with its id. A damaged one is reported and skipped.
pub(super) fn read_all(tx: &mut Transactions) -> Result<Vec<(String, PastMatch)>, Error> {
    let listed = tx.stores().list(Kind::Match)?.into_iter();
    Ok(listed
        .filter_map(|(id, text)| parse_or_report(tx, &id, &text).map(|past| (id, past)))
        .collect())
}

/// The summary of the match `id`, if the history has it and it has not expired.
pub(super) fn read_one(tx: &mut Transactions, id: &str) -> Result<Option<PastMatch>, Error> {
    if tx.context().history_limits.is_none() || !is_match_id(id) {
        return Ok(None);
    }
    let text = tx.stores().get(Kind::Match, id)?;
    let past: Option<PastMatch> = tx.stores().parse_listed(id, text.as_deref())?;
    Ok(past.filter(|past| !has_expired(tx.context(), past.disposed_at)))
}
