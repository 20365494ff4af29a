//! A throwaway game, on which a policy is probed outside any match, or while its seat is not to move.

use std::sync::Arc;

use super::Match;
use crate::control::calls::{CallResult, ObserveRequest, Observed, resolve_detail};
use crate::control::deploy::ProbeTarget;
use crate::control::events::{Event, Trace, Warning};
use crate::control::policy::{ProbeInput, policy_limits};
use crate::control::settings::Mandate;
use crate::data::Tape;
use crate::host::context::HostContext;
use crate::host::game::{Game, Setup};
use crate::host::policy::SeatProbe;
use crate::host::setup::{MatchConfig, Sides};
use crate::model::{Controller, Error, GameResult, Seat};
use crate::sandbox::LoadOptions;

/// A turn-based game's bots play at most this many rounds to bring the seat to its move.
const MAX_ROUNDS: usize = 256;
/// Every sample is of the same game, so that its match data and its observation belong together.
const SAMPLE_SEED: u64 = 1;

/// A game at tick 0 in which only the probed seat is filled, or a turn-based one at that seat's first move.
pub(crate) struct ProbeGame<G> {
    played: Match<G>,
    seat: Seat,
}

impl<G: Game> ProbeGame<G> {
    /// For a role of the first team.
    pub fn for_lobby(
        host: &Arc<HostContext>,
        role: usize,
        mandate: Mandate,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let team = host.default_teams()[0];
        Self::new(
            host,
            MatchConfig::default(),
            Seat { team, role },
            mandate,
            create,
        )
    }

    /// As [`Self::for_lobby`], to show an author. It shows nothing that a probe would not.
    pub fn for_sample(
        host: &Arc<HostContext>,
        role: usize,
        mandate: Mandate,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        policy_limits(host.manifest())?;
        let config = MatchConfig {
            seed: Some(SAMPLE_SEED),
            ..MatchConfig::default()
        };
        let team = host.default_teams()[0];
        Self::new(host, config, Seat { team, role }, mandate, create)
    }

    pub fn match_data(&mut self) -> Result<Tape, Error> {
        self.played.guard.match_data(self.seat)
    }

    pub fn observe_sample(&mut self, request: &ObserveRequest) -> Result<CallResult, Error> {
        let detail = resolve_detail(
            self.played.manifest(),
            self.seat.role,
            request.detail.as_ref(),
        )?;
        Ok(CallResult::Observed(Box::new(Observed {
            observation: self
                .played
                .guard
                .observe(self.seat, request.since, &detail)?,
            messages: Vec::new(),
        })))
    }

    fn new(
        host: &Arc<HostContext>,
        mut config: MatchConfig,
        seat: Seat,
        mandate: Mandate,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let others = match host.manifest().control.turns {
            Some(_) => Controller::Bot,
            None => Controller::None,
        };
        for &team in config.teams.as_deref().unwrap_or(host.default_teams()) {
            let roles = 0..host.manifest().roles.len();
            config
                .controllers
                .extend(roles.map(|role| (Seat { team, role }, others)));
            // This runs on the game's thread, and the weakest bots are likely to be the quickest.
            config.bot_levels.push((team, 0));
        }
        config.controllers.push((seat, Controller::Policy));
        let mut game = Self {
            played: Match::create_for_practice(host, &config, seat, mandate, create)?,
            seat,
        };
        game.played.recorder.turn_off();
        for _ in 0..MAX_ROUNDS {
            if game.target().is_playable()? || !game.played.is_running() {
                break;
            }
            game.played.begin(0)?;
            game.played.finish_step(true)?;
        }
        Ok(game)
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

    fn observe(&mut self, detail: &[usize]) -> Result<Option<ProbeInput>, Error> {
        self.target().observe(detail)
    }
}

/// A seat of a live match. While it is not to move, a throwaway game stands in for the probe.
///
/// That is no copy of the live game, whose future would show what is hidden now.
pub(super) struct LiveProbe<'a, G> {
    pub live: SeatProbe<'a, G>,
    pub host: &'a Arc<HostContext>,
    pub sides: &'a Sides,
    pub mandate: Mandate,
    /// It is kept between the stages of a deploy.
    pub stand_in: Option<ProbeGame<G>>,
}

impl<G: Game> LiveProbe<'_, G> {
    fn create_stand_in(&mut self) -> Result<ProbeGame<G>, Error> {
        // The match's options may be secret, unless practice would show them anyway.
        let has_practice = self.host.manifest().control.practice.is_some();
        let config = MatchConfig {
            // The policy has this seed already, and every peer of a lockstep game has the same.
            seed: Some(self.live.seed),
            options: self.sides.options().filter(|_| has_practice).cloned(),
            teams: Some(self.sides.teams().into()),
            alliances: self.sides.alliances().cloned(),
            ..MatchConfig::default()
        };
        let SeatProbe { guard, seat, .. } = &mut self.live;
        ProbeGame::new(self.host, config, *seat, self.mandate.clone(), |setup| {
            guard.game().spawn(setup)
        })
    }

    fn warn_of_skip(&mut self, cause: &str) {
        self.live.guard.events().warn_once(Warning::ProbeSkipped, || {
            format!("a policy was deployed without a probe, since its seat is not to move and {cause}")
        });
    }
}

impl<G: Game> ProbeTarget for LiveProbe<'_, G> {
    fn load_options(&mut self) -> Result<LoadOptions, Error> {
        self.live.load_options()
    }

    fn probe_options(&mut self) -> Result<LoadOptions, Error> {
        self.stand_in = None;
        if !self.live.is_playable()? {
            match self.create_stand_in() {
                Ok(game) => return self.stand_in.insert(game).load_options(),
                Err(error) => {
                    self.warn_of_skip(&format!("no other game could be made: {}", error.message))
                }
            }
        }
        self.live.load_options()
    }

    fn observe(&mut self, detail: &[usize]) -> Result<Option<ProbeInput>, Error> {
        let Some(mut game) = self.stand_in.take() else {
            return self.live.observe(detail);
        };
        let observation = game.observe(detail);
        for trace in game
            .into_traces()
            .into_iter()
            .filter(Trace::is_new_game_fault)
        {
            self.live.guard.events().trace(trace);
        }
        if matches!(observation, Ok(None)) {
            self.warn_of_skip("the bots of another game did not bring it to a move");
        }
        observation
    }
}
