//! Lets an agent sleep through game time, and wakes it when something needs its attention.

use crate::control::calls::{
    Answer, CallResult, EventKinds, LONGEST_WAIT_MS, Ticket, WaitRequest, WaitResult, admit_wait,
};
use crate::control::game_events::KeptEvents;
use crate::control::inbox::Wake;
use crate::data::Emit;
use crate::host::calls::OpenCall;
use crate::host::game::{Game, Guard};
use crate::host::holds::StartHold;
use crate::host::outcomes::Outcomes;
use crate::host::seats::{EventCursor, Mover, SeatState, Seats, Told};
use crate::model::{Bounded, Clock, Controller, Error, Millis, RoleName};

/// A game that is this much later than two ticks should be is not ticking.
const LONGEST_HITCH_MS: Millis = 500.0;
const START_INSTRUCTION: &str = "The match has started. This is your first observation.";

/// The parts of a match that a wait looks at.
pub(crate) struct WaitContext<'a, G> {
    pub guard: &'a mut Guard<G>,
    pub seats: &'a mut Seats,
    pub start: &'a StartHold,
    pub outcomes: &'a Outcomes,
    pub clock: &'a Clock,
    pub is_running: bool,
    /// Game time may never come to end a wait, so the wall clock has to.
    pub stands_still: bool,
}

struct SeatWait {
    call: OpenCall,
    /// A turn-based game has no such tick, since its ticks are no measure of time.
    ends_at_tick: Option<u64>,
    /// When its seconds have passed on the wall clock.
    asked_end: Millis,
    /// When it ends even if the game is ticking.
    latest_end: Millis,
    /// The game's tick, and when the game stops counting as ticking if that stays so.
    last_tick: Option<u64>,
    ticks_until: Millis,
    until: EventKinds,
    /// Where the events of its result begin.
    first_event: EventCursor,
    /// The events before this are of no awaited kind.
    checked: EventCursor,
    began_before_start: bool,
}

#[derive(Default)]
pub(crate) struct Waits(Vec<SeatWait>);

impl Waits {
    /// Answers the wait at once if it has ended already.
    pub fn begin<G: Game>(
        &mut self,
        context: &mut WaitContext<'_, G>,
        call: OpenCall,
        request: &WaitRequest,
    ) -> Answer {
        admit_wait(
            self.0
                .iter()
                .filter(|wait| wait.call.principal == call.principal)
                .count(),
        )?;
        let (state, now) = (&mut context.seats[call.place], context.clock.now());
        let seat = state.seat();
        let first_event = state
            .event_reader(call.principal)
            .start(context.guard, seat);
        let manifest = context.guard.manifest();
        let ticks = (request.seconds.get() * manifest.tick_rate).ceil() as u64;
        let mut wait = SeatWait {
            call,
            ends_at_tick: manifest
                .control
                .turns
                .is_none()
                .then(|| context.guard.tick() + ticks),
            asked_end: request.ends_at(now),
            latest_end: now + LONGEST_WAIT_MS,
            last_tick: None,
            ticks_until: now,
            until: request.until.clone(),
            first_event,
            checked: first_event,
            began_before_start: context.start.is_held(),
        };
        let ended = wait.try_end(context);
        if ended.is_none() {
            self.0.push(wait);
        }
        ended.transpose()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Removes the waits that have ended, and gives their results.
    pub fn take_ended<G: Game>(
        &mut self,
        context: &mut WaitContext<'_, G>,
    ) -> Vec<(Ticket, Result<CallResult, Error>)> {
        let mut ended = Vec::new();
        self.0.retain_mut(|wait| {
            let Some(result) = wait.try_end(context) else {
                return true;
            };
            ended.push((wait.call.ticket, result));
            false
        });
        ended
    }

    pub fn keep_wanted(&mut self, is_open: impl Fn(Ticket) -> bool) {
        self.0.retain(|wait| is_open(wait.call.ticket));
    }

    /// When each ends on the wall clock, unless the game ticks before that.
    pub fn deadlines(&self, stands_still: bool) -> impl Iterator<Item = Millis> {
        self.0.iter().map(move |wait| wait.deadline(stands_still))
    }

    /// Follows a restore from the tick `from` to `to`. Each has as many ticks left as before.
    pub fn move_in_time(&mut self, from: u64, to: u64) {
        for wait in &mut self.0 {
            wait.ends_at_tick = wait.ends_at_tick.map(|end| to + end.saturating_sub(from));
            wait.first_event.go_back_to(to);
            wait.checked.go_back_to(to);
        }
    }
}

impl SeatWait {
    fn deadline(&self, stands_still: bool) -> Millis {
        if stands_still {
            self.asked_end
        } else {
            self.asked_end.max(self.ticks_until).min(self.latest_end)
        }
    }

