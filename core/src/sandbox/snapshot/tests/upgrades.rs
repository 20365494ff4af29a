//! A save plays on after an upgrade of the library, or a patch of the game.

use std::sync::Arc;

use super::engines::{SEVEN, echoing, load_on, small};
use super::{COUNTS, CarriedEngines, assert_refused, call, intents, js, limits, resume, saved};
use crate::data::Tape;
use crate::limits::{PolicyLimits, Runtime};
use crate::process::OwnerId;
use crate::sandbox::engine::JS_ENGINE;
use crate::sandbox::js::EngineCode;
use crate::sandbox::{Artifact, Instance, LoadOptions, PolicyCode};

fn load(artifact: &Artifact) -> Instance {
    artifact.load(&LoadOptions::default()).unwrap()
}

/// The next intents, and whether the echoing engine gave them.
fn next(instance: &mut Instance) -> (String, bool) {
    let call = call(instance);
    let logs = call.logs.clone();
    let intents = intents(call);
    let is_echoed = logs == [intents.clone()];
    (intents, is_echoed)
}

#[test]
fn a_policy_plays_on_with_the_engine_that_it_was_saved_with() {
    let source = "let n = 0; const think = (obs) => obs ? new Uint8Array(1e9) : [++n];";
    let [on_ours, on_other] =
        [false, true].map(|is_other| move |n: u32| (format!("[{n}]"), is_other));
    let mut before_upgrade = load_on(&echoing(), &js(source, &limits()));
    assert_eq!(next(&mut before_upgrade), on_other(1));
    let (first_save, single) = (saved(&mut before_upgrade), before_upgrade.save().unwrap());

    let artifact = js(source, &limits());
    assert_refused(artifact.resume(&first_save.0, None), "another JS engine");
    let mut resumed = resume(&artifact, &first_save).unwrap();
    assert_eq!(next(&mut resumed), on_other(2));
    let rollback = resumed.snapshot().unwrap();
    assert_eq!(next(&mut resumed), on_other(3));
    let mut resumed = artifact.resume(&rollback, Some(&resumed)).unwrap();
    assert_eq!(next(&mut resumed), on_other(3));

    let second_save = saved(&mut resumed);
    assert!(second_save.1 == first_save.1);
    let mut again = resume(&js(source, &limits()), &second_save).unwrap();
    assert_eq!(next(&mut again), on_other(4));

    // A restart is on our engine, and rollbacks lead across it in both directions.
    assert!(resumed.call(&Tape::of(&1)).result.is_err() && resumed.is_dead());
    let restarted = resumed
        .artifact()
        .restart(OwnerId::default(), &LoadOptions::default());
    let mut restarted = restarted.ok().unwrap();
    drop(resumed);
    assert_eq!(next(&mut restarted), on_ours(1));
    let after_restart = restarted.snapshot().unwrap();
    let mut revived = artifact.resume(&rollback, None).unwrap();
    assert_eq!(next(&mut revived), on_other(3));
    restarted.restore(&rollback).unwrap();
    assert_eq!(next(&mut restarted), on_other(3));
    restarted.restore(&after_restart).unwrap();
    assert_eq!(next(&mut restarted), on_ours(2));

    let mut alone = load(&js(source, &limits()));
    alone.restore(&single).unwrap();
    assert!(alone.save().unwrap() == single);
    assert_eq!(next(&mut alone), on_other(2));
    assert!(Arc::ptr_eq(
        alone.runs_as.engine_code().unwrap(),
        again.runs_as.engine_code().unwrap()
    ));
}

#[test]
fn a_save_of_this_release_runs_on_the_engine_that_is_compiled_already() {
    let artifact = js(COUNTS, &limits());
    let resumed = resume(&artifact, &saved(&mut load(&artifact))).unwrap();
    assert!(resumed.runs_as.shares_code_with(&artifact));
    assert!(Arc::ptr_eq(
        resumed.runs_as.engine_code().unwrap(),
        EngineCode::own()
    ));
}

