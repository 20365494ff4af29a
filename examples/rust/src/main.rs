//! A race to the tenth square, between a JS policy and a built-in bot. docs/rust.md walks through it.

use std::sync::Arc;
use std::time::Duration;

use playerthree::data::{Tape, Value, Writer};
use playerthree::host::{
    Applied, Bounded, CallResult, Controller, Error, Event, Game, GameResult, Host, HostConfig,
    IntentContext, Match, MatchConfig, Outcome, PolicySource, PracticeEnd, PracticeRequest,
    PracticeSeed, Principal, Reply, Seat, SeatCall, Setup,
};
use playerthree::limits::Runtime;
use playerthree::manifest::Manifest;
use playerthree::wire;

const GOAL: i32 = 10;
const POLICY: &str = "const think = () => [{ kind: 'run', squares: 2 }];";
const MANIFEST: &str = r#"{
  "id": "race", "version": "1", "title": "Race", "doc": "Reach square 10 first.", "tickRate": 10,
  "teams": { "t": "enum", "values": ["red", "blue"] },
  "roles": { "t": "enum", "values": ["runner"] },
  "errors": { "t": "enum", "values": ["tired"] },
  "opponents": { "t": "enum", "values": ["walker"] },
  "roleDocs": { "runner": "Runs." },
  "topics": {},
  "skills": [],
  "intents": {
    "run": { "roles": ["runner"], "doc": "Goes on.", "params": { "squares": { "t": "int", "min": 1, "max": 2 } } }
  },
  "observation": { "t": "obj", "fields": { "square": { "t": "int", "min": 0, "max": 11 } } },
  "view": { "t": "obj", "fields": { "square": { "t": "int", "min": 0, "max": 11 } } },
  "report": { "t": "int", "min": 0, "max": 11 },
  "directive": { "t": "obj", "fields": {} },
  "event": {
    "t": "obj",
    "fields": { "tick": { "t": "int", "min": 0, "max": 100 }, "kind": { "t": "enum", "values": ["fell"] } }
  },
  "control": {
    "intents": { "perSecond": 10, "burst": 10 },
    "policy": {
      "runtimes": ["js"], "hz": 10, "msPerCall": 100, "memoryBytes": 1048576, "maxArtifactBytes": 2000,
      "maxIntentsPerCall": 1, "maxLogLines": 3, "maxLogLineBytes": 64
    },
    "practice": { "maxTicks": 100, "concurrent": 1 }
  }
}"#;

#[derive(Default)]
struct Race {
    tick: u64,
    squares: [i32; 2],
}

impl Game for Race {
    fn tick(&mut self) -> GameResult<u64> {
        Ok(self.tick)
    }

    fn step(&mut self) -> GameResult {
        self.tick += 1;
        Ok(())
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        Ok(
            match (self.squares[team] >= GOAL, self.squares[1 - team] >= GOAL) {
                (true, true) => Outcome::Draw,
                (true, false) => Outcome::Win,
                (false, true) => Outcome::Loss,
                (false, false) => Outcome::Running,
            },
        )
    }

    fn observe(&mut self, seat: Seat, _: u64, _: &[usize], out: &mut Writer) -> GameResult {
        self.view(seat.team, true, out)
    }

    fn events(&mut self, _: Seat, _: u64, out: &mut Writer) -> GameResult {
        out.json("[]");
        Ok(())
    }

    fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        _: IntentContext<'_>,
    ) -> GameResult<Applied> {
        self.squares[seat.team] +=
            intent.get("squares").and_then(Value::as_f64).unwrap_or(0.0) as i32;
        Ok(Applied::Accepted)
    }

    fn view(&mut self, team: usize, _: bool, out: &mut Writer) -> GameResult {
        out.begin_object();
        out.key("square");
        out.int(self.squares[team]);
        out.end();
        Ok(())
    }

    fn report(&mut self, team: usize, out: &mut Writer) -> GameResult {
        out.int(self.squares[team]);
        Ok(())
    }

    fn create_bot(&mut self, _: Seat, _: usize, _: Option<Value<'_>>) -> GameResult {
        Ok(())
    }

    fn think_bot(&mut self, _: Seat, _: Value<'_>, intents: &mut Writer) -> GameResult {
        intents.json(r#"[{"kind": "run", "squares": 1}]"#);
        Ok(())
    }

    fn spawn(&mut self, _: Setup<'_>) -> GameResult<Self> {
        Ok(Race::default())
    }
}

fn print_event(event: Event) {
    match event {
        Event::Ended(standings) => println!("{} teams have finished", standings.len()),
        Event::Trace(trace) => eprintln!("{trace:?}"),
        _ => {}
    }
}

/// Makes a call as the seat's owner, and blocks until it is answered.
fn call(
    host: &Host,
    race: &mut Match<Race>,
    seat: Seat,
    request: SeatCall,
) -> Result<CallResult, Error> {
    let ticket = match race.call(Principal::owner(seat.team), seat, request)? {
        Reply::Now(result) => return Ok(result),
        Reply::Later(ticket) => ticket,
    };
    let mut answer = None;
    loop {
        race.poll();
        for event in race.take_events() {
            match event {
                Event::Reply(answered, result) if answered == ticket => answer = Some(result),
                other => print_event(other),
            }
        }
        if let Some(result) = answer {
            return result;
        }
        host.notifier().wait(Duration::from_millis(100));
    }
}

/// Tries the seat's policy against the bot, in a game of its own.
fn practise(host: &Host, race: &mut Match<Race>, seat: Seat) -> Result<(), Error> {
    race.run_practice_on_workers();
    let request = PracticeRequest {
        seed: Some(PracticeSeed::new(7)?),
        ..PracticeRequest::new(0, 100)
    };
    if let CallResult::Practice(run) = call(host, race, seat, SeatCall::Practice(request))? {
        match run.end {
            PracticeEnd::Played(played) => {
                println!("practice: {:?} in {} ticks", played.outcome, played.ticks)
            }
            failed => println!("practice: {failed:?}"),
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [red, blue] = [0, 1].map(|team| Seat { team, role: 0 });
    let host = Host::new(Arc::new(Manifest::parse(MANIFEST)?), HostConfig::default())?;
    let controllers = vec![(red, Controller::Policy), (blue, Controller::Bot)];
    let config = MatchConfig {
        controllers,
        ..MatchConfig::default()
    };
    let mut race = host.create_match(&config, |_| Ok(Race::default()))?;
    race.deploy(
        red,
        PolicySource::new(race.manifest(), Runtime::Js, POLICY.as_bytes(), &[])?,
    )?;
    practise(&host, &mut race, red)?;

    while race.is_running() {
        race.step()?;
        race.take_events().into_iter().for_each(print_event);
    }
    for (team, name) in ["red", "blue"].into_iter().enumerate() {
        println!(
            "{name}: {:?} on square {}",
            race.outcome(team)?,
            race.game().squares[team]
        );
    }
    if let Some(stats) = race.status(red)?.policy.and_then(|policy| policy.stats) {
        println!(
            "red's policy: {} calls, {} errors",
            stats.calls, stats.errors
        );
    }

    let arguments = Tape::parse(r#"{"team": "red"}"#)?;
    if let Reply::Now(view) = wire::match_command(&mut race, "view", Some(arguments.root()))? {
        println!("red's view: {}", view.root().to_json());
    }
    race.dispose().into_iter().for_each(print_event);
    Ok(())
}
