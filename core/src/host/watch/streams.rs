//! Pushes a seat's observations at tick rate, for direct control.

use crate::control::calls::{StreamOpened, Ticket};
use crate::control::events::{Event, EventQueue, Push};
use crate::control::principal::Principal;
use crate::host::calls::StreamInterval;
use crate::host::game::{Game, Guard};
use crate::manifest::{Manifest, StreamMode};
use crate::model::{Bounded, Error, ErrorCode, RoleName, Seat};

pub(crate) fn stream_mode(manifest: &Manifest) -> Result<StreamMode, Error> {
    manifest
        .control
        .stream
        .ok_or_else(|| ErrorCode::ModeUnavailable.because("this game does not offer streams"))
}

/// What a stream is opened with.
pub(crate) struct NewStream {
    pub id: Ticket,
    pub seat: Seat,
    /// Who opens it with a message. Otherwise the game does.
    pub reader: Option<Principal>,
    /// From [`Streams::allowed_interval`].
    pub every_ticks: u64,
    pub detail: Vec<usize>,
}

struct Stream {
    opened: NewStream,
    since_tick: u64,
}

#[derive(Default)]
pub(crate) struct Streams(Vec<Stream>);

impl Streams {
    /// `wanted`, raised to what the manifest allows.
    pub fn allowed_interval(manifest: &Manifest, wanted: StreamInterval) -> Result<u64, Error> {
        let mode = stream_mode(manifest)?;
        Ok(wanted
            .get()
            .max((manifest.tick_rate / mode.max_hz).ceil() as u64))
    }

    /// A reader has one stream for each seat, so this ends any earlier one.
    pub fn open<G: Game>(&mut self, guard: &mut Guard<G>, opened: NewStream) -> StreamOpened {
        if let Some(reader) = opened.reader {
            self.end_of_readers(guard.events(), |other, seat| {
                other == reader && seat == opened.seat
            });
        }
        let result = StreamOpened {
            stream: Some(opened.id),
            every_ticks: opened.every_ticks,
        };
        self.0.push(Stream {
            opened,
            since_tick: guard.tick(),
        });
        result
    }

    pub fn has_one_for(&self, seat: Seat) -> bool {
        self.0.iter().any(|stream| stream.opened.seat == seat)
    }

    fn end_where(&mut self, events: &mut EventQueue, is_doomed: impl Fn(&NewStream) -> bool) {
        for stream in self.0.extract_if(.., |stream| is_doomed(&stream.opened)) {
            events.push(Event::StreamEnded(stream.opened.id));
        }
    }

    pub fn end(&mut self, events: &mut EventQueue, id: Ticket) {
        self.end_where(events, |stream| stream.id == id);
    }

    pub fn end_of_seat(&mut self, events: &mut EventQueue, seat: Seat) {
        self.end_where(events, |stream| stream.seat == seat);
    }

    /// The game's own streams have no reader, and stay.
    pub fn end_of_readers(
        &mut self,
        events: &mut EventQueue,
        is_doomed: impl Fn(Principal, Seat) -> bool,
    ) {
        self.end_where(events, |stream| {
            stream
                .reader
                .is_some_and(|reader| is_doomed(reader, stream.seat))
        });
    }

    /// Pushes to each stream that is due at this tick.
    pub fn push<G: Game>(&mut self, guard: &mut Guard<G>) {
        let tick = guard.tick();
        for Stream { opened, since_tick } in &mut self.0 {
            if tick.is_multiple_of(opened.every_ticks)
                && let Ok(observation) = guard.observe(opened.seat, *since_tick, &opened.detail)
            {
                *since_tick = tick;
                let message_role = opened
                    .reader
                    .map(|_| RoleName::of(guard.manifest(), opened.seat.role));
                guard.events().push(Event::Push(
                    opened.id,
                    Push {
                        observation,
                        message_role,
                    },
                ));
            }
        }
    }

    /// After a restore, none may ask for the events since a tick that has not come.
    pub fn go_back_to(&mut self, tick: u64) {
        for stream in &mut self.0 {
            stream.since_tick = stream.since_tick.min(tick);
        }
    }
}
