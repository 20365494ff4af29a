//! A sorted list of past matches, kept in a store as one root record and any number of pages.
//!
//! The root holds the newest items itself, so most changes write only that. Every change writes the root on
//! the condition that it is as it was read, which lets hosts share an index.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::data::Emit;
use crate::host::{Error, artifact_hash};
use crate::library::ledger::Ledger;
use crate::library::records::{self, PastMatch};
use crate::library::{Expected, Kind, Write};

const PAGE_ITEMS: usize = 256;
/// It is part of every key. An index can always be made again, so a new format needs no migration.
const FORMAT: u32 = 1;

/// Which matches an index lists.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Owner(String),
    Commander(String),
    /// It sorts last, so that it is written last, and exists only once the others do.
    All,
}

impl Scope {
    /// Every index that lists this match.
    pub fn all_of(past: &PastMatch) -> BTreeSet<Self> {
        let (summary, mut scopes) = (past.summary.to_tape(), BTreeSet::from([Self::All]));
        for seat in summary
            .root()
            .get("seats")
            .into_iter()
            .flat_map(|seats| seats.items())
        {
            let (owner, commander) = (
                seat.get("owner"),
                seat.get("commander").and_then(|named| named.get("id")),
            );
            scopes.extend(
                owner
                    .and_then(|owner| owner.as_str())
                    .map(|owner| Self::Owner(owner.into())),
            );
            scopes.extend(
                commander
                    .and_then(|id| id.as_str())
                    .map(|id| Self::Commander(id.into())),
            );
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

/// Where a match stands among the others: when it was disposed, its place among those of that moment, and its id.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Position(u64, u64, String);

impl Position {
    pub fn of(id: &str, past: &PastMatch) -> Self {
        Self(past.disposed_at, past.sequence, id.into())
    }

    pub fn disposed_at(&self) -> u64 {
        self.0
    }

    pub fn id(&self) -> &str {
        &self.2
    }

    /// As a page gives it in `next`.
    pub fn to_cursor(&self) -> String {
        let Self(disposed_at, sequence, id) = self;
        format!("{disposed_at}-{sequence}-{id}")
    }

    pub fn from_cursor(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, '-');
        Some(Self(
            parts.next()?.parse().ok()?,
            parts.next()?.parse().ok()?,
            parts.next()?.into(),
        ))
    }
}

/// A match, and the bytes of its replay.
pub(super) type Item = (Position, u64);

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Root {
    /// Oldest first.
    pages: Vec<Page>,
    next_page: u64,
    /// The items after the last page.
    newest: Vec<Item>,
}

/// What the root says of one page.
#[derive(Serialize, Deserialize)]
struct Page {
    number: u64,
    /// No item of the page lies after this, and every item of the next one does.
    end: Position,
    count: u64,
    bytes: u64,
    largest: u64,
}

impl Page {
    fn of(number: u64, end: Position, items: &[Item]) -> Self {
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

/// One index as it was read, with the changes that are yet to be written.
pub(super) struct Index {
    scope: Scope,
    root: Root,
    /// The root's text in the store.
    stored: Option<String>,
    /// By number. An empty one is to be deleted.
    changed_pages: BTreeMap<u64, Vec<Item>>,
    /// A damaged record counts as empty, and is not an error.
    is_repairing: bool,
}

impl Index {
    pub fn read(ledger: &mut Ledger, scope: &Scope) -> Result<Self, Error> {
        Self::read_as(ledger, scope, false)
    }

    /// For a caller that is about to insert every match of the scope.
    pub fn read_to_repair(ledger: &mut Ledger, scope: &Scope) -> Result<Self, Error> {
        Self::read_as(ledger, scope, true)
    }

    fn read_as(ledger: &mut Ledger, scope: &Scope, is_repairing: bool) -> Result<Self, Error> {
        let stored = ledger.text(Kind::Index, &scope.key())?;
        let mut index = Self {
            scope: scope.clone(),
            root: Root::default(),
            stored,
            changed_pages: BTreeMap::new(),
            is_repairing,
        };
        if let Some(text) = &index.stored {
            index.root = index.parse(ledger, &scope.key(), text)?;
        }
        Ok(index)
    }

    fn parse<R: DeserializeOwned + Default>(
        &self,
        ledger: &mut Ledger,
        key: &str,
        text: &str,
    ) -> Result<R, Error> {
        match ledger.parse(Kind::Index, key, text) {
            Err(_) if self.is_repairing => Ok(R::default()),
            parsed => {
                Ok(parsed.inspect_err(|_| ledger.history.damaged = Some(self.scope.clone()))?)
            }
        }
    }

    fn page_key(&self, number: u64) -> String {
        format!("{}-{number}", self.scope.key())
    }

    /// The items of the page at `place`. The root's own come after the last.
    fn items_at(&self, ledger: &mut Ledger, place: usize) -> Result<Vec<Item>, Error> {
        let Some(page) = self.root.pages.get(place) else {
            return Ok(self.root.newest.clone());
        };
        if let Some(items) = self.changed_pages.get(&page.number) {
            return Ok(items.clone());
        }
        let key = self.page_key(page.number);
        match ledger.text(Kind::Index, &key)? {
            Some(text) => self.parse(ledger, &key, &text),
            // Another host has emptied it since the root was read.
            None if ledger.text(Kind::Index, &self.scope.key())? != self.stored => Ok(Vec::new()),
            None => self.parse(ledger, &key, ""),
        }
    }

    fn place_of(&self, position: &Position) -> usize {
        self.root.pages.partition_point(|page| page.end < *position)
    }

    /// Lets `change` edit the items at `place`, and keeps the root true to them.
    fn edit(
        &mut self,
        ledger: &mut Ledger,
        place: usize,
        change: impl FnOnce(&mut BTreeMap<Position, u64>),
    ) -> Result<(), Error> {
        let mut sorted = self.items_at(ledger, place)?.into_iter().collect();
        change(&mut sorted);
        let items: Vec<Item> = sorted.into_iter().collect();
        let Some(page) = self.root.pages.get_mut(place) else {
            self.set_newest(&items);
            return Ok(());
        };
        *page = Page::of(page.number, page.end.clone(), &items);
        self.changed_pages.insert(page.number, items);
        Ok(())
    }

    /// Full pages move out of the root.
    fn set_newest(&mut self, items: &[Item]) {
        let full_pages = items.chunks_exact(PAGE_ITEMS);
        self.root.newest = full_pages.remainder().into();
        for items in full_pages {
            let (number, (end, _)) = (self.root.next_page, &items[PAGE_ITEMS - 1]);
            self.root.next_page += 1;
            self.root.pages.push(Page::of(number, end.clone(), items));
            self.changed_pages.insert(number, items.into());
        }
    }

    /// Adds `items`, which are sorted. One that is listed already takes its new size.
    pub fn insert(&mut self, ledger: &mut Ledger, mut items: &[Item]) -> Result<(), Error> {
        while let Some((first, _)) = items.first() {
            let place = self.place_of(first);
            let (here, later) = items
                .split_at(items.partition_point(|(position, _)| self.place_of(position) == place));
            self.edit(ledger, place, |sorted| sorted.extend(here.iter().cloned()))?;
            items = later;
        }
        Ok(())
    }

    /// Has every page written again, which empties those that are damaged.
    pub fn rewrite_pages(&mut self, ledger: &mut Ledger) -> Result<(), Error> {
        (0..self.root.pages.len()).try_for_each(|place| self.edit(ledger, place, |_| {}))
    }

    pub fn remove(&mut self, ledger: &mut Ledger, position: &Position) -> Result<(), Error> {
        self.edit(ledger, self.place_of(position), |sorted| {
            _ = sorted.remove(position)
        })
    }

    /// New pages are written before the root that names them, and empty ones are deleted after it.
    pub fn into_writes(mut self) -> Vec<Write> {
        self.root.pages.retain(|page| page.count > 0);
        let is_needed =
            self.scope == Scope::All || !self.root.pages.is_empty() || !self.root.newest.is_empty();
        let write_of = |(number, items): (&u64, &Vec<Item>)| Write {
            kind: Kind::Index,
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
            kind: Kind::Index,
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

    pub fn oldest(&self, ledger: &mut Ledger) -> Result<Option<Item>, Error> {
        Ok(self.items_at(ledger, 0)?.into_iter().next())
    }

    /// The match with the largest replay.
    pub fn largest(&self, ledger: &mut Ledger) -> Result<Option<Item>, Error> {
        let mut candidates = self.root.newest.clone();
        if let Some(place) =
            (0..self.root.pages.len()).max_by_key(|place| self.root.pages[*place].largest)
        {
            candidates.extend(self.items_at(ledger, place)?);
        }
        Ok(candidates.into_iter().max_by_key(|(_, bytes)| *bytes))
    }

    /// Up to `limit` matches that lie before `end`, or before none, newest first.
    pub fn newest(
        &self,
        ledger: &mut Ledger,
        end: Option<&Position>,
        limit: usize,
    ) -> Result<Vec<Position>, Error> {
        let mut found = Vec::new();
        for place in (0..=end.map_or(self.root.pages.len(), |end| self.place_of(end))).rev() {
            if found.len() >= limit {
                break;
            }
            let positions = self
                .items_at(ledger, place)?
                .into_iter()
                .rev()
                .map(|(position, _)| position);
            found.extend(positions.filter(|position| end.is_none_or(|end| position < end)));
        }
        found.truncate(limit);
        Ok(found)
    }
}
