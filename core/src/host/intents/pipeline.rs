//! Checks each intent, records it and hands it to the game or the signal board.

use super::allowances::Allowances;
use crate::control::events::Trace;
use crate::control::intents::{Ack, IntentBatch, Refusal, check_intent};
use crate::control::settings::Scope;
use crate::data::Value;
use crate::host::game::{Game, Guard, IntentContext, IntentRow, Metrics};
use crate::host::outcomes::Outcomes;
use crate::host::replay::Recorder;
use crate::host::seats::Seats;
use crate::host::signals::is_signal_intent;
use crate::host::watch::Streams;
use crate::model::{Controller, Source, Word};

/// The parts of a match that an intent passes through.
pub(crate) struct Pipeline<'a, G> {
    pub guard: &'a mut Guard<G>,
    pub recorder: &'a mut Recorder<G>,
    pub allowances: &'a mut Allowances,
    pub metrics: &'a Metrics,
    pub seats: &'a Seats,
    pub outcomes: &'a Outcomes,
    pub streams: &'a Streams,
    /// The game itself sends these intents, and no client.
    pub is_local: bool,
}

impl<G: Game> Pipeline<'_, G> {
    /// Gives one ack for each intent.
    pub fn submit(&mut self, place: usize, intents: &IntentBatch, source: Source) -> Vec<Ack> {
        // Taking the scope away also drops the agent's plan, so this covers its steps too.
        let lacks_scope =
            source == Source::Agent && !self.seats[place].scopes().contains(&Scope::Act);
        let mut acks = Vec::new();
        for intent in intents.iter() {
            let result = if lacks_scope {
                Err(Refusal::OutOfScope)
            } else {
                self.carry_out(place, intent, source)
            };
            self.report(place, intent, source, result.as_ref().err());
            acks.push(Ack::from(result));
        }
        acks
    }

    fn carry_out(
        &mut self,
        place: usize,
        intent: Value<'_>,
        source: Source,
    ) -> Result<(), Refusal> {
        let (seat, tick) = (self.seats[place].seat(), self.guard.tick());
        if self.outcomes.is_out(seat.team) {
            return Err(Refusal::GameOver);
        }
        check_intent(self.guard.manifest(), seat.role, intent)?;
        self.check_sender(place, source)?;
        if is_signal_intent(self.guard.manifest(), intent)
            && let Some(board) = self.guard.board_mut()
        {
            board.carry_out(seat, intent, tick)?;
            self.recorder.note_signal(tick, seat, intent);
            return Ok(());
        }
        let owner_roles = if source == Source::Owner {
            self.seats.owner_roles(place)
        } else {
            Vec::new()
        };
        let context = IntentContext {
            source,
            owner_roles: &owner_roles,
        };
        self.recorder.note_intent(tick, seat, intent, context);
        let answer = self.guard.apply(seat, intent, context);
        self.recorder.note_answer(answer.is_ok());
        answer.map_err(|game_code| Refusal::Game { game_code })
    }

    /// Whether the sender drives the seat, and has an intent left.
    fn check_sender(&mut self, place: usize, source: Source) -> Result<(), Refusal> {
        let state = &self.seats[place];
        let has_allowance = match source {
            Source::Owner => self.allowances.take_for_owner(place, self.is_local),
            Source::Agent if state.controller() != Controller::Agent => {
                return Err(Refusal::NotController);
            }
            Source::Agent => self.allowances.take_for_agent(
                place,
                self.streams.has_one_for(state.seat()),
                self.guard.tick(),
            ),
            Source::Policy if !state.policy_plays() => return Err(Refusal::NotController),
            // Bots think and submit within one call, so their seat cannot have changed hands.
            Source::Policy | Source::Bot | Source::Fallback => true,
        };
        if has_allowance {
            Ok(())
        } else {
            Err(Refusal::RateLimited)
        }
    }

    /// Tells the metrics and the trace what became of an intent.
    fn report(
        &mut self,
        place: usize,
        intent: Value<'_>,
        source: Source,
        refusal: Option<&Refusal>,
    ) {
        let (seat, code) = (self.seats[place].seat(), refusal.map(Refusal::code));
        let counted_as = match source {
            Source::Fallback => Source::Bot.as_str(),
            Source::Agent if self.streams.has_one_for(seat) => "stream",
            _ => source.as_str(),
        };
        self.metrics.record_intent(
            self.guard,
            IntentRow {
                seat,
                source: counted_as,
                code: code.as_deref().unwrap_or("ok"),
            },
        );
        let Some(code) = code else { return };
        let explanation = match (refusal, source) {
            (Some(Refusal::Invalid(invalid)), Source::Bot | Source::Fallback) => {
                Some(invalid.explain(&self.guard.manifest().intent_schema, intent))
            }
            // Only the game's own bots are quoted. What a player sends is never repeated.
            (Some(Refusal::Invalid(invalid)), _) => Some(invalid.to_string()),
            _ => None,
        };
        self.guard.events().trace(Trace::Rejected {
            seat,
            source,
            code,
            explanation,
        });
    }
}
