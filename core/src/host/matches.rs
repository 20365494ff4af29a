//! A match's state, which the other parts of the host work on, and its plain reads.

use std::sync::Arc;

use super::guard::Guarded;
use super::outcomes::Outcomes;
use super::round::Round;
use super::seats::SeatState;
use super::{Changes, Error, ErrorCode, Event, Game, Seat};
use crate::data::{Tape, Value};
use crate::manifest::Manifest;

/// One running match. [`super::Host::create_match`] makes it, and dropping it stops it.
pub struct Match<G> {
    pub(super) guarded: Guarded<G>,
    pub(super) seed: u64,
    pub(super) policy_seed: u64,
    pub(super) teams: Vec<usize>,
    pub(super) options: Option<Tape>,
    pub(super) mandate: Arc<Tape>,
    /// The detail that bots observe with.
    pub(super) all_sections: Vec<usize>,
    pub(super) tick: u64,
    /// In seat order. A seat's position here is its "place".
    pub(super) seats: Vec<SeatState>,
    pub(super) outcomes: Outcomes,
    pub(super) round: Option<Round>,
    pub(super) deploys_made: u64,
    pub(super) _slot: super::setup::Slot,
}

impl<G: Game> Match<G> {
    /// The game's manifest.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.guarded.manifest
    }

    /// The game.
    pub fn game(&mut self) -> &mut G {
        &mut self.guarded.game
    }

    /// The seed that the game was created with.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The game's tick after the last step.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The teams that take part, in manifest order.
    pub fn teams(&self) -> &[usize] {
        &self.teams
    }

    /// The merged match options.
    pub fn options(&self) -> Option<Value<'_>> {
        self.options.as_ref().map(Tape::root)
    }

    /// What the human clients of `team` see. It is `internal` if the guard drops it.
    pub fn view(&mut self, team: usize) -> Result<Tape, Error> {
        self.team_place(team)?;
        self.guarded.view(team)
    }

    /// The after-action report of `team`; `None` if the guard drops it.
    pub fn report(&mut self, team: usize) -> Result<Option<Tape>, Error> {
        self.team_place(team)?;
        Ok(self.guarded.report(team).ok())
    }

    /// What has happened since the last time. Call it after anything that takes `&mut self`.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.guarded.events.take()
    }

    pub(super) fn team_place(&self, team: usize) -> Result<usize, Error> {
        self.teams
            .binary_search(&team)
            .map_err(|_| ErrorCode::Invalid.because(format_args!("team {team} is not in this match")))
    }

    pub(super) fn place_of(&self, seat: Seat) -> Result<usize, Error> {
        let roles = self.guarded.manifest.roles.len();
        if seat.role >= roles {
            return Err(ErrorCode::Invalid.because(format_args!("the manifest has no role {}", seat.role)));
        }
        Ok(self.team_place(seat.team)? * roles + seat.role)
    }

    pub(super) fn place_in_play(&self, seat: Seat) -> Result<usize, Error> {
        let place = self.place_of(seat)?;
        if self.outcomes.is_out(seat.team) {
            Err(ErrorCode::Forbidden.because("the team is out"))
        } else {
            Ok(place)
        }
    }

    pub(super) fn allow_change(&self) -> Result<(), Error> {
        match self.round {
            Some(Round { changes: Changes::Refused, .. }) => {
                Err(ErrorCode::Busy.because("the match cannot change until the step is finished"))
            }
            _ => Ok(()),
        }
    }
}
