//! Runs practice games beside a live one: in slices between its ticks, or on the workers.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::{Duration, Instant};

use crate::control::calls::PracticeResult;
use crate::control::events::Trace;
use crate::host::stepwise::{Ending, GameOnWorkers, StartOnWorkers, Stepwise};
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode};
use crate::process::{Lane, OwnerId, Waker};

/// Practice gets this much even of a step that is at its deadline, so that it never starves.
pub(crate) const SHORTEST_SLICE: Duration = Duration::from_micros(200);

/// A practice game, which can be played a little at a time.
pub(crate) trait PracticeGame: Stepwise<PracticeResult> {
    fn owner(&self) -> OwnerId;

    /// Plays until `deadline`, with the policy on a worker.
    fn play_until(&mut self, deadline: Instant) -> Ending<PracticeResult>;

    /// Calls `waker` when there is something to play.
    fn wake_on_progress(&self, waker: Waker);

    /// The game's first fault on each channel.
    fn take_game_faults(&mut self) -> Vec<Trace>;
}

enum Place<P> {
    /// It goes on in slices.
    Here(Box<P>),
    OnWorkers(GameOnWorkers<P, PracticeResult>),
}

struct PracticeRun<P> {
    owner: OwnerId,
    game: Place<P>,
    /// A waker is waiting for its progress.
    is_watched: Arc<AtomicBool>,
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
        match &self.game {
            Place::Here(game) => game.wake_on_progress(waker),
            Place::OnWorkers(game) => game.on_end(waker),
        }
    }

    /// Once it has ended: its result, and the game's faults.
    fn advance(
        &mut self,
        deadline: Instant,
    ) -> Option<(Result<PracticeResult, Error>, Vec<Trace>)> {
        match &mut self.game {
            // While its policy is at work, waiting for that would use up the others' time.
            Place::Here(_) if self.is_watched.load(Acquire) => None,
            Place::Here(game) => Some((game.play_until(deadline)?, game.take_game_faults())),
            Place::OnWorkers(game) => {
                let (mut game, result) = game.take_ended()?;
                Some((result, game.take_game_faults()))
            }
        }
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
    start_on_workers: Option<StartOnWorkers<P, PracticeResult>>,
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
        self.start_on_workers = Some(GameOnWorkers::start);
    }

    /// `waker` is called when [`Self::advance`] has something to do.
    pub fn start(&mut self, caller: C, game: P, waker: Waker) {
        let owner = game.owner();
        // With no worker, a whole run would stall this thread.
        let start = self
            .start_on_workers
            .filter(|_| Lane::Practice.has_workers());
        let game = match start {
            Some(start) => Place::OnWorkers(start(game, Lane::Practice, owner)),
            None => Place::Here(Box::new(game)),
        };
        let run = PracticeRun {
            owner,
            game,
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
                Some((result, faults)) => ended.push(EndedRun {
                    caller,
                    result,
                    faults,
                }),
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
    use crate::host::stepwise::Progress;

    /// It ends the first time that it is played.
    struct ShortGame(OwnerId);

    impl Stepwise<PracticeResult> for ShortGame {
        fn proceed(&mut self) -> Progress<PracticeResult> {
            Progress::Ended(Box::new(Err(ErrorCode::Internal.because("ended"))))
        }
    }

    impl PracticeGame for ShortGame {
        fn owner(&self) -> OwnerId {
            self.0
        }

        fn play_until(&mut self, _: Instant) -> Ending<PracticeResult> {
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
