//! What one occupant's policies observed, logged and got wrong, by tick. A replay has all else that a review shows.

mod calls;
mod departed;
mod ends;

use serde::{Deserialize, Serialize};

use self::calls::Calls;
pub(crate) use self::calls::Observed;
pub(crate) use self::departed::{CommanderJournal, DepartedJournals};
use self::ends::Ends;
use crate::control::calls::{ReviewedIntent, TickRange};
use crate::control::intents::Ack;
use crate::data::{Emit, Serde, Tape, Value};
use crate::host::replay::Moment;
use crate::model::{Error, ErrorCode};
use crate::sandbox::{Call, PolicyError};

const MATCH_LOG_BYTES: usize = 192 << 10;
const PRACTICE_LOG_BYTES: usize = 1 << 20;
/// Errors have this much, and so have refused intents, so that neither logs nor refusals push an error out.
const FAULT_BYTES: usize = 64 << 10;
const REFUSED_INTENT_MAX_BYTES: usize = 1024;

/// A call's failure or unhandled rejection.
#[derive(Clone, Serialize, Deserialize)]
struct Failure {
    /// Which of its tick's calls it was.
    call: usize,
    error: PolicyError,
}

/// An intent that did not reach the game, and its ack. Both are JSON.
#[derive(Clone, Serialize, Deserialize)]
struct Refused {
    /// See [`Moment::entries`].
    entries: u64,
    intent: String,
    ack: String,
}

/// The history holds this form.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Journal {
    /// When the occupant came. What went before is not theirs to see.
    start: Moment,
    /// When the occupant left, if that was before the end. What came after is not theirs either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    end: Option<Moment>,
    calls: Calls,
    logs: Ends<String>,
    failures: Ends<Failure>,
    refused: Ends<Refused>,
    /// For a practice run: the first tick of which anything is kept.
    #[serde(skip)]
    practice_from: Option<u64>,
}

impl Journal {
    pub fn since(start: Moment) -> Self {
        Self {
            start,
            ..Self::default()
        }
    }

    pub fn for_practice(keep_from: u64) -> Self {
        Self {
            practice_from: Some(keep_from),
            ..Self::default()
        }
    }

    fn keeps(&self, tick: u64) -> bool {
        self.practice_from.is_none_or(|from| tick >= from)
    }

    pub fn note_observation(&mut self, observed: &Observed<'_>) {
        if self.keeps(observed.at.tick) {
            self.calls.push(observed);
        }
    }

    /// The call is the one that observed last.
    pub fn note_call(&mut self, tick: u64, call: &Call) {
        if !self.keeps(tick) {
            return;
        }
        let max_bytes = match self.practice_from {
            Some(_) => PRACTICE_LOG_BYTES,
            None => MATCH_LOG_BYTES,
        };
        for line in &call.logs {
            self.logs.push(tick, line.clone(), line.len(), max_bytes);
        }
        if let Some(error) = call.result.as_ref().err().or(call.rejection.as_ref()) {
            let bytes = error.message.len() + error.stack.iter().map(String::len).sum::<usize>();
            let failure = Failure {
                call: self.calls.at(tick).count().saturating_sub(1),
                error: error.clone(),
            };
            self.failures.push(tick, failure, bytes, FAULT_BYTES);
        }
    }

    /// For an intent that is not in the replay.
    pub fn note_refused(&mut self, at: Moment, intent: Value<'_>, ack: &Ack) {
        if !self.keeps(at.tick) {
            return;
        }
        let mut intent = intent.to_json();
        if intent.len() > REFUSED_INTENT_MAX_BYTES {
            let start = &intent[..intent.floor_char_boundary(REFUSED_INTENT_MAX_BYTES)];
            intent = start.to_tape().root().to_json();
        }
        let ack = Serde(ack).to_tape().root().to_json();
        let bytes = intent.len() + ack.len();
        let refused = Refused {
            entries: at.entries,
            intent,
            ack,
        };
        self.refused.push(at.tick, refused, bytes, FAULT_BYTES);
    }

    /// After a restore, `tick` is played again.
    pub fn go_back_to(&mut self, tick: u64) {
        self.calls.go_back_to(tick);
        self.logs.go_back_to(tick);
        self.failures.go_back_to(tick);
        self.refused.go_back_to(tick);
        self.end = self.end.map(|end| end.min(Moment { tick, entries: 0 }));
    }

    pub fn start(&self) -> Moment {
        self.start
    }

    pub fn end(&self) -> Option<Moment> {
        self.end
    }

    pub fn end_at(&mut self, end: Moment) {
        self.end = Some(end);
    }

    /// Whether the occupant had left when the entry at `at` was played.
    pub fn has_ended_by(&self, at: Moment) -> bool {
        self.end.is_some_and(|end| at >= end)
    }

    /// The first of the tick's calls that failed, or else its first.
    pub fn observed_at(&self, tick: u64) -> Option<Observed<'_>> {
        let failed = self.failures.at(tick).next();
        self.calls
            .at(tick)
            .nth(failed.map_or(0, |failure| failure.call))
    }

    pub fn logs_at(&self, tick: u64) -> Vec<String> {
        self.logs.at(tick).cloned().collect()
    }

    pub fn errors_at(&self, tick: u64) -> impl Iterator<Item = &PolicyError> {
        self.failures.at(tick).map(|failure| &failure.error)
    }

    /// Each with the number of the tick's entries before it.
    pub fn refused_at(&self, tick: u64) -> Result<Vec<(u64, ReviewedIntent)>, Error> {
        let parse = |json: &str| {
            Tape::parse(json).map_err(|_| {
                ErrorCode::Internal
                    .because(format_args!("a stored intent of tick {tick} is damaged"))
            })
        };
        let review = |refused: &Refused| {
            let reviewed = ReviewedIntent {
                intent: parse(&refused.intent)?,
                source: None,
                ack: parse(&refused.ack)?,
            };
            Ok((refused.entries, reviewed))
        };
        self.refused.at(tick).map(review).collect()
    }

    pub fn logs_dropped(&self) -> Option<TickRange> {
        self.logs.dropped()
    }

    pub fn errors_dropped(&self) -> Option<TickRange> {
        self.failures.dropped()
    }

    pub fn refusals_dropped(&self) -> Option<TickRange> {
        self.refused.dropped()
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.calls.bytes() + self.logs.bytes() + self.failures.bytes() + self.refused.bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_intent_is_an_error() {
        let mut journal = Journal::default();
        let refused = Refused {
            entries: 0,
            intent: "{".into(),
            ack: "{}".into(),
        };
        journal.refused.push(3, refused, 0, FAULT_BYTES);
        assert!(journal.refused_at(2).unwrap().is_empty());
        assert_eq!(journal.refused_at(3).unwrap_err().code, ErrorCode::Internal);
    }
}
