//! Lets an agent sleep through game time, and wakes it when something needs its attention.

use super::args::{Arg, words};
use super::control::Answer;
use super::requests::Request;
use super::{Error, ErrorCode, Game, Match, Millis};
use crate::data::Tape;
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

words! {
    /// In order of priority.
    enum Wake {
        Approval = "approval",
        OwnerMessage = "owner_message",
        Signal = "signal",
    }
}

impl<G: Game> Match<G> {
    pub(super) fn wait(&mut self, request: Request, args: &Arg<'_>) -> Answer {
        let manifest = &self.guarded.manifest;
        let seconds = args.closed(&["seconds", "until"])?.get("seconds").number(0.0..=MAX_SECONDS)?;
        let until = args
            .get("until")
            .optional(|kinds| kinds.list(MAX_UNTIL_KINDS, |kind| kind.name_in(manifest.event_kinds())))?;
        if self.waits.iter().filter(|wait| wait.request.principal == request.principal).count()
            == MAX_OPEN_WAITS
        {
            return Err(ErrorCode::Busy.because(format_args!("the caller has {MAX_OPEN_WAITS} waits open")));
        }
        let mut wait = Wait {
            request,
            began_at_tick: self.tick,
            ends_at_tick: self.tick + (seconds * manifest.tick_rate).ceil() as u64,
            ends_at: self.host.clock.now() + 1000.0 * seconds,
            until: until.unwrap_or_default(),
            checked_tick: self.tick,
            began_in_lobby: self.hold.is_some(),
        };
        let ended = self.try_end(&mut wait).transpose();
        if let Ok(None) = ended {
            self.waits.push(wait);
        }
        ended
    }

    /// Answers the waits that have ended.
    pub fn resolve_waits(&mut self) {
        for mut wait in std::mem::take(&mut self.waits) {
            match self.try_end(&mut wait) {
                Some(result) => self.reply(wait.request.ticket, result),
                None => self.waits.push(wait),
            }
        }
    }

    /// Also takes note that the agent now knows of its approval.
    fn wake(&mut self, request: Request) -> Option<Wake> {
        if !request.principal.is_agent() {
            return None;
        }
        let state = &mut self.seats[request.place];
        let approval =
            state.occupant.approval.as_mut().is_some_and(|approval| std::mem::take(&mut approval.is_news));
        let signal = self.guarded.signal_version(state.seat) > state.occupant.signals_seen;
        let wakes = [
            (approval, Wake::Approval),
            (!state.occupant.inbox.is_empty(), Wake::OwnerMessage),
            (signal, Wake::Signal),
        ];
        wakes.into_iter().find_map(|(is_due, wake)| is_due.then_some(wake))
    }

    fn try_end(&mut self, wait: &mut Wait) -> Option<Result<Tape, Error>> {
        let (request, seat) = (wait.request, self.seats[wait.request.place].seat);
        let is_out = self.outcomes.is_out(seat.team);
        let wake = self.wake(request);
        let timed_out = !self.can_tick() && self.host.clock.now() >= wait.ends_at;
        let ends_anyway = wake.is_some() || timed_out || is_out || !self.is_running();
        if self.is_in_lobby(request.place) && self.is_running() {
            let added =
                ends_anyway.then(|| object! { "messages" => self.take_messages(request), "wake" => wake })?;
            return Some(Ok(Tape::overlay(self.lobby_state(request.place).root(), added.root())));
        }
        let has_started = wait.began_in_lobby && self.is_running() && !is_out;
        if !(ends_anyway || has_started || self.tick >= wait.ends_at_tick) {
            let since = std::mem::replace(&mut wait.checked_tick, self.tick);
            (since < self.tick && self.guarded.saw_event(seat, since, &wait.until)).then_some(())?;
        }

        let observation = match has_started.then(|| self.guarded.observe_by_default(seat)).transpose() {
            Ok(observation) => observation,
            Err(error) => return Some(Err(error)),
        };
        let mut events =
            if is_out || has_started { Vec::new() } else { self.guarded.events(seat, wait.began_at_tick) };
        events.drain(..events.len().saturating_sub(MAX_EVENTS));
        let (signals_changed, messages) = (self.note_signals_seen(request), self.take_messages(request));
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
