//! What passes between an owner and one agent: unread messages, and a change that awaits approval.
//!
//! A commander's role has one inbox, which the lobby and its seat share.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::chat::OwnerMessage;
use super::game_events::KeptEvents;
use super::policy::{
    Approval, ApprovalStatus, AwaitingApproval, ChangeResult, PolicyChange, Proposal, VersionStore,
};
use crate::model::{Error, ErrorCode, False, Outcome, random_number, words};

const MAX_UNREAD: usize = 20;

words! {
    /// Why a wait ends early, in order of priority.
    #[non_exhaustive]
    pub enum Wake {
        /// The agent's proposal has a new status.
        Approval = "approval",
        /// The owner has written.
        OwnerMessage = "owner_message",
        /// The seat's signals have changed.
        Signal = "signal",
        /// The seat is to move.
        Turn = "turn",
    }
}

/// An owner's answer to a proposal.
#[derive(Clone, Debug)]
pub struct ApprovalDecision {
    /// The proposal's id.
    pub id: String,
    /// Whether the change is to be carried out.
    pub approve: bool,
}

/// How a commander's match ended, kept until a wait has told its agent.
pub(crate) enum MatchEnding {
    Final {
        tick: u64,
        outcome: Outcome,
        events: KeptEvents,
    },
    Interrupted,
}

/// Clones share it.
#[derive(Clone, Default)]
pub(crate) struct AgentInbox(Arc<Mutex<InboxContents>>);

#[derive(Default)]
struct InboxContents {
    unread: VecDeque<OwnerMessage>,
    proposal: Option<HeldProposal>,
    is_muted: bool,
    ending: Option<MatchEnding>,
    /// Runs under the lock, when there may be something new for a wait.
    on_news: Option<Box<dyn Fn() + Send>>,
}

impl InboxContents {
    fn announce(&self) {
        if let Some(on_news) = &self.on_news {
            on_news();
        }
    }
}

struct HeldProposal {
    proposal: Proposal,
    status: ApprovalStatus,
    /// It is taken out when the owner decides.
    change: Option<PolicyChange>,
    /// The agent has not yet been woken for the new status.
    is_news: bool,
}

impl HeldProposal {
    fn settle(&mut self, status: ApprovalStatus) {
        self.status = status;
        self.change = None;
        self.is_news = true;
    }

    fn is_being_carried_out(&self) -> bool {
        self.status == ApprovalStatus::Pending && self.change.is_none()
    }
}

/// Stands for an approved change while it is carried out. Dropping it marks the approval as failed.
pub(crate) struct ApprovalInProgress {
    inbox: AgentInbox,
    status: ApprovalStatus,
}

impl ApprovalInProgress {
    pub fn succeed(mut self) {
        self.status = ApprovalStatus::Approved;
    }
}

impl Drop for ApprovalInProgress {
    fn drop(&mut self) {
        let mut contents = self.inbox.0.lock();
        if let Some(held) = &mut contents.proposal {
            held.settle(self.status);
        }
        contents.announce();
    }
}

impl AgentInbox {
    /// `on_news` must not use the inbox.
    pub fn new(on_news: impl Fn() + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(InboxContents {
            on_news: Some(Box::new(on_news)),
            ..InboxContents::default()
        })))
    }

    pub fn deliver(&self, message: OwnerMessage) {
        let mut contents = self.0.lock();
        if contents.unread.len() == MAX_UNREAD {
            contents.unread.pop_front();
        }
        contents.unread.push_back(message);
        contents.announce();
    }

    /// An agent reads each message once.
    pub fn take_messages(&self) -> Vec<OwnerMessage> {
        self.0.lock().unread.drain(..).collect()
    }

    /// Whether the owner can see another team, and so may not tell this agent anything.
    pub fn is_muted(&self) -> bool {
        self.0.lock().is_muted
    }

    pub fn set_muted(&self, is_muted: bool) {
        self.0.lock().is_muted = is_muted;
    }

    pub fn leave_ending(&self, ending: MatchEnding) {
        let mut contents = self.0.lock();
        contents.ending = Some(ending);
        contents.announce();
    }

    pub fn take_ending(&self) -> Option<MatchEnding> {
        self.0.lock().ending.take()
    }

    /// Why a wait should end now, if it should. A new status of the approval is given only once.
    pub fn take_wake(&self) -> Option<Wake> {
        let mut contents = self.0.lock();
        if let Some(held) = &mut contents.proposal
            && held.is_news
        {
            held.is_news = false;
            return Some(Wake::Approval);
        }
        (!contents.unread.is_empty()).then_some(Wake::OwnerMessage)
    }

    pub fn approval(&self) -> Option<Approval> {
        let contents = self.0.lock();
        let held = contents.proposal.as_ref()?;
        Some(Approval {
            proposal: held.proposal.clone(),
            status: held.status,
        })
    }

    /// Fails a proposal that has not been decided on.
    pub fn withdraw(&self) {
        let mut contents = self.0.lock();
        if let Some(held) = contents
            .proposal
            .as_mut()
            .filter(|held| held.change.is_some())
        {
            held.settle(ApprovalStatus::Failed);
        }
        contents.announce();
    }

    pub fn holds_approval(&self, id: &str) -> bool {
        self.0
            .lock()
            .proposal
            .as_ref()
            .is_some_and(|held| held.proposal.id == id)
    }

    /// Holds `change` in place of any earlier proposal. `is_busy` says that another change is queued.
    pub fn propose(
        &self,
        id: String,
        change: PolicyChange,
        versions: &dyn VersionStore,
        is_busy: bool,
    ) -> Result<ChangeResult, Error> {
        let proposal = Proposal {
            id,
            kind: change.kind(),
            version: change.version(versions),
        };
        let mut contents = self.0.lock();
        if is_busy
            || contents
                .proposal
                .as_ref()
                .is_some_and(HeldProposal::is_being_carried_out)
        {
            return Err(under_way());
        }
        contents.proposal = Some(HeldProposal {
            proposal: proposal.clone(),
            status: ApprovalStatus::Pending,
            change: Some(change),
            is_news: false,
        });
        Ok(ChangeResult::AwaitingApproval(AwaitingApproval {
            ok: False,
            approval: proposal,
        }))
    }

    /// Gives the change to carry out, unless it was rejected. `is_busy` says that another change is queued.
    pub fn decide(
        &self,
        decision: &ApprovalDecision,
        versions: &dyn VersionStore,
        is_busy: bool,
    ) -> Result<Option<(PolicyChange, ApprovalInProgress)>, Error> {
        let next_version = versions.next_version();
        let mut contents = self.0.lock();
        contents.announce();
        let held = contents
            .proposal
            .as_mut()
            .filter(|held| {
                held.proposal.id == decision.id && held.status == ApprovalStatus::Pending
            })
            .ok_or_else(no_such_approval)?;
        let mut change = held.change.take().ok_or_else(under_way)?;
        if !decision.approve {
            held.settle(ApprovalStatus::Rejected);
            return Ok(None);
        }
        if let PolicyChange::New { approved_as, .. } = &mut change {
            if is_busy || next_version != held.proposal.version {
                held.settle(ApprovalStatus::Failed);
                return Err(overtaken());
            }
            *approved_as = Some(next_version);
        }
        Ok(Some((
            change,
            ApprovalInProgress {
                inbox: self.clone(),
                status: ApprovalStatus::Failed,
            },
        )))
    }
}

