//! One role of one commander, which the manual calls a lane: its seat, or what it has in the lobby.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::data::Tape;
use crate::host::bucket::Bucket;
use crate::host::chat::{Telling, say_bucket, spend};
use crate::host::desk::Desk;
use crate::host::holds::StartsWhen;
use crate::host::keeper::{Notice, Tie};
use crate::host::mailbox::{Letter, Mail, Mailbox, Sender, Whereabouts};
use crate::host::{Error, Event, Millis, Seat};
use crate::library::context::LibraryContext;
use crate::library::records::{Lease, Receipt};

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
    tie: Arc<dyn Tie>,
    /// Shared with `tie`, and set if another host seated the commander first.
    is_void: Arc<AtomicBool>,
}

impl SeatLink {
    pub fn new(
        address: RoleAddress,
        team: usize,
        lease: Lease,
        mailbox: Arc<Mailbox>,
        tie: Arc<dyn Tie>,
        is_void: Arc<AtomicBool>,
    ) -> Self {
        Self {
            address,
            team,
            lease,
            mailbox,
            tie,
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
        self.tie.is_released()
    }

    pub(super) fn post(&self, letter: Letter) {
        self.mailbox
            .post(Mail::Call(Sender::Commander(Arc::clone(&self.tie)), letter));
    }

    pub(super) fn notify(&self, notice: Notice) {
        self.mailbox.post(Mail::Notice(
            Sender::Commander(Arc::clone(&self.tie)),
            notice,
        ));
    }

    /// Takes the seat away, with no result for the commander.
    pub fn void(&self) {
        self.is_void.store(true, Relaxed);
        self.notify(Notice::Unseated);
    }
}

/// A seat that the game has promised to a role.
pub(in crate::library) struct SeatOffer {
    pub team: usize,
    /// A value of `manifest.lobby`.
    pub preview: Option<Tape>,
    pub start: (StartsWhen, Option<Millis>),
}

struct ReservedSeat {
    offer: SeatOffer,
    is_ready: bool,
    /// No wait has told the agent of this seat yet.
    is_untold: bool,
}

pub(in crate::library) struct RoleRoute {
    desk: Desk,
    seat: Option<SeatLink>,
    reserved: Option<ReservedSeat>,
    /// Of its last match on this host, which the store may not have yet.
    receipt: Option<Receipt>,
    /// What its last match left for its agent.
    debrief: Option<Tape>,
    /// A version, and its stats from its last probe or practice run in the lobby.
    stats: Option<(u32, Tape)>,
    say_bucket: Bucket,
}

impl RoleRoute {
    pub(super) fn new(desk: Desk) -> Self {
        Self {
            desk,
            seat: None,
            reserved: None,
            receipt: None,
            debrief: None,
            stats: None,
            say_bucket: say_bucket(),
        }
    }

    pub fn desk(&self) -> &Desk {
        &self.desk
    }

    pub fn seat(&self) -> Option<&SeatLink> {
        self.seat.as_ref()
    }

    pub fn whereabouts(&self) -> Option<Whereabouts> {
        self.seat().map(|seat| seat.mailbox.whereabouts(seat.team))
    }

    /// Asks for a poll of its match, if it has one, so that a wait there sees what is new on the desk.
    pub fn wake_seat(&self) {
        if let Some(seat) = &self.seat {
            seat.mailbox.ring();
        }
    }

    /// Uses up any reservation, and says whether the agent had declared itself ready for this team.
    pub fn take_seat(&mut self, seat: SeatLink) -> bool {
        self.desk.take_ending();
        let reserved = self.reserved.take();
        let is_ready =
            reserved.is_some_and(|reserved| reserved.offer.team == seat.team && reserved.is_ready);
        self.seat = Some(seat);
        is_ready
    }

    /// Without a `receipt`, that of the match before stays.
    pub fn leave_seat(&mut self, receipt: Option<Receipt>, debrief: Option<Tape>) {
        self.seat = None;
        self.debrief = debrief;
        if receipt.is_some() {
            self.receipt = receipt;
        }
    }

    pub fn receipt(&self) -> Option<&Receipt> {
        self.receipt.as_ref()
    }

    pub fn debrief(&self) -> Option<&Tape> {
        self.debrief.as_ref()
    }

    /// A new offer for the same team is only an update, so the agent stays ready and is not woken.
    pub(super) fn reserve(&mut self, offer: Option<SeatOffer>) {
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

    pub fn offer(&self) -> Option<&SeatOffer> {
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

    pub fn stats_of(&self, version: u32) -> Option<&Tape> {
        let (measured, stats) = self.stats.as_ref()?;
        (*measured == version).then_some(stats)
    }

    pub fn set_stats(&mut self, version: u32, stats: Tape) {
        self.stats = Some((version, stats));
    }

    /// Counts a message of its agent against the rate limit.
    pub fn spend_say(&mut self, now: Millis) -> Result<(), Error> {
        spend(&mut self.say_bucket, now)
    }

    pub(super) fn deliver(&self, told: &Telling) {
        let tick = self.whereabouts().map_or(0, |seated| seated.tick);
        self.desk.deliver(told.message(tick));
        self.wake_seat();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Word;

    fn offer(team: usize) -> Option<SeatOffer> {
        Some(SeatOffer {
            team,
            preview: None,
            start: (StartsWhen::ALL[0], None),
        })
    }

    #[test]
    fn readiness_lasts_while_the_team_is_the_same() {
        let mut route = RoleRoute::new(Desk::default());
        route.reserve(offer(0));
        route.mark_ready();
        assert!(route.take_new_reservation());
        route.reserve(offer(0));
        assert!(route.is_ready() && !route.take_new_reservation());
        route.reserve(offer(1));
        assert!(!route.is_ready() && route.take_new_reservation());
    }
}
