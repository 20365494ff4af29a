//! In the lobby, a supervised agent's change waits for its owner.

use playerthree::host::*;
use playerthree::library::{MandatePatch, RecordKind, SettingsPatch};

use crate::server::{OWNER, POLICY, Server, stored, version_of};
use crate::store::{CommitFault, Database};

struct Supervised {
    server: Server,
    id: String,
}

impl Supervised {
    fn new() -> Self {
        let server = Server::on(&Database::default());
        let id = server.create_commander();
        let mandate = MandatePatch {
            autonomy: Some(Autonomy::Supervised),
            ..MandatePatch::default()
        };
        let patch = SettingsPatch {
            mandate: Some(mandate),
            ..SettingsPatch::default()
        };
        stored(server.commanders().update(OWNER, &id, patch)).unwrap();
        Self { server, id }
    }

    /// Has the agent ask for a deploy, and gives the id of the approval.
    fn propose(&mut self) -> String {
        let deploy = SeatCall::PolicyDeploy(self.server.source(POLICY));
        let result = self.server.call(&self.id, deploy);
        if let Ok(CallResult::Change(change)) = &result
            && let ChangeResult::AwaitingApproval(awaiting) = &**change
        {
            return awaiting.approval.id.clone();
        }
        panic!("nothing was proposed: {result:?}");
    }

    /// Gives the version that was deployed, if one was.
    fn resolve(&mut self, approval: &str, approve: bool) -> Result<Option<u32>, ErrorCode> {
        let decision = ApprovalDecision {
            id: approval.into(),
            approve,
        };
        let pending = self
            .server
            .commanders()
            .resolve_approval(OWNER, &self.id, &decision);
        Ok(self.server.finish(pending)?.map(version_of))
    }

    fn approval_status(&self) -> ApprovalStatus {
        self.server.status(&self.id).approvals[0].approval.status
    }

    fn saved_versions(&self) -> usize {
        self.server.status(&self.id).policy.versions.len()
    }
}

#[test]
fn a_deploy_is_saved_only_once_it_is_approved() {
    let mut agent = Supervised::new();
    let approval = agent.propose();
    assert_eq!(agent.approval_status(), ApprovalStatus::Pending);
    assert_eq!(agent.saved_versions(), 0);

    assert_eq!(agent.resolve(&approval, true), Ok(Some(1)));
    assert_eq!(agent.approval_status(), ApprovalStatus::Approved);
    assert_eq!(
        agent.resolve(&approval, true),
        Err(ErrorCode::ApprovalNotFound)
    );
    assert_eq!(agent.saved_versions(), 1);
}

#[test]
fn a_rejection_saves_nothing_and_wakes_the_agent() {
    let mut agent = Supervised::new();
    let approval = agent.propose();
    assert_eq!(agent.resolve(&approval, false), Ok(None));
    assert_eq!(agent.approval_status(), ApprovalStatus::Rejected);
    assert_eq!(agent.saved_versions(), 0);
    // The clock stands still, so only the decision can end this wait.
    let wait = WaitRequest {
        seconds: WaitSeconds::new(5.0).unwrap(),
        until: EventKinds::default(),
    };
    let waited = agent.server.call(&agent.id, SeatCall::Wait(wait));
    assert!(matches!(waited, Ok(CallResult::Lobby(state)) if state.wake == Some(Wake::Approval)));
}

#[test]
fn a_new_proposal_replaces_the_last() {
    let mut agent = Supervised::new();
    let first = agent.propose();
    let second = agent.propose();
    assert_eq!(
        agent.resolve(&first, true),
        Err(ErrorCode::ApprovalNotFound)
    );
    assert_eq!(agent.resolve(&second, true), Ok(Some(1)));
}

#[test]
fn the_owners_own_deploy_overtakes_a_proposal() {
    let mut agent = Supervised::new();
    let approval = agent.propose();
    assert_eq!(agent.server.deploy(&agent.id, POLICY), Ok(1));
    assert_eq!(
        agent.resolve(&approval, true),
        Err(ErrorCode::ApprovalFailed)
    );
    assert_eq!(agent.saved_versions(), 1);
}

#[test]
fn rotating_the_token_withdraws_the_proposal() {
    let mut agent = Supervised::new();
    let approval = agent.propose();
    stored(agent.server.commanders().rotate(OWNER, &agent.id)).unwrap();
    assert_eq!(agent.approval_status(), ApprovalStatus::Failed);
    assert_eq!(
        agent.resolve(&approval, true),
        Err(ErrorCode::ApprovalNotFound)
    );
}

#[test]
fn an_approved_deploy_that_the_store_refuses_has_failed() {
    let mut agent = Supervised::new();
    let approval = agent.propose();
    agent
        .server
        .store
        .plan_commits(RecordKind::Artifact, &[CommitFault::Failed]);
    assert!(agent.resolve(&approval, true).is_err());
    assert_eq!(agent.server.failures(), ["the disk is full"]);
    assert_eq!(agent.approval_status(), ApprovalStatus::Failed);
    assert_eq!(agent.saved_versions(), 0);
}
