//! The part of a match's token that other threads may use: whether it holds, and the way to its seat.

use std::sync::Arc;

use parking_lot::Mutex;

use super::mailbox::{Letter, Mail, Mailbox, Sender};
use super::tokens::bad_token;
use super::{Error, Millis, Principal};

pub(crate) struct Credential {
    pub principal: Principal,
    pub mailbox: Arc<Mailbox>,
    /// Infinite if it lasts for the match, and minus that once it is revoked.
    expires_at: Mutex<Millis>,
}

impl Credential {
    pub(super) fn new(
        principal: Principal,
        mailbox: &Arc<Mailbox>,
        expires_at: Option<Millis>,
    ) -> Arc<Self> {
        let expires_at = Mutex::new(expires_at.unwrap_or(Millis::INFINITY));
        Arc::new(Self {
            principal,
            mailbox: Arc::clone(mailbox),
            expires_at,
        })
    }

    pub fn is_live(&self, now: Millis) -> bool {
        now < *self.expires_at.lock()
    }

    pub(super) fn is_claimed(&self) -> bool {
        self.principal.is_agent() && *self.expires_at.lock() == Millis::INFINITY
    }

    /// Says whether it is live. A seat token then lasts for the match.
    pub fn claim(&self, now: Millis) -> bool {
        let mut expires_at = self.expires_at.lock();
        let is_live = now < *expires_at;
        if is_live && self.principal.is_agent() {
            *expires_at = Millis::INFINITY;
        }
        is_live
    }

    /// Posting under the lock means that no letter is left behind by a revocation.
    pub fn post(self: &Arc<Self>, letter: Letter, now: Millis) -> Result<(), Error> {
        let expires_at = self.expires_at.lock();
        (now < *expires_at)
            .then(|| {
                self.mailbox
                    .post(Mail::Call(Sender::Token(Arc::clone(self)), letter))
            })
            .ok_or_else(bad_token)
    }

    /// Also fails its calls that the match has not taken up.
    pub(super) fn revoke(&self) {
        *self.expires_at.lock() = Millis::NEG_INFINITY;
        let is_its_own = |sender: &Sender| matches!(sender, Sender::Token(token) if std::ptr::eq(&**token, self));
        self.mailbox
            .take_back(is_its_own)
            .into_iter()
            .for_each(|letter| letter.responder.respond(Err(bad_token())));
    }

    /// Its holder gives it up. The match hears of that at its next poll.
    pub fn surrender(self: &Arc<Self>) {
        let was = std::mem::replace(&mut *self.expires_at.lock(), Millis::NEG_INFINITY);
        if was != Millis::NEG_INFINITY {
            self.mailbox.post(Mail::Notice(
                Sender::Token(Arc::clone(self)),
                super::keeper::Notice::Revoked,
            ));
        }
    }
}
