//! A sequence that a seat has taken.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::event_cursor::EventCursor;
use crate::control::calls::{EventKinds, SequenceRequest};
use crate::control::intents::IntentBatch;
use crate::control::principal::Principal;
use crate::host::game::{Game, Guard};
use crate::host::save_file::{SavedValue, unfit_save};
use crate::manifest::Manifest;
use crate::model::{Error, Seat};

pub(crate) struct PendingSequence {
    author: Principal,
    /// Each with the tick at which it is due.
    steps: VecDeque<(u64, IntentBatch)>,
    cancel_on: EventKinds,
    /// The events before this do not cancel it.
    checked: EventCursor,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedSequence {
    steps: Vec<(u64, SavedValue)>,
    cancel_on: Vec<String>,
    checked: EventCursor,
}

impl PendingSequence {
    /// `None` if the request has no steps.
    pub fn new<G: Game>(
        request: &SequenceRequest,
        author: Principal,
        guard: &mut Guard<G>,
        seat: Seat,
    ) -> Option<Self> {
        let tick = guard.tick();
        let steps: VecDeque<_> = request
            .steps()
            .iter()
            .map(|step| (tick + step.delay, step.intents.clone()))
            .collect();
        (!steps.is_empty()).then(|| Self {
            author,
            steps,
            cancel_on: request.cancel_on().clone(),
            checked: EventCursor::at_present(guard, seat),
        })
    }

    pub(super) fn author(&self) -> Principal {
        self.author
    }

    /// Whether `seat` has seen an event that cancels it.
    pub(super) fn is_cancelled<G: Game>(&mut self, guard: &mut Guard<G>, seat: Seat) -> bool {
        if self.cancel_on.is_empty() {
            return false;
        }
        let events = self.checked.read_on(guard, seat);
        events
            .iter()
            .any(|event| self.cancel_on.includes(guard.manifest(), event))
    }

    pub(super) fn take_due(&mut self, tick: u64) -> Option<IntentBatch> {
        self.steps
            .pop_front_if(|(due, _)| *due <= tick)
            .map(|(_, intents)| intents)
    }

    pub(super) fn has_due(&self, tick: u64) -> bool {
        self.steps.front().is_some_and(|(due, _)| *due <= tick)
    }

    pub(super) fn is_finished(&self) -> bool {
        self.steps.is_empty()
    }

    pub(super) fn save(&self, manifest: &Manifest) -> SavedSequence {
        let save_step =
            |(due, intents): &(u64, IntentBatch)| (*due, SavedValue::of(intents.as_value()));
        SavedSequence {
            steps: self.steps.iter().map(save_step).collect(),
            cancel_on: self.cancel_on.names(manifest),
            checked: self.checked,
        }
    }

    /// Its author's token has not survived, so the game vouches for it.
    pub(super) fn from_saved(
        saved: SavedSequence,
        seat: Seat,
        manifest: &Manifest,
    ) -> Result<Self, Error> {
        let read_step =
            |(due, intents): (u64, SavedValue)| Ok((due, IntentBatch::new(intents.0.root())?));
        let kinds: Vec<&str> = saved.cancel_on.iter().map(String::as_str).collect();
        Ok(Self {
            author: Principal::agent(seat),
            cancel_on: EventKinds::named(manifest, &kinds)
                .map_err(|error| unfit_save(error.message))?,
            steps: saved
                .steps
                .into_iter()
                .map(read_step)
                .collect::<Result<_, Error>>()?,
            checked: saved.checked,
        })
    }

    pub(super) fn go_back_to(&mut self, tick: u64) {
        self.checked.go_back_to(tick);
    }
}
