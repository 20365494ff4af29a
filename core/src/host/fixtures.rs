//! The parts of a match, for the tests of the parts that work on them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::game::Guard;
use super::outcomes::Outcomes;
use super::seats::Seats;
use super::setup::{Assignment, MatchConfig, Sides};
use crate::control::settings::SeatSettings;
use crate::manifest::Manifest;
use crate::model::{Clock, Controller};
use crate::testing::{RED_CAPTAIN, TestGame, arena};

/// Red against blue on a virtual clock that starts at 0. Red's captain, at place 0, is an agent.
pub(super) struct Duel {
    pub manifest: Arc<Manifest>,
    pub clock: Arc<Clock>,
    pub guard: Guard<TestGame>,
    pub seats: Seats,
    pub outcomes: Outcomes,
}

impl Duel {
    pub fn new() -> Self {
        Self::with_settings(&SeatSettings::default_for(&arena()).unwrap())
    }

    pub fn with_settings(settings: &SeatSettings) -> Self {
        let manifest = arena();
        let clock = Arc::new(Clock::system());
        clock.set(0.0);
        let sides = Sides::new(&manifest, 1, None, vec![0, 1], None).unwrap();
        let config = MatchConfig {
            assignments: vec![Assignment::new(RED_CAPTAIN, "ann", Controller::Agent)],
            ..MatchConfig::default()
        };
        Self {
            guard: Guard::new(TestGame::default(), &manifest, sides.teams()).unwrap(),
            seats: Seats::new(
                &manifest,
                &sides,
                &config,
                settings,
                BTreeMap::new(),
                &clock,
            ),
            outcomes: Outcomes::new(&manifest, sides.teams()),
            manifest,
            clock,
        }
    }
}
