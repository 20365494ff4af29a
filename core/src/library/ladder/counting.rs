//! The commits that change ratings.
//!
//! A shared store makes each atomically. Any other only keeps the order of its writes: each entry's copy of the
//! match, then the ratings, and last the pairing. So a commit that a crash has cut short can be finished.

use super::rating::{Rating, rate_in_groups};
use crate::host::{Error, Outcome};
use crate::library::ladder_records::{KEPT_MATCHES, KeptMatch, Pairing, RatingRecord, match_key};
use crate::library::records::{self, Format};
use crate::library::state::SharedState;
use crate::library::store::{Expected, RecordKind, Write};
use crate::library::transactions::Transactions;
use crate::library::types::{LadderMatch, LadderMatchEntry};
use crate::sandbox::PolicyCode;

/// What the games of a pairing came to.
pub(in crate::library) struct MatchResult {
    pub games: u64,
    /// In the pairing's order.
    pub entries: Vec<EntryResult>,
}

pub(in crate::library) struct EntryResult {
    pub points: f64,
    pub failed: bool,
    pub error: Option<PolicyCode>,
}

/// An entry's rating, as its store has it.
struct StoredRating<'a> {
    id: &'a str,
    text: Option<String>,
    record: Option<RatingRecord>,
}

fn read_ratings<'a>(
    tx: &mut Transactions,
    pairing: &'a Pairing,
) -> Result<Vec<StoredRating<'a>>, Error> {
    let ids: Vec<&str> = pairing.entries.iter().map(String::as_str).collect();
    let texts = tx.stores().get_many(RecordKind::Rating, &ids)?;
    let read = |(id, text): (&'a str, Option<String>)| {
        let record = tx.stores().parse_listed(id, text.as_deref())?;
        Ok(StoredRating { id, text, record })
    };
    ids.into_iter().zip(texts).map(read).collect()
}

