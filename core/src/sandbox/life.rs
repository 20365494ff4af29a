//! The state of an instance, in a place where it can be freed to make room for others.
//!
//! When policies have nearly filled the default memory cap, the owner who holds the most loses their
//! largest policy. So no number of greedy policies, running or idle, can keep a small one from growing.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::PolicyError;
use super::instance::Running;
use crate::process::{OwnerId, default_cap_is_nearly_full};

/// Every instance, and some that have been dropped.
static ALL: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

pub(super) struct Life(Arc<Shared>);

struct Shared {
    /// Once dead, the error that killed it.
    state: Mutex<Result<Running, PolicyError>>,
    /// Apart from `state`, so that it can be read during a call.
    holding: Mutex<Holding>,
}

#[derive(Clone, Copy)]
struct Holding {
    owner: OwnerId,
    bytes: u64,
}

impl Shared {
    fn record_memory(&self, state: &Result<Running, PolicyError>) {
        let Ok(running) = state else {
            self.holding.lock().bytes = 0;
            return;
        };
        // In this order, whoever finds the cap nearly full also sees who has filled it.
        self.holding.lock().bytes = running.footprint().memory_bytes();
        running.footprint().settle();
    }
}

impl Life {
    pub fn new(running: Running, owner: OwnerId) -> Self {
        let shared = Arc::new(Shared {
            state: Mutex::new(Ok(running)),
            holding: Mutex::new(Holding { owner, bytes: 0 }),
        });
        let mut all = ALL.lock();
        if all.len() == all.capacity() {
            all.retain(|entry| entry.strong_count() > 0);
            // With as much room again, the list is not walked at every load.
            let alive = all.len();
            all.reserve(alive);
        }
        all.push(Arc::downgrade(&shared));
        drop(all);
        shared.record_memory(&shared.state.lock());
        Self(shared)
    }

    pub fn set_owner(&self, owner: OwnerId) {
        self.0.holding.lock().owner = owner;
    }

    /// Runs `work`, during which nothing else can stop the instance.
    pub fn with_state<T>(&self, work: impl FnOnce(&mut Result<Running, PolicyError>) -> T) -> T {
        let mut state = self.0.state.lock();
        let result = work(&mut state);
        self.0.record_memory(&state);
        result
    }

    pub fn death(&self) -> Option<PolicyError> {
        self.0.state.lock().as_ref().err().cloned()
    }
}

/// Stops policies until the default cap has room again. It is called outside every budget, since
/// freeing a large memory takes time.
pub(super) fn make_room() {
    while default_cap_is_nearly_full() {
        let Some((largest, bytes)) = largest_of_largest_owner() else {
            return;
        };
        // One that is in a call comes here itself afterwards.
        let Some(mut state) = largest.state.try_lock() else {
            return;
        };
        // Another thread may have made room while this one was choosing.
        if !default_cap_is_nearly_full() {
            return;
        }
        if state.is_ok() {
            *state = Err(PolicyError::host(format_args!(
                "the default memory cap is nearly full, and with {bytes} bytes this was the largest policy of the owner who holds the most"
            )));
        }
        largest.record_memory(&state);
    }
}

fn largest_of_largest_owner() -> Option<(Arc<Shared>, u64)> {
    let all: Vec<Arc<Shared>> = ALL.lock().iter().filter_map(Weak::upgrade).collect();
    let holdings: Vec<Holding> = all.iter().map(|shared| *shared.holding.lock()).collect();
    let mut totals: HashMap<OwnerId, u64> = HashMap::new();
    for holding in &holdings {
        *totals.entry(holding.owner).or_default() += holding.bytes;
    }
    all.into_iter()
        .zip(holdings)
        .filter(|(_, holding)| holding.bytes > 0)
        .max_by_key(|(_, holding)| (totals[&holding.owner], holding.bytes))
        .map(|(shared, holding)| (shared, holding.bytes))
}
