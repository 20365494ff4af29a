//! Finds this host its next match, and has the store take the result.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::claims::{Claim, Claims, Rules};
use super::counting::{MatchResult, Settlement, settle};
use super::reading::Rankings;
use super::rests::Rests;
use crate::host::{BuiltPolicy, Error, ErrorCode, Warning};
use crate::library::artifacts::CodeRef;
use crate::library::ladder_records::Pairing;
use crate::library::records::Format;
use crate::library::state::SharedState;
use crate::library::store::RecordKind;
use crate::library::transactions::{StoreQueue, Transactions};
use crate::model::{random_bytes, random_safe_integer};
use crate::process::Task;

/// The code of so many entries stays compiled.
const KEPT_POLICIES: usize = 64;
/// And at most so many bytes of it.
const KEPT_POLICY_BYTES: usize = 16 << 20;
/// A match has no more entries than this, however many sides the game has.
const MAX_ENTRIES: usize = 16;
/// All of the ladder's results are written in order, so that one which is cut short is finished first.
const SUBJECT: &str = "the ladder";

/// A pairing that this host has in hand, with all that it takes to play it.
pub(in crate::library) struct ReadyMatch {
    pub claim: Claim,
    pub pairing: Pairing,
    pub rules: Arc<Rules>,
    pub role: usize,
    /// In the pairing's order.
    pub policies: Vec<BuiltPolicy>,
}

pub(in crate::library) struct Matchmaker {
    state: Arc<SharedState>,
    queue: StoreQueue,
    claims: Arc<Claims>,
    rankings: Arc<Rankings>,
    /// By the hash of their code. The one that was used last is at the end.
    policies: Mutex<IndexMap<String, BuiltPolicy>>,
    rests: Mutex<Rests>,
}

impl Matchmaker {
    pub fn new(
        state: Arc<SharedState>,
        queue: StoreQueue,
        claims: Arc<Claims>,
        rankings: Arc<Rankings>,
    ) -> Self {
        Self {
            state,
            queue,
            claims,
            rankings,
            policies: Mutex::default(),
            rests: Mutex::default(),
        }
    }

    /// It gives `None` if there is nothing to play now.
    pub fn next_match(
        self: &Arc<Self>,
        rules: Arc<Rules>,
    ) -> Task<Result<Option<ReadyMatch>, Error>> {
        let matchmaker = Arc::clone(self);
        self.queue.task(move |tx| {
            let taken = match matchmaker.take_over(tx)? {
                Some(taken) => Some(taken),
                None => matchmaker.pair(tx, &rules)?,
            };
            let Some((claim, pairing)) = taken else {
                return Ok(None);
            };
            // An entry may have been disabled or withdrawn since another host paired it.
            let Some(role) = matchmaker.rankings.role_of(&pairing.entries) else {
                matchmaker.settle_later(claim, pairing.id, None);
                return Ok(None);
            };
            let policies = pairing
                .entries
                .iter()
                .map(|id| matchmaker.policy_of(tx, id));
            match policies.collect() {
                Ok(policies) => Ok(Some(ReadyMatch {
                    claim,
                    pairing,
                    rules,
                    role,
                    policies,
                })),
                // The pairing stays, and is taken up again.
                Err(error) if error.code == ErrorCode::StoreFailed => Err(error),
                Err(error) => {
                    matchmaker.drop_match(claim, pairing, &error);
                    Err(error)
                }
            }
        })
    }

    /// The pairings that no living host has in hand, with their keys.
    fn abandoned(&self) -> Vec<(String, Pairing)> {
        let locked = self.state.lock();
        let pairings = locked.cache().ladder().pairings().iter();
        pairings
            .filter(|(key, pairing)| {
                !locked.cache().hosts().is_another_alive(&pairing.host) && !self.claims.has(key)
            })
            .map(|(key, pairing)| (key.clone(), pairing.clone()))
            .collect()
    }

    fn take_over(&self, tx: &mut Transactions) -> Result<Option<(Claim, Pairing)>, Error> {
        if !tx.is_shared(RecordKind::Pairing) {
            for (key, pairing) in self.abandoned() {
                settle(tx, &self.state, (&key, &pairing.id), Settlement::Recover)?;
            }
        }
        for (key, abandoned) in self.abandoned() {
            let own = Pairing {
                host: tx.context().host_id.clone(),
                ..abandoned.clone()
            };
            if let Some(claim) = self.store_pairing(tx, key, Some(&abandoned), &own)? {
                return Ok(Some((claim, own)));
            }
        }
        Ok(None)
    }

