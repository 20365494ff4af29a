//! The events that a seat's agent, or its owner, has yet to read.

use super::event_cursor::EventCursor;
use crate::control::game_events::KeptEvents;
use crate::data::Tape;
use crate::host::game::{Game, Guard};
use crate::model::Seat;

#[derive(Default)]
pub(crate) struct EventReader {
    /// It is set by the reader's first call.
    cursor: Option<EventCursor>,
    /// What was unread when the team went out. The game is asked for no more, since the team must not watch the others.
    last_events: KeptEvents,
}

impl EventReader {
    pub fn at(cursor: Option<EventCursor>) -> Self {
        Self {
            cursor,
            last_events: KeptEvents::default(),
        }
    }

    pub fn cursor(&self) -> Option<EventCursor> {
        self.cursor
    }

    /// Where its unread events begin. For a new reader, that is now.
    pub fn start<G: Game>(&mut self, guard: &mut Guard<G>, seat: Seat) -> EventCursor {
        *self
            .cursor
            .get_or_insert_with(|| EventCursor::at_present(guard, seat))
    }

    /// The events so far are no news to its next wait.
    pub fn skip<G: Game>(&mut self, guard: &mut Guard<G>, seat: Seat) {
        *self = Self::at(Some(EventCursor::at_present(guard, seat)));
    }

    /// Gives the events after `cursor`, which lies behind its own if another wait has ended meanwhile.
    pub fn read_from<G: Game>(
        &mut self,
        mut cursor: EventCursor,
        guard: &mut Guard<G>,
        seat: Seat,
    ) -> Vec<Tape> {
        let events = cursor.read_on(guard, seat);
        self.cursor = Some(cursor);
        events
    }

    /// For a team that has just gone out.
    pub fn keep_last_events<G: Game>(&mut self, guard: &mut Guard<G>, seat: Seat) {
        if let Some(cursor) = &mut self.cursor {
            let events = cursor.read_on(guard, seat);
            self.last_events = KeptEvents::newest_of_each_kind(events, guard.manifest());
        }
    }

    pub fn last_events(&self) -> &KeptEvents {
        &self.last_events
    }

    pub fn take_last_events(&mut self) -> KeptEvents {
        std::mem::take(&mut self.last_events)
    }

    pub fn go_back_to(&mut self, tick: u64) {
        if let Some(cursor) = &mut self.cursor {
            cursor.go_back_to(tick);
        }
    }
}
