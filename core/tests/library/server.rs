//! One host with its library and lobby, whose clocks stand still until a test moves them.

use std::time::Duration;

use playerthree::host::*;
use playerthree::library::*;
use playerthree::limits::Runtime;
use serde_json::{Value as Json, json};

use crate::game::{RED, Recorder, host_with};
use crate::store::{Database, FaultyStore};

pub const OWNER: &str = "owner-one";
pub const LEASE: Duration = Duration::from_secs(4);
/// How often a host asks its store for changes, and retries failed writes.
pub const POLL: Duration = Duration::from_millis(250);
pub const POLICY: &str = "function think() { return []; }";
/// Only a test that hangs waits this long.
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Server {
    pub store: FaultyStore,
    pub library: Library,
    lobby: Lobby<Recorder>,
    pub host: Host,
    now: Millis,
}

/// Lets time pass for `servers`, which poll the store in turn. The others stand still.
pub fn pass(time: Duration, servers: &mut [&mut Server]) {
    for _ in 0..time.as_millis().div_ceil(POLL.as_millis()) {
        for server in &mut *servers {
            server.set_wall_clock_ahead(POLL);
            server.library.advance_timers(POLL).unwrap();
        }
    }
}

/// Waits for a result that needs only the store.
pub fn stored<T: Send + 'static>(pending: Pending<T>) -> Result<T, ErrorCode> {
    pending.wait().map_err(|error| error.code)
}

pub fn identity(roles: &[&str]) -> CommanderIdentity {
    CommanderIdentity {
        name: Label::new("Ada").unwrap(),
        kind: CommanderKind::Agent,
        roles: roles.iter().map(|role| role.to_string()).collect(),
        isolation: Isolation::default(),
        metadata: None,
    }
}

#[track_caller]
pub fn version_of(change: ChangeResult) -> u32 {
    match change {
        ChangeResult::Deployed(deployed) => deployed.version,
        other => panic!("nothing was deployed: {other:?}"),
    }
}

impl Server {
    /// Its store may still be opening.
    pub fn opening(store: FaultyStore) -> Self {
        let with_modes = |manifest: &mut Json| {
            manifest["control"]["pool"] = json!({"maxPublishedPerPrincipal": 2});
            manifest["control"]["practice"] = json!({"maxTicks": 100, "concurrent": 1});
            manifest["control"]["chat"] = json!({"maxTellChars": 40, "maxSayChars": 40});
            // An observation with a long log needs several pages.
            let log = json!({"t": "list", "item": {"t": "str", "maxLength": 1000}, "max": 100});
            manifest["observation"]["fields"]["log"] = json!({"t": "opt", "item": log});
        };
        let host = host_with(with_modes, HostConfig::default()).unwrap();
        let now = 1_000_000.0;
        host.set_time(now).unwrap();
        let storage = Storage {
            store: Some(Box::new(store.clone())),
            lease: LeaseSeconds::new(LEASE.as_secs_f64()).unwrap(),
            ..Storage::default()
        };
        let library = Library::open(&host, storage).unwrap();
        Self {
            store,
            lobby: Lobby::new(&library),
            library,
            host,
            now,
        }
    }

    pub fn on(database: &Database) -> Self {
        let server = Self::opening(database.connect());
        server.library.advance_timers(Duration::ZERO).unwrap();
        server
    }

    pub fn set_wall_clock_ahead(&mut self, by: Duration) {
        self.now += by.as_millis() as f64;
        self.host.set_time(self.now).unwrap();
    }

    pub fn commanders(&self) -> CommandersHandle<'_> {
        self.library.commanders()
    }

    pub fn captain(&self, id: &str) -> CommanderRole<'_> {
        self.commanders().role(OWNER, id, RED.role).unwrap()
    }

    pub fn poll(&mut self) {
        self.lobby.poll(Recorder::create);
    }

    /// Polls the lobby until the result is there.
    pub fn finish<T: Send + 'static>(
        &mut self,
        pending: Result<Pending<T>, Error>,
    ) -> Result<T, ErrorCode> {
        let poll = || self.lobby.poll(Recorder::create);
        let result = pending.and_then(|pending| self.library.wait_for(pending, TIMEOUT, poll));
        result.map_err(|error| error.code)
    }

    #[track_caller]
    pub fn flush(&self) {
        stored(self.library.flush()).unwrap();
    }

    /// Makes an agent for the role `captain`, and gives its id.
    pub fn create_commander(&self) -> String {
        stored(self.commanders().ensure(OWNER)).unwrap();
        stored(self.commanders().create(OWNER, identity(&["captain"])))
            .unwrap()
            .id
    }

    pub fn status(&self, id: &str) -> CommanderStatus {
        self.commanders().status(OWNER, id).unwrap()
    }

    pub fn token(&self, id: &str) -> String {
        self.commanders().token(OWNER, id).unwrap()
    }

    /// Makes a call as the commander's agent.
    pub fn call(&mut self, id: &str, call: SeatCall) -> Result<CallResult, ErrorCode> {
        self.finish(self.library.call(&self.token(id), None, call))
    }

    /// What the commander's agent observes while it has no seat.
    pub fn observe_lobby(&mut self, id: &str) -> Result<LobbyState, ErrorCode> {
        match self.call(id, SeatCall::Observe(ObserveRequest::default()))? {
            CallResult::Lobby(state) => Ok(*state),
            other => panic!("the commander is not in the lobby: {other:?}"),
        }
    }

    pub fn source(&self, code: &str) -> PolicySource {
        PolicySource::new(self.host.manifest(), Runtime::Js, code.as_bytes(), &[]).unwrap()
    }

    /// Deploys as the commander's owner, and gives the new version.
    pub fn deploy(&mut self, id: &str, code: &str) -> Result<u32, ErrorCode> {
        self.finish(self.captain(id).deploy(self.source(code)))
            .map(version_of)
    }

    /// Publishes the commander's active version, and gives the entry's id.
    pub fn publish(&mut self, id: &str) -> String {
        match self.finish(self.captain(id).publish()) {
            Ok(ChangeResult::Published(published)) => published.policy_id,
            other => panic!("nothing was published: {other:?}"),
        }
    }

    /// A duel with the commander as red's captain.
    pub fn seat(&self, id: &str) -> Result<Match<Recorder>, ErrorCode> {
        self.duel(Assignment {
            seat: RED,
            owner: OWNER.into(),
            kind: Controller::Agent,
            owner_control: false,
            commander: Some(id.into()),
            policy: None,
        })
    }

    pub fn duel(&self, assignment: Assignment) -> Result<Match<Recorder>, ErrorCode> {
        let config = MatchConfig {
            seed: Some(7),
            teams: Some(vec![0, 1]),
            assignments: vec![assignment],
            ..MatchConfig::default()
        };
        self.host
            .create_match(&config, Recorder::create)
            .map_err(|error| error.code)
    }

    /// The causes of the store failures that were traced since the last time.
    pub fn failures(&self) -> Vec<String> {
        let cause = |event| match event {
            Event::Trace(Trace::StoreFailed { cause }) => Some(cause),
            _ => None,
        };
        self.library
            .take_events()
            .into_iter()
            .filter_map(cause)
            .collect()
    }
}

/// Ends a duel with a loss for red, which counts whoever played the seat.
pub fn lose(played: &mut Match<Recorder>) {
    played
        .game()
        .outcomes
        .extend([(0, Outcome::Loss), (1, Outcome::Win)]);
    played.step().unwrap();
}
