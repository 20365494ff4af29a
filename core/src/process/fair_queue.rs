//! Jobs that wait for a pool's threads, with the owners of those jobs taking turns.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use foldhash::HashMap;

/// Whom some work is done for. The default is the game itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct OwnerId(u64);

impl OwnerId {
    /// Equal names give equal ids within one process.
    pub fn of(name: impl Hash) -> Self {
        // The key is secret, so that nobody can pick a name that shares another owner's turns.
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(KEY.hash_one(name))
    }
}

struct OwnerJobs<Job> {
    waiting: VecDeque<Job>,
    running: usize,
}

pub(super) struct FairQueue<Job> {
    /// The owners that have a job waiting or running.
    owners: HashMap<OwnerId, OwnerJobs<Job>>,
    /// The owners that have a job waiting. The first one is next.
    turns: VecDeque<OwnerId>,
    waiting: usize,
    running: usize,
}

impl<Job> Default for FairQueue<Job> {
    fn default() -> Self {
        Self {
            owners: HashMap::default(),
            turns: VecDeque::new(),
            waiting: 0,
            running: 0,
        }
    }
}

impl<Job> FairQueue<Job> {
    /// How many jobs have not started.
    pub fn waiting(&self) -> usize {
        self.waiting
    }

    /// Whether someone else has a job waiting or running.
    pub fn has_other_than(&self, owner: OwnerId) -> bool {
        match self.owners.len() {
            0 => false,
            1 => !self.owners.contains_key(&owner),
            _ => true,
        }
    }

    pub fn push(&mut self, owner: OwnerId, job: Job) {
        let jobs = self.owners.entry(owner).or_insert(OwnerJobs {
            waiting: VecDeque::new(),
            running: 0,
        });
        if jobs.waiting.is_empty() {
            self.turns.push_back(owner);
        }
        jobs.waiting.push_back(job);
        self.waiting += 1;
    }

    /// Takes out the jobs that have not started.
    pub fn take_waiting(&mut self) -> Vec<Job> {
        let owners = self.owners.values_mut();
        let taken = owners.flat_map(|jobs| jobs.waiting.drain(..)).collect();
        self.owners.retain(|_, jobs| jobs.running > 0);
        self.turns.clear();
        self.waiting = 0;
        taken
    }

    /// A job can take seconds and cannot be interrupted. So beyond the `limit` of running jobs, an owner
    /// who has none running may start one more.
    fn next_turn(&self, limit: usize) -> Option<usize> {
        if self.running > limit {
            return None;
        }
        self.turns
            .iter()
            .position(|owner| self.running < limit || self.owners[owner].running == 0)
    }

    /// Whether [`Self::start`] would give a job.
    pub fn can_start(&self, limit: usize) -> bool {
        self.next_turn(limit).is_some()
    }

    /// The next job, which counts as running until [`Self::finish`].
    pub fn start(&mut self, limit: usize) -> Option<(OwnerId, Job)> {
        let owner = self.turns.remove(self.next_turn(limit)?)?;
        let jobs = self.owners.get_mut(&owner)?;
        let job = jobs.waiting.pop_front()?;
        if !jobs.waiting.is_empty() {
            self.turns.push_back(owner);
        }
        jobs.running += 1;
        self.running += 1;
        self.waiting -= 1;
        Some((owner, job))
    }

    pub fn finish(&mut self, owner: OwnerId) {
        let jobs = self
            .owners
            .get_mut(&owner)
            .expect("the owner has a job running");
        jobs.running -= 1;
        self.running -= 1;
        if jobs.running == 0 && jobs.waiting.is_empty() {
            self.owners.remove(&owner);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue_of(jobs: &[&'static str]) -> FairQueue<&'static str> {
        let mut queue = FairQueue::default();
        for job in jobs {
            queue.push(OwnerId::of(&job[..1]), *job);
        }
        queue
    }

    #[test]
    fn owners_take_turns_and_keep_their_own_order() {
        let mut queue = queue_of(&["a1", "a2", "a3", "b1", "b2", "c1"]);
        let mut order = Vec::new();
        while let Some((owner, job)) = queue.start(1) {
            order.push(job);
            queue.finish(owner);
        }
        assert_eq!(order, ["a1", "b1", "c1", "a2", "b2", "a3"]);
        assert!(!queue.has_other_than(OwnerId::default()));
    }

    #[test]
    fn taking_the_waiting_jobs_leaves_those_that_run() {
        let mut queue = queue_of(&["a1", "a2", "b1"]);
        let (owner, _) = queue.start(1).unwrap();
        assert_eq!(queue.take_waiting().len(), 2);
        assert!(!queue.can_start(2) && !queue.has_other_than(owner));
        queue.finish(owner);
        assert!(!queue.has_other_than(OwnerId::default()));
    }

    #[test]
    fn one_owner_cannot_keep_another_from_starting() {
        let mut queue = queue_of(&["a1", "a2", "a3"]);
        let mut next = || queue.start(2).map(|(_, job)| job);
        assert_eq!([next(), next(), next()], [Some("a1"), Some("a2"), None]);

        queue.push(OwnerId::of("b"), "b1");
        queue.push(OwnerId::of("c"), "c1");
        let mut next = || queue.start(2).map(|(_, job)| job);
        assert_eq!([next(), next()], [Some("b1"), None]);
    }
}
