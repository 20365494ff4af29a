//! What keeps a match from ticking: a held start with its ready check, and pauses for absent agents.

use super::args::{Arg, words};
use super::config::MAX_READY_SECONDS;
use super::mandate::WhenAbsent;
use super::policies::ActivationError;
use super::{Controller, Error, ErrorCode, Event, Game, Match, Millis, Seat, Word};
use crate::data::{Emit, Tape};
use crate::manifest::Manifest;
use crate::object;

pub(super) const AGENT_ABSENT: &str = "agent_absent";
const LOBBY_INSTRUCTION: &str = "The match has not started. Deploy a policy if you like, call game_ready when you are, and then game_wait.";
const UNSEATED_INSTRUCTION: &str = "You have no seat yet. Write, practise and deploy a policy, and call game_wait, which ends when you get a seat.";
const AFTER_MATCH_INSTRUCTION: &str =
    "Your last match is over: previousMatch says how it ended. For the next: ";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hold {
    /// Until the game starts the match.
    Host,
    ReadyCheck {
        deadline: Millis,
    },
}

words! {
    /// What a held match tells its agents that it waits for.
    pub(crate) enum StartsWhen {
        Host = "host",
        Ready = "ready",
        Countdown = "countdown",
    }
}

words! {
    enum Readiness {
        Ready = "ready",
        Online = "online",
        Waiting = "waiting",
        Absent = "absent",
        StalePolicy = "stale_policy",
        PolicyFailed = "policy_failed",
    }
}

#[derive(Clone, Copy)]
pub(super) enum Pause {
    /// The seat pauses the match if its mandate says so and its agent is away.
    Armed,
    Holding {
        tick: u64,
        since: Millis,
        until: Option<Millis>,
    },
    /// The pause ran out. There is no other until the agent returns or the owner changes the seat.
    Spent,
}

words! {
    pub(super) enum Resume {
        Present = "present",
        Owner = "owner",
        Timeout = "timeout",
    }
}

/// What an agent is told in place of an observation, until its match runs.
pub(crate) struct LobbyState<'a> {
    pub seat: Option<Seat>,
    /// A value of `manifest.lobby`.
    pub preview: Option<&'a Tape>,
    pub is_ready: bool,
    /// `None` while it waits for a seat.
    pub start: Option<(StartsWhen, Option<Millis>)>,
    pub previous_match: Option<Tape>,
}

impl LobbyState<'_> {
    pub fn describe(&self, manifest: &Manifest, now: Millis) -> Tape {
        let in_seconds = self
            .start
            .and_then(|(_, at)| at)
            .map(|at| ((at - now) / 1000.0).ceil().max(0.0));
        let instruction = if self.seat.is_some() {
            LOBBY_INSTRUCTION
        } else {
            UNSEATED_INSTRUCTION
        };
        let kind = self.start.map_or("seat", |(kind, _)| kind.as_str());
        object! {
            "phase" => "lobby",
            "seat" => self.seat.map(|seat| seat.with(manifest, object! {})).to_tape(),
            "match" => self.preview,
            "you" => object! { "ready" => self.is_ready },
            "startsWhen" => object! { "kind" => kind, "inSeconds" => in_seconds },
            "instruction" => [self.previous_match.as_ref().map_or("", |_| AFTER_MATCH_INSTRUCTION), instruction].concat(),
            "previousMatch" => self.previous_match,
        }
    }
}

impl StartsWhen {
    /// From the members `kind` and `at`.
    pub(crate) fn read(given: &Arg<'_>) -> Result<(Self, Option<Millis>), Error> {
        Ok((
            given.get("kind").word()?,
            given.get("at").optional(|at| at.number(0.0..=f64::MAX))?,
        ))
    }
}

impl Pause {
    pub fn describe(self) -> Option<Tape> {
        let Self::Holding { tick, since, until } = self else {
            return None;
        };
        Some(
            object! { "reason" => AGENT_ABSENT, "tick" => tick, "since" => since, "until" => until },
        )
    }
}

impl<G: Game> Match<G> {
    /// Keeps a match at tick 0 from starting, until [`Self::start`].
    pub fn hold_start(&mut self) -> Result<(), Error> {
        self.allow_change()?;
        if self.has_stepped {
            return Err(
                ErrorCode::Invalid.because("a match can be held only before its first tick")
            );
        }
        self.hold = Some(Hold::Host);
        Ok(())
    }

    /// Ends any hold, whoever is ready.
    pub fn start(&mut self) -> Result<(), Error> {
        self.allow_change()?;
        self.end_hold();
        Ok(())
    }

