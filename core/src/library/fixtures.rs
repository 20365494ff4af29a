//! Values that the unit tests of the library's parts share.

use std::sync::Arc;

use super::context::LibraryContext;
use super::records::{
    Commander, Format, Json, MatchRecord, Owner, PoolRecord, Publications, publisher_key,
};
use super::state::SharedState;
use super::storage::Storage;
use super::transactions::{StoreQueue, Stores, Transactions};
use super::types::{CommanderIdentity, CommanderKind, Isolation, Label};
use crate::host::{Host, HostConfig};
use crate::limits::Runtime;
use crate::manifest::Manifest;
use crate::object;

pub(super) const OWNER: &str = "owner-one";

pub(super) fn context() -> Arc<LibraryContext> {
    let json = serde_json::from_str(include_str!("../../../tests/cases/manifest.json")).unwrap();
    let host = Host::new(
        Arc::new(Manifest::from_json(json).unwrap()),
        HostConfig::default(),
    )
    .unwrap();
    host.set_time(1_000_000.0).unwrap();
    Arc::new(LibraryContext::new(&host, &Storage::default()).unwrap())
}

/// An agent for the role `captain`, whose stored settings are empty.
pub(super) fn commander(id: &str) -> Commander {
    let identity = CommanderIdentity {
        name: Label::new(id).unwrap(),
        kind: CommanderKind::Agent,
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

pub(super) fn past_match(disposed_at: u64) -> MatchRecord {
    MatchRecord {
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
        let mut tx = Transactions::new(
            Arc::clone(&state),
            Stores::new(Storage::default(), &state.context().manifest),
        );
        tx.open().unwrap();
        state.lock().set_opened(Ok(()));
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

/// As [`OpenStore::with_ada`], and the pool has the entry `pol_1` for the role `captain`.
pub(super) fn with_pool_entry(surface_hash: &str) -> OpenStore {
    let entry = PoolRecord {
        id: "pol_1".into(),
        role: "captain".into(),
        runtime: Runtime::Js,
        surface_hash: surface_hash.into(),
        artifact_hash: String::new(),
        record: Default::default(),
        created_at: 0,
        drafts: 0,
        disabled: false,
    };
    let published = Publications {
        format: Format,
        owner: OWNER.into(),
        entries: vec![entry],
        counted: Default::default(),
    };
    let mut store = OpenStore::with_ada();
    store
        .tx
        .update(&publisher_key(OWNER), |_, record, _| {
            Ok(record.replace(published.clone()))
        })
        .unwrap();
    store
}
