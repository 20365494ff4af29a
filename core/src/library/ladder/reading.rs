//! Keeps each role's table up with the cache, and reads standings and past matches.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::pairing::choose;
use super::rating::Rating;
use super::table::{Row, Table};
use crate::control::calls::{LadderRequest, LadderStanding, LadderStatus, OwnLadderMatch};
use crate::host::{Error, ErrorCode, Outcome};
use crate::library::cache::RecordCache;
use crate::library::errors::{not_own_entry, unknown_entry};
use crate::library::ladder_records::{KEPT_MATCHES, KeptMatch, RatingRecord, match_key};
use crate::library::pool::publisher_of;
use crate::library::state::SharedState;
use crate::library::store::RecordKind;
use crate::library::transactions::Transactions;
use crate::library::types::{LadderMatch, LadderMatches, Leaderboard, LeaderboardRow};
use crate::model::random_number;

// An agent's status has at most so many of each, so that it fits in a tool's result.
const TOP_FOR_AGENTS: usize = 10;
const OWN_ENTRIES_FOR_AGENTS: usize = 20;
const MATCHES_FOR_AGENTS: usize = 20;
const OPPONENTS_FOR_AGENTS: usize = 4;

struct Tables {
    by_role: Vec<Table>,
    /// By entry, how many of its matches this host could not play.
    dropped: HashMap<String, u64>,
}

pub(in crate::library) struct Rankings {
    state: Arc<SharedState>,
    /// It is locked before the library's state, and never after.
    tables: Mutex<Tables>,
}

impl Tables {
    fn standing(&self, cache: &RecordCache, id: &str) -> LadderStanding {
        let record = cache.ladder().rating(id);
        let (rating, score) = (
            Rating::of(record),
            record.map(|record| record.record).unwrap_or_default(),
        );
        LadderStanding {
            policy_id: id.into(),
            rank: self.by_role.iter().find_map(|table| table.rank_of(id)),
            rating: rating.assured(),
            skill: rating.skill(),
            uncertainty: rating.uncertainty(),
            wins: score.wins,
            losses: score.losses,
            draws: score.draws,
        }
    }

    fn row(&self, cache: &RecordCache, id: &str) -> Option<LeaderboardRow> {
        Some(LeaderboardRow {
            publisher: publisher_of(cache.pool().publications_of(id)?),
            standing: self.standing(cache, id),
        })
    }
}

impl Rankings {
    pub fn new(state: Arc<SharedState>) -> Self {
        let by_role = state
            .context()
            .manifest
            .roles
            .iter()
            .map(|_| Table::default())
            .collect();
        let dropped = HashMap::new();
        Self {
            state,
            tables: Mutex::new(Tables { by_role, dropped }),
        }
    }

    pub fn require_offered(&self) -> Result<(), Error> {
        let mode = self.state.context().manifest.control.ladder;
        mode.map(drop)
            .ok_or_else(|| ErrorCode::ModeUnavailable.because("the manifest has no control.ladder"))
    }

    /// The store's thread calls it after each poll, so that a reader finds little left to do.
    pub fn catch_up(&self) {
        drop(self.caught_up());
    }

