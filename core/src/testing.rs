//! What the unit tests share.

use std::sync::Arc;

use crate::data::{Emit, Tape, Value, Writer};
use crate::host::{Applied, Game, IntentContext};
use crate::manifest::Manifest;
use crate::model::{GameError, GameResult, Outcome, Seat};
use crate::object;

/// The teams red, blue and green, each with a captain, a scout and a medic, and every mode.
pub fn arena() -> Arc<Manifest> {
    Arc::new(Manifest::parse_adding_signals(include_str!("../../tests/cases/arena.json")).unwrap())
}

pub fn tape(json: &str) -> Tape {
    Tape::parse(json).unwrap()
}

pub const RED_CAPTAIN: Seat = Seat { team: 0, role: 0 };

/// A game for [`arena`] that only counts ticks. A test sets the fields to make things happen.
#[derive(Default)]
pub struct TestGame {
    pub tick: u64,
    /// What every seat observes. The manifest allows 0 to 9.
    pub x: u32,
    /// The tick and kind of each event. Every seat sees them all.
    pub events: Vec<(u64, &'static str)>,
    /// The code with which it refuses every intent.
    pub refusal: Option<&'static str>,
    pub fails_to_step: bool,
}

impl TestGame {
    fn events_after(&self, since_tick: u64) -> Vec<Tape> {
        self.events
            .iter()
            .filter(|(tick, _)| *tick > since_tick)
            .map(|(tick, kind)| object! { "tick" => tick, "kind" => kind, "team" => "red" })
            .collect()
    }
}

impl Game for TestGame {
    fn tick(&mut self) -> GameResult<u64> {
        Ok(self.tick)
    }

    fn step(&mut self) -> GameResult {
        if self.fails_to_step {
            return Err(GameError("the step failed".into()));
        }
        self.tick += 1;
        Ok(())
    }

    fn outcome(&mut self, _: usize) -> GameResult<Outcome> {
        Ok(Outcome::Running)
    }

    fn observe(&mut self, _: Seat, since_tick: u64, _: &[usize], out: &mut Writer) -> GameResult {
        let events = self.events_after(since_tick);
        object! { "tick" => self.tick, "team" => "red", "x" => self.x, "events" => events }
            .emit(out);
        Ok(())
    }

    fn events(&mut self, _: Seat, since_tick: u64, out: &mut Writer) -> GameResult {
        self.events_after(since_tick).emit(out);
        Ok(())
    }

    fn apply(&mut self, _: Seat, _: Value<'_>, _: IntentContext<'_>) -> GameResult<Applied> {
        Ok(self
            .refusal
            .map_or(Applied::Accepted, |code| Applied::Refused(code.into())))
    }

    fn view(&mut self, _: usize, _: bool, out: &mut Writer) -> GameResult {
        object! { "tick" => self.tick, "team" => "red", "x" => self.x }.emit(out);
        Ok(())
    }

    fn report(&mut self, _: usize, out: &mut Writer) -> GameResult {
        self.x.emit(out);
        Ok(())
    }

    fn create_bot(&mut self, _: Seat, _: usize, _: Option<Value<'_>>) -> GameResult {
        Ok(())
    }

    fn think_bot(&mut self, _: Seat, _: Value<'_>, intents: &mut Writer) -> GameResult {
        intents.json("[]");
        Ok(())
    }
}
