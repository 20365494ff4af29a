//! Transactions on the stores. Only the library's thread has a ledger, so the cache follows it in order.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::Cached;
use super::handle::Core;
use super::records::{self, Artifact, Format, Heartbeat, KeyRecord, Owner, PastMatch, Publications};
use super::{Expected, Kind, MemoryStore, Record, Storage, Store, StoreError, StoreResult, Write};
use crate::host::setup::random_seed;
use crate::host::shelf::not_kept;
use crate::host::tokens::random_bytes;
use crate::host::{Error, ErrorCode, PolicySource, artifact_hash};

/// Each conflict means that another host's write went through.
const MAX_ATTEMPTS: u64 = 64;
const KEY_NAME: &str = "commanders";

struct Section {
    store: Box<dyn Store>,
    kinds: Vec<Kind>,
    /// If the store is shared: how far the cache has followed it.
    cursor: Option<String>,
    needs_everything: bool,
}

impl Section {
    fn new(store: Box<dyn Store>, kinds: &[Kind]) -> Self {
        Self { store, kinds: kinds.into(), cursor: None, needs_everything: true }
    }
}

pub(super) struct Ledger {
    pub core: Arc<Core>,
    sections: Vec<Section>,
    /// What was last traced, so that an outage is reported once.
    last_failure: Option<String>,
    /// Records whose commit failed, and may have been made all the same.
    doubted: HashSet<(Kind, String)>,
    /// When the other hosts' heartbeats were last read.
    pub last_listened: Instant,
}

/// What a transaction writes besides its record. Code is written before the record that names it, and
/// deleted after, so a store that only keeps their order is never left pointing at nothing.
#[derive(Default)]
pub(super) struct Attachments(Vec<Write>);

impl Attachments {
    pub fn put(&mut self, kind: Kind, key: String, text: String, expected: Expected) {
        self.0.push(Write { kind, key, value: Some(text), expected });
    }

    pub fn delete(&mut self, kind: Kind, key: String) {
        self.0.push(Write { kind, key, value: None, expected: Expected::Anything });
    }
}

impl Ledger {
    pub fn new(core: Arc<Core>, Storage { store, commanders, pool, history, .. }: Storage) -> Self {
        let own = [
            (commanders, &[Kind::Key, Kind::Host, Kind::Owner, Kind::Artifact][..]),
            (pool, &[Kind::Publisher, Kind::PoolArtifact]),
            (history, &[Kind::Match, Kind::Replay]),
        ];
        let mut sections = vec![Section::new(store.unwrap_or_else(|| Box::new(MemoryStore::default())), &[])];
        for (store, kinds) in own {
            match store {
                Some(store) => sections.push(Section::new(store, kinds)),
                None => sections[0].kinds.extend(kinds),
            }
        }
        sections.retain(|section| !section.kinds.is_empty());
        Self { core, sections, last_failure: None, doubted: HashSet::new(), last_listened: Instant::now() }
    }

    fn section(&mut self, kind: Kind) -> &mut Section {
        self.sections
            .iter_mut()
            .find(|section| section.kinds.contains(&kind))
            .expect("every kind has a store")
    }

    pub fn is_shared(&mut self, kind: Kind) -> bool {
        self.section(kind).cursor.is_some()
    }

    /// Releases the stores' locks and connections. Nothing may be asked of them afterwards.
    pub fn let_go(&mut self) {
        self.sections.clear();
    }

    /// Whether the stores may come to differ from the cache.
    pub fn needs_refreshing(&self) -> bool {
        !self.doubted.is_empty() || self.sections.iter().any(|section| section.cursor.is_some())
    }

    pub fn report(&mut self, error: &Error) {
        if error.code == ErrorCode::StoreFailed
            && self.last_failure.replace(error.message.clone()).as_ref() != Some(&error.message)
        {
            self.core.trace_failure(error);
        }
    }

    pub fn fault(&mut self, kind: Kind, key: &str, problem: &str) -> StoreError {
        StoreError(format!("{} {problem}", self.section(kind).store.locate(kind, key)))
    }

    pub fn text(&mut self, kind: Kind, key: &str) -> StoreResult<Option<String>> {
        self.section(kind).store.get(kind, key)
    }

