//! Reads and describes the summaries of past matches.

use crate::data::{Emit, Map, Tape};
use crate::host::{Error, Warning};
use crate::library::context::LibraryContext;
use crate::library::records::{MatchRecord, is_plain};
use crate::library::store::RecordKind;
use crate::library::transactions::Transactions;
use crate::library::types::{PastMatch, Stored};

/// Whether `id` is safe to look up, which for JSON files means to use as a file's name.
pub(super) fn is_match_id(id: &str) -> bool {
    is_plain(id) && id.len() <= 64
}

pub(super) fn describe_match(context: &LibraryContext, id: &str, past: &MatchRecord) -> PastMatch {
    describe_with_summary(context, id, past, as_members(past.summary.to_tape()))
}

/// For a caller that still has the `summary` that `past` was made from.
pub(super) fn describe_with_summary(
    context: &LibraryContext,
    id: &str,
    past: &MatchRecord,
    summary: Tape,
) -> PastMatch {
    PastMatch {
        id: id.into(),
        game: context.manifest.id.clone(),
        disposed_at: past.disposed_at,
        replay_bytes: past.replay_bytes,
        summary: Stored::new(summary),
    }
}

/// A summary is written beside the members of [`PastMatch`], so one that was edited in its store must
/// be made an object that repeats none of them.
fn as_members(summary: Tape) -> Tape {
    const TAKEN_KEYS: [&str; 4] = ["id", "game", "disposedAt", "replayBytes"];
    let object = summary.root().as_object();
    if object.is_some()
        && TAKEN_KEYS
            .iter()
            .all(|key| summary.root().get(key).is_none())
    {
        return summary;
    }
    let members = object
        .into_iter()
        .flat_map(|object| object.iter())
        .map(|(key, value)| (key.as_str(), value));
    Map(members
        .filter(|(key, _)| !TAKEN_KEYS.contains(key))
        .collect())
    .to_tape()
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
pub(super) fn parse_or_report(tx: &mut Transactions, id: &str, text: &str) -> Option<MatchRecord> {
    tx.stores()
        .parse_listed(id, Some(text))
        .unwrap_or_else(|fault| {
            tx.report(&fault.into());
            None
        })
}

/// Every summary with its id. A damaged one is reported and skipped.
pub(super) fn read_all(tx: &mut Transactions) -> Result<Vec<(String, MatchRecord)>, Error> {
    let listed = tx.stores().list(RecordKind::Match)?.into_iter();
    Ok(listed
        .filter_map(|(id, text)| parse_or_report(tx, &id, &text).map(|past| (id, past)))
        .collect())
}

/// The summary of the match `id`, if the history has it and it has not expired.
pub(super) fn read_one(tx: &mut Transactions, id: &str) -> Result<Option<MatchRecord>, Error> {
    if tx.context().history_limits.is_none() || !is_match_id(id) {
        return Ok(None);
    }
    let text = tx.stores().get(RecordKind::Match, id)?;
    let past: Option<MatchRecord> = tx.stores().parse_listed(id, text.as_deref())?;
    Ok(past.filter(|past| !has_expired(tx.context(), past.disposed_at)))
}