    /// Those with a match under way here, or an entry that rests. So one with slow entries cannot fill the host.
    fn busy_publishers(&self) -> HashSet<String> {
        let context = self.state.context();
        let mut entries: Vec<_> = self
            .rests
            .lock()
            .resting(context.clock.now())
            .cloned()
            .collect();
        let locked = self.state.lock();
        let pairings = locked.cache().ladder().pairings().values();
        let own = pairings.filter(|pairing| pairing.host == context.host_id);
        entries.extend(own.flat_map(|pairing| pairing.entries.iter().cloned()));
        let publisher_of = |id: &String| locked.cache().pool().publisher_of(id).cloned();
        entries.iter().filter_map(publisher_of).collect()
    }

    fn pair(
        &self,
        tx: &mut Transactions,
        rules: &Rules,
    ) -> Result<Option<(Claim, Pairing)>, Error> {
        let size = rules.setting.sides().len().clamp(2, MAX_ENTRIES);
        let Some(entries) = self.rankings.choose(size, &self.busy_publishers()) else {
            return Ok(None);
        };
        let pairing = Pairing {
            format: Format,
            id: format!("l_{:016x}", u64::from_le_bytes(random_bytes()?)),
            host: tx.context().host_id.clone(),
            seed: random_safe_integer()?,
            entries,
        };
        let claim = self.store_pairing(tx, self.free_key(), None, &pairing)?;
        Ok(claim.map(|claim| (claim, pairing)))
    }

    /// Keys are used again, since a shared store remembers each deleted one for a day.
    fn free_key(&self) -> String {
        let locked = self.state.lock();
        let mut keys = (0..).map(|number| format!("{}-{number}", self.state.context().host_id));
        let is_free = |key: &String| {
            !locked.cache().ladder().pairings().contains_key(key) && !self.claims.has(key)
        };
        keys.find(is_free).expect("the numbers have no end")
    }

    /// `None` if the store no longer holds what was `expected`, or the host has been told to stop.
    fn store_pairing(
        &self,
        tx: &mut Transactions,
        key: String,
        expected: Option<&Pairing>,
        own: &Pairing,
    ) -> Result<Option<Claim>, Error> {
        let Some(claim) = self.claims.claim(key) else {
            return Ok(None);
        };
        let is_stored = tx.update(claim.key(), |_, record: &mut Option<Pairing>, _| {
            let is_as_expected = record.as_ref() == expected;
            if is_as_expected {
                *record = Some(own.clone());
            }
            Ok(is_as_expected)
        })?;
        Ok(is_stored.then_some(claim))
    }

    fn policy_of(&self, tx: &mut Transactions, id: &str) -> Result<BuiltPolicy, Error> {
        let hash = self
            .state
            .lock()
            .cache()
            .pool_entry(id)?
            .artifact_hash
            .clone();
        let mut policies = self.policies.lock();
        let code = CodeRef {
            kind: RecordKind::PoolArtifact,
            key: id,
            hash: &hash,
        };
        let policy = match policies.shift_remove(&hash) {
            Some(policy) => policy,
            None => code.read_source(tx).map_err(|error| error.within(id))?,
        };
        policies.insert(hash, policy.clone());
        while policies.len() > KEPT_POLICIES
            || policies
                .values()
                .map(|kept| kept.bytes().len())
                .sum::<usize>()
                > KEPT_POLICY_BYTES
        {
            policies.shift_remove_index(0);
        }
        Ok(policy)
    }

    pub fn count(&self, claim: Claim, pairing: Pairing, result: MatchResult) {
        self.rests.lock().note_played_match(&pairing.entries);
        self.settle_later(claim, pairing.id, Some(result));
    }

    /// For a match that could not be played, through no fault of its entries.
    pub fn drop_match(&self, claim: Claim, pairing: Pairing, cause: &Error) {
        let text = format!(
            "the ladder's match of {}, with the seed {}, does not count: {}",
            pairing.entries.join(" and "),
            pairing.seed,
            cause.message
        );
        self.state
            .context()
            .events
            .warn(Warning::LadderMatchDropped, text);
        let now = self.state.context().clock.now();
        self.rests.lock().note_dropped_match(&pairing.entries, now);
        self.rankings.note_dropped_match(&pairing.entries);
        self.settle_later(claim, pairing.id, None);
    }

    /// The claim lasts until the store has taken it, so a slow store slows the ladder, and no backlog grows.
    fn settle_later(&self, claim: Claim, id: String, result: Option<MatchResult>) {
        let state = Arc::clone(&self.state);
        self.queue.write_in_background(SUBJECT, 0, move |tx| {
            let settlement = result.as_ref().map_or(Settlement::Drop, Settlement::Count);
            if settle(tx, &state, (claim.key(), &id), settlement)? {
                claim.note_counted();
            }
            Ok(())
        });
    }
}
