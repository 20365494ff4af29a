//! How often a match's callers may send messages and texts.

use std::collections::HashMap;

use crate::control::chat::ChatLimit;
use crate::control::principal::Principal;
use crate::model::{Error, ErrorCode, Millis, RateLimit};

const MESSAGES_PER_SECOND: f64 = 20.0;
const MESSAGE_BURST: u32 = 40;

/// It has no credential, so that minting more tokens buys no more calls.
#[derive(PartialEq, Eq, Hash)]
struct MessageSender {
    is_agent: bool,
    team: Option<usize>,
    role: Option<usize>,
}

#[derive(Default)]
pub(crate) struct CallerLimits {
    messages: HashMap<MessageSender, RateLimit>,
    /// By team.
    texts: HashMap<usize, ChatLimit>,
}

impl CallerLimits {
    pub fn spend_message(&mut self, principal: Principal, now: Millis) -> Result<(), Error> {
        let sender = MessageSender {
            is_agent: principal.is_agent(),
            team: principal.team,
            role: principal.role,
        };
        let limit = self
            .messages
            .entry(sender)
            .or_insert_with(|| RateLimit::new(MESSAGES_PER_SECOND, MESSAGE_BURST));
        if limit.take(now) {
            Ok(())
        } else {
            Err(ErrorCode::RateLimited.because("too many messages"))
        }
    }

    /// For a text from an owner of `team` to its agents.
    pub fn spend_text(&mut self, team: usize, now: Millis) -> Result<(), Error> {
        self.texts
            .entry(team)
            .or_insert_with(ChatLimit::for_owner)
            .spend(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_token_buys_no_more_messages() {
        let mut limits = CallerLimits::default();
        let with_token = |number| Principal {
            credential: Some(number),
            ..Principal::owner(0)
        };
        let taken = (0..100)
            .filter(|number| limits.spend_message(with_token(*number), 0.0).is_ok())
            .count();
        assert_eq!(taken, MESSAGE_BURST as usize);
        assert!(limits.spend_message(Principal::owner(1), 0.0).is_ok());
    }
}
