//! A plan of intents for later ticks, with no branches and no code.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::method::Method;
use crate::control::game_events::EventKinds;
use crate::control::intents::{Ack, IntentBatch};
use crate::manifest::{Manifest, SequenceMode};
use crate::model::{Error, False, Invalid, True, check_range, words};

/// One step of a plan.
#[derive(Clone, Debug)]
pub struct SequenceStep {
    /// How many ticks from now it is due.
    pub delay: u64,
    /// What is then submitted.
    pub intents: IntentBatch,
}

/// A plan within the manifest's `control.sequence`. One with no steps clears the seat's plan.
#[derive(Clone, Debug)]
pub struct SequenceRequest {
    steps: Vec<SequenceStep>,
    cancel_on: EventKinds,
}

impl SequenceRequest {
    /// An event of one of the kinds `cancel_on` drops what is left of the plan.
    pub fn new(
        manifest: &Manifest,
        steps: Vec<SequenceStep>,
        cancel_on: EventKinds,
    ) -> Result<Self, Error> {
        let mode = Self::mode(manifest)?;
        check_range(
            "the number of steps",
            steps.len(),
            0..=mode.max_steps as usize,
        )?;
        let mut previous = None;
        for step in &steps {
            previous = Some(check_range(
                "a step's delay",
                step.delay,
                Self::delays_after(mode, previous),
            )?);
        }
        Ok(Self { steps, cancel_on })
    }

    pub(crate) fn mode(manifest: &Manifest) -> Result<SequenceMode, Error> {
        manifest
            .control
            .sequence
            .ok_or_else(|| Method::Sequence.not_offered())
    }

    /// The delays that a step may have, if the step before it has `previous`.
    pub(crate) fn delays_after(mode: SequenceMode, previous: Option<u64>) -> RangeInclusive<u64> {
        let earliest = previous.map_or(0, |previous| previous + u64::from(mode.min_spacing_ticks));
        earliest..=mode.max_ticks_ahead.into()
    }

    pub(crate) fn steps(&self) -> &[SequenceStep] {
        &self.steps
    }

    pub(crate) fn cancel_on(&self) -> &EventKinds {
        &self.cancel_on
    }
}

/// Whether a plan was taken.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SequenceResult {
    /// It has taken the place of any earlier plan.
    Accepted(SequenceAccepted),
    /// Any earlier plan stays.
    // ts-rs cannot flatten an `Option`, so `invalid` is added here.
    #[cfg_attr(test, ts(type = "SequenceRefused & Partial<InvalidDetail>"))]
    Refused(SequenceRefused),
}

/// A plan that was taken.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SequenceAccepted {
    pub(crate) ok: True,
    /// Tells it from the seat's other plans.
    pub id: u64,
    /// For each step, the checks of its intents that need no game.
    pub acks: Vec<Vec<Ack>>,
}

words! {
    /// Why a plan was not taken.
    #[non_exhaustive]
    pub enum SequenceRefusal {
        /// The plan or one of its intents does not fit.
        Invalid = "invalid",
        /// The owner has not given the agent the scope `act`.
        OutOfScope = "out_of_scope",
        /// The team is out.
        GameOver = "game_over",
        /// The seat's controller is not `agent`.
        NotController = "not_controller",
    }
}

/// A plan that was not taken.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SequenceRefused {
    pub(crate) ok: False,
    /// Why.
    pub code: SequenceRefusal,
    /// For each step, the checks of its intents that need no game.
    pub acks: Vec<Vec<Ack>>,
    /// Where the plan itself does not fit.
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    pub invalid: Option<Invalid>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{arena, tape};

    fn is_taken(delays: &[u64]) -> bool {
        let step = |delay: &u64| SequenceStep {
            delay: *delay,
            intents: IntentBatch::new(tape("[]").root()).unwrap(),
        };
        SequenceRequest::new(
            &arena(),
            delays.iter().map(step).collect(),
            EventKinds::default(),
        )
        .is_ok()
    }

    #[test]
    fn a_plan_keeps_to_the_manifests_steps_spacing_and_reach() {
        assert!(is_taken(&[0, 2, 4, 20]));
        for delays in [&[0, 2, 4, 6, 8][..], &[3, 4], &[21]] {
            assert!(!is_taken(delays), "{delays:?}");
        }
    }
}
