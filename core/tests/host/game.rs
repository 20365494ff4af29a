//! The game that the host's tests play, and shorthands for them.

use std::collections::HashMap;
use std::sync::Arc;

use playerthree::data::{Tape, Value, Writer};
use playerthree::host::*;
use playerthree::limits::Runtime;
use playerthree::manifest::Manifest;
use serde_json::{Value as Json, json};

pub const RED: Seat = Seat { team: 0, role: 0 };
pub const RED_SCOUT: Seat = Seat { team: 0, role: 1 };
pub const BLUE: Seat = Seat { team: 1, role: 0 };

/// Two roles, three teams, a round every second tick, and two intents a call.
pub fn manifest_json() -> Json {
    serde_json::from_str(include_str!("../../../tests/cases/manifest.json")).unwrap()
}

pub fn host_with(edit: impl FnOnce(&mut Json), config: HostConfig) -> Result<Host, Error> {
    let mut json = manifest_json();
    edit(&mut json);
    Host::new(Arc::new(Manifest::from_json(json).unwrap()), config)
}

pub fn host() -> Host {
    host_with(|_| (), HostConfig::default()).unwrap()
}

/// Red against blue, with seed 7. Seats that are not listed are idle.
pub fn duel(controllers: &[(Seat, Controller)]) -> Match<Recorder> {
    duel_on(&host(), controllers)
}

pub fn duel_on(host: &Host, controllers: &[(Seat, Controller)]) -> Match<Recorder> {
    let idle = (0..4).map(|place| {
        (
            Seat {
                team: place / 2,
                role: place % 2,
            },
            Controller::None,
        )
    });
    let controllers = idle.chain(controllers.iter().copied()).collect();
    let config = MatchConfig {
        seed: Some(7),
        teams: Some(vec![0, 1]),
        controllers,
        ..MatchConfig::default()
    };
    let mut created = host.create_match(&config, Recorder::create).unwrap();
    calls(&mut created);
    created
}

pub fn source(played: &Match<Recorder>, code: &str) -> PolicySource {
    PolicySource::new(played.manifest(), Runtime::Js, code.as_bytes(), &[]).unwrap()
}

pub fn deploy(played: &mut Match<Recorder>, seat: Seat, code: &str) -> Result<Deployed, Error> {
    played.deploy(seat, source(played, code))
}

/// A duel in which red's captain runs `code`.
pub fn with_policy(code: &str) -> Match<Recorder> {
    let mut played = duel(&[(RED, Controller::Policy)]);
    deploy(&mut played, RED, code).unwrap();
    calls(&mut played);
    played
}

pub fn rounds(played: &mut Match<Recorder>, count: usize) {
    (0..2 * count).for_each(|_| played.step().unwrap());
}

/// What the game was asked since the last time.
pub fn calls(played: &mut Match<Recorder>) -> Vec<String> {
    std::mem::take(&mut played.game().calls)
}

/// As `calls`, for one callback and without its name.
pub fn calls_of(played: &mut Match<Recorder>, callback: &str) -> Vec<String> {
    calls(played)
        .iter()
        .filter_map(|call| Some(call.strip_prefix(callback)?.trim().to_owned()))
        .collect()
}

/// Asks something that is answered at once, as the seat's owner.
pub fn ask(
    played: &mut Match<Recorder>,
    seat: Seat,
    method: Method,
    args: Json,
) -> Result<Json, Error> {
    match playerthree::wire::seat_call(
        played,
        Principal::owner(seat.team),
        seat,
        method,
        Some(tape(args).root()),
    )? {
        Reply::Now(result) => Ok(untape(&result)),
        Reply::Later(ticket) => Ok(json!({"ticket": ticket.0})),
    }
}

pub fn act(played: &mut Match<Recorder>, seat: Seat, intents: Json) -> Result<Json, Error> {
    ask(played, seat, Method::Act, json!({"intents": intents}))
}

pub fn status(played: &mut Match<Recorder>, seat: Seat) -> Json {
    ask(played, seat, Method::PolicyStatus, json!({})).unwrap()
}

/// Polls until no deploy or practice is under way, and gives the replies.
pub fn replies(played: &mut Match<Recorder>) -> Vec<Result<Json, ErrorCode>> {
    while played.has_background_work() {
        std::thread::yield_now();
        played.poll();
    }
    let reply = |event| {
        if let Event::Reply(_, result) = event {
            Some(result)
        } else {
            None
        }
    };
    let results = played.take_events().into_iter().filter_map(reply);
    results
        .map(|result| {
            result
                .map(|result| untape(&playerthree::wire::encode(&result)))
                .map_err(|error| error.code)
        })
        .collect()
}

pub fn untape(tape: &Tape) -> Json {
    serde_json::from_str(&tape.root().to_json()).unwrap()
}

