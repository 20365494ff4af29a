//! A round: who observes and thinks, and what becomes of their intents.

use std::time::Instant;

use super::Match;
use crate::control::events::Trace;
use crate::control::intents::{Ack, IntentBatch, Refusal};
use crate::data::Tape;
use crate::host::game::Game;
use crate::host::intents::Pipeline;
use crate::host::policy::{PolicyRun, Runner};
use crate::host::records::Incident;
use crate::host::tick::{CallWork, PolicyCall, Round};
use crate::model::Source;
use crate::process::Lane;
use crate::sandbox::{PolicyCode, PolicyError};

impl<G: Game> Match<G> {
    pub(super) fn begin_round(&mut self, kept_here: usize, deadline: Option<Instant>) -> Round {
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
            return self.start_policies(&places, kept_here, deadline);
        }
        // In a live round everyone observes before anyone acts.
        let round = self.start_policies(&places, kept_here, deadline);
        self.play_bots(&places);
        round
    }

    /// Leaves the last `kept_here` calls to the caller, unless the round has a deadline.
    pub(super) fn start_policies(
        &mut self,
        places: &[usize],
        kept_here: usize,
        deadline: Option<Instant>,
    ) -> Round {
        let runner_at = |place: &usize| self.seats[*place].policy().runner();
        // A late call is collected even if its policy no longer plays, or its intents would wait until it does.
        let mut playing: Vec<usize> = places
            .iter()
            .copied()
            .filter(|place| {
                self.seats[*place].policy_plays() || runner_at(place).is_some_and(Runner::is_late)
            })
            .collect();
        let mut offered = playing.len().saturating_sub(kept_here);
        if deadline.is_some() {
            // In seat order, the same seats would be late every time, and a costly policy would make cheap ones late.
            let cost = |place: &usize| runner_at(place).map_or(0.0, Runner::recent_cpu_ms);
            playing.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
            offered = if Lane::Calls.has_workers() {
                playing.len()
            } else {
                0
            };
        }
        let is_on_clock = self.is_on_clock();
        let mut round = Round::until(deadline);
        let now = self.recorder.moment(self.guard.tick());
        for (index, place) in playing.into_iter().enumerate() {
            let seat = self.seats[place].seat();
            let Some((runner, journal)) = self.seats[place].policy_mut().runner_and_journal()
            else {
                continue;
            };
            let policy_number = runner.number();
            let call = |work| PolicyCall {
                place,
                policy_number,
                work,
            };
            if let Some(intents) = runner.take_late_intents() {
                round.add(call(CallWork::Decided(intents)));
                continue;
            }
            match runner.prepare_call(&mut self.guard, seat, is_on_clock, now, journal) {
                Ok(Some(task)) => {
                    // A worker thinks for this seat while the game observes for the next.
                    if index < offered {
                        task.offer(Lane::Calls, runner.owner());
                    }
                    round.add(call(CallWork::Thinking(task)));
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
    pub(super) fn play_bots(&mut self, places: &[usize]) {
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
            self.submit(place, &IntentBatch::of_any_length(intents), source);
        }
    }

    /// Submits the intents of the policies that are done, and leaves the others to the next round.
    pub(super) fn finish_round(&mut self, round: Round) {
        let has_deadline = round.deadline().is_some();
        for PolicyCall {
            place,
            policy_number,
            work,
        } in round.finish()
        {
            // A deploy or an assignment may have replaced the policy while it thought.
            let runner = self.seats[place].policy_mut().runner_mut();
            let Some(runner) = runner.filter(|runner| runner.number() == policy_number) else {
                self.excuse_call(place);
                continue;
            };
            let intents = match work {
                CallWork::Thinking(task) if has_deadline && !task.is_ready() => {
                    runner.keep_late_call(task);
                    None
                }
                CallWork::Thinking(task) => self.settle_call(place, task.wait()),
                CallWork::Decided(intents) => Some(intents),
            };
            if let Some(intents) = intents {
                self.submit_for_policy(place, intents);
            }
        }
    }

    /// Waits for the calls that missed their rounds, so that every policy has its instance. Their intents
    /// still arrive in the next round.
    pub(super) fn finish_late_calls(&mut self) {
        for place in self.seats.places() {
            let runner = self.seats[place].policy_mut().runner_mut();
            if let Some(call) = runner.and_then(Runner::take_late_call)
                && let Some(intents) = self.settle_call(place, call.wait())
                && let Some(runner) = self.seats[place].policy_mut().runner_mut()
            {
                runner.keep_late_intents(intents);
            }
        }
    }

    /// Gives the intents, unless the call failed.
    fn settle_call(&mut self, place: usize, run: PolicyRun) -> Option<Tape> {
        if let Some(observation) = run.refused_observation() {
            self.guard.trace_refused(observation);
        }
        match self.seats[place].policy_mut().settle(run)?.result {
            Ok(decision) => Some(decision.intents),
            Err(error) => {
                self.note_policy_error(place, error);
                None
            }
        }
    }

    fn submit_for_policy(&mut self, place: usize, intents: Tape) {
        let intents = IntentBatch::of_any_length(intents);
        let mut at = self.recorder.moment(self.guard.tick());
        let acks = self.submit(place, &intents, Source::Policy);
        for (intent, ack) in intents.iter().zip(acks) {
            let is_entry = matches!(ack.refusal, None | Some(Refusal::Game { .. }));
            if let Some(refusal) = ack.refusal {
                self.seats[place]
                    .policy_mut()
                    .note_refusal(intent, refusal, at);
            }
            at.entries += u64::from(is_entry);
        }
    }

    /// A call that came to nothing through no fault of the policy does not cost it its move.
    fn excuse_call(&mut self, place: usize) {
        if let Some(turn) = self.seats[place].turn_mut() {
            turn.excuse_call();
        }
    }

    fn note_policy_error(&mut self, place: usize, error: PolicyError) {
        self.purpose.note_policy_error(&error);
        if error.code == PolicyCode::HostError {
            self.excuse_call(place);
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

    fn is_on_clock(&self) -> bool {
        // A policy that missed a round while it restarted would lose its move.
        if self.is_turn_based() {
            return false;
        }
        // Fuel and a clock of the game's own are for results that must not depend on the machine.
        let is_lockstep = self.host.config().fuel.is_some() || self.host.clock().is_set();
        self.steps
            .is_on_clock(is_lockstep, self.manifest().tick_rate)
    }

    pub(super) fn submit(
        &mut self,
        place: usize,
        intents: &IntentBatch,
        source: Source,
    ) -> Vec<Ack> {
        self.submit_from(place, intents, source, false)
    }

    /// `is_local` says that the game itself sends them.
    pub(super) fn submit_from(
        &mut self,
        place: usize,
        intents: &IntentBatch,
        source: Source,
        is_local: bool,
    ) -> Vec<Ack> {
        let mut pipeline = Pipeline {
            guard: &mut self.guard,
            recorder: &mut self.recorder,
            allowances: &mut self.allowances,
            metrics: &self.metrics,
            seats: &self.seats,
            outcomes: &self.outcomes,
            streams: &self.streams,
            is_local,
        };
        let acks = pipeline.submit(place, intents, source);
        if !self.is_turn_based() {
            return acks;
        }
        if acks.iter().any(|ack| ack.ok) {
            self.turn_rounds.note_move();
            self.turn_list
                .note_move(place, &mut self.guard, &self.sides, &self.outcomes);
            if let Some(turn) = self.seats[place].turn_mut() {
                turn.note_move(self.host.clock().now());
            }
        } else if !acks.is_empty() && self.turn_rounds.has_move_in_round() {
            // Its move may have been legal until another seat moved.
            self.excuse_call(place);
        }
        acks
    }
}
