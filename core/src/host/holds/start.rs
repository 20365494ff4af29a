//! Keeps a match at its first tick, until the game starts it or its ready check ends.

use serde::{Deserialize, Serialize};

use crate::control::calls::{LobbySeat, LobbyStart, LobbyState, StartsWhen};
use crate::data::Tape;
use crate::host::outcomes::Outcomes;
use crate::host::seats::SeatState;
use crate::host::setup::ReadySeconds;
use crate::manifest::Manifest;
use crate::model::{Bounded, Error, ErrorCode, Millis};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Hold {
    UntilStarted,
    ReadyCheck { deadline: Millis },
}

pub(crate) struct StartHold {
    hold: Option<Hold>,
    /// A value of `manifest.lobby`.
    preview: Option<Tape>,
    /// What the game says that the match waits for.
    announced: Option<LobbyStart>,
}

impl StartHold {
    pub fn new(preview: Option<Tape>) -> Self {
        Self {
            hold: None,
            preview,
            announced: None,
        }
    }

    pub fn hold(&mut self) {
        self.hold = Some(Hold::UntilStarted);
    }

    pub fn begin_ready_check(&mut self, seconds: ReadySeconds, now: Millis) {
        self.hold = Some(Hold::ReadyCheck {
            deadline: now + 1000.0 * seconds.get(),
        });
    }

    pub fn release(&mut self) {
        self.hold = None;
    }

    pub fn save(&self) -> Option<Hold> {
        self.hold
    }

    pub fn put_back(&mut self, saved: Option<Hold>, clock_offset: Millis) {
        self.hold = saved;
        if let Some(Hold::ReadyCheck { deadline }) = &mut self.hold {
            *deadline += clock_offset;
        }
    }

    pub fn announce(&mut self, start: LobbyStart) {
        self.announced = Some(start);
    }

    pub fn is_held(&self) -> bool {
        self.hold.is_some()
    }

    /// While a ready check runs.
    pub fn ready_deadline(&self) -> Option<Millis> {
        match self.hold {
            Some(Hold::ReadyCheck { deadline }) => Some(deadline),
            _ => None,
        }
    }

    /// Whether the seat waits for the start, which its agent sees as the phase `lobby`. A team that is out no longer does.
    pub fn is_waiting(&self, state: &SeatState, outcomes: &Outcomes) -> bool {
        self.is_held() && !outcomes.is_out(state.seat().team)
    }

    pub fn not_started() -> Error {
        ErrorCode::Paused.because("the match has not started")
    }

    /// What a waiting seat is told in place of an observation.
    pub fn lobby_state(&self, manifest: &Manifest, state: &SeatState, now: Millis) -> LobbyState {
        let (seat, preview, is_ready) =
            (state.seat(), self.preview.clone(), state.agent().is_ready());
        let seat = match (self.announced, self.ready_deadline()) {
            (Some(start), _) => LobbySeat::new(seat, preview, is_ready, start),
            (None, starts_at) => {
                let starts_when = if starts_at.is_some() {
                    StartsWhen::Ready
                } else {
                    StartsWhen::Host
                };
                LobbySeat {
                    seat,
                    preview,
                    is_ready,
                    starts_when,
                    starts_at,
                }
            }
        };
        LobbyState::new(manifest, Some(seat), None, now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::fixtures::Duel;

    #[test]
    fn only_a_ready_check_has_a_deadline() {
        let (duel, mut start) = (Duel::new(), StartHold::new(None));
        start.begin_ready_check(ReadySeconds::new(5.0).unwrap(), 1000.0);
        assert_eq!(start.ready_deadline(), Some(6000.0));

        // The game's own hold takes the place of the check.
        start.hold();
        assert_eq!(start.ready_deadline(), None);
        assert!(start.is_waiting(&duel.seats[0], &duel.outcomes));

        start.release();
        assert!(!start.is_waiting(&duel.seats[0], &duel.outcomes));
    }
}
