//! A seat's plan: intents for later ticks, with no branches and no code.

use std::collections::VecDeque;

use super::args::Arg;
use super::mandate::Scope;
use super::pipeline::{check_intent, read_intents};
use super::requests::Request;
use super::{Ack, Controller, Error, Game, Match, Principal, Refusal, Source};
use crate::data::{Serde, Tape};
use crate::manifest::Manifest;
use crate::object;

pub(super) struct Sequence {
    author: Principal,
    /// Each with the tick at which it is due.
    steps: VecDeque<(u64, Tape)>,
    /// Positions among the event kinds.
    cancel_on: Vec<usize>,
    /// Events up to this tick have been looked at.
    pub checked_tick: u64,
}

fn read(
    manifest: &Manifest,
    author: Principal,
    tick: u64,
    args: &Arg<'_>,
) -> Result<Sequence, Error> {
    let mode = manifest
        .control
        .sequence
        .expect("the dispatcher has checked the mode");
    let mut earliest = 0;
    let steps = args.closed(&["steps", "cancelOn"])?.get("steps").list(
        mode.max_steps as usize,
        |step| {
            let delay = step
                .closed(&["in", "intents"])?
                .get("in")
                .int(earliest..=mode.max_ticks_ahead.into())?;
            earliest = delay + u64::from(mode.min_spacing_ticks);
            Ok((tick + delay, read_intents(&step.get("intents"))?))
        },
    )?;
    let cancel_on = args
        .get("cancelOn")
        .optional(|kinds| kinds.names_in(manifest.event_kinds()))?
        .unwrap_or_default();
    Ok(Sequence {
        author,
        steps: steps.into(),
        cancel_on,
        checked_tick: tick,
    })
}

impl<G: Game> Match<G> {
    pub(super) fn sequence(&mut self, request: Request, args: &Arg<'_>) -> Result<Tape, Error> {
        self.require_out_of_lobby(request.place)?;
        let (manifest, state) = (&self.guarded.manifest, &mut self.seats[request.place]);
        let plan = match read(manifest, request.principal, self.tick, args) {
            Ok(plan) => plan,
            Err(error) => {
                let refused =
                    object! { "ok" => false, "code" => "invalid", "acks" => Vec::<()>::new() };
                return Ok(Tape::overlay(
                    Tape::of(&error.invalid).root(),
                    refused.root(),
                ));
            }
        };
        let ack = |intent| Ack::from(check_intent(manifest, state.seat.role, intent));
        let acks: Vec<Vec<Ack>> = plan
            .steps
            .iter()
            .map(|(_, intents)| intents.root().items().map(ack).collect())
            .collect();
        let refusal = if acks.iter().flatten().any(|ack| !ack.ok) {
            "invalid".into()
        } else if !state.scopes.contains(&Scope::Act) {
            Refusal::OutOfScope.code()
        } else if self.outcomes.is_out(state.seat.team) {
            Refusal::GameOver.code()
        } else if state.controller != Controller::Agent {
            Refusal::NotController.code()
        } else {
            state.occupant.sequence = Some(plan).filter(|plan| !plan.steps.is_empty());
            return Ok(object! { "ok" => true, "id" => state.next_id(), "acks" => Serde(acks) });
        };
        Ok(object! { "ok" => false, "code" => refusal, "acks" => Serde(acks) })
    }

    /// Drops each plan whose author's token has ended, or whose seat has seen one of its `cancelOn` events.
    pub(super) fn drop_cancelled_sequences(&mut self) {
        for place in 0..self.seats.len() {
            let Some(mut plan) = self.seats[place].occupant.sequence.take() else {
                continue;
            };
            let since = plan.checked_tick;
            // The game may yet add events of this tick, so it is looked at again next time.
            plan.checked_tick = since.max(self.tick.saturating_sub(1));
            let stands = self.verify(plan.author).is_ok()
                && !self
                    .guarded
                    .saw_event(self.seats[place].seat, since, &plan.cancel_on);
            self.seats[place].occupant.sequence = stands.then_some(plan);
        }
    }

    pub(super) fn submit_due_steps(&mut self) {
        for place in 0..self.seats.len() {
            while let Some(plan) = &mut self.seats[place].occupant.sequence
                && let Some((_, intents)) = plan.steps.pop_front_if(|(due, _)| *due <= self.tick)
            {
                self.submit_all(place, intents, Source::Agent);
            }
            self.seats[place]
                .occupant
                .sequence
                .take_if(|plan| plan.steps.is_empty());
        }
    }
}
