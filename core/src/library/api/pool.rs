//! Published policies.

use std::sync::Arc;

use crate::library::ladder::forget_entry;
use crate::library::parts::Parts;
use crate::library::pending::Pending;
use crate::library::types::{PoolEntry, PoolEntryDetails};
use crate::manifest::Manifest;
use crate::model::{Error, check_range};

fn check_role(manifest: &Manifest, role: usize) -> Result<usize, Error> {
    check_range("role", role, 0..=manifest.roles.len() - 1)
}

/// Published policies, which play in other people's matches. A role is a position in `manifest.roles`.
#[derive(Clone, Copy)]
pub struct PoolHandle<'a> {
    parts: &'a Arc<Parts>,
}

impl<'a> PoolHandle<'a> {
    pub(in crate::library) fn new(parts: &'a Arc<Parts>) -> Self {
        Self { parts }
    }

    /// The enabled entries, of one role or of all, oldest first.
    pub fn list(self, role: Option<usize>) -> Result<Vec<PoolEntry>, Error> {
        if let Some(role) = role {
            check_role(&self.parts.context().manifest, role)?;
        }
        self.parts.pool.list_enabled(role)
    }

    /// Every entry with its publisher, for the game's operator.
    pub fn entries(self) -> Result<Vec<PoolEntryDetails>, Error> {
        self.parts.pool.list_all()
    }

    /// Picks an entry at random, and counts the draft. `None` if the role has none that could play.
    pub fn draft(self, role: usize) -> Pending<Option<PoolEntry>> {
        self.parts.on_store(move |parts, tx| {
            parts
                .pool
                .draft_any(tx, check_role(&parts.context().manifest, role)?)
        })
    }

    /// Keeps an entry from new seats, or offers it again. Seats that it plays go on.
    pub fn set_disabled(self, id: &str, disabled: bool) -> Pending<()> {
        let id = id.to_owned();
        self.parts
            .on_store(move |parts, tx| parts.pool.set_disabled(tx, &id, disabled))
    }

    /// Deletes an entry, with its rating. Seats that it plays go on.
    pub fn unpublish(self, id: &str) -> Pending<()> {
        let id = id.to_owned();
        self.parts.on_store(move |parts, tx| {
            parts.pool.unpublish(tx, &id)?;
            forget_entry(tx, &id)
        })
    }
}
