//! Where a policy's time goes, from samples of its stack.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use serde::Serialize;

use super::engine::ticker::Sampling;
use super::frames::{Frame, ScriptPlace};

const LISTED_FUNCTIONS: usize = 12;
/// `eval` can make any number of them.
const MAX_FUNCTIONS: usize = 4096;
const OUTSIDE_FUNCTIONS: &str = "(reading the observation, writing the intents)";

/// What a policy cost.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Profile {
    /// The costliest functions by `selfMs`, the worst first.
    pub functions: Vec<FunctionCost>,
    /// How often its stack was looked at. With few, the times of functions are rough.
    pub samples: u64,
    /// The CPU time of all its calls.
    pub cpu_ms: f64,
    /// The tick of the call that took most CPU time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowest_tick: Option<u64>,
    /// The CPU time of that call.
    pub slowest_ms: f64,
    /// The CPU time of its top-level code and `init`.
    pub init_ms: f64,
    /// The most that its JS heap held, or the size of a wasm module's memories.
    pub peak_heap_bytes: u64,
}

/// One function's share of a policy's CPU time.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct FunctionCost {
    /// Its name.
    pub name: String,
    /// Where a JS function begins, as `file:line:column`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// In its own code, and in the built-ins that it called.
    pub self_ms: f64,
    /// That, and in all that it called.
    pub total_ms: f64,
}

#[derive(Clone, Copy, Default)]
struct Samples {
    innermost: u64,
    anywhere: u64,
}

#[derive(Default)]
struct Measurements {
    functions: HashMap<Frame, Samples>,
    samples: u64,
    cpu_ms: f64,
    slowest_tick: Option<u64>,
    slowest_ms: f64,
    init_ms: f64,
    peak_heap_bytes: u64,
}

/// All the instances of one profiled artifact report to it.
pub(super) struct Profiler {
    measured: Mutex<Measurements>,
    _sampling: Sampling,
}

/// To a microsecond, since agents read these.
fn rounded(ms: f64) -> f64 {
    (ms * 1000.0).round() / 1000.0
}

impl Profiler {
    pub fn start() -> Self {
        Self {
            measured: Mutex::default(),
            _sampling: Sampling::start(),
        }
    }

    /// `stack` has the innermost function first.
    pub fn note_sample(&self, mut stack: Vec<Frame>) {
        if stack.is_empty() {
            stack.push(Frame::new(OUTSIDE_FUNCTIONS, None));
        }
        let mut measured = self.measured.lock();
        measured.samples += 1;
        let functions = &mut measured.functions;
        for frame in stack.iter().collect::<HashSet<_>>() {
            if functions.len() < MAX_FUNCTIONS || functions.contains_key(frame) {
                let samples = functions.entry(frame.clone()).or_default();
                samples.anywhere += 1;
                samples.innermost += u64::from(*frame == stack[0]);
            }
        }
    }

    pub fn note_load(&self, cpu_ms: f64) {
        let mut measured = self.measured.lock();
        measured.init_ms = measured.init_ms.max(cpu_ms);
    }

    pub fn note_heap(&self, bytes: u64) {
        let mut measured = self.measured.lock();
        measured.peak_heap_bytes = measured.peak_heap_bytes.max(bytes);
    }

    pub fn note_call(&self, tick: u64, cpu_ms: f64) {
        let mut measured = self.measured.lock();
        measured.cpu_ms += cpu_ms;
        if cpu_ms > measured.slowest_ms {
            (measured.slowest_tick, measured.slowest_ms) = (Some(tick), cpu_ms);
        }
    }

    pub fn report(&self, locate: impl Fn(ScriptPlace) -> Option<String>) -> Profile {
        let measured = self.measured.lock();
        let ms_of =
            |samples: u64| rounded(measured.cpu_ms * samples as f64 / measured.samples as f64);
        let mut functions: Vec<_> = measured.functions.iter().collect();
        functions.sort_by(|(a, of_a), (b, of_b)| {
            (of_b.innermost, of_b.anywhere, a).cmp(&(of_a.innermost, of_a.anywhere, b))
        });
        let cost = |(frame, samples): (&Frame, &Samples)| FunctionCost {
            name: frame.name().into(),
            at: frame.place().and_then(&locate),
            self_ms: ms_of(samples.innermost),
            total_ms: ms_of(samples.anywhere),
        };
        Profile {
            functions: functions
                .into_iter()
                .take(LISTED_FUNCTIONS)
                .map(cost)
                .collect(),
            samples: measured.samples,
            cpu_ms: rounded(measured.cpu_ms),
            slowest_tick: measured.slowest_tick,
            slowest_ms: rounded(measured.slowest_ms),
            init_ms: rounded(measured.init_ms),
            peak_heap_bytes: measured.peak_heap_bytes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_is_shared_out_by_samples_and_recursion_counts_once() {
        let profiler = Profiler::start();
        let stack = |names: &[&str]| names.iter().map(|name| Frame::new(name, None)).collect();
        for _ in 0..3 {
            profiler.note_sample(stack(&["search", "search", "think"]));
        }
        profiler.note_sample(stack(&["think"]));
        profiler.note_call(4, 2.0);
        profiler.note_call(8, 6.0);
        let profile = profiler.report(|_| None);
        let costs = profile.functions.iter();
        let costs: Vec<_> = costs
            .map(|cost| (&*cost.name, cost.self_ms, cost.total_ms))
            .collect();
        assert_eq!(costs, [("search", 6.0, 6.0), ("think", 2.0, 8.0)]);
        assert_eq!((profile.slowest_tick, profile.slowest_ms), (Some(8), 6.0));
    }
}
