//! How a match starts, pauses and ends.

use std::sync::Arc;

use super::Match;
use crate::control::calls::LobbyStart;
use crate::control::events::{Channel, Event};
use crate::control::mail::{Debrief, Departure};
use crate::control::principal::Principal;
use crate::host::game::Game;
use crate::host::holds::{Paused, Readiness, ReadinessView, ReadyCheck};
use crate::host::library_link::FinishedMatch;
use crate::host::outcomes::MatchResult;
use crate::host::replay::ResumeReason;
use crate::host::setup::ReadySeconds;
use crate::model::{Controller, Error, ErrorCode};

impl<G: Game> Match<G> {
    /// Whether the match is neither over nor halted.
    pub fn is_running(&self) -> bool {
        !self.steps.is_halted() && !self.is_over()
    }

    /// Whether every team's outcome is final.
    pub fn is_over(&self) -> bool {
        self.outcomes.is_over()
    }

    /// Whether a step would do something: the match is not over, halted, held or paused, and a turn-based
    /// one does not wait for a move.
    pub fn can_tick(&self) -> bool {
        self.is_free_to_play() && !self.waits_for_move()
    }

    pub(super) fn is_free_to_play(&self) -> bool {
        self.is_running() && !self.start.is_held() && !self.pauses.is_paused()
    }

    /// Keeps a match at its first tick from starting, until [`Self::start`].
    pub fn hold_start(&mut self) -> Result<(), Error> {
        self.change(|this| {
            this.require_holdable()?;
            this.start.hold();
            Ok(())
        })
    }

    /// Holds the start until every assigned seat is ready, or for at most `seconds`.
    pub fn begin_ready_check(&mut self, seconds: ReadySeconds) -> Result<(), Error> {
        self.change(|this| {
            this.require_holdable()?;
            this.start
                .begin_ready_check(seconds, this.host.clock().now());
            Ok(())
        })
    }

    /// Runs the ready check, and gives its state. It is `None` once the match is not held.
    pub fn ready_check(&mut self) -> Option<ReadyCheck> {
        self.change_freely(|_| ());
        self.start.is_held().then(|| ReadyCheck {
            deadline: self.start.ready_deadline(),
            seats: self.readiness(),
        })
    }

    /// One row for each assigned seat.
    pub fn readiness(&self) -> Vec<Readiness> {
        self.readiness_view().rows(self.manifest())
    }

    /// Says what the agents of a held match are waiting for.
    pub fn set_lobby_start(&mut self, start: LobbyStart) {
        self.change_freely(|this| this.start.announce(start));
    }

    /// Ends any hold, whoever is ready.
    pub fn start(&mut self) -> Result<(), Error> {
        self.change(|this| {
            this.require_changeable()?;
            this.end_hold();
            Ok(())
        })
    }

    /// The absent agents that the match waits for, if any.
    pub fn paused(&mut self) -> Option<Paused> {
        self.change_freely(|_| ());
        self.pauses.describe(self.manifest(), self.tick())
    }

    /// Has `team` concede. The game decides its outcome, now or later.
    pub fn forfeit(&mut self, team: usize) -> Result<(), Error> {
        self.change(|this| {
            this.sides.position_of(team)?;
            this.require_endable()?;
            this.take_out(team)
        })
    }

    /// Ends the match with `result`. It does nothing if the match is over.
    pub fn end(&mut self, result: &MatchResult) -> Result<(), Error> {
        self.change(|this| {
            this.require_endable()?;
            if !this.is_over() {
                this.outcomes.end(this.guard.game(), &this.sides, result)?;
                this.conclude_early();
            }
            Ok(())
        })
    }

    /// Stops for good, with no outcome. Waits return, and other open calls and later ones are `forbidden`.
    pub fn halt(&mut self) {
        self.change_freely(Self::stop_for_good);
    }

    /// Halts the match and hands it to the host's history. Gives its last events.
    pub fn dispose(mut self) -> Vec<Event> {
        self.stop_for_good();
        if let Some(library) = self.host.library().filter(|_| self.is_live()) {
            library.archive(FinishedMatch {
                id: Arc::clone(self.mailbox.match_id()),
                summary: self.summary(),
                replay: self.recorded_replay(),
                journals: self.journals_for_history(),
            });
        }
        self.take_events()
    }

    fn require_holdable(&self) -> Result<(), Error> {
        self.require_changeable()?;
        if self.steps.has_begun_any() {
            return Err(
                ErrorCode::Invalid.because("a match can be held only before its first tick")
            );
        }
        Ok(())
    }

    pub(crate) fn require_endable(&self) -> Result<(), Error> {
        self.require_changeable()?;
        if self.recorder.is_persistent() {
            return Err(ErrorCode::Invalid.because("a persistent match has no outcome"));
        }
        Ok(())
    }

