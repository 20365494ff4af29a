//! A sorted list of past matches, kept in a store as one root record and any number of pages.
//!
//! The root holds the newest items itself, so most changes write only that. Every change writes the root on
//! the condition that it is as it was read, which lets hosts share an index.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::data::Emit;
use crate::host::{Error, MatchSummary, artifact_hash};
use crate::library::records::{self, MatchRecord, Position};
use crate::library::store::{Expected, RecordKind, Write};
use crate::library::transactions::Transactions;

const PAGE_ITEMS: usize = 256;
/// It is part of every key. An index can always be made again, so a new format needs no migration.
const FORMAT: u32 = 1;

/// Which matches an index lists.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum IndexScope {
    Owner(String),
    Commander(String),
    /// It sorts last, so that it is written last, and exists only once the others do.
    All,
}

impl IndexScope {
    /// Every index that is to list a match that has just been disposed.
    pub fn all_for(summary: &MatchSummary) -> BTreeSet<Self> {
        let mut scopes = BTreeSet::from([Self::All]);
        for seat in &summary.seats {
            if let Some(owner) = &seat.owner {
                scopes.insert(Self::Owner(owner.clone()));
            }
            if let Some(commander) = &seat.commander {
                scopes.insert(Self::Commander(commander.id.clone()));
            }
        }
        scopes
    }

    /// Every index that lists a match that was read from the store.
    pub fn all_of(past: &MatchRecord) -> BTreeSet<Self> {
        let summary = past.summary.to_tape();
        let mut scopes = BTreeSet::from([Self::All]);
        let Some(seats) = summary.root().get("seats") else {
            return scopes;
        };
        for seat in seats.items() {
            if let Some(owner) = seat.get("owner").and_then(|owner| owner.as_str()) {
                scopes.insert(Self::Owner(owner.into()));
            }
            if let Some(id) = seat
                .get("commander")
                .and_then(|named| named.get("id")?.as_str())
            {
                scopes.insert(Self::Commander(id.into()));
            }
        }
        scopes
    }

    /// An owner's name may be any text, so it is hashed.
    pub fn key(&self) -> String {
        let hashed = |name: &str| artifact_hash(name.as_bytes())[..32].to_owned();
        match self {
            Self::Owner(owner) => format!("{FORMAT}-owner-{}", hashed(owner)),
            Self::Commander(id) => format!("{FORMAT}-commander-{}", hashed(id)),
            Self::All => format!("{FORMAT}-all"),
        }
    }
}

/// A match, and the bytes of its replay.
pub(super) type IndexItem = (Position, u64);

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct IndexRoot {
    /// Oldest first.
    pages: Vec<PageSummary>,
    next_page: u64,
    /// The items after the last page.
    newest: Vec<IndexItem>,
}

/// What the root says of one page.
#[derive(Serialize, Deserialize)]
struct PageSummary {
    number: u64,
    /// No item of the page lies after this, and every item of the next one does.
    end: Position,
    count: u64,
    bytes: u64,
    largest: u64,
}

impl PageSummary {
    fn of(number: u64, end: Position, items: &[IndexItem]) -> Self {
        let sizes = || items.iter().map(|(_, bytes)| *bytes);
        Self {
            number,
            end,
            count: items.len() as u64,
            bytes: sizes().sum(),
            largest: sizes().max().unwrap_or(0),
        }
    }
}

/// Names the index that was last found damaged, so that it can be made again. Clones share it.
#[derive(Clone, Default)]
pub(super) struct DamageReport(Arc<Mutex<Option<IndexScope>>>);

impl DamageReport {
    pub fn take(&self) -> Option<IndexScope> {
        self.0.lock().take()
    }
}

/// One index as it was read, with the changes that are yet to be written.
pub(super) struct Index {
    scope: IndexScope,
    root: IndexRoot,
    /// The root's text in the store.
    stored: Option<String>,
    /// By number. An empty one is to be deleted.
    changed_pages: BTreeMap<u64, Vec<IndexItem>>,
    /// `None` during a repair, when a damaged record counts as empty and is not an error.
    damage: Option<DamageReport>,
}

