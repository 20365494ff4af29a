//! All the indexes together. They are made from the summaries: for a store that has none yet, and after damage.

use std::collections::BTreeMap;

use super::index::{DamageReport, Index, IndexItem, IndexScope};
use super::summaries;
use crate::host::Error;
use crate::library::records::{MatchRecord, Position};
use crate::library::store::{RecordKind, Write};
use crate::library::transactions::Transactions;

/// Clones share what has been found damaged.
#[derive(Clone, Default)]
pub(super) struct Indexes {
    damage: DamageReport,
}

impl Indexes {
    pub fn read(&self, tx: &mut Transactions, scope: &IndexScope) -> Result<Index, Error> {
        Index::read(tx, scope, &self.damage)
    }

    /// Runs `work`, which may read and change indexes, once they exist. If it finds one damaged, that is
    /// repaired and `work` runs again.
    pub fn with_repair<T>(
        &self,
        tx: &mut Transactions,
        mut work: impl FnMut(&mut Transactions) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut attempt = |tx: &mut Transactions| {
            if tx
                .stores()
                .get(RecordKind::Index, &IndexScope::All.key())?
                .is_none()
            {
                self.rebuild(tx)?;
            }
            work(tx)
        };
        let result = attempt(tx);
        let (Err(error), Some(damaged)) = (&result, self.damage.take()) else {
            return result;
        };
        tx.report(error);
        self.rebuild(tx)?;
        // What is still damaged lists no match that exists.
        commit_change(tx, &damaged, |tx| {
            let mut index = Index::read_to_repair(tx, &damaged)?;
            index.rewrite_pages(tx)?;
            Ok(index)
        })?;
        attempt(tx)
    }

    /// How many matches are listed.
    pub fn count_all(&self, tx: &mut Transactions) -> Result<u64, Error> {
        self.with_repair(tx, |tx| Ok(self.read(tx, &IndexScope::All)?.count()))
    }

    pub fn rebuild(&self, tx: &mut Transactions) -> Result<(), Error> {
        let summaries = summaries::read_all(tx)?;
        self.add_all(tx, &summaries)
    }

    /// Lists `summaries`. It only adds, so hosts may do it side by side, and after a crash it can be done again.
    pub fn add_all(
        &self,
        tx: &mut Transactions,
        summaries: &[(String, MatchRecord)],
    ) -> Result<(), Error> {
        let mut by_scope = BTreeMap::<IndexScope, Vec<IndexItem>>::new();
        for (id, past) in summaries {
            for scope in IndexScope::all_of(past) {
                by_scope
                    .entry(scope)
                    .or_default()
                    .push((Position::of(id, past), past.replay_bytes));
            }
        }
        for (scope, mut items) in by_scope {
            items.sort_unstable();
            commit_change(tx, &scope, |tx| {
                let mut index = Index::read_to_repair(tx, &scope)?;
                index.insert(tx, &items)?;
                Ok(index)
            })?;
        }
        Ok(())
    }

    /// The writes that put a match into the index of `scope`, or change its size there.
    pub fn writes_to_list(
        &self,
        tx: &mut Transactions,
        scope: &IndexScope,
        id: &str,
        past: &MatchRecord,
    ) -> Result<Vec<Write>, Error> {
        let mut index = self.read(tx, scope)?;
        index.insert(tx, &[(Position::of(id, past), past.replay_bytes)])?;
        Ok(index.into_writes())
    }

    /// Takes matches out of one index. For those whose summaries a crash or an operator has removed.
    pub fn unlist(
        &self,
        tx: &mut Transactions,
        scope: &IndexScope,
        gone: &[Position],
    ) -> Result<(), Error> {
        commit_change(tx, scope, |tx| {
            let mut index = self.read(tx, scope)?;
            for position in gone {
                index.remove(tx, position)?;
            }
            Ok(index)
        })
    }
}

/// Writes the index that `read_and_change` gives, and starts again if another host wrote it first.
fn commit_change(
    tx: &mut Transactions,
    scope: &IndexScope,
    mut read_and_change: impl FnMut(&mut Transactions) -> Result<Index, Error>,
) -> Result<(), Error> {
    tx.until_committed(RecordKind::Index, &scope.key(), |tx| {
        let writes = read_and_change(tx)?.into_writes();
        let is_committed = tx.stores().commit(&writes)?;
        Ok(if is_committed { Some(()) } else { None })
    })
}
