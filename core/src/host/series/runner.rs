//! Plays several games at once: whole on the workers, or by turns on the caller's thread.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use super::helpers::Helpers;
use crate::host::stepwise::{GameOnWorkers, Progress, StartOnWorkers, Stepwise};
use crate::model::Error;
use crate::process::{Lane, OwnerId, Task, Waker, Work};

/// What the thread that advances the games may do.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caller {
    /// It has nothing else to do, so it runs policies too, and waits.
    Blocks,
    /// It only steps games.
    Polls,
}

enum Running<P, T> {
    Here {
        game: Box<P>,
        needs: Option<Arc<dyn Work>>,
    },
    OnWorkers(GameOnWorkers<P, T>),
}

/// A game that has ended, under its number.
pub(crate) type Ended<T> = (u64, Result<T, Error>);

pub(crate) struct GameRunner<P, T> {
    lane: Lane,
    owner: OwnerId,
    games: VecDeque<(u64, Running<P, T>)>,
    helpers: Arc<Helpers>,
    /// Set once the game has declared that it may be moved to another thread.
    start_on_workers: Option<StartOnWorkers<P, T>>,
}

impl<P, T> Drop for GameRunner<P, T> {
    fn drop(&mut self) {
        self.helpers.clear();
    }
}

impl<P: Stepwise<T>, T: Send + 'static> GameRunner<P, T> {
    pub fn new(lane: Lane, owner: OwnerId) -> Self {
        Self {
            lane,
            owner,
            games: VecDeque::new(),
            helpers: Helpers::new(lane, owner),
            start_on_workers: None,
        }
    }

    pub fn use_workers(&mut self)
    where
        P: Send + 'static,
    {
        self.start_on_workers = Some(GameOnWorkers::start);
    }

    pub fn len(&self) -> usize {
        self.games.len()
    }

    /// How many games keep all its threads busy.
    pub fn capacity(&self) -> usize {
        match (self.lane.workers(), self.start_on_workers) {
            (0, _) => 1,
            (workers, Some(_)) => 2 * workers,
            // The caller steps some while the workers think for the others.
            (workers, None) => (8 * workers).min(64),
        }
    }

    pub fn start(&mut self, number: u64, game: P) {
        // With no worker, a whole game would stall this thread.
        let running = match self.start_on_workers.filter(|_| self.lane.has_workers()) {
            Some(start) => {
                let started = start(game, self.lane, self.owner);
                started.on_end(self.news_waker());
                Running::OnWorkers(started)
            }
            None => Running::Here {
                game: Box::new(game),
                needs: None,
            },
        };
        self.games.push_back((number, running));
    }

    fn news_waker(&self) -> Waker {
        let helpers = Arc::clone(&self.helpers);
        Box::new(move || helpers.note_news())
    }

    /// Has `work` done, which belongs to no game, and may be another thread's to finish.
    pub fn add_work(&self, work: Arc<dyn Work>) {
        work.on_ready(self.news_waker());
        self.helpers.add(work);
    }

    /// Stops all games, and wakes the caller.
    pub fn clear(&mut self) {
        self.games.clear();
        self.helpers.clear();
    }

    /// Call it before looking for anything to do, so that no news is missed.
    pub fn begin_look(&self, caller: Caller) {
        self.helpers.forget_news();
        // The caller takes up one core.
        let others = self.lane.workers().saturating_sub(1);
        self.helpers.allow(match caller {
            Caller::Polls if self.lane.has_workers() => others.max(1),
            _ => others,
        });
    }

    /// Gives each game a turn until `deadline`, and adds those that end to `ended`. Says whether any had something to do.
    pub fn play_each(&mut self, deadline: Instant, ended: &mut Vec<Ended<T>>) -> bool {
        let mut has_played = false;
        for _ in 0..self.games.len() {
            let (number, mut running) = self.games.pop_front().expect("they were counted");
            let result = match &mut running {
                Running::OnWorkers(game) => game.take_ended().map(|(_, result)| result),
                Running::Here {
                    needs: Some(work), ..
                } if !work.is_ready() => None,
                Running::Here { game, needs } => {
                    has_played = true;
                    self.play(game, needs, deadline)
                }
            };
            match result {
                Some(result) => ended.push((number, result)),
                None => self.games.push_back((number, running)),
            }
            if has_played && Instant::now() >= deadline {
                break;
            }
        }
        has_played
    }

    /// Plays until it needs its policies, or until `deadline`.
    fn play(
        &self,
        game: &mut P,
        needs: &mut Option<Arc<dyn Work>>,
        deadline: Instant,
    ) -> Option<Result<T, Error>> {
        *needs = None;
        loop {
            match game.proceed() {
                Progress::Played if Instant::now() < deadline => {}
                Progress::Played => return None,
                Progress::Needs(work) => {
                    self.helpers.add(Arc::clone(&work));
                    *needs = Some(work);
                    return None;
                }
                Progress::Ended(result) => return Some(*result),
            }
        }
    }

    /// For a caller that has found nothing to do. Says whether it is worth looking again.
    pub fn help_or_wait(&self, caller: Caller, deadline: Instant) -> bool {
        if caller == Caller::Polls {
            return !self.lane.has_workers() && self.helpers.help();
        }
        if self.helpers.help() {
            return true;
        }
        let (news, tell) = Task::promised();
        self.helpers.wake_on_news(Box::new(|| tell(())));
        news.work().sleep_until(deadline)
    }

    /// The caller leaves with more to do, so its waker is due at once.
    pub fn note_unfinished(&self) {
        self.helpers.start_workers();
        self.helpers.note_news();
    }

    /// The caller leaves with nothing to do, so a worker may take its core.
    pub fn note_idle(&self) {
        self.helpers.allow(self.lane.workers());
        self.helpers.start_workers();
    }

    pub fn is_due(&self) -> bool {
        self.helpers.has_news()
    }

    /// `waker` takes the place of any earlier one.
    pub fn wake_on_progress(&self, waker: Waker) {
        self.helpers.wake_on_news(waker);
    }
}
