//! The practice runs of a live match: in slices between its ticks, or on the workers.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::args::Arg;
use super::control::Answer;
use super::practice::{Origin, SLICE};
use super::requests::Request;
use super::{Channel, Error, ErrorCode, Game, GameError, Host, Match, MatchConfig, Practice, Trace};
use crate::data::Tape;
use crate::process::{Lane, Task, Waker};

type Finished = (Option<Result<Tape, Error>>, Vec<Trace>);

/// Proof that a game can be moved to another thread, which it gives from [`Game::independent`].
pub struct Independent<G>(fn(Practice<G>) -> OnWorker);

impl<G: Game + Send + 'static> Default for Independent<G> {
    fn default() -> Self {
        Self(|mut practice| {
            let cancelled = Arc::new(AtomicBool::new(false));
            let flag = Arc::clone(&cancelled);
            let run = move || (practice.advance_until(None, || flag.load(Relaxed)), practice.take_faults());
            OnWorker { task: Some(Task::spawn(Lane::Practice, run)), cancelled }
        })
    }
}

struct OnWorker {
    task: Option<Task<Finished>>,
    cancelled: Arc<AtomicBool>,
}

impl Drop for OnWorker {
    /// No callback of the game may run after its match is gone, so this waits out the current tick.
    fn drop(&mut self) {
        self.cancelled.store(true, Relaxed);
        self.task.take().map(Task::wait);
    }
}

enum Run<G> {
    Sliced(Box<Practice<G>>),
    OnWorker(OnWorker),
}

pub(super) struct Sparring<G> {
    pub request: Request,
    run: Run<G>,
}

impl<G: Game> Sparring<G> {
    pub fn on_progress(&self, waker: Waker) {
        match &self.run {
            Run::Sliced(practice) => practice.on_progress(waker),
            Run::OnWorker(OnWorker { task: Some(task), .. }) => task.on_ready(waker),
            Run::OnWorker(_) => waker(),
        }
    }

    fn advance(&mut self, deadline: Instant) -> Finished {
        match &mut self.run {
            Run::Sliced(practice) => {
                (practice.advance_until(Some(deadline), || false), practice.take_faults())
            }
            Run::OnWorker(worker) => {
                worker.task.take_if(|task| task.is_ready()).map(Task::wait).unwrap_or_default()
            }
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
        let run = match self.guarded.game.independent().filter(|_| Lane::Practice.has_workers()) {
            Some(Independent(start)) => Run::OnWorker(start(practice)),
            None => Run::Sliced(Box::new(practice)),
        };
        self.practices.push_back(Sparring { request, run });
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
            let (result, faults) = sparring.advance(deadline);
            faults.into_iter().for_each(|fault| self.guarded.events.trace(fault));
            match result {
                Some(result) => {
                    let result = result.map_err(|error| self.report_practice_failure(error));
                    self.reply(sparring.request.ticket, result);
                }
                None => self.practices.push_back(sparring),
            }
        }
    }
}
