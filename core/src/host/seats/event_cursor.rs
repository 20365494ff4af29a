//! How far a caller has read the events of its seat.

use serde::{Deserialize, Serialize};

use crate::data::{Tape, Value};
use crate::host::game::{Game, Guard};
use crate::model::Seat;

/// A tick alone would not do, since a game can add to the events of a tick after some have been read.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct EventCursor {
    /// The events of earlier ticks have all been read.
    tick: u64,
    read_of_tick: usize,
}

/// The guard has checked that every event has one.
fn tick_of(event: &Tape) -> u64 {
    let tick = event.root().get("tick").and_then(Value::as_f64);
    tick.unwrap_or_default() as u64
}

impl EventCursor {
    /// After all the events that there are now.
    pub(super) fn at_present<G: Game>(guard: &mut Guard<G>, seat: Seat) -> Self {
        let mut cursor = Self::before(guard.tick());
        cursor.read_on(guard, seat);
        cursor
    }

    fn before(tick: u64) -> Self {
        Self {
            tick,
            read_of_tick: 0,
        }
    }

    /// Moves past the events that have not been read, and gives them.
    pub fn read_on<G: Game>(&mut self, guard: &mut Guard<G>, seat: Seat) -> Vec<Tape> {
        let mut unread = Vec::new();
        let mut to_skip = self.read_of_tick;
        let first_tick = self.tick;
        for event in guard.events_of(seat, first_tick.saturating_sub(1)) {
            let tick = tick_of(&event);
            if tick < first_tick {
                continue;
            }
            if tick == first_tick && to_skip > 0 {
                to_skip -= 1;
                continue;
            }
            self.move_to(tick);
            if tick == self.tick {
                self.read_of_tick += 1;
            }
            unread.push(event);
        }
        self.move_to(guard.tick());
        unread
    }

    fn move_to(&mut self, tick: u64) {
        if tick > self.tick {
            *self = Self::before(tick);
        }
    }

    /// After a restore, the events of later ticks will be new ones.
    pub fn go_back_to(&mut self, tick: u64) {
        if self.tick > tick {
            *self = Self::before(tick + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::fixtures::Duel;
    use crate::testing::RED_CAPTAIN;

    #[test]
    fn each_event_is_read_once_whether_it_has_this_tick_or_the_next() {
        let mut guard = Duel::new().guard;
        guard.step().unwrap();
        guard.game().events.push((1, "hit"));
        let mut cursor = EventCursor::at_present(&mut guard, RED_CAPTAIN);
        for (steps, added) in [
            (0, vec![1]),
            (0, vec![]),
            (0, vec![1, 2]),
            (1, vec![2]),
            (5, vec![3, 7]),
        ] {
            for _ in 0..steps {
                guard.step().unwrap();
            }
            guard
                .game()
                .events
                .extend(added.iter().map(|tick| (*tick, "hit")));
            let read = cursor.read_on(&mut guard, RED_CAPTAIN);
            assert_eq!(read.iter().map(tick_of).collect::<Vec<_>>(), added);
        }
    }
}
