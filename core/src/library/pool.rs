//! Published policies, which play in other people's matches. Their code never leaves the library.

use super::cache::State;
use super::handle::Core;
use super::ledger::{Attachments, Ledger};
use super::records::{self, Artifact, Entry, Format, Publications};
use super::{Expected, Kind};
use crate::data::{Emit, Serde, Tape};
use crate::host::keeper::Publisher;
use crate::host::seeds::random_number;
use crate::host::shelf::{Fetch, not_kept};
use crate::host::{Error, ErrorCode, PolicySource, artifact_hash};
use crate::object;
use crate::process::Task;

const OWNER_PREFIX: &str = "commander:";
const KEPT_COUNTS: usize = 32;

/// An owner's name may be any text, so the record is named by a hash.
pub(super) fn publisher_key(quota: &str) -> String {
    artifact_hash(quota.as_bytes())[..32].into()
}

fn unknown_entry() -> Error {
    ErrorCode::Invalid.because("the pool has no such policy")
}

impl Entry {
    /// Saves that its code, which is `artifact`, plays the game as it is now.
    pub fn confirm(&mut self, artifact: &Artifact, attachments: &mut Attachments) {
        self.surface_hash = artifact.surface_hash.clone();
        attachments.put(
            Kind::PoolArtifact,
            self.id.clone(),
            records::print(artifact),
            Expected::Anything,
        );
    }
}

impl State {
    fn entry(&self, id: &str) -> Result<&Entry, Error> {
        self.require_ready()?;
        let published = self
            .entries
            .get(id)
            .and_then(|key| self.publishers.get(key));
        published
            .and_then(|published| published.entries.iter().find(|entry| entry.id == id))
            .ok_or_else(unknown_entry)
    }

    pub fn all_entries(&self) -> impl Iterator<Item = (&Publications, &Entry)> {
        self.publishers.values().flat_map(|published| {
            published
                .entries
                .iter()
                .map(move |entry| (published, entry))
        })
    }
}

impl Core {
    /// An entry that was saved for another surface could not play, so chance never picks it.
    pub fn pick(
        &self,
        state: &State,
        role: usize,
        named: Option<&str>,
    ) -> Result<Option<String>, Error> {
        state.require_ready()?;
        let fits = |entry: &Entry| !entry.disabled && entry.role == self.manifest.roles[role];
        if let Some(id) = named {
            let unfit =
                || ErrorCode::Invalid.because("the pool policy is disabled, or for another role");
            return fits(state.entry(id)?)
                .then(|| Some(id.into()))
                .ok_or_else(unfit);
        }
        let entries = state.all_entries().map(|(_, entry)| entry);
        let able: Vec<_> = entries
            .filter(|entry| fits(entry) && self.surfaces.fits(&entry.surface_hash))
            .collect();
        Ok(able
            .get(random_number() as usize % able.len().max(1))
            .map(|entry| entry.id.clone()))
    }

    pub fn draft(&self, id: &str) -> Fetch {
        let id = id.to_owned();
        self.task(move |ledger| {
            let entry = ledger
                .core
                .state
                .lock()
                .entry(&id)
                .cloned()
                .map_err(|_| not_kept())?;
            let source = ledger.read_artifact(
                Kind::PoolArtifact,
                &id,
                [&entry.surface_hash, &entry.artifact_hash],
            )?;
            ledger.core.count(&id, |entry| entry.drafts += 1);
            Ok(source)
        })
    }

    /// Adds to an entry's figures, once.
    pub fn count(&self, id: &str, add: impl Fn(&mut Entry) + Send + 'static) {
        let (entry, count) = (id.to_owned(), random_number() << 21 ^ random_number());
        self.chore(id, 0, move |ledger| {
            ledger.update_entry(&entry, |published, index, _| {
                if !published.counted.contains(&count) {
                    add(&mut published.entries[index]);
                    published.counted.push_back(count);
                    published
                        .counted
                        .drain(..published.counted.len().saturating_sub(KEPT_COUNTS));
                }
            })
        });
    }

    pub fn publish(
        &self,
        publisher: &Publisher,
        role: usize,
        source: PolicySource,
    ) -> Task<Result<String, Error>> {
        let quota = match publisher {
            Publisher::Owner(owner) => format!("{OWNER_PREFIX}{owner}"),
            Publisher::Team { match_id, team } => format!("{match_id}/{team}"),
        };
        let limit = self
            .manifest
            .control
            .pool
            .map_or(0, |pool| pool.max_published_per_principal) as usize;
        self.task(move |ledger| {
            ledger.update(
                &publisher_key(&quota),
                |Ledger { core, .. }, record, attachments| {
                    let empty = || Publications {
                        format: Format,
                        owner: quota.clone(),
                        entries: Vec::new(),
                        counted: Default::default(),
                    };
                    let entries = &mut record.get_or_insert_with(empty).entries;
                    let (role, artifact) = (
                        &core.manifest.roles[role],
                        Artifact::of(&source, core.surfaces.current()),
                    );
                    let is_same = |entry: &&mut Entry| {
                        entry.role == *role && entry.artifact_hash == artifact.artifact_hash
                    };
                    if let Some(same) = entries.iter_mut().find(is_same) {
                        // The code has passed a probe of the game as it is now, so its entry is good again.
                        if !core.surfaces.fits(&same.surface_hash) {
                            same.confirm(&artifact, attachments);
                        }
                        return Ok(same.id.clone());
                    } else if entries.len() >= limit {
                        return Err(ErrorCode::Forbidden.because(format_args!(
                            "the publisher has its limit of {limit} policies in the pool"
                        )));
                    }
                    // If the id is taken, the commit fails and this runs again.
                    let id = format!("pol_{}", 100_000_000 + random_number() % 900_000_000);
                    attachments.put(
                        Kind::PoolArtifact,
                        id.clone(),
                        records::print(&artifact),
                        Expected::Exactly(None),
                    );
                    entries.push(Entry {
                        id: id.clone(),
                        role: role.clone(),
                        runtime: artifact.runtime,
                        surface_hash: artifact.surface_hash,
                        artifact_hash: artifact.artifact_hash,
                        record: Default::default(),
                        created_at: core.now(),
                        drafts: 0,
                        disabled: false,
                    });
                    Ok(id)
                },
            )
        })
    }