pub fn traces(played: &mut Match<Recorder>) -> Vec<String> {
    let manifest = Arc::clone(played.manifest());
    let text = |event| match event {
        Event::Trace(trace) if !matches!(trace, Trace::Rejected { .. }) => {
            Some(trace.message(&manifest))
        }
        _ => None,
    };
    played.take_events().into_iter().filter_map(text).collect()
}

pub fn tape(value: Json) -> Tape {
    Tape::of(&value)
}

#[derive(Clone, Default)]
pub struct Recorder {
    pub calls: Vec<String>,
    pub tick: u64,
    pub outcomes: HashMap<usize, Outcome>,
    pub ranks: HashMap<usize, u32>,
    /// By callback: the JSON that it writes instead of its own.
    pub written: HashMap<&'static str, String>,
    pub failing: Option<&'static str>,
}

fn name(seat: Seat) -> String {
    format!(
        "{}.{}",
        ["red", "blue", "green"][seat.team],
        ["captain", "scout"][seat.role]
    )
}

impl Recorder {
    pub fn create(setup: Setup<'_>) -> GameResult<Self> {
        Ok(Self {
            calls: vec![format!(
                "create {} {:?} {:?}",
                setup.seed, setup.teams, setup.options
            )],
            ..Self::default()
        })
    }

    fn record(&mut self, callback: &str, arguments: String) -> GameResult {
        self.calls
            .push(format!("{callback} {arguments}").trim().into());
        if self.failing == Some(callback) {
            Err(GameError(format!("{callback} broke")))
        } else {
            Ok(())
        }
    }

    fn write(
        &mut self,
        callback: &str,
        arguments: String,
        own: Json,
        out: &mut Writer,
    ) -> GameResult {
        out.json(
            self.written
                .get(callback)
                .cloned()
                .unwrap_or(own.to_string()),
        );
        self.record(callback, arguments)
    }
}

impl Game for Recorder {
    fn tick(&mut self) -> GameResult<u64> {
        Ok(self.tick)
    }

    fn step(&mut self) -> GameResult {
        self.record("step", String::new())?;
        self.tick += 1;
        Ok(())
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        Ok(self
            .outcomes
            .get(&team)
            .copied()
            .unwrap_or(Outcome::Running))
    }

    fn rank(&mut self, team: usize) -> GameResult<Option<u32>> {
        Ok(self.ranks.get(&team).copied())
    }

    fn observe(
        &mut self,
        seat: Seat,
        since_tick: u64,
        detail: &[usize],
        out: &mut Writer,
    ) -> GameResult {
        let own = json!({"tick": self.tick, "team": seat.team});
        // The replay's digests follow a step and ask for no events. Its own tests cover them.
        if since_tick == self.tick && self.calls.last().is_some_and(|call| call == "step") {
            out.json(own.to_string());
            return Ok(());
        }
        self.write(
            "observe",
            format!("{} since {since_tick} {detail:?}", name(seat)),
            own,
            out,
        )
    }

    fn match_data(&mut self, seat: Seat, out: &mut Writer) -> GameResult {
        self.write("match_data", name(seat), json!({"map": name(seat)}), out)
    }

    fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        context: IntentContext<'_>,
    ) -> GameResult<Applied> {
        self.record(
            "apply",
            format!("{} {} {intent:?}", name(seat), context.source.as_str()),
        )?;
        Ok(match intent.get("x").and_then(Value::as_f64) {
            Some(8.0) => Applied::Refused("blocked".into()),
            Some(9.0) => Applied::Refused("secret".into()),
            _ => Applied::Accepted,
        })
    }

    fn events(&mut self, seat: Seat, _: u64, out: &mut Writer) -> GameResult {
        self.write("events", name(seat), json!([]), out)
    }

    fn view(&mut self, team: usize, _: bool, out: &mut Writer) -> GameResult {
        self.write(
            "view",
            team.to_string(),
            json!({"tick": self.tick, "team": team}),
            out,
        )
    }

    fn report(&mut self, team: usize, out: &mut Writer) -> GameResult {
        self.write("report", team.to_string(), json!(team), out)
    }

    fn set_seat_info(&mut self, seat: Seat, info: SeatInfo<'_>) -> GameResult {
        self.record(
            "seat",
            format!("{} {:?} {:?}", name(seat), info.controller, info.mandate),
        )
    }

    fn create_bot(&mut self, seat: Seat, level: usize, _: Option<Value<'_>>) -> GameResult {
        self.record("create_bot", format!("{} {level}", name(seat)))
    }

    fn init_bot(&mut self, seat: Seat, match_data: Value<'_>) -> GameResult {
        self.record("init_bot", format!("{} {match_data:?}", name(seat)))
    }

    fn think_bot(&mut self, seat: Seat, _: Value<'_>, intents: &mut Writer) -> GameResult {
        self.write("think_bot", name(seat), json!([{"kind": "hold"}]), intents)
    }
}