fn wasm_that_logs_twice(limits: &PolicyLimits) -> Artifact {
    let module = r#"(module (import "env" "log" (func $log (param i32 i32)))
      (memory (export "memory") 1 1) (data (i32.const 0) "[]")
      (func (export "alloc") (param i32) (result i32) (i32.const 64))
      (func (export "think") (param i32 i32) (result i64)
        (call $log (i32.const 0) (i32.const 2)) (call $log (i32.const 0) (i32.const 2)) (i64.const 2)))"#;
    Artifact::compile(Runtime::Wasm, &wat::parse_str(module).unwrap(), limits).unwrap()
}

#[test]
fn each_engine_is_carried_once_and_wasm_needs_none() {
    let mut engines = CarriedEngines::default();
    engines.add(&load(&wasm_that_logs_twice(&limits())));
    assert_eq!(engines.modules().count(), 0);
    let other = small("", SEVEN);
    for _ in 0..2 {
        engines.add(&load(&js(COUNTS, &limits())));
        engines.add(&load_on(&other, &js(COUNTS, &limits())));
    }
    let read = CarriedEngines::from_bytes(&engines.to_bytes()).unwrap();
    assert!(read.modules().eq([JS_ENGINE, &other]));
}

#[test]
fn a_policy_keeps_the_limits_that_it_was_saved_with() {
    let source = "const think = () => (log('[]'), log('[]'), [new Uint8Array(8 << 20).length]);";
    let patched = PolicyLimits {
        memory_bytes: 1 << 20,
        max_log_lines: 1,
        max_log_line_bytes: 1,
        ..limits()
    };
    let compilers: [&dyn Fn(&PolicyLimits) -> Artifact; 2] =
        [&|limits| js(source, limits), &wasm_that_logs_twice];
    for compile in compilers {
        let save = saved(&mut load(&compile(&limits())));
        let artifact = compile(&patched);
        assert_refused(artifact.resume(&save.0, None), "other limits");
        let mut resumed = resume(&artifact, &save).unwrap();
        assert_eq!(call(&mut resumed).logs, ["[]", "[]"]);
        let rollback = resumed.snapshot().unwrap();
        for replaces in [Some(&resumed), None] {
            let call = call(&mut artifact.resume(&rollback, replaces).unwrap());
            assert!(call.result.is_ok() && call.logs == ["[]", "[]"]);
        }
        let fresh = call(&mut load(resumed.artifact()));
        match artifact.runtime() {
            Runtime::Js => assert_eq!(fresh.result.unwrap_err().code, PolicyCode::MemoryLimit),
            Runtime::Wasm => assert_eq!(fresh.logs, ["["]),
        }
        // A wasm artifact comes from the cache, which must not remember what another one has resumed.
        assert_refused(compile(&patched).resume(&rollback, None), "other limits");
    }
}

#[test]
fn the_other_budget_mode_is_refused() {
    let with_fuel = PolicyLimits {
        fuel: Some(1_000_000),
        ..limits()
    };
    let save = saved(&mut load(&wasm_that_logs_twice(&limits())));
    assert_refused(
        resume(&wasm_that_logs_twice(&with_fuel), &save),
        "without fuel, and this one has it",
    );
}

#[test]
fn a_rollback_finds_its_engine_after_many_others_have_been_compiled() {
    let numbered = |number: usize| small(&format!("(global i32 (i32.const {number}))"), SEVEN);
    let save = saved(&mut load_on(&numbered(0), &js(COUNTS, &limits())));
    let artifact = js(COUNTS, &limits());
    drop(resume(&artifact, &save).unwrap());
    let first = Arc::downgrade(
        load_on(&numbered(1), &artifact)
            .runs_as
            .engine_code()
            .unwrap(),
    );
    for number in 2..10 {
        load_on(&numbered(number), &artifact);
    }
    assert!(first.upgrade().is_none(), "the cache is bounded");
    let mut revived = artifact.resume(&save.0, None).unwrap();
    assert_eq!(intents(call(&mut revived)), "[7]");
}
