//! Changes to who holds and drives a seat, by the game or by a commander's owner.

use super::Match;
use crate::control::chat::{OwnerMessage, OwnerText, muted};
use crate::control::events::{Channel, Event};
use crate::control::mail::SeatNotice;
use crate::control::policy::PolicyChange;
use crate::control::principal::Principal;
use crate::control::settings::{Mandate, Scope, SeatSettings};
use crate::host::game::{Game, SeatInfo};
use crate::host::replay::ResumeReason;
use crate::host::seats::SeatState;
use crate::host::setup::{Assignment, PolicyChoice};
use crate::model::{Controller, Error, ErrorCode, Seat};

impl<G: Game> Match<G> {
    /// Gives a seat to a new occupant, who inherits nothing of the old one.
    pub fn assign(&mut self, assignment: Assignment) -> Result<(), Error> {
        self.change_seat(assignment.seat, |this, place| {
            let assignments = std::slice::from_ref(&assignment);
            let settings = this
                .host
                .check_assignments(this.id(), assignments)?
                .pop()
                .flatten();
            let changed = this.change_occupant(place, Some(assignment.clone()), settings);
            let seated = this.take_seats(assignments);
            if seated.is_err() {
                this.change_occupant(place, None, None)?;
            }
            changed.and(seated)
        })
    }

    /// Hands `seat` to `controller`. Its own policy stays installed, and its unfinished deploys fail.
    ///
    /// The controller `policy` plays the pool entry `pool_policy`, or else the seat's own policy, or
    /// else an entry picked at random.
    pub fn set_controller(
        &mut self,
        seat: Seat,
        controller: Controller,
        pool_policy: Option<&str>,
    ) -> Result<(), Error> {
        self.change_seat(seat, |this, place| {
            this.switch_controller(place, controller, pool_policy)
        })
    }

    /// Gives `seat` new standing instructions, and tells the game.
    pub fn set_mandate(&mut self, seat: Seat, mandate: Mandate) -> Result<(), Error> {
        self.change_seat(seat, |this, place| this.apply_mandate(place, mandate))
    }

    /// Says what the agent of `seat` may do. Taking `Act` away drops its sequence.
    pub fn set_scopes(&mut self, seat: Seat, scopes: &[Scope]) -> Result<(), Error> {
        let scopes = Scope::checked(self.manifest(), scopes)?;
        self.edit_seat(seat, |state| state.set_scopes(scopes))
    }

    /// Says whether the human of `seat` is there, for the ready check.
    pub fn set_human_joined(&mut self, seat: Seat, has_joined: bool) -> Result<(), Error> {
        self.edit_seat(seat, |state| state.set_human_joined(has_joined))
    }

    /// Says whether the human of `seat` is ready, for the ready check.
    pub fn set_human_ready(&mut self, seat: Seat, is_ready: bool) -> Result<(), Error> {
        self.edit_seat(seat, |state| state.set_human_ready(is_ready))
    }

    /// Queues an owner's text for the agents of these roles of `team`.
    pub fn tell(&mut self, team: usize, roles: &[usize], text: &OwnerText) -> Result<(), Error> {
        self.change(|this| this.deliver(team, roles, text))
    }

    /// As [`Self::change`], for one seat that must be changeable.
    fn change_seat<T>(
        &mut self,
        seat: Seat,
        work: impl FnOnce(&mut Self, usize) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.change(|this| work(this, this.changeable_place(seat)?))
    }

    /// For a change that concerns no other part.
    fn edit_seat(&mut self, seat: Seat, edit: impl FnOnce(&mut SeatState)) -> Result<(), Error> {
        self.change_seat(seat, |this, place| {
            edit(&mut this.seats[place]);
            this.emit_status(place);
            Ok(())
        })
    }

    pub(super) fn apply_mandate(&mut self, place: usize, mandate: Mandate) -> Result<(), Error> {
        self.tell_game(place, self.seats[place].controller(), mandate)
    }

    pub(super) fn apply_scopes(&mut self, place: usize, scopes: Vec<Scope>) {
        self.seats[place].set_scopes(scopes);
        self.emit_status(place);
    }

