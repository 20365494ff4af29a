//! Names that must come from a known set, and the hint that a wrong one gets.

use std::fmt::{self, Display};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::cursor::{Cursor, Step, all};
use crate::schema::FAULTS_MAX;
use crate::schema::echo::Echo;

/// These bound the cost of one hint, however large the input is.
const CANDIDATES_MAX: usize = 256;
const COMPARED_CHARS_MAX: usize = 64;

/// An ordered set of names.
pub(crate) trait NameSet {
    fn index_of(&self, name: &str) -> Option<usize>;
    fn names(&self) -> impl Iterator<Item = &str>;
}

impl NameSet for [&str] {
    fn index_of(&self, name: &str) -> Option<usize> {
        self.iter().position(|known| *known == name)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().copied()
    }
}

impl NameSet for IndexSet<String> {
    fn index_of(&self, name: &str) -> Option<usize> {
        self.get_index_of(name)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(String::as_str)
    }
}

impl<T> NameSet for IndexMap<String, T> {
    fn index_of(&self, name: &str) -> Option<usize> {
        self.get_index_of(name)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.keys().map(String::as_str)
    }
}

/// The valid name nearest to a wrong one.
enum Hint<'a> {
    /// Near enough to be what the author meant.
    Typo(&'a str),
    Nearest(&'a str),
    None,
}

impl<'a> Hint<'a> {
    /// A name that is `taken` already is the less likely one to have been misspelt.
    fn new(
        wrong: &str,
        known: impl Iterator<Item = &'a str>,
        taken: impl Fn(&str) -> bool,
    ) -> Self {
        let wrong = wrong
            .chars()
            .take(COMPARED_CHARS_MAX)
            .collect::<String>()
            .to_ascii_lowercase();
        let ranked = known.take(CANDIDATES_MAX).map(|name| {
            let lower = name
                .chars()
                .take(COMPARED_CHARS_MAX)
                .collect::<String>()
                .to_ascii_lowercase();
            let distance = strsim::osa_distance(&wrong, &lower);
            let same_stem = wrong.len().min(lower.len()) >= 3
                && (wrong.starts_with(&lower) || lower.starts_with(&wrong));
            let typo = same_stem || distance <= (lower.len() / 3).max(1);
            // The least rank wins: a typo before any other name, then one that is not taken, then the nearest.
            ((!typo, typo && taken(name), distance), name)
        });
        match ranked.min_by_key(|(rank, _)| *rank) {
            Some(((false, ..), name)) => Self::Typo(name),
            Some((_, name)) => Self::Nearest(name),
            None => Self::None,
        }
    }
}

impl Display for Hint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Typo(name) => write!(f, "; did you mean \"{}\"?", Echo(name)),
            Self::Nearest(name) => write!(f, "; the nearest valid name is \"{}\"", Echo(name)),
            Self::None => Ok(()),
        }
    }
}

/// An object whose unknown members have been reported.
pub(crate) struct KnownMembers<'a> {
    at: &'a Cursor<'a>,
    step: fn(&str) -> Step<'_>,
    misspelt: Vec<&'a str>,
}

