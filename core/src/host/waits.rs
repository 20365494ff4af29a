//! Lets an agent sleep through game time, and wakes it when something needs its attention.

use super::args::Arg;
use super::control::Answer;
use super::desk::Wake;
use super::requests::Request;
use super::{Error, ErrorCode, Game, Match, Millis};
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::object;

const MAX_OPEN_WAITS: usize = 4;
const MAX_SECONDS: f64 = 60.0;
const MAX_UNTIL_KINDS: usize = 16;
const MAX_EVENTS: usize = 100;
const START_INSTRUCTION: &str = "The match has started. This is your first observation.";

pub(super) struct Wait {
    pub request: Request,
    began_at_tick: u64,
    ends_at_tick: u64,
    /// When it ends if the match stands still.
    pub ends_at: Millis,
    /// Positions among the event kinds.
    until: Vec<usize>,
    /// Events up to this tick have been looked at.
    checked_tick: u64,
    began_in_lobby: bool,
}

impl Wait {
    /// Follows a restore from the tick `from` to `to`, with as many ticks left as before.
    pub fn move_in_time(&mut self, from: u64, to: u64) {
        self.ends_at_tick = to + self.ends_at_tick.saturating_sub(from);
        (self.began_at_tick, self.checked_tick) =
            (self.began_at_tick.min(to), self.checked_tick.min(to));
    }
}

/// What an agent's waits have told it of its seat. Only a commander can come to a seat unawares.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Told {
    Nothing,
    Seating,
    #[default]
    Everything,
}

/// The seconds of a wait, and the kinds of event that end it. Its caller has `open` others.
pub(crate) fn read_wait(
    manifest: &Manifest,
    args: &Arg<'_>,
    open: usize,
) -> Result<(f64, Vec<usize>), Error> {
    let seconds = args
        .closed(&["seconds", "until"])?
        .get("seconds")
        .number(0.0..=MAX_SECONDS)?;
    let until = args.get("until").optional(|kinds| {
        kinds.list(MAX_UNTIL_KINDS, |kind| kind.name_in(manifest.event_kinds()))
    })?;
    if open >= MAX_OPEN_WAITS {
        return Err(
            ErrorCode::Busy.because(format_args!("the caller has {MAX_OPEN_WAITS} waits open"))
        );
    }
    Ok((seconds, until.unwrap_or_default()))
}

impl<G: Game> Match<G> {
    pub(super) fn wait(&mut self, request: Request, args: &Arg<'_>) -> Answer {
        let manifest = &self.guarded.manifest;
        let open = self
            .waits
            .iter()
            .filter(|wait| wait.request.principal == request.principal)
            .count();
        let (seconds, until) = read_wait(manifest, args, open)?;
        let mut wait = Wait {
            request,
            began_at_tick: self.tick,
            ends_at_tick: self.tick + (seconds * manifest.tick_rate).ceil() as u64,
            ends_at: self.host.clock.now() + 1000.0 * seconds,
            until,
            checked_tick: self.tick,
            began_in_lobby: self.hold.is_some(),
        };
        let ended = self.try_end(&mut wait).transpose();
        if let Ok(None) = ended {
            self.waits.push(wait);
        }
        ended
    }

    /// Whether game time may never come to end a wait, so that the wall clock has to.
    pub(super) fn stands_still(&self) -> bool {
        !self.can_tick() || self.failed_steps > 0 || self.is_tick_stuck
    }

    /// Answers the waits that have ended.
    pub fn resolve_waits(&mut self) {
        self.drop_abandoned_calls();
        for mut wait in std::mem::take(&mut self.waits) {
            match self.try_end(&mut wait) {
                Some(result) => self.reply(wait.request.ticket, result),
                None => self.waits.push(wait),
            }
        }
    }

    fn wake(&mut self, request: Request) -> Option<Wake> {
        let state = request
            .principal
            .is_agent()
            .then_some(&self.seats[request.place])?;
        let signal = self.guarded.signal_version(state.seat) > state.occupant.signals_seen;
        state
            .occupant
            .desk
            .wake()
            .or(signal.then_some(Wake::Signal))
    }

    fn try_end(&mut self, wait: &mut Wait) -> Option<Result<Tape, Error>> {
        let (request, seat) = (wait.request, self.seats[wait.request.place].seat);
        let is_out = self.outcomes.is_out(seat.team);
        let wake = self.wake(request);
        let timed_out = self.stands_still() && self.host.clock.now() >= wait.ends_at;
        let ends_anyway = wake.is_some() || timed_out || is_out || !self.is_running();
        let is_held = self.is_in_lobby(request.place) && self.is_running();
        let mut told = Told::Everything;
        if let occupant = &mut self.seats[request.place].occupant
            && request.principal.is_agent()
            && occupant.seated.is_some()
        {
            told = std::mem::replace(
                &mut occupant.told,
                if is_held {
                    Told::Seating
                } else {
                    Told::Everything
                },
            );
        }
        if is_held {
            let added = (ends_anyway || told == Told::Nothing)
                .then(|| object! { "messages" => self.take_messages(request), "wake" => wake })?;
            return Some(Ok(Tape::overlay(
                self.lobby_state(request.place).root(),
                added.root(),
            )));
        }
        let has_started =
            (wait.began_in_lobby || told != Told::Everything) && self.is_running() && !is_out;
        if !(ends_anyway || has_started || self.tick >= wait.ends_at_tick) {
            let since = std::mem::replace(&mut wait.checked_tick, self.tick);
            (since < self.tick && self.guarded.saw_event(seat, since, &wait.until)).then_some(())?;
        }

        let observation = match has_started
            .then(|| self.guarded.observe_by_default(seat))
            .transpose()
        {
            Ok(observation) => observation,
            Err(error) => return Some(Err(error)),
        };
        let mut events = if is_out || has_started {
            Vec::new()
        } else {
            self.guarded.events(seat, wait.began_at_tick)
        };
        events.drain(..events.len().saturating_sub(MAX_EVENTS));
        let (signals_changed, messages) =
            (self.note_signals_seen(request), self.take_messages(request));
        Some(Ok(object! {
            "phase" => "match",
            "tick" => self.tick,
            "outcome" => self.outcomes.of(seat.team),
            "events" => events,
            "messages" => messages,
            "signals" => self.guarded.board.as_ref().filter(|_| signals_changed).map(|board| board.seat(seat)),
            "wake" => wake,
            "observation" => observation,
            "instruction" => has_started.then_some(START_INSTRUCTION),
        }))
    }
}
