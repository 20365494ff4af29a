//! Holds a supervised agent's change of policy until the seat's owner has decided on it.

use super::args::{Arg, words};
use super::control::Answer;
use super::deploy::Change;
use super::requests::Request;
use super::{Error, ErrorCode, Event, Game, Match, Method, Ticket};
use crate::data::{Emit, Tape, Writer};
use crate::object;

words! {
    enum Status {
        Pending = "pending",
        Approved = "approved",
        Rejected = "rejected",
        Failed = "failed",
    }
}

pub(super) struct Approval {
    id: String,
    kind: Method,
    /// The next number for a deploy, or the target of a rollback.
    version: u32,
    status: Status,
    /// Until it is decided on.
    change: Option<Change>,
    /// The call that is carrying it out.
    resolving: Option<Ticket>,
    /// The agent has not yet been woken for its new status.
    pub is_news: bool,
}

impl Emit for Approval {
    fn emit(&self, out: &mut Writer) {
        object! { "id" => self.id, "kind" => self.kind, "version" => self.version, "status" => self.status }
            .emit(out);
    }
}

impl Approval {
    fn settle(&mut self, status: Status) {
        (self.status, self.change, self.resolving, self.is_news) = (status, None, None, true);
    }

    /// Settles it, if `ticket` was carrying it out.
    pub fn note_deploy(&mut self, ticket: Ticket, succeeded: bool) -> bool {
        let is_its_own = self.resolving == Some(ticket);
        if is_its_own {
            self.settle(if succeeded { Status::Approved } else { Status::Failed });
        }
        is_its_own
    }

    pub fn abandon_unless(&mut self, is_open: impl Fn(Ticket) -> bool) {
        if self.resolving.is_some_and(|ticket| !is_open(ticket)) {
            self.settle(Status::Failed);
        }
    }
}

fn pending() -> Error {
    ErrorCode::ApprovalPending.because("a deploy or a decision is under way")
}

impl<G: Game> Match<G> {
    pub(super) fn propose(&mut self, request: Request, kind: Method, change: Change) -> Result<Tape, Error> {
        let state = &mut self.seats[request.place];
        if !state.occupant.library.deploys.is_empty() {
            return Err(pending());
        }
        let (id, version) = (format!("ap_{}", state.next_id()), state.occupant.library.version_of(&change));
        let proposed = object! { "ok" => false, "approval" => object! { "id" => id, "kind" => kind, "version" => version } };
        state.occupant.approval = Some(Approval {
            id,
            kind,
            version,
            status: Status::Pending,
            change: Some(change),
            resolving: None,
            is_news: false,
        });
        self.guarded.events.push(Event::Status(state.seat));
        Ok(proposed)
    }

    /// Decides by `{id, approve}`. A rejection gives `null`, and an approval the result of the deploy.
    pub(super) fn resolve_approval(&mut self, request: Request, args: &Arg<'_>) -> Answer {
        let (id, approve) = (args.get("id").str()?, args.get("approve").bool()?);
        let state = &mut self.seats[request.place];
        let seat = state.seat;
        self.changeable(seat)?;
        let occupant = &mut self.seats[request.place].occupant;
        let approval = occupant
            .approval
            .as_mut()
            .filter(|approval| approval.id == id && approval.status == Status::Pending);
        let approval =
            approval.ok_or_else(|| ErrorCode::ApprovalNotFound.because("no such approval is pending"))?;
        let change = approval.change.take().ok_or_else(pending)?;
        self.guarded.events.push(Event::Status(seat));
        if !approve {
            approval.settle(Status::Rejected);
            return Ok(Some(().to_tape()));
        } else if occupant.library.version_of(&change) != approval.version
            || (approval.kind == Method::PolicyDeploy && !occupant.library.deploys.is_empty())
        {
            approval.settle(Status::Failed);
            return Err(ErrorCode::ApprovalFailed.because("another policy was deployed since the proposal"));
        }
        approval.resolving = Some(request.ticket);
        self.queue_deploy(request.place, request.ticket, change).map(|()| None).map_err(|error| {
            self.seats[request.place]
                .occupant
                .approval
                .iter_mut()
                .for_each(|approval| approval.settle(Status::Failed));
            ErrorCode::ApprovalFailed.because(error)
        })
    }
}
