//! One tick, in the contract's order: the decision round, due sequences, the game's step, and what follows it.

use std::sync::Arc;

use super::counting::Incident;
use super::runner::Ran;
use super::{
    Channel, Controller, Error, ErrorCode, Game, GameError, Match, Source, Ticket, Trace, Warning,
    Word,
};
use crate::data::Tape;
use crate::process::{Lane, Task, Waker, Work};
use crate::sandbox::{PolicyCode, PolicyError};

/// After this many in a row, a match that is declared to be on the clock is halted.
const MAX_FAILED_STEPS: u32 = 10;

/// A step that has begun.
pub(super) struct Round {
    thinking: Vec<Thinking>,
}

struct Thinking {
    place: usize,
    /// Which installation of a policy it is.
    runner: Ticket,
    task: Task<Ran>,
}

impl<G: Game> Match<G> {
    /// Plays one tick, with this thread helping to run the policies. It is `paused` while the match
    /// is held or paused, and does nothing once it is over or halted.
    pub fn step(&mut self) -> Result<(), Error> {
        // This thread is about to be free for the last policy, so no worker is woken for it.
        self.begin(1)?;
        self.finish_step(false)
    }

    /// Says whether the steps from now on follow the clock. See [`super::MatchConfig::realtime`].
    pub fn set_realtime(&mut self, is_on_clock: bool) {
        self.pacing.declare(is_on_clock);
    }

    fn is_on_clock(&self) -> bool {
        self.pacing.declared().unwrap_or_else(|| {
            // Fuel and a clock of the game's own are for results that must not depend on the machine.
            let is_lockstep = self.host.config.fuel.is_some() || self.host.clock.is_set();
            !is_lockstep && self.pacing.rests_between_steps(self.manifest().tick_rate)
        })
    }

