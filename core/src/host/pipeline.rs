//! The intent pipeline: every intent takes the same checks, whoever sends it.

use std::time::Duration;

use serde::Serialize;

use super::{Error, ErrorCode, Game, Invalid, Match, Seat, Source};
use crate::data::{Tape, Value};
use crate::manifest::Manifest;

const MAX_INTENTS_PER_ACT: usize = 64;

/// Why an intent did not take effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "code", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Refusal {
    /// The team is out, or the match is over.
    GameOver,
    /// It does not fit the schema.
    Invalid(Invalid),
    /// The seat's role may not send this kind.
    ForbiddenRole,
    /// The sender no longer drives the seat.
    NotController,
    /// The sender's bucket is empty.
    RateLimited,
    /// The game refused it.
    Game {
        /// One of `manifest.errors`, or `internal`.
        game_code: String,
    },
}

impl Refusal {
    /// The name under which a policy's stats count it.
    pub(super) fn stats_code(&self) -> String {
        match self {
            Self::GameOver => "game_over".into(),
            Self::Invalid(_) => "invalid".into(),
            Self::ForbiddenRole => "forbidden_role".into(),
            Self::NotController => "not_controller".into(),
            Self::RateLimited => "rate_limited".into(),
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

/// The checks that need no match: schema and role.
pub(super) fn check_intent(manifest: &Manifest, role: usize, intent: Value<'_>) -> Result<(), Refusal> {
    let declared =
        intent.get("kind").and_then(Value::as_str).and_then(|kind| manifest.intents.get_key_value(kind));
    manifest.intent_schema.check(intent).map_err(|violation| {
        let kind = declared.map(|(kind, _)| kind.as_str());
        Refusal::Invalid(Invalid::new(violation, |path| manifest.expected_intent(kind, path)))
    })?;
    if declared.is_some_and(|(_, intent)| intent.roles.contains(&role)) {
        Ok(())
    } else {
        Err(Refusal::ForbiddenRole)
    }
}

/// Who sends a batch of intents, with what its gate needs.
#[derive(Clone, Copy)]
pub(super) enum Sender {
    Owner { now: Duration },
    Policy { version: u32 },
    Bot(Source),
}

impl<G: Game> Match<G> {
    /// Submits an array of intents as the owner of `seat`. They reach the game during this call.
    /// `now` is a monotonic time, for the rate limit.
    pub fn act(&mut self, seat: Seat, intents: Tape, now: Duration) -> Result<Vec<Ack>, Error> {
        let place = self.place_of(seat)?;
        self.allow_change()?;
        if intents.root().as_array().is_none_or(|intents| intents.len() > MAX_INTENTS_PER_ACT) {
            return Err(ErrorCode::Invalid
                .because(format_args!("act takes an array of at most {MAX_INTENTS_PER_ACT} intents")));
        }
        let results = self.submit_all(place, intents, Sender::Owner { now });
        Ok(results.into_iter().map(|result| Ack { ok: result.is_ok(), refusal: result.err() }).collect())
    }

    pub(super) fn submit_all(
        &mut self,
        place: usize,
        mut intents: Tape,
        sender: Sender,
    ) -> Vec<Result<(), Refusal>> {
        intents.drop_zero_signs();
        let intents = intents.root().as_array().into_iter().flat_map(|intents| intents.iter());
        intents.map(|intent| self.submit(place, intent, sender)).collect()
    }

    fn submit(&mut self, place: usize, intent: Value<'_>, sender: Sender) -> Result<(), Refusal> {
        let state = &mut self.seats[place];
        if self.outcomes.is_out(state.seat.team) {
            return Err(Refusal::GameOver);
        }
        check_intent(&self.guarded.manifest, state.seat.role, intent)?;
        let source = match sender {
            Sender::Owner { now } => {
                state.owner_bucket.take(now).then_some(Source::Owner).ok_or(Refusal::RateLimited)?
            }
            Sender::Policy { version } if state.acting_version() == Some(version) => Source::Policy,
            Sender::Policy { .. } => return Err(Refusal::NotController),
            // Bots think and submit within one call, so the seat cannot have changed hands.
            Sender::Bot(source) => source,
        };
        self.guarded.apply(state.seat, intent, source).map_err(|game_code| Refusal::Game { game_code })
    }
}
