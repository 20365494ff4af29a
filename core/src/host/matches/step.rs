//! One tick, in the order that the manual promises: the round, due sequences, the game's step, and what follows it.

use std::time::{Duration, Instant};

use super::{Match, Purpose};
use crate::host::game::Game;
use crate::host::holds::StartHold;
use crate::host::practice::SHORTEST_SLICE;
use crate::host::setup::RoundDeadline;
use crate::host::stepwise::SLICE;
use crate::host::tick::Round;
use crate::model::{Error, ErrorCode, Source};
use crate::process::Waker;

/// A step blocks its thread, so a policy that draws out its turn must not keep it for long.
const MAX_BLOCKING_ROUNDS: usize = 32;

impl<G: Game> Match<G> {
    /// Plays one tick, with this thread helping to run the policies. It is `paused` while the match
    /// is held or paused, and does nothing once it is over or halted.
    ///
    /// In a turn-based game it returns without a tick when it needs a human or an agent, or after 32 rounds.
    /// [`Self::can_tick`] says whether another step has anything to do.
    pub fn step(&mut self) -> Result<(), Error> {
        for _ in 0..MAX_BLOCKING_ROUNDS {
            // This thread is about to be free for the last policy, so no worker is woken for it.
            self.begin(1)?;
            self.finish_step(false)?;
            if !self.step_goes_on() {
                break;
            }
        }
        Ok(())
    }

    /// Sets how long the steps from now on wait for their policies. A turn-based game cannot have a deadline.
    pub fn set_round_deadline(&mut self, deadline: Option<RoundDeadline>) -> Result<(), Error> {
        if deadline.is_some() && self.is_turn_based() {
            return Err(ErrorCode::Invalid.because(
                "a turn-based game waits for its policies, so its rounds have no deadline",
            ));
        }
        self.steps.set_round_deadline(deadline);
        Ok(())
    }

    /// How long the step that has begun still waits for its policies, if it has a deadline.
    pub fn step_time_left(&self) -> Option<Duration> {
        let deadline = self.steps.round()?.deadline()?;
        Some(deadline.saturating_duration_since(Instant::now()))
    }

    /// Says whether the steps from now on follow the clock. See [`crate::host::MatchConfig::realtime`].
    pub fn set_realtime(&mut self, is_on_clock: bool) {
        self.steps.pacing().declare(is_on_clock);
    }

    /// Starts a tick: takes the observations, plays the bots and hands the policies to the workers.
    pub fn begin_step(&mut self) -> Result<(), Error> {
        let begun = self.begin(0);
        self.steps.pacing().leave();
        begun
    }

    /// Whether [`Self::finish_step`] would return without waiting.
    pub fn step_is_ready(&self) -> bool {
        self.steps
            .round()
            .and_then(Round::unfinished_task)
            .is_none()
    }

    /// Calls `waker` when [`Self::step_is_ready`] is worth asking again.
    pub fn on_step_progress(&self, waker: Waker) {
        match self.steps.round().and_then(Round::unfinished_task) {
            Some(task) => task.on_ready(waker),
            None => waker(),
        }
    }

    /// Ends the tick: waits for the policies, submits their intents and steps the game. When
    /// `another_follows` at once, views are left to that one. A turn-based game steps only if nobody is to move.
    pub fn finish_step(&mut self, another_follows: bool) -> Result<(), Error> {
        let round = self.steps.take_round()?;
        let deadline = round.deadline();
        self.steps.pacing().enter();
        let result = if self.is_running() {
            self.play_out(round, another_follows)
        } else {
            Ok(())
        };
        match &result {
            Ok(()) => self.steps.forget_failures(),
            // A practice run or a series reports its own end.
            Err(_) if matches!(self.purpose, Purpose::Practice | Purpose::Series { .. }) => {}
            Err(error) => {
                if self.steps.note_failure(&mut self.guard, error) {
                    self.stop_for_good();
                }
            }
        }
        // These came before any mail that a poll would read.
        self.serve_deferred();
        // An event loop polls by itself, and resolves waits after its tick listeners.
        if !self.host.config().event_loop {
            let time_left = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
            self.poll_with_practice(
                deadline
                    .map_or(SLICE, time_left)
                    .clamp(SHORTEST_SLICE, SLICE),
            );
        }
        self.announce_turn_work(result.is_ok());
        self.steps.pacing().count_step();
        self.steps.pacing().leave();
        result
    }

