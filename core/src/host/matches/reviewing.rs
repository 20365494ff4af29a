//! Lets a seat's occupant look back at its practice runs, and at the match once that is over.

use std::sync::Arc;
use std::time::Duration;

use super::Match;
use crate::control::calls::{Answer, CallResult, ReviewRequest};
use crate::control::principal::PrincipalKind;
use crate::host::calls::OpenCall;
use crate::host::game::Game;
use crate::host::played::{PlayedGame, Reviewer, SeatJournal};
use crate::host::replay::RecordedReplay;
use crate::host::review::ReviewSource;
use crate::model::Error;

impl<G: Game> Match<G> {
    /// A team's token may be with several owners, so it does not reach what a commander played elsewhere.
    pub(super) fn reviewer(&self, call: &OpenCall) -> Reviewer {
        let (place, principal) = (call.place, call.principal);
        let state = &self.seats[place];
        let is_shared = principal.kind == PrincipalKind::Team && principal.credential.is_some();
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

    pub(super) fn played_game(
        &self,
        place: usize,
        run: String,
        replay: Arc<RecordedReplay>,
    ) -> PlayedGame {
        PlayedGame {
            run,
            is_practice: self.is_practice(),
            seat: self.seats[place].seat(),
            replay,
            journal: self.seats[place].policy().journal().clone(),
        }
    }

    /// Commanders are back in the lobby when the match is over, and the history gets it only when it is disposed.
    pub(super) fn keep_for_commanders(&mut self) {
        let has_commanders = || {
            self.seats
                .iter()
                .any(|state| state.commander_id().is_some())
        };
        if self.is_kept_for_review || !self.is_over() || !has_commanders() {
            return;
        }
        self.is_kept_for_review = true;
        // A match without a replay cannot be reviewed.
        let Ok(replay) = self.recorded_replay().map(Arc::new) else {
            return;
        };
        for place in self.seats.places() {
            if let Some(id) = self.seats[place].commander_id() {
                let reviewer = Reviewer::Commander(id.into(), self.seats[place].seat().role);
                let game = self.played_game(place, self.id().into(), Arc::clone(&replay));
                self.host.played().add_game(&reviewer, game);
            }
        }
    }

    pub(super) fn journals_for_history(&self) -> Vec<SeatJournal> {
        let manifest = self.manifest();
        let journals = self.seats.iter().filter_map(|state| {
            Some(SeatJournal {
                commander: state.commander_id()?.into(),
                team: manifest.teams[state.seat().team].clone(),
                role: manifest.roles[state.seat().role].clone(),
                journal: state.policy().journal().clone(),
            })
        });
        journals.collect()
    }
}