    pub(super) fn switch_controller(
        &mut self,
        place: usize,
        controller: Controller,
        pool_policy: Option<&str>,
    ) -> Result<(), Error> {
        if pool_policy.is_some() && controller != Controller::Policy {
            return Err(ErrorCode::Invalid.because("only the controller policy takes a poolPolicy"));
        }
        let state = &self.seats[place];
        if state.controller() == controller && pool_policy.is_none() {
            return Ok(());
        }
        let has_own = state.policy().versions().active().is_some();
        let mut draft = None;
        if controller == Controller::Policy && (pool_policy.is_some() || !has_own) {
            let nothing = || {
                ErrorCode::Invalid
                    .because("the seat has no policy, and the pool has none for its role")
            };
            let library = self.host.library().ok_or_else(nothing)?;
            draft = Some(
                library
                    .pick(state.seat().role, pool_policy)?
                    .ok_or_else(nothing)?,
            );
        }
        self.cancel_deploys(place, "the seat's controller changed");
        self.seats[place].set_plan(None);
        let handed = self.hand_to(place, controller);
        // The game may have refused the new controller.
        let has_changed = self.seats[place].controller() == controller;
        if has_changed {
            self.seats[place].policy_mut().drop_draft();
        }
        match draft.filter(|_| has_changed) {
            Some(id) => self.activate(place, PolicyChange::Draft(id)),
            None if self.seats[place].policy().has_failed_to_activate() => {}
            None => self.restore_own_policy(place),
        }
        handed
    }

    /// Without an assignment, the seat goes to its bot.
    fn change_occupant(
        &mut self,
        place: usize,
        assignment: Option<Assignment>,
        commander_settings: Option<SeatSettings>,
    ) -> Result<(), Error> {
        self.start_new_journal(place);
        self.release_occupant(place);
        self.revoke_humans(place);
        self.revoke_agent(place);
        self.cancel_deploys(place, "the seat was assigned anew");
        let controller = assignment
            .as_ref()
            .map_or(Controller::Bot, |assignment| assignment.kind);
        let signal_version = self.guard.signal_version(self.seats[place].seat());
        self.seats.change_occupant(
            place,
            assignment,
            commander_settings,
            self.host.default_settings(),
            signal_version,
        );
        self.records.note_new_occupant(place, &self.seats[place]);
        self.revoke_unfair_observers();
        self.hand_to(place, controller)
    }

    /// Games rely on this order: the bot is created, the game is told, the bot gets its match data.
    pub(super) fn hand_to(&mut self, place: usize, controller: Controller) -> Result<(), Error> {
        let needs_bot = matches!(controller, Controller::Bot | Controller::Agent);
        if needs_bot {
            self.seats[place].bot_mut().create(&mut self.guard)?;
        }
        self.tell_game(place, controller, self.seats[place].mandate().clone())?;
        let state = &mut self.seats[place];
        self.records
            .note_controller(state, self.sides.group_of(state.seat().team));
        if needs_bot {
            state.bot_mut().init(&mut self.guard)?;
        }
        Ok(())
    }

    fn tell_game(
        &mut self,
        place: usize,
        controller: Controller,
        mandate: Mandate,
    ) -> Result<(), Error> {
        let seat = self.seats[place].seat();
        self.guard.game().set_seat_info(
            seat,
            SeatInfo {
                controller,
                mandate: mandate.as_value(),
            },
        )?;
        self.recorder
            .note_seat(self.guard.tick(), seat, controller, &mandate);
        self.seats[place].set_driver(controller, mandate);
        self.pauses.resume(
            &mut self.guard,
            &mut self.recorder,
            place,
            ResumeReason::Owner,
        );
        self.emit_status(place);
        Ok(())
    }

