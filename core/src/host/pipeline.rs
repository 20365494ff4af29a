//! The intent pipeline: every intent takes the same checks, whoever sends it.

use serde::Serialize;

use super::args::Arg;
use super::mandate::Scope;
use super::signals::is_signal_intent;
use super::{
    Controller, Error, Game, IntentContext, IntentRow, Invalid, Match, Source, Trace, Word,
};
use crate::data::{Emit, Serde, Tape, Value};
use crate::manifest::Manifest;

const MAX_INTENTS_PER_ACT: usize = 64;

/// Why an intent did not take effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(
    tag = "code",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum Refusal {
    /// The team is out, or the match is over.
    GameOver,
    /// It does not fit the schema.
    Invalid(Invalid),
    /// The seat's role may not send this kind.
    ForbiddenRole,
    /// The owner has not given the agent the scope `act`.
    OutOfScope,
    /// The sender does not drive the seat.
    NotController,
    /// The sender has used up its allowance.
    RateLimited,
    /// The signal board refused it.
    Signal {
        /// One of `SIGNAL_CODES`.
        signal_code: &'static str,
    },
    /// The game refused it.
    Game {
        /// One of `manifest.errors`, or `internal`.
        game_code: String,
    },
}

impl Refusal {
    /// The name under which stats, metrics and traces count it.
    pub(super) fn code(&self) -> String {
        match self {
            Self::GameOver => "game_over".into(),
            Self::Invalid(_) => "invalid".into(),
            Self::ForbiddenRole => "forbidden_role".into(),
            Self::OutOfScope => "out_of_scope".into(),
            Self::NotController => "not_controller".into(),
            Self::RateLimited => "rate_limited".into(),
            Self::Signal { signal_code } => format!("signal:{signal_code}"),
            Self::Game { game_code } => format!("game:{game_code}"),
        }
    }
}

/// The answer to one intent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Ack {
    /// Whether it took effect.
    pub ok: bool,
    /// If not, why.
    #[serde(flatten)]
    pub refusal: Option<Refusal>,
}

impl From<Result<(), Refusal>> for Ack {
    fn from(result: Result<(), Refusal>) -> Self {
        Self {
            ok: result.is_ok(),
            refusal: result.err(),
        }
    }
}

/// The checks that need no match: schema and role.
pub(crate) fn check_intent(
    manifest: &Manifest,
    role: usize,
    intent: Value<'_>,
) -> Result<(), Refusal> {
    let declared = intent
        .get("kind")
        .and_then(Value::as_str)
        .and_then(|kind| manifest.intents.get_key_value(kind));
    manifest.intent_schema.check(intent).map_err(|violation| {
        let kind = declared.map(|(kind, _)| kind.as_str());
        Refusal::Invalid(Invalid::new(violation, |path| {
            manifest.expected_intent(kind, path)
        }))
    })?;
    if declared.is_some_and(|(_, intent)| intent.roles.contains(&role)) {
        Ok(())
    } else {
        Err(Refusal::ForbiddenRole)
    }
}

/// A batch of intents, as one call or one step of a sequence may hold.
pub(super) fn read_intents(intents: &Arg<'_>) -> Result<Tape, Error> {
    intents.list(MAX_INTENTS_PER_ACT, |_| Ok(()))?;
    Ok(intents.value()?.to_tape())
}

impl<G: Game> Match<G> {
    pub(super) fn act(
        &mut self,
        place: usize,
        source: Source,
        args: &Arg<'_>,
    ) -> Result<Tape, Error> {
        let intents = read_intents(&args.closed(&["intents"])?.get("intents"))?;
        self.require_out_of_lobby(place)?;
        let results = if source == Source::Agent && !self.seats[place].scopes.contains(&Scope::Act)
        {
            intents
                .root()
                .items()
                .map(|intent| self.account(place, intent, source, Err(Refusal::OutOfScope)))
                .collect()
        } else {
            self.submit_all(place, intents, source)
        };
        Ok(Serde(results.into_iter().map(Ack::from).collect::<Vec<_>>()).to_tape())
    }