    /// Leaves the last `kept_here` policy calls to the caller.
    pub(super) fn begin(&mut self, kept_here: usize) -> Result<(), Error> {
        if self.steps.is_under_way() {
            return Err(ErrorCode::Busy.because("a step has begun and is not finished"));
        }
        let deadline = self.steps.deadline_from_now();
        self.steps.pacing().enter();
        self.read_mail();
        self.advance_deploys();
        // Waits end after a tick and not before it, so a running match is not settled here.
        self.serve_deferred();
        if self.start.is_held() {
            // If this ends the ready check, waiting agents get to see the game before its first tick.
            self.settle();
        } else {
            self.update_holds();
        }
        // An event loop has waited for these by itself.
        if self.is_loading() && !self.host.config().event_loop {
            self.finish_loading();
            self.serve_deferred();
        }
        let mut round = Round::until(deadline);
        if self.is_running() {
            if !self.is_free_to_play() {
                return Err(self.stand_by());
            }
            let has_round = self
                .steps
                .begin_tick(self.tick(), self.host.policy_period());
            self.drop_cancelled_plans();
            if self.is_turn_based() {
                round = self.begin_turn_round(kept_here);
            } else if has_round {
                round = self.begin_round(kept_here, deadline);
            }
        }
        self.steps.set_round(round);
        Ok(())
    }

    /// Does what a step still can while the match is held or paused, and gives the step's error.
    fn stand_by(&mut self) -> Error {
        self.poll();
        self.views.note_tick(self.guard.tick());
        self.views.push_if_due(&mut self.guard);
        if self.start.is_held() {
            return StartHold::not_started();
        }
        ErrorCode::Paused.because("the match waits for an absent agent")
    }

    fn play_out(&mut self, round: Round, another_follows: bool) -> Result<(), Error> {
        self.finish_round(round);
        self.drop_cancelled_plans();
        for place in self.seats.places() {
            while let Some(intents) = self.seats[place].take_due_step(self.guard.tick()) {
                self.submit(place, &intents, Source::Agent);
            }
        }
        if !self.is_turn_based() {
            return self.tick_game(another_follows);
        }
        if self.finish_turn_round()? {
            let before = self.tick();
            // The next step may have to wait for a move, so views are never left to it.
            self.tick_game(false)?;
            self.follow_step(before)?;
        }
        Ok(())
    }

    fn tick_game(&mut self, another_follows: bool) -> Result<(), Error> {
        self.steps.step_game(&mut self.guard)?;
        self.publish_position();
        self.recorder.note_step(&mut self.guard, &self.sides);
        self.metrics.record_tick(&mut self.guard);
        self.recorder
            .take_checkpoint_if_due(&mut self.guard, &self.sides);
        self.streams
            .end_of_readers(self.guard.events(), |reader, _| {
                self.tokens.verify(reader).is_err()
            });
        self.streams.push(&mut self.guard);
        self.views.note_tick(self.guard.tick());
        if !another_follows {
            self.views.push_if_due(&mut self.guard);
        }
        self.read_outcomes()?;
        if self.is_over() {
            self.views.push(&mut self.guard);
        }
        self.observers.record(&mut self.guard, &self.outcomes);
        self.forfeit_failed_policies()
    }

    fn drop_cancelled_plans(&mut self) {
        for state in self.seats.iter_mut() {
            state.drop_cancelled_plan(&mut self.guard, |author| self.tokens.verify(author).is_ok());
        }
    }
}
