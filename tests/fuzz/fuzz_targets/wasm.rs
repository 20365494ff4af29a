//! No module is a host error, and with fuel a restored instance acts as one that was never interrupted.
//!
//! An input is a module, in binary or as text. Any other drives wasm-smith.
#![no_main]

#[path = "support/sandbox.rs"]
mod sandbox;
#[path = "support/smith.rs"]
mod smith;

use libfuzzer_sys::arbitrary::Unstructured;
use playerthree::data::Tape;
use playerthree::limits::{PolicyLimits, Runtime};
use playerthree::sandbox::{Artifact, Instance, LoadOptions, PolicyError};

const CALLS: usize = 10;

#[derive(Debug, PartialEq)]
struct Outcome {
    result: Result<String, PolicyError>,
    logs: Vec<String>,
    fuel: Option<u64>,
}

/// `None` if the call cannot be compared with another.
fn call(instance: &mut Instance, digit: usize) -> Option<Outcome> {
    let call = instance.call(&Tape::of(&digit));
    let result = call
        .result
        .map(|decision| decision.intents.root().to_json())
        .inspect_err(sandbox::check_error);
    let is_valid = !result.as_ref().is_err_and(sandbox::was_starved);
    is_valid.then_some(Outcome {
        result,
        logs: call.logs,
        fuel: call.fuel,
    })
}

fn load(artifact: &Artifact) -> Option<Instance> {
    artifact
        .load(&LoadOptions::default())
        .inspect_err(sandbox::check_error)
        .ok()
}

fn run(code: &[u8], fuel: Option<u64>) -> Option<()> {
    let limits = PolicyLimits {
        fuel,
        ms_per_call: 2,
        ..PolicyLimits::default()
    };
    let artifact = Artifact::compile(Runtime::Wasm, code, &limits)
        .inspect_err(sandbox::check_error)
        .ok()?;
    let (mut steady, mut restored) = (load(&artifact)?, load(&artifact)?);
    for digit in 0..CALLS {
        let Ok(snapshot) = steady.snapshot() else {
            assert!(steady.is_dead());
            break;
        };
        if fuel.is_some() {
            assert!(
                restored.snapshot().unwrap() == snapshot,
                "the states differ before call {digit}"
            );
        }
        // Only every third, so that state which a restore loses has calls in which to show.
        if digit % 3 == 1 {
            call(&mut restored, CALLS - digit);
            restored.restore(&snapshot).unwrap();
            assert!(
                restored.snapshot().unwrap() == snapshot,
                "the restore changed the state"
            );
        }
        let outcomes = (call(&mut steady, digit)?, call(&mut restored, digit)?);
        if fuel.is_some() {
            assert_eq!(outcomes.0, outcomes.1);
        }
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let code = if data.starts_with(b"\0asm") || data.starts_with(b"(module") {
        wat::parse_bytes(data).ok().map(Vec::from)
    } else {
        smith::policy(&mut Unstructured::new(data)).ok()
    };
    if let Some(code) = code {
        run(&code, None);
        // Enough for recursion to reach the counted depth.
        run(&code, Some(1_000_000));
    }
});
