//! Reads the code of saved policies, for commanders and the pool alike, and checks it against its hashes.

use std::collections::HashSet;

use super::records::{self, ArtifactRecord, Format, SurfaceAlias, is_plain};
use super::state::SharedState;
use super::store::{Expected, RecordKind, StoreResult, Write};
use super::transactions::{StoreQueue, Transactions};
use crate::control::policy::not_kept;
use crate::host::{BuiltPolicy, Error, artifact_hash};

/// Where a policy's code is stored, and the hash that it must have.
pub(super) struct CodeRef<'a> {
    pub kind: RecordKind,
    pub key: &'a str,
    pub hash: &'a str,
}

impl CodeRef<'_> {
    /// The source, or `None` if `surface_hash` says that it was saved for a game that differs from this one.
    pub fn read_if_fitting(
        &self,
        tx: &mut Transactions,
        surface_hash: &str,
    ) -> Result<Option<BuiltPolicy>, Error> {
        if !tx.context().surfaces.fits(surface_hash) {
            return Ok(None);
        }
        self.read_source(tx).map(Some)
    }

    /// The source, whichever surface it is for. Missing or damaged code is traced, and fails as the policy's fault.
    pub fn read_source(&self, tx: &mut Transactions) -> Result<BuiltPolicy, Error> {
        let text = tx.stores().get(self.kind, self.key)?;
        match self.check(tx, text) {
            Ok((artifact, code)) => BuiltPolicy::stored(
                &tx.context().manifest,
                artifact.runtime,
                code,
                artifact.origin,
            ),
            Err(fault) => {
                tx.report(&fault.into());
                Err(not_kept())
            }
        }
    }

    /// The stored record. Missing or damaged code fails as the store's fault.
    pub fn read_record(&self, tx: &mut Transactions) -> StoreResult<ArtifactRecord> {
        let text = tx.stores().get(self.kind, self.key)?;
        self.check(tx, text).map(|(artifact, _)| artifact)
    }

    fn check(
        &self,
        tx: &mut Transactions,
        text: Option<String>,
    ) -> StoreResult<(ArtifactRecord, Vec<u8>)> {
        let stores = tx.stores();
        let text = text.ok_or_else(|| stores.fault(self.kind, self.key, "is missing"))?;
        let artifact: ArtifactRecord = stores.parse(self.kind, self.key, &text)?;
        match artifact.bytes() {
            Some(code)
                if artifact.artifact_hash == self.hash && artifact_hash(&code) == self.hash =>
            {
                Ok((artifact, code))
            }
            _ => Err(stores.fault(
                self.kind,
                self.key,
                "does not match its hash, and is not run",
            )),
        }
    }
}

/// Keeps the policies that the first release saved valid through later changes of limits. Their surface
/// hashes covered the limits too, so the store notes which of today's hashes each stands for.
pub(super) fn load_surface_aliases(
    tx: &mut Transactions,
    state: &SharedState,
    queue: &StoreQueue,
) -> Result<(), Error> {
    let surfaces = &state.context().surfaces;
    for (kind, hash) in other_surface_hashes(state) {
        if let Some(text) = tx.stores().get(kind, &hash)? {
            let alias: SurfaceAlias = tx.stores().parse(kind, &hash, &text)?;
            if alias.surface_hash == surfaces.current() {
                surfaces.add_alias(hash);
            }
        } else if hash == surfaces.first_kind() {
            let alias = SurfaceAlias {
                format: Format,
                surface_hash: surfaces.current().into(),
            };
            let writes = [Write {
                kind,
                key: hash.clone(),
                value: Some(records::print(&alias)),
                expected: Expected::Anything,
            }];
            // In the background, since a store that cannot be written now can still be read.
            queue.write_in_background(&hash, 0, move |tx| {
                tx.stores().commit(&writes)?;
                Ok(())
            });
        }
    }
    Ok(())
}

/// The surface hashes of saved policies, other than today's, each with the kind of its alias.
fn other_surface_hashes(state: &SharedState) -> HashSet<(RecordKind, String)> {
    let locked = state.lock();
    let cache = locked.cache();
    let versions = cache
        .owners()
        .commanders()
        .flat_map(|(_, commander)| &commander.versions);
    let of_versions = versions.map(|kept| (RecordKind::Surface, &kept.surface_hash));
    let of_entries = cache
        .pool()
        .entries()
        .map(|(_, entry)| (RecordKind::PoolSurface, &entry.surface_hash));
    of_versions
        .chain(of_entries)
        // A hash becomes a key, and so a path.
        .filter(|(_, hash)| *hash != state.context().surfaces.current() && is_plain(hash))
        .map(|(kind, hash)| (kind, hash.clone()))
        .collect()
}