    fn parse<R: DeserializeOwned>(&mut self, kind: Kind, key: &str, text: &str) -> StoreResult<R> {
        records::parse(text).map_err(|problem| self.fault(kind, key, &problem))
    }

    fn parse_cached<R: Cached + DeserializeOwned>(
        &mut self,
        key: &str,
        text: Option<&str>,
    ) -> StoreResult<Option<R>> {
        match text.map(|text| self.parse::<R>(R::KIND, key, text)).transpose()? {
            Some(record) if !record.is_sound(key) => {
                Err(self.fault(R::KIND, key, "is damaged: it contradicts itself or its name"))
            }
            record => Ok(record),
        }
    }

    /// Reads a record from its store, lets `edit` change it, and writes it unless another host was faster.
    /// Then it starts again, so `edit` decides on what is true at the commit.
    pub fn update<R: Cached + Serialize + DeserializeOwned, T>(
        &mut self,
        key: &str,
        mut edit: impl FnMut(&mut Self, &mut Option<R>, &mut Attachments) -> Result<T, Error>,
    ) -> Result<T, Error> {
        for attempt in 1..=MAX_ATTEMPTS {
            let text = self.text(R::KIND, key)?;
            let before = self.parse_cached::<R>(key, text.as_deref())?;
            let (mut record, mut attachments) = (before.clone(), Attachments::default());
            let result = edit(self, &mut record, &mut attachments);
            if result.is_err() || (record == before && attachments.0.is_empty()) {
                R::absorb(&self.core, key, before);
                return result;
            }
            let (mut writes, deletions): (Vec<_>, Vec<_>) =
                attachments.0.into_iter().partition(|write| write.value.is_some());
            let value = record.as_ref().map(records::print);
            writes.push(Write { kind: R::KIND, key: key.into(), value, expected: Expected::Exactly(text) });
            writes.extend(deletions);
            let committed = self.section(R::KIND).store.commit(&writes);
            if committed.inspect_err(|_| _ = self.doubted.insert((R::KIND, key.into())))? {
                self.last_failure = None;
                R::absorb(&self.core, key, record);
                return result;
            }
            std::thread::sleep(Duration::from_micros(random_seed() % (500 * attempt)));
        }
        Err(self.fault(R::KIND, key, "changed before each of many attempts to write it").into())
    }

    /// The code that a record names by its hashes; `None` if it is for another surface than this game's.
    pub fn read_artifact(
        &mut self,
        kind: Kind,
        key: &str,
        [surface, hash]: [&str; 2],
    ) -> Result<Option<PolicySource>, Error> {
        if surface != self.core.surface_hash {
            return Ok(None);
        }
        let text = self.text(kind, key)?.ok_or_else(|| "is missing".to_owned());
        let code = text.and_then(|text| records::parse::<Artifact>(&text)).and_then(|artifact| {
            let (runtime, is_labelled) =
                (artifact.runtime, [&artifact.surface_hash, &artifact.artifact_hash] == [surface, hash]);
            let code = artifact.into_bytes().filter(|code| is_labelled && artifact_hash(code) == hash);
            code.map(|code| (runtime, code)).ok_or_else(|| "does not match its hash, and is not run".into())
        });
        match code {
            Ok((runtime, code)) => PolicySource::new(&self.core.manifest, runtime, &code, &[]).map(Some),
            Err(problem) => {
                let fault = self.fault(kind, key, &problem);
                self.report(&fault.into());
                Err(not_kept())
            }
        }
    }

    pub fn open(&mut self) -> Result<(), Error> {
        for Section { store, kinds, .. } in &mut self.sections {
            store.open(&self.core.manifest.id, kinds)?;
        }
        (0..self.sections.len()).try_for_each(|index| self.follow(index, true))
    }

    /// Brings what other hosts have written into the cache.
    pub fn refresh(&mut self) -> Result<(), Error> {
        for (kind, key) in self.doubted.clone() {
            let value = self.text(kind, &key)?;
            self.doubted.remove(&(kind, key.clone()));
            _ = self.take_in(Record { kind, key, value }).map_err(|fault| self.report(&fault.into()));
        }
        let shared: Vec<_> =
            (0..self.sections.len()).filter(|index| self.sections[*index].cursor.is_some()).collect();
        shared.into_iter().map(|index| self.follow(index, false)).fold(Ok(()), Result::and)
    }

