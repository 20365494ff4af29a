//! In the lobby, a supervised agent's change waits for its owner.

use playerthree::host::ErrorCode;
use playerthree::library::Kind;
use serde_json::{Value as Json, json};

use crate::server::{OWNER, POLICY, Server};
use crate::store::{CommitFault, Database};

struct Supervised {
    server: Server,
    id: String,
}

impl Supervised {
    fn new() -> Self {
        let mut server = Server::on(&Database::default());
        let id = server.create_commander();
        let patch = json!({"mandate": {"autonomy": "supervised"}});
        server.run(
            "commanders.update",
            json!({"owner": OWNER, "id": id, "patch": patch}),
        );
        Self { server, id }
    }

    /// Has the agent ask for a deploy, and gives the id of the approval.
    fn propose(&mut self) -> Json {
        let artifact = json!({"runtime": "js", "code": POLICY});
        let proposed = self
            .server
            .call(&self.id, "policyDeploy", artifact)
            .unwrap();
        assert_eq!(proposed["ok"], false);
        proposed["approval"]["id"].clone()
    }

    fn resolve(&mut self, approval: &Json, approve: bool) -> Result<Json, ErrorCode> {
        let args =
            json!({"owner": OWNER, "id": self.id, "approvalId": approval, "approve": approve});
        self.server.try_run("commanders.resolveApproval", args)
    }

    fn approval_status(&mut self) -> Json {
        self.server.status(&self.id)["approvals"][0]["approval"]["status"].clone()
    }

    fn saved_versions(&mut self) -> usize {
        self.server.status(&self.id)["policy"]["versions"]
            .as_array()
            .unwrap()
            .len()
    }
}

#[test]
fn a_deploy_is_saved_only_once_it_is_approved() {
    let mut agent = Supervised::new();
    let approval = agent.propose();
    assert_eq!(agent.approval_status(), "pending");
    assert_eq!(agent.saved_versions(), 0);

    assert_eq!(agent.resolve(&approval, true).unwrap()["version"], 1);
    assert_eq!(agent.approval_status(), "approved");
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
    assert_eq!(agent.resolve(&approval, false), Ok(Json::Null));
    assert_eq!(agent.approval_status(), "rejected");
    assert_eq!(agent.saved_versions(), 0);
    // The clock stands still, so only the decision can end this wait.
    let waited = agent.server.call(&agent.id, "wait", json!({"seconds": 5}));
    assert_eq!(waited.unwrap()["wake"], "approval");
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
    assert_eq!(agent.resolve(&second, true).unwrap()["version"], 1);
}

#[test]
fn the_owners_own_deploy_overtakes_a_proposal() {
    let mut agent = Supervised::new();
    let approval = agent.propose();
    assert_eq!(
        agent.server.deploy(&agent.id, POLICY).unwrap()["version"],
        1
    );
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
    agent
        .server
        .run("commanders.rotate", json!({"owner": OWNER, "id": agent.id}));
    assert_eq!(agent.approval_status(), "failed");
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
        .plan_commits(Kind::Artifact, &[CommitFault::Failed]);
    assert!(agent.resolve(&approval, true).is_err());
    assert_eq!(agent.server.failures(), ["the disk is full"]);
    assert_eq!(agent.approval_status(), "failed");
    assert_eq!(agent.saved_versions(), 0);
}