impl Index {
    pub fn read(
        tx: &mut Transactions,
        scope: &IndexScope,
        damage: &DamageReport,
    ) -> Result<Self, Error> {
        Self::read_as(tx, scope, Some(damage.clone()))
    }

    /// For a caller that is about to insert every match of the scope.
    pub fn read_to_repair(tx: &mut Transactions, scope: &IndexScope) -> Result<Self, Error> {
        Self::read_as(tx, scope, None)
    }

    fn read_as(
        tx: &mut Transactions,
        scope: &IndexScope,
        damage: Option<DamageReport>,
    ) -> Result<Self, Error> {
        let stored = tx.stores().get(RecordKind::Index, &scope.key())?;
        let mut index = Self {
            scope: scope.clone(),
            root: IndexRoot::default(),
            stored,
            changed_pages: BTreeMap::new(),
            damage,
        };
        if let Some(text) = &index.stored {
            index.root = index.parse(tx, &scope.key(), text)?;
        }
        Ok(index)
    }

    fn parse<R: DeserializeOwned + Default>(
        &self,
        tx: &mut Transactions,
        key: &str,
        text: &str,
    ) -> Result<R, Error> {
        match (
            tx.stores().parse(RecordKind::Index, key, text),
            &self.damage,
        ) {
            (Ok(parsed), _) => Ok(parsed),
            (Err(_), None) => Ok(R::default()),
            (Err(fault), Some(damage)) => {
                *damage.0.lock() = Some(self.scope.clone());
                Err(fault.into())
            }
        }
    }

    fn page_key(&self, number: u64) -> String {
        format!("{}-{number}", self.scope.key())
    }

    /// The items of the page at `place`. The root's own come after the last.
    fn items_at(&self, tx: &mut Transactions, place: usize) -> Result<Vec<IndexItem>, Error> {
        let Some(page) = self.root.pages.get(place) else {
            return Ok(self.root.newest.clone());
        };
        if let Some(items) = self.changed_pages.get(&page.number) {
            return Ok(items.clone());
        }
        let key = self.page_key(page.number);
        match tx.stores().get(RecordKind::Index, &key)? {
            Some(text) => self.parse(tx, &key, &text),
            // Another host has emptied it since the root was read.
            None if tx.stores().get(RecordKind::Index, &self.scope.key())? != self.stored => {
                Ok(Vec::new())
            }
            // A missing page is damage, as an empty text is.
            None => self.parse(tx, &key, ""),
        }
    }

    fn place_of(&self, position: &Position) -> usize {
        self.root.pages.partition_point(|page| page.end < *position)
    }

    /// Lets `change` edit the items at `place`, and keeps the root true to them.
    fn edit(
        &mut self,
        tx: &mut Transactions,
        place: usize,
        change: impl FnOnce(&mut BTreeMap<Position, u64>),
    ) -> Result<(), Error> {
        let mut sorted = self.items_at(tx, place)?.into_iter().collect();
        change(&mut sorted);
        let items: Vec<IndexItem> = sorted.into_iter().collect();
        let Some(page) = self.root.pages.get_mut(place) else {
            self.set_newest(&items);
            return Ok(());
        };
        *page = PageSummary::of(page.number, page.end.clone(), &items);
        self.changed_pages.insert(page.number, items);
        Ok(())
    }

    /// Full pages move out of the root.
    fn set_newest(&mut self, items: &[IndexItem]) {
        let full_pages = items.chunks_exact(PAGE_ITEMS);
        self.root.newest = full_pages.remainder().into();
        for items in full_pages {
            let number = self.root.next_page;
            let (end, _) = &items[PAGE_ITEMS - 1];
            self.root.next_page += 1;
            self.root
                .pages
                .push(PageSummary::of(number, end.clone(), items));
            self.changed_pages.insert(number, items.into());
        }
    }

