//! Has workers do the policies' work for games that must stay on their caller's thread.
//!
//! Waking a thread costs more than a small policy's call. So a worker starts once several jobs wait, and takes one
//! after another. The caller is woken only when the queue is running low.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::host::stepwise::SLICE;
use crate::process::{Lane, OwnerId, Waker, Work};

const JOBS_PER_WAKE: usize = 8;

pub(super) struct Helpers {
    lane: Lane,
    owner: OwnerId,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Arc<dyn Work>>,
    /// The workers that take from the queue, and the most that may.
    running: usize,
    allowed: usize,
    /// Something has been done since the caller last looked.
    has_news: bool,
    waker: Option<Waker>,
    /// The waker is called once no more than so many jobs wait.
    wake_at: usize,
}

impl Helpers {
    pub fn new(lane: Lane, owner: OwnerId) -> Arc<Self> {
        Arc::new(Self {
            lane,
            owner,
            state: Mutex::default(),
        })
    }

    /// It may wait for more, or for [`Self::start_workers`].
    pub fn add(self: &Arc<Self>, work: Arc<dyn Work>) {
        let mut state = self.state.lock();
        state.waiting.push_back(work);
        let is_worth_waking = state.waiting.len() >= JOBS_PER_WAKE;
        drop(state);
        if is_worth_waking {
            self.start_workers();
        }
    }

    /// Sets how many workers may take from the queue.
    pub fn allow(&self, workers: usize) {
        self.state.lock().allowed = workers;
    }

    pub fn start_workers(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let wanted = state.allowed.min(state.running + state.waiting.len());
        let more = wanted.saturating_sub(state.running);
        state.running += more;
        drop(state);
        for _ in 0..more {
            let helpers = Arc::clone(self);
            self.lane.submit_for(self.owner, move || helpers.work());
        }
    }

    /// After a slice a worker goes back to its pool, so that other owners get their turn.
    fn work(self: &Arc<Self>) {
        let deadline = Instant::now() + SLICE;
        loop {
            let mut state = self.state.lock();
            let may_go_on = state.running <= state.allowed && Instant::now() < deadline;
            let Some(work) = state.waiting.pop_front_if(|_| may_go_on) else {
                state.running -= 1;
                drop(state);
                return self.start_workers();
            };
            drop(state);
            work.run();
            self.note_news();
        }
    }

    /// Does one job on this thread, and says whether there was one.
    pub fn help(self: &Arc<Self>) -> bool {
        let work = self.state.lock().waiting.pop_front();
        self.start_workers();
        work.map(|work| work.run()).is_some()
    }

    /// The caller has something to do.
    pub fn note_news(&self) {
        let mut state = self.state.lock();
        state.has_news = true;
        let is_due = state.waiting.len() <= state.wake_at;
        let waker = state.waker.take_if(|_| is_due);
        drop(state);
        if let Some(waker) = waker {
            waker();
        }
    }

    pub fn has_news(&self) -> bool {
        self.state.lock().has_news
    }

    /// The caller is about to look at everything.
    pub fn forget_news(&self) {
        self.state.lock().has_news = false;
    }

    /// `waker` takes the place of any earlier one.
    pub fn wake_on_news(&self, waker: Waker) {
        let mut state = self.state.lock();
        if state.has_news {
            drop(state);
            return waker();
        }
        state.wake_at = state.waiting.len() / 2;
        state.waker = Some(waker);
    }

    /// Drops the jobs that have not started, and wakes the caller.
    pub fn clear(&self) {
        self.state.lock().waiting.clear();
        self.note_news();
    }
}
