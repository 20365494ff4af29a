//! Takes a commander from the lobby to a seat, and back with its result.

mod held_seat;
mod rules;

use std::sync::Arc;

use self::held_seat::HeldSeat;
use self::rules::SeatingRules;
use super::leases::Leases;
use super::pool::PublishedPolicies;
use super::routing::RoleAddress;
use super::state::{LockedState, SharedState};
use super::transactions::StoreQueue;
use crate::control::mail::Mailbox;
use crate::control::settings::SeatSettings;
use crate::host::{Assignment, Error, SeatedCommander};

pub(super) struct Seating {
    state: Arc<SharedState>,
    queue: StoreQueue,
    pool: PublishedPolicies,
    leases: Leases,
}

impl Seating {
    pub fn new(
        state: Arc<SharedState>,
        queue: StoreQueue,
        pool: PublishedPolicies,
        leases: Leases,
    ) -> Self {
        Self {
            state,
            queue,
            pool,
            leases,
        }
    }

    /// Checks the commanders and policies that `assignments` name, and gives each commander's settings.
    pub fn check(
        &self,
        match_id: &str,
        assignments: &[Assignment],
    ) -> Result<Vec<Option<SeatSettings>>, Error> {
        self.check_locked(&self.state.lock(), match_id, assignments)
    }

    fn check_locked(
        &self,
        state: &LockedState,
        match_id: &str,
        assignments: &[Assignment],
    ) -> Result<Vec<Option<SeatSettings>>, Error> {
        SeatingRules::new(
            self.state.context(),
            state,
            &self.pool,
            match_id,
            assignments,
        )
        .check_all()
    }

    /// Takes the commanders of `assignments` out of the lobby: all of them, or none.
    pub fn seat(
        &self,
        mailbox: &Arc<Mailbox>,
        assignments: &[Assignment],
    ) -> Result<Vec<SeatedCommander>, Error> {
        let context = self.state.context();
        let mut state = self.state.lock();
        // Another thread may have seated one of them since they were first checked.
        let all_settings = self.check_locked(&state, mailbox.match_id(), assignments)?;
        let mut seated = Vec::new();
        let mut links = Vec::new();
        for (assignment, settings) in assignments.iter().zip(all_settings) {
            let (Some(id), Some(settings)) = (&assignment.commander, settings) else {
                continue;
            };
            let seat = assignment.seat;
            let now = context.clock.now();
            let live = state.routing_mut().commander_or_new(id);
            let seen_at = live.is_connected(now).then_some(now);
            let route = live.role_mut(seat.role);
            let held = Arc::new(HeldSeat::new(
                Arc::clone(&self.state),
                self.queue.clone(),
                RoleAddress::new(&assignment.owner, id, seat.role),
                seat.team,
                Arc::clone(mailbox),
                route.inbox().clone(),
            ));
            let link = held.link();
            let is_ready = route.take_seat(link.clone());
            link.address().announce(context);
            seated.push(SeatedCommander {
                seat,
                link: held,
                is_ready,
                seen_at,
                settings,
            });
            links.push(link);
        }
        drop(state);
        for link in links {
            self.leases.claim(link);
        }
        Ok(seated)
    }
}
