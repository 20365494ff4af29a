//! The seats of a match that commanders and pool policies fill.

use std::sync::Arc;

use super::args::Arg;
use super::deploy::Change;
use super::desk::Desk;
use super::keeper::{Notice, Parting, Seated, Tie};
use super::mandate::{Mandate, Settings};
use super::waits::Told;
use super::{
    Assignment, Channel, Controller, Error, Event, Game, GameError, Match, Outcome, PolicyChoice,
};
use crate::data::{Emit, Map, Tape};

impl<G: Game> Match<G> {
    /// Seats the commanders of `assignments`, which are in place, and starts to load their policies.
    pub(super) fn take_seats(&mut self, assignments: &[Assignment]) -> Result<(), Error> {
        if assignments
            .iter()
            .any(|assignment| assignment.commander.is_some())
        {
            for seated in self.host.keeper()?.seat(&self.mailbox, assignments)? {
                let place = self.place_of(seated.seat)?;
                let (state, settings) = (&self.seats[place], seated.settings.clone());
                let vetted = Settings {
                    scopes: state.scopes.clone(),
                    mandate: state.mandate.clone(),
                    ..settings
                };
                self.tie(place, seated);
                self.adopt(place, [vetted, settings])?;
            }
        }
        self.update_muted();
        for Assignment { seat, policy, .. } in assignments {
            let place = self.place_of(*seat)?;
            match policy {
                Some(PolicyChoice::Version(version)) => {
                    self.activate(place, Change::Restore(*version))
                }
                Some(PolicyChoice::Pool(id)) => self.activate(place, Change::Draft(id.clone())),
                None => self.restore_own(place),
            }
        }
        Ok(())
    }

    fn tie(&mut self, place: usize, seated: Seated) {
        let occupant = &mut self.seats[place].occupant;
        (occupant.policies.shelf, occupant.desk) = (seated.tie.shelf(), seated.tie.desk().clone());
        (occupant.agent_ready, occupant.agent_seen_at) = (seated.is_ready, seated.seen_at);
        (occupant.told, occupant.seated) = (Told::Nothing, Some(seated));
    }

    pub(super) fn place_tied_by(&self, tie: &Arc<dyn Tie>) -> Option<usize> {
        let holds = |seated: &Seated| Arc::ptr_eq(&seated.tie, tie);
        self.seats
            .iter()
            .position(|state| state.occupant.seated.as_ref().is_some_and(holds))
    }

    pub(super) fn activate(&mut self, place: usize, change: Change) {
        let occupant = &mut self.seats[place].occupant;
        if let Change::Draft(id) = &change {
            (occupant.policies.drafted, occupant.policy) = (Some(id.clone()), None);
            occupant.rounds.note_new_draft();
        }
        (
            occupant.policies.error,
            occupant.policies.activation_failure,
            occupant.policies.retry,
        ) = (None, None, None);
        self.queue_change(place, None, change, None)
            .expect("an activation is never refused");
        self.mailbox.ring();
    }

    /// Gives a seat without a policy its occupant's own, if there is one.
    pub(super) fn restore_own(&mut self, place: usize) {
        let occupant = &self.seats[place].occupant;
        let assigned = match occupant
            .assignment
            .as_ref()
            .and_then(|assignment| assignment.policy.as_ref())
        {
            Some(PolicyChoice::Version(version)) => Some(*version),
            _ => None,
        };
        let installed = occupant.policies.own.as_ref().map(|(version, _)| *version);
        if let Some(version) = installed
            .or(assigned)
            .or_else(|| occupant.policies.shelf.active())
            && occupant.policy.is_none()
        {
            self.activate(place, Change::Restore(version));
        }
    }

    /// Gives the pool's policies to the seats that were made for one and belong to nobody.
    pub(super) fn draft_for_open_seats(&mut self) -> Result<(), Error> {
        for place in 0..self.seats.len() {
            let state = &self.seats[place];
            if state.controller == Controller::Policy
                && state.owner().is_none()
                && let (Some(_), Ok(keeper)) = (self.manifest().control.pool, self.host.keeper())
                && let Some(id) = keeper.pick(state.seat.role, None)?
            {
                self.activate(place, Change::Draft(id));
            }
        }
        Ok(())
    }

