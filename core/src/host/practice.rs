//! Runs practice games beside a live one: in slices between its ticks, or on the workers.

use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::control::calls::PracticeResult;
use crate::control::events::Trace;
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode};
use crate::process::{Lane, OwnerId, Task, Waker, Work};

/// The most that one poll spends on practice, besides one tick of the game.
pub(crate) const SLICE: Duration = Duration::from_millis(2);
/// Practice gets this much even of a step that is at its deadline, so that it never starves.
pub(crate) const SHORTEST_SLICE: Duration = Duration::from_micros(200);

/// `None` while the run goes on, or if it was dropped.
type RunResult = Option<Result<PracticeResult, Error>>;

pub(crate) enum Progress {
    Played,
    /// It cannot go on until this work of the policy is done.
    Needs(Arc<dyn Work>),
    Ended(Box<Result<PracticeResult, Error>>),
}

/// A practice game, which can be played a little at a time.
pub(crate) trait PracticeGame {
    fn owner(&self) -> OwnerId;

    /// Plays at most one tick of the game, and leaves all of the policy's work to the caller.
    fn proceed(&mut self) -> Progress;

    /// Plays until `deadline`, with the policy on a worker.
    fn play_until(&mut self, deadline: Instant) -> RunResult;

    /// Calls `waker` when there is something to play.
    fn wake_on_progress(&self, waker: Waker);

    /// The game's first fault on each channel.
    fn take_game_faults(&mut self) -> Vec<Trace>;
}

/// A worker holds the lock while it plays a tick of the game, and never while the policy runs.
type SharedGame<P> = Arc<Mutex<Option<P>>>;

type StartOnWorkers<P> = fn(SharedGame<P>, OwnerId) -> Task<RunResult>;

fn start_on_workers<P: PracticeGame + Send + 'static>(
    game: SharedGame<P>,
    owner: OwnerId,
) -> Task<RunResult> {
    let (task, finish) = Task::promised();
    queue_slice(game, owner, Box::new(finish));
    task
}

/// A run goes back in the queue after each slice, so that a long one keeps no worker to itself.
fn queue_slice<P: PracticeGame + Send + 'static>(
    game: SharedGame<P>,
    owner: OwnerId,
    finish: Box<dyn FnOnce(RunResult) + Send>,
) {
    Lane::Practice.submit_for(owner, move || {
        match catch_unwind(AssertUnwindSafe(|| play_slice(&game))) {
            Ok(ControlFlow::Continue(())) => queue_slice(game, owner, finish),
            Ok(ControlFlow::Break(result)) => finish(result),
            Err(panic) => finish(Some(Err(
                ErrorCode::Internal.because(crate::panic_message(&*panic))
            ))),
        }
    });
}

fn play_slice<P: PracticeGame>(game: &SharedGame<P>) -> ControlFlow<RunResult> {
    let deadline = Instant::now() + SLICE;
    // With no worker, the next slice would run inside this one.
    while Instant::now() < deadline || !Lane::Practice.has_workers() {
        let progress = game.lock().as_mut().map(P::proceed);
        match progress {
            Some(Progress::Played) => {}
            Some(Progress::Needs(work)) => work.run(),
            Some(Progress::Ended(result)) => return ControlFlow::Break(Some(*result)),
            None => return ControlFlow::Break(None),
        }
    }
    ControlFlow::Continue(())
}

struct PracticeRun<P> {
    owner: OwnerId,
    game: SharedGame<P>,
    /// Without one, the run goes on in slices.
    worker: Option<Task<RunResult>>,
    /// A waker is waiting for its progress.
    is_watched: Arc<AtomicBool>,
}

impl<P> Drop for PracticeRun<P> {
    /// No callback of the game may run after its match is gone, so the game is freed here.
    fn drop(&mut self) {
        self.game.lock().take();
    }
}

impl<P: PracticeGame> PracticeRun<P> {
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
        } else if let Some(game) = &*self.game.lock() {
            game.wake_on_progress(waker);
        }
    }

    fn advance(&mut self, deadline: Instant) -> RunResult {
        if self.worker.is_some() {
            return self.worker.take_if(|task| task.is_ready())?.wait();
        }
        // While its policy is at work, waiting for that would use up the others' time.
        if self.is_watched.load(Acquire) {
            return None;
        }
        self.game.lock().as_mut()?.play_until(deadline)
    }
}

/// A run that has ended.
pub(crate) struct EndedRun<C> {
    pub caller: C,
    pub result: Result<PracticeResult, Error>,
    /// For the game's developer.
    pub faults: Vec<Trace>,
}

