//! What this host knows of the stores, and what follows when a record changes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Instant;

use hmac::{Hmac, Mac};
use sha2::Sha256;

use super::Kind;
use super::chat::Chat;
use super::handle::{Core, closed};
use super::history::RecentMatches;
use super::identity::is_owner_id;
use super::lanes::{Address, Live};
use super::records::{Commander, Heartbeat, Owner, PastMatch, Publications};
use super::revalidation::Revalidation;
use crate::host::keeper::Notice;
use crate::host::mailbox::Letter;
use crate::host::tokens::{Hash, bad_token, hash, spell_token};
use crate::host::{Error, ErrorCode, Event, Responder};

#[derive(Default)]
pub(super) struct State {
    /// `None` while the stores are opening.
    pub opened: Option<Result<(), Error>>,
    key: [u8; 32],
    pub owners: BTreeMap<String, Owner>,
    /// The owner and the commander that each token stands for.
    pub tokens: HashMap<Hash, (String, String)>,
    /// With a shared store: a lease after this host last heard of the others' writes.
    tokens_trusted_until: Option<Instant>,
    /// Each host's last heartbeat, and since when this host has seen no other.
    pub hosts: HashMap<String, (Heartbeat, Instant)>,
    /// A host has gone, so its leases are to be ended.
    pub has_orphans: bool,
    pub publishers: HashMap<String, Publications>,
    /// For each pool entry, the key of its publisher.
    pub entries: HashMap<String, String>,
    pub history: RecentMatches,

    /// By commander id. The rest of these are never stored.
    pub live: HashMap<String, Live>,
    /// By owner.
    pub chats: HashMap<String, Chat>,
    /// Calls that wait for a poll of the lobby.
    pub lobby: Vec<(Address, Letter)>,
    /// Requests to probe stale policies again, which wait for the same.
    pub revalidations: Vec<Revalidation>,
    pub is_lobby_gone: bool,
}

pub(super) fn unknown_owner() -> Error {
    ErrorCode::Invalid.because("there is no such owner; ensure makes one")
}

pub(super) fn unknown_commander() -> Error {
    ErrorCode::Invalid.because("the owner has no such commander")
}

impl State {
    pub fn require_ready(&self) -> Result<(), Error> {
        self.opened.clone().unwrap_or_else(|| {
            Err(ErrorCode::Busy.because("the store is not loaded yet; wait until it is ready"))
        })
    }

    pub fn trust_tokens_until(&mut self, until: Instant) {
        self.tokens_trusted_until = Some(until);
    }

    /// It does not once it has been cut off for a whole lease, since another host may have rotated any of them.
    pub fn trusts_tokens(&self) -> bool {
        self.tokens_trusted_until
            .is_none_or(|until| Instant::now() < until)
    }

    pub fn owner(&self, owner: &str) -> Result<&Owner, Error> {
        self.require_ready()?;
        self.owners.get(owner).ok_or_else(unknown_owner)
    }

    pub fn commander(&self, owner: &str, id: &str) -> Result<&Commander, Error> {
        self.owner(owner)?
            .commanders
            .iter()
            .find(|commander| commander.id == id)
            .ok_or_else(unknown_commander)
    }

    pub fn token(
        &self,
        game: &str,
        owner: &str,
        Commander { id, generation, .. }: &Commander,
    ) -> String {
        let candidate = |attempt: u32| {
            let mut mac = Hmac::<Sha256>::new_from_slice(&self.key).expect("HMAC takes any key");
            mac.update(
                format!("playerthree/commander\0{game}\0{owner}\0{id}\0{generation}\0{attempt}")
                    .as_bytes(),
            );
            spell_token(&mac.finalize().into_bytes())
        };
        (0..).find_map(candidate).expect("most candidates serve")
    }

    /// The callers of everything that waits for a poll of the lobby.
    pub fn take_unserved(&mut self) -> Vec<Responder> {
        let letters = self.lobby.drain(..).map(|(_, letter)| letter.responder);
        letters
            .chain(
                self.revalidations
                    .drain(..)
                    .map(|request| request.responder),
            )
            .collect()
    }

    pub fn keys_of(&self, kind: Kind) -> HashSet<String> {
        match kind {
            Kind::Owner => self.owners.keys().cloned().collect(),
            Kind::Host => self.hosts.keys().cloned().collect(),
            Kind::Publisher => self.publishers.keys().cloned().collect(),
            _ => HashSet::new(),
        }
    }
}

impl Core {
    /// Another key means another library, in which none of the known commanders has its token.
    pub fn adopt_key(&self, key: [u8; 32]) {
        if self.state.lock().key != key {
            let known = self.state.lock().keys_of(Kind::Owner);
            known
                .iter()
                .for_each(|owner| Owner::absorb(self, owner, None));
            self.state.lock().key = key;
        }
    }