    /// Whether a step would play a tick: the match is not over, halted, held or paused.
    pub fn can_tick(&self) -> bool {
        self.is_running() && self.hold.is_none() && !self.is_paused()
    }

    pub(super) fn require_started(&self) -> Result<(), Error> {
        if self.hold.is_some() {
            Err(ErrorCode::Paused.because("the match has not started"))
        } else {
            Ok(())
        }
    }

    /// A team that is out has left the lobby.
    pub(super) fn is_in_lobby(&self, place: usize) -> bool {
        self.hold.is_some() && !self.outcomes.is_out(self.seats[place].seat.team)
    }

    pub(super) fn require_out_of_lobby(&self, place: usize) -> Result<(), Error> {
        if self.is_in_lobby(place) {
            self.require_started()
        } else {
            Ok(())
        }
    }

    pub(super) fn is_paused(&self) -> bool {
        self.seats
            .iter()
            .any(|state| matches!(state.pause, Pause::Holding { .. }))
    }

    /// Runs the ready check, after starting one if `seconds` is given. Gives its state, or `null` once it is over.
    pub(super) fn ready_check(&mut self, seconds: &Arg<'_>) -> Result<Tape, Error> {
        if let Some(seconds) =
            seconds.optional(|seconds| seconds.number(0.0..=MAX_READY_SECONDS))?
        {
            self.hold_start()?;
            self.hold = Some(Hold::ReadyCheck {
                deadline: self.host.clock.now() + 1000.0 * seconds,
            });
        }
        self.update_holds();
        Ok(self
            .hold
            .map(|_| object! { "deadline" => self.ready_deadline(), "seats" => self.readiness() })
            .to_tape())
    }

    fn ready_deadline(&self) -> Option<Millis> {
        if let Some(Hold::ReadyCheck { deadline }) = self.hold {
            Some(deadline)
        } else {
            None
        }
    }

    fn readiness_of(&self, place: usize) -> Readiness {
        let (occupant, present) = (&self.seats[place].occupant, self.agent_is_present(place));
        match self.seats[place].controller {
            Controller::Human if occupant.human_joined && occupant.human_ready => Readiness::Ready,
            Controller::Human if occupant.human_joined => Readiness::Online,
            Controller::Agent if present && occupant.agent_ready => Readiness::Ready,
            Controller::Agent if present => Readiness::Online,
            Controller::Agent if occupant.agent_seen_at.is_some() => Readiness::Absent,
            Controller::Policy if occupant.policy.is_some() => Readiness::Ready,
            Controller::Policy if occupant.policies.error == Some(ActivationError::StalePolicy) => {
                Readiness::StalePolicy
            }
            Controller::Policy if occupant.policies.error.is_some() => Readiness::PolicyFailed,
            Controller::Human | Controller::Agent | Controller::Policy => Readiness::Waiting,
            Controller::Bot | Controller::None => Readiness::Ready,
        }
    }

    fn assigned_places(&self) -> impl Iterator<Item = usize> {
        (0..self.seats.len()).filter(|place| self.seats[*place].occupant.assignment.is_some())
    }

    fn unready_places(&self) -> Vec<usize> {
        let is_unready = |place: &usize| {
            self.is_in_lobby(*place) && self.readiness_of(*place) != Readiness::Ready
        };
        self.assigned_places().filter(is_unready).collect()
    }

    /// Only for one that was assigned as such, or an owner could stall the start by taking over a seat.
    fn waits_for_human(&self) -> bool {
        self.unready_places()
            .into_iter()
            .map(|place| &self.seats[place])
            .any(|state| {
                state.controller == Controller::Human
                    && state
                        .occupant
                        .assignment
                        .as_ref()
                        .is_some_and(|held| held.kind == Controller::Human)
            })
    }

    /// One row for each assigned seat.
    pub(super) fn readiness(&self) -> Vec<Tape> {
        let row = |place: usize| {
            let (state, readiness) = (&self.seats[place], self.readiness_of(place));
            let members = object! { "owner" => state.owner(), "kind" => state.controller, "ready" => readiness == Readiness::Ready, "state" => readiness };
            state.seat.with(&self.guarded.manifest, members)
        };
        self.assigned_places().map(row).collect()
    }

