//! A match's mailbox, and the two kinds of sender that can post to it: a token and a commander.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;

use super::notifier::PollNotifier;
use super::pending_call::PendingCall;
use crate::control::chat::Said;
use crate::control::game_events::KeptEvents;
use crate::control::inbox::AgentInbox;
use crate::control::policy::{PolicyStats, VersionStore};
use crate::control::principal::{Principal, bad_token};
use crate::control::settings::SeatSettings;
use crate::data::Tape;
use crate::model::{Error, Millis, Outcome, Seat};
use crate::process::Waker;

#[derive(Clone)]
pub(crate) enum Sender {
    /// Its mail is for whichever seat this commander holds.
    Commander(Arc<dyn CommanderLink>),
    Token(Arc<TokenHandle>),
}

pub(crate) enum Mail {
    Call(Sender, PendingCall),
    Notice(Arc<dyn CommanderLink>, SeatNotice),
}

/// What the library has to tell a commander's seat.
pub(crate) enum SeatNotice {
    SettingsChanged {
        old: Box<SeatSettings>,
        new: Box<SeatSettings>,
    },
    /// Its token was rotated.
    Revoked,
    /// Its active version for the role has changed.
    Redeployed,
    /// It was deleted, or another host seated it first.
    Unseated,
}

/// What other threads may know of a seat's match.
#[derive(Clone, Copy)]
pub(crate) struct MatchPosition {
    pub team: usize,
    pub tick: u64,
    pub is_held: bool,
}

/// What an agent will want to know of its seat once the match is over.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Debrief {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Tape>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<PolicyStats>,
}

/// The part of a match that other threads may use.
pub(crate) struct Mailbox {
    match_id: Arc<str>,
    tick: AtomicU64,
    is_held: AtomicBool,
    notifier: Arc<PollNotifier>,
    is_due: AtomicBool,
    /// The last time for which a poll was requested.
    poll_at: Mutex<Option<Instant>>,
    waiting: Mutex<Vec<Mail>>,
    debriefs: Mutex<Vec<(Seat, Debrief)>>,
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        if self.poll_at.get_mut().is_some() {
            self.notifier.clear_deadline(&self.match_id);
        }
    }
}

impl Mailbox {
    pub fn new(match_id: Arc<str>, notifier: &Arc<PollNotifier>) -> Arc<Self> {
        Arc::new(Self {
            match_id,
            tick: AtomicU64::new(0),
            is_held: AtomicBool::new(false),
            notifier: Arc::clone(notifier),
            is_due: AtomicBool::new(false),
            poll_at: Mutex::default(),
            waiting: Mutex::default(),
            debriefs: Mutex::default(),
        })
    }

    pub fn match_id(&self) -> &Arc<str> {
        &self.match_id
    }

    pub fn post(&self, mail: Mail) {
        self.waiting.lock().push(mail);
        self.request_poll();
    }

    pub fn request_poll(&self) {
        if !self.is_due.swap(true, AcqRel) {
            self.notifier.notify(Some(&self.match_id));
        }
    }

    /// Requests a poll in `delay`, unless one is to come sooner, after which the match will ask again.
    pub fn request_poll_in(&self, delay: Duration) {
        let now = Instant::now();
        let mut poll_at = self.poll_at.lock();
        if poll_at.is_none_or(|at| at <= now || at > now + delay) {
            *poll_at = Some(now + delay);
            self.notifier.set_deadline(&self.match_id, now + delay);
        }
    }

    /// Requests a poll when it is called.
    pub fn waker(self: &Arc<Self>) -> Waker {
        let mailbox = Arc::clone(self);
        Box::new(move || mailbox.request_poll())
    }

    pub fn take(&self) -> Vec<Mail> {
        // Every step comes here, and a load is cheaper than a swap.
        if !self.is_due.load(Acquire) || !self.is_due.swap(false, AcqRel) {
            return Vec::new();
        }
        std::mem::take(&mut self.waiting.lock())
    }

    pub fn set_position(&self, tick: u64, is_held: bool) {
        self.tick.store(tick, Relaxed);
        self.is_held.store(is_held, Relaxed);
    }

    pub fn position(&self, team: usize) -> MatchPosition {
        MatchPosition {
            team,
            tick: self.tick.load(Relaxed),
            is_held: self.is_held.load(Relaxed),
        }
    }

    pub fn leave_debrief(&self, seat: Seat, debrief: Debrief) {
        self.debriefs.lock().push((seat, debrief));
    }

    pub fn debrief(&self, seat: Seat) -> Option<Debrief> {
        self.debriefs
            .lock()
            .iter()
            .find(|(of, _)| *of == seat)
            .map(|(_, debrief)| debrief.clone())
    }