    /// A damaged owner or publisher keeps a store from opening. Later it is reported, and the others are followed.
    fn follow(&mut self, index: usize, is_opening: bool) -> Result<(), Error> {
        let Section { store, cursor, needs_everything, .. } = &mut self.sections[index];
        let (next, changed) =
            store.changes(cursor.as_deref())?.map(|changes| (changes.cursor, changes.records)).unzip();
        let mut changed = match changed.flatten().filter(|_| !*needs_everything) {
            Some(changed) => changed,
            None => self.read_everything(index)?,
        };
        changed.retain(|record| self.sections[index].kinds.contains(&record.kind));
        for record in changed {
            let is_vital = is_opening && matches!(record.kind, Kind::Owner | Kind::Publisher);
            match self.take_in(record) {
                Err(fault) if is_vital => return Err(fault.into()),
                Err(fault) => self.report(&fault.into()),
                Ok(()) => {}
            }
        }
        let cursor = &mut self.sections[index].cursor;
        *cursor = next.or(cursor.take());
        Ok(())
    }

    fn take_in(&mut self, Record { kind, key, value }: Record) -> StoreResult {
        match kind {
            Kind::Owner => self.absorb::<Owner>(&key, value),
            Kind::Host => self.absorb::<Heartbeat>(&key, value),
            Kind::Publisher => self.absorb::<Publications>(&key, value),
            Kind::Match => self.absorb::<PastMatch>(&key, value),
            _ => Ok(()),
        }
    }

    fn absorb<R: Cached + DeserializeOwned>(&mut self, key: &str, text: Option<String>) -> StoreResult {
        self.parse_cached::<R>(key, text.as_deref()).map(|record| R::absorb(&self.core, key, record))
    }

    /// Every listed record, and as deleted those that only the cache has.
    fn read_everything(&mut self, index: usize) -> Result<Vec<Record>, Error> {
        // Until this has succeeded, the changes since any cursor are not enough.
        self.sections[index].needs_everything = true;
        let mut all = Vec::new();
        for kind in self.sections[index].kinds.clone().into_iter().filter(|kind| kind.is_listed()) {
            let (listed, mut gone) =
                (self.sections[index].store.list(kind)?, self.core.state.lock().keys_of(kind));
            if kind == Kind::Owner {
                self.read_key(listed.is_empty())?;
            }
            listed.iter().for_each(|(key, _)| _ = gone.remove(key));
            all.extend(gone.into_iter().map(|key| Record { kind, key, value: None }));
            all.extend(listed.into_iter().map(|(key, text)| Record { kind, key, value: Some(text) }));
        }
        self.sections[index].needs_everything = false;
        Ok(all)
    }

    /// Of hosts that start together on an empty store, the first makes the key.
    fn read_key(&mut self, may_create: bool) -> Result<(), Error> {
        let mut text = self.text(Kind::Key, KEY_NAME)?;
        if text.is_none() && may_create {
            let record =
                KeyRecord { format: Format, key: BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<32>()?) };
            let value = Some(records::print(&record));
            let write =
                Write { kind: Kind::Key, key: KEY_NAME.into(), value, expected: Expected::Exactly(None) };
            self.section(Kind::Key).store.commit(&[write])?;
            text = self.text(Kind::Key, KEY_NAME)?;
        }
        let text = text.ok_or_else(|| {
            self.fault(Kind::Key, KEY_NAME, "is missing, and a new key would change every commander's token")
        })?;
        let KeyRecord { key, .. } = self.parse(Kind::Key, KEY_NAME, &text)?;
        let key = BASE64_URL_SAFE_NO_PAD.decode(key).ok().and_then(|key| key.try_into().ok());
        let key = key.ok_or_else(|| {
            self.fault(Kind::Key, KEY_NAME, "is damaged: its key is not 32 bytes in base64url")
        })?;
        self.core.adopt_key(key);
        Ok(())
    }
}
