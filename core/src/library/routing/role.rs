//! One role of one commander: its seat, or what it has in the lobby.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::control::chat::{ChatLimit, OwnerMessage, OwnerText};
use crate::control::inbox::AgentInbox;
use crate::control::mail::{
    CommanderLink, Debrief, Mail, Mailbox, MatchPosition, PendingCall, SeatNotice, Sender,
};
use crate::control::policy::PolicyStats;
use crate::host::{Error, Event, Millis, Seat};
use crate::library::context::LibraryContext;
use crate::library::records::{Lease, Receipt};
use crate::library::types::Reservation;

/// Names one role of one commander.
#[derive(Clone, PartialEq)]
pub(in crate::library) struct RoleAddress {
    pub owner: Arc<str>,
    pub id: Arc<str>,
    pub role: usize,
}

impl RoleAddress {
    pub fn new(owner: &str, id: &str, role: usize) -> Self {
        Self {
            owner: owner.into(),
            id: id.into(),
            role,
        }
    }

    /// Tells the game and the commander's waits that the role's status has changed.
    pub fn announce(&self, context: &LibraryContext) {
        context.wakeups.add(&self.id);
        context.events.emit(Event::CommanderStatus(
            self.owner.to_string(),
            self.id.to_string(),
            Some(self.role),
        ));
    }
}

/// The way to the seat that a role holds in a match on this host.
#[derive(Clone)]
pub(in crate::library) struct SeatLink {
    address: RoleAddress,
    team: usize,
    lease: Lease,
    mailbox: Arc<Mailbox>,
    /// The match knows the seat by this.
    link: Arc<dyn CommanderLink>,
    /// Shared with `link`, and set if another host seated the commander first.
    is_void: Arc<AtomicBool>,
}

impl SeatLink {
    pub fn new(
        address: RoleAddress,
        team: usize,
        lease: Lease,
        mailbox: Arc<Mailbox>,
        link: Arc<dyn CommanderLink>,
        is_void: Arc<AtomicBool>,
    ) -> Self {
        Self {
            address,
            team,
            lease,
            mailbox,
            link,
            is_void,
        }
    }

    pub fn address(&self) -> &RoleAddress {
        &self.address
    }

    pub fn seat(&self) -> Seat {
        Seat {
            team: self.team,
            role: self.address.role,
        }
    }

    pub fn lease(&self) -> &Lease {
        &self.lease
    }

    pub fn is_released(&self) -> bool {
        self.link.is_released()
    }

    pub(super) fn post(&self, call: PendingCall) {
        self.mailbox
            .post(Mail::Call(Sender::Commander(Arc::clone(&self.link)), call));
    }

    pub(super) fn notify(&self, notice: SeatNotice) {
        self.mailbox
            .post(Mail::Notice(Arc::clone(&self.link), notice));
    }

    /// Takes the seat away, with no result for the commander.
    pub fn void(&self) {
        self.is_void.store(true, Relaxed);
        self.notify(SeatNotice::Unseated);
    }
}

struct ReservedSeat {
    offer: Reservation,
    is_ready: bool,
    /// No wait has told the agent of this seat yet.
    is_untold: bool,
}

pub(in crate::library) struct RoleRoute {
    inbox: AgentInbox,
    seat: Option<SeatLink>,
    reserved: Option<ReservedSeat>,
    /// Of its last match on this host, which the store may not have yet.
    receipt: Option<Receipt>,
    /// What its last match left for its agent.
    debrief: Option<Debrief>,
    /// Of the last probe or practice run in the lobby.
    stats: Option<PolicyStats>,
    say_limit: ChatLimit,
}

impl RoleRoute {
    pub(super) fn new(inbox: AgentInbox) -> Self {
        Self {
            inbox,
            seat: None,
            reserved: None,
            receipt: None,
            debrief: None,
            stats: None,
            say_limit: ChatLimit::for_agent(),
        }
    }

