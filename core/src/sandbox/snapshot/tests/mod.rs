//! Saves that were made with another engine or other limits, as after an upgrade or a patch.

mod engines;
mod hostile;
mod upgrades;

use super::{CarriedEngines, SnapshotError};
use crate::data::Tape;
use crate::limits::{PolicyLimits, Runtime};
use crate::sandbox::{Artifact, Call, Instance};

const COUNTS: &str = "let n = 0; const think = () => [++n];";

fn limits() -> PolicyLimits {
    PolicyLimits {
        ms_per_call: 1000,
        ..PolicyLimits::default()
    }
}

fn js(source: &str, limits: &PolicyLimits) -> Artifact {
    Artifact::compile(Runtime::Js, source.as_bytes(), limits).unwrap()
}

fn call(instance: &mut Instance) -> Call {
    instance.call(&Tape::of(&0))
}

fn intents(call: Call) -> String {
    call.result.unwrap().intents.root().to_json()
}

/// The bytes that a match's save holds for one instance: its snapshot, and the engines.
fn saved(instance: &mut Instance) -> (Vec<u8>, Vec<u8>) {
    let mut engines = CarriedEngines::default();
    engines.add(instance);
    (instance.snapshot().unwrap(), engines.to_bytes())
}

fn resume(
    artifact: &Artifact,
    (snapshot, engines): &(Vec<u8>, Vec<u8>),
) -> Result<Instance, SnapshotError> {
    artifact.resume_saved(snapshot, &CarriedEngines::from_bytes(engines)?)
}

#[track_caller]
fn assert_refused<T>(result: Result<T, SnapshotError>, words: &str) {
    match result.err() {
        Some(SnapshotError::Refused(reason)) if reason.contains(words) => {}
        other => panic!("expected a refusal with {words:?}, and got {other:?}"),
    }
}