    /// Says whether the game has ticked since the wait last looked.
    fn follow_ticks<G: Game>(&mut self, guard: &Guard<G>, now: Millis) -> bool {
        let has_ticked = self.last_tick.replace(guard.tick()) != Some(guard.tick());
        if has_ticked {
            self.ticks_until = now + 2000.0 / guard.manifest().tick_rate + LONGEST_HITCH_MS;
        }
        has_ticked
    }

    /// Whether the game waits for the caller itself.
    fn is_to_move(&self, state: &SeatState) -> bool {
        let is_its_seat =
            state.controller() == Controller::Agent || !self.call.principal.is_agent();
        is_its_seat && state.mover() == Some(Mover::ByHand)
    }

    /// A commander with several roles waits as one of them, and must not sleep through the turn of another.
    fn take_other_roles(&self, seats: &mut Seats) -> Vec<usize> {
        let own = &seats[self.call.place];
        if !self.call.principal.is_agent() || own.commander_link().is_none() {
            return Vec::new();
        }
        let mut roles = Vec::new();
        for place in seats.places_of_team(self.call.place) {
            let is_own = seats[place].commander_id() == seats[self.call.place].commander_id();
            if place != self.call.place
                && is_own
                && self.is_to_move(&seats[place])
                && seats[place].announce_turn()
            {
                roles.push(seats[place].seat().role);
            }
        }
        roles
    }

    fn has_new_signals<G: Game>(&self, state: &SeatState, guard: &Guard<G>) -> bool {
        self.call.principal.is_agent()
            && state
                .agent()
                .has_new_signals(guard.signal_version(state.seat()))
    }

    /// Only an agent is woken.
    fn take_wake<G: Game>(&self, state: &SeatState, guard: &Guard<G>) -> Option<Wake> {
        if !self.call.principal.is_agent() {
            return None;
        }
        state
            .inbox()
            .take_wake()
            .or(self.has_new_signals(state, guard).then_some(Wake::Signal))
    }

    /// Takes note of what a commander's agent is about to learn, and gives what it knew before.
    fn tell(&self, state: &mut SeatState, told: Told) -> Told {
        if self.call.principal.is_agent() && state.commander_link().is_some() {
            state.agent_mut().tell(told)
        } else {
            Told::Everything
        }
    }

    /// Whether its ticks have passed, or its seat has seen one of the events that it waits for.
    fn is_due<G: Game>(
        &mut self,
        state: &SeatState,
        guard: &mut Guard<G>,
        has_ticked: bool,
    ) -> bool {
        if self.ends_at_tick.is_some_and(|end| guard.tick() >= end) {
            return true;
        }
        // In a turn-based game, moves make events between ticks.
        let may_have_news = has_ticked || self.ends_at_tick.is_none();
        if self.until.is_empty() || !may_have_news {
            return false;
        }
        let events = self.checked.read_on(guard, state.seat());
        events
            .iter()
            .any(|event| self.until.includes(guard.manifest(), event))
    }

