//! A commander's seat as its match holds it. Releasing it returns the role to the lobby and saves the result.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::control::chat::Said;
use crate::control::inbox::{AgentInbox, MatchEnding};
use crate::control::mail::{CommanderLink, Departure, Mailbox, PendingCall};
use crate::control::policy::VersionStore;
use crate::host::{Outcome, Seat};
use crate::library::commanders::RoleVersions;
use crate::library::records::{Commander, Disposition, Lease, Receipt};
use crate::library::routing::{RoleAddress, SeatLink};
use crate::library::state::SharedState;
use crate::library::transactions::StoreQueue;

pub(super) struct HeldSeat {
    state: Arc<SharedState>,
    queue: StoreQueue,
    address: RoleAddress,
    team: usize,
    lease: Lease,
    mailbox: Arc<Mailbox>,
    inbox: AgentInbox,
    /// Another host seated the commander first, so there is nothing to record.
    is_void: Arc<AtomicBool>,
    is_released: AtomicBool,
}

impl HeldSeat {
    pub fn new(
        state: Arc<SharedState>,
        queue: StoreQueue,
        address: RoleAddress,
        team: usize,
        mailbox: Arc<Mailbox>,
        inbox: AgentInbox,
    ) -> Self {
        let context = state.context();
        let lease = Lease {
            match_id: mailbox.match_id().to_string(),
            team: context.manifest.teams[team].clone(),
            role: context.manifest.roles[address.role].clone(),
            at: context.now(),
            host: context.host_id.clone(),
        };
        Self {
            state,
            queue,
            address,
            team,
            lease,
            mailbox,
            inbox,
            is_void: Arc::default(),
            is_released: AtomicBool::new(false),
        }
    }

    /// The way by which the rest of the library reaches this seat.
    pub fn link(self: &Arc<Self>) -> SeatLink {
        SeatLink::new(
            self.address.clone(),
            self.team,
            self.lease.clone(),
            Arc::clone(&self.mailbox),
            self.clone(),
            Arc::clone(&self.is_void),
        )
    }

    /// All under the lock, so that the calls that the match has not read stay ahead of later ones.
    fn return_to_lobby(&self, departure: &Departure, receipt: Option<Receipt>) {
        let mut state = self.state.lock();
        if let Some(route) = state.routing_mut().role_mut(&self.address) {
            let seat = Seat {
                team: self.team,
                role: self.address.role,
            };
            route.leave_seat(receipt, self.mailbox.debrief(seat));
        }
        self.inbox.set_muted(false);
        self.inbox
            .leave_ending(match (departure.tick, departure.outcome) {
                (Some(tick), Some(outcome)) => MatchEnding::Final {
                    tick,
                    outcome,
                    events: departure.events.clone(),
                },
                _ => MatchEnding::Interrupted,
            });
        for call in self.mailbox.take_back_from_commander(self) {
            state.routing_mut().send(self.address.clone(), call);
        }
    }
}

/// Ends `lease` with `receipt`, and counts `outcome` on the commander's record at most once for the match.
fn record_result(
    commander: &mut Commander,
    lease: &Lease,
    receipt: &Receipt,
    outcome: Option<Outcome>,
) {
    // Its other roles, or a try that went unanswered, may have counted this match already.
    let is_counted = commander.results.values().any(|earlier| {
        earlier.match_id == lease.match_id
            && earlier.team == lease.team
            && earlier.disposition == Disposition::Final
    });
    if !is_counted && let Some(outcome) = outcome {
        commander.record.count(outcome);
    }
    commander
        .pending_matches
        .retain(|_, pending| pending != lease);
    commander
        .results
        .insert(lease.role.clone(), receipt.clone());
}

impl CommanderLink for HeldSeat {
    fn versions(&self) -> Arc<dyn VersionStore> {
        Arc::new(RoleVersions::new(
            Arc::clone(&self.state),
            self.queue.clone(),
            self.address.clone(),
        ))
    }

    fn inbox(&self) -> &AgentInbox {
        &self.inbox
    }

    fn forward(&self, call: PendingCall) {
        self.state
            .lock()
            .routing_mut()
            .send(self.address.clone(), call);
    }

    fn is_released(&self) -> bool {
        self.is_released.load(Relaxed)
    }

    fn note_status(&self) {
        self.address.announce(self.state.context());
    }

    fn note_said(&self, said: &Said) {
        self.state.lock().add_said(&self.address, said.clone());
    }

    fn release(&self, departure: Departure) {
        if self.is_released.swap(true, Relaxed) {
            return;
        }
        let context = self.state.context();
        let receipt = if self.is_void.load(Relaxed) {
            None
        } else {
            Some(
                self.lease
                    .receipt(departure.tick, departure.outcome, context.now()),
            )
        };
        self.return_to_lobby(&departure, receipt.clone());
        self.address.announce(context);
        if let Some(receipt) = receipt {
            let lease = self.lease.clone();
            let counted = if departure.counts {
                departure.outcome
            } else {
                None
            };
            self.queue
                .edit_commander_in_background(&self.address, move |commander| {
                    record_result(commander, &lease, &receipt, counted);
                });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::commander;

    #[test]
    fn a_match_counts_once_over_roles_and_retries() {
        let mut ada = commander("ada");
        for role in ["captain", "captain", "scout"] {
            let lease = Lease {
                match_id: "m".into(),
                team: "red".into(),
                role: role.into(),
                at: 0,
                host: "h".into(),
            };
            let won = Some(Outcome::Win);
            record_result(&mut ada, &lease, &lease.receipt(Some(1), won, 0), won);
        }
        assert_eq!((ada.record.wins, ada.results.len()), (1, 2));
    }
}
