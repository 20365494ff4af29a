//! A throwaway game, on which a policy is probed outside any match.

use std::sync::Arc;

use super::Match;
use crate::control::deploy::ProbeTarget;
use crate::control::events::{Event, Trace};
use crate::control::settings::Mandate;
use crate::data::Tape;
use crate::host::context::HostContext;
use crate::host::game::{Game, Setup};
use crate::host::policy::SeatProbe;
use crate::host::setup::MatchConfig;
use crate::model::{Controller, Error, GameResult, Seat};
use crate::sandbox::LoadOptions;

/// A game at tick 0 in which only one role of the first team is filled.
pub(crate) struct ProbeGame<G> {
    played: Match<G>,
    seat: Seat,
}

impl<G: Game> ProbeGame<G> {
    pub fn new(
        host: &Arc<HostContext>,
        role: usize,
        mandate: Mandate,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let seat = Seat {
            team: host.default_teams()[0],
            role,
        };
        let mut config = MatchConfig::default();
        for &team in host.default_teams() {
            config.controllers.extend(
                (0..host.manifest().roles.len())
                    .map(|role| (Seat { team, role }, Controller::None)),
            );
        }
        config.controllers.push((seat, Controller::Policy));
        Ok(Self {
            played: Match::create_for_practice(host, &config, seat, mandate, create)?,
            seat,
        })
    }

    /// What went wrong in the game, for its developer.
    pub fn into_traces(mut self) -> Vec<Trace> {
        self.played
            .take_events()
            .into_iter()
            .filter_map(Event::into_trace)
            .collect()
    }

    fn target(&mut self) -> SeatProbe<'_, G> {
        SeatProbe {
            seed: self.played.seed(),
            guard: &mut self.played.guard,
            seat: self.seat,
        }
    }
}

impl<G: Game> ProbeTarget for ProbeGame<G> {
    fn load_options(&mut self) -> Result<LoadOptions, Error> {
        self.target().load_options()
    }

    fn observe(&mut self, detail: &[usize]) -> Result<Tape, Error> {
        self.target().observe(detail)
    }
}
