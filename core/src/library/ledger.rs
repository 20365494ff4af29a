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
use super::history::HistoryUpkeep;
use super::records::{
    self, Artifact, Format, Heartbeat, KeyRecord, Owner, PastMatch, Publications,
};
use super::sweep::Swept;
use super::{Expected, Kind, MemoryStore, Record, Storage, Store, StoreError, StoreResult, Write};
use crate::host::seeds::random_number;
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
        Self {
            store,
            kinds: kinds.into(),
            cursor: None,
            needs_everything: true,
        }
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
    pub history: HistoryUpkeep,
    pub swept: Swept,
}

/// What a transaction writes besides its record. Code is written before the record that names it, and
/// deleted after, so a store that only keeps their order is never left pointing at nothing.
#[derive(Default)]
pub(super) struct Attachments {
    before: Vec<Write>,
    after: Vec<Write>,
}

impl Attachments {
    pub fn put(&mut self, kind: Kind, key: String, text: String, expected: Expected) {
        self.before.push(Write {
            kind,
            key,
            value: Some(text),
            expected,
        });
    }

    pub fn delete(&mut self, kind: Kind, key: String) {
        self.after.push(Write {
            kind,
            key,
            value: None,
            expected: Expected::Anything,
        });
    }

    pub fn write_before(&mut self, writes: Vec<Write>) {
        self.before.extend(writes);
    }

    pub fn write_after(&mut self, writes: Vec<Write>) {
        self.after.extend(writes);
    }

    fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }
}

impl Ledger {
    pub fn new(
        core: Arc<Core>,
        Storage {
            store,
            commanders,
            pool,
            history,
            ..
        }: Storage,
    ) -> Self {
        let own = [
            (
                commanders,
                &[
                    Kind::Key,
                    Kind::Host,
                    Kind::Owner,
                    Kind::Artifact,
                    Kind::Surface,
                ][..],
            ),
            (
                pool,
                &[Kind::Publisher, Kind::PoolArtifact, Kind::PoolSurface],
            ),
            (history, &[Kind::Match, Kind::Replay, Kind::Index]),
        ];
        let mut sections = vec![Section::new(
            store.unwrap_or_else(|| Box::new(MemoryStore::default())),
            &[],
        )];
        for (store, kinds) in own {
            match store {
                Some(store) => sections.push(Section::new(store, kinds)),
                None => sections[0].kinds.extend(kinds),
            }
        }
        sections.retain(|section| !section.kinds.is_empty());
        Self {
            core,
            sections,
            last_failure: None,
            doubted: HashSet::new(),
            last_listened: Instant::now(),
            history: HistoryUpkeep::default(),
            swept: Swept::default(),
        }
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
        self.has_doubts() || self.sections.iter().any(|section| section.cursor.is_some())
    }

    pub fn has_doubts(&self) -> bool {
        !self.doubted.is_empty()
    }

    pub fn report(&mut self, error: &Error) {
        if error.code == ErrorCode::StoreFailed
            && self.last_failure.replace(error.message.clone()).as_ref() != Some(&error.message)
        {
            self.core.trace_failure(error);
        }
    }

    pub fn fault(&mut self, kind: Kind, key: &str, problem: &str) -> StoreError {
        StoreError(format!("{} {problem}", self.locate(kind, key)))
    }

    pub fn locate(&mut self, kind: Kind, key: &str) -> String {
        self.section(kind).store.locate(kind, key)
    }

    pub fn text(&mut self, kind: Kind, key: &str) -> StoreResult<Option<String>> {
        self.section(kind).store.get(kind, key)
    }

    pub fn texts(&mut self, kind: Kind, keys: &[&str]) -> StoreResult<Vec<Option<String>>> {
        self.section(kind).store.get_many(kind, keys)
    }

    pub fn list(&mut self, kind: Kind) -> StoreResult<Vec<(String, String)>> {
        self.section(kind).store.list(kind)
    }

    /// For records of one store that the cache does not hold. It is `false` if an expectation was not met.
    pub fn commit(&mut self, writes: &[Write]) -> Result<bool, Error> {
        let Some(first) = writes.first() else {
            return Ok(true);
        };
        Ok(self.section(first.kind).store.commit(writes)?)
    }

    pub fn set_aside(&mut self, kind: Kind, key: &str) -> StoreResult<bool> {
        self.section(kind).store.set_aside(kind, key)
    }