    fn try_end<G: Game>(
        &mut self,
        context: &mut WaitContext<'_, G>,
    ) -> Option<Result<CallResult, Error>> {
        let other_roles = self.take_other_roles(context.seats);
        let state = &mut context.seats[self.call.place];
        let has_turn = self.is_to_move(state) || !other_roles.is_empty();
        let plays_on = context.is_running && !context.outcomes.is_out(state.seat().team);
        let wake = self
            .take_wake(state, context.guard)
            .or(has_turn.then_some(Wake::Turn));
        let now = context.clock.now();
        let has_ticked = self.follow_ticks(context.guard, now);
        let has_timed_out = now >= self.deadline(context.stands_still);
        let ends_anyway = wake.is_some() || has_timed_out || !plays_on;

        if plays_on && context.start.is_held() {
            let seat_is_news = self.tell(state, Told::Seating) == Told::Nothing;
            if !ends_anyway && !seat_is_news {
                return None;
            }
            let mut lobby = context
                .start
                .lobby_state(context.guard.manifest(), state, now);
            lobby.messages = state.take_messages(self.call.principal);
            lobby.wake = wake;
            return Some(Ok(lobby.into()));
        }

        let knew_of_start =
            self.tell(state, Told::Everything) == Told::Everything && !self.began_before_start;
        let start_is_news = plays_on && !knew_of_start;
        if !ends_anyway && !start_is_news && !self.is_due(state, context.guard, has_ticked) {
            return None;
        }
        Some(
            self.result(context, wake, &other_roles, start_is_news)
                .map(CallResult::from),
        )
    }

