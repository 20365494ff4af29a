//! Reads past matches: the newest from the cache, and any from the store, one by one or in pages.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::index::IndexScope;
use super::indexes::Indexes;
use super::session::SessionText;
use super::summaries::{self, describe_match, has_expired};
use crate::host::Error;
use crate::library::cache::RECENT_MATCHES;
use crate::library::records::{MatchRecord, Position, is_plain};
use crate::library::state::SharedState;
use crate::library::store::RecordKind;
use crate::library::transactions::Transactions;
use crate::library::types::{HistoryPage, HistoryQuery, PastMatch};
use crate::model::Bounded;

fn scope_of(query: &HistoryQuery) -> IndexScope {
    match (&query.commander, &query.owner) {
        (Some(id), _) => IndexScope::Commander(id.clone()),
        (None, Some(owner)) => IndexScope::Owner(owner.clone()),
        (None, None) => IndexScope::All,
    }
}

fn is_of_owner(query: &HistoryQuery, past: &MatchRecord) -> bool {
    query
        .owner
        .as_ref()
        .is_none_or(|owner| IndexScope::all_of(past).contains(&IndexScope::Owner(owner.clone())))
}

#[derive(Default)]
struct MatchPage {
    /// Newest first.
    matches: Vec<(Position, MatchRecord)>,
    /// Where the next page starts, if there is one.
    next: Option<Position>,
}

pub(in crate::library) struct Listing {
    state: Arc<SharedState>,
    indexes: Indexes,
}

impl Listing {
    pub(super) fn new(state: Arc<SharedState>, indexes: Indexes) -> Self {
        Self { state, indexes }
    }

    /// The newest matches that are within the limits, newest first.
    pub fn recent(&self) -> Result<Vec<PastMatch>, Error> {
        let context = self.state.context();
        let locked = self.state.lock();
        let cache = locked.cache();
        cache.require_ready()?;
        let Some(limits) = context.history_limits else {
            return Ok(Vec::new());
        };
        Ok(cache
            .recent()
            .newest_first()
            .take(
                limits
                    .max_matches
                    .map_or(RECENT_MATCHES, |most| most as usize),
            )
            .take_while(|(_, past)| !has_expired(context, past.disposed_at))
            .map(|(position, past)| describe_match(context, position.id(), past))
            .collect())
    }

    /// The match `id`, if it is among the newest.
    pub fn find_recent(&self, id: &str) -> Result<Option<PastMatch>, Error> {
        let context = self.state.context();
        let locked = self.state.lock();
        let cache = locked.cache();
        cache.require_ready()?;
        let past = cache.recent().get(id);
        let shown = past.filter(|past| {
            context.history_limits.is_some() && !has_expired(context, past.disposed_at)
        });
        Ok(shown.map(|past| describe_match(context, id, past)))
    }

    /// The summary of any match.
    pub fn find(&self, tx: &mut Transactions, id: &str) -> Result<Option<PastMatch>, Error> {
        let past = summaries::read_one(tx, id)?;
        Ok(past.map(|past| describe_match(self.state.context(), id, &past)))
    }

    /// `before` is the position that `query.before` names.
    pub fn page(
        &self,
        tx: &mut Transactions,
        query: &HistoryQuery,
        before: Option<&Position>,
    ) -> Result<HistoryPage, Error> {
        let context = self.state.context();
        let mut page = match context.history_limits {
            Some(_) => self.indexes.with_repair(tx, |tx| {
                self.read_page(tx, &scope_of(query), before, query.limit.get() as usize)
            })?,
            None => MatchPage::default(),
        };
        // A commander has one owner, and older matches have expired too, so the list ends at the first miss.
        let first_miss = page.matches.iter().position(|(_, past)| {
            has_expired(context, past.disposed_at) || !is_of_owner(query, past)
        });
        if let Some(miss) = first_miss {
            page.matches.truncate(miss);
            page.next = None;
        }
        let matches: Vec<_> = page
            .matches
            .iter()
            .map(|(position, past)| describe_match(context, position.id(), past))
            .collect();
        Ok(HistoryPage {
            matches,
            next: page.next.as_ref().map(Position::to_cursor),
        })
    }

    /// A page is short by the summaries that are missing or damaged.
    fn read_page(
        &self,
        tx: &mut Transactions,
        scope: &IndexScope,
        before: Option<&Position>,
        limit: usize,
    ) -> Result<MatchPage, Error> {
        let mut positions = self
            .indexes
            .read(tx, scope)?
            .newest(tx, before, limit + 1)?;
        let mut page = MatchPage::default();
        if positions.len() > limit {
            positions.truncate(limit);
            page.next = positions.last().cloned();
        }
        // Only a plain id may become a path.
        positions.retain(|position| is_plain(position.id()));

        let ids: Vec<_> = positions.iter().map(Position::id).collect();
        let texts = tx.stores().get_many(RecordKind::Match, &ids)?;
        let mut gone = Vec::new();
        for (position, text) in positions.into_iter().zip(texts) {
            let Some(text) = text else {
                gone.push(position);
                continue;
            };
            if let Some(past) = summaries::parse_or_report(tx, position.id(), &text) {
                page.matches.push((position, past));
            }
        }
        // The page is right whether or not this works.
        if !gone.is_empty()
            && let Err(error) = self.indexes.unlist(tx, scope, &gone)
        {
            tx.report(&error);
        }
        Ok(page)
    }

    /// Brings the newest summaries into the cache, if it may lack some.
    pub fn load_recent(&self, tx: &mut Transactions) -> Result<(), Error> {
        // A host without a history leaves that of others alone.
        if self.state.context().history_limits.is_none()
            || !self.state.lock().cache().recent().is_outdated()
        {
            return Ok(());
        }
        let newest = match self.indexes.read(tx, &IndexScope::All) {
            Ok(index) if !index.exists() => self.index_first_time(tx)?,
            _ => self.indexes.with_repair(tx, |tx| {
                self.read_page(tx, &IndexScope::All, None, RECENT_MATCHES)
            })?,
        };
        self.state
            .lock()
            .recent_mut()
            .reload(newest.matches, newest.next.is_some());
        Ok(())
    }

    /// Indexes an empty store, or one that an earlier release has written, and gives its newest matches.
    fn index_first_time(&self, tx: &mut Transactions) -> Result<MatchPage, Error> {
        let summaries = summaries::read_all(tx)?;
        // A store that cannot be written now can still be read, and the next use of an index tries again.
        if let Err(error) = self.indexes.add_all(tx, &summaries) {
            tx.report(&error);
        }
        let sorted: BTreeMap<_, _> = summaries
            .into_iter()
            .map(|(id, past)| (Position::of(&id, &past), past))
            .collect();
        let mut page = MatchPage {
            matches: sorted.into_iter().rev().collect(),
            next: None,
        };
        if page.matches.len() > RECENT_MATCHES {
            page.matches.truncate(RECENT_MATCHES);
            page.next = page.matches.last().map(|(position, _)| position.clone());
        }
        Ok(page)
    }
}

/// The stored session of a match. `None` if no replay is kept.
pub(super) fn read_session(tx: &mut Transactions, id: &str) -> Result<Option<SessionText>, Error> {
    if summaries::read_one(tx, id)?.is_none_or(|past| past.replay_bytes == 0) {
        return Ok(None);
    }
    let stores = tx.stores();
    let text = stores
        .get(RecordKind::Replay, id)?
        .ok_or_else(|| stores.fault(RecordKind::Replay, id, "is missing"))?;
    Ok(Some(SessionText::new(
        text,
        stores.locate(RecordKind::Replay, id),
    )))
}
