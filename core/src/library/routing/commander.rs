//! One commander on this host: its roles, and whether its agent is there.

use std::sync::Arc;

use super::role::{RoleRoute, SeatLink};
use crate::control::inbox::AgentInbox;
use crate::control::mail::{Responder, SeatNotice};
use crate::control::principal::PRESENCE_MS;
use crate::host::{Error, ErrorCode, Millis};
use crate::library::cache::ChangeKind;
use crate::library::context::LibraryContext;
use crate::library::records::Commander;
use crate::library::types::Reservation;

/// An agent's open calls, over all its roles. They can pile up only while the game does not poll.
const MAX_OPEN_CALLS: usize = 256;
/// How far the stored `lastSeenAt` may lag.
const SEEN_SAVE_MS: Millis = 60_000.0;

pub(in crate::library) struct LiveCommander {
    /// One for each role of the manifest.
    roles: Vec<RoleRoute>,
    seen_at: Option<Millis>,
    seen_saved_at: Option<Millis>,
    /// Its agent's calls, some of which may have been answered.
    calls: Vec<Responder>,
}

impl LiveCommander {
    pub(super) fn new(context: &LibraryContext, id: &str) -> Self {
        let new_route = |_| {
            let wakeups = context.wakeups.clone();
            let id = Arc::<str>::from(id);
            RoleRoute::new(AgentInbox::new(move || wakeups.add(&id)))
        };
        Self {
            roles: context.manifest.roles.iter().map(new_route).collect(),
            seen_at: None,
            seen_saved_at: None,
            calls: Vec::new(),
        }
    }

    /// In the manifest's order.
    pub fn roles(&self) -> &[RoleRoute] {
        &self.roles
    }

    pub fn role(&self, role: usize) -> &RoleRoute {
        &self.roles[role]
    }

    pub fn role_mut(&mut self, role: usize) -> &mut RoleRoute {
        &mut self.roles[role]
    }

    pub fn seats(&self) -> impl Iterator<Item = &SeatLink> {
        self.roles.iter().filter_map(RoleRoute::seat)
    }

    pub(super) fn is_muted(&self) -> bool {
        self.roles.iter().any(|route| route.inbox().is_muted())
    }

    pub fn seen_at(&self) -> Option<Millis> {
        self.seen_at
    }

    pub fn mark_seen(&mut self, now: Millis) {
        self.seen_at = Some(now);
    }

    pub fn is_connected(&self, now: Millis) -> bool {
        self.seen_at.is_some_and(|seen| now - seen < PRESENCE_MS)
            || self.calls.iter().any(Responder::is_open)
    }

    /// Keeps an agent's call, so that it can be ended if the token is revoked.
    pub fn add_call(&mut self, responder: Responder, now: Millis) -> Result<(), Error> {
        self.calls.retain(Responder::is_open);
        if self.calls.len() >= MAX_OPEN_CALLS {
            return Err(ErrorCode::Busy.because(format_args!(
                "the commander has {MAX_OPEN_CALLS} calls open"
            )));
        }
        self.calls.push(responder);
        self.mark_seen(now);
        Ok(())
    }

    pub(super) fn take_calls(&mut self) -> Vec<Responder> {
        std::mem::take(&mut self.calls)
    }

    /// Whether it is time to store `lastSeenAt` again. If so, the caller must do that.
    pub fn take_seen_save(&mut self, now: Millis) -> bool {
        let is_due = self
            .seen_saved_at
            .is_none_or(|saved| now - saved >= SEEN_SAVE_MS);
        if is_due {
            self.seen_saved_at = Some(now);
        }
        is_due
    }

    /// Sets or clears the reservation of a role. All of a commander's reservations are for one team.
    pub fn reserve(&mut self, role: usize, offer: Option<Reservation>) -> Result<(), Error> {
        if let Some(offer) = &offer {
            let is_opposed = self.roles.iter().enumerate().any(|(other, route)| {
                other != role && route.offer().is_some_and(|held| held.team != offer.team)
            });
            if is_opposed {
                return Err(ErrorCode::Busy.because("the commander is reserved for another team"));
            }
        }
        self.roles[role].reserve(offer);
        Ok(())
    }

    /// Passes a change of its record on to its seats. Gives the calls whose token no longer holds.
    pub(super) fn follow(
        &mut self,
        context: &LibraryContext,
        change: &ChangeKind,
    ) -> Vec<Responder> {
        match change {
            ChangeKind::Added => Vec::new(),
            ChangeKind::Deleted => self.revoke(|| SeatNotice::Unseated),
            ChangeKind::Edited { old, new } => {
                let mut revoked = Vec::new();
                if old.generation != new.generation {
                    revoked = self.revoke(|| SeatNotice::Revoked);
                }
                self.follow_edit(context, old, new);
                revoked
            }
        }
    }

    /// For a token that no longer holds. Gives the calls that were made with it.
    fn revoke(&mut self, notice: fn() -> SeatNotice) -> Vec<Responder> {
        let revoked = self.take_calls();
        self.seen_at = None;
        for route in &self.roles {
            route.inbox().withdraw();
        }
        for seat in self.seats() {
            seat.notify(notice());
        }
        revoked
    }

    fn follow_edit(&mut self, context: &LibraryContext, old: &Commander, new: &Commander) {
        if old.settings != new.settings {
            for seat in self.seats() {
                seat.notify(SeatNotice::SettingsChanged {
                    old: Box::new(context.settings.of(old)),
                    new: Box::new(context.settings.of(new)),
                });
            }
        }
        for (role, route) in context.manifest.roles.iter().zip(&mut self.roles) {
            if old.active_version(role) != new.active_version(role)
                && let Some(seat) = route.seat()
            {
                seat.notify(SeatNotice::Redeployed);
            }
            if !new.identity.roles.contains(role) {
                route.reserve(None);
                route.inbox().withdraw();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::context;

    #[test]
    fn only_unanswered_calls_count_against_the_limit() {
        let mut live = LiveCommander::new(&context(), "ada");
        let call = Responder::new(drop);
        for _ in 0..MAX_OPEN_CALLS {
            live.add_call(call.clone(), 0.0).unwrap();
        }
        assert_eq!(
            live.add_call(call.clone(), 0.0).unwrap_err().code,
            ErrorCode::Busy
        );
        call.respond(Err(ErrorCode::Busy.because("answered")));
        assert_eq!(live.add_call(Responder::new(drop), 0.0), Ok(()));
    }

    #[test]
    fn presence_is_saved_once_a_minute() {
        let mut live = LiveCommander::new(&context(), "ada");
        let saves = [0.0, 59_999.0, 60_000.0].map(|now| live.take_seen_save(now));
        assert_eq!(saves, [true, false, true]);
    }
}
