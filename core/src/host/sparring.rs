//! Practice runs beside a live game: in slices between its ticks, or on the workers.

use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::Instant;

use parking_lot::Mutex;

use super::args::Arg;
use super::control::Answer;
use super::practice::{Origin, Progress, SLICE};
use super::requests::Request;
use super::{
    Channel, Error, ErrorCode, Game, GameError, Host, Match, MatchConfig, Practice, Trace,
};
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::process::{Lane, OwnerId, Task, Waker};

/// Proof that a game can be moved to another thread, which it gives from [`Game::independent`].
pub struct Independent<G>(fn(Shared<G>, OwnerId) -> Task<Finished>);

type Finished = Option<Result<Tape, Error>>;

/// A worker holds the lock while it plays a tick of the game, and never while the policy runs.
type Shared<G> = Arc<Mutex<Option<Practice<G>>>>;

impl<G: Game + Send + 'static> Default for Independent<G> {
    fn default() -> Self {
        Self(|practice, owner| {
            let (task, finish) = Task::promised();
            queue_slice(practice, owner, Box::new(finish));
            task
        })
    }
}

/// A run goes back in the queue after each slice, so that a long one keeps no worker to itself.
fn queue_slice<G: Game + Send + 'static>(
    practice: Shared<G>,
    owner: OwnerId,
    finish: Box<dyn FnOnce(Finished) + Send>,
) {
    Lane::Practice.submit_for(owner, move || {
        match catch_unwind(AssertUnwindSafe(|| play_slice(&practice))) {
            Ok(ControlFlow::Continue(())) => queue_slice(practice, owner, finish),
            Ok(ControlFlow::Break(finished)) => finish(finished),
            Err(panic) => finish(Some(Err(
                ErrorCode::Internal.because(crate::panic_message(&*panic))
            ))),
        }
    });
}

fn play_slice<G: Game>(practice: &Shared<G>) -> ControlFlow<Finished> {
    let deadline = Instant::now() + SLICE;
    // With no worker, the next slice would run inside this one.
    while Instant::now() < deadline || !Lane::Practice.has_workers() {
        let progress = practice.lock().as_mut().map(Practice::proceed);
        match progress {
            Some(Progress::Played) => {}
            Some(Progress::Needs(work)) => work.run(),
            Some(Progress::Ended(result)) => return ControlFlow::Break(Some(result)),
            None => return ControlFlow::Break(None),
        }
    }
    ControlFlow::Continue(())
}

/// One run, for the caller `caller`.
pub(crate) struct Sparring<G, C> {
    pub caller: C,
    owner: OwnerId,
    practice: Shared<G>,
    /// Without one, the run goes on in slices.
    worker: Option<Task<Finished>>,
    /// A waker is waiting for its progress.
    is_watched: Arc<AtomicBool>,
}

impl<G, C> Drop for Sparring<G, C> {
    /// No callback of the game may run after its match is gone, so the game is freed here.
    fn drop(&mut self) {
        self.practice.lock().take();
    }
}

impl<G: Game, C> Sparring<G, C> {
    /// Refuses one more for a caller that has `running`.
    pub fn admit(manifest: &Manifest, running: usize) -> Result<(), Error> {
        let limit = manifest
            .control
            .practice
            .map_or(0, |limits| limits.concurrent);
        if running < limit as usize {
            return Ok(());
        }
        Err(ErrorCode::Busy.because(format_args!(
            "the caller has {limit} practice runs under way"
        )))
    }

    pub fn start(caller: C, mut practice: Practice<G>, waker: Waker) -> Self {
        // With no worker, a whole run would stall this thread.
        let independent = practice
            .played
            .game()
            .independent()
            .filter(|_| Lane::Practice.has_workers());
        let owner = practice.owner();
        let practice = Arc::new(Mutex::new(Some(practice)));
        let worker = independent.map(|Independent(start)| start(Arc::clone(&practice), owner));
        let run = Self {
            caller,
            owner,
            practice,
            worker,
            is_watched: Arc::default(),
        };
        run.watch(waker);
        run
    }

