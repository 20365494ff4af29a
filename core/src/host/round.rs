//! One tick: the decision round, the game's step, and the outcomes.

use super::pipeline::Sender;
use super::runner::Ran;
use super::{Channel, Error, ErrorCode, Game, GameError, Match, Source, Trace};
use crate::data::Tape;
use crate::process::{Lane, Task, Waker};
use crate::sandbox::LoadOptions;

/// Whether the match may be changed between the two halves of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changes {
    /// Changes are `busy` and deploys wait, so that the match does not depend on timing.
    Refused,
    /// For an event loop, whose other work cannot know that a step is under way.
    Allowed,
}

/// A step that has begun.
pub(super) struct Round {
    pub changes: Changes,
    thinking: Vec<Thinking>,
}

struct Thinking {
    place: usize,
    version: u32,
    task: Task<Ran>,
}

impl<G: Game> Match<G> {
    /// Plays one tick, with this thread helping to run the policies. Once the match is over it does nothing.
    pub fn step(&mut self) -> Result<(), Error> {
        // This thread is about to be free for the first policy, so no worker is woken for it.
        self.begin(Changes::Refused, 1)?;
        self.finish_step()
    }

    /// Starts a tick: takes the observations, plays the bots and hands the policies to the workers.
    pub fn begin_step(&mut self, changes: Changes) -> Result<(), Error> {
        self.begin(changes, 0)
    }

    /// Whether [`Self::finish_step`] would return without waiting.
    pub fn step_is_ready(&self) -> bool {
        self.unfinished_task().is_none()
    }

    /// Calls `waker` when [`Self::step_is_ready`] is worth asking again.
    pub fn on_step_progress(&self, waker: Waker) {
        match self.unfinished_task() {
            Some(task) => task.on_ready(waker),
            None => waker(),
        }
    }

    /// Ends the tick: waits for the policies, submits their intents and steps the game.
    pub fn finish_step(&mut self) -> Result<(), Error> {
        let round = self.round.take().ok_or_else(|| ErrorCode::Invalid.because("no step has begun"))?;
        round.thinking.iter().for_each(|thinking| thinking.task.run_here());
        // Policies finish in any order; the game must get their intents in seat order.
        for Thinking { place, version, task } in round.thinking {
            self.settle_policy(place, version, task.wait());
        }
        if self.is_over() {
            return Ok(());
        }
        self.guarded.game.step()?;
        self.tick = self.guarded.game.tick()?;
        self.read_outcomes()
    }

    fn unfinished_task(&self) -> Option<&Task<Ran>> {
        // Workers take tasks from the front, so the last is the likeliest to end last.
        self.round
            .as_ref()?
            .thinking
            .iter()
            .rev()
            .map(|thinking| &thinking.task)
            .find(|task| !task.is_ready())
    }

    fn begin(&mut self, changes: Changes, kept_here: usize) -> Result<(), Error> {
        if self.round.is_some() {
            return Err(ErrorCode::Busy.because("a step has begun and is not finished"));
        }
        self.poll();
        let decides = self.tick.is_multiple_of(self.guarded.manifest.policy_period());
        let thinking = if decides { self.decide() } else { Vec::new() };
        thinking.iter().skip(kept_here).for_each(|thinking| thinking.task.offer(Lane::Calls));
        self.round = Some(Round { changes, thinking });
        Ok(())
    }

    /// Everyone observes before anyone acts, so that no seat sees another's move of this round.
    fn decide(&mut self) -> Vec<Thinking> {
        let places: Vec<usize> = (0..self.seats.len())
            .filter(|place| !self.outcomes.is_out(self.seats[*place].seat.team))
            .collect();
        let thinking = places.iter().filter_map(|place| self.prepare_policy(*place)).collect();
        let observed: Vec<_> = places.iter().filter_map(|place| self.observe_for_bot(*place)).collect();
        let decided: Vec<_> = observed
            .into_iter()
            .filter_map(|(place, source, seen)| {
                Some((place, source, self.guarded.think_bot(self.seats[place].seat, &seen).ok()?))
            })
            .collect();
        for (place, source, intents) in decided {
            self.submit_all(place, intents, Sender::Bot(source));
        }
        thinking
    }

    fn prepare_policy(&mut self, place: usize) -> Option<Thinking> {
        let state = &mut self.seats[place];
        let (seat, version, runner) = (state.seat, state.acting_version()?, state.policy.as_mut()?);
        let since_tick = std::mem::replace(&mut runner.since_tick, self.tick);
        let observation = self.guarded.observe(seat, since_tick, &runner.detail).ok()?;
        let job = runner.job(|| {
            Some(LoadOptions {
                seed: self.policy_seed,
                match_data: Some(self.guarded.match_data(seat).ok()?),
            })
        })?;
        Some(Thinking { place, version, task: Task::deferred(move || job.run(&observation)) })
    }

    fn observe_for_bot(&mut self, place: usize) -> Option<(usize, Source, Tape)> {
        let source = self.seats[place].acting_bot()?;
        if self.seats[place].bot_since_tick.is_none()
            && let Err(error) = self.create_bot(place).and_then(|()| self.init_bot(place))
        {
            self.guarded.events.callback_failed(Channel::Bot, GameError(error.message));
        }
        let state = &mut self.seats[place];
        let since_tick = std::mem::replace(state.bot_since_tick.as_mut()?, self.tick);
        Some((place, source, self.guarded.observe(state.seat, since_tick, &self.all_sections).ok()?))
    }

    fn settle_policy(&mut self, place: usize, version: u32, ran: Ran) {
        let state = &mut self.seats[place];
        // A deploy may have replaced the policy while it thought.
        let Some(runner) = state.policy.as_mut().filter(|runner| runner.stats.version == version) else {
            return;
        };
        let results = match runner.settle(ran).result {
            Ok(decision) => self.submit_all(place, decision.intents, Sender::Policy { version }),
            Err(error) => return self.guarded.events.trace(Trace::PolicyError { seat: state.seat, error }),
        };
        if let Some(runner) = &mut self.seats[place].policy {
            results
                .into_iter()
                .filter_map(Result::err)
                .for_each(|refusal| runner.stats.record_refusal(refusal));
        }
    }
}
