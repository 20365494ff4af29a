//! Keeps track of every instance, so that any thread can free one to make room for others.
//!
//! When policies have nearly filled the default memory cap, the owner who holds the most loses their
//! largest policy. So no number of greedy policies, running or idle, can keep a small one from growing.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::running::Running;
use crate::process::{OwnerId, default_cap_is_nearly_full};
use crate::sandbox::PolicyError;

/// Every instance, and some that have been dropped.
static INSTANCES: Mutex<Vec<Weak<Tracked>>> = Mutex::new(Vec::new());

pub(in crate::sandbox) enum InstanceState {
    Running(Running),
    /// With the error that killed it.
    Dead(PolicyError),
}

/// An instance's state. Between its uses, [`make_room`] may kill it from any thread.
pub(in crate::sandbox) struct EvictableState(Arc<Tracked>);

struct Tracked {
    state: Mutex<InstanceState>,
    /// It has a lock of its own, so that it can be read during a call. Never lock `state` while holding it.
    holding: Mutex<Holding>,
}

#[derive(Clone, Copy)]
struct Holding {
    owner: OwnerId,
    bytes: u64,
}

impl Tracked {
    fn record_memory(&self, state: &InstanceState) {
        let InstanceState::Running(running) = state else {
            self.holding.lock().bytes = 0;
            return;
        };
        // In this order, whoever finds the cap nearly full also sees who has filled it.
        self.holding.lock().bytes = running.footprint().memory_bytes();
        running.footprint().settle();
    }
}

impl EvictableState {
    pub fn new(running: Running, owner: OwnerId) -> Self {
        let tracked = Arc::new(Tracked {
            state: Mutex::new(InstanceState::Running(running)),
            holding: Mutex::new(Holding { owner, bytes: 0 }),
        });
        let mut all = INSTANCES.lock();
        if all.len() == all.capacity() {
            all.retain(|entry| entry.strong_count() > 0);
            // With as much room again, the list is not walked at every load.
            let alive = all.len();
            all.reserve(alive);
        }
        all.push(Arc::downgrade(&tracked));
        drop(all);
        tracked.record_memory(&tracked.state.lock());
        Self(tracked)
    }

    pub fn set_owner(&self, owner: OwnerId) {
        self.0.holding.lock().owner = owner;
    }

    pub fn owner(&self) -> OwnerId {
        self.0.holding.lock().owner
    }

    /// Runs `work`, during which nothing else can stop the instance.
    pub fn with_state<T>(&self, work: impl FnOnce(&mut InstanceState) -> T) -> T {
        let mut state = self.0.state.lock();
        let result = work(&mut state);
        self.0.record_memory(&state);
        result
    }

    /// The error that killed it, if it is dead.
    pub fn death(&self) -> Option<PolicyError> {
        match &*self.0.state.lock() {
            InstanceState::Running(_) => None,
            InstanceState::Dead(cause) => Some(cause.clone()),
        }
    }
}

/// Stops policies until the default cap has room again. It is called outside every budget, since
/// freeing a large memory takes time.
pub(super) fn make_room() {
    while default_cap_is_nearly_full() {
        let Some((largest, bytes)) = largest_of_largest_owner() else {
            return;
        };
        // An instance that is in a call cannot be freed. Its own thread makes room when the call ends.
        let Some(mut state) = largest.state.try_lock() else {
            return;
        };
        // Another thread may have made room while this one was choosing.
        if !default_cap_is_nearly_full() {
            return;
        }
        if let InstanceState::Running(_) = *state {
            *state = InstanceState::Dead(PolicyError::host(format_args!(
                "the default memory cap is nearly full, and with {bytes} bytes this was the largest policy of the owner who holds the most"
            )));
        }
        largest.record_memory(&state);
    }
}

fn largest_of_largest_owner() -> Option<(Arc<Tracked>, u64)> {
    let all: Vec<Arc<Tracked>> = INSTANCES.lock().iter().filter_map(Weak::upgrade).collect();
    let holdings: Vec<Holding> = all.iter().map(|tracked| *tracked.holding.lock()).collect();
    let mut totals: HashMap<OwnerId, u64> = HashMap::new();
    for holding in &holdings {
        *totals.entry(holding.owner).or_default() += holding.bytes;
    }
    all.into_iter()
        .zip(holdings)
        .filter(|(_, holding)| holding.bytes > 0)
        .max_by_key(|(_, holding)| (totals[&holding.owner], holding.bytes))
        .map(|(tracked, holding)| (tracked, holding.bytes))
}
