//! Results and events as JSON text, which is how they reach JavaScript.

use napi::Either;
use playerthree::data::{Emit, Tape};
use playerthree::host::{Event, Reply};
use playerthree::manifest::Manifest;
use playerthree::wire;

pub fn to_json(value: &impl Emit) -> String {
    value.to_tape().root().to_json()
}

/// An array of `events`, or `None` if there are none, so that JavaScript has nothing to parse.
pub fn events_json(events: Vec<Event>, manifest: &Manifest) -> Option<String> {
    if events.is_empty() {
        return None;
    }
    let described: Vec<String> = events
        .iter()
        .map(|event| wire::event(manifest, event).root().to_json())
        .collect();
    Some(format!("[{}]", described.join(",")))
}

/// The result as JSON, or the ticket of a result that will come as an event.
pub fn json_or_ticket(reply: Reply<Tape>) -> Either<String, f64> {
    match reply {
        Reply::Now(result) => Either::A(result.root().to_json()),
        Reply::Later(ticket) => Either::B(ticket.0 as f64),
    }
}