    /// Starts a tick: takes the observations, plays the bots and hands the policies to the workers.
    pub fn begin_step(&mut self) -> Result<(), Error> {
        let begun = self.begin(0);
        self.pacing.leave();
        begun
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

    /// A policy call that the step still needs.
    pub(super) fn unfinished_work(&self) -> Option<Arc<dyn Work>> {
        self.unfinished_task().map(Task::work)
    }

    /// Ends the tick: waits for the policies, submits their intents and steps the game. When
    /// `another_follows` at once, views are left to that one.
    pub fn finish_step(&mut self, another_follows: bool) -> Result<(), Error> {
        let round = self
            .round
            .take()
            .ok_or_else(|| ErrorCode::Invalid.because("no step has begun"))?;
        self.pacing.enter();
        let result = if self.is_running() {
            self.play_out(round, another_follows)
        } else {
            Ok(())
        };
        match &result {
            Ok(()) => self.failed_steps = 0,
            // A practice run reports its own end.
            Err(_) if self.is_practice => {}
            Err(error) => self.note_failed_step(error),
        }
        self.serve_deferred();
        // An event loop polls by itself, and resolves waits after its tick listeners.
        if !self.host.config.event_loop {
            self.poll();
        }
        self.pacing.count_step();
        self.pacing.leave();
        result
    }

    /// On the clock the caller is a timer, which would try again for ever and tell nobody.
    fn note_failed_step(&mut self, error: &Error) {
        self.guarded
            .callback_failed(Channel::Step, GameError(error.message.clone()));
        self.failed_steps = self.failed_steps.saturating_add(1);
        if self.failed_steps >= MAX_FAILED_STEPS && self.pacing.declared() == Some(true) {
            self.guarded.events.warn_once(Warning::MatchHalted, || {
                format!(
                    "the match was halted, since {MAX_FAILED_STEPS} steps in a row failed: {}",
                    error.message
                )
            });
            self.halt();
        }
    }

    fn play_out(&mut self, round: Round, another_follows: bool) -> Result<(), Error> {
        // Workers take tasks from the front.
        round
            .thinking
            .iter()
            .rev()
            .for_each(|thinking| thinking.task.run_here());
        // Policies finish in any order; the game must get their intents in seat order.
        for Thinking {
            place,
            runner,
            task,
        } in round.thinking
        {
            self.settle_policy(place, runner, task.wait());
        }
        self.drop_cancelled_sequences();
        self.submit_due_steps();
        let before = self.tick;
        self.tick = self
            .guarded
            .step()
            .inspect_err(|_| self.step_failed = true)?;
        self.step_failed = false;
        self.is_tick_stuck = self.tick <= before;
        if self.is_tick_stuck {
            self.guarded.events.warn_once(Warning::TickStuck, || {
                format!("the game's tick was {before} before a step and is {} after it; rounds, waits and replays need it to rise", self.tick)
            });
        }
        self.publish_whereabouts();
        self.record(G::collect_metrics);
        self.checkpoint_if_due();
        self.push_streams();
        self.push_views(!another_follows);
        self.read_outcomes()?;
        if self.is_over() {
            self.push_final_views();
        }
        self.record_frames();
        self.forfeit_failed_policies()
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

    /// Leaves the last `kept_here` policy calls to the caller.
    pub(super) fn begin(&mut self, kept_here: usize) -> Result<(), Error> {
        if self.round.is_some() {
            return Err(ErrorCode::Busy.because("a step has begun and is not finished"));
        }
        self.pacing.enter();
        self.read_mail();
        self.advance_deploys();
        self.update_holds();
        // An event loop has waited for these by itself.
        if self.is_loading() && !self.host.config.event_loop {
            self.finish_loading();
        }
        let mut thinking = Vec::new();
        if self.is_running() {
            if !self.can_tick() {
                self.poll();
                self.push_views(true);
                self.require_started()?;
                return Err(ErrorCode::Paused.because("the match waits for an absent agent"));
            }
            self.has_stepped = true;
            self.drop_cancelled_sequences();
            if self.tick.is_multiple_of(self.host.policy_period) && !self.step_failed {
                thinking = self.decide(kept_here);
            }
        }
        self.round = Some(Round { thinking });
        Ok(())
    }

    fn decide(&mut self, kept_here: usize) -> Vec<Thinking> {
        let places: Vec<usize> = (0..self.seats.len())
            .filter(|place| !self.outcomes.is_out(self.seats[*place].seat.team))
            .collect();
        for place in &places {
            // Nobody is there to deploy in a practice run, so its seat plays as if its agent were.
            self.seats[*place].present = self.is_practice || self.agent_is_present(*place);
            self.note_round(*place);
            self.warn_of_unused_policy(*place);
        }
        if self.is_practice {
            places.iter().for_each(|place| self.play_bots(&[*place]));
        }
        // In a live round everyone observes before anyone acts.
        let policies: Vec<_> = places
            .iter()
            .filter(|place| self.seats[**place].policy_plays())
            .collect();
        let offered = policies.len().saturating_sub(kept_here);
        let mut thinking = Vec::with_capacity(policies.len());
        for (index, place) in policies.into_iter().enumerate() {
            let Some(prepared) = self.prepare_policy(*place) else {
                continue;
            };
            // A worker thinks for this seat while the game observes for the next.
            if index < offered {
                prepared.task.offer(Lane::Calls, self.owner_id(*place));
            }
            thinking.push(prepared);
        }
        if !self.is_practice {
            self.play_bots(&places);
        }
        thinking
    }

    fn play_bots(&mut self, places: &[usize]) {
        let observed: Vec<_> = places
            .iter()
            .filter_map(|place| self.observe_for_bot(*place))
            .collect();
        let think = |(place, source, seen): (usize, _, _)| {
            Some((
                place,
                source,
                self.guarded.think_bot(self.seats[place].seat, &seen).ok()?,
            ))
        };
        for (place, source, intents) in observed.into_iter().filter_map(think).collect::<Vec<_>>() {
            self.submit_all(place, intents, source);
        }
    }

    /// It waits for a round, since a game may deploy first and change the controller afterwards.
    fn warn_of_unused_policy(&mut self, place: usize) {
        let state = &mut self.seats[place];
        let is_new = state
            .occupant
            .policy
            .as_mut()
            .is_some_and(|runner| std::mem::take(&mut runner.is_newly_deployed));
        if is_new && !matches!(state.controller, Controller::Policy | Controller::Agent) {
            let manifest = &self.guarded.manifest;
            let (team, role) = (
                &manifest.teams[state.seat.team],
                &manifest.roles[state.seat.role],
            );
            self.guarded.events.warn_once(Warning::PolicyUnused, || {
                format!("the policy deployed to {team} {role} does not run, since the seat's controller is {}; make it policy or agent", state.controller.as_str())
            });
        }
    }

    /// Asks for another instance if the seat's is dead. On the clock it loads beside the match.
    fn reload_if_dead(&mut self, place: usize) -> Result<(), Error> {
        if !self.seats[place]
            .occupant
            .policy
            .as_ref()
            .is_some_and(|runner| runner.needs_reload())
        {
            return Ok(());
        }
        let match_data = self.guarded.match_data(self.seats[place].seat)?;
        let is_on_clock = self.is_on_clock();
        if let Some(runner) = &mut self.seats[place].occupant.policy {
            runner.reload(match_data, is_on_clock);
        }
        Ok(())
    }

    /// `None` if the policy misses the round.
    fn prepare_policy(&mut self, place: usize) -> Option<Thinking> {
        // The guard has traced these faults.
        self.reload_if_dead(place)
            .inspect_err(|_| self.note_incident(place, Incident::FaultInRound))
            .ok()?;
        if self.seats[place].occupant.policy.as_ref()?.is_reloading() && self.is_on_clock() {
            return None;
        }
        let state = &mut self.seats[place];
        let (seat, runner) = (state.seat, state.occupant.policy.as_mut()?);
        let since_tick = std::mem::replace(&mut runner.since_tick, self.tick);
        let Ok(observation) = self.guarded.observe(seat, since_tick, &runner.detail) else {
            self.note_incident(place, Incident::FaultInRound);
            return None;
        };
        let job = runner.job()?;
        Some(Thinking {
            place,
            runner: runner.id,
            task: Task::deferred(move || job.run(&observation)),
        })
    }

    fn observe_for_bot(&mut self, place: usize) -> Option<(usize, Source, Tape)> {
        let source = self.seats[place]
            .player()
            .filter(|source| *source != Source::Policy)?;
        if self.seats[place].bot_since_tick.is_none()
            && let Err(error) = self.create_bot(place).and_then(|()| self.init_bot(place))
        {
            self.bot_failed(error);
        }
        let state = &mut self.seats[place];
        let since_tick = std::mem::replace(state.bot_since_tick.as_mut()?, self.tick);
        Some((
            place,
            source,
            self.guarded
                .observe(state.seat, since_tick, &self.host.all_sections)
                .ok()?,
        ))
    }

    /// For a bot that could not be seated when no caller is there to be told.
    pub(super) fn bot_failed(&mut self, error: Error) {
        self.guarded
            .callback_failed(Channel::Bot, GameError(error.message));
    }

    fn policy_failed(&mut self, place: usize, error: PolicyError, was_refused: bool) {
        if error.code == PolicyCode::HostError {
            self.note_incident(
                place,
                if was_refused {
                    Incident::FaultInLoad
                } else {
                    Incident::FaultInRound
                },
            );
        }
        self.guarded.events.trace(Trace::PolicyError {
            seat: self.seats[place].seat,
            error,
        });
        // The sooner a reload starts, the fewer rounds it misses. If it cannot start, the next round tries.
        if self.is_on_clock() {
            _ = self.reload_if_dead(place);
        }
    }

    fn settle_policy(&mut self, place: usize, id: Ticket, ran: Ran) {
        let state = &mut self.seats[place];
        // A deploy or an assignment may have replaced the policy while it thought.
        let Some(runner) = state
            .occupant
            .policy
            .as_mut()
            .filter(|runner| runner.id == id)
        else {
            return;
        };
        let was_refused = ran.was_refused();
        let results = match runner.settle(ran).result {
            Ok(decision) => self.submit_all(place, decision.intents, Source::Policy),
            Err(error) => return self.policy_failed(place, error, was_refused),
        };
        if let Some(runner) = &mut self.seats[place].occupant.policy {
            results
                .into_iter()
                .filter_map(Result::err)
                .for_each(|refusal| runner.stats.record_refusal(refusal));
        }
    }
}
