//! Starts the practice runs and comparisons that a match's seats ask for, and answers them when they end.

use std::sync::Arc;
use std::time::Duration;

use super::Match;
use super::comparing::{conclude_comparison, start_comparison};
use super::practice_game::{Practice, PracticeOrigin};
use crate::control::calls::{Answer, CallResult, ComparisonRequest, PracticeRequest};
use crate::control::events::Channel;
use crate::control::principal::Principal;
use crate::host::calls::OpenCall;
use crate::host::game::Game;
use crate::host::pending_source::PracticeAuthor;
use crate::host::practice::admit_practice;
use crate::host::setup::MatchConfig;
use crate::model::{Error, ErrorCode};

impl<G: Game> Match<G> {
    /// Refuses one more run for a caller that has too many.
    pub(super) fn admit_practice(&self, caller: Principal) -> Result<(), Error> {
        let running = self.practice.callers().chain(self.comparisons.callers());
        let own = running.filter(|other| other.principal == caller);
        admit_practice(self.manifest(), own.count())
    }

    fn practice_origin(&self, call: &OpenCall) -> PracticeOrigin {
        let state = &self.seats[call.place];
        PracticeOrigin {
            owner: state.owner_id(self.id()),
            seat: state.seat(),
            mandate: state.mandate().clone(),
            config: MatchConfig {
                options: self.sides.options().cloned(),
                teams: Some(self.sides.teams().into()),
                alliances: self.sides.alliances().cloned(),
                ..MatchConfig::default()
            },
            active: state.policy().own_for_practice(),
            author: Some(PracticeAuthor {
                reviewer: self.reviewer(call),
                versions: Arc::clone(state.policy().versions()),
            }),
        }
    }

    pub(super) fn start_practice(&mut self, call: OpenCall, request: &PracticeRequest) -> Answer {
        let origin = self.practice_origin(&call);
        let practice = Practice::new(&self.host, origin, request, |setup| {
            self.guard.game().spawn(setup)
        });
        let practice = practice.map_err(|error| self.trace_practice_error(error))?;
        self.practice.start(call, practice, self.mailbox.waker());
        Ok(None)
    }

    pub(super) fn start_comparison(
        &mut self,
        call: OpenCall,
        request: &ComparisonRequest,
    ) -> Answer {
        let series = start_comparison(&self.host, &self.practice_origin(&call), request)?;
        self.comparisons.add(call, series, self.mailbox.waker());
        Ok(None)
    }

    pub(super) fn advance_practice(&mut self, slice: Duration) {
        for run in self.practice.advance(slice, || self.mailbox.waker()) {
            for fault in run.faults {
                self.guard.events().trace(fault);
            }
            let result = run.result.map_err(|error| self.trace_practice_error(error));
            self.reply(run.caller.ticket, result.map(CallResult::from));
        }
    }

    pub(super) fn advance_comparisons(&mut self, slice: Duration) {
        let ended = self.comparisons.advance(
            slice,
            || self.mailbox.waker(),
            |setup| self.guard.game().spawn(setup),
        );
        for (call, series) in ended {
            let result = series
                .map(|series| conclude_comparison(&self.host, series, &self.reviewer(&call)))
                .map_err(|error| self.trace_practice_error(error));
            self.reply(call.ticket, result.map(CallResult::from));
        }
    }

    /// The caller may be an agent, who is not told the cause.
    pub(super) fn trace_practice_error(&mut self, error: Error) -> Error {
        match error.code {
            ErrorCode::GameFailed | ErrorCode::Internal => {
                self.guard.trace_error(Channel::Practice, error)
            }
            _ => error,
        }
    }
}
