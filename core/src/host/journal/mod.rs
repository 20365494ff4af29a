//! What one occupant's policies logged and got wrong, by tick. A replay has all else that a review shows.

mod ends;

use serde::{Deserialize, Serialize};

use self::ends::Ends;
use crate::control::calls::{ReviewedIntent, TickRange};
use crate::control::intents::Ack;
use crate::data::{Emit, Serde, Tape, Value};
use crate::sandbox::{Call, PolicyError};

const MATCH_LOG_BYTES: usize = 192 << 10;
const PRACTICE_LOG_BYTES: usize = 1 << 20;
/// It is apart from the logs' room, so that no amount of logging pushes an error out.
const FAULT_BYTES: usize = 64 << 10;
const REFUSED_INTENT_MAX_BYTES: usize = 1024;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Fault {
    Error(PolicyError),
    /// An intent that did not reach the game, and its ack. Both are JSON.
    Refused(String, String),
}

/// The history holds this form.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Journal {
    /// When the occupant came. What went before is not theirs to see.
    since_tick: u64,
    logs: Ends<String>,
    faults: Ends<Fault>,
    /// For a practice run: the first tick whose logs are kept.
    #[serde(skip)]
    practice_logs_from: Option<u64>,
}

impl Journal {
    pub fn since(tick: u64) -> Self {
        Self {
            since_tick: tick,
            ..Self::default()
        }
    }

    pub fn for_practice(keep_logs_from: u64) -> Self {
        Self {
            practice_logs_from: Some(keep_logs_from),
            ..Self::default()
        }
    }

    pub fn note_call(&mut self, tick: u64, call: &Call) {
        let (from, max_bytes) = match self.practice_logs_from {
            Some(from) => (from, PRACTICE_LOG_BYTES),
            None => (0, MATCH_LOG_BYTES),
        };
        for line in call.logs.iter().filter(|_| tick >= from) {
            self.logs.push(tick, line.clone(), line.len(), max_bytes);
        }
        if let Some(error) = call.result.as_ref().err().or(call.rejection.as_ref()) {
            let bytes = error.message.len() + error.stack.iter().map(String::len).sum::<usize>();
            self.faults
                .push(tick, Fault::Error(error.clone()), bytes, FAULT_BYTES);
        }
    }

    /// For an intent that is not in the replay.
    pub fn note_refused(&mut self, tick: u64, intent: Value<'_>, ack: &Ack) {
        let mut json = intent.to_json();
        if json.len() > REFUSED_INTENT_MAX_BYTES {
            let start = &json[..json.floor_char_boundary(REFUSED_INTENT_MAX_BYTES)];
            json = start.to_tape().root().to_json();
        }
        let ack = Serde(ack).to_tape().root().to_json();
        let bytes = json.len() + ack.len();
        self.faults
            .push(tick, Fault::Refused(json, ack), bytes, FAULT_BYTES);
    }

    /// After a restore, `tick` is played again.
    pub fn go_back_to(&mut self, tick: u64) {
        self.logs.go_back_to(tick);
        self.faults.go_back_to(tick);
    }

    pub fn since_tick(&self) -> u64 {
        self.since_tick
    }

    pub fn logs_at(&self, tick: u64) -> Vec<String> {
        self.logs.at(tick).cloned().collect()
    }

    pub fn errors_at(&self, tick: u64) -> Vec<PolicyError> {
        let error = |fault: &Fault| match fault {
            Fault::Error(error) => Some(error.clone()),
            Fault::Refused(..) => None,
        };
        self.faults.at(tick).filter_map(error).collect()
    }

    pub fn refused_at(&self, tick: u64) -> impl Iterator<Item = ReviewedIntent> {
        self.faults.at(tick).filter_map(|fault| match fault {
            Fault::Refused(intent, ack) => Some(ReviewedIntent {
                intent: Tape::parse(intent).ok()?,
                ack: Tape::parse(ack).ok()?,
            }),
            Fault::Error(_) => None,
        })
    }

    pub fn logs_dropped(&self) -> Option<TickRange> {
        self.logs.dropped()
    }

    pub fn errors_dropped(&self) -> Option<TickRange> {
        self.faults.dropped()
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.logs.bytes() + self.faults.bytes()
    }
}
