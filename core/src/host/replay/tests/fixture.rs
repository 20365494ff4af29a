//! A card game, and a recorder that is driven as a match drives it.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::control::settings::SeatSettings;
use crate::data::{Emit, Tape, Value, Writer};
use crate::host::game::{Applied, Game, Guard, IntentContext, Setup};
use crate::host::outcomes::{MatchResult, Outcomes};
use crate::host::replay::playback::Playback;
use crate::host::replay::reader::ReplayReader;
use crate::host::replay::recorder::Recorder;
use crate::host::replay::recording::Recording;
use crate::host::replay::saved::SavedReplay;
use crate::host::setup::{Persistence, Sides};
use crate::manifest::Manifest;
use crate::model::{Controller, Error, GameResult, Outcome, Seat, Source};
use crate::object;

/// Each team holds three cards, and plays one with `move`. It wins once it has none left.
#[derive(Clone, Default)]
pub struct Cards {
    pub tick: u64,
    pub hands: [Vec<u8>; 3],
    /// From this tick the observations differ, and nothing else does.
    pub drifts_at: Option<u64>,
    /// A team that has played all its cards loses.
    pub is_misere: bool,
    pub never_ends: bool,
    /// The game reports only the outcome of the team that played last.
    pub forgets_outcomes: bool,
    pub last_team: usize,
    /// A step leaves the tick, and passes each hand to the next team.
    pub steps_pass_hands: bool,
}

impl Cards {
    pub fn dealt() -> Self {
        Self {
            hands: [vec![1, 2, 3], vec![4, 5, 6], vec![7, 8, 9]],
            ..Self::default()
        }
    }

    pub fn with(change: impl FnOnce(&mut Self)) -> Self {
        let mut game = Self::dealt();
        change(&mut game);
        game
    }
}

impl Game for Cards {
    fn tick(&mut self) -> GameResult<u64> {
        Ok(self.tick)
    }

    fn step(&mut self) -> GameResult {
        if self.steps_pass_hands {
            self.hands.rotate_right(1);
        } else {
            self.tick += 1;
        }
        Ok(())
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        let is_hidden = self.never_ends || (self.forgets_outcomes && team != self.last_team);
        Ok(match self.hands[team].is_empty() && !is_hidden {
            false => Outcome::Running,
            true if self.is_misere => Outcome::Loss,
            true => Outcome::Win,
        })
    }

    fn observe(&mut self, seat: Seat, _: u64, _: &[usize], out: &mut Writer) -> GameResult {
        let hand = Tape::of(&self.hands[seat.team]);
        let drifts = self.drifts_at.is_some_and(|tick| self.tick >= tick);
        object! { "hand" => hand, "drifts" => drifts }.emit(out);
        Ok(())
    }

    fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        _: IntentContext<'_>,
    ) -> GameResult<Applied> {
        let Some(card) = intent.get("x").and_then(Value::as_f64) else {
            return Ok(Applied::Accepted);
        };
        let hand = &mut self.hands[seat.team];
        if !hand.contains(&(card as u8)) {
            return Ok(Applied::Refused("blocked".into()));
        }
        hand.retain(|held| *held != card as u8);
        self.last_team = seat.team;
        Ok(Applied::Accepted)
    }

    fn duplicate(&mut self) -> GameResult<Self> {
        Ok(self.clone())
    }

    fn spawn(&mut self, _: Setup<'_>) -> GameResult<Self> {
        Ok(Self {
            tick: 0,
            hands: Self::dealt().hands,
            ..self.clone()
        })
    }

    fn events(&mut self, _: Seat, _: u64, _: &mut Writer) -> GameResult {
        unreachable!("replays ask for no events")
    }

    fn view(&mut self, _: usize, _: bool, _: &mut Writer) -> GameResult {
        unreachable!("replays ask for no views")
    }

    fn report(&mut self, _: usize, _: &mut Writer) -> GameResult {
        unreachable!("replays ask for no reports")
    }

    fn create_bot(&mut self, _: Seat, _: usize, _: Option<Value<'_>>) -> GameResult {
        unreachable!("replays run no bots")
    }

    fn think_bot(&mut self, _: Seat, _: Value<'_>, _: &mut Writer) -> GameResult {
        unreachable!("replays run no bots")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    Real,
    Turns,
}

/// Three teams whose captains are bots. The first three entries seat them.
pub struct Recorded {
    pub manifest: Arc<Manifest>,
    pub sides: Sides,
    pub guard: Guard<Cards>,
    pub recorder: Recorder<Cards>,
    outcomes: Outcomes,
    persistence: Option<Persistence>,
}

impl Recorded {
    pub fn new(time: Time) -> Self {
        Self::of(Cards::dealt(), time, None)
    }

