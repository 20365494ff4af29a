//! Keeps a commander from being seated by two hosts, and ends the seatings of a host that has died.
//!
//! A host that shares its store renews one heartbeat for all its leases. The others time its silence
//! on their own clocks, and only while they can reach the store. So neither a skewed clock nor an outage
//! of the database ends a lease.

use std::sync::Arc;

use super::errors::seated_elsewhere;
use super::records::{Commander, Format, Heartbeat};
use super::routing::{RoleAddress, SeatLink};
use super::state::SharedState;
use super::store::RecordKind;
use super::transactions::{POLL_PERIOD, StoreQueue, Transactions};
use crate::host::{Error, ErrorCode};

/// Asks the store whether another living host seats the commander. On the way, it turns the leases of
/// hosts that are gone into interrupted results.
pub(super) fn check_foreign_leases(
    tx: &mut Transactions,
    commander: &mut Commander,
) -> Result<bool, Error> {
    let mut is_seated = false;
    for (role, lease) in commander.pending_matches.clone() {
        if lease.host == tx.context().host_id {
            continue;
        }
        if tx.is_shared(RecordKind::Host)
            && tx.stores().get(RecordKind::Host, &lease.host)?.is_some()
        {
            is_seated = true;
        } else {
            commander.pending_matches.remove(&role);
            commander
                .results
                .insert(role, lease.receipt(None, None, tx.context().now()));
        }
    }
    Ok(is_seated)
}

#[derive(Clone)]
pub(super) struct Leases {
    state: Arc<SharedState>,
    queue: StoreQueue,
}

impl Leases {
    pub fn new(state: Arc<SharedState>, queue: StoreQueue) -> Self {
        Self { state, queue }
    }

    /// Writes the lease of a seat. If another host has been faster, the seat goes to its bot.
    pub fn claim(&self, seat: SeatLink) {
        let subject = Arc::clone(&seat.address().owner);
        self.queue.write_in_background(&subject, 0, move |tx| {
            let RoleAddress { owner, id, .. } = seat.address();
            let lease = seat.lease();
            let claimed = tx.update_commander(owner, id, |tx, commander, _| {
                if check_foreign_leases(tx, commander)? {
                    return Err(seated_elsewhere());
                }
                if !seat.is_released() {
                    commander
                        .pending_matches
                        .insert(lease.role.clone(), lease.clone());
                }
                Ok(())
            });
            let is_refused = claimed
                .as_ref()
                .is_err_and(|error| error.code != ErrorCode::StoreFailed);
            if is_refused && !seat.is_released() {
                seat.void();
                let cause = format!(
                    "commander {id} has lost its seat in {}: another host has seated or deleted it",
                    lease.match_id
                );
                tx.context()
                    .events
                    .trace_failure(&ErrorCode::StoreFailed.because(cause));
            }
            claimed
        });
    }

    /// Writes this host's first heartbeat, and ends the leases that earlier hosts left behind.
    pub fn start(&self, tx: &mut Transactions) -> Result<(), Error> {
        self.renew(tx)?;
        self.state.lock().hosts_mut().request_orphan_check();
        // A store that cannot be written now can still be read, and this is tried again.
        if let Err(error) = self.interrupt_orphans(tx) {
            tx.report(&error);
        }
        Ok(())
    }

    /// Renews this host's heartbeat and ends the leases of silent hosts. Call it after each poll of the store.
    pub fn after_poll(&self, tx: &mut Transactions, poll_succeeded: bool) -> Result<(), Error> {
        let timer = &self.state.context().timer;
        self.state
            .lock()
            .hosts_mut()
            .note_poll(timer.now(), poll_succeeded, 2 * POLL_PERIOD);
        if !poll_succeeded {
            return Ok(());
        }
        self.renew(tx)?;
        let silent = self.state.lock().cache().hosts().silent(timer.now());
        for (host, last_heard) in silent {
            tx.update(&host, |_, record: &mut Option<Heartbeat>, _| {
                // It may have renewed since the poll.
                if record.as_ref() == Some(&last_heard) {
                    *record = None;
                }
                Ok(())
            })?;
        }
        self.interrupt_orphans(tx)
    }

    fn renew(&self, tx: &mut Transactions) -> Result<(), Error> {
        let context = self.state.context();
        let renewed_at = self.state.lock().cache().hosts().renewed_at();
        let is_fresh = renewed_at.is_some_and(|at| context.timer.since(at) < context.lease / 4);
        if is_fresh || !tx.is_shared(RecordKind::Host) {
            return Ok(());
        }
        let had_lapsed = tx.update(&context.host_id, |_, record: &mut Option<Heartbeat>, _| {
            let last = record.take();
            *record = Some(Heartbeat {
                format: Format,
                beat: last.as_ref().map_or(0, |last| last.beat) + 1,
                lease_ms: context.lease.as_millis() as u64,
            });
            Ok(last.is_none())
        })?;
        // The others took this host for dead, and may have ended its leases.
        if had_lapsed {
            let seats: Vec<_> = self.state.lock().routing().all_seats().cloned().collect();
            for seat in seats {
                self.claim(seat);
            }
        }
        Ok(())
    }

    /// Ends the leases whose hosts have gone. One that fails does not hold up the others.
    fn interrupt_orphans(&self, tx: &mut Transactions) -> Result<(), Error> {
        let mut result = Ok(());
        for (owner, id) in self.take_orphans() {
            let interrupted = tx.update_commander(&owner, &id, |tx, commander, _| {
                check_foreign_leases(tx, commander).map(drop)
            });
            result = result.and(interrupted);
        }
        if result.is_err() {
            self.state.lock().hosts_mut().request_orphan_check();
        }
        result
    }

    /// The owner and id of each commander with a lease of a host that has gone, if a check is due.
    fn take_orphans(&self) -> Vec<(String, String)> {
        let mut locked = self.state.lock();
        if !locked.hosts_mut().take_orphan_check() {
            return Vec::new();
        }
        let cache = locked.cache();
        cache
            .owners()
            .commanders()
            .filter(|(_, commander)| {
                commander
                    .pending_matches
                    .values()
                    .any(|lease| cache.hosts().is_orphan(lease))
            })
            .map(|(owner, commander)| (owner.into(), commander.id.clone()))
            .collect()
    }

    /// Lets the other hosts know at once that this one has gone.
    pub fn resign(&self, tx: &mut Transactions) -> Result<(), Error> {
        if !tx.is_shared(RecordKind::Host) {
            return Ok(());
        }
        tx.update(
            &self.state.context().host_id,
            |_, record: &mut Option<Heartbeat>, _| {
                *record = None;
                Ok(())
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{OpenStore, commander};
    use crate::library::records::{Disposition, Lease};

    #[test]
    fn on_an_unshared_store_only_this_hosts_leases_stand() {
        let OpenStore { mut tx, .. } = OpenStore::with_ada();
        let mut ada = commander("ada");
        for (role, host) in [("captain", "h_gone"), ("scout", &tx.context().host_id)] {
            let lease = Lease {
                match_id: "m".into(),
                team: "red".into(),
                role: role.into(),
                at: 0,
                host: host.into(),
            };
            ada.pending_matches.insert(role.into(), lease);
        }
        assert_eq!(check_foreign_leases(&mut tx, &mut ada), Ok(false));
        assert_eq!(ada.pending_matches.keys().collect::<Vec<_>>(), ["scout"]);
        assert!(ada.results["captain"].disposition == Disposition::Interrupted);
    }
}
