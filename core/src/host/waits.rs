//! Lets an agent sleep through game time, and wakes it when something needs its attention.

use crate::control::calls::{
    Answer, CallResult, EventKinds, Ticket, WaitRequest, WaitResult, admit_wait,
};
use crate::control::inbox::Wake;
use crate::data::Emit;
use crate::host::calls::OpenCall;
use crate::host::game::{Game, Guard};
use crate::host::holds::StartHold;
use crate::host::outcomes::Outcomes;
use crate::host::seats::{SeatState, Seats, Told};
use crate::model::{Bounded, Clock, Error, Millis};

const MAX_EVENTS: usize = 100;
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
    began_at_tick: u64,
    ends_at_tick: u64,
    /// When it ends if the match stands still.
    ends_at: Millis,
    until: EventKinds,
    /// Events up to this tick have been looked at.
    checked_tick: u64,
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
        let tick = context.guard.tick();
        let mut wait = SeatWait {
            call,
            began_at_tick: tick,
            ends_at_tick: tick
                + (request.seconds.get() * context.guard.manifest().tick_rate).ceil() as u64,
            ends_at: request.ends_at(context.clock.now()),
            until: request.until.clone(),
            checked_tick: tick,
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

    /// When each ends if the match stands still.
    pub fn deadlines(&self) -> impl Iterator<Item = Millis> {
        self.0.iter().map(|wait| wait.ends_at)
    }

    /// Follows a restore from the tick `from` to `to`. Each has as many ticks left as before.
    pub fn move_in_time(&mut self, from: u64, to: u64) {
        for wait in &mut self.0 {
            wait.ends_at_tick = to + wait.ends_at_tick.saturating_sub(from);
            wait.began_at_tick = wait.began_at_tick.min(to);
            wait.checked_tick = wait.checked_tick.min(to);
        }
    }
}

impl SeatWait {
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
    fn is_due<G: Game>(&mut self, state: &SeatState, guard: &mut Guard<G>) -> bool {
        let tick = guard.tick();
        if tick >= self.ends_at_tick {
            return true;
        }
        let since = std::mem::replace(&mut self.checked_tick, tick);
        since < tick && guard.saw_event(state.seat(), since, &self.until)
    }

    fn try_end<G: Game>(
        &mut self,
        context: &mut WaitContext<'_, G>,
    ) -> Option<Result<CallResult, Error>> {
        let state = &mut context.seats[self.call.place];
        let plays_on = context.is_running && !context.outcomes.is_out(state.seat().team);
        let wake = self.take_wake(state, context.guard);
        let has_timed_out = context.stands_still && context.clock.now() >= self.ends_at;
        let ends_anyway = wake.is_some() || has_timed_out || !plays_on;

        if plays_on && context.start.is_held() {
            let seat_is_news = self.tell(state, Told::Seating) == Told::Nothing;
            if !ends_anyway && !seat_is_news {
                return None;
            }
            let mut lobby =
                context
                    .start
                    .lobby_state(context.guard.manifest(), state, context.clock.now());
            lobby.messages = state.take_messages(self.call.principal);
            lobby.wake = wake;
            return Some(Ok(lobby.into()));
        }

        let knew_of_start =
            self.tell(state, Told::Everything) == Told::Everything && !self.began_before_start;
        let start_is_news = plays_on && !knew_of_start;
        if !ends_anyway && !start_is_news && !self.is_due(state, context.guard) {
            return None;
        }
        Some(
            self.result(context, wake, start_is_news)
                .map(CallResult::from),
        )
    }

    fn result<G: Game>(
        &self,
        context: &mut WaitContext<'_, G>,
        wake: Option<Wake>,
        start_is_news: bool,
    ) -> Result<WaitResult, Error> {
        let (state, guard) = (&mut context.seats[self.call.place], &mut *context.guard);
        let seat = state.seat();
        let mut result = WaitResult::at(guard.tick(), context.outcomes.of(seat.team));
        if start_is_news {
            result.observation = Some(guard.observe_by_default(seat)?);
            result.instruction = Some(START_INSTRUCTION);
        } else if !context.outcomes.is_out(seat.team) {
            result.events = guard.events_of(seat, self.began_at_tick);
            result
                .events
                .drain(..result.events.len().saturating_sub(MAX_EVENTS));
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
    fn a_wait_lasts_its_ticks_whatever_the_wall_clock_says() {
        let mut waiting = Waiting::new();
        waiting.begin(&[]).unwrap();
        waiting.duel.clock.set(60_000.0);
        assert!(!waiting.ends_after(9));
        assert!(waiting.ends_after(1));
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
