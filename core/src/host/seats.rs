//! Who drives each seat, and so who plays it in a round.

use std::collections::VecDeque;

use serde::Serialize;

use super::bucket::Bucket;
use super::deploy::Deploy;
use super::runner::Runner;
use super::{Controller, Error, Game, Match, PolicyStatus, Seat, SeatInfo, Source};
use crate::manifest::Manifest;

pub(super) struct SeatState {
    pub seat: Seat,
    pub controller: Controller,
    bot_level: usize,
    /// If the seat has a bot: its previous round, or its creation.
    pub bot_since_tick: Option<u64>,
    pub policy: Option<Runner>,
    /// The front one is running.
    pub deploys: VecDeque<Deploy>,
    pub deploy_failed: bool,
    pub owner_bucket: Bucket,
}

/// One row of [`Match::seats`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SeatStatus {
    /// Which seat.
    #[serde(flatten)]
    pub seat: Seat,
    /// Who drives it.
    pub controller: Controller,
    /// The installed policy, whether or not it plays.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_version: Option<u32>,
}

impl SeatState {
    pub fn new(seat: Seat, controller: Controller, bot_level: usize, manifest: &Manifest) -> Self {
        let intents = &manifest.control.intents;
        Self {
            seat,
            controller,
            bot_level,
            bot_since_tick: None,
            policy: None,
            deploys: VecDeque::new(),
            deploy_failed: false,
            owner_bucket: Bucket::full(intents.per_second, intents.burst),
        }
    }

    pub fn version(&self) -> Option<u32> {
        self.policy.as_ref().map(|runner| runner.stats.version)
    }

    fn policy_gave_up(&self) -> bool {
        self.policy.as_ref().is_some_and(|runner| runner.stats.replaced_by_bot)
    }

    /// The version of the policy that plays this seat now.
    pub fn acting_version(&self) -> Option<u32> {
        let runs_policies = matches!(self.controller, Controller::Agent | Controller::Policy);
        self.version().filter(|_| runs_policies && !self.policy_gave_up())
    }

    /// If the built-in bot plays this seat now, as what.
    pub fn acting_bot(&self) -> Option<Source> {
        match self.controller {
            Controller::Bot => Some(Source::Bot),
            Controller::Agent if self.acting_version().is_none() => Some(Source::Fallback),
            Controller::Policy if self.policy_gave_up() => Some(Source::Fallback),
            _ => None,
        }
    }
}

impl<G: Game> Match<G> {
    /// Every seat of the match, in seat order.
    pub fn seats(&self) -> Vec<SeatStatus> {
        let status = |state: &SeatState| SeatStatus {
            seat: state.seat,
            controller: state.controller,
            policy_version: state.version(),
        };
        self.seats.iter().map(status).collect()
    }

    /// The policy of `seat`; `None` if it has none and no deploy has failed.
    pub fn policy_status(&self, seat: Seat) -> Result<Option<PolicyStatus>, Error> {
        let SeatState { policy, deploy_failed, .. } = &self.seats[self.place_of(seat)?];
        let stats = policy.as_ref().map(|runner| runner.stats.clone());
        Ok((stats.is_some() || *deploy_failed)
            .then_some(PolicyStatus { stats, deploy_failed: *deploy_failed }))
    }

    /// Hands `seat` to `controller`. Its policy stays installed, and its unfinished deploys fail.
    pub fn set_controller(&mut self, seat: Seat, controller: Controller) -> Result<(), Error> {
        let place = self.place_in_play(seat)?;
        self.allow_change()?;
        if self.seats[place].controller != controller {
            self.seat_controller(place, controller)?;
            self.cancel_deploys(place, "the seat's controller changed");
        }
        Ok(())
    }

    /// The contract's order: the bot is created, the game is told, the bot gets its match data.
    pub(super) fn seat_controller(&mut self, place: usize, controller: Controller) -> Result<(), Error> {
        let needs_bot = matches!(controller, Controller::Bot | Controller::Agent);
        if needs_bot {
            self.create_bot(place)?;
        }
        let info = SeatInfo { controller, mandate: self.mandate.root() };
        self.guarded.game.set_seat_info(self.seats[place].seat, info)?;
        self.seats[place].controller = controller;
        if needs_bot { self.init_bot(place) } else { Ok(()) }
    }

    pub(super) fn create_bot(&mut self, place: usize) -> Result<(), Error> {
        let state = &mut self.seats[place];
        state.bot_since_tick = None;
        Ok(self.guarded.game.create_bot(state.seat, state.bot_level)?)
    }

    pub(super) fn init_bot(&mut self, place: usize) -> Result<(), Error> {
        let state = &mut self.seats[place];
        let match_data = self.guarded.match_data(state.seat)?;
        self.guarded.game.init_bot(state.seat, match_data.root())?;
        state.bot_since_tick = Some(self.tick);
        Ok(())
    }
}