    /// Seats the commanders of `assignments`, which are in place, and starts to load their policies.
    pub(super) fn take_seats(&mut self, assignments: &[Assignment]) -> Result<(), Error> {
        if assignments
            .iter()
            .any(|assignment| assignment.commander.is_some())
        {
            for commander in self
                .host
                .require_library()?
                .seat(&self.mailbox, assignments)?
            {
                let place = self.sides.place_of(commander.seat)?;
                let (state, latest) = (&self.seats[place], commander.settings.clone());
                let checked = SeatSettings {
                    scopes: state.scopes().into(),
                    mandate: state.mandate().clone(),
                    bot_level: latest.bot_level,
                };
                let seat = commander.seat;
                self.seats.seat_commander(place, commander);
                // Its agent's last result came from the lobby, so all that happens from now on is news.
                self.seats[place]
                    .event_reader(Principal::agent(seat))
                    .start(&mut self.guard, seat);
                self.adopt_settings(place, &checked, latest)?;
            }
        }
        for Assignment { seat, policy, .. } in assignments {
            let place = self.sides.place_of(*seat)?;
            match policy {
                Some(PolicyChoice::Version(version)) => {
                    self.activate(place, PolicyChange::Restore(*version))
                }
                Some(PolicyChoice::Pool(id)) => {
                    self.activate(place, PolicyChange::Draft(id.clone()))
                }
                None => self.restore_own_policy(place),
            }
        }
        Ok(())
    }

    /// No caller is there to be told of a failure, so it is traced.
    pub(super) fn follow_notice(&mut self, place: usize, notice: SeatNotice) {
        let mut followed = Ok(());
        match notice {
            SeatNotice::SettingsChanged { old, new } => {
                followed = self.adopt_settings(place, &old, *new)
            }
            SeatNotice::Unseated => followed = self.change_occupant(place, None, None),
            SeatNotice::Revoked => self.dismiss_agent(place, |agent| agent.credential.is_none()),
            SeatNotice::Redeployed => {
                if let Some(version) = self.seats[place].version_to_follow() {
                    self.activate(place, PolicyChange::Restore(version));
                }
            }
        }
        if let Err(error) = followed {
            self.guard.trace_error(Channel::Seat, error);
        }
    }

    /// Takes over only what has changed, so that whatever else the game has set for the seat stays.
    fn adopt_settings(
        &mut self,
        place: usize,
        old: &SeatSettings,
        new: SeatSettings,
    ) -> Result<(), Error> {
        if old.bot_level != new.bot_level {
            self.seats[place].bot_mut().replace(new.bot_level);
        }
        if old.scopes != new.scopes {
            self.apply_scopes(place, new.scopes);
        }
        match self.seats[place]
            .mandate()
            .with_changes(&old.mandate, &new.mandate)
        {
            Some(mandate) => self.apply_mandate(place, mandate),
            None => Ok(()),
        }
    }

    pub(super) fn deliver(
        &mut self,
        team: usize,
        roles: &[usize],
        text: &OwnerText,
    ) -> Result<(), Error> {
        let places: Vec<usize> = roles
            .iter()
            .map(|&role| self.changeable_place(Seat { team, role }))
            .collect::<Result<_, _>>()?;
        if self
            .seats
            .possible_senders(&places)
            .into_iter()
            .any(|owner| self.sees_beyond(owner, team))
        {
            return Err(muted());
        }
        self.limits.spend_text(team, self.host.clock().now())?;
        for place in places {
            self.seats[place].inbox().deliver(OwnerMessage {
                tick: self.tick(),
                content: text.clone(),
            });
        }
        Ok(())
    }

    /// Whether `owner` knows more than `team` should, and so may not write to its agents.
    fn sees_beyond(&self, owner: &str, team: usize) -> bool {
        self.seats.has_seat_outside(owner, team) || self.tokens.is_omniscient(owner)
    }

    /// Lets the library know which commanders may not be told anything.
    pub(super) fn update_muted(&mut self) {
        let revisions = (self.seats.revision(), self.tokens.observer_revision());
        if std::mem::replace(&mut self.muted_at, revisions) == revisions {
            return;
        }
        for state in self
            .seats
            .iter()
            .filter(|state| state.commander_link().is_some())
        {
            let is_muted = state
                .owner()
                .is_some_and(|owner| self.sees_beyond(owner, state.seat().team));
            state.inbox().set_muted(is_muted);
        }
    }

    /// The library tells its own listeners of a commander's status and words.
    pub(super) fn pass_on_to_commander(&self, event: &Event) {
        let (Event::Status(seat) | Event::Said(seat, _)) = event else {
            return;
        };
        let Some(link) = self
            .sides
            .place_of(*seat)
            .ok()
            .and_then(|place| self.seats[place].commander_link())
        else {
            return;
        };
        match event {
            Event::Said(_, said) => link.note_said(said),
            _ => link.note_status(),
        }
    }
}
