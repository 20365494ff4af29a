//! One host with its library and lobby, whose clocks stand still until a test moves them.

use std::time::Duration;

use playerthree::host::*;
use playerthree::library::{Library, Lobby, Storage};
use serde_json::{Value as Json, json};

use crate::game::{RED, Recorder, host_with, tape, untape};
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
    host: Host,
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

impl Server {
    /// Its store may still be opening.
    pub fn opening(store: FaultyStore) -> Self {
        let with_pool = |manifest: &mut Json| {
            manifest["control"]["pool"] = json!({"maxPublishedPerPrincipal": 2})
        };
        let host = host_with(with_pool, HostConfig::default()).unwrap();
        let now = 1_000_000.0;
        host.set_time(now).unwrap();
        let storage = Storage {
            store: Some(Box::new(store.clone())),
            lease: LEASE,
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

    pub fn try_run(&mut self, name: &str, args: Json) -> Result<Json, ErrorCode> {
        let poll = || self.lobby.poll(Recorder::create);
        let result = self
            .library
            .run(name, Some(tape(args).root()), TIMEOUT, poll);
        result
            .map(|result| untape(&result))
            .map_err(|error| error.code)
    }

    #[track_caller]
    pub fn run(&mut self, name: &str, args: Json) -> Json {
        self.try_run(name, args).unwrap()
    }

    #[track_caller]
    pub fn flush(&mut self) {
        self.run("flush", json!({}));
    }

    /// Makes an agent for the role `captain`, and gives its id.
    pub fn create_commander(&mut self) -> String {
        self.run("commanders.ensure", json!({"owner": OWNER}));
        let identity = json!({"name": "Ada", "kind": "agent", "roles": ["captain"], "isolation": {"independentSessions": false}});
        let created = self.run(
            "commanders.create",
            json!({"owner": OWNER, "identity": identity}),
        );
        created["id"].as_str().unwrap().into()
    }

    pub fn status(&mut self, id: &str) -> Json {
        let roster = self.run("commanders.roster", json!({"owner": OWNER}));
        let mut commanders = roster.as_array().unwrap().iter();
        commanders
            .find(|commander| commander["id"] == id)
            .unwrap()
            .clone()
    }

    pub fn token(&mut self, id: &str) -> Json {
        self.run("commanders.token", json!({"owner": OWNER, "id": id}))
    }

    /// Makes a call as the commander's agent.
    pub fn call(&mut self, id: &str, method: &str, args: Json) -> Result<Json, ErrorCode> {
        let token = self.token(id);
        self.try_run(
            "call",
            json!({"token": token, "method": method, "args": args}),
        )
    }

    /// Deploys as the commander's owner.
    pub fn deploy(&mut self, id: &str, code: &str) -> Result<Json, ErrorCode> {
        let artifact = json!({"runtime": "js", "code": code});
        self.try_run(
            "commanders.deploy",
            json!({"owner": OWNER, "id": id, "role": "captain", "artifact": artifact}),
        )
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