    fn end_hold(&mut self) {
        let mut unready = self.unready_places();
        // A policy that is still loading is waited for, and `whenPolicyFails` decides on one that has failed.
        unready.retain(|place| {
            let state = &self.seats[*place];
            state.controller == Controller::Policy
                && state.policy_failure().is_none()
                && !state.occupant.policies.is_activating()
        });
        if let Some(Hold::ReadyCheck { .. }) = self.hold.take() {
            for place in unready {
                if let Err(error) =
                    self.set_controller(self.seats[place].seat, Controller::Bot, None)
                {
                    self.bot_failed(error);
                }
            }
        }
        self.follow_up();
    }

    /// Runs the ready check and decides pauses. It does nothing inside a tick.
    pub(super) fn update_holds(&mut self) {
        if self.round.is_some() || !self.is_running() {
            return;
        }
        if let Some(deadline) = self.ready_deadline()
            && (self.unready_places().is_empty()
                || (self.host.clock.now() >= deadline && !self.waits_for_human()))
        {
            self.end_hold();
        }
        if self.hold.is_none()
            && !self.is_practice
            && self.guarded.manifest.control.pausable.is_some()
        {
            (0..self.seats.len()).for_each(|place| self.update_pause(place));
        }
    }

    fn update_pause(&mut self, place: usize) {
        let state = &self.seats[place];
        if state.controller != Controller::Agent
            || state.mandate.when_absent != WhenAbsent::Pause
            || self.outcomes.is_out(state.seat.team)
        {
            return;
        }
        let (seat, now) = (state.seat, self.host.clock.now());
        match state.pause {
            _ if self.agent_is_present(place) => self.resume(place, Resume::Present),
            Pause::Holding {
                until: Some(until), ..
            } if now >= until => self.resume(place, Resume::Timeout),
            Pause::Armed => {
                let longest = self
                    .guarded
                    .manifest
                    .control
                    .pausable
                    .and_then(|mode| mode.max_pause_seconds);
                let until = longest.map(|seconds| now + 1000.0 * f64::from(seconds));
                self.seats[place].pause = Pause::Holding {
                    tick: self.tick,
                    since: now,
                    until,
                };
                self.log(seat, &[&"pause", &AGENT_ABSENT]);
                self.guarded.events.push(Event::Status(seat));
            }
            Pause::Holding { .. } | Pause::Spent => {}
        }
    }

    pub(super) fn resume(&mut self, place: usize, reason: Resume) {
        let state = &mut self.seats[place];
        let (seat, next) = (
            state.seat,
            if reason == Resume::Timeout {
                Pause::Spent
            } else {
                Pause::Armed
            },
        );
        if let Pause::Holding { .. } = std::mem::replace(&mut state.pause, next) {
            self.log(seat, &[&"resume", &reason]);
            self.guarded.events.push(Event::Status(seat));
        }
    }

    /// `{tick, since, seats}`, or `null` while nothing pauses the match.
    pub(super) fn paused(&self) -> Tape {
        let since = |pause| {
            if let Pause::Holding { since, .. } = pause {
                Some(since)
            } else {
                None
            }
        };
        let seats = self.seats.iter().filter_map(|state| {
            Some(
                state
                    .seat
                    .with(&self.guarded.manifest, state.pause.describe()?),
            )
        });
        let since = self
            .seats
            .iter()
            .filter_map(|state| since(state.pause))
            .reduce(f64::min);
        since.map(|since| object! { "tick" => self.tick, "since" => since, "seats" => seats.collect::<Vec<_>>() }).to_tape()
    }

    /// The times at which a hold or a pause may end by itself.
    pub(super) fn hold_deadlines(&self) -> impl Iterator<Item = Millis> {
        // Past its deadline, a ready check waits for a human, whose arrival ends it.
        let ready = self
            .ready_deadline()
            .filter(|deadline| *deadline > self.host.clock.now() || !self.waits_for_human());
        let until = |pause| {
            if let Pause::Holding { until, .. } = pause {
                until
            } else {
                None
            }
        };
        self.seats
            .iter()
            .filter_map(move |state| until(state.pause))
            .chain(ready)
    }

    /// What a seat of a held match is told in place of an observation.
    pub(super) fn lobby_state(&self, place: usize) -> Tape {
        let waits_for = if self.ready_deadline().is_some() {
            StartsWhen::Ready
        } else {
            StartsWhen::Host
        };
        let state = LobbyState {
            seat: Some(self.seats[place].seat),
            preview: self.lobby.as_ref(),
            is_ready: self.seats[place].occupant.agent_ready,
            start: Some(
                self.lobby_start
                    .unwrap_or((waits_for, self.ready_deadline())),
            ),
            previous_match: None,
        };
        state.describe(&self.guarded.manifest, self.host.clock.now())
    }
}