    pub(super) fn readiness_view(&self) -> ReadinessView<'_> {
        ReadinessView {
            seats: &self.seats,
            calls: &self.calls,
            outcomes: &self.outcomes,
        }
    }

    /// Whether game time may never come to end a wait, so that the wall clock has to.
    pub(super) fn stands_still(&self) -> bool {
        self.is_turn_based() || !self.is_free_to_play() || self.steps.is_stalled()
    }

    /// Runs the ready check, follows the turns and decides pauses. Inside a tick it only follows the turns.
    pub(super) fn update_holds(&mut self) {
        if self.steps.is_under_way() || !self.is_running() {
            return self.update_turns();
        }
        if let Some(deadline) = self.start.ready_deadline()
            && self
                .readiness_view()
                .ends_check(deadline, self.host.clock().now())
        {
            self.end_hold();
        }
        self.update_turns();
        if !self.start.is_held() && !self.is_practice() {
            self.pauses.update(
                &mut self.guard,
                &mut self.recorder,
                &self.seats,
                &self.calls,
                &self.outcomes,
                self.host.clock(),
            );
        }
        self.run_move_clocks();
    }

    fn end_hold(&mut self) {
        let was_ready_check = self.start.ready_deadline().is_some();
        self.start.release();
        if !was_ready_check {
            return;
        }
        for place in self.readiness_view().places_without_policy() {
            if let Err(error) = self.switch_controller(place, Controller::Bot, None) {
                self.guard.trace_error(Channel::Bot, error);
            }
        }
    }

    pub(super) fn take_out(&mut self, team: usize) -> Result<(), Error> {
        if self.outcomes.forfeit(self.guard.game(), team)? {
            self.recorder.note_forfeit(self.guard.tick(), team);
            self.read_outcomes()?;
            self.show_change();
        }
        Ok(())
    }

    pub(super) fn forfeit_failed_policies(&mut self) -> Result<(), Error> {
        for place in self.seats.places() {
            let (state, team) = (&self.seats[place], self.seats[place].seat().team);
            if state.must_forfeit() && !self.outcomes.is_out(team) {
                self.records
                    .note_policy_failure(place, state, self.guard.tick());
                self.take_out(team)?;
            }
        }
        Ok(())
    }

    /// Shows everyone a change that came between ticks, since no tick may follow.
    pub(super) fn show_change(&mut self) {
        self.views.push(&mut self.guard);
        self.observers.record(&mut self.guard, &self.outcomes);
    }

    pub(super) fn read_outcomes(&mut self) -> Result<(), Error> {
        if self.recorder.is_persistent() {
            return Ok(());
        }
        // The teams that were read before a failure are still dealt with.
        let read = self.outcomes.read(self.guard.game());
        self.recorder
            .note_outcomes(&mut self.guard, &self.sides, &self.outcomes);
        if self.outcomes.rank_if_final(&mut self.guard, &self.sides) {
            self.conclude();
        } else {
            self.retire_seats();
        }
        read
    }

    /// For outcomes that the host has given, and not the game.
    pub(super) fn conclude_early(&mut self) {
        self.recorder.note_end();
        self.conclude();
        self.show_change();
    }

    fn conclude(&mut self) {
        self.start.release();
        self.leave_debriefs();
        self.retire_seats();
        self.metrics.finish(&mut self.guard);
        // Open calls go on, so that a wait still learns the outcome.
        self.tokens.revoke_at_end();
        if let Some(standings) = self.outcomes.standings() {
            self.guard.events().push(Event::Ended(standings.into()));
        }
    }

    /// A commander cannot ask its seat anything after the end, so its tool is left what it will want to know.
    fn leave_debriefs(&mut self) {
        if !self.is_live() || !self.host.has_gateway() {
            return;
        }
        for state in self.seats.iter() {
            if state.commander_link().is_some() || state.controller() == Controller::Agent {
                let report = self.guard.report(state.seat().team).ok();
                self.mailbox.leave_debrief(
                    state.seat(),
                    Debrief {
                        report,
                        policy: state.policy().stats().cloned(),
                    },
                );
            }
        }
    }

    /// Stops the seats of the teams that have gone out.
    fn retire_seats(&mut self) {
        for place in self.seats.places() {
            let state = &mut self.seats[place];
            if !self.outcomes.is_out(state.seat().team) || state.is_frozen() {
                continue;
            }
            state.keep_last_events(&mut self.guard);
            // Once the whole match is over the game stands still, so there is nothing to keep.
            if !self.outcomes.is_over() {
                state.freeze(&mut self.guard);
            }
            self.stop_seat(place, "the team is out");
        }
        self.keep_for_commanders();
    }

    pub(super) fn stop_for_good(&mut self) {
        const REASON: &str = "the match was halted";
        self.steps.halt();
        // Waits return with a result, before the other calls fail.
        self.resolve_waits();
        for place in self.seats.places() {
            self.stop_seat(place, REASON);
        }
        self.fail_calls(|_| true, &ErrorCode::Forbidden.because(REASON));
        self.metrics.finish(&mut self.guard);
        self.host.played().forget_occupants(self.id());
    }

    fn stop_seat(&mut self, place: usize, reason: &str) {
        self.release_occupant(place);
        self.cancel_deploys(place, reason);
        self.streams
            .end_of_seat(self.guard.events(), self.seats[place].seat());
        self.pauses.resume(
            &mut self.guard,
            &mut self.recorder,
            place,
            ResumeReason::Owner,
        );
        self.seats[place].stop();
        // Calls may have been waiting for a policy that will now never load.
        self.mailbox.request_poll();
    }

    /// Counts the seat's outcome if it has one, and returns its commander to the lobby.
    pub(super) fn release_occupant(&mut self, place: usize) {
        self.detach_saving(place);
        let tick = self.tick();
        let verdict = self.records.judge(place, &self.seats, &self.outcomes, tick);
        let state = &mut self.seats[place];
        if verdict.counts_for_draft
            && let (Some(id), Some(outcome), Some(library)) = (
                state.policy().drafted(),
                verdict.outcome,
                self.host.library(),
            )
        {
            library.count_outcome(id, outcome);
        }
        let events = state
            .event_reader(Principal::agent(state.seat()))
            .last_events()
            .clone();
        state.release_commander(Departure {
            events,
            tick: Some(tick),
            outcome: verdict.outcome,
            counts: verdict.counts_for_commander,
        });
    }
}
