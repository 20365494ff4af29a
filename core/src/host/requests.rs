//! Keeps track of the calls that have not been answered yet.

use super::mailbox::Opened;
use super::{Channel, Error, ErrorCode, Event, Game, GameError, Match, Principal};
use crate::data::Tape;

/// Names a call that is answered later, or a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(pub u64);

/// The answer to a call.
#[derive(Debug)]
pub enum Reply {
    /// The result.
    Now(Tape),
    /// The result will come as an [`Event::Reply`] with this ticket.
    Later(Ticket),
}

/// A call that is under way.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub ticket: Ticket,
    pub principal: Principal,
    pub place: usize,
    /// For a call that came as a message: its `seq`.
    pub seq: Option<u64>,
}

#[derive(Default)]
pub(super) struct Requests {
    open: Vec<Request>,
    issued: u64,
    /// The open calls that came by mail, and are answered that way.
    pub letters: Vec<(Ticket, Opened)>,
}

impl Drop for Requests {
    /// For a match that is dropped without being halted.
    fn drop(&mut self) {
        for (_, opened) in &self.letters {
            opened
                .letter
                .responder
                .respond(Err(ErrorCode::Forbidden.because("the match has gone")));
        }
    }
}

impl Requests {
    pub fn ticket(&mut self) -> Ticket {
        self.issued += 1;
        Ticket(self.issued)
    }

    pub fn open(&mut self, request: Request) {
        self.open.push(request);
    }

    pub fn close(&mut self, ticket: Ticket) -> Option<Request> {
        Some(
            self.open.remove(
                self.open
                    .iter()
                    .position(|request| request.ticket == ticket)?,
            ),
        )
    }

    pub fn is_open(&self, ticket: Ticket) -> bool {
        self.open.iter().any(|request| request.ticket == ticket)
    }

    pub fn has_agent_call(&self, place: usize) -> bool {
        self.open
            .iter()
            .any(|request| request.place == place && request.principal.is_agent())
    }
}

impl<G: Game> Match<G> {
    /// Answers a call, unless it has been answered already.
    pub(super) fn reply(&mut self, ticket: Ticket, result: Result<Tape, Error>) {
        if let Some(request) = self.requests.close(ticket) {
            let result = self.conclude_call(request, result);
            let letters = &mut self.requests.letters;
            match letters.iter().position(|(posted, _)| *posted == ticket) {
                Some(index) => letters.swap_remove(index).1.answer(result),
                None => self.guarded.events.push(Event::Reply(ticket, result)),
            }
        }
    }

    /// Puts a result in the form that its caller gets.
    pub(super) fn conclude_call(
        &mut self,
        request: Request,
        result: Result<Tape, Error>,
    ) -> Result<Tape, Error> {
        let verified = self.verify(request.principal);
        if request.principal.is_agent() && verified.is_ok() {
            self.seats[request.place].occupant.agent_seen_at = Some(self.host.clock.now());
        }
        // The end of the match revokes tokens whose waits must still learn the outcome.
        let result = match if self.is_over() {
            result
        } else {
            verified.and(result)
        } {
            // The game is not the caller, so it would never learn the cause.
            Err(error)
                if error.code == ErrorCode::GameFailed
                    && (request.principal.is_agent() || request.seq.is_some()) =>
            {
                Err(self
                    .guarded
                    .callback_failed(Channel::Seat, GameError(error.message)))
            }
            result => result,
        };
        let result = if request.principal.is_agent() {
            result.map_err(Error::for_agent)
        } else {
            result
        };
        match request.seq {
            Some(seq) => Ok(super::messages::envelope(seq, result)),
            None => result,
        }
    }

    /// Fails the open calls that `doomed` picks, and stops their work.
    pub(super) fn fail_calls(&mut self, doomed: impl Fn(&Request) -> bool, error: &Error) {
        let tickets: Vec<_> = self
            .requests
            .open
            .iter()
            .filter(|call| doomed(call))
            .map(|call| call.ticket)
            .collect();
        tickets
            .into_iter()
            .for_each(|ticket| self.reply(ticket, Err(error.clone())));
        let requests = &self.requests;
        self.waits
            .retain(|wait| requests.is_open(wait.request.ticket));
        self.practices
            .retain(|practice| requests.is_open(practice.caller.ticket));
        for state in &mut self.seats {
            // One that the store is saving goes on, so that the seat plays what was saved.
            let is_wanted =
                |ticket: &Option<Ticket>| ticket.is_none_or(|ticket| requests.is_open(ticket));
            state
                .occupant
                .policies
                .queue
                .retain(|(ticket, deploy)| is_wanted(ticket) || deploy.is_committed());
        }
    }
}
