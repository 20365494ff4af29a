//! Waits in the lobby, on the wall clock. One whose lane gets a seat goes on there.
//!
//! A poll looks only at the waits that are due or have news, so its cost does not grow with the others.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Caller, Lobby};
use crate::data::Tape;
use crate::host::args::Arg;
use crate::host::control::Answer;
use crate::host::waits::read_wait;
use crate::host::{Game, Millis};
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

struct Wait {
    caller: Arc<Caller>,
    deadline: Deadline,
}

#[derive(Default)]
pub(super) struct Waits {
    /// Each commander's, oldest first.
    by_commander: HashMap<Arc<str>, Vec<Wait>>,
    /// The commander of each wait.
    deadlines: BTreeMap<Deadline, Arc<str>>,
    added: u64,
}

impl Waits {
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

    fn open_for(&self, caller: &Caller) -> usize {
        let waits = self
            .by_commander
            .get(&caller.address.id)
            .into_iter()
            .flatten();
        waits
            .filter(|wait| wait.caller.is_same_as(caller) && wait.caller.letter.responder.is_open())
            .count()
    }

    fn add(&mut self, caller: &Arc<Caller>, ends_at: Millis) {
        self.added += 1;
        let (id, deadline) = (
            &caller.address.id,
            Deadline {
                at: ends_at,
                number: self.added,
            },
        );
        self.deadlines.insert(deadline, Arc::clone(id));
        self.by_commander
            .entry(Arc::clone(id))
            .or_default()
            .push(Wait {
                caller: Arc::clone(caller),
                deadline,
            });
    }

    fn commanders_due(&self, now: Millis) -> impl Iterator<Item = Arc<str>> {
        self.deadlines
            .iter()
            .take_while(move |(deadline, _)| deadline.at <= now)
            .map(|(_, id)| Arc::clone(id))
    }

    /// Removes the commander's waits for which `has_ended` is true.
    fn remove_ended(&mut self, id: &str, mut has_ended: impl FnMut(&Wait) -> bool) {
        let Some(waits) = self.by_commander.get_mut(id) else {
            return;
        };
        for wait in waits.extract_if(.., |wait| has_ended(wait)) {
            self.deadlines.remove(&wait.deadline);
        }
        if waits.is_empty() {
            self.by_commander.remove(id);
        }
    }
}

impl<G: Game> Lobby<G> {
    pub(super) fn wait(&mut self, caller: &Arc<Caller>, args: &Arg<'_>) -> Answer {
        let core = &self.library.core;
        let (seconds, _) = read_wait(&core.manifest, args, self.waits.open_for(caller))?;
        self.waits.add(caller, core.clock.now() + 1000.0 * seconds);
        // Something may have happened before it began.
        core.news.add(&caller.address.id);
        Ok(None)
    }

    pub(super) fn resolve_waits(&mut self) {
        let core = &self.library.core;
        let (now, mut commanders) = (core.clock.now(), core.news.take());
        commanders.extend(self.waits.commanders_due(now));
        for id in commanders {
            self.waits.remove_ended(&id, |wait| wait.try_end(now));
        }
    }
}

impl Wait {
    /// Answers it or passes it on to a seat, if the time has come. Says whether the lobby is done with it.
    fn try_end(&self, now: Millis) -> bool {
        let Caller {
            address,
            letter,
            desk,
            shelf,
            ..
        } = &*self.caller;
        let mut state = shelf.core.state.lock();
        let Some(live) = state
            .live
            .get_mut(&*address.id)
            .filter(|_| letter.responder.is_open())
        else {
            return true;
        };
        let lane = &mut live.lanes[address.role];
        if lane.seating.is_some() {
            shelf
                .core
                .route(&mut state, address.clone(), letter.clone());
            return true;
        }
        let (ending, wake) = (desk.take_ending(), desk.wake());
        let is_reserved_anew = lane
            .reservation
            .as_mut()
            .is_some_and(|reserved| std::mem::take(&mut reserved.is_news));
        if ending.is_none() && wake.is_none() && !is_reserved_anew && now < self.deadline.at {
            return false;
        }
        let result = ending
            .flatten()
            .unwrap_or_else(|| shelf.core.lobby_state(&state, address));
        drop(state);
        let added = object! { "messages" => desk.take_messages(), "wake" => wake };
        self.caller
            .answer(Ok(Tape::overlay(result.root(), added.root())));
        true
    }
}
