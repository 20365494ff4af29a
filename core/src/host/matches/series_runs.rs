//! Series that are played beside live matches, in the slices of a poll.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::series_run::Series;
use crate::host::game::{Game, Setup};
use crate::host::series::Caller;
use crate::model::{Error, GameResult};
use crate::process::Waker;

/// Each has a caller of the type `C`.
pub(crate) struct SeriesRuns<G, C> {
    runs: VecDeque<(C, Series<G>)>,
    /// Set once the game has declared that it may be moved to another thread.
    run_on_workers: Option<fn(&mut Series<G>)>,
}

impl<G, C> Default for SeriesRuns<G, C> {
    fn default() -> Self {
        Self {
            runs: VecDeque::new(),
            run_on_workers: None,
        }
    }
}

impl<G, C> SeriesRuns<G, C> {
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

impl<G: Game, C> SeriesRuns<G, C> {
    pub fn use_workers(&mut self)
    where
        G: Send + 'static,
    {
        self.run_on_workers = Some(Series::run_on_workers);
    }

    /// `waker` is called when [`Self::advance`] has something to do.
    pub fn add(&mut self, caller: C, mut series: Series<G>, waker: Waker) {
        if let Some(run_on_workers) = self.run_on_workers {
            run_on_workers(&mut series);
        }
        series.on_progress(waker);
        self.runs.push_back((caller, series));
    }

    /// Spends `slice` on the runs, which take turns. Gives those that ended.
    pub fn advance(
        &mut self,
        slice: Duration,
        waker: impl Fn() -> Waker,
        mut create: impl FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Vec<(C, Result<Series<G>, Error>)> {
        let mut ended = Vec::new();
        if self.runs.is_empty() {
            return ended;
        }
        let deadline = Instant::now() + slice;
        for _ in 0..self.runs.len() {
            let (caller, mut series) = self.runs.pop_front().expect("they were counted");
            match series.advance(Caller::Polls, deadline, &mut create) {
                Err(error) => ended.push((caller, Err(error))),
                Ok(_) if series.is_over() => ended.push((caller, Ok(series))),
                Ok(_) => self.runs.push_back((caller, series)),
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        for (_, series) in &self.runs {
            series.on_progress(waker());
        }
        ended
    }
}
