//! A sequence that a seat has taken.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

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
    /// Events up to this tick have been looked at.
    checked_tick: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedSequence {
    steps: Vec<(u64, SavedValue)>,
    cancel_on: Vec<String>,
    checked_tick: u64,
}

impl PendingSequence {
    /// `None` if the request has no steps.
    pub fn new(request: &SequenceRequest, author: Principal, tick: u64) -> Option<Self> {
        let steps: VecDeque<_> = request
            .steps()
            .iter()
            .map(|step| (tick + step.delay, step.intents.clone()))
            .collect();
        (!steps.is_empty()).then(|| Self {
            author,
            steps,
            cancel_on: request.cancel_on().clone(),
            checked_tick: tick,
        })
    }

    pub(super) fn author(&self) -> Principal {
        self.author
    }

    /// Whether `seat` has seen an event that cancels it.
    pub(super) fn is_cancelled<G: Game>(&mut self, guard: &mut Guard<G>, seat: Seat) -> bool {
        let since = self.checked_tick;
        // The game may yet add events of this tick, so it is looked at again next time.
        self.checked_tick = since.max(guard.tick().saturating_sub(1));
        guard.saw_event(seat, since, &self.cancel_on)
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
            checked_tick: self.checked_tick,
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
            checked_tick: saved.checked_tick,
        })
    }

    pub(super) fn go_back_to(&mut self, tick: u64) {
        self.checked_tick = self.checked_tick.min(tick);
    }
}