    /// Removes the mail of a commander that has lost its seat, and gives the calls among it.
    pub fn take_back_from_commander(&self, own: &dyn CommanderLink) -> Vec<PendingCall> {
        self.take_back(|mail| match mail {
            Mail::Call(Sender::Commander(link), _) | Mail::Notice(link, _) => {
                std::ptr::addr_eq(&**link, own)
            }
            Mail::Call(Sender::Token(_), _) => false,
        })
    }

    fn take_back_from_token(&self, own: &TokenHandle) -> Vec<PendingCall> {
        self.take_back(|mail| match mail {
            Mail::Call(Sender::Token(token), _) => std::ptr::eq(&**token, own),
            Mail::Call(Sender::Commander(_), _) | Mail::Notice(..) => false,
        })
    }

    fn take_back(&self, is_its_own: impl Fn(&Mail) -> bool) -> Vec<PendingCall> {
        let mut calls = Vec::new();
        for mail in self.waiting.lock().extract_if(.., |mail| is_its_own(mail)) {
            if let Mail::Call(_, call) = mail {
                calls.push(call);
            }
        }
        calls
    }
}

/// Connects one seat with the commander that holds it. The library implements it.
pub(crate) trait CommanderLink: Send + Sync {
    fn versions(&self) -> Arc<dyn VersionStore>;

    fn inbox(&self) -> &AgentInbox;

    /// Sends a call to wherever the commander's role is now.
    fn forward(&self, call: PendingCall);

    /// The seat's status has changed.
    fn note_status(&self);

    /// Its agent has told the owner something.
    fn note_said(&self, said: &Said);

    /// Returns the role to the lobby. Only the first call counts.
    fn release(&self, departure: Departure);

    /// Whether the role has gone back to the lobby.
    fn is_released(&self) -> bool;
}

/// How a commander left its seat.
#[derive(Default)]
pub(crate) struct Departure {
    pub tick: Option<u64>,
    /// `None` if it was interrupted.
    pub outcome: Option<Outcome>,
    /// Whether the outcome goes on the commander's record.
    pub counts: bool,
    /// Those that its agent has not read.
    pub events: KeptEvents,
}

/// The part of a match's token that other threads may use: whether it holds, and the way to its seat.
pub(crate) struct TokenHandle {
    principal: Principal,
    mailbox: Arc<Mailbox>,
    validity: Mutex<Validity>,
}

#[derive(Clone, Copy, PartialEq)]
enum Validity {
    Until(Millis),
    ForTheMatch,
    Revoked,
}

impl Validity {
    fn holds_at(self, now: Millis) -> bool {
        match self {
            Self::Until(end) => now < end,
            Self::ForTheMatch => true,
            Self::Revoked => false,
        }
    }
}

impl TokenHandle {
    pub fn new(
        principal: Principal,
        mailbox: &Arc<Mailbox>,
        expires_at: Option<Millis>,
    ) -> Arc<Self> {
        let validity = Mutex::new(expires_at.map_or(Validity::ForTheMatch, Validity::Until));
        Arc::new(Self {
            principal,
            mailbox: Arc::clone(mailbox),
            validity,
        })
    }

    pub fn principal(&self) -> Principal {
        self.principal
    }

    pub fn mailbox(&self) -> &Mailbox {
        &self.mailbox
    }

    pub fn is_live(&self, now: Millis) -> bool {
        self.validity.lock().holds_at(now)
    }

    pub fn is_claimed(&self) -> bool {
        self.principal.is_agent() && *self.validity.lock() == Validity::ForTheMatch
    }

    /// Says whether it is live. A seat token then lasts for the match.
    pub fn claim(&self, now: Millis) -> bool {
        let mut validity = self.validity.lock();
        let is_live = validity.holds_at(now);
        if is_live && self.principal.is_agent() {
            *validity = Validity::ForTheMatch;
        }
        is_live
    }

    pub fn post(self: &Arc<Self>, call: PendingCall, now: Millis) -> Result<(), Error> {
        // The lock is held while posting, so that a revocation leaves no call behind.
        let validity = self.validity.lock();
        if !validity.holds_at(now) {
            return Err(bad_token());
        }
        self.mailbox
            .post(Mail::Call(Sender::Token(Arc::clone(self)), call));
        Ok(())
    }

    /// Also fails its calls that the match has not taken up.
    pub fn revoke(&self) {
        *self.validity.lock() = Validity::Revoked;
        for call in self.mailbox.take_back_from_token(self) {
            call.responder.respond(Err(bad_token()));
        }
    }
}