    fn result<G: Game>(
        &self,
        context: &mut WaitContext<'_, G>,
        wake: Option<Wake>,
        other_roles: &[usize],
        start_is_news: bool,
    ) -> Result<WaitResult, Error> {
        let (state, guard) = (&mut context.seats[self.call.place], &mut *context.guard);
        let seat = state.seat();
        let to_move = self.is_to_move(state);
        // This comes first, so that its failure loses no events.
        let observation = (start_is_news || to_move)
            .then(|| guard.observe_by_default(seat))
            .transpose()?;
        let reader = state.event_reader(self.call.principal);
        let events = if context.outcomes.is_out(seat.team) {
            reader.take_last_events()
        } else {
            KeptEvents::all(reader.read_from(self.first_event, guard, seat))
        };
        let events = events.for_result(&self.until, guard.manifest());
        let name = |role: &usize| RoleName::of(guard.manifest(), *role);
        let mut result = WaitResult {
            to_move,
            roles_to_move: other_roles.iter().map(name).collect(),
            observation,
            instruction: start_is_news.then_some(START_INSTRUCTION),
            ..WaitResult::at(guard.tick(), context.outcomes.of(seat.team), events)
        };
        if to_move && self.call.principal.is_agent() {
            state.announce_turn();
        }
        if let Some(mode) = guard.manifest().control.turns.filter(|_| result.to_move) {
            let left =
                |deadline: Millis| (deadline - context.clock.now()).max(0.0).round() / 1000.0;
            result.seconds_left = state.move_deadline(mode).map(left);
        }
        if self.has_new_signals(state, guard) {
            result.signals = guard.board().map(|board| board.seat(seat).to_tape());
            state.agent_mut().see_signals(guard.signal_version(seat));
        }
        result.messages = state.take_messages(self.call.principal);
        result.wake = wake;
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::calls::WaitSeconds;
    use crate::control::principal::Principal;
    use crate::host::fixtures::Duel;
    use crate::model::ErrorCode;
    use crate::testing::{RED_CAPTAIN, TestGame};

    struct Waiting {
        duel: Duel,
        start: StartHold,
        waits: Waits,
        stands_still: bool,
    }

    impl Waiting {
        fn new() -> Self {
            Self {
                duel: Duel::new(),
                start: StartHold::new(None),
                waits: Waits::default(),
                stands_still: false,
            }
        }

        fn parts(&mut self) -> (&mut Waits, WaitContext<'_, TestGame>) {
            let context = WaitContext {
                guard: &mut self.duel.guard,
                seats: &mut self.duel.seats,
                start: &self.start,
                outcomes: &self.duel.outcomes,
                clock: &self.duel.clock,
                is_running: true,
                stands_still: self.stands_still,
            };
            (&mut self.waits, context)
        }

        /// Begins a wait of one second, which is ten ticks.
        fn begin(&mut self, until: &[&str]) -> Answer {
            let request = WaitRequest {
                seconds: WaitSeconds::new(1.0).unwrap(),
                until: EventKinds::named(&self.duel.manifest, until).unwrap(),
            };
            let call = OpenCall {
                ticket: Ticket(1),
                principal: Principal::agent(RED_CAPTAIN),
                place: 0,
                seq: None,
            };
            let (waits, mut context) = self.parts();
            waits.begin(&mut context, call, &request)
        }

        fn ends_after(&mut self, ticks: u64) -> bool {
            for _ in 0..ticks {
                self.duel.guard.step().unwrap();
            }
            let (waits, mut context) = self.parts();
            match &waits.take_ended(&mut context)[..] {
                [] => false,
                [(_, Ok(CallResult::Waited(_)))] => true,
                other => panic!("not one wait's result: {other:?}"),
            }
        }
    }

    #[test]
    fn a_wait_lasts_its_ticks_in_a_game_that_runs_slow() {
        let mut waiting = Waiting::new();
        waiting.begin(&[]).unwrap();
        for tick in 1..=10 {
            waiting.duel.clock.set(f64::from(tick) * 400.0);
            assert_eq!(waiting.ends_after(1), tick == 10);
        }
    }

    #[test]
    fn the_wall_clock_ends_a_wait_when_ticks_stop_and_after_48_seconds() {
        for (now, ticks, ends) in [
            (999.0, 0, false),
            (1000.0, 0, true),
            (47_999.0, 1, false),
            (48_000.0, 1, true),
        ] {
            let mut waiting = Waiting::new();
            waiting.begin(&[]).unwrap();
            waiting.duel.clock.set(now);
            assert_eq!(waiting.ends_after(ticks), ends, "at {now}");
        }
    }

    #[test]
    fn an_event_between_two_waits_ends_the_second_at_once() {
        let mut waiting = Waiting::new();
        waiting.begin(&[]).unwrap();
        assert!(waiting.ends_after(10));
        waiting.duel.guard.game().events.push((11, "found"));
        waiting.duel.guard.game().events.extend([(11, "hit"); 150]);
        waiting.duel.guard.step().unwrap();
        let Ok(Some(CallResult::Waited(result))) = waiting.begin(&["found"]) else {
            panic!("the wait did not end");
        };
        let first_kind = result.events[0].root().get("kind").unwrap();
        assert_eq!(first_kind.as_str(), Some("found"));
        assert_eq!(
            (result.events.len(), result.events_dropped),
            (100, Some(51))
        );
        assert!(waiting.begin(&["found"]).unwrap().is_none());
    }

    #[test]
    fn the_wall_clock_ends_a_wait_while_the_match_stands_still() {
        let mut waiting = Waiting::new();
        waiting.stands_still = true;
        waiting.begin(&[]).unwrap();
        waiting.duel.clock.set(999.0);
        assert!(!waiting.ends_after(0));
        waiting.duel.clock.set(1000.0);
        assert!(waiting.ends_after(0));
    }

    #[test]
    fn only_an_event_that_was_asked_for_ends_a_wait_early() {
        let mut waiting = Waiting::new();
        waiting.begin(&["found"]).unwrap();
        waiting.duel.guard.game().events.push((1, "hit"));
        assert!(!waiting.ends_after(1));
        waiting.duel.guard.game().events.push((2, "found"));
        assert!(waiting.ends_after(1));
    }

    #[test]
    fn a_caller_may_have_four_waits_open() {
        let mut waiting = Waiting::new();
        for _ in 0..4 {
            assert!(waiting.begin(&[]).unwrap().is_none());
        }
        assert_eq!(waiting.begin(&[]).unwrap_err().code, ErrorCode::Busy);
    }
}
