//! Makes the indexes from the summaries: for a store that has none yet, and after damage.

use std::collections::BTreeMap;

use super::index::{Index, Item, Position, Scope};
use crate::host::Error;
use crate::library::Kind;
use crate::library::ledger::Ledger;
use crate::library::records::PastMatch;

impl Ledger {
    /// Runs `work`, which may read and change indexes, once they are there and whole.
    pub(super) fn with_indexes<T>(
        &mut self,
        mut work: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut attempt = |ledger: &mut Self| {
            if ledger.text(Kind::Index, &Scope::All.key())?.is_none() {
                ledger.index_all_summaries()?;
            }
            work(ledger)
        };
        let result = attempt(self);
        let (Err(error), Some(damaged)) = (&result, self.history.damaged.take()) else {
            return result;
        };
        self.report(error);
        self.index_all_summaries()?;
        // What is still damaged lists no match that exists.
        self.change_index(&damaged, Index::read_to_repair, |ledger, index| {
            index.rewrite_pages(ledger)
        })?;
        attempt(self)
    }

    /// Lists what an operator has copied in, if the store has more summaries than are listed.
    pub fn index_added_summaries(&mut self, stored: u64) -> Result<(), Error> {
        if self.core.history_limits.is_none()
            || self
                .with_indexes(|ledger| Index::read(ledger, &Scope::All))?
                .count()
                >= stored
        {
            return Ok(());
        }
        self.index_all_summaries()?;
        self.core.state.lock().history.mark_outdated();
        self.load_recent_matches()
    }

    fn index_all_summaries(&mut self) -> Result<(), Error> {
        let summaries = self.read_all_summaries()?;
        self.build_indexes(&summaries)
    }

    /// A damaged one is reported and skipped.
    pub(super) fn read_all_summaries(&mut self) -> Result<Vec<(String, PastMatch)>, Error> {
        let listed = self.list(Kind::Match)?.into_iter();
        Ok(listed
            .filter_map(|(id, text)| self.parse_summary(&id, &text).map(|past| (id, past)))
            .collect())
    }

    /// `None` for a damaged one, which is reported.
    pub(super) fn parse_summary(&mut self, id: &str, text: &str) -> Option<PastMatch> {
        self.parse_cached(id, Some(text)).unwrap_or_else(|fault| {
            self.report(&fault.into());
            None
        })
    }

    /// It only adds, so hosts may do it side by side, and after a crash it can be done again.
    pub(super) fn build_indexes(&mut self, summaries: &[(String, PastMatch)]) -> Result<(), Error> {
        let mut by_scope = BTreeMap::<Scope, Vec<Item>>::new();
        for (id, past) in summaries {
            for scope in Scope::all_of(past) {
                by_scope
                    .entry(scope)
                    .or_default()
                    .push((Position::of(id, past), past.replay_bytes));
            }
        }
        for (scope, mut items) in by_scope {
            items.sort_unstable();
            self.change_index(&scope, Index::read_to_repair, |ledger, index| {
                index.insert(ledger, &items)
            })?;
        }
        Ok(())
    }

    /// Takes matches out of one index. For those whose summaries a crash or an operator has removed.
    pub(super) fn unlist(&mut self, scope: &Scope, gone: &[Position]) -> Result<(), Error> {
        self.change_index(scope, Index::read, |ledger, index| {
            gone.iter()
                .try_for_each(|position| index.remove(ledger, position))
        })
    }

    fn change_index(
        &mut self,
        scope: &Scope,
        read: fn(&mut Self, &Scope) -> Result<Index, Error>,
        mut change: impl FnMut(&mut Self, &mut Index) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.until_committed(Kind::Index, &scope.key(), |ledger| {
            let mut index = read(ledger, scope)?;
            change(ledger, &mut index)?;
            Ok(ledger.commit(&index.into_writes())?.then_some(()))
        })
    }
}
