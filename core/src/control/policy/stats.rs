//! What a policy's author is told about how it runs.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::control::intents::Refusal;
use crate::limits::Runtime;
use crate::model::Invalid;
use crate::sandbox::{Call, PolicyCode, PolicyError};

/// How often one reason for rejection came up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rejections {
    /// An ack code, `game:<code>`, `signal:<code>` or `too_many`.
    pub code: String,
    /// How often.
    pub count: u64,
}

/// The record of one version of a policy. Failures of the host are not in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PolicyStats {
    /// Counts the deploys of the seat or of its commander, from 1. A drafted or inline policy is 0.
    pub version: u32,
    /// The artifact's format.
    pub runtime: Runtime,
    /// Attempts, failed restarts among them.
    pub calls: u64,
    /// Calls that returned a list, even an empty one.
    pub successful_calls: u64,
    /// Failures since the last success.
    pub consecutive_failures: u64,
    /// Failures by running out of time.
    pub timeouts: u64,
    /// All other failures.
    pub errors: u64,
    /// Calls that succeeded, but left a rejected promise that nothing handled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unhandled_rejections: Option<u64>,
    /// Rounds for which it was not done by the game's deadline. They are not held against it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed_rounds: Option<u64>,
    /// Mean wall time of a call.
    pub mean_ms: f64,
    /// Longest wall time of a call.
    pub max_ms: f64,
    /// Mean CPU time of a call.
    pub mean_cpu_ms: f64,
    /// The most CPU time of a call, which is what `msPerCall` limits.
    pub max_cpu_ms: f64,
    /// The most fuel that a call used, on a host with fuel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_fuel: Option<u64>,
    /// Intents that entered the pipeline.
    pub intents_emitted: u64,
    /// Intents that did not take effect, in order of first occurrence.
    pub intents_rejected: Vec<Rejections>,
    /// The last intent that left its schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_invalid: Option<Invalid>,
    /// The first failure or unhandled rejection, once there has been another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_error: Option<PolicyError>,
    /// The last failure or unhandled rejection, even after a recovery.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<PolicyError>,
    /// The last `maxLogLines` lines.
    #[cfg_attr(test, ts(as = "Vec<String>"))]
    pub logs: VecDeque<String>,
    /// The policy has used up its restarts, and is not called again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, ts(optional, as = "Option<crate::model::True>"))]
    pub spent: bool,
    /// It is spent, and the built-in bot plays in its place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, ts(optional, as = "Option<crate::model::True>"))]
    pub replaced_by_bot: bool,
}

impl PolicyStats {
    pub(crate) fn new(version: u32, runtime: Runtime) -> Self {
        Self {
            version,
            runtime,
            calls: 0,
            successful_calls: 0,
            consecutive_failures: 0,
            timeouts: 0,
            errors: 0,
            unhandled_rejections: None,
            missed_rounds: None,
            mean_ms: 0.0,
            max_ms: 0.0,
            mean_cpu_ms: 0.0,
            max_cpu_ms: 0.0,
            max_fuel: None,
            intents_emitted: 0,
            intents_rejected: Vec::new(),
            last_invalid: None,
            first_error: None,
            last_error: None,
            logs: VecDeque::new(),
            spent: false,
            replaced_by_bot: false,
        }
    }

    pub(crate) fn record_call(&mut self, call: &mut Call, max_log_lines: usize) {
        match &call.result {
            Ok(decision) => {
                self.successful_calls += 1;
                self.consecutive_failures = 0;
                self.intents_emitted += decision
                    .intents
                    .root()
                    .as_array()
                    .map_or(0, |intents| intents.len() as u64);
                self.count_rejections("too_many".into(), decision.dropped as u64);
                if let Some(rejection) = &call.rejection {
                    *self.unhandled_rejections.get_or_insert(0) += 1;
                    self.record_error(rejection.clone());
                }
            }
            Err(error) if error.code == PolicyCode::HostError => return,
            Err(error) => {
                if error.code == PolicyCode::Timeout {
                    self.timeouts += 1;
                } else {
                    self.errors += 1;
                }
                self.consecutive_failures += 1;
                self.record_error(error.clone());
            }
        }
        self.calls += 1;
        self.mean_ms += (call.ms - self.mean_ms) / self.calls as f64;
        self.max_ms = self.max_ms.max(call.ms);
        self.mean_cpu_ms += (call.cpu_ms - self.mean_cpu_ms) / self.calls as f64;
        self.max_cpu_ms = self.max_cpu_ms.max(call.cpu_ms);
        self.max_fuel = self.max_fuel.max(call.fuel);
        self.logs.extend(call.logs.drain(..));
        self.logs
            .drain(..self.logs.len().saturating_sub(max_log_lines));
    }

    pub(crate) fn record_error(&mut self, error: PolicyError) {
        let earlier = self.last_error.replace(error);
        self.first_error = self.first_error.take().or(earlier);
    }

    pub(crate) fn record_refusal(&mut self, refusal: Refusal) {
        self.count_rejections(refusal.code(), 1);
        if let Refusal::Invalid(invalid) = refusal {
            self.last_invalid = Some(invalid);
        }
    }

    fn count_rejections(&mut self, code: String, count: u64) {
        match self
            .intents_rejected
            .iter_mut()
            .find(|rejections| rejections.code == code)
        {
            Some(rejections) => rejections.count += count,
            None if count > 0 => self.intents_rejected.push(Rejections { code, count }),
            None => {}
        }
    }
}