    fn caught_up(&self) -> MutexGuard<'_, Tables> {
        let mut tables = self.tables.lock();
        // The state is locked anew for each, so that many changes keep nobody else waiting.
        while let Some(id) = { self.state.lock().take_changed_entry() } {
            self.update(&mut tables, &id);
        }
        tables
    }

    fn update(&self, tables: &mut Tables, id: &str) {
        for table in &mut tables.by_role {
            table.remove(id);
        }
        let (context, locked) = (self.state.context(), self.state.lock());
        let (pool, rating) = (locked.cache().pool(), locked.cache().ladder().rating(id));
        let Some((entry, publisher)) = pool.entry(id).zip(pool.publisher_of(id)) else {
            tables.dropped.remove(id);
            return;
        };
        if !entry.disabled
            && context.surfaces.fits(&entry.surface_hash)
            && let Some(role) = context.manifest.roles.get_index_of(&entry.role)
        {
            let dropped = tables.dropped.get(id).copied().unwrap_or(0);
            let row = Row {
                publisher: publisher.clone(),
                rating: Rating::of(rating),
                tries: rating.map_or(0, RatingRecord::matches) + dropped,
            };
            tables.by_role[role].insert(id, row);
        }
    }

    fn ready_tables(&self) -> Result<MutexGuard<'_, Tables>, Error> {
        self.require_offered()?;
        self.state.require_ready()?;
        Ok(self.caught_up())
    }

    /// Up to `size` entries of one role, each of another publisher, and none of the `busy` ones.
    pub(super) fn choose(&self, size: usize, busy: &HashSet<String>) -> Option<Vec<String>> {
        let below = |limit: usize| random_number() as usize % limit;
        let tables = self.caught_up();
        let (early, late) = tables.by_role.split_at(below(tables.by_role.len()));
        let mut roles = late.iter().chain(early);
        roles.find_map(|table| choose(table, size, busy, below))
    }

    /// The role that all of `entries` can play now, if there is one.
    pub(super) fn role_of(&self, entries: &[String]) -> Option<usize> {
        let has_all = |table: &Table| entries.iter().all(|id| table.rank_of(id).is_some());
        self.caught_up().by_role.iter().position(has_all)
    }

    /// An entry whose matches can never be played must not stay the newest for ever.
    pub(super) fn note_dropped_match(&self, entries: &[String]) {
        let mut tables = self.tables.lock();
        for id in entries {
            *tables.dropped.entry(id.clone()).or_default() += 1;
            self.update(&mut tables, id);
        }
    }

    pub fn leaderboard(
        &self,
        role: usize,
        offset: usize,
        limit: usize,
    ) -> Result<Leaderboard, Error> {
        let tables = self.ready_tables()?;
        let (table, locked) = (&tables.by_role[role], self.state.lock());
        let ids =
            (offset..offset.saturating_add(limit)).map_while(|position| table.nth_best(position));
        Ok(Leaderboard {
            size: table.len() as u64,
            entries: ids
                .filter_map(|id| tables.row(locked.cache(), id))
                .collect(),
        })
    }

    pub fn row(&self, id: &str) -> Result<LeaderboardRow, Error> {
        let tables = self.ready_tables()?;
        tables
            .row(self.state.lock().cache(), id)
            .ok_or_else(unknown_entry)
    }

    /// The entry's matches before its `before`th, counted from 0.
    pub fn matches(
        &self,
        tx: &mut Transactions,
        id: &str,
        before: Option<u64>,
        limit: u64,
    ) -> Result<LadderMatches, Error> {
        let standing = self.row(id)?.standing;
        let played = standing.wins + standing.losses + standing.draws;
        let (oldest, end) = (
            played.saturating_sub(KEPT_MATCHES),
            before.unwrap_or(played).min(played),
        );
        let numbers = oldest.max(end.saturating_sub(limit))..end;
        let keys: Vec<String> = numbers
            .clone()
            .rev()
            .map(|number| match_key(id, number))
            .collect();
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        let texts = tx.stores().get_many(RecordKind::LadderMatch, &keys)?;
        let mut matches = Vec::new();
        for (key, text) in keys.into_iter().zip(texts) {
            let kept = text.map(|text| {
                tx.stores()
                    .parse::<KeptMatch>(RecordKind::LadderMatch, key, &text)
            });
            // Another host may have put a newer match in the place of an old one.
            let kept = kept
                .transpose()?
                .filter(|kept| numbers.contains(&kept.number));
            matches.extend(kept.map(|kept| kept.played));
        }
        Ok(LadderMatches {
            matches,
            next: (numbers.start > oldest).then_some(numbers.start),
        })
    }

    /// For the publisher whose record has the key `publisher`.
    pub fn status(
        &self,
        tx: &mut Transactions,
        publisher: &str,
        role: usize,
        request: &LadderRequest,
    ) -> Result<LadderStatus, Error> {
        let board = self.leaderboard(role, 0, TOP_FOR_AGENTS)?;
        let entries = self.own_standings(publisher, role, request.policy_id.as_deref())?;
        let policy_id = request
            .policy_id
            .clone()
            .or_else(|| Some(entries.first()?.policy_id.clone()));
        let mut matches = Vec::new();
        if let Some(id) = &policy_id {
            let kept = self.matches(tx, id, None, KEPT_MATCHES)?.matches;
            let own = kept
                .into_iter()
                .filter_map(|played| from_side_of(played, id));
            let wanted = own.filter(|own| !request.only_losses || own.outcome == Outcome::Loss);
            matches.extend(wanted.take(MATCHES_FOR_AGENTS));
        }
        Ok(LadderStatus {
            size: board.size,
            top: board.entries.into_iter().map(|row| row.standing).collect(),
            entries,
            policy_id,
            matches,
        })
    }

    /// The newest for `role`, and among them the `named` one.
    fn own_standings(
        &self,
        publisher: &str,
        role: usize,
        named: Option<&str>,
    ) -> Result<Vec<LadderStanding>, Error> {
        let (tables, locked) = (self.ready_tables()?, self.state.lock());
        let role = &self.state.context().manifest.roles[role];
        let published = locked.cache().pool().publications(publisher).into_iter();
        let own: Vec<_> = published
            .flat_map(|published| published.entries.iter().rev())
            .collect();
        if named.is_some_and(|id| own.iter().all(|entry| entry.id != id)) {
            return Err(not_own_entry());
        }
        let mut of_role = 0;
        let shown = own.into_iter().filter(|entry| {
            of_role += usize::from(entry.role == *role);
            named == Some(&entry.id) || (entry.role == *role && of_role <= OWN_ENTRIES_FOR_AGENTS)
        });
        Ok(shown
            .map(|entry| tables.standing(locked.cache(), &entry.id))
            .collect())
    }
}

fn from_side_of(played: LadderMatch, id: &str) -> Option<OwnLadderMatch> {
    let mut entries = played.entries;
    let own = entries.remove(entries.iter().position(|entry| entry.policy_id == id)?);
    entries.sort_by(|a, b| b.points.total_cmp(&a.points));
    entries.truncate(OPPONENTS_FOR_AGENTS);
    Some(OwnLadderMatch {
        at: played.at,
        outcome: own.outcome,
        rating: own.rating,
        failed: own.failed,
        error: own.error,
        opponents: entries.into_iter().map(|entry| entry.policy_id).collect(),
    })
}
