//! An instance for callers that must not block: calls wait their turn and run on the pool.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Call, Instance, PolicyCode, SnapshotError};
use crate::data::{DataError, Tape};
use crate::process::Lane;

const DISPOSED: &str = "the instance was disposed";

type Observation = Result<Tape, DataError>;
type OnDone = Box<dyn FnOnce(Call) + Send>;

/// An instance whose calls run one at a time, in the order in which they were made.
#[doc(hidden)]
pub struct QueuedInstance(Arc<InstanceAndQueue>);

struct InstanceAndQueue {
    /// Held for the length of a call, and always locked before `queue`.
    instance: Mutex<Option<Instance>>,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    calls: VecDeque<(Observation, OnDone)>,
    /// One job serves the queue, so that waiting calls do not hold workers.
    has_job: bool,
    dead: bool,
    disposed: bool,
}

impl QueuedInstance {
    /// Takes over `instance`.
    pub fn new(instance: Instance) -> Self {
        Self(Arc::new(InstanceAndQueue {
            instance: Mutex::new(Some(instance)),
            queue: Mutex::default(),
        }))
    }

    /// Queues a call. `on_done` runs on a worker and must not panic.
    pub fn call(&self, observation: Observation, on_done: impl FnOnce(Call) + Send + 'static) {
        let mut queue = self.0.queue.lock();
        queue.calls.push_back((observation, Box::new(on_done)));
        if !queue.has_job {
            queue.has_job = true;
            drop(queue);
            Arc::clone(&self.0).serve();
        }
    }

    /// Runs a call on this thread, after those that are queued.
    pub fn call_here(&self, observation: &Observation) -> Call {
        let mut instance = self.0.instance.lock();
        while self.0.run_next(&mut instance) {}
        self.0.run(&mut instance, observation)
    }

    /// Takes a snapshot on this thread, after the calls that are queued.
    pub fn snapshot(&self) -> Result<Vec<u8>, SnapshotError> {
        self.between_calls(Instance::snapshot)
    }

    /// Makes a save on this thread, after the calls that are queued.
    pub fn save(&self) -> Result<Vec<u8>, SnapshotError> {
        self.between_calls(Instance::save)
    }

    /// Restores a snapshot or a save on this thread, after the calls that are queued.
    pub fn restore(&self, snapshot: &[u8]) -> Result<(), SnapshotError> {
        self.between_calls(|instance| instance.restore(snapshot))
    }

    fn between_calls<T>(
        &self,
        work: impl FnOnce(&mut Instance) -> Result<T, SnapshotError>,
    ) -> Result<T, SnapshotError> {
        let mut instance = self.0.instance.lock();
        while self.0.run_next(&mut instance) {}
        self.0
            .unless_disposed(&mut instance, work)
            .unwrap_or_else(|| Err(SnapshotError::Refused(DISPOSED.into())))
    }

    /// Whether the instance has been killed or disposed.
    pub fn is_dead(&self) -> bool {
        let queue = self.0.queue.lock();
        queue.dead || queue.disposed
    }

    /// Frees the instance, at once or after the running call. Calls that have not started fail.
    pub fn dispose(&self) {
        self.0.queue.lock().disposed = true;
        if let Some(mut instance) = self.0.instance.try_lock() {
            *instance = None;
        }
    }
}

impl InstanceAndQueue {
    fn serve(self: Arc<Self>) {
        Lane::Calls.submit(move || {
            self.run_next(&mut self.instance.lock());
            let mut queue = self.queue.lock();
            queue.has_job = !queue.calls.is_empty();
            let more = queue.has_job;
            let disposed = queue.disposed;
            drop(queue);
            if disposed {
                *self.instance.lock() = None;
            }
            // Going to the back of the pool's queue lets other instances have a turn.
            if more {
                self.serve();
            }
        });
    }

    /// Runs the oldest queued call, and says whether there was one.
    fn run_next(&self, instance: &mut Option<Instance>) -> bool {
        let Some((observation, on_done)) = self.queue.lock().calls.pop_front() else {
            return false;
        };
        on_done(self.run(instance, &observation));
        true
    }

    fn run(&self, instance: &mut Option<Instance>, observation: &Observation) -> Call {
        self.unless_disposed(instance, |instance| {
            instance.call_with(observation.as_ref())
        })
        .unwrap_or_else(|| Call::refused(PolicyCode::Threw.because(DISPOSED)))
    }

    /// Runs `work`, and notes whether it left the instance dead.
    fn unless_disposed<T>(
        &self,
        instance: &mut Option<Instance>,
        work: impl FnOnce(&mut Instance) -> T,
    ) -> Option<T> {
        let disposed = self.queue.lock().disposed;
        let instance = instance.as_mut().filter(|_| !disposed)?;
        let result = work(instance);
        self.queue.lock().dead = instance.is_dead();
        Some(result)
    }
}
