//! The owners with their commanders, and which token stands for which commander.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use hmac::{Hmac, Mac};
use sha2::Sha256;

use crate::control::principal::{TokenHash, hash_token, spell_token};
use crate::library::context::Timer;
use crate::library::records::{Commander, Owner};

/// How an owner's record differs from the one that was cached.
pub(in crate::library) struct OwnerChange {
    pub owner: String,
    pub is_removed: bool,
    /// Only those that differ.
    pub commanders: Vec<CommanderChange>,
}

pub(in crate::library) struct CommanderChange {
    pub id: String,
    pub kind: ChangeKind,
}

/// A store that opens adds every commander, so only an edit holds copies.
pub(in crate::library) enum ChangeKind {
    Added,
    Edited {
        old: Box<Commander>,
        new: Box<Commander>,
    },
    Deleted,
}

pub(in crate::library) struct OwnerCache {
    game: String,
    /// The secret from which tokens are derived.
    key: [u8; 32],
    records: BTreeMap<String, Owner>,
    /// The owner and the commander that each token stands for.
    tokens: HashMap<TokenHash, (String, String)>,
    /// With a shared store: a lease after this host last heard of the others' writes.
    tokens_trusted_until: Option<Instant>,
}

impl OwnerCache {
    pub fn new(game: &str) -> Self {
        Self {
            game: game.into(),
            key: [0; 32],
            records: BTreeMap::new(),
            tokens: HashMap::new(),
            tokens_trusted_until: None,
        }
    }

    pub fn get(&self, owner: &str) -> Option<&Owner> {
        self.records.get(owner)
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.records.keys()
    }

    /// Every commander, with its owner's id.
    pub fn commanders(&self) -> impl Iterator<Item = (&str, &Commander)> {
        self.records.iter().flat_map(|(owner, record)| {
            record
                .commanders
                .iter()
                .map(|commander| (owner.as_str(), commander))
        })
    }

    pub fn set(&mut self, owner: &str, record: Option<Owner>) -> OwnerChange {
        let before = self.records.remove(owner);
        let commanders = self.follow_commanders(
            owner,
            before.map(|known| known.commanders).unwrap_or_default(),
            record.as_ref().map_or(&[], |record| &record.commanders),
        );
        let is_removed = record.is_none();
        if let Some(record) = record {
            self.records.insert(owner.into(), record);
        }
        OwnerChange {
            owner: owner.into(),
            is_removed,
            commanders,
        }
    }

    /// Keeps the tokens up to date. Gives the commanders that differ: first those that were there before.
    fn follow_commanders(
        &mut self,
        owner: &str,
        before: Vec<Commander>,
        after: &[Commander],
    ) -> Vec<CommanderChange> {
        let is_added = |new: &&Commander| before.iter().all(|old| old.id != new.id);
        let added: Vec<_> = after.iter().filter(is_added).collect();
        let mut changes = Vec::new();
        for old in before {
            let id = old.id.clone();
            let kind = match after.iter().find(|new| new.id == id) {
                Some(new) if *new == old => continue,
                Some(new) => {
                    if new.generation != old.generation {
                        self.remove_token(owner, &old);
                        self.add_token(owner, new);
                    }
                    ChangeKind::Edited {
                        old: Box::new(old),
                        new: Box::new(new.clone()),
                    }
                }
                None => {
                    self.remove_token(owner, &old);
                    ChangeKind::Deleted
                }
            };
            changes.push(CommanderChange { id, kind });
        }
        for new in added {
            self.add_token(owner, new);
            changes.push(CommanderChange {
                id: new.id.clone(),
                kind: ChangeKind::Added,
            });
        }
        changes
    }

    fn add_token(&mut self, owner: &str, commander: &Commander) {
        let token = hash_token(&self.token(owner, commander));
        self.tokens
            .insert(token, (owner.into(), commander.id.clone()));
    }

    fn remove_token(&mut self, owner: &str, commander: &Commander) {
        self.tokens
            .remove(&hash_token(&self.token(owner, commander)));
    }

    /// Another key means that the store was replaced and no known token holds, so every owner is dropped.
    pub fn set_key(&mut self, key: [u8; 32]) -> Vec<OwnerChange> {
        if self.key == key {
            return Vec::new();
        }
        let known: Vec<_> = self.ids().cloned().collect();
        let changes = known.iter().map(|owner| self.set(owner, None)).collect();
        self.key = key;
        changes
    }

    pub fn token(&self, owner: &str, commander: &Commander) -> String {
        let Commander { id, generation, .. } = commander;
        let game = &self.game;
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

    /// The ids of the owner and the commander that a token stands for.
    pub fn holder_of(&self, token: &TokenHash) -> Option<(&str, &str)> {
        let (owner, id) = self.tokens.get(token)?;
        Some((owner, id))
    }

    pub fn trust_tokens_until(&mut self, until: Instant) {
        self.tokens_trusted_until = Some(until);
    }

    /// False once this host has been cut off from a shared store for a whole lease, since another host
    /// may have rotated any token meanwhile.
    pub fn trusts_tokens(&self, timer: &Timer) -> bool {
        self.tokens_trusted_until
            .is_none_or(|until| timer.now() < until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{OWNER, commander, owner};

    #[test]
    fn a_rotation_replaces_one_token_and_reports_one_commander() {
        let mut cache = OwnerCache::new("game");
        let mut ada = commander("ada");
        cache.set(OWNER, Some(owner(&[ada.clone(), commander("bob")])));
        let old_token = hash_token(&cache.token(OWNER, &ada));

        ada.generation += 1;
        let change = cache.set(OWNER, Some(owner(&[ada.clone(), commander("bob")])));
        assert_eq!(change.commanders.len(), 1);
        assert!(matches!(
            change.commanders[0].kind,
            ChangeKind::Edited { .. }
        ));
        assert_eq!(cache.holder_of(&old_token), None);
        assert_eq!(
            cache.holder_of(&hash_token(&cache.token(OWNER, &ada))),
            Some((OWNER, "ada"))
        );
    }

    #[test]
    fn another_key_drops_every_owner_and_token() {
        let mut cache = OwnerCache::new("game");
        cache.set(OWNER, Some(owner(&[commander("ada")])));
        let token = hash_token(&cache.token(OWNER, &commander("ada")));
        assert!(cache.set_key([1; 32])[0].is_removed);
        assert_eq!(cache.holder_of(&token), None);
    }
}
