//! A game that is played a little at a time, and a way to leave one to the workers.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::model::{Error, ErrorCode};
use crate::process::{Lane, OwnerId, Task, Waker, Work};

/// The most that one poll spends on games beside a live one, besides one tick of the game.
pub(crate) const SLICE: Duration = Duration::from_millis(2);

pub(crate) enum Progress<T> {
    Played,
    /// It cannot go on until this work of its policies is done.
    Needs(Arc<dyn Work>),
    Ended(Box<Result<T, Error>>),
}

/// A game that ends with a `T`.
pub(crate) trait Stepwise<T> {
    /// Plays at most one tick of the game, and leaves all of the policies' work to the caller.
    fn proceed(&mut self) -> Progress<T>;
}

/// `None` while the game goes on, or if it was dropped.
pub(crate) type Ending<T> = Option<Result<T, Error>>;

/// A worker holds the lock while it plays a tick of the game, and never while a policy runs.
type SharedGame<P> = Arc<Mutex<Option<P>>>;

/// A game that the workers are playing.
pub(crate) struct GameOnWorkers<P, T> {
    game: SharedGame<P>,
    /// It is taken at the end.
    task: Option<Task<Ending<T>>>,
}

/// [`GameOnWorkers::start`], for code that cannot name the bound that it needs.
pub(crate) type StartOnWorkers<P, T> = fn(P, Lane, OwnerId) -> GameOnWorkers<P, T>;

impl<P, T> Drop for GameOnWorkers<P, T> {
    /// No callback of the game may run after its owner has let go of it, so the game is freed here.
    fn drop(&mut self) {
        self.game.lock().take();
    }
}

impl<P: Stepwise<T>, T: Send + 'static> GameOnWorkers<P, T> {
    pub fn start(game: P, lane: Lane, owner: OwnerId) -> Self
    where
        P: Send + 'static,
    {
        let game = Arc::new(Mutex::new(Some(game)));
        let (task, finish) = Task::promised();
        queue_slice(Arc::clone(&game), lane, owner, Box::new(finish));
        Self {
            game,
            task: Some(task),
        }
    }

    pub fn on_end(&self, waker: Waker) {
        match &self.task {
            Some(task) => task.on_ready(waker),
            None => waker(),
        }
    }

    /// Once it has ended: the game, and how it ended.
    pub fn take_ended(&mut self) -> Option<(P, Result<T, Error>)> {
        let result = self.task.take_if(|task| task.is_ready())?.wait()?;
        Some((self.game.lock().take()?, result))
    }
}

/// A game goes back in the queue after each slice, so that a long one keeps no worker to itself.
fn queue_slice<P: Stepwise<T> + Send + 'static, T: 'static>(
    game: SharedGame<P>,
    lane: Lane,
    owner: OwnerId,
    finish: Box<dyn FnOnce(Ending<T>) + Send>,
) {
    lane.submit_for(owner, move || {
        match catch_unwind(AssertUnwindSafe(|| play_slice(&game, lane))) {
            Ok(ControlFlow::Continue(())) => queue_slice(game, lane, owner, finish),
            Ok(ControlFlow::Break(ending)) => finish(ending),
            Err(panic) => finish(Some(Err(
                ErrorCode::Internal.because(crate::panic_message(&*panic))
            ))),
        }
    });
}

fn play_slice<P: Stepwise<T>, T>(game: &SharedGame<P>, lane: Lane) -> ControlFlow<Ending<T>> {
    let deadline = Instant::now() + SLICE;
    // With no worker, the next slice would run inside this one.
    while Instant::now() < deadline || !lane.has_workers() {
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