    pub fn inbox(&self) -> &AgentInbox {
        &self.inbox
    }

    pub fn seat(&self) -> Option<&SeatLink> {
        self.seat.as_ref()
    }

    pub fn position(&self) -> Option<MatchPosition> {
        self.seat().map(|seat| seat.mailbox.position(seat.team))
    }

    /// Asks for a poll of its match, if it has one, so that a wait there sees what is new in the inbox.
    pub fn wake_seat(&self) {
        if let Some(seat) = &self.seat {
            seat.mailbox.request_poll();
        }
    }

    /// Uses up any reservation, and says whether the agent had declared itself ready for this team.
    pub fn take_seat(&mut self, seat: SeatLink) -> bool {
        self.inbox.take_ending();
        let reserved = self.reserved.take();
        let is_ready =
            reserved.is_some_and(|reserved| reserved.offer.team == seat.team && reserved.is_ready);
        self.seat = Some(seat);
        is_ready
    }

    /// Without a `receipt`, that of the match before stays.
    pub fn leave_seat(&mut self, receipt: Option<Receipt>, debrief: Option<Debrief>) {
        self.seat = None;
        self.debrief = debrief;
        if receipt.is_some() {
            self.receipt = receipt;
        }
    }

    pub fn receipt(&self) -> Option<&Receipt> {
        self.receipt.as_ref()
    }

    pub fn debrief(&self) -> Option<&Debrief> {
        self.debrief.as_ref()
    }

    /// A new offer for the same team is only an update, so the agent stays ready and is not woken.
    pub(super) fn reserve(&mut self, offer: Option<Reservation>) {
        let old = self.reserved.take();
        self.reserved = offer.map(|offer| match old {
            Some(old) if old.offer.team == offer.team => ReservedSeat { offer, ..old },
            _ => ReservedSeat {
                offer,
                is_ready: false,
                is_untold: true,
            },
        });
    }

    pub fn offer(&self) -> Option<&Reservation> {
        self.reserved.as_ref().map(|reserved| &reserved.offer)
    }

    pub fn is_ready(&self) -> bool {
        self.reserved
            .as_ref()
            .is_some_and(|reserved| reserved.is_ready)
    }

    pub fn mark_ready(&mut self) {
        if let Some(reserved) = &mut self.reserved {
            reserved.is_ready = true;
        }
    }

    /// Whether it has a reservation that no wait has told of. Each is given once.
    pub fn take_new_reservation(&mut self) -> bool {
        self.reserved
            .as_mut()
            .is_some_and(|reserved| std::mem::take(&mut reserved.is_untold))
    }

    pub fn stats_of(&self, version: u32) -> Option<&PolicyStats> {
        self.stats.as_ref().filter(|stats| stats.version == version)
    }

    pub fn set_stats(&mut self, stats: PolicyStats) {
        self.stats = Some(stats);
    }

    /// Counts a message of its agent against the rate limit.
    pub fn spend_say(&mut self, now: Millis) -> Result<(), Error> {
        self.say_limit.spend(now)
    }

    pub(super) fn deliver(&self, told: &OwnerText) {
        let tick = self.position().map_or(0, |seated| seated.tick);
        self.inbox.deliver(OwnerMessage {
            tick,
            content: told.clone(),
        });
        self.wake_seat();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::{LobbyStart, StartsWhen};

    fn offer(team: usize) -> Option<Reservation> {
        Some(Reservation {
            team,
            preview: None,
            start: LobbyStart {
                kind: StartsWhen::Host,
                at: None,
            },
        })
    }

    #[test]
    fn readiness_lasts_while_the_team_is_the_same() {
        let mut route = RoleRoute::new(AgentInbox::default());
        route.reserve(offer(0));
        route.mark_ready();
        assert!(route.take_new_reservation());
        route.reserve(offer(0));
        assert!(route.is_ready() && !route.take_new_reservation());
        route.reserve(offer(1));
        assert!(!route.is_ready() && route.take_new_reservation());
    }
}
