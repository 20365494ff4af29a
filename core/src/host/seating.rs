//! Changes to who holds and drives a seat.

use super::config::Assignment;
use super::deploy::Change;
use super::holds::Resume;
use super::mandate::{Mandate, Scope, Settings};
use super::seats::Occupant;
use super::{Controller, Error, ErrorCode, Event, Game, Match, Seat, SeatInfo};
use crate::data::Tape;

impl<G: Game> Match<G> {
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
        let place = self.changeable(seat)?;
        if pool_policy.is_some() && controller != Controller::Policy {
            return Err(ErrorCode::Invalid.because("only the controller policy takes a poolPolicy"));
        } else if self.seats[place].controller == controller && pool_policy.is_none() {
            return Ok(());
        }
        let has_own = self.seats[place].occupant.policies.shelf.active().is_some();
        let mut draft = None;
        if controller == Controller::Policy && (pool_policy.is_some() || !has_own) {
            let picked = self
                .host
                .keeper()
                .map_or(Ok(None), |keeper| keeper.pick(seat.role, pool_policy))?;
            let nothing = || {
                ErrorCode::Invalid
                    .because("the seat has no policy, and the pool has none for its role")
            };
            draft = Some(picked.ok_or_else(nothing)?);
        }
        self.cancel_deploys(place, "the seat's controller changed");
        self.seats[place].occupant.sequence = None;
        let seated = self.seat_controller(place, controller);
        let state = &mut self.seats[place];
        if state.controller == controller && state.occupant.policies.drafted.take().is_some() {
            let occupant = &mut state.occupant;
            (
                occupant.policy,
                occupant.policies.error,
                occupant.policies.activation_failure,
            ) = (None, None, None);
        }
        match draft.filter(|_| state.controller == controller) {
            Some(id) => self.activate(place, Change::Draft(id)),
            None if state.occupant.policies.activation_failure.is_some() => {}
            None => self.restore_own(place),
        }
        self.serve_deferred();
        self.follow_up();
        seated
    }

    pub(super) fn set_mandate(&mut self, seat: Seat, mandate: Mandate) -> Result<(), Error> {
        let place = self.changeable(seat)?;
        self.tell_game(place, self.seats[place].controller, mandate)
    }

    pub(super) fn set_scopes(&mut self, seat: Seat, scopes: Vec<Scope>) -> Result<(), Error> {
        let place = self.changeable(seat)?;
        let state = &mut self.seats[place];
        state
            .occupant
            .sequence
            .take_if(|_| !scopes.contains(&Scope::Act));
        state.scopes = scopes;
        self.guarded.events.push(Event::Status(seat));
        Ok(())
    }

    /// Gives a seat to a new occupant, who inherits nothing of the old one.
    pub fn assign(&mut self, assignment: Assignment) -> Result<(), Error> {
        let place = self.changeable(assignment.seat)?;
        let assignments = [assignment];
        let settings = self.host.vet(&self.id, &assignments)?.pop().flatten();
        let changed = self.change_occupant(place, Some(assignments[0].clone()), settings);
        let seated = self.take_seats(&assignments);
        if seated.is_err() {
            self.change_occupant(place, None, None)?;
        }
        changed.and(seated)
    }

    /// Without an assignment, the seat goes to its bot.
    pub(super) fn change_occupant(
        &mut self,
        place: usize,
        assignment: Option<Assignment>,
        settings: Option<Settings>,
    ) -> Result<(), Error> {
        self.part(place);
        self.revoke_seat(place, true);
        self.cancel_deploys(place, "the seat was assigned anew");
        let state = &mut self.seats[place];
        let controller = assignment
            .as_ref()
            .map_or(Controller::Bot, |assignment| assignment.kind);
        let signals_seen = self.guarded.signal_version(state.seat);
        if let Some(assignment) = &assignment {
            self.owners.note_holder(&assignment.owner, state.seat.team);
        }
        // The old occupant's probes have shown it the next seed.
        state.seeds_used += 1;
        state.occupant = Occupant {
            assignment,
            signals_seen,
            ..Occupant::default()
        };
        state.bot.level = settings
            .as_ref()
            .map_or(state.bot.level, |settings| settings.bot_level);
        Settings {
            scopes: state.scopes,
            mandate: state.mandate,
            ..
        } = settings.unwrap_or_else(|| self.host.defaults.clone());
        // Whatever the game answers, the old occupant no longer drives the seat.
        state.controller = Controller::None;
        self.revoke_unfair_observers();
        self.seat_controller(place, controller)
    }

    /// The contract's order: the bot is created, the game is told, the bot gets its match data.
    pub(super) fn seat_controller(
        &mut self,
        place: usize,
        controller: Controller,
    ) -> Result<(), Error> {
        let needs_bot = matches!(controller, Controller::Bot | Controller::Agent);
        if needs_bot {
            self.create_bot(place)?;
        }
        self.tell_game(place, controller, self.seats[place].mandate.clone())?;
        self.note_opposed_owners(place);
        if needs_bot {
            self.init_bot(place)
        } else {
            Ok(())
        }
    }

    fn tell_game(
        &mut self,
        place: usize,
        controller: Controller,
        mandate: Mandate,
    ) -> Result<(), Error> {
        let seat = self.seats[place].seat;
        self.guarded.game.set_seat_info(
            seat,
            SeatInfo {
                controller,
                mandate: mandate.tape.root(),
            },
        )?;
        self.log(seat, &[&"seat", &controller, &mandate.tape]);
        (self.seats[place].controller, self.seats[place].mandate) = (controller, mandate);
        self.resume(place, Resume::Owner);
        self.guarded.events.push(Event::Status(seat));
        Ok(())
    }

    pub(super) fn create_bot(&mut self, place: usize) -> Result<(), Error> {
        let state = &mut self.seats[place];
        state.bot_since_tick = None;
        Ok(self.guarded.game.create_bot(
            state.seat,
            state.bot.level,
            state.bot.options.as_ref().map(Tape::root),
        )?)
    }

    pub(super) fn init_bot(&mut self, place: usize) -> Result<(), Error> {
        let state = &mut self.seats[place];
        let match_data = self.guarded.match_data(state.seat)?;
        self.guarded.game.init_bot(state.seat, match_data.root())?;
        state.bot_since_tick = Some(self.tick);
        Ok(())
    }

    /// Latches once one owner has played on two teams that are not allied.
    fn note_opposed_owners(&mut self, place: usize) {
        let state = &self.seats[place];
        if let (Some(owner), Controller::Human | Controller::Agent | Controller::Policy) =
            (state.owner(), state.controller)
        {
            self.owners
                .note_player(owner, self.sides.group_of(state.seat.team));
        }
    }

    /// Stops the seats of the teams that have gone out.
    pub(super) fn retire_seats(&mut self) {
        for place in 0..self.seats.len() {
            let seat = self.seats[place].seat;
            if !self.outcomes.is_out(seat.team) || self.seats[place].frozen.is_some() {
                continue;
            }
            // Once the whole match is over the game stands still, so there is nothing to keep.
            if !self.is_over() {
                self.seats[place].frozen = Some(self.guarded.observe_by_default(seat));
            }
            self.stop_seat(place, "the team is out");
        }
    }

    pub(super) fn stop_seat(&mut self, place: usize, reason: &str) {
        self.part(place);
        self.cancel_deploys(place, reason);
        self.end_streams(|stream| stream.place == place);
        self.resume(place, Resume::Owner);
        let occupant = &mut self.seats[place].occupant;
        occupant.sequence = None;
        occupant
            .policy
            .iter_mut()
            .for_each(|runner| runner.retire());
        // Calls may have been waiting for a policy that will now never load.
        self.mailbox.ring();
    }

    /// The place of a seat that may be changed now.
    pub(super) fn changeable(&self, seat: Seat) -> Result<usize, Error> {
        let place = self.place_of(seat)?;
        self.allow_change()?;
        self.require_in_play(place).map(|()| place)
    }

    pub(super) fn require_in_play(&self, place: usize) -> Result<(), Error> {
        if self.outcomes.is_out(self.seats[place].seat.team) {
            Err(ErrorCode::Forbidden.because("the team is out"))
        } else {
            Ok(())
        }
    }
}