impl<'a> KnownMembers<'a> {
    pub fn get(&self, name: &'a str) -> Cursor<'a> {
        let mut member = self.at.child(
            (self.step)(name),
            self.at.value.and_then(|value| value.get(name)),
        );
        member.misspelt = member.value.is_none() && self.misspelt.contains(&name);
        member
    }
}

/// Members that editors and other tools add.
pub(crate) fn is_annotation(name: &str) -> bool {
    name == "$schema" || name.starts_with("x-")
}

/// Whether `object`, which may have the `known` members, has `name` under a wrong spelling.
pub(crate) fn is_misspelt(name: &str, object: &Map<String, Value>, known: &[&str]) -> bool {
    let unknown = object
        .keys()
        .filter(|key| known.index_of(key).is_none() && !is_annotation(key));
    unknown.take(FAULTS_MAX).any(|wrong| {
        let hint = Hint::new(wrong, known.names(), |key| object.contains_key(key));
        matches!(hint, Hint::Typo(meant) if meant == name)
    })
}

impl Cursor<'_> {
    /// Opens an object that may have only the `known` members.
    pub fn members<'b>(&'b self, known: &'b [&'b str]) -> Option<KnownMembers<'b>> {
        self.keyed_by(known, "a known member")
    }

    /// Opens a schema node that may have only the `known` members.
    pub fn arguments<'b>(&'b self, known: &'b [&'b str]) -> Option<KnownMembers<'b>> {
        self.close(known, "a known member", |name| Step::Argument(name))
    }

    /// Opens an object whose keys are `known` names. `noun` says what they are: "a declared role".
    pub fn keyed_by<'b>(
        &'b self,
        known: &'b (impl NameSet + ?Sized),
        noun: &str,
    ) -> Option<KnownMembers<'b>> {
        self.close(known, noun, |name| Step::Member(name))
    }

    fn close<'b>(
        &'b self,
        known: &'b (impl NameSet + ?Sized),
        noun: &str,
        step: fn(&str) -> Step<'_>,
    ) -> Option<KnownMembers<'b>> {
        let object = self.object()?;
        let mut misspelt = Vec::new();
        let unknown = object
            .keys()
            .filter(|name| known.index_of(name).is_none() && !is_annotation(name));
        for name in unknown.take_while(|_| !self.is_full()) {
            let hint = Hint::new(name, known.names(), |name| object.contains_key(name));
            self.child(step(name), None)
                .fault(format_args!("is not {noun}{hint}"));
            if let Hint::Typo(meant) = hint {
                misspelt.push(meant);
            }
        }
        Some(KnownMembers {
            at: self,
            step,
            misspelt,
        })
    }

    /// Reads an object keyed by `known` names, giving `reader` each of them in turn, written or not.
    /// If those names are themselves at fault, the written entries are still checked.
    pub fn per_name<T>(
        &self,
        known: Option<&IndexSet<String>>,
        noun: &str,
        mut reader: impl FnMut(&Cursor<'_>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let Some(known) = known else {
            for (_, entry) in self.entries()?.filter(|(name, _)| !is_annotation(name)) {
                reader(&entry);
            }
            return None;
        };
        let members = self.keyed_by(known, noun)?;
        all(known.iter().map(|name| reader(&members.get(name))))
    }

    /// The entries of an object keyed by some of the `known` names, in written order.
    pub fn known_entries<'b>(
        &'b self,
        known: &'b (impl NameSet + ?Sized),
        noun: &str,
    ) -> Option<Vec<(usize, Cursor<'b>)>> {
        self.keyed_by(known, noun)?;
        Some(
            self.entries()?
                .filter_map(|(name, entry)| Some((known.index_of(name)?, entry)))
                .collect(),
        )
    }

    /// Finds `name`, which was written here, among the `known` ones.
    pub fn look_up(
        &self,
        name: &str,
        known: &(impl NameSet + ?Sized),
        noun: &str,
    ) -> Option<usize> {
        let index = known.index_of(name);
        if index.is_none() && !self.is_full() {
            let hint = Hint::new(name, known.names(), |_| false);
            self.fault(format_args!("\"{}\" is not {noun}{hint}", Echo(name)));
        }
        index
    }

    /// Reads a list of `known` names as their indices, in written order and without repeats.
    pub fn selection(
        &self,
        known: Option<&(impl NameSet + ?Sized)>,
        noun: &str,
    ) -> Option<Vec<usize>> {
        let indices: IndexSet<usize> = all(self
            .strings()?
            .map(|name| self.look_up(name?, known?, noun)))?;
        Some(indices.into_iter().collect())
    }

    /// Refuses a list in which a string comes twice.
    pub fn distinct(&self) -> Option<()> {
        let mut seen = IndexSet::new();
        let items = self
            .value
            .and_then(|value| value.as_array())
            .into_iter()
            .flatten();
        all(items.filter_map(|item| item.as_str()).map(|name| {
            self.require(
                seen.insert(name),
                format_args!("must not repeat \"{}\"", Echo(name)),
            )
        }))
    }
}