    fn watch(&self, waker: Waker) {
        if self.is_watched.swap(true, AcqRel) {
            return;
        }
        let is_watched = Arc::clone(&self.is_watched);
        let waker = Box::new(move || {
            is_watched.store(false, Release);
            waker();
        });
        if let Some(task) = &self.worker {
            task.on_ready(waker);
        } else if let Some(practice) = &*self.practice.lock() {
            practice.on_progress(waker);
        }
    }

    fn advance(&mut self, deadline: Instant) -> Finished {
        match &self.worker {
            Some(_) => self.worker.take_if(|task| task.is_ready())?.wait(),
            // Its policy is still at work, and waiting for that would use up the others' time.
            None if self.is_watched.load(Acquire) => None,
            None => self.practice.lock().as_mut()?.advance_until(deadline),
        }
    }

    pub fn take_faults(&self) -> Vec<Trace> {
        self.practice
            .lock()
            .as_mut()
            .map(Practice::take_faults)
            .unwrap_or_default()
    }

    /// Puts every owner's first run before anyone's second, and so on. Each owner's own order stays.
    fn interleave_owners(runs: &mut VecDeque<Self>) {
        let mut counts = HashMap::<OwnerId, usize>::new();
        let mut numbered = Vec::with_capacity(runs.len());
        for run in runs.drain(..) {
            let count = counts.entry(run.owner).or_default();
            *count += 1;
            numbered.push((*count, run));
        }
        numbered.sort_by_key(|(number, _)| *number);
        runs.extend(numbered.into_iter().map(|(_, run)| run));
    }

    /// Spends one slice on `runs`, with their owners taking turns. Gives those that ended.
    pub fn advance_all(
        runs: &mut VecDeque<Self>,
        waker: impl Fn() -> Waker,
    ) -> Vec<(Self, Result<Tape, Error>)> {
        let mut ended = Vec::new();
        let Some(deadline) = runs.front().map(|_| Instant::now() + SLICE) else {
            return ended;
        };
        Self::interleave_owners(runs);
        for _ in 0..runs.len() {
            let Some(mut run) = runs.pop_front_if(|_| Instant::now() < deadline) else {
                break;
            };
            match run.advance(deadline) {
                Some(result) => ended.push((run, result)),
                None => runs.push_back(run),
            }
        }
        runs.iter().for_each(|run| run.watch(waker()));
        ended
    }
}

impl<G: Game> Match<G> {
    pub(super) fn practice(&mut self, request: Request, args: &Arg<'_>) -> Answer {
        let running = self
            .practices
            .iter()
            .filter(|run| run.caller.principal == request.principal)
            .count();
        Sparring::<G, Request>::admit(&self.guarded.manifest, running)?;
        let state = &self.seats[request.place];
        let config = MatchConfig {
            options: self.sides.options.clone(),
            teams: Some(self.sides.teams.clone()),
            alliances: self
                .sides
                .alliances
                .as_ref()
                .map(|_| self.sides.groups.clone()),
            ..MatchConfig::default()
        };
        let installed = state.occupant.policy.as_ref();
        let is_spent = installed.is_some_and(|runner| runner.is_spent() && !runner.is_private);
        let origin = Origin {
            owner: self.owner_id(request.place),
            seat: state.seat,
            mandate: state.mandate.clone(),
            config,
            active: state.occupant.policies.own.clone().filter(|_| !is_spent),
        };
        let practice = Practice::new(&Host(Arc::clone(&self.host)), origin, args, |setup| {
            self.guarded.game.spawn(setup)
        });
        let practice = practice.map_err(|error| self.report_practice_failure(error))?;
        self.practices
            .push_back(Sparring::start(request, practice, self.mailbox.waker()));
        Ok(None)
    }

    /// The caller may be an agent, who is not told the cause.
    fn report_practice_failure(&mut self, error: Error) -> Error {
        match error.code {
            ErrorCode::GameFailed | ErrorCode::Internal => self
                .guarded
                .callback_failed(Channel::Practice, GameError(error.message)),
            _ => error,
        }
    }

    pub(super) fn advance_practices(&mut self) {
        for (run, result) in Sparring::advance_all(&mut self.practices, || self.mailbox.waker()) {
            run.take_faults()
                .into_iter()
                .for_each(|fault| self.guarded.events.trace(fault));
            let result = result.map_err(|error| self.report_practice_failure(error));
            self.reply(run.caller.ticket, result);
        }
    }
}
