//! Start-up work, done ahead so that it does not land in a frame.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{LoadOptions, PolicyError, bundler, js, load_policy};
use crate::data::Tape;
use crate::limits::{PolicyLimits, Runtime};
use crate::process::Lane;

const TRIAL_FUEL: u64 = 100_000_000;

static EXPECTS_FUEL: AtomicBool = AtomicBool::new(false);

/// Has every later warm-up cover JS with fuel too.
pub(crate) fn expect_fuel() {
    EXPECTS_FUEL.store(true, Relaxed);
}

/// Does the start-up work that the first load and call would otherwise do: loads the JS engine and the bundler,
/// starts the threads and prepares this thread for calls. Once a host with fuel has been made, it does all that
/// [`warm_up_for_fuel`] does.
pub fn warm_up() -> Result<(), PolicyError> {
    Lane::Calls.start_all_threads();
    Lane::Loads.start_all_threads();
    // The first snapshot would otherwise hash the engine.
    js::EngineCode::own().id();
    bundler::warm_up()?;
    run_trial(None)?;
    if EXPECTS_FUEL.load(Relaxed) {
        run_trial(Some(TRIAL_FUEL))?;
    }
    Ok(())
}

/// As [`warm_up`], for a game whose JS policies run with fuel. Their engine is compiled here, which takes seconds.
pub fn warm_up_for_fuel() -> Result<(), PolicyError> {
    expect_fuel();
    warm_up()
}

fn run_trial(fuel: Option<u64>) -> Result<(), PolicyError> {
    let limits = PolicyLimits {
        ms_per_call: 1000,
        memory_bytes: 1 << 20,
        fuel,
        ..PolicyLimits::default()
    };
    let mut instance = load_policy(
        Runtime::Js,
        b"const think = (obs) => obs",
        &limits,
        &LoadOptions::default(),
    )?;
    instance.call(&Tape::of(&[0])).result.map(drop)
}
