//! Pushes a seat's observations at tick rate, for direct control.

use super::args::Arg;
use super::requests::Request;
use super::{Error, ErrorCode, Event, Game, Match, Principal, Ticket};
use crate::data::Tape;
use crate::object;

const MAX_EVERY_TICKS: u64 = 100_000;

pub(super) struct Stream {
    pub id: Ticket,
    pub place: usize,
    /// Who opened it with a message. Otherwise the game did.
    pub principal: Option<Principal>,
    every_ticks: u64,
    detail: Vec<usize>,
    pub since_tick: u64,
}

impl<G: Game> Match<G> {
    /// Gives `{stream, everyTicks}`, the latter raised to what the manifest allows.
    pub(super) fn open_stream(
        &mut self,
        place: usize,
        principal: Option<Principal>,
        every: &Arg<'_>,
        detail: &Arg<'_>,
    ) -> Result<Tape, Error> {
        let manifest = &self.guarded.manifest;
        let mode = manifest.control.stream.ok_or_else(|| {
            ErrorCode::ModeUnavailable.because("this game does not offer streams")
        })?;
        let every_ticks = every
            .int(1..=MAX_EVERY_TICKS)?
            .max((manifest.tick_rate / mode.max_hz).ceil() as u64);
        let detail = super::control::read_detail(manifest, self.seats[place].seat.role, detail)?;
        self.require_not_halted()?;
        self.require_in_play(place)?;
        self.end_streams(|stream| {
            principal.is_some() && (stream.place, stream.principal) == (place, principal)
        });
        let id = Ticket(self.seats[place].next_id() * self.seats.len() as u64 + place as u64);
        self.streams.push(Stream {
            id,
            place,
            principal,
            every_ticks,
            detail,
            since_tick: self.tick,
        });
        Ok(object! { "stream" => id.0, "everyTicks" => every_ticks })
    }

    /// A caller has one stream for each seat. An interval of 0 stops it.
    pub(super) fn stream_for(
        &mut self,
        Request {
            place, principal, ..
        }: Request,
        every: &Arg<'_>,
    ) -> Result<Tape, Error> {
        if every.count() != Ok(0) {
            return self.open_stream(place, Some(principal), every, &Arg::from_agent("", None));
        }
        self.end_streams(|stream| (stream.place, stream.principal) == (place, Some(principal)));
        Ok(object! { "everyTicks" => 0u32 })
    }

    pub(super) fn end_streams(&mut self, doomed: impl Fn(&Stream) -> bool) {
        for stream in self.streams.extract_if(.., |stream| doomed(stream)) {
            self.guarded.events.push(Event::StreamEnded(stream.id));
        }
    }

    pub(super) fn has_stream(&self, place: usize) -> bool {
        self.streams.iter().any(|stream| stream.place == place)
    }

    pub(super) fn push_streams(&mut self) {
        let expired: Vec<Principal> = self
            .streams
            .iter()
            .filter_map(|stream| stream.principal)
            .filter(|principal| self.verify(*principal).is_err())
            .collect();
        self.end_streams(|stream| {
            stream
                .principal
                .is_some_and(|principal| expired.contains(&principal))
        });
        for stream in self
            .streams
            .iter_mut()
            .filter(|stream| self.tick.is_multiple_of(stream.every_ticks))
        {
            let seat = self.seats[stream.place].seat;
            let Ok(observation) = self
                .guarded
                .observe(seat, stream.since_tick, &stream.detail)
            else {
                continue;
            };
            stream.since_tick = self.tick;
            let pushed = match stream.principal {
                Some(_) => {
                    object! { "op" => "obs", "role" => self.guarded.manifest.roles[seat.role], "data" => observation }
                }
                None => observation,
            };
            self.guarded.events.push(Event::Push(stream.id, pushed));
        }
    }
}
