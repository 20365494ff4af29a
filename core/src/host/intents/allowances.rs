//! How many intents each seat's owner and agent may send. Policies and bots have limits for each call.

use std::sync::Arc;

use crate::manifest::Manifest;
use crate::model::{Clock, Millis, RateLimit};

#[derive(Clone)]
struct SeatAllowance {
    owner: RateLimit,
    agent: RateLimit,
    /// The tick in which a streaming agent last sent, and how many it sent in it.
    streamed_tick: u64,
    streamed_count: u32,
}

pub(crate) struct Allowances {
    /// By place. They stay with the seat, so that a new occupant buys no more intents.
    seats: Vec<SeatAllowance>,
    /// `None` if the game offers no streams, or has turns and so no ticks while a seat is to move.
    streamed_per_tick: Option<u32>,
    throttles_local_humans: bool,
    clock: Arc<Clock>,
}

impl Allowances {
    pub fn new(
        manifest: &Manifest,
        seats: usize,
        throttles_local_humans: bool,
        clock: &Arc<Clock>,
    ) -> Self {
        let full = RateLimit::new(
            manifest.control.intents.per_second,
            manifest.control.intents.burst,
        );
        let seat = SeatAllowance {
            owner: full.clone(),
            agent: full,
            streamed_tick: 0,
            streamed_count: 0,
        };
        Self {
            seats: vec![seat; seats],
            streamed_per_tick: manifest
                .control
                .stream
                .filter(|_| manifest.control.turns.is_none())
                .map(|stream| stream.intents_per_tick),
            throttles_local_humans,
            clock: Arc::clone(clock),
        }
    }

    /// By place, the levels of the owner's and the agent's allowances.
    pub fn save(&self) -> Vec<[[f64; 2]; 2]> {
        self.seats
            .iter()
            .map(|seat| [seat.owner.level(), seat.agent.level()])
            .collect()
    }

    pub fn put_back(&mut self, saved: Vec<[[f64; 2]; 2]>, clock_offset: Millis) {
        for (seat, levels) in self.seats.iter_mut().zip(saved) {
            for (limit, [tokens, counted_at]) in
                [&mut seat.owner, &mut seat.agent].into_iter().zip(levels)
            {
                limit.set_level([tokens, counted_at + clock_offset]);
            }
        }
    }

    /// Says whether the owner may send one more. `is_local` says that the game itself is calling.
    pub(super) fn take_for_owner(&mut self, place: usize, is_local: bool) -> bool {
        (is_local && !self.throttles_local_humans) || self.seats[place].owner.take(self.clock.now())
    }

    /// Says whether the agent may send one more. With a stream, its allowance is by the tick.
    pub(super) fn take_for_agent(&mut self, place: usize, has_stream: bool, tick: u64) -> bool {
        let seat = &mut self.seats[place];
        let Some(per_tick) = self.streamed_per_tick.filter(|_| has_stream) else {
            return seat.agent.take(self.clock.now());
        };
        if seat.streamed_tick != tick {
            seat.streamed_tick = tick;
            seat.streamed_count = 0;
        }
        seat.streamed_count = seat.streamed_count.saturating_add(1);
        seat.streamed_count <= per_tick
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::arena;

    #[test]
    fn the_owner_the_agent_and_a_stream_each_have_their_own() {
        let clock = Arc::new(Clock::system());
        clock.set(0.0);
        let mut allowances = Allowances::new(&arena(), 1, false, &clock);
        let mut taken = |take: &dyn Fn(&mut Allowances) -> bool| {
            (0..9).filter(|_| take(&mut allowances)).count()
        };
        assert_eq!(taken(&|all| all.take_for_owner(0, true)), 9);
        assert_eq!(taken(&|all| all.take_for_owner(0, false)), 4);
        assert_eq!(taken(&|all| all.take_for_agent(0, false, 0)), 4);
        assert_eq!(
            [5, 5, 6].map(|tick| taken(&|all| all.take_for_agent(0, true, tick))),
            [2, 0, 2]
        );
        clock.set(1000.0);
        assert_eq!(taken(&|all| all.take_for_owner(0, false)), 2);
    }
}
