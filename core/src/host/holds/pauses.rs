//! Pauses a match while an agent whose mandate asks for that is away.

use serde::{Deserialize, Serialize};

use crate::control::events::Event;
use crate::control::settings::WhenAbsent;
use crate::host::calls::OpenCalls;
use crate::host::game::{Game, Guard};
use crate::host::outcomes::Outcomes;
use crate::host::replay::{PauseReason, Recorder, ResumeReason};
use crate::host::seats::Seats;
use crate::manifest::Manifest;
use crate::model::{Clock, Controller, Millis, NamedSeat, Seat};

/// One seat's pause.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SeatPause {
    /// Why it pauses the match.
    pub reason: PauseReason,
    /// The game's tick.
    pub tick: u64,
    /// When it began.
    pub since: Millis,
    /// When it runs out, if the manifest sets a limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Millis>,
}

/// A seat that pauses the match.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PausedSeat {
    /// The seat.
    #[serde(flatten)]
    pub seat: NamedSeat,
    /// Its pause.
    #[serde(flatten)]
    pub pause: SeatPause,
}

/// A match that waits for absent agents.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Paused {
    /// The game's tick.
    pub tick: u64,
    /// When the first of the pauses began.
    pub since: Millis,
    /// The seats that it waits for.
    pub seats: Vec<PausedSeat>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum PauseState {
    /// The seat pauses the match if its mandate says so and its agent is away.
    Available,
    Pausing(SeatPause),
    /// The pause ran out. There is no other until the agent returns or the owner changes the seat.
    UsedUp,
}

/// By place, each with its seat.
pub(crate) struct Pauses(Vec<(Seat, PauseState)>);

impl Pauses {
    pub fn new(seats: &Seats) -> Self {
        Self(
            seats
                .iter()
                .map(|state| (state.seat(), PauseState::Available))
                .collect(),
        )
    }

    pub fn of(&self, place: usize) -> Option<SeatPause> {
        match self.0[place].1 {
            PauseState::Pausing(pause) => Some(pause),
            PauseState::Available | PauseState::UsedUp => None,
        }
    }

    fn all(&self) -> impl Iterator<Item = (Seat, SeatPause)> {
        (0..self.0.len()).filter_map(|place| Some((self.0[place].0, self.of(place)?)))
    }

    /// By place.
    pub fn save(&self) -> Vec<PauseState> {
        self.0.iter().map(|(_, state)| *state).collect()
    }

    pub fn put_back(&mut self, saved: Vec<PauseState>, clock_offset: Millis) {
        for ((_, state), saved) in self.0.iter_mut().zip(saved) {
            *state = saved;
            if let PauseState::Pausing(pause) = state {
                pause.since += clock_offset;
                pause.until = pause.until.map(|until| until + clock_offset);
            }
        }
    }

    pub fn is_paused(&self) -> bool {
        self.all().next().is_some()
    }

    /// The times at which pauses run out.
    pub fn deadlines(&self) -> impl Iterator<Item = Millis> {
        self.all().filter_map(|(_, pause)| pause.until)
    }

    /// `None` while nothing pauses the match.
    pub fn describe(&self, manifest: &Manifest, tick: u64) -> Option<Paused> {
        let since = self.all().map(|(_, pause)| pause.since).reduce(f64::min)?;
        let seats = self
            .all()
            .map(|(seat, pause)| PausedSeat {
                seat: seat.with_names(manifest),
                pause,
            })
            .collect();
        Some(Paused { tick, since, seats })
    }

    /// Begins and ends pauses, as the agents have come and gone.
    pub fn update<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        recorder: &mut Recorder<G>,
        seats: &Seats,
        calls: &OpenCalls,
        outcomes: &Outcomes,
        clock: &Clock,
    ) {
        let Some(mode) = guard.manifest().control.pausable else {
            return;
        };
        let turn_mode = guard.manifest().control.turns;
        for place in seats.places() {
            let state = &seats[place];
            let may_pause = state.controller() == Controller::Agent
                && state.mandate().when_absent() == WhenAbsent::Pause
                && !outcomes.is_out(state.seat().team);
            if !may_pause {
                continue;
            }
            let now = clock.now();
            match self.0[place].1 {
                _ if seats.agent_is_present(place, calls) => {
                    self.resume(guard, recorder, place, ResumeReason::Present)
                }
                PauseState::Pausing(pause) if pause.until.is_some_and(|until| now >= until) => {
                    self.resume(guard, recorder, place, ResumeReason::Timeout);
                }
                PauseState::Available
                    if turn_mode.is_none_or(|mode| state.is_out_of_time(mode, now)) =>
                {
                    let until = mode
                        .max_pause_seconds
                        .map(|seconds| now + 1000.0 * f64::from(seconds));
                    let pause = SeatPause {
                        reason: PauseReason::AgentAbsent,
                        tick: guard.tick(),
                        since: now,
                        until,
                    };
                    self.0[place].1 = PauseState::Pausing(pause);
                    recorder.note_pause(pause.tick, state.seat(), pause.reason);
                    guard.events().push(Event::Status(state.seat()));
                }
                _ => {}
            }
        }
    }

    /// Ends the seat's pause, if it has one. Unless that ran out, the seat may pause again.
    pub fn resume<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        recorder: &mut Recorder<G>,
        place: usize,
        reason: ResumeReason,
    ) {
        let was_pausing = self.of(place).is_some();
        let (seat, state) = &mut self.0[place];
        *state = if reason == ResumeReason::Timeout {
            PauseState::UsedUp
        } else {
            PauseState::Available
        };
        if was_pausing {
            recorder.note_resume(guard.tick(), *seat, reason);
            guard.events().push(Event::Status(*seat));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::settings::{Mandate, SeatSettings};
    use crate::host::fixtures::Duel;
    use crate::testing::arena;

    fn update_at(now: Millis, pauses: &mut Pauses, duel: &mut Duel) {
        duel.clock.set(now);
        let mut recorder = Recorder::new(&duel.manifest, None);
        pauses.update(
            &mut duel.guard,
            &mut recorder,
            &duel.seats,
            &OpenCalls::default(),
            &duel.outcomes,
            &duel.clock,
        );
    }

    #[test]
    fn an_absent_agent_pauses_the_match_once_and_for_a_limited_time() {
        let manifest = arena();
        let mut settings = SeatSettings::default_for(&manifest).unwrap();
        let directive = settings.mandate.as_value().get("directive").unwrap();
        settings.mandate = Mandate::new(
            &manifest,
            settings.mandate.autonomy(),
            WhenAbsent::Pause,
            directive,
            None,
        )
        .unwrap();
        let mut duel = Duel::with_settings(&settings);
        let mut pauses = Pauses::new(&duel.seats);

        update_at(100_000.0, &mut pauses, &mut duel);
        assert_eq!(pauses.deadlines().collect::<Vec<_>>(), [160_000.0]);
        update_at(159_999.0, &mut pauses, &mut duel);
        assert!(pauses.is_paused());
        for now in [160_000.0, 200_000.0] {
            update_at(now, &mut pauses, &mut duel);
            assert!(!pauses.is_paused());
        }
    }

    #[test]
    fn an_absent_agent_does_not_pause_the_match_by_default() {
        let mut duel = Duel::new();
        let mut pauses = Pauses::new(&duel.seats);
        update_at(100_000.0, &mut pauses, &mut duel);
        assert!(!pauses.is_paused());
    }
}