    pub(super) fn submit_all(
        &mut self,
        place: usize,
        mut intents: Tape,
        source: Source,
    ) -> Vec<Result<(), Refusal>> {
        intents.drop_zero_signs();
        let submit = |intent| {
            let result = self.submit(place, intent, source);
            self.account(place, intent, source, result)
        };
        intents.root().items().map(submit).collect()
    }

    fn submit(&mut self, place: usize, intent: Value<'_>, source: Source) -> Result<(), Refusal> {
        let seat = self.seats[place].seat;
        if self.outcomes.is_out(seat.team) {
            return Err(Refusal::GameOver);
        }
        check_intent(&self.guarded.manifest, seat.role, intent)?;
        self.pass_gate(place, source)?;
        if is_signal_intent(&self.guarded.manifest, intent)
            && let Some(board) = &mut self.guarded.board
        {
            board.carry_out(seat, intent, self.tick)?;
            self.log_signal(seat, intent);
            return Ok(());
        }
        let owner_roles = if source == Source::Owner {
            self.owner_roles(place)
        } else {
            Vec::new()
        };
        self.log_intent(seat, intent, source, &owner_roles);
        let context = IntentContext {
            source,
            owner_roles: &owner_roles,
        };
        self.guarded
            .apply(seat, intent, context)
            .map_err(|game_code| Refusal::Game { game_code })
    }

    fn pass_gate(&mut self, place: usize, source: Source) -> Result<(), Refusal> {
        let stream = self
            .guarded
            .manifest
            .control
            .stream
            .filter(|_| self.has_stream(place));
        let state = &mut self.seats[place];
        let allowed = match (source, stream) {
            (Source::Owner, _) => state.owner_bucket.take(self.host.clock.now()),
            (Source::Agent, _) if !state.scopes.contains(&Scope::Act) => {
                return Err(Refusal::OutOfScope);
            }
            (Source::Agent, _) if state.controller != Controller::Agent => {
                return Err(Refusal::NotController);
            }
            (Source::Agent, None) => state.agent_bucket.take(self.host.clock.now()),
            (Source::Agent, Some(stream)) => {
                let (tick, count) = state.streamed_intents;
                state.streamed_intents = (
                    self.tick,
                    if tick == self.tick {
                        count.saturating_add(1)
                    } else {
                        1
                    },
                );
                state.streamed_intents.1 <= stream.intents_per_tick
            }
            (Source::Policy, _) if !state.policy_plays() => return Err(Refusal::NotController),
            // Bots think and submit within one call, so their seat cannot have changed hands.
            (Source::Policy | Source::Bot | Source::Fallback, _) => true,
        };
        if allowed {
            Ok(())
        } else {
            Err(Refusal::RateLimited)
        }
    }

    /// Tells the metrics and the trace what became of an intent.
    fn account(
        &mut self,
        place: usize,
        intent: Value<'_>,
        source: Source,
        result: Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let (seat, code) = (
            self.seats[place].seat,
            result.as_ref().err().map(Refusal::code),
        );
        let counted_as = match source {
            Source::Fallback => Source::Bot.as_str(),
            Source::Agent if self.has_stream(place) => "stream",
            _ => source.as_str(),
        };
        self.record(|game| {
            game.record_intent(IntentRow {
                seat,
                source: counted_as,
                code: code.as_deref().unwrap_or("ok"),
            })
        });
        if let Some(code) = code {
            let explanation = match (&result, source) {
                (Err(Refusal::Invalid(invalid)), Source::Bot | Source::Fallback) => {
                    Some(invalid.explain(&self.manifest().intent_schema, intent))
                }
                // Only the game's own bots are quoted. What a player sends is never repeated.
                (Err(Refusal::Invalid(invalid)), _) => Some(invalid.to_string()),
                _ => None,
            };
            self.guarded.events.trace(Trace::Rejected {
                seat,
                source,
                code,
                explanation,
            });
        }
        result
    }
}