/// A commander's approvals outlive matches and hosts, so their ids cannot be counted by seat.
pub(crate) fn random_approval_id() -> String {
    format!("ap_{}", random_number())
}

fn under_way() -> Error {
    ErrorCode::ApprovalPending.because("a deploy or a decision is under way")
}

pub(crate) fn no_such_approval() -> Error {
    ErrorCode::ApprovalNotFound.because("no such approval is pending")
}

pub(crate) fn overtaken() -> Error {
    ErrorCode::ApprovalFailed.because("another policy was deployed since the proposal")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::chat::OwnerText;
    use crate::control::policy::{MemoryVersions, PolicySource};
    use crate::limits::Runtime;
    use crate::testing::arena;

    fn source() -> PolicySource {
        PolicySource::new(&arena(), Runtime::Js, b"const think = () => [];", &[]).unwrap()
    }

    fn with_proposal(versions: &MemoryVersions) -> AgentInbox {
        let inbox = AgentInbox::default();
        inbox
            .propose(
                "ap_1".into(),
                PolicyChange::deploy(source()),
                versions,
                false,
            )
            .unwrap();
        inbox
    }

    fn decision(approve: bool) -> ApprovalDecision {
        ApprovalDecision {
            id: "ap_1".into(),
            approve,
        }
    }

    fn status(inbox: &AgentInbox) -> ApprovalStatus {
        inbox.approval().unwrap().status
    }

    #[test]
    fn an_approval_is_pending_until_its_change_has_ended_and_wakes_the_agent_once() {
        let versions = MemoryVersions::default();
        let inbox = with_proposal(&versions);
        let (_, in_progress) = inbox
            .decide(&decision(true), &versions, false)
            .unwrap()
            .unwrap();
        assert_eq!(
            (status(&inbox), inbox.take_wake()),
            (ApprovalStatus::Pending, None)
        );
        let second = inbox.propose("ap_2".into(), PolicyChange::Publish(1), &versions, false);
        assert_eq!(second.unwrap_err().code, ErrorCode::ApprovalPending);
        in_progress.succeed();
        assert_eq!(status(&inbox), ApprovalStatus::Approved);
        assert_eq!(
            [inbox.take_wake(), inbox.take_wake()],
            [Some(Wake::Approval), None]
        );
    }

    #[test]
    fn a_change_that_is_dropped_or_overtaken_fails_its_approval() {
        let versions = MemoryVersions::default();
        let dropped = with_proposal(&versions);
        drop(dropped.decide(&decision(true), &versions, false));
        let overtaken = with_proposal(&versions);
        versions
            .keep(source().build(&arena()).unwrap(), None)
            .wait()
            .unwrap();
        let decided = overtaken.decide(&decision(true), &versions, false);
        assert_eq!(decided.err().unwrap().code, ErrorCode::ApprovalFailed);
        assert_eq!(
            [status(&dropped), status(&overtaken)],
            [ApprovalStatus::Failed; 2]
        );
    }

    #[test]
    fn a_proposal_is_decided_only_once() {
        let versions = MemoryVersions::default();
        let inbox = with_proposal(&versions);
        assert!(
            inbox
                .decide(&decision(false), &versions, false)
                .unwrap()
                .is_none()
        );
        let again = inbox.decide(&decision(true), &versions, false);
        assert_eq!(
            (again.err().unwrap().code, status(&inbox)),
            (ErrorCode::ApprovalNotFound, ApprovalStatus::Rejected)
        );
    }

    #[test]
    fn only_the_newest_messages_are_kept_and_each_is_read_once() {
        let (inbox, content) = (
            AgentInbox::default(),
            OwnerText::new(&arena(), "go", None).unwrap(),
        );
        for tick in 0..25 {
            inbox.deliver(OwnerMessage {
                tick,
                content: content.clone(),
            });
        }
        let ticks: Vec<u64> = inbox
            .take_messages()
            .iter()
            .map(|message| message.tick)
            .collect();
        assert_eq!(ticks, (5..25).collect::<Vec<_>>());
        assert_eq!(inbox.take_wake(), None);
    }
}
