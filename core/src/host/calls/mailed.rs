//! A call from another thread that the match has taken up.

use crate::control::calls::{CallResult, Method};
use crate::control::mail::{Asked, PendingCall, Sender};
use crate::control::principal::Principal;
use crate::model::{Error, ErrorCode, Outcome, Seat};

pub(crate) struct MailedCall {
    sender: Sender,
    call: PendingCall,
}

impl MailedCall {
    pub fn new(sender: Sender, call: PendingCall) -> Self {
        call.responder.mark_read();
        Self { sender, call }
    }

    pub fn asked(&self) -> &Asked {
        &self.call.asked
    }

    /// Who is calling `seat`.
    pub fn principal(&self, seat: Seat) -> Principal {
        match &self.sender {
            Sender::Token(token) => token.principal(),
            Sender::Commander(_) if self.call.from_agent => Principal::agent(seat),
            Sender::Commander(_) => Principal::owner(seat.team),
        }
    }

    /// Whether its caller still waits for an answer.
    pub fn is_wanted(&self) -> bool {
        self.call.responder.is_open()
    }

    /// Ends it with `error`, and does not pass it on.
    pub fn fail(&self, error: Error) {
        self.call.responder.respond(Err(error));
    }

    /// A commander outlives its seat, so some of its calls go on in the lobby in place of failing.
    pub fn answer(self, result: Result<CallResult, Error>) {
        let Self { sender, call } = self;
        let Sender::Commander(link) = sender else {
            return call.responder.respond(result);
        };
        let result = if call.from_agent {
            result.map_err(Error::for_agent)
        } else {
            result
        };
        match result {
            // The match ended for the commander before the call did.
            Err(error)
                if error.code == ErrorCode::Forbidden
                    && call
                        .method()
                        .is_some_and(|method| method.rules().carries_on_in_lobby)
                    && link.is_released() =>
            {
                link.forward(call);
            }
            // The commander lost the seat and not its token, or the library would have answered the call.
            Err(error) if error.code == ErrorCode::BadToken => {
                if call.method() == Some(Method::Wait) {
                    link.forward(call);
                } else {
                    call.responder
                        .respond(Err(ErrorCode::Forbidden.because("the seat changed hands")));
                }
            }
            result => {
                // The agent now knows how its match ended, so the lobby must not tell it again.
                if call.from_agent
                    && matches!(&result, Ok(CallResult::Waited(waited)) if waited.outcome != Outcome::Running)
                {
                    link.inbox().take_ending();
                }
                call.responder.respond(result);
            }
        }
    }
}
