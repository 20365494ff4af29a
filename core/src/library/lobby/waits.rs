//! Waits in the lobby, on the wall clock. One whose role gets a seat goes on there.
//!
//! A poll looks only at the waits that are due or were woken, so its cost does not grow with the others.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::caller::Caller;
use crate::control::calls::{CallResult, LobbyState, WaitRequest, WaitResult};
use crate::control::game_events::EventKinds;
use crate::control::inbox::MatchEnding;
use crate::host::Millis;
use crate::library::state::SharedState;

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
    until: EventKinds,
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
            other.address == caller.address && other.call.from_agent == caller.call.from_agent
        };
        waits
            .iter()
            .filter(|wait| is_same(&wait.caller) && wait.caller.is_open())
            .count()
    }

    pub fn add(&mut self, caller: &Arc<Caller>, request: &WaitRequest) {
        let context = self.state.context();
        let id = &caller.address.id;
        self.added += 1;
        let deadline = Deadline {
            at: request.ends_at(context.clock.now()),
            number: self.added,
        };
        self.deadlines.insert(deadline, Arc::clone(id));
        let waits = self.by_commander.entry(Arc::clone(id)).or_default();
        waits.push(LobbyWait {
            caller: Arc::clone(caller),
            deadline,
            until: request.until.clone(),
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
            call,
            inbox,
            ..
        } = &*self.caller;
        let mut locked = state.lock();
        if !self.caller.is_open() {
            return true;
        }
        let Some(route) = locked.routing_mut().role_mut(address) else {
            return true;
        };
        if route.seat().is_some() {
            locked.routing_mut().send(address.clone(), call.clone());
            return true;
        }
        let ending = inbox.take_ending();
        let wake = inbox.take_wake();
        let is_reserved_anew = route.take_new_reservation();
        if ending.is_none() && wake.is_none() && !is_reserved_anew && now < self.deadline.at {
            return false;
        }
        let messages = inbox.take_messages();
        let result: CallResult = match ending {
            Some(MatchEnding::Final {
                tick,
                outcome,
                events,
            }) => WaitResult {
                messages,
                wake,
                ..WaitResult::at(
                    tick,
                    outcome,
                    events.for_result(&self.until, &state.context().manifest),
                )
            }
            .into(),
            Some(MatchEnding::Interrupted) | None => LobbyState {
                messages,
                wake,
                ..locked.describe_lobby(state.context(), address)
            }
            .into(),
        };
        drop(locked);
        self.caller.answer(Ok(result));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::calls::CallRequest;
    use crate::control::mail::{Asked, PendingCall, Responder};
    use crate::host::{Bounded, OwnerMessage, OwnerText, SeatCall, WaitSeconds};
    use crate::library::fixtures::{OWNER, OpenStore};
    use crate::library::routing::RoleAddress;

    #[test]
    fn a_wait_ends_at_its_deadline_or_on_a_message() {
        let OpenStore { state, queue, .. } = OpenStore::with_ada();
        let mut waits = LobbyWaits::new(Arc::clone(&state));
        let [short, long] = [1.0, 9.0].map(|seconds| {
            let request = WaitRequest {
                seconds: WaitSeconds::new(seconds).unwrap(),
                until: Default::default(),
            };
            let call = PendingCall {
                asked: Asked::Call(Arc::new(CallRequest::Valid(SeatCall::Wait(
                    request.clone(),
                )))),
                from_agent: true,
                responder: Responder::new(drop),
            };
            let admitted = Caller::admit(&state, &queue, RoleAddress::new(OWNER, "ada", 0), call);
            let caller = Arc::new(admitted.unwrap().unwrap());
            waits.add(&caller, &request);
            caller
        });
        let clock = &state.context().clock;
        clock.set(clock.now() + 1000.0);
        waits.resolve();
        assert!(!short.is_open() && long.is_open());

        let content = OwnerText::new(&crate::testing::arena(), "hello", None).unwrap();
        long.inbox.deliver(OwnerMessage { tick: 0, content });
        waits.resolve();
        assert!(!long.is_open());
        assert_eq!(waits.earliest_end(), None);
    }
}