    /// Counts the seat's outcome if it has one, and returns its commander to the lobby.
    pub(super) fn part(&mut self, place: usize) {
        self.detach_saving(place);
        let state = &mut self.seats[place];
        let outcome =
            Some(self.outcomes.of(state.seat.team)).filter(|outcome| *outcome != Outcome::Running);
        let has_record =
            state.occupant.seated.is_some() || state.occupant.policies.drafted.is_some();
        if std::mem::replace(&mut state.occupant.has_parted, true) || !has_record {
            return;
        }
        let counts = self.match_counts();
        let is_earned = self.seats[place].occupant.seated.is_some()
            && outcome.is_some_and(|outcome| self.commander_earned(place, outcome));
        let occupant = &mut self.seats[place].occupant;
        if let (Some(id), Some(outcome), Ok(keeper)) =
            (&occupant.policies.drafted, outcome, self.host.keeper())
            && counts
            && occupant.policy.is_some()
            && occupant.rounds.is_mostly_draft()
        {
            keeper.count_outcome(id, outcome);
        }
        if let Some(seated) = occupant.seated.take() {
            occupant.desk = Desk::default();
            seated.tie.release(Parting {
                tick: Some(self.tick),
                outcome,
                counts: counts && is_earned,
            });
        }
    }

    pub(super) fn heed(&mut self, place: usize, notice: Notice) {
        let heeded = match notice {
            Notice::Settings(settings) => self.adopt(place, *settings),
            Notice::Revoked => {
                self.dismiss_agent(place, |principal| principal.credential.is_none());
                Ok(())
            }
            Notice::Redeployed => {
                self.follow_active(place);
                Ok(())
            }
            Notice::Unseated => self.change_occupant(place, None, None),
        };
        if let Err(error) = heeded {
            self.guarded
                .callback_failed(Channel::Seat, GameError(error.message));
        }
    }

    /// Not for a seat that was given a version or a pool policy, or whose own deploy is on its way.
    fn follow_active(&mut self, place: usize) {
        let occupant = &self.seats[place].occupant;
        let (policies, assignment) = (&occupant.policies, occupant.assignment.as_ref());
        let is_chosen = policies.drafted.is_some()
            || assignment.is_some_and(|assignment| assignment.policy.is_some());
        let is_deploying = policies.queue.iter().any(|(ticket, deploy)| {
            ticket.is_some() && !matches!(deploy.change, Change::Publish(_))
        });
        let is_installed = |version: &u32| {
            !policies.is_activating()
                && policies.own.as_ref().is_some_and(|(own, _)| own == version)
        };
        if let Some(version) = policies
            .shelf
            .active()
            .filter(|active| !(is_chosen || is_deploying || is_installed(active)))
        {
            self.activate(place, Change::Restore(version));
        }
    }

    /// Takes over only what has changed, so that whatever else the game has set for the seat stays.
    fn adopt(&mut self, place: usize, [old, new]: [Settings; 2]) -> Result<(), Error> {
        let state = &mut self.seats[place];
        if old.bot_level != new.bot_level {
            (state.bot.level, state.bot_since_tick) = (new.bot_level, None);
        }
        let members = new
            .mandate
            .tape
            .root()
            .as_object()
            .into_iter()
            .flat_map(|members| members.iter());
        let changed: Vec<_> = members
            .map(|(key, value)| (key.as_str(), value))
            .filter(|(key, value)| old.mandate.tape.root().get(key) != Some(*value))
            .collect();
        let mandate = (!changed.is_empty())
            .then(|| Tape::overlay(state.mandate.tape.root(), Map(changed).to_tape().root()));
        let seat = state.seat;
        if old.scopes != new.scopes {
            self.set_scopes(seat, new.scopes)?;
        }
        let Some(mandate) = mandate else {
            return Ok(());
        };
        self.set_mandate(
            seat,
            Mandate::read(
                self.manifest(),
                &Arg::from_game("Mandate", Some(mandate.root())),
            )?,
        )
    }

    /// Lets the library know which commanders may not be told anything.
    pub(super) fn update_muted(&self) {
        for state in self
            .seats
            .iter()
            .filter(|state| state.occupant.seated.is_some())
        {
            let is_muted = state
                .owner()
                .is_some_and(|owner| self.sees_beyond(owner, state.seat.team));
            state.occupant.desk.set_muted(is_muted);
        }
    }

    /// Passes on what concerns a commander.
    pub(super) fn relay(&self, event: &Event) {
        let (Event::Status(seat) | Event::Said(seat, _)) = event else {
            return;
        };
        let seated = self
            .place_of(*seat)
            .ok()
            .and_then(|place| self.seats[place].occupant.seated.as_ref());
        match (seated, event) {
            (Some(seated), Event::Said(_, said)) => seated.tie.note_said(said.root()),
            (Some(seated), _) => seated.tie.note_status(),
            (None, _) => {}
        }
    }
}
