//! Waits in the lobby, on the wall clock. One whose role gets a seat goes on there.
//!
//! A poll looks only at the waits that are due or were woken, so its cost does not grow with the others.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::caller::Caller;
use crate::data::Tape;
use crate::host::Millis;
use crate::library::state::SharedState;
use crate::object;

/// When a wait ends, with a number that tells it from others of the same moment.
#[derive(Clone, Copy, PartialEq)]
struct Deadline {
    at: Millis,
    number: u64,
}

impl Eq for Deadline {}

impl Ord for Deadline {
    fn cmp(&self, other: &Self) -> Ordering {
        self.at
            .total_cmp(&other.at)
            .then(self.number.cmp(&other.number))
    }
}

impl PartialOrd for Deadline {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

struct LobbyWait {
    caller: Arc<Caller>,
    deadline: Deadline,
}

pub(super) struct LobbyWaits {
    state: Arc<SharedState>,
    /// Each commander's, oldest first.
    by_commander: HashMap<Arc<str>, Vec<LobbyWait>>,
    /// The commander of each wait.
    deadlines: BTreeMap<Deadline, Arc<str>>,
    added: u64,
}

impl LobbyWaits {
    pub fn new(state: Arc<SharedState>) -> Self {
        Self {
            state,
            by_commander: HashMap::new(),
            deadlines: BTreeMap::new(),
            added: 0,
        }
    }

    pub fn callers(&self) -> impl Iterator<Item = &Arc<Caller>> {
        self.by_commander
            .values()
            .flatten()
            .map(|wait| &wait.caller)
    }

    pub fn earliest_end(&self) -> Option<Millis> {
        self.deadlines
            .first_key_value()
            .map(|(deadline, _)| deadline.at)
    }

    /// How many waits are open for the same role, from the same side as `caller`: the agent or the owner.
    pub fn open_for(&self, caller: &Caller) -> usize {
        let Some(waits) = self.by_commander.get(&caller.address.id) else {
            return 0;
        };
        let is_same = |other: &Caller| {
            other.address == caller.address && other.letter.from_agent == caller.letter.from_agent
        };
        waits
            .iter()
            .filter(|wait| is_same(&wait.caller) && wait.caller.is_open())
            .count()
    }

    pub fn add(&mut self, caller: &Arc<Caller>, seconds: f64) {
        let context = self.state.context();
        let id = &caller.address.id;
        self.added += 1;
        let deadline = Deadline {
            at: context.clock.now() + 1000.0 * seconds,
            number: self.added,
        };
        self.deadlines.insert(deadline, Arc::clone(id));
        let waits = self.by_commander.entry(Arc::clone(id)).or_default();
        waits.push(LobbyWait {
            caller: Arc::clone(caller),
            deadline,
        });
        // Something may have happened before it began.
        context.wakeups.add(id);
    }

    /// Ends the waits that are due, or for which something has happened.
    pub fn resolve(&mut self) {
        let now = self.state.context().clock.now();
        let mut commanders = self.state.context().wakeups.take();
        let due = self
            .deadlines
            .iter()
            .take_while(|(deadline, _)| deadline.at <= now);
        commanders.extend(due.map(|(_, id)| Arc::clone(id)));
        for id in commanders {
            let Some(waits) = self.by_commander.get_mut(&id) else {
                continue;
            };
            for wait in waits.extract_if(.., |wait| wait.try_end(&self.state, now)) {
                self.deadlines.remove(&wait.deadline);
            }
            if waits.is_empty() {
                self.by_commander.remove(&id);
            }
        }
    }
}

impl LobbyWait {
    /// Answers it or passes it on to a seat, if the time has come. Says whether the lobby is done with it.
    fn try_end(&self, state: &SharedState, now: Millis) -> bool {
        let Caller {
            address,
            letter,
            desk,
            ..
        } = &*self.caller;
        let mut locked = state.lock();
        if !self.caller.is_open() {
            return true;
        }
        let Some(route) = locked.routing.role_mut(address) else {
            return true;
        };
        if route.seat().is_some() {
            locked.routing.send(address.clone(), letter.clone());
            return true;
        }
        let ending = desk.take_ending();
        let wake = desk.wake();
        let is_reserved_anew = route.take_new_reservation();
        if ending.is_none() && wake.is_none() && !is_reserved_anew && now < self.deadline.at {
            return false;
        }
        let result = ending
            .flatten()
            .unwrap_or_else(|| locked.describe_lobby(state.context(), address));
        drop(locked);
        let added = object! { "messages" => desk.take_messages(), "wake" => wake };
        self.caller
            .answer(Ok(Tape::overlay(result.root(), added.root())));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::mailbox::Letter;
    use crate::host::{Method, Responder};
    use crate::library::fixtures::{OWNER, OpenStore};
    use crate::library::routing::RoleAddress;

    #[test]
    fn a_wait_ends_at_its_deadline_or_on_a_message() {
        let OpenStore { state, queue, .. } = OpenStore::with_ada();
        let mut waits = LobbyWaits::new(Arc::clone(&state));
        let [short, long] = [1.0, 9.0].map(|seconds| {
            let letter = Letter {
                method: Some(Method::Wait),
                args: None,
                from_agent: true,
                responder: Responder::new(drop),
            };
            let admitted = Caller::admit(&state, &queue, RoleAddress::new(OWNER, "ada", 0), letter);
            let caller = Arc::new(admitted.unwrap().unwrap());
            waits.add(&caller, seconds);
            caller
        });
        let clock = &state.context().clock;
        clock.set(clock.now() + 1000.0);
        waits.resolve();
        assert!(!short.is_open() && long.is_open());

        long.desk.deliver(object! { "text" => "hello" });
        waits.resolve();
        assert!(!long.is_open());
        assert_eq!(waits.earliest_end(), None);
    }
}