/// The runs of a match or of the lobby, each with a caller of the type `C`.
pub(crate) struct PracticeRuns<P, C> {
    runs: VecDeque<(C, PracticeRun<P>)>,
    /// Set once the game has declared that it may be moved to another thread.
    start_on_workers: Option<StartOnWorkers<P>>,
}

impl<P, C> Default for PracticeRuns<P, C> {
    fn default() -> Self {
        Self {
            runs: VecDeque::new(),
            start_on_workers: None,
        }
    }
}

/// Refuses one more run for a caller that has `running`.
pub(crate) fn admit_practice(manifest: &Manifest, running: usize) -> Result<(), Error> {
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

impl<P, C> PracticeRuns<P, C> {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn callers(&self) -> impl Iterator<Item = &C> {
        self.runs.iter().map(|(caller, _)| caller)
    }

    /// Stops the other runs.
    pub fn keep_wanted(&mut self, is_wanted: impl Fn(&C) -> bool) {
        self.runs.retain(|(caller, _)| is_wanted(caller));
    }
}

impl<P: PracticeGame, C> PracticeRuns<P, C> {
    pub fn use_workers(&mut self)
    where
        P: Send + 'static,
    {
        self.start_on_workers = Some(start_on_workers);
    }

    /// `waker` is called when [`Self::advance`] has something to do.
    pub fn start(&mut self, caller: C, game: P, waker: Waker) {
        let owner = game.owner();
        let game = Arc::new(Mutex::new(Some(game)));
        // With no worker, a whole run would stall this thread.
        let start = self
            .start_on_workers
            .filter(|_| Lane::Practice.has_workers());
        let worker = start.map(|start| start(Arc::clone(&game), owner));
        let run = PracticeRun {
            owner,
            game,
            worker,
            is_watched: Arc::default(),
        };
        run.watch(waker);
        self.runs.push_back((caller, run));
    }

    /// Puts every owner's first run before anyone's second, and so on. Each owner's own order stays.
    fn interleave_owners(&mut self) {
        let mut counts = HashMap::<OwnerId, usize>::new();
        let mut numbered = Vec::with_capacity(self.runs.len());
        for (caller, run) in self.runs.drain(..) {
            let count = counts.entry(run.owner).or_default();
            *count += 1;
            numbered.push((*count, (caller, run)));
        }
        numbered.sort_by_key(|(number, _)| *number);
        self.runs.extend(numbered.into_iter().map(|(_, run)| run));
    }

    /// Spends `slice` on the runs, with their owners taking turns. Gives those that ended.
    pub fn advance(&mut self, slice: Duration, waker: impl Fn() -> Waker) -> Vec<EndedRun<C>> {
        let mut ended = Vec::new();
        if self.runs.is_empty() {
            return ended;
        }
        let deadline = Instant::now() + slice;
        self.interleave_owners();
        for _ in 0..self.runs.len() {
            let Some((caller, mut run)) = self.runs.pop_front_if(|_| Instant::now() < deadline)
            else {
                break;
            };
            match run.advance(deadline) {
                Some(result) => {
                    let faults = run
                        .game
                        .lock()
                        .as_mut()
                        .map(P::take_game_faults)
                        .unwrap_or_default();
                    ended.push(EndedRun {
                        caller,
                        result,
                        faults,
                    });
                }
                None => self.runs.push_back((caller, run)),
            }
        }
        for (_, run) in &self.runs {
            run.watch(waker());
        }
        ended
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It ends the first time that it is played.
    struct ShortGame(OwnerId);

    impl PracticeGame for ShortGame {
        fn owner(&self) -> OwnerId {
            self.0
        }

        fn proceed(&mut self) -> Progress {
            Progress::Ended(Box::new(Err(ErrorCode::Internal.because("ended"))))
        }

        fn play_until(&mut self, _: Instant) -> RunResult {
            Some(Err(ErrorCode::Internal.because("ended")))
        }

        fn wake_on_progress(&self, waker: Waker) {
            waker();
        }

        fn take_game_faults(&mut self) -> Vec<Trace> {
            Vec::new()
        }
    }

    #[test]
    fn owners_take_turns() {
        let mut runs = PracticeRuns::default();
        for name in ["a1", "a2", "a3", "b1", "c1", "b2"] {
            runs.start(name, ShortGame(OwnerId::of(&name[..1])), Box::new(|| ()));
        }
        runs.interleave_owners();
        assert_eq!(
            runs.callers().copied().collect::<Vec<_>>(),
            ["a1", "b1", "c1", "a2", "b2", "a3"]
        );
    }
}