    /// Adds `items`, which are sorted. One that is listed already takes its new size.
    pub fn insert(&mut self, tx: &mut Transactions, mut items: &[IndexItem]) -> Result<(), Error> {
        while let Some((first, _)) = items.first() {
            let place = self.place_of(first);
            let (here, later) = items
                .split_at(items.partition_point(|(position, _)| self.place_of(position) == place));
            self.edit(tx, place, |sorted| sorted.extend(here.iter().cloned()))?;
            items = later;
        }
        Ok(())
    }

    /// Has every page written again, which empties those that are damaged.
    pub fn rewrite_pages(&mut self, tx: &mut Transactions) -> Result<(), Error> {
        (0..self.root.pages.len()).try_for_each(|place| self.edit(tx, place, |_| {}))
    }

    pub fn remove(&mut self, tx: &mut Transactions, position: &Position) -> Result<(), Error> {
        self.edit(tx, self.place_of(position), |sorted| {
            sorted.remove(position);
        })
    }

    /// New pages are written before the root that names them, and empty ones are deleted after it.
    pub fn into_writes(mut self) -> Vec<Write> {
        self.root.pages.retain(|page| page.count > 0);
        let is_needed = self.scope == IndexScope::All
            || !self.root.pages.is_empty()
            || !self.root.newest.is_empty();
        let write_of = |(number, items): (&u64, &Vec<IndexItem>)| Write {
            kind: RecordKind::Index,
            key: self.page_key(*number),
            value: (!items.is_empty()).then(|| records::print(items)),
            expected: Expected::Anything,
        };
        let (mut writes, deletions): (Vec<_>, Vec<_>) = self
            .changed_pages
            .iter()
            .map(write_of)
            .partition(|write| write.value.is_some());
        let value = is_needed.then(|| records::print(&self.root));
        writes.push(Write {
            kind: RecordKind::Index,
            key: self.scope.key(),
            value,
            expected: Expected::Exactly(self.stored),
        });
        writes.extend(deletions);
        writes
    }

    /// Whether it has ever been written.
    pub fn exists(&self) -> bool {
        self.stored.is_some()
    }

    pub fn count(&self) -> u64 {
        self.root.pages.iter().map(|page| page.count).sum::<u64>() + self.root.newest.len() as u64
    }

    /// Of all its replays.
    pub fn bytes(&self) -> u64 {
        self.root
            .pages
            .iter()
            .map(|page| page.bytes)
            .chain(self.root.newest.iter().map(|(_, bytes)| *bytes))
            .sum()
    }

    pub fn oldest(&self, tx: &mut Transactions) -> Result<Option<IndexItem>, Error> {
        Ok(self.items_at(tx, 0)?.into_iter().next())
    }

    /// The match with the largest replay.
    pub fn largest(&self, tx: &mut Transactions) -> Result<Option<IndexItem>, Error> {
        let mut candidates = self.root.newest.clone();
        if let Some(place) =
            (0..self.root.pages.len()).max_by_key(|place| self.root.pages[*place].largest)
        {
            candidates.extend(self.items_at(tx, place)?);
        }
        Ok(candidates.into_iter().max_by_key(|(_, bytes)| *bytes))
    }

    /// Up to `limit` matches that lie before `end`, or before none, newest first.
    pub fn newest(
        &self,
        tx: &mut Transactions,
        end: Option<&Position>,
        limit: usize,
    ) -> Result<Vec<Position>, Error> {
        let mut found = Vec::new();
        for place in (0..=end.map_or(self.root.pages.len(), |end| self.place_of(end))).rev() {
            if found.len() >= limit {
                break;
            }
            let positions = self
                .items_at(tx, place)?
                .into_iter()
                .rev()
                .map(|(position, _)| position);
            found.extend(positions.filter(|position| end.is_none_or(|end| position < end)));
        }
        found.truncate(limit);
        Ok(found)
    }
}