    fn describe_entry(&self, entry: &Entry) -> Tape {
        object! {
            "id" => entry.id,
            "game" => self.manifest.id,
            "role" => entry.role,
            "runtime" => Serde(entry.runtime),
            "surfaceHash" => entry.surface_hash,
            "wins" => entry.record.wins,
            "losses" => entry.record.losses,
            "draws" => entry.record.draws,
            "createdAt" => entry.created_at,
            "drafts" => entry.drafts,
        }
    }

    fn listed(
        &self,
        describe: impl Fn(&Publications, &Entry) -> Option<Tape>,
    ) -> Result<Tape, Error> {
        let state = self.state.lock();
        state.require_ready()?;
        let mut entries: Vec<_> = state.all_entries().collect();
        // The sort is stable, so a publisher's entries of one moment keep their order.
        entries.sort_by_key(|(published, entry)| (entry.created_at, &published.owner));
        Ok(entries
            .into_iter()
            .filter_map(|(published, entry)| describe(published, entry))
            .collect::<Vec<_>>()
            .to_tape())
    }

    /// The enabled entries, oldest first, with nothing of who published them.
    pub fn list_pool(&self, role: Option<usize>) -> Result<Tape, Error> {
        let is_wanted = |entry: &Entry| {
            !entry.disabled && role.is_none_or(|role| entry.role == self.manifest.roles[role])
        };
        self.listed(|_, entry| is_wanted(entry).then(|| self.describe_entry(entry)))
    }

    /// For the game's operator.
    pub fn pool_entries(&self) -> Result<Tape, Error> {
        self.listed(|Publications { owner, .. }, entry| {
            let publisher = match (owner.strip_prefix(OWNER_PREFIX), owner.split_once('/')) {
                (None, Some((session, team))) => {
                    object! { "kind" => "session", "session" => session, "team" => team }
                }
                (owner, _) => object! { "kind" => "commander", "owner" => owner },
            };
            let added = object! { "publisher" => publisher, "disabled" => entry.disabled };
            Some(Tape::overlay(
                self.describe_entry(entry).root(),
                added.root(),
            ))
        })
    }
}

impl Ledger {
    /// `edit` gets the entry's publisher, and its position there.
    pub fn update_entry(
        &mut self,
        id: &str,
        mut edit: impl FnMut(&mut Publications, usize, &mut Attachments),
    ) -> Result<(), Error> {
        if !self.core.state.lock().entries.contains_key(id) {
            // Another host may have published it a moment ago.
            self.refresh()?;
        }
        let key = self
            .core
            .state
            .lock()
            .entries
            .get(id)
            .cloned()
            .ok_or_else(unknown_entry)?;
        self.update(&key, |_, record: &mut Option<Publications>, attachments| {
            let published = record.as_mut().ok_or_else(unknown_entry)?;
            let index = published
                .entries
                .iter()
                .position(|entry| entry.id == id)
                .ok_or_else(unknown_entry)?;
            edit(published, index, attachments);
            record.take_if(|published| published.entries.is_empty());
            Ok(())
        })
    }

    /// Picks an entry as a seat would, and counts the draft. `null` if the role has none.
    pub fn draft_entry(&mut self, role: usize) -> Result<Tape, Error> {
        let Some(id) = self.core.pick(&self.core.state.lock(), role, None)? else {
            return Ok(().to_tape());
        };
        self.update_entry(&id, |published, index, _| {
            published.entries[index].drafts += 1
        })?;
        Ok(self.core.describe_entry(self.core.state.lock().entry(&id)?))
    }

    pub fn set_disabled(&mut self, id: &str, disabled: bool) -> Result<Tape, Error> {
        self.update_entry(id, |published, index, _| {
            published.entries[index].disabled = disabled
        })
        .map(|()| ().to_tape())
    }

    pub fn unpublish(&mut self, id: &str) -> Result<Tape, Error> {
        let remove = |published: &mut Publications, index, attachments: &mut Attachments| {
            attachments.delete(Kind::PoolArtifact, published.entries.remove(index).id);
        };
        self.update_entry(id, remove).map(|()| ().to_tape())
    }
}
