//! Values that the unit tests of the library's parts share.

use std::sync::Arc;

use super::context::Context;
use super::records::{Commander, Format, Identity, Isolation, Json, Owner, PastMatch};
use super::state::SharedState;
use super::storage::Storage;
use super::transactions::{StoreQueue, Stores, Transactions};
use crate::host::{Host, HostConfig};
use crate::manifest::Manifest;
use crate::object;

pub(super) const OWNER: &str = "owner-one";

pub(super) fn context() -> Arc<Context> {
    let json = serde_json::from_str(include_str!("../../../tests/cases/manifest.json")).unwrap();
    let host = Host::new(
        Arc::new(Manifest::from_json(json).unwrap()),
        HostConfig::default(),
    )
    .unwrap();
    host.set_time(1_000_000.0).unwrap();
    Arc::new(Context::new(&host, &Storage::default()).unwrap())
}

/// An agent for the role `captain`, whose stored settings are empty.
pub(super) fn commander(id: &str) -> Commander {
    let identity = Identity {
        name: id.into(),
        kind: "agent".into(),
        roles: vec!["captain".into()],
        isolation: Isolation {
            independent_sessions: false,
        },
        metadata: None,
    };
    Commander::new(id.into(), identity, Json::of(&object! {}))
}

pub(super) fn owner(commanders: &[Commander]) -> Owner {
    Owner {
        format: Format,
        owner: OWNER.into(),
        created_at: 0,
        commanders: commanders.into(),
    }
}

pub(super) fn past_match(disposed_at: u64) -> PastMatch {
    PastMatch {
        format: Format,
        disposed_at,
        sequence: 1,
        replay_bytes: 0,
        summary: Json::of(&object! {}),
    }
}

/// A store in memory that the test's own thread works on. The queue refuses every job.
pub(super) struct OpenStore {
    pub state: Arc<SharedState>,
    pub queue: StoreQueue,
    pub tx: Transactions,
}

impl OpenStore {
    /// With one owner, who has the commander `ada`.
    pub fn with_ada() -> Self {
        let state = Arc::new(SharedState::new(context(), Box::new(drop)));
        let mut tx = Transactions::new(Arc::clone(&state), Stores::new(Storage::default()));
        tx.open().unwrap();
        state.lock().cache.set_opened(Ok(()));
        tx.update(OWNER, |_, record, _| {
            Ok(record.replace(owner(&[commander("ada")])))
        })
        .unwrap();
        Self {
            state,
            queue: StoreQueue::new().0,
            tx,
        }
    }
}
