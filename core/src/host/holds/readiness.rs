//! Whether the assigned seats of a held match are ready.

use serde::Serialize;

use crate::control::policy::ActivationError;
use crate::host::calls::OpenCalls;
use crate::host::outcomes::Outcomes;
use crate::host::seats::Seats;
use crate::manifest::Manifest;
use crate::model::{Controller, Millis, NamedSeat, words};

words! {
    /// How far a seat is from being ready.
    #[non_exhaustive]
    pub enum ReadinessState {
        /// It can play.
        Ready = "ready",
        /// Its human or its agent is there, and has not said that they are ready.
        Online = "online",
        /// Its human, its agent or its policy has yet to come.
        Waiting = "waiting",
        /// Its agent has been there, and has gone.
        Absent = "absent",
        /// Its saved policy is for a game that differs from this one.
        StalePolicy = "stale_policy",
        /// Its policy did not load.
        PolicyFailed = "policy_failed",
    }
}

/// Whether one assigned seat is ready.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Readiness {
    /// The seat.
    #[serde(flatten)]
    pub seat: NamedSeat,
    /// Who holds it.
    pub owner: String,
    /// Who drives it.
    pub kind: Controller,
    /// Whether its state says so.
    pub ready: bool,
    /// How far it is from that.
    pub state: ReadinessState,
}

/// How a held match stands.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ReadyCheck {
    /// `None` while only the game can start the match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Millis>,
    /// One for each assigned seat.
    pub seats: Vec<Readiness>,
}

/// The parts of a match that readiness follows from.
pub(crate) struct ReadinessView<'a> {
    pub seats: &'a Seats,
    pub calls: &'a OpenCalls,
    pub outcomes: &'a Outcomes,
}

impl ReadinessView<'_> {
    fn state_of(&self, place: usize) -> ReadinessState {
        let state = &self.seats[place];
        let (policy, is_present) = (
            state.policy(),
            self.seats.agent_is_present(place, self.calls),
        );
        match state.controller() {
            Controller::Human if state.human_has_joined() && state.human_is_ready() => {
                ReadinessState::Ready
            }
            Controller::Human if state.human_has_joined() => ReadinessState::Online,
            Controller::Agent if is_present && state.agent().is_ready() => ReadinessState::Ready,
            Controller::Agent if is_present => ReadinessState::Online,
            Controller::Agent if state.agent().has_called() => ReadinessState::Absent,
            Controller::Policy if policy.runner().is_some() => ReadinessState::Ready,
            Controller::Policy if policy.error() == Some(ActivationError::StalePolicy) => {
                ReadinessState::StalePolicy
            }
            Controller::Policy if policy.error().is_some() => ReadinessState::PolicyFailed,
            Controller::Human | Controller::Agent | Controller::Policy => ReadinessState::Waiting,
            Controller::Bot | Controller::None => ReadinessState::Ready,
        }
    }

    /// One for each assigned seat.
    pub fn rows(&self, manifest: &Manifest) -> Vec<Readiness> {
        let row = |place: usize| {
            let seat = &self.seats[place];
            let owner = seat.owner()?.into();
            let state = self.state_of(place);
            Some(Readiness {
                seat: seat.seat().with_names(manifest),
                owner,
                kind: seat.controller(),
                ready: state == ReadinessState::Ready,
                state,
            })
        };
        self.seats.places().filter_map(row).collect()
    }

    fn unready(&self) -> impl Iterator<Item = usize> {
        self.seats.places().filter(|&place| {
            let state = &self.seats[place];
            state.assignment().is_some()
                && !self.outcomes.is_out(state.seat().team)
                && self.state_of(place) != ReadinessState::Ready
        })
    }

    /// Only for one that was assigned as such, or an owner could stall the start by taking over a seat.
    pub fn waits_for_human(&self) -> bool {
        self.unready().map(|place| &self.seats[place]).any(|state| {
            state.controller() == Controller::Human
                && state
                    .assignment()
                    .is_some_and(|held| held.kind == Controller::Human)
        })
    }

    /// Whether a ready check with this deadline is over.
    pub fn ends_check(&self, deadline: Millis, now: Millis) -> bool {
        self.unready().next().is_none() || (now >= deadline && !self.waits_for_human())
    }

    /// The `policy` seats that go to their bots when a ready check ends, because they were given no policy.
    /// One that is loading is waited for, and `whenPolicyFails` decides on one that has failed.
    pub fn places_without_policy(&self) -> Vec<usize> {
        let has_none = |&place: &usize| {
            let state = &self.seats[place];
            state.controller() == Controller::Policy
                && state.policy().failure().is_none()
                && !state.policy().is_activating()
        };
        self.unready().filter(has_none).collect()
    }
}
