//! One tick, in the order that the manual promises: the round, due sequences, the game's step, and what follows it.

use super::Match;
use crate::control::events::Trace;
use crate::control::intents::IntentBatch;
use crate::host::game::Game;
use crate::host::holds::StartHold;
use crate::host::intents::Pipeline;
use crate::host::records::Incident;
use crate::host::tick::{PolicyCall, Round};
use crate::model::{Error, ErrorCode, Source};
use crate::process::{Lane, Waker};
use crate::sandbox::{PolicyCode, PolicyError};

impl<G: Game> Match<G> {
    /// Plays one tick, with this thread helping to run the policies. It is `paused` while the match
    /// is held or paused, and does nothing once it is over or halted.
    pub fn step(&mut self) -> Result<(), Error> {
        // This thread is about to be free for the last policy, so no worker is woken for it.
        self.begin(1)?;
        self.finish_step(false)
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
    /// `another_follows` at once, views are left to that one.
    pub fn finish_step(&mut self, another_follows: bool) -> Result<(), Error> {
        let round = self.steps.take_round()?;
        self.steps.pacing().enter();
        let result = if self.is_running() {
            self.play_out(round, another_follows)
        } else {
            Ok(())
        };
        match &result {
            Ok(()) => self.steps.forget_failures(),
            // A practice run reports its own end.
            Err(_) if self.is_practice() => {}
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
            self.poll();
        }
        self.steps.pacing().count_step();
        self.steps.pacing().leave();
        result
    }

    /// Leaves the last `kept_here` policy calls to the caller.
    pub(super) fn begin(&mut self, kept_here: usize) -> Result<(), Error> {
        if self.steps.is_under_way() {
            return Err(ErrorCode::Busy.because("a step has begun and is not finished"));
        }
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
        let mut round = Round::default();
        if self.is_running() {
            if !self.can_tick() {
                return Err(self.stand_by());
            }
            let has_round = self
                .steps
                .begin_tick(self.tick(), self.host.policy_period());
            self.drop_cancelled_plans();
            if has_round {
                round = self.begin_round(kept_here);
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

    fn begin_round(&mut self, kept_here: usize) -> Round {
        let mut places: Vec<usize> = self.seats.places().collect();
        places.retain(|place| !self.outcomes.is_out(self.seats[*place].seat().team));
        for &place in &places {
            // Nobody is there to deploy in a practice run, so its seat plays as if its agent were.
            let has_agent = self.is_practice() || self.seats.agent_is_present(place, &self.calls);
            let state = &mut self.seats[place];
            state.begin_round(has_agent);
            self.records.note_round(place, state, self.guard.tick());
            state.warn_of_unused_policy(&mut self.guard);
        }
        if self.is_practice() {
            for &place in &places {
                self.play_bots(&[place]);
            }
            return self.start_policies(&places, kept_here);
        }
        // In a live round everyone observes before anyone acts.
        let round = self.start_policies(&places, kept_here);
        self.play_bots(&places);
        round
    }

    fn start_policies(&mut self, places: &[usize], kept_here: usize) -> Round {
        let playing: Vec<usize> = places
            .iter()
            .copied()
            .filter(|place| self.seats[*place].policy_plays())
            .collect();
        let offered = playing.len().saturating_sub(kept_here);
        let is_on_clock = self.is_on_clock();
        let mut round = Round::default();
        for (index, place) in playing.into_iter().enumerate() {
            let seat = self.seats[place].seat();
            let Some(runner) = self.seats[place].policy_mut().runner_mut() else {
                continue;
            };
            match runner.prepare_call(&mut self.guard, seat, is_on_clock) {
                Ok(Some(task)) => {
                    // A worker thinks for this seat while the game observes for the next.
                    if index < offered {
                        task.offer(Lane::Calls, runner.owner());
                    }
                    round.add(PolicyCall {
                        place,
                        policy_number: runner.number(),
                        task,
                    });
                }
                Ok(None) => {}
                Err(_) => {
                    self.records
                        .note_incident(place, Incident::FaultInRound, self.guard.tick())
                }
            }
        }
        round
    }

    /// All of them observe, then all think, and only then does any act.
    fn play_bots(&mut self, places: &[usize]) {
        let mut observed = Vec::new();
        for &place in places {
            let state = &mut self.seats[place];
            if let Some(source) = state.player().filter(|source| *source != Source::Policy)
                && let Some(observation) = state
                    .bot_mut()
                    .observe(&mut self.guard, self.host.all_sections())
            {
                observed.push((place, source, observation));
            }
        }
        if observed.is_empty() {
            return;
        }
        let mut decided = Vec::new();
        for (place, source, observation) in observed {
            if let Ok(intents) = self.guard.think_bot(self.seats[place].seat(), &observation) {
                decided.push((place, source, intents));
            }
        }
        for (place, source, intents) in decided {
            self.pipeline()
                .submit(place, &IntentBatch::of_any_length(intents), source);
        }
    }

    fn play_out(&mut self, round: Round, another_follows: bool) -> Result<(), Error> {
        for call in round.run_rest_here() {
            self.finish_policy_call(call);
        }
        self.drop_cancelled_plans();
        for place in self.seats.places() {
            while let Some(intents) = self.seats[place].take_due_step(self.guard.tick()) {
                self.pipeline().submit(place, &intents, Source::Agent);
            }
        }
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

    fn finish_policy_call(&mut self, call: PolicyCall) {
        let (place, run) = (call.place, call.task.wait());
        // A deploy or an assignment may have replaced the policy while it thought.
        let runner = self.seats[place].policy_mut().runner_mut();
        let Some(runner) = runner.filter(|runner| runner.number() == call.policy_number) else {
            return;
        };

        let intents = match runner.settle(run).result {
            Ok(decision) => IntentBatch::of_any_length(decision.intents),
            Err(error) => return self.note_policy_error(place, error),
        };
        let acks = self.pipeline().submit(place, &intents, Source::Policy);
        if let Some(runner) = self.seats[place].policy_mut().runner_mut() {
            for refusal in acks.into_iter().filter_map(|ack| ack.refusal) {
                runner.note_refusal(refusal);
            }
        }
    }

    fn note_policy_error(&mut self, place: usize, error: PolicyError) {
        if error.code == PolicyCode::HostError {
            self.records
                .note_incident(place, Incident::FaultInRound, self.guard.tick());
        }
        let seat = self.seats[place].seat();
        self.guard
            .events()
            .trace(Trace::PolicyError { seat, error });
        if self.is_on_clock()
            && let Some(runner) = self.seats[place].policy_mut().runner_mut()
        {
            // The sooner a reload starts, the fewer rounds it misses. If it cannot start, the next round tries.
            _ = runner.reload_if_dead(&mut self.guard, seat, true);
        }
    }

    fn drop_cancelled_plans(&mut self) {
        for state in self.seats.iter_mut() {
            state.drop_cancelled_plan(&mut self.guard, |author| self.tokens.verify(author).is_ok());
        }
    }

    fn is_on_clock(&self) -> bool {
        // Fuel and a clock of the game's own are for results that must not depend on the machine.
        let is_lockstep = self.host.config().fuel.is_some() || self.host.clock().is_set();
        self.steps
            .is_on_clock(is_lockstep, self.manifest().tick_rate)
    }

    pub(super) fn pipeline(&mut self) -> Pipeline<'_, G> {
        Pipeline {
            guard: &mut self.guard,
            recorder: &mut self.recorder,
            allowances: &mut self.allowances,
            metrics: &self.metrics,
            seats: &self.seats,
            outcomes: &self.outcomes,
            streams: &self.streams,
        }
    }
}
