//! Without fuel: the one line of code that all instances of a source share, and whose turn it is to add to it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::module::{BuildError, HotModule};
use super::plan::Plan;

/// Compiling ends once the host has lacked the resources for this many plans.
pub(super) const MAX_SKIPPED_PLANS: u32 = 4;

#[derive(Default)]
pub(super) struct LatestCode {
    /// It rises whenever instances have something to act on, so that a call need not take the lock.
    version: AtomicU32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    module: Option<Arc<HotModule>>,
    turn: Weak<()>,
    is_refused: bool,
    skipped_plans: u32,
}

/// The right to compile the next generation. Dropping it, as with a job that never runs, gives it up.
pub(super) struct Turn {
    _alive: Arc<()>,
}

/// What an instance has to catch up with.
pub(super) struct Update {
    pub version: u32,
    pub module: Option<Arc<HotModule>>,
    pub has_ended: bool,
}

impl State {
    fn has_ended(&self) -> bool {
        self.is_refused || self.skipped_plans >= MAX_SKIPPED_PLANS
    }
}

impl LatestCode {
    /// It is 0 until there is something to act on.
    pub fn version(&self) -> u32 {
        self.version.load(Relaxed)
    }

    pub fn update(&self) -> Update {
        let state = self.state.lock();
        Update {
            version: self.version(),
            module: state.module.clone(),
            has_ended: state.has_ended(),
        }
    }

    /// `None` unless `plan` is the next generation and nothing else is being compiled.
    pub fn take_turn(&self, plan: &Plan) -> Option<Turn> {
        let mut state = self.state.lock();
        let latest = state.module.as_ref();
        let latest = latest.map_or(0, |module| module.plan().generation());
        let is_next = plan.may_follow(latest) && plan.generation() == latest + 1;
        if !is_next || state.has_ended() || state.turn.strong_count() > 0 {
            return None;
        }
        let alive = Arc::new(());
        state.turn = Arc::downgrade(&alive);
        Some(Turn { _alive: alive })
    }

    pub fn finish(&self, turn: Turn, built: Result<HotModule, BuildError>) {
        let mut state = self.state.lock();
        match built {
            Ok(module) => state.module = Some(Arc::new(module)),
            Err(BuildError::Refused(_)) => state.is_refused = true,
            Err(BuildError::Host(_)) => state.skipped_plans += 1,
        }
        drop(turn);
        self.version.fetch_add(1, Relaxed);
    }

    /// For a source that nobody uses any more. Its next user starts with no queued job and no failures of the host.
    pub fn forget_attempts(&mut self) {
        let state = self.state.get_mut();
        state.turn = Weak::new();
        state.skipped_plans = 0;
    }

    pub fn is_empty(&self) -> bool {
        let state = self.state.lock();
        state.module.is_none() && !state.is_refused
    }

    pub fn bytes(&self) -> usize {
        let state = self.state.lock();
        state.module.as_ref().map_or(0, |module| module.bytes())
    }
}