    pub fn of(game: Cards, time: Time, persistence: Option<Persistence>) -> Self {
        let text = include_str!("../../../../../tests/cases/arena.json");
        let mut manifest: Json = serde_json::from_str(text).unwrap();
        if time == Time::Turns {
            manifest["control"]["turns"] = json!({});
        }
        let manifest =
            Arc::new(Manifest::parse_adding_signals(manifest.to_string().as_str()).unwrap());
        let sides = Sides::new(&manifest, 1, None, vec![0, 1, 2], None).unwrap();
        let mut guard = Guard::new(game, &manifest, sides.teams()).unwrap();
        let mut recorder = Recorder::new(&manifest, persistence);
        recorder.take_checkpoint(&mut guard, &sides).unwrap();
        let mandate = SeatSettings::default_for(&manifest).unwrap().mandate;
        for team in 0..3 {
            recorder.note_seat(
                guard.tick(),
                Seat { team, role: 0 },
                Controller::Bot,
                &mandate,
            );
        }
        Self {
            outcomes: Outcomes::new(&manifest, sides.teams()),
            manifest,
            sides,
            guard,
            recorder,
            persistence,
        }
    }

    /// Sends an intent, and reads no outcome.
    pub fn send(&mut self, team: usize, intent: &Tape) {
        let seat = Seat { team, role: 0 };
        let context = IntentContext {
            source: Source::Bot,
            owner_roles: &[],
        };
        self.recorder
            .note_intent(self.guard.tick(), seat, intent.root(), context);
        let answer = self.guard.apply(seat, intent.root(), context);
        self.recorder.note_answer(answer.is_ok());
    }

    /// Sends these cards as one batch.
    pub fn play(&mut self, team: usize, cards: &[u32]) {
        for card in cards {
            self.send(team, &object! { "kind" => "move", "x" => card });
        }
        if self.manifest.control.turns.is_some() {
            self.read_outcomes();
        }
    }

    fn read_outcomes(&mut self) {
        if self.persistence.is_none() {
            self.outcomes.read(self.guard.game()).unwrap();
            self.recorder
                .note_outcomes(&mut self.guard, &self.sides, &self.outcomes);
        }
    }

    pub fn step(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.guard.step().unwrap();
            self.recorder.note_step(&mut self.guard, &self.sides);
            self.recorder
                .take_checkpoint_if_due(&mut self.guard, &self.sides);
            self.read_outcomes();
        }
    }

    /// Each team plays a card in each of three ticks, with `pause` steps after each.
    pub fn play_out(mut self, pause: u64) -> Self {
        for card in 1..=3 {
            for team in 0..3 {
                self.play(team, &[3 * team as u32 + card]);
            }
            if card < 3 || self.manifest.control.turns.is_none() {
                self.step(if card < 3 { pause } else { 1 });
            }
        }
        self
    }

    pub fn end(&mut self) {
        self.outcomes
            .end(self.guard.game(), &self.sides, &MatchResult::Draw)
            .unwrap();
        self.recorder.note_end();
    }

    /// Runs `detour`, and restores the game and the replay.
    pub fn take_back(&mut self, detour: impl FnOnce(&mut Self)) {
        let (mark, game) = (self.recorder.mark(), self.guard.game().clone());
        detour(self);
        self.guard.set_tick(game.tick);
        *self.guard.game() = game;
        self.recorder
            .rewind(Some(mark), &mut self.guard, &self.sides);
    }

    pub fn resume(&mut self, saved: &[u8]) -> Result<(), Error> {
        self.recorder = Recorder::resume(
            &self.manifest,
            self.persistence,
            SavedReplay::read(saved)?,
            &mut self.guard,
            &self.sides,
        )?;
        Ok(())
    }

    pub fn try_replay(&self) -> Result<Json, Error> {
        let replay = self
            .recorder
            .replay(self.guard.tick(), &self.sides, &self.outcomes)?;
        let text: Result<String, _> = ReplayReader::new(replay).collect();
        Ok(serde_json::from_str(&text?).unwrap())
    }

    pub fn replay(&self) -> Json {
        self.try_replay().unwrap()
    }

    /// The replay as 0.1.0 would have written it.
    pub fn released_replay(&self) -> Json {
        let mut replay = self.replay();
        replay.as_object_mut().unwrap().remove("checks");
        replay
    }

    /// It starts at the oldest checkpoint, if there is one.
    pub fn playback(&mut self, replay: &Json, game: Cards) -> Result<Playback<Cards>, Error> {
        let recording = Recording::read(&self.manifest, Tape::of(replay).root())?;
        let from = replay["window"]["from"].as_u64();
        let origin = from.map(|tick| self.recorder.copy_checkpoint(Some(tick)).unwrap());
        Playback::start(&self.manifest, Arc::new(recording), origin, |_| Ok(game))
    }

    /// The tick and the difference, if `game` departs from `replay`.
    pub fn departure(&mut self, replay: &Json, game: Cards) -> Option<String> {
        let error = self.playback(replay, game).unwrap().seek(None).err()?;
        let prefix = "playerthree/replay: the game departs from the record at tick ";
        Some(error.message.trim_start_matches(prefix).into())
    }
}
