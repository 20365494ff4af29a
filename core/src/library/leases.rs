//! Keeps a commander from being seated by two hosts, and ends the seatings of a host that has died.
//!
//! A host that shares its store renews one heartbeat for all its leases. The others time its silence
//! on their own clocks, and only while they can reach the store. So neither a skewed clock nor an outage
//! of the database ends a lease.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Kind;
use super::cache::State;
use super::handle::Core;
use super::lanes::Address;
use super::ledger::Ledger;
use super::records::{Commander, Disposition, Format, Heartbeat, Lease, Receipt};
use super::seating::{Seating, seated_elsewhere};
use super::worker::BEAT;
use crate::host::keeper::{Notice, Tie};
use crate::host::{Error, ErrorCode, Outcome, Word};

impl Lease {
    pub fn receipt(&self, tick: Option<u64>, outcome: Option<Outcome>, at: u64) -> Receipt {
        let Self {
            match_id,
            team,
            role,
            ..
        } = self.clone();
        let disposition = if outcome.is_some() {
            Disposition::Final
        } else {
            Disposition::Interrupted
        };
        Receipt {
            match_id,
            team,
            role,
            tick,
            outcome: outcome.map_or("unknown", Word::as_str).into(),
            disposition,
            at,
        }
    }
}

impl Core {
    /// As far as the cache knows.
    pub fn leases_elsewhere<'a>(
        &'a self,
        state: &'a State,
        commander: &'a Commander,
    ) -> impl Iterator<Item = &'a Lease> {
        commander
            .pending_matches
            .values()
            .filter(|lease| lease.host != self.host_id && state.hosts.contains_key(&lease.host))
    }

    /// Writes the lease of a seating. If another host has been faster, the seat goes to its bot.
    pub fn claim(&self, seating: Arc<Seating>) {
        let Address { owner, id, .. } = seating.address.clone();
        self.chore(&Arc::clone(&owner), 0, move |ledger| {
            let claimed = ledger.update_commander(&owner, &id, |ledger, commander, _| {
                if ledger.is_seated_elsewhere(commander)? {
                    return Err(seated_elsewhere());
                } else if !seating.is_released() {
                    commander
                        .pending_matches
                        .insert(seating.lease.role.clone(), seating.lease.clone());
                }
                Ok(())
            });
            if claimed
                .as_ref()
                .is_err_and(|error| error.code != ErrorCode::StoreFailed)
                && !seating.is_released()
            {
                seating.is_void.store(true, Relaxed);
                seating.notify(Notice::Unseated);
                let cause = format!(
                    "commander {id} has lost its seat in {}: another host has seated or deleted it",
                    seating.lease.match_id
                );
                ledger
                    .core
                    .trace_failure(&ErrorCode::StoreFailed.because(cause));
            }
            claimed
        });
    }
}

impl Ledger {
    /// Asks the store, and turns the leases of hosts that are gone into interrupted results.
    pub fn is_seated_elsewhere(&mut self, commander: &mut Commander) -> Result<bool, Error> {
        let mut is_seated = false;
        for (role, lease) in commander.pending_matches.clone() {
            if lease.host == self.core.host_id {
                continue;
            } else if self.is_shared(Kind::Host) && self.text(Kind::Host, &lease.host)?.is_some() {
                is_seated = true;
            } else {
                commander.pending_matches.remove(&role);
                commander
                    .results
                    .insert(role, lease.receipt(None, None, self.core.now()));
            }
        }
        Ok(is_seated)
    }

    pub fn start_leases(&mut self) -> Result<(), Error> {
        self.renew()?;
        self.core.state.lock().has_orphans = true;
        // A store that cannot be written now can still be read, and this is tried again.
        _ = self
            .interrupt_orphans()
            .inspect_err(|error| self.report(error));
        Ok(())
    }

    pub fn tend_leases(&mut self, is_up_to_date: bool) -> Result<(), Error> {
        // While the store was slow or out of reach, the others could not renew either.
        let gap = std::mem::replace(&mut self.last_listened, Instant::now()).elapsed();
        if !is_up_to_date || gap > 2 * BEAT {
            let forgiven = |since: Instant| {
                if is_up_to_date {
                    (since + gap).min(Instant::now())
                } else {
                    Instant::now()
                }
            };
            let others = &mut self.core.state.lock().hosts;
            others
                .iter_mut()
                .filter(|(host, _)| **host != self.core.host_id)
                .for_each(|(_, (_, since))| *since = forgiven(*since));
        }
        if !is_up_to_date {
            return Ok(());
        }
        self.renew()?;
        let is_silent = |(beat, since): &(Heartbeat, Instant)| {
            since.elapsed() > Duration::from_millis(beat.lease_ms)
        };
        let mut hosts = self.core.state.lock().hosts.clone();
        hosts.remove(&self.core.host_id);
        for (host, (last, _)) in hosts.into_iter().filter(|(_, heard)| is_silent(heard)) {
            self.update(&host, |_, record: &mut Option<Heartbeat>, _| {
                Ok(record.take_if(|now| *now == last))
            })?;
        }
        self.interrupt_orphans()
    }

    fn renew(&mut self) -> Result<(), Error> {
        let core = Arc::clone(&self.core);
        let is_fresh = core
            .state
            .lock()
            .hosts
            .get(&core.host_id)
            .is_some_and(|(_, since)| since.elapsed() < core.lease / 4);
        if is_fresh || !self.is_shared(Kind::Host) {
            return Ok(());
        }
        let had_lapsed = self.update(&core.host_id, |_, record: &mut Option<Heartbeat>, _| {
            let beat = record.as_ref().map_or(0, |last| last.beat) + 1;
            Ok(record
                .replace(Heartbeat {
                    format: Format,
                    beat,
                    lease_ms: core.lease.as_millis() as u64,
                })
                .is_none())
        })?;
        if had_lapsed {
            let seatings: Vec<_> = core
                .state
                .lock()
                .live
                .values()
                .flat_map(|live| live.seatings().cloned())
                .collect();
            seatings.into_iter().for_each(|seating| core.claim(seating));
        }
        Ok(())
    }

    fn interrupt_orphans(&mut self) -> Result<(), Error> {
        let core = Arc::clone(&self.core);
        let mut state = core.state.lock();
        if !std::mem::take(&mut state.has_orphans) {
            return Ok(());
        }
        let is_orphan =
            |lease: &Lease| lease.host != core.host_id && !state.hosts.contains_key(&lease.host);
        let commanders = state.owners.values().flat_map(|owner| {
            owner
                .commanders
                .iter()
                .map(move |commander| (owner, commander))
        });
        let orphans: Vec<_> = commanders
            .filter(|(_, commander)| commander.pending_matches.values().any(is_orphan))
            .map(|(owner, commander)| (owner.owner.clone(), commander.id.clone()))
            .collect();
        drop(state);
        let interrupt = |(owner, id): &(String, String)| {
            self.update_commander(owner, id, |ledger, commander, _| {
                ledger.is_seated_elsewhere(commander).map(drop)
            })
        };
        orphans
            .iter()
            .map(interrupt)
            .fold(Ok(()), Result::and)
            .inspect_err(|_| core.state.lock().has_orphans = true)
    }

    /// Lets the other hosts know at once that this one has gone.
    pub fn resign(&mut self) -> Result<(), Error> {
        if !self.is_shared(Kind::Host) {
            return Ok(());
        }
        self.update(
            &self.core.host_id.clone(),
            |_, record: &mut Option<Heartbeat>, _| Ok(record.take()),
        )
        .map(drop)
    }
}
