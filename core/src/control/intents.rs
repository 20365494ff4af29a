//! What becomes of an intent, and the checks that need no match.

use serde::Serialize;

use crate::data::{Emit, Tape, Value};
use crate::manifest::Manifest;
use crate::model::{Arg, Error, False, Invalid, True};

const MAX_INTENTS_PER_BATCH: usize = 64;

/// Why an intent did not take effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(
    tag = "code",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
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
        #[cfg_attr(test, ts(type = "SignalCode"))]
        signal_code: &'static str,
    },
    /// The game refused it.
    Game {
        /// One of `manifest.errors`, or `internal`.
        #[cfg_attr(test, ts(type = "GameErrorOf<M> | 'internal'"))]
        game_code: String,
    },
}

impl Refusal {
    /// The name under which stats, metrics and traces count it.
    pub(crate) fn code(&self) -> String {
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
#[serde(into = "AckJson")]
#[cfg_attr(test, derive(ts_rs::TS), ts(as = "AckJson"))]
pub struct Ack {
    /// Whether it took effect.
    pub ok: bool,
    /// If not, why.
    pub refusal: Option<Refusal>,
}

#[derive(Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
enum AckJson {
    Accepted {
        ok: True,
    },
    Refused {
        ok: False,
        #[serde(flatten)]
        refusal: Refusal,
    },
}

impl From<Ack> for AckJson {
    fn from(ack: Ack) -> Self {
        match ack.refusal {
            None => Self::Accepted { ok: True },
            Some(refusal) => Self::Refused { ok: False, refusal },
        }
    }
}

impl From<Result<(), Refusal>> for Ack {
    fn from(result: Result<(), Refusal>) -> Self {
        Self {
            ok: result.is_ok(),
            refusal: result.err(),
        }
    }
}

/// The intents of one call, or of one step of a sequence. Each is checked when it is submitted.
#[derive(Clone, Debug)]
pub struct IntentBatch(Tape);

impl IntentBatch {
    /// From an array of at most 64.
    pub fn new(intents: Value<'_>) -> Result<Self, Error> {
        Self::read(&Arg::from_game("Intents", Some(intents)))
    }

    pub(crate) fn read(intents: &Arg<'_>) -> Result<Self, Error> {
        intents.list(MAX_INTENTS_PER_BATCH, |_| Ok(()))?;
        Ok(Self::of_any_length(intents.value()?.to_tape()))
    }

    /// For the array that a policy or a bot gave, which has a limit of its own.
    pub(crate) fn of_any_length(mut intents: Tape) -> Self {
        // A replay cannot tell -0 from 0, so the game must not either.
        intents.drop_zero_signs();
        Self(intents)
    }

    pub(crate) fn as_value(&self) -> Value<'_> {
        self.0.root()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Value<'_>> {
        self.0.root().items()
    }
}

/// Checks an intent against its schema, and against the role that sends it.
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