    /// Ends every call that is still open.
    pub fn shut(&self) {
        let mut state = self.state.lock();
        state.opened = Some(Err(closed()));
        let unserved = state.take_unserved();
        let open: Vec<_> = state
            .live
            .values_mut()
            .flat_map(|live| std::mem::take(&mut live.calls))
            .collect();
        drop(state);
        open.into_iter()
            .for_each(|responder| responder.respond(Err(bad_token())));
        unserved
            .into_iter()
            .for_each(|responder| responder.respond(Err(closed())));
    }
}

/// A record that every host keeps in memory.
pub(super) trait Cached: Clone + PartialEq {
    const KIND: Kind;

    /// What its form alone does not show. Its names become paths, so they are checked here.
    fn is_sound(&self, key: &str) -> bool {
        is_plain(key)
    }

    /// Takes in the record as its store has it now.
    fn absorb(core: &Core, key: &str, record: Option<Self>);
}

pub(super) fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

impl Cached for Owner {
    const KIND: Kind = Kind::Owner;

    fn is_sound(&self, key: &str) -> bool {
        let is_sound = |commander: &Commander| {
            is_plain(&commander.id)
                && commander
                    .versions
                    .iter()
                    .all(|kept| kept.version < commander.next_version)
        };
        self.owner == key && is_owner_id(key) && self.commanders.iter().all(is_sound)
    }

    fn absorb(core: &Core, owner: &str, record: Option<Self>) {
        let mut state = core.state.lock();
        let before = state
            .owners
            .remove(owner)
            .map(|known| known.commanders)
            .unwrap_or_default();
        let after = record.as_ref().map_or(&[][..], |record| &record.commanders);
        let added = after
            .iter()
            .filter(|new| before.iter().all(|old| old.id != new.id))
            .map(|new| (&new.id, None, Some(new)));
        let known = before.iter().map(|old| {
            (
                &old.id,
                Some(old),
                after.iter().find(|new| new.id == old.id),
            )
        });
        let mut revoked = Vec::new();
        for (id, old, new) in known.chain(added).filter(|(_, old, new)| old != new) {
            let is_rotated = old.map(|old| old.generation) != new.map(|new| new.generation);
            let [lost, gained] = [old, new].map(|held| {
                held.filter(|_| is_rotated)
                    .map(|held| hash(&state.token(&core.manifest.id, owner, held)))
            });
            lost.iter().for_each(|token| _ = state.tokens.remove(token));
            state
                .tokens
                .extend(gained.map(|token| (token, (owner.into(), id.clone()))));
            if let Some(live) = state.live.get_mut(id) {
                if is_rotated {
                    revoked.append(&mut live.calls);
                    live.seen_at = None;
                    live.lanes.iter().for_each(|lane| lane.desk.withdraw());
                    live.notify(|| {
                        if new.is_some() {
                            Notice::Revoked
                        } else {
                            Notice::Unseated
                        }
                    });
                }
                old.zip(new)
                    .into_iter()
                    .for_each(|(old, new)| live.follow(core, old, new));
            }
            if new.is_none() {
                state.live.remove(id);
            }
            if state.opened.is_some() {
                core.emit(Event::CommanderStatus(owner.into(), id.clone(), None));
            }
        }
        match record {
            Some(record) => _ = state.owners.insert(owner.into(), record),
            None => _ = state.chats.remove(owner),
        }
        drop(state);
        revoked
            .into_iter()
            .for_each(|responder| responder.respond(Err(bad_token())));
    }
}

impl Cached for Heartbeat {
    const KIND: Kind = Kind::Host;

    fn absorb(core: &Core, host: &str, record: Option<Self>) {
        let mut state = core.state.lock();
        match record {
            Some(record)
                if state
                    .hosts
                    .get(host)
                    .is_some_and(|(known, _)| *known == record) => {}
            Some(record) => _ = state.hosts.insert(host.into(), (record, Instant::now())),
            None => {
                state.hosts.remove(host);
                state.has_orphans = true;
            }
        }
    }
}

impl Cached for Publications {
    const KIND: Kind = Kind::Publisher;

    fn is_sound(&self, key: &str) -> bool {
        key == super::pool::publisher_key(&self.owner)
            && self.entries.iter().all(|entry| is_plain(&entry.id))
    }

    fn absorb(core: &Core, key: &str, record: Option<Self>) {
        let State {
            publishers,
            entries,
            ..
        } = &mut *core.state.lock();
        publishers
            .remove(key)
            .iter()
            .flat_map(|old| &old.entries)
            .for_each(|entry| _ = entries.remove(&entry.id));
        entries.extend(
            record
                .iter()
                .flat_map(|new| &new.entries)
                .map(|entry| (entry.id.clone(), key.into())),
        );
        publishers.extend(record.map(|record| (key.into(), record)));
    }
}

impl Cached for PastMatch {
    const KIND: Kind = Kind::Match;

    fn absorb(core: &Core, id: &str, record: Option<Self>) {
        core.state.lock().history.set(id, record);
    }
}
