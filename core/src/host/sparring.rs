//! The practice runs of a live match: in slices between its ticks, or on the workers.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::args::Arg;
use super::control::Answer;
use super::practice::{Origin, Progress, SLICE};
use super::requests::Request;
use super::{Channel, Error, ErrorCode, Game, GameError, Host, Match, MatchConfig, Practice};
use crate::data::Tape;
use crate::process::{Lane, Task, Waker};

/// Proof that a game can be moved to another thread, which it gives from [`Game::independent`].
pub struct Independent<G>(fn(Shared<G>) -> Task<Finished>);

type Finished = Option<Result<Tape, Error>>;

/// A worker holds the lock while it plays a tick of the game, and never while the policy runs.
type Shared<G> = Arc<Mutex<Option<Practice<G>>>>;

impl<G: Game + Send + 'static> Default for Independent<G> {
    fn default() -> Self {
        Self(|practice| {
            Task::spawn(Lane::Practice, move || {
                loop {
                    let progress = practice.lock().as_mut()?.proceed();
                    match progress {
                        Progress::Played => {}
                        Progress::Needs(work) => work.run(),
                        Progress::Ended(result) => return Some(result),
                    }
                }
            })
        })
    }
}

pub(super) struct Sparring<G> {
    pub request: Request,
    practice: Shared<G>,
    /// Without one, the run goes on in slices.
    worker: Option<Task<Finished>>,
}

impl<G> Drop for Sparring<G> {
    /// No callback of the game may run after its match is gone, so the game is freed here.
    fn drop(&mut self) {
        self.practice.lock().take();
    }
}

impl<G: Game> Sparring<G> {
    pub fn on_progress(&self, waker: Waker) {
        if let Some(task) = &self.worker {
            task.on_ready(waker);
        } else if let Some(practice) = &*self.practice.lock() {
            practice.on_progress(waker);
        }
    }

    fn advance(&mut self, deadline: Instant) -> Finished {
        match &self.worker {
            Some(_) => self.worker.take_if(|task| task.is_ready())?.wait(),
            None => self.practice.lock().as_mut()?.advance_until(deadline),
        }
    }
}

impl<G: Game> Match<G> {
    pub(super) fn practice(&mut self, request: Request, args: &Arg<'_>) -> Answer {
        let limit = self.guarded.manifest.control.practice.map_or(0, |limits| limits.concurrent);
        if self.practices.iter().filter(|run| run.request.principal == request.principal).count()
            >= limit as usize
        {
            return Err(
                ErrorCode::Busy.because(format_args!("the caller has {limit} practice runs under way"))
            );
        }
        let state = &self.seats[request.place];
        let config = MatchConfig {
            options: self.sides.options.clone(),
            teams: Some(self.sides.teams.clone()),
            alliances: self.sides.alliances.as_ref().map(|_| self.sides.groups.clone()),
            ..MatchConfig::default()
        };
        let origin = Origin {
            seat: state.seat,
            mandate: state.mandate.clone(),
            config,
            active: state.occupant.policy.as_ref(),
        };
        let practice = Practice::new(&Host(Arc::clone(&self.host)), origin, args, |setup| {
            self.guarded.game.spawn(setup)
        });
        let practice = practice.map_err(|error| self.report_practice_failure(error))?;
        // With no worker, a whole run would stall this thread.
        let independent = self.guarded.game.independent().filter(|_| Lane::Practice.has_workers());
        let practice = Arc::new(Mutex::new(Some(practice)));
        let worker = independent.map(|Independent(start)| start(Arc::clone(&practice)));
        self.practices.push_back(Sparring { request, practice, worker });
        Ok(None)
    }

    /// The caller may be an agent, who is not told the cause.
    fn report_practice_failure(&mut self, error: Error) -> Error {
        match error.code {
            ErrorCode::GameFailed | ErrorCode::Internal => {
                self.guarded.callback_failed(Channel::Practice, GameError(error.message))
            }
            _ => error,
        }
    }

    /// Spends one slice on the runs, starting with the one that has waited longest.
    pub(super) fn advance_practices(&mut self) {
        if self.practices.is_empty() {
            return;
        }
        let deadline = Instant::now() + SLICE;
        for _ in 0..self.practices.len() {
            let Some(mut sparring) = self.practices.pop_front_if(|_| Instant::now() < deadline) else {
                return;
            };
            let Some(result) = sparring.advance(deadline) else {
                self.practices.push_back(sparring);
                continue;
            };
            let faults = sparring.practice.lock().as_mut().map(Practice::take_faults);
            faults.into_iter().flatten().for_each(|fault| self.guarded.events.trace(fault));
            let result = result.map_err(|error| self.report_practice_failure(error));
            self.reply(sparring.request.ticket, result);
        }
    }
}
