//! The calls that are under way.

use super::mailed::MailedCall;
use crate::control::calls::Ticket;
use crate::control::principal::Principal;
use crate::model::ErrorCode;

#[derive(Clone, Copy)]
pub(crate) struct OpenCall {
    pub ticket: Ticket,
    pub principal: Principal,
    /// The place of the seat that it is for.
    pub place: usize,
    /// For a call that came as a message: its `seq`.
    pub seq: Option<u64>,
}

#[derive(Default)]
pub(crate) struct OpenCalls {
    open: Vec<OpenCall>,
    tickets_issued: u64,
    /// The open calls that came by mail, and are answered that way.
    mailed: Vec<(Ticket, MailedCall)>,
}

impl Drop for OpenCalls {
    /// For a match that is dropped without being halted.
    fn drop(&mut self) {
        for (_, mailed) in &self.mailed {
            mailed.fail(ErrorCode::Forbidden.because("the match has gone"));
        }
    }
}

impl OpenCalls {
    pub fn open(&mut self, principal: Principal, place: usize, seq: Option<u64>) -> OpenCall {
        self.tickets_issued += 1;
        let call = OpenCall {
            ticket: Ticket(self.tickets_issued),
            principal,
            place,
            seq,
        };
        self.open.push(call);
        call
    }

    /// `None` if it was closed already.
    pub fn close(&mut self, ticket: Ticket) -> Option<OpenCall> {
        let position = self.open.iter().position(|call| call.ticket == ticket)?;
        Some(self.open.remove(position))
    }

    pub fn is_open(&self, ticket: Ticket) -> bool {
        self.open.iter().any(|call| call.ticket == ticket)
    }

    pub fn has_agent_call(&self, place: usize) -> bool {
        self.open
            .iter()
            .any(|call| call.place == place && call.principal.is_agent())
    }

    pub fn tickets_where(&self, is_wanted: impl Fn(&OpenCall) -> bool) -> Vec<Ticket> {
        self.open
            .iter()
            .filter(|call| is_wanted(call))
            .map(|call| call.ticket)
            .collect()
    }

    pub fn answer_by_mail(&mut self, ticket: Ticket, mailed: MailedCall) {
        self.mailed.push((ticket, mailed));
    }

    pub fn take_mailed(&mut self, ticket: Ticket) -> Option<MailedCall> {
        let position = self
            .mailed
            .iter()
            .position(|(mailed, _)| *mailed == ticket)?;
        Some(self.mailed.swap_remove(position).1)
    }

    /// The calls by mail whose callers no longer want an answer.
    pub fn abandoned(&self) -> Vec<Ticket> {
        self.mailed
            .iter()
            .filter(|(_, mailed)| !mailed.is_wanted())
            .map(|(ticket, _)| *ticket)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;
    use crate::control::inbox::ApprovalDecision;
    use crate::control::mail::{Asked, Mailbox, PendingCall, Responder, Sender, TokenHandle};
    use crate::model::Seat;

    #[test]
    fn only_an_agents_open_call_makes_it_present() {
        let mut calls = OpenCalls::default();
        calls.open(Principal::owner(0), 0, None);
        assert!(!calls.has_agent_call(0));
        let call = calls.open(Principal::agent(Seat { team: 0, role: 0 }), 0, None);
        assert!(calls.has_agent_call(0) && !calls.has_agent_call(1));
        assert!(calls.close(call.ticket).is_some() && calls.close(call.ticket).is_none());
        assert!(!calls.has_agent_call(0));
    }

    #[test]
    fn a_call_by_mail_is_answered_even_if_the_match_is_dropped() {
        let (answer, answered) = channel();
        let token = TokenHandle::new(
            Principal::owner(0),
            &Mailbox::new("m".into(), &Default::default()),
            None,
        );
        let pending = PendingCall {
            asked: Asked::Decision(ApprovalDecision {
                id: "ap_1".into(),
                approve: true,
            }),
            from_agent: false,
            responder: Responder::new(move |result| answer.send(result).unwrap()),
        };
        let mut calls = OpenCalls::default();
        let call = calls.open(Principal::owner(0), 0, None);
        calls.answer_by_mail(call.ticket, MailedCall::new(Sender::Token(token), pending));
        assert!(calls.abandoned().is_empty());
        drop(calls);
        assert_eq!(
            answered.try_recv().unwrap().unwrap_err().code,
            ErrorCode::Forbidden
        );
    }
}
