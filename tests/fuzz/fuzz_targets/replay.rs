//! Any replay is played or is `invalid`, and the game gets only what the manifest allows.
#![no_main]

#[path = "support/json.rs"]
mod json;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use playerthree::data::{Tape, Value, Writer};
use playerthree::host::*;
use playerthree::manifest::Manifest;

/// A replay may be of any length, and its reader chooses how far to go.
const MAX_TICKS: u64 = 100;

static ARENA: LazyLock<Arc<Manifest>> = LazyLock::new(|| {
    Arc::new(Manifest::parse_adding_signals(include_str!("../../cases/arena.json")).unwrap())
});

thread_local! {
    static HOST: Host = Host::new(Arc::clone(&ARENA), HostConfig::default()).unwrap();
}

struct Witness {
    teams: Vec<usize>,
    tick: u64,
    forfeited: Vec<usize>,
    applied: DefaultHasher,
}

impl Witness {
    fn create(setup: Setup<'_>) -> GameResult<Self> {
        Ok(Self {
            teams: setup.teams.into(),
            tick: 0,
            forfeited: Vec::new(),
            applied: DefaultHasher::new(),
        })
    }
}

impl Game for Witness {
    fn tick(&mut self) -> GameResult<u64> {
        Ok(self.tick)
    }

    fn step(&mut self) -> GameResult {
        self.tick += 1;
        Ok(())
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        Ok(if self.forfeited.contains(&team) {
            Outcome::Loss
        } else {
            Outcome::Running
        })
    }

    fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        _: IntentContext<'_>,
    ) -> GameResult<Applied> {
        assert!(self.teams.contains(&seat.team) && seat.role < ARENA.roles.len());
        ARENA.intent_schema.check(intent).unwrap();
        (self.tick, seat.team, seat.role, intent.to_json()).hash(&mut self.applied);
        Ok(Applied::Accepted)
    }

    fn forfeit(&mut self, team: usize) -> GameResult {
        assert!(self.teams.contains(&team));
        self.forfeited.push(team);
        Ok(())
    }

    fn spawn(&mut self, setup: Setup<'_>) -> GameResult<Self> {
        Self::create(setup)
    }

    fn observe(&mut self, seat: Seat, _: u64, _: &[usize], out: &mut Writer) -> GameResult {
        assert!(self.teams.contains(&seat.team) && seat.role < ARENA.roles.len());
        out.null();
        Ok(())
    }

    fn events(&mut self, _: Seat, _: u64, _: &mut Writer) -> GameResult {
        unreachable!()
    }

    fn view(&mut self, _: usize, _: bool, _: &mut Writer) -> GameResult {
        unreachable!()
    }

    fn report(&mut self, _: usize, _: &mut Writer) -> GameResult {
        unreachable!()
    }

    fn create_bot(&mut self, _: Seat, _: usize, _: Option<Value<'_>>) -> GameResult {
        unreachable!()
    }

    fn think_bot(&mut self, _: Seat, _: Value<'_>, _: &mut Writer) -> GameResult {
        unreachable!()
    }
}

fn play(replay: Value<'_>) -> Result<(), Error> {
    let mut playback = HOST.with(|host| host.play_back(replay, None, Witness::create))?;
    let end = (replay.get("ticks").and_then(Value::as_f64).unwrap() as u64).min(MAX_TICKS);
    let mut state_at = |tick| {
        playback.seek(Some(tick))?;
        Ok::<_, Error>((
            playerthree::wire::encode(&playback.state())
                .root()
                .to_json(),
            playback.game().applied.finish(),
        ))
    };
    let first = state_at(end)?;
    state_at(end / 2).unwrap();
    assert_eq!(state_at(end).unwrap(), first);
    Ok(())
}

libfuzzer_sys::fuzz_target!(
    init: play(Tape::parse(include_str!("../seeds/replay/arena.json")).unwrap().root()).unwrap(),
    |data: &[u8]| {
        if let Ok(replay) = Tape::parse(data)
            && let Err(error) = play(replay.root())
        {
            assert_eq!(error.code, ErrorCode::Invalid, "{}", error.message);
        }
    }
);