fn rated(
    pairing: &Pairing,
    result: &MatchResult,
    ratings: &[StoredRating<'_>],
    at: u64,
) -> LadderMatch {
    let count_of = |is_counted: &dyn Fn(f64) -> bool| {
        result
            .entries
            .iter()
            .filter(|other| is_counted(other.points))
            .count()
    };
    let ranked = |(stored, own): (&StoredRating<'_>, &EntryResult)| {
        (
            Rating::of(stored.record.as_ref()),
            1 + count_of(&|points| points > own.points),
        )
    };
    let before: Vec<_> = ratings.iter().zip(&result.entries).map(ranked).collect();
    // Such a match says nothing of who is better.
    let have_all_failed = result.entries.iter().all(|entry| entry.failed)
        && before.iter().all(|(_, rank)| *rank == 1);
    let after = if have_all_failed {
        before.iter().map(|(rating, _)| *rating).collect()
    } else {
        rate_in_groups(&before)
    };
    let entry = |(position, after): (usize, Rating)| {
        let own = &result.entries[position];
        LadderMatchEntry {
            policy_id: pairing.entries[position].clone(),
            points: own.points,
            outcome: match (before[position].1, count_of(&|points| points == own.points)) {
                _ if have_all_failed => Outcome::Loss,
                (1, 1) => Outcome::Win,
                (1, _) => Outcome::Draw,
                _ => Outcome::Loss,
            },
            failed: own.failed,
            error: own.error,
            rating: after.assured(),
            skill: after.skill(),
            uncertainty: after.uncertainty(),
        }
    };
    LadderMatch {
        id: pairing.id.clone(),
        at,
        seed: pairing.seed,
        games: result.games,
        entries: after.into_iter().enumerate().map(entry).collect(),
    }
}

/// The match, if some of the ratings have it already.
fn cut_short(
    tx: &mut Transactions,
    pairing: &Pairing,
    ratings: &[StoredRating<'_>],
) -> Result<Option<LadderMatch>, Error> {
    let has_it = |stored: &StoredRating<'_>| {
        let record = stored
            .record
            .as_ref()
            .filter(|record| record.last_match == pairing.id)?;
        Some(match_key(stored.id, record.matches() - 1))
    };
    let Some(key) = ratings.iter().find_map(has_it) else {
        return Ok(None);
    };
    let (stores, kind) = (tx.stores(), RecordKind::LadderMatch);
    let text = stores
        .get(kind, &key)?
        .ok_or_else(|| stores.fault(kind, &key, "is missing"))?;
    Ok(Some(stores.parse::<KeptMatch>(kind, &key, &text)?.played))
}

/// The writes that add `played` to those of `ratings` that lack it.
fn writes_for(played: &LadderMatch, ratings: &[StoredRating<'_>]) -> Vec<Write> {
    let (mut copies, mut changes) = (Vec::new(), Vec::new());
    for (stored, entry) in ratings.iter().zip(&played.entries) {
        let before = stored.record.as_ref();
        if before.is_some_and(|record| record.last_match == played.id) {
            continue;
        }
        let copy = KeptMatch {
            format: Format,
            number: before.map_or(0, RatingRecord::matches),
            played: played.clone(),
        };
        let mut after = RatingRecord {
            format: Format,
            skill: entry.skill,
            uncertainty: entry.uncertainty,
            record: before.map(|record| record.record).unwrap_or_default(),
            last_match: played.id.clone(),
        };
        after.record.count(entry.outcome);
        copies.push(Write {
            kind: RecordKind::LadderMatch,
            key: match_key(stored.id, copy.number),
            value: Some(records::print(&copy)),
            expected: Expected::Anything,
        });
        changes.push(Write {
            kind: RecordKind::Rating,
            key: stored.id.into(),
            value: Some(records::print(&after)),
            expected: Expected::Exactly(stored.text.clone()),
        });
    }
    copies.extend(changes);
    copies
}

/// Whether the entry has left the pool. Another host's withdrawal shows first in the lack of its rating.
fn is_gone(state: &SharedState, stored: &StoredRating<'_>) -> bool {
    let locked = state.lock();
    let was_rated = locked.cache().ladder().rating(stored.id).is_some();
    locked.cache().pool().entry(stored.id).is_none() || (was_rated && stored.record.is_none())
}

/// What to do with a pairing.
#[derive(Clone, Copy)]
pub(super) enum Settlement<'a> {
    Count(&'a MatchResult),
    /// Delete it uncounted.
    Drop,
    /// Nothing, unless its count was cut short.
    Recover,
}

/// Settles the pairing `id` under `key`, unless a host has done so. Says whether this call has counted it.
pub(super) fn settle(
    tx: &mut Transactions,
    state: &SharedState,
    (key, id): (&str, &str),
    settlement: Settlement<'_>,
) -> Result<bool, Error> {
    tx.until_committed(RecordKind::Pairing, key, |tx| {
        let text = tx.stores().get(RecordKind::Pairing, key)?;
        let found = tx.stores().parse_listed::<Pairing>(key, text.as_deref())?;
        let Some(pairing) = found.as_ref().filter(|pairing| pairing.id == id) else {
            state.put(key, found);
            return Ok(Some(false));
        };
        let ratings = read_ratings(tx, pairing)?;
        let played = match (cut_short(tx, pairing, &ratings)?, settlement) {
            (Some(played), _) => Some(played),
            (None, Settlement::Recover) => return Ok(Some(false)),
            (None, Settlement::Count(result))
                if !ratings.iter().any(|stored| is_gone(state, stored)) =>
            {
                Some(rated(pairing, result, &ratings, tx.context().now()))
            }
            (None, _) => None,
        };
        let mut writes = played
            .as_ref()
            .map_or_else(Vec::new, |played| writes_for(played, &ratings));
        writes.push(Write {
            kind: RecordKind::Pairing,
            key: key.into(),
            value: None,
            expected: Expected::Exactly(text),
        });
        Ok(tx.commit_and_cache(&writes)?.then_some(played.is_some()))
    })
}

/// Deletes the rating and the matches of an entry that has left the pool.
pub(in crate::library) fn forget_entry(tx: &mut Transactions, id: &str) -> Result<(), Error> {
    if tx.context().manifest.control.ladder.is_none() {
        return Ok(());
    }
    tx.update(id, |_, record: &mut Option<RatingRecord>, attachments| {
        let matches = record.take().map_or(0, |record| record.matches());
        for number in 0..matches.min(KEPT_MATCHES) {
            attachments.delete(RecordKind::LadderMatch, match_key(id, number));
        }
        Ok(())
    })
}
