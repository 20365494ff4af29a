//! Lets a seat's occupant look back at its practice runs, and at the match once that is over.

use std::sync::Arc;
use std::time::Duration;

use super::Match;
use crate::control::calls::{Answer, CallResult, ReviewRequest};
use crate::host::calls::OpenCall;
use crate::host::game::Game;
use crate::host::journal::{CommanderJournal, Journal};
use crate::host::played::{PlayedGame, Reviewer, SeatJournal};
use crate::host::replay::RecordedReplay;
use crate::host::review::ReviewSource;
use crate::model::Error;

impl<G: Game> Match<G> {
    /// A team's token may be with several owners, so it does not reach what a commander played elsewhere.
    pub(super) fn reviewer(&self, call: &OpenCall) -> Reviewer {
        let (place, is_shared) = (call.place, call.principal.may_be_shared());
        let state = &self.seats[place];
        match state
            .commander_id()
            .filter(|_| state.commander_link().is_some() && !is_shared)
        {
            Some(id) => Reviewer::Commander(id.into(), state.seat().role),
            None => Reviewer::Occupant(
                Arc::clone(self.mailbox.match_id()),
                place,
                state.occupant_number(),
            ),
        }
    }

    pub(super) fn start_review(&mut self, call: OpenCall, request: &ReviewRequest) -> Answer {
        let run = request.run.as_deref();
        let source = if self.is_over() && run.is_none_or(|run| run == self.id()) {
            let replay = Arc::new(self.recorded_replay()?);
            ReviewSource::InMemory(Arc::new(self.played_game(
                call.place,
                self.id().into(),
                replay,
            )))
        } else {
            ReviewSource::find(&self.host, &self.reviewer(&call), run)?
        };
        let owner = self.seats[call.place].owner_id(self.id());
        self.reviews.add(call, owner, source, request)?;
        self.mailbox.request_poll();
        Ok(None)
    }

    pub(super) fn advance_reviews(&mut self, slice: Duration) {
        if self.reviews.is_empty() {
            return;
        }
        let ended = self.reviews.advance(
            &self.host,
            slice,
            || self.mailbox.waker(),
            |setup| self.guard.game().spawn(setup),
        );
        for (call, result) in ended {
            let result = result.map_err(|error| self.trace_practice_error(error));
            self.reply(call.ticket, result.map(CallResult::from));
        }
    }

    pub(super) fn recorded_replay(&self) -> Result<RecordedReplay, Error> {
        self.recorder
            .replay(self.tick(), &self.sides, &self.outcomes)
    }

    /// What a review calls a game that was no live match.
    pub(super) fn run_name(&self) -> String {
        self.id().replacen("m_", "p_", 1)
    }

    pub(super) fn played_game(
        &self,
        place: usize,
        run: String,
        replay: Arc<RecordedReplay>,
    ) -> PlayedGame {
        PlayedGame {
            run,
            is_practice: !self.is_live(),
            seat: self.seats[place].seat(),
            replay,
            journal: self.seats[place].policy().journal().clone(),
        }
    }

    /// For a seat that is about to change hands. A commander keeps the old journal.
    pub(super) fn start_new_journal(&mut self, place: usize) {
        let now = self.recorder.moment(self.guard.tick());
        let state = &mut self.seats[place];
        let mut old = std::mem::replace(state.policy_mut().journal_mut(), Journal::since(now));
        if let Some(commander) = state.commander_id() {
            old.end_at(now);
            self.departed.add(commander.into(), state.seat(), old);
        }
    }

    /// Of a commander who has had a role twice, the later journal comes last.
    fn commanders_journals(&self) -> impl Iterator<Item = CommanderJournal<'_>> {
        let seated = self.seats.iter().filter_map(|state| {
            Some(CommanderJournal {
                commander: state.commander_id()?,
                seat: state.seat(),
                journal: state.policy().journal(),
            })
        });
        self.departed.iter().chain(seated)
    }

    /// Commanders are back in the lobby when the match is over, and the history gets it only when it is disposed.
    pub(super) fn keep_for_commanders(&mut self) {
        if self.is_kept_for_review || !self.is_over() || self.commanders_journals().next().is_none()
        {
            return;
        }
        self.is_kept_for_review = true;
        // A match without a replay cannot be reviewed.
        let Ok(replay) = self.recorded_replay().map(Arc::new) else {
            return;
        };
        for own in self.commanders_journals() {
            let reviewer = Reviewer::Commander(own.commander.into(), own.seat.role);
            let game = PlayedGame {
                run: self.id().into(),
                is_practice: self.is_practice(),
                seat: own.seat,
                replay: Arc::clone(&replay),
                journal: own.journal.clone(),
            };
            self.host.played().add_game(&reviewer, game);
        }
    }

    pub(super) fn journals_for_history(&self) -> Vec<SeatJournal> {
        let manifest = self.manifest();
        let journals = self.commanders_journals().map(|own| SeatJournal {
            commander: own.commander.into(),
            team: manifest.teams[own.seat.team].clone(),
            role: manifest.roles[own.seat.role].clone(),
            journal: own.journal.clone(),
        });
        journals.collect()
    }
}
