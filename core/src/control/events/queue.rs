//! Holds a match's events until the game takes them.

use super::event::Event;
use super::trace::{Channel, Trace, Warning};
use crate::control::calls::{CallResult, Ticket};
use crate::model::Error;

/// Bounds the queue of a game that never takes its events.
const MAX_WAITING_TRACES: usize = 1024;

#[derive(Default)]
pub(crate) struct EventQueue {
    waiting: Vec<Event>,
    faulty_channels: Vec<Channel>,
    warned_of: Vec<Warning>,
}

impl EventQueue {
    pub fn push(&mut self, event: Event) {
        self.waiting.push(event);
    }

    pub fn trace(&mut self, trace: Trace) {
        if self.waiting.len() < MAX_WAITING_TRACES || trace.is_new_game_fault() {
            self.push(Event::Trace(trace));
        }
    }

    /// Traces a warning, unless the match has had one with this code.
    pub fn warn_once(&mut self, code: Warning, text: impl FnOnce() -> String) {
        if !self.warned_of.contains(&code) {
            self.warned_of.push(code);
            self.trace(Trace::Warning { code, text: text() });
        }
    }

    /// Notes a fault on `channel`, and says whether it is the first.
    pub fn note_fault(&mut self, channel: Channel) -> bool {
        let is_first = !self.has_had_fault(channel);
        if is_first {
            self.faulty_channels.push(channel);
        }
        is_first
    }

    pub fn has_had_fault(&self, channel: Channel) -> bool {
        self.faulty_channels.contains(&channel)
    }

    /// Takes back the reply with this ticket, if it is waiting.
    pub fn take_reply(&mut self, ticket: Ticket) -> Option<Result<CallResult, Error>> {
        let is_it =
            |event: &mut Event| matches!(event, Event::Reply(answered, _) if *answered == ticket);
        match self.waiting.extract_if(.., is_it).next() {
            Some(Event::Reply(_, result)) => Some(result),
            _ => None,
        }
    }

    pub fn take(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.waiting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_drops_only_traces_that_are_not_news() {
        let mut queue = EventQueue::default();
        let fault = |first| Trace::CallbackFailed {
            channel: Channel::Bot,
            cause: String::new(),
            first,
        };
        for _ in 0..2 * MAX_WAITING_TRACES {
            queue.trace(fault(false));
        }
        queue.trace(fault(true));
        queue.push(Event::Reply(Ticket(1), Ok(CallResult::Nothing)));
        assert_eq!(queue.take().len(), MAX_WAITING_TRACES + 2);
    }
}