    /// The next keys of [`Store::scan`], from every store that has any.
    pub fn scan(&mut self) -> StoreResult<Option<Vec<(Kind, String)>>> {
        let mut all = None;
        for section in &mut self.sections {
            if let Some(keys) = section.store.scan()? {
                all.get_or_insert_with(Vec::new).extend(keys);
            }
        }
        Ok(all)
    }

    pub fn parse<R: DeserializeOwned>(
        &mut self,
        kind: Kind,
        key: &str,
        text: &str,
    ) -> StoreResult<R> {
        records::parse(text).map_err(|problem| self.fault(kind, key, &problem))
    }

    pub fn parse_cached<R: Cached + DeserializeOwned>(
        &mut self,
        key: &str,
        text: Option<&str>,
    ) -> StoreResult<Option<R>> {
        match text
            .map(|text| self.parse::<R>(R::KIND, key, text))
            .transpose()?
        {
            Some(record) if !record.is_sound(key) => Err(self.fault(
                R::KIND,
                key,
                "is damaged: it contradicts itself or its name",
            )),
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
        self.until_committed(R::KIND, key, |ledger| {
            let text = ledger.text(R::KIND, key)?;
            let before = ledger.parse_cached::<R>(key, text.as_deref())?;
            let (mut record, mut attachments) = (before.clone(), Attachments::default());
            let result = edit(ledger, &mut record, &mut attachments);
            if result.is_err() || (record == before && attachments.is_empty()) {
                R::absorb(&ledger.core, key, before);
                return result.map(Some);
            }
            let Attachments {
                before: mut writes,
                after,
            } = attachments;
            let value = record.as_ref().map(records::print);
            writes.push(Write {
                kind: R::KIND,
                key: key.into(),
                value,
                expected: Expected::Exactly(text),
            });
            writes.extend(after);
            if !ledger
                .commit(&writes)
                .inspect_err(|_| _ = ledger.doubted.insert((R::KIND, key.into())))?
            {
                return Ok(None);
            }
            ledger.last_failure = None;
            R::absorb(&ledger.core, key, record);
            result.map(Some)
        })
    }

    /// Repeats `attempt` for as long as it gives `None`, which means that another host wrote the record first.
    pub fn until_committed<T>(
        &mut self,
        kind: Kind,
        key: &str,
        mut attempt: impl FnMut(&mut Self) -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        for number in 1..=MAX_ATTEMPTS {
            if let Some(result) = attempt(self)? {
                return Ok(result);
            }
            std::thread::sleep(Duration::from_micros(random_number() % (500 * number)));
        }
        Err(self
            .fault(
                kind,
                key,
                "changed before each of many attempts to write it",
            )
            .into())
    }

    /// The code that a record names by its hashes; `None` if it is for another surface than this game's.
    pub fn read_artifact(
        &mut self,
        kind: Kind,
        key: &str,
        [surface, hash]: [&str; 2],
    ) -> Result<Option<PolicySource>, Error> {
        if !self.core.surfaces.fits(surface) {
            return Ok(None);
        }
        self.read_source(kind, key, hash).map(Some)
    }

    /// The code that a record names by its `hash`, whichever surface it is for.
    pub fn read_source(
        &mut self,
        kind: Kind,
        key: &str,
        hash: &str,
    ) -> Result<PolicySource, Error> {
        let (artifact, code) = self.read_code(kind, key, hash)?.map_err(|fault| {
            self.report(&fault.into());
            not_kept()
        })?;
        PolicySource::new(&self.core.manifest, artifact.runtime, &code, &[])
    }

    /// An artifact with its bytes. The inner error says that it is missing or damaged.
    pub fn read_code(
        &mut self,
        kind: Kind,
        key: &str,
        hash: &str,
    ) -> StoreResult<StoreResult<(Artifact, Vec<u8>)>> {
        let text = self.text(kind, key)?.ok_or_else(|| "is missing".to_owned());
        let read = text
            .and_then(|text| records::parse::<Artifact>(&text))
            .and_then(|artifact| {
                let code = artifact
                    .bytes()
                    .filter(|code| artifact.artifact_hash == hash && artifact_hash(code) == hash);
                code.map(|code| (artifact, code))
                    .ok_or_else(|| "does not match its hash, and is not run".into())
            });
        Ok(read.map_err(|problem| self.fault(kind, key, &problem)))
    }

    pub fn open(&mut self) -> Result<(), Error> {
        for Section { store, kinds, .. } in &mut self.sections {
            store.open(&self.core.manifest.id, kinds)?;
        }
        (0..self.sections.len()).try_for_each(|index| self.follow(index, true))?;
        self.match_surfaces()?;
        self.load_recent_matches()
    }

    /// Brings what other hosts have written into the cache.
    pub fn refresh(&mut self) -> Result<(), Error> {
        for (kind, key) in self.doubted.clone() {
            let value = self.text(kind, &key)?;
            self.doubted.remove(&(kind, key.clone()));
            _ = self
                .take_in(Record { kind, key, value })
                .map_err(|fault| self.report(&fault.into()));
        }
        let shared: Vec<_> = (0..self.sections.len())
            .filter(|index| self.sections[*index].cursor.is_some())
            .collect();
        shared
            .into_iter()
            .map(|index| self.follow(index, false))
            .fold(Ok(()), Result::and)
    }

    /// A damaged owner or publisher keeps a store from opening. Later it is reported, and the others are followed.
    fn follow(&mut self, index: usize, is_opening: bool) -> Result<(), Error> {
        let asked_at = Instant::now();
        let Section {
            store,
            cursor,
            needs_everything,
            ..
        } = &mut self.sections[index];
        let (next, changed) = store
            .changes(cursor.as_deref())?
            .map(|changes| (changes.cursor, changes.records))
            .unzip();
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
        let Section { cursor, kinds, .. } = &mut self.sections[index];
        *cursor = next.or(cursor.take());
        if cursor.is_some() && kinds.contains(&Kind::Owner) {
            self.core
                .state
                .lock()
                .trust_tokens_until(asked_at + self.core.lease);
        }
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

    fn absorb<R: Cached + DeserializeOwned>(
        &mut self,
        key: &str,
        text: Option<String>,
    ) -> StoreResult {
        self.parse_cached::<R>(key, text.as_deref())
            .map(|record| R::absorb(&self.core, key, record))
    }

    /// Every listed record but the matches, and as deleted those that only the cache has.
    fn read_everything(&mut self, index: usize) -> Result<Vec<Record>, Error> {
        // Until this has succeeded, the changes since any cursor are not enough.
        self.sections[index].needs_everything = true;
        let mut all = Vec::new();
        for kind in self.sections[index]
            .kinds
            .clone()
            .into_iter()
            .filter(|kind| kind.is_listed())
        {
            // There may be millions, so only the newest are read, through the index.
            if kind == Kind::Match {
                self.core.state.lock().history.mark_outdated();
                continue;
            }
            let (listed, mut gone) = (
                self.sections[index].store.list(kind)?,
                self.core.state.lock().keys_of(kind),
            );
            if kind == Kind::Owner {
                self.read_key(listed.is_empty())?;
            }
            listed.iter().for_each(|(key, _)| _ = gone.remove(key));
            all.extend(gone.into_iter().map(|key| Record {
                kind,
                key,
                value: None,
            }));
            all.extend(listed.into_iter().map(|(key, text)| Record {
                kind,
                key,
                value: Some(text),
            }));
        }
        self.sections[index].needs_everything = false;
        Ok(all)
    }

    /// Of hosts that start together on an empty store, the first makes the key.
    fn read_key(&mut self, may_create: bool) -> Result<(), Error> {
        let mut text = self.text(Kind::Key, KEY_NAME)?;
        if text.is_none() && may_create {
            let record = KeyRecord {
                format: Format,
                key: BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<32>()?),
            };
            let value = Some(records::print(&record));
            let write = Write {
                kind: Kind::Key,
                key: KEY_NAME.into(),
                value,
                expected: Expected::Exactly(None),
            };
            self.section(Kind::Key).store.commit(&[write])?;
            text = self.text(Kind::Key, KEY_NAME)?;
        }
        let text = text.ok_or_else(|| {
            self.fault(
                Kind::Key,
                KEY_NAME,
                "is missing, and a new key would change every commander's token",
            )
        })?;
        let KeyRecord { key, .. } = self.parse(Kind::Key, KEY_NAME, &text)?;
        let key = BASE64_URL_SAFE_NO_PAD
            .decode(key)
            .ok()
            .and_then(|key| key.try_into().ok());
        let key = key.ok_or_else(|| {
            self.fault(
                Kind::Key,
                KEY_NAME,
                "is damaged: its key is not 32 bytes in base64url",
            )
        })?;
        self.core.adopt_key(key);
        Ok(())
    }
}
