//! What passes between an owner and one agent: unread messages, and a change that awaits approval.
//!
//! A commander's role has one desk, which the lobby and its seat share.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::args::{Arg, words};
use super::deploy::Change;
use super::shelf::Shelf;
use super::{Error, ErrorCode, Method};
use crate::data::Tape;
use crate::object;

const MAX_UNREAD: usize = 20;

words! {
    enum Status {
        Pending = "pending",
        Approved = "approved",
        Rejected = "rejected",
        Failed = "failed",
    }
}

words! {
    /// Why a wait ends early, in order of priority.
    pub(crate) enum Wake {
        Approval = "approval",
        OwnerMessage = "owner_message",
        Signal = "signal",
    }
}

struct Approval {
    id: String,
    kind: Method,
    /// The next number for a deploy, otherwise the target.
    version: u32,
    status: Status,
    /// Until it is decided on.
    change: Option<Change>,
    /// The agent has not yet been woken for its new status.
    is_news: bool,
}

impl Approval {
    fn settle(&mut self, status: Status) {
        (self.status, self.change, self.is_news) = (status, None, true);
    }
}

#[derive(Clone, Default)]
pub(crate) struct Desk(Arc<Mutex<Papers>>);

#[derive(Default)]
struct Papers {
    inbox: VecDeque<Tape>,
    approval: Option<Approval>,
    is_muted: bool,
    ending: Option<Ending>,
    /// Runs under the lock, when there may be something new for a wait.
    on_news: Option<Box<dyn Fn() + Send>>,
}

impl Papers {
    fn announce(&self) {
        if let Some(on_news) = &self.on_news {
            on_news();
        }
    }
}

/// The end of a commander's match, until a wait has told it: that wait's result, if it had an outcome.
pub(crate) type Ending = Option<Tape>;

/// An approved change that is being carried out. Dropping it marks the approval as failed.
pub(crate) struct Resolution {
    desk: Desk,
    succeeded: bool,
}

impl Resolution {
    pub fn finish(mut self, succeeded: bool) {
        self.succeeded = succeeded;
    }
}

impl Drop for Resolution {
    fn drop(&mut self) {
        let status = if self.succeeded {
            Status::Approved
        } else {
            Status::Failed
        };
        let mut papers = self.desk.0.lock();
        papers
            .approval
            .iter_mut()
            .for_each(|approval| approval.settle(status));
        papers.announce();
    }
}

fn pending() -> Error {
    ErrorCode::ApprovalPending.because("a deploy or a decision is under way")
}

impl Desk {
    /// `on_news` must not use the desk.
    pub fn new(on_news: impl Fn() + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Papers {
            on_news: Some(Box::new(on_news)),
            ..Papers::default()
        })))
    }

    pub fn deliver(&self, message: Tape) {
        let mut papers = self.0.lock();
        papers.inbox.push_back(message);
        let surplus = papers.inbox.len().saturating_sub(MAX_UNREAD);
        papers.inbox.drain(..surplus);
        papers.announce();
    }

    /// An agent reads each message once.
    pub fn take_messages(&self) -> Option<Vec<Tape>> {
        let inbox = &mut self.0.lock().inbox;
        (!inbox.is_empty()).then(|| inbox.drain(..).collect())
    }

    /// Whether the owner can see another team, and so may not tell this agent anything.
    pub fn is_muted(&self) -> bool {
        self.0.lock().is_muted
    }

    pub fn set_muted(&self, is_muted: bool) {
        self.0.lock().is_muted = is_muted;
    }

    pub fn leave_ending(&self, ending: Ending) {
        let mut papers = self.0.lock();
        papers.ending = Some(ending);
        papers.announce();
    }

    pub fn take_ending(&self) -> Option<Ending> {
        self.0.lock().ending.take()
    }

    /// Also takes note that the agent now knows of its approval.
    pub fn wake(&self) -> Option<Wake> {
        let mut papers = self.0.lock();
        if papers
            .approval
            .as_mut()
            .is_some_and(|approval| std::mem::take(&mut approval.is_news))
        {
            return Some(Wake::Approval);
        }
        (!papers.inbox.is_empty()).then_some(Wake::OwnerMessage)
    }

    /// `{id, kind, version, status}`.
    pub fn approval(&self) -> Option<Tape> {
        self.0.lock().approval.as_ref().map(
            |Approval {
                 id,
                 kind,
                 version,
                 status,
                 ..
             }| {
                object! { "id" => id, "kind" => kind, "version" => version, "status" => status }
            },
        )
    }

    /// Fails a proposal that has not been decided on.
    pub fn withdraw(&self) {
        let mut papers = self.0.lock();
        if let Some(held) = papers
            .approval
            .as_mut()
            .filter(|held| held.change.is_some())
        {
            held.settle(Status::Failed);
        }
        papers.announce();
    }

    pub fn holds_approval(&self, id: &str) -> bool {
        self.0
            .lock()
            .approval
            .as_ref()
            .is_some_and(|approval| approval.id == id)
    }

    /// Holds `change` in place of any earlier proposal, and gives the agent's result.
    pub fn propose(
        &self,
        id: String,
        change: Change,
        shelf: &dyn Shelf,
        is_busy: bool,
    ) -> Result<Tape, Error> {
        let (kind, version) = (change.method(), change.version(shelf));
        let approval = &mut self.0.lock().approval;
        if is_busy
            || approval
                .as_ref()
                .is_some_and(|last| last.status == Status::Pending && last.change.is_none())
        {
            return Err(pending());
        }
        let proposed = object! { "ok" => false, "approval" => object! { "id" => id, "kind" => kind, "version" => version } };
        *approval = Some(Approval {
            id,
            kind,
            version,
            status: Status::Pending,
            change: Some(change),
            is_news: false,
        });
        Ok(proposed)
    }

    /// Decides by `{id, approve}`, and gives what is to be carried out.
    pub fn decide(
        &self,
        args: &Arg<'_>,
        shelf: &dyn Shelf,
        is_busy: bool,
    ) -> Result<Option<(Change, Resolution)>, Error> {
        let (id, approve, next) = (
            args.get("id").str()?,
            args.get("approve").bool()?,
            shelf.next_version(),
        );
        let mut papers = self.0.lock();
        papers.announce();
        let approval = papers
            .approval
            .as_mut()
            .filter(|held| held.id == id && held.status == Status::Pending);
        let approval = approval.ok_or_else(no_such_approval)?;
        let change = match approval.change.take().ok_or_else(pending)? {
            _ if !approve => {
                approval.settle(Status::Rejected);
                return Ok(None);
            }
            Change::New(..) if is_busy || next != approval.version => {
                approval.settle(Status::Failed);
                return Err(overtaken());
            }
            Change::New(source, _) => Change::New(source, Some(approval.version)),
            change => change,
        };
        Ok(Some((
            change,
            Resolution {
                desk: self.clone(),
                succeeded: false,
            },
        )))
    }
}

pub(crate) fn no_such_approval() -> Error {
    ErrorCode::ApprovalNotFound.because("no such approval is pending")
}

pub(crate) fn overtaken() -> Error {
    ErrorCode::ApprovalFailed.because("another policy was deployed since the proposal")
}
